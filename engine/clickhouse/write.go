package clickhouse

import (
	"context"
	"errors"
	"math/big"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
)

// Writer adds rows to ClickHouse tables. There are no transactions, so a write is checked first and is then one INSERT.
type Writer struct{ reader *Engine }

var _ engine.Writer = (*Writer)(nil)

// OpenWriter is Open for writing.
func OpenWriter(url, password string) (*Writer, error) {
	e, err := Open(url, password)
	if err != nil {
		return nil, err
	}
	return &Writer{e}, nil
}

// Close closes the idle connections.
func (w *Writer) Close() error { return w.reader.Close() }

// An engine such as ReplacingMergeTree merges rows with the same sorting key, so that key must
// hold the scope columns, or one caller's new row could replace another's.
const safeSQL = `SELECT engine FROM system.tables WHERE database = {p1:String} AND name = {p2:String}
  AND (match(engine, '^(Replicated|Shared)?MergeTree$|^(Tiny|Stripe)?Log$|^Memory$') OR endsWith(engine, 'MergeTree')
    AND hasAll(splitByString(', ', sorting_key), arrayFilter(x -> x != '', splitByString(', ', {p3:String}))))`

var writeTraits = &engine.WriteTraits{
	Dialects:   []string{"clickhouse"},
	AppendOnly: true,
	Fits:       fits,
	Safe: func(t *catalog.Table, scope []string) *engine.Statement {
		text := core.Text.Type()
		params := []emit.Param{{Type: text, Text: t.Schema}, {Type: text, Text: t.Name}, {Type: text, Text: strings.Join(scope, ", ")}}
		return &engine.Statement{SQL: safeSQL, Params: params, Types: []core.Type{text}}
	},
}

// Traits are ClickHouse's.
func (*Writer) Traits() *engine.WriteTraits { return writeTraits }

var (
	nativeInteger = regexp.MustCompile(`^(?:\w+\()*(U?)Int(\d+)\)*$`)
	nativeMoment  = regexp.MustCompile(`^(?:\w+\()*?(DateTime64|DateTime|Date32|Date)\b`)
	// A day inside each end leaves room for any time zone.
	dayRanges = map[string][2]string{
		"Date": {"1970-01-01", "2149-06-06"}, "Date32": {"1900-01-01", "2299-12-31"},
		"DateTime": {"1970-01-02", "2106-02-05"}, "DateTime64": {"1900-01-02", "2262-04-10"},
	}
)

// fits refuses what ClickHouse would wrap around or clamp: in a UInt8, the tenant 259 is the tenant 3.
func fits(c *catalog.Column, text string) bool {
	if m := nativeMoment.FindStringSubmatch(c.Native); m != nil {
		day := text[:min(len(text), 10)]
		return day >= dayRanges[m[1]][0] && day <= dayRanges[m[1]][1]
	}
	m := nativeInteger.FindStringSubmatch(c.Native)
	if m == nil {
		return true
	}
	whole, fraction, _ := strings.Cut(text, ".")
	n, ok := new(big.Int).SetString(whole, 10)
	bits, _ := strconv.Atoi(m[2])
	switch {
	case !ok || strings.Trim(fraction, "0") != "":
		return false
	case m[1] == "U":
		return n.Sign() >= 0 && n.BitLen() <= bits
	case n.Sign() < 0:
		n.Not(n)
	}
	return n.BitLen() < bits
}

// Transact runs each statement by itself.
func (w *Writer) Transact(ctx context.Context, settings engine.Transaction, work func(engine.Run) error) error {
	return work(func(statements ...*engine.Statement) (outcomes []engine.Outcome, err error) {
		for _, st := range statements {
			var o engine.Outcome
			if st.Types == nil && !settings.ReadOnly {
				err = w.insert(ctx, st)
			} else {
				err = w.reader.Query(ctx, st, func(row []any) error {
					o.Rows = append(o.Rows, row)
					return nil
				})
			}
			if err != nil {
				return outcomes, err
			}
			outcomes = append(outcomes, o)
		}
		return outcomes, nil
	})
}

// constraintViolated is ClickHouse's code for a failed CHECK.
var constraintViolated = regexp.MustCompile(`^Code: 469\.`)

func (w *Writer) insert(ctx context.Context, st *engine.Statement) error {
	target, err := requestTarget(st)
	if err != nil {
		return err
	}
	// The reply must mean that the rows are stored, and a replica must not drop them for being like earlier ones.
	response, err := w.reader.server.Once(ctx, http.MethodPost, target+"&async_insert=0&insert_deduplicate=0", st.SQL, w.reader.header())
	if err != nil {
		return engine.OutcomeUnknown(err)
	}
	defer func() { _ = response.Body.Close() }()
	text := readSome(response.Body)
	switch failure := exception(text); {
	case failure == nil && response.StatusCode == http.StatusOK:
		return nil
	case constraintViolated.MatchString(text):
		return core.Errorf(core.DataError, "a value breaks a check of the table").Because(errors.New(text))
	case failure != nil && failure.Code.Refusal():
		return failure
	}
	return engine.OutcomeUnknown(errors.New(text)) // it may have failed after some rows were stored
}
