package overhttp

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/internal/lower"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/iso"
	"github.com/weir/weir/internal/sqlstate"
)

const (
	// framing is room, beyond the byte cap, for what is read ahead and for the parts of a reply that are not rows.
	framing = 256 << 10
	// cellFraming is the most by which a server's spelling of a cell is longer than Weir's.
	cellFraming = 16
)

// Reader reads a JSON reply in which each row is an array, and never holds much more than the byte cap.
type Reader struct {
	*jsontext.Decoder
	body     io.Reader
	read     int64
	start    int64 // of the present row
	maxBytes int64
	zone     *time.Location
}

// NewReader reads the reply to st.
func NewReader(body io.Reader, st *engine.Statement) (*Reader, error) {
	zone, err := iso.Zone(st.Timezone)
	if err != nil {
		return nil, core.AsError(err)
	}
	r := &Reader{body: body, maxBytes: int64(st.MaxBytes), zone: zone}
	r.Decoder = jsontext.NewDecoder(capped{r}, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	return r, nil
}

type capped struct{ *Reader }

func (c capped) Read(p []byte) (int, error) {
	if c.maxBytes > 0 && c.read-c.start > c.maxBytes+framing {
		return 0, engine.ErrRowTooLarge
	}
	n, err := c.body.Read(p[:min(len(p), framing/4)])
	c.read += int64(n)
	return n, err
}

// Uncap lifts the cap, for the parts of a reply that come after its rows.
func (r *Reader) Uncap() (restore func()) {
	before := r.maxBytes
	r.maxBytes = 0
	return func() { r.maxBytes, r.start = before, r.InputOffset() }
}

// Row reads one row. An error that is not a *core.Error means that the reply is broken or too large.
func (r *Reader) Row(types []core.Type) ([]any, error) {
	r.start = r.InputOffset()
	if token, err := r.ReadToken(); err != nil || token.Kind() != '[' {
		return nil, errors.Join(errors.New("no row"), err)
	}
	row := make([]any, len(types))
	for i, t := range types {
		var err error
		if row[i], err = r.cell(t); err != nil {
			return nil, err
		}
	}
	for r.PeekKind() != ']' { // a query with no columns still selects one
		if err := r.SkipValue(); err != nil {
			return nil, err
		}
	}
	if _, err := r.ReadToken(); err != nil {
		return nil, err
	}
	if r.maxBytes > 0 && r.InputOffset()-r.start > r.maxBytes+cellFraming*int64(len(types)) {
		return nil, engine.ErrRowTooLarge
	}
	return row, nil
}

func (r *Reader) cell(t core.Type) (any, error) {
	switch kind := r.PeekKind(); {
	case kind == '[' && t.Array:
		return r.array(t)
	case kind == '[' || kind == '{':
		value, err := r.ReadValue()
		return string(value), err
	}
	token, err := r.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return nil, err
	}
	value, err := r.scalar(t.Kind, token.String())
	if err != nil {
		return nil, sqlstate.Error("42703", errors.Join(fmt.Errorf("a value is not a %s", t), engine.ErrSchemaChanged))
	}
	return value, nil
}

func (r *Reader) array(t core.Type) (any, error) {
	elements := []any{}
	_, err := r.ReadToken()
	for err == nil && r.PeekKind() != ']' {
		var element any
		element, err = r.cell(t)
		elements = append(elements, element)
	}
	if err == nil {
		_, err = r.ReadToken()
	}
	return elements, err
}

// scalar decodes a number's own digits, or a string's text. An instant comes in UTC, and
// a time or an interval as package lower holds it.
func (r *Reader) scalar(kind core.Kind, text string) (any, error) {
	switch kind {
	case core.Bool:
		return strconv.ParseBool(text)
	case core.Int2, core.Int4, core.Int8:
		n, err := strconv.ParseInt(text, 10, 64)
		if errors.Is(err, strconv.ErrRange) {
			return text, nil
		}
		return n, err
	case core.Float4:
		f, err := parseFloat(text, 32)
		return core.WidenFloat(float32(f)), err
	case core.Float8:
		return parseFloat(text, 64)
	case core.Timestamp, core.Timestamptz:
		t, err := time.Parse(time.DateTime, strings.TrimSuffix(text, " UTC"))
		if kind == core.Timestamp {
			return iso.Timestamp(t), err
		}
		return iso.Timestamptz(t, r.zone), err
	case core.Time:
		micros, err := strconv.ParseInt(text, 10, 64)
		return iso.Time(time.Duration(micros) * time.Microsecond), err
	case core.Interval:
		i, err := lower.Unpack(text)
		return iso.Interval(int32(i.Months), int32(i.Days), i.Micros), err
	case core.Bytes:
		return base64.StdEncoding.DecodeString(text)
	case core.JSON, core.JSONB:
		return json.RawMessage(text), nil
	}
	return text, nil
}

func parseFloat(text string, bits int) (float64, error) {
	if text == "-nan" {
		text = "nan"
	}
	return strconv.ParseFloat(text, bits)
}
