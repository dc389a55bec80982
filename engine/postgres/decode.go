package postgres

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/iso"
	"github.com/weir/weir/internal/sqlstate"
)

// epoch is 2000-01-01, from which PostgreSQL counts, in Unix seconds.
const epoch = 946684800

var (
	be           = binary.BigEndian
	errWrongType = errors.New("a column's type is not the one that the catalog gave")
)

// formats asks for built-in types in binary, which is exact under any setting and cheaper
// to send, and for the rest as text.
func formats(types []core.Type) []int16 {
	codes := make([]int16, len(types))
	for i, t := range types {
		if t.Def == nil && t.Kind < core.Enum {
			codes[i] = pgtype.BinaryFormatCode
		}
	}
	return codes
}

// decoder turns one result's rows into cells.
type decoder struct {
	columns  []field
	zone     *time.Location
	maxBytes int
	left     int   // of maxBytes, in this row: a short numeric can print as 100 kB
	spare    []any // rows are cut from one allocation
	count    int
	texts    *pgtype.Map
}

type field struct {
	kind        core.Kind // Untyped where the value cannot be read
	array, text bool
}

func newDecoder(fields []pgproto3.FieldDescription, expected []core.Type, st *engine.Statement) *decoder {
	d := &decoder{columns: make([]field, len(fields)), maxBytes: st.MaxBytes}
	if d.maxBytes <= 0 {
		d.maxBytes = math.MaxInt
	}
	var err error
	if d.zone, err = iso.Zone(st.Timezone); err != nil {
		d.zone = time.UTC // a zone that only the server knows; the instant is the same
	}
	for i, f := range fields {
		var want core.Type
		if i < len(expected) {
			want = expected[i]
		}
		t, known := builtins[f.DataTypeOID]
		switch {
		case f.Format == pgtype.TextFormatCode:
			d.columns[i] = field{kind: core.Text, array: want.Array, text: true}
		case known:
			d.columns[i] = field{kind: t.Kind, array: t.Array}
		case want.Array && f.DataTypeOID >= firstUserOID: // of a domain
			d.columns[i] = field{kind: want.Kind, array: true}
		}
	}
	return d
}

func (d *decoder) decode(values [][]byte) (row []any, err error) {
	n := len(d.columns)
	if len(values) != n {
		return nil, sqlstate.Error(connectionFailure, errWrongType)
	}
	if d.count++; len(d.spare) < n || d.spare == nil {
		d.spare = make([]any, n*min(d.count, 64))
	}
	row, d.spare, d.left = d.spare[:n:n], d.spare[n:], d.maxBytes
	for i, value := range values {
		switch c := d.columns[i]; {
		case value == nil:
		case !c.array:
			row[i], err = d.scalar(c.kind, value)
		case c.text:
			row[i], err = d.textArray(value)
		default:
			row[i], err = d.array(c.kind, value)
		}
		if errors.Is(err, engine.ErrRowTooLarge) {
			return nil, err
		} else if err != nil {
			return nil, sqlstate.Error(undefinedColumn, errors.Join(err, engine.ErrSchemaChanged))
		}
	}
	return row, nil
}

// widths are the sizes of the kinds that have one.
var widths = [core.Other + 1]int{
	core.Bool: 1, core.Int2: 2, core.Int4: 4, core.Int8: 8, core.Float4: 4, core.Float8: 8, core.Date: 4,
	core.Timestamp: 8, core.Timestamptz: 8, core.Time: 8, core.Interval: 16, core.UUID: 16,
}

func (d *decoder) scalar(kind core.Kind, b []byte) (any, error) {
	if width := widths[kind]; width != 0 && len(b) != width {
		return nil, errWrongType
	} else if width == 0 && kind != core.Numeric {
		if d.left -= len(b); d.left < 0 {
			return nil, engine.ErrRowTooLarge
		}
	}
	switch kind {
	case core.Bool:
		return b[0] != 0, nil
	case core.Int2:
		return int64(int16(be.Uint16(b))), nil
	case core.Int4:
		return int64(int32(be.Uint32(b))), nil
	case core.Int8:
		return int64(be.Uint64(b)), nil
	case core.Float4:
		return core.WidenFloat(math.Float32frombits(be.Uint32(b))), nil
	case core.Float8:
		return math.Float64frombits(be.Uint64(b)), nil
	case core.Numeric:
		if len(b) < 8 {
			return nil, errWrongType
		}
		text := numeric(b)
		if d.left -= len(text); d.left < 0 {
			return nil, engine.ErrRowTooLarge
		}
		return text, nil
	case core.Text, core.Varchar, core.Char:
		return string(b), nil
	case core.Date:
		return date(int32(be.Uint32(b))), nil
	case core.Timestamp:
		return timestamp(int64(be.Uint64(b)), nil), nil
	case core.Timestamptz:
		return timestamp(int64(be.Uint64(b)), d.zone), nil
	case core.Time:
		return iso.Time(time.Duration(be.Uint64(b)) * time.Microsecond), nil
	case core.Interval:
		return interval(int32(be.Uint32(b[12:])), int32(be.Uint32(b[8:])), int64(be.Uint64(b))), nil
	case core.UUID:
		return pgtype.UUID{Bytes: [16]byte(b), Valid: true}.String(), nil
	case core.Bytes:
		return bytes.Clone(b), nil
	case core.JSON, core.JSONB:
		return json.RawMessage(bytes.Clone(bytes.TrimPrefix(b, []byte{1}))), nil // jsonb starts with its version
	}
	return nil, errWrongType
}

// numeric prints base-10000 digits. Their header is count, weight of the first, sign and scale.
func numeric(b []byte) string {
	weight, scale, digits := int(int16(be.Uint16(b[2:]))), int(be.Uint16(b[6:])), b[8:]
	out := make([]byte, 0, 64)
	switch be.Uint16(b[4:]) {
	case 0x4000:
		out = append(out, '-')
	case 0xC000:
		return "NaN"
	case 0xD000:
		return "Infinity"
	case 0xF000:
		return "-Infinity"
	}
	digit := func(i int) uint16 {
		if i < 0 || 2*i+2 > len(digits) {
			return 0
		}
		return be.Uint16(digits[2*i:])
	}
	four := func(n uint16) {
		out = append(out, byte('0'+n/1000), byte('0'+n/100%10), byte('0'+n/10%10), byte('0'+n%10))
	}
	out = strconv.AppendUint(out, uint64(digit(min(weight, 0))), 10)
	for i := 1; i <= weight; i++ {
		four(digit(i))
	}
	if scale > 0 {
		out = append(out, '.')
		end := len(out) + scale
		for i := weight + 1; len(out) < end; i++ {
			four(digit(i))
		}
		out = out[:end]
	}
	return string(out)
}

func date(days int32) string {
	switch days {
	case math.MaxInt32:
		return iso.Infinity
	case math.MinInt32:
		return iso.NegInfinity
	}
	return iso.Date(time.Unix(epoch+int64(days)*86400, 0).UTC())
}

func timestamp(micros int64, zone *time.Location) string {
	switch micros {
	case math.MaxInt64:
		return iso.Infinity
	case math.MinInt64:
		return iso.NegInfinity
	}
	t := time.Unix(epoch+micros/1e6, micros%1e6*1000).UTC()
	if zone == nil {
		return iso.Timestamp(t)
	}
	return iso.Timestamptz(t, zone)
}

func interval(months, days int32, micros int64) string {
	switch {
	case months == math.MaxInt32 && days == math.MaxInt32 && micros == math.MaxInt64:
		return iso.Infinity
	case months == math.MinInt32 && days == math.MinInt32 && micros == math.MinInt64:
		return iso.NegInfinity
	}
	return iso.Interval(months, days, micros)
}

// array reads the count of dimensions, flags, the element type, each dimension's length and
// lower bound, and then each element after its size.
func (d *decoder) array(kind core.Kind, b []byte) (any, error) {
	if len(b) < 12 || int(be.Uint32(b)) > (len(b)-12)/8 {
		return nil, errWrongType
	}
	dims := make([]pgtype.ArrayDimension, be.Uint32(b))
	for i := range dims {
		dims[i].Length = int32(be.Uint32(b[12+8*i:]))
	}
	cells := []any{}
	for b = b[12+8*len(dims):]; len(b) >= 4; {
		size := int(int32(be.Uint32(b)))
		if b = b[4:]; size < 0 {
			cells = append(cells, nil)
			continue
		} else if size > len(b) {
			return nil, errWrongType
		}
		cell, err := d.scalar(kind, b[:size])
		if err != nil {
			return nil, err
		}
		cells, b = append(cells, cell), b[size:]
	}
	return nest(cells, dims), nil
}

func (d *decoder) textArray(b []byte) (any, error) {
	if d.left -= len(b); d.left < 0 {
		return nil, engine.ErrRowTooLarge
	}
	if d.texts == nil {
		d.texts = pgtype.NewMap()
	}
	var array pgtype.Array[any]
	if err := d.texts.Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, b, &array); err != nil {
		return nil, err
	}
	return nest(append([]any{}, array.Elements...), array.Dims), nil
}

// nest folds the elements of an array of several dimensions into arrays of arrays.
func nest(cells []any, dims []pgtype.ArrayDimension) []any {
	for i := len(dims) - 1; i > 0; i-- {
		var outer []any
		for n := int(dims[i].Length); n > 0 && len(cells) >= n; cells = cells[n:] {
			outer = append(outer, cells[:n:n])
		}
		cells = outer
	}
	return cells
}
