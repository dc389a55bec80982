package write

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/literal"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/policy"
)

// value is a column's value, in package literal's canonical text unless it is unusual.
type value struct {
	text          string
	null, unusual bool
}

// row is some of a row's values, by the names of their columns.
type row map[string]value

func (r row) columns() []string { return slices.Sorted(maps.Keys(r)) }

func (v value) expr(t core.Type) *plan.Expr {
	if v.null {
		return &plan.Expr{Op: plan.Null, Type: t}
	}
	return &plan.Expr{Op: plan.Value, Type: t, Text: v.text, Unusual: v.unusual}
}

// valueOf is a cell that was read, as a value to find it by.
func valueOf(t core.Type, cell any) value {
	text := core.CellText(cell)
	if bytes, ok := cell.([]byte); ok {
		text = `\x` + hex.EncodeToString(bytes)
	}
	if canonical, err := literal.Canonical(t, text); err == nil && cell != nil {
		return value{text: canonical}
	}
	return value{text: text, null: cell == nil, unusual: true}
}

// data checks one object of a request's data against what the role may set.
func (w *write) data(members map[string]jsontext.Value) row {
	r := row{}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		c := w.settable(name)
		if _, twice := r[c.Name]; twice {
			panic(invalid("%s is given twice", w.ref(c.Name)))
		}
		v, err := w.read(c, members[name])
		switch {
		case err != nil && c.Type.Is(core.Enum):
			labels := c.Type.Def.Labels
			panic(core.Errorf(core.TypeMismatch, "the value for %s is not one of its labels", w.ref(c.Name)).Hintf("they are %s", strings.Join(labels[:min(len(labels), 50)], ", ")))
		case err != nil:
			panic(core.Errorf(core.TypeMismatch, "the value for %s is not a valid %s", w.ref(c.Name), c.Type).Hintf("write it as a result would: dates as 2025-01-31, bytes in base64"))
		case v.null && c.NotNull:
			panic(core.Errorf(core.TypeMismatch, "%s cannot be null", w.ref(c.Name)))
		}
		r[c.Name] = v
	}
	return r
}

func (w *write) checkFit(r row) {
	for name, v := range r {
		if w.traits.Fits != nil && !v.null && !w.traits.Fits(w.rights.Table.Column(name), v.text) {
			panic(core.Errorf(core.TypeMismatch, "a value is beyond what its column can hold exactly"))
		}
	}
}

func (w *write) ref(column string) core.Ref { return core.Ref{Table: w.seen.Label, Column: column} }

// settable finds a column by name. A hidden one is missing, as it is in a read.
func (w *write) settable(name string) *catalog.Column {
	known := w.rights.WriteOnlyColumns()
	for i := range w.seen.Columns {
		known = append(known, &w.seen.Columns[i])
	}
	i := slices.IndexFunc(known, func(c *catalog.Column) bool { return c.Name == name })
	if i < 0 {
		i = slices.IndexFunc(known, func(c *catalog.Column) bool { return strings.EqualFold(c.Name, name) })
	}
	if i < 0 {
		err := core.Errorf(core.UnknownColumn, "there is no column %s", w.ref(catalog.Cut(name, 80)))
		if near := catalog.Nearest(name, known, func(c *catalog.Column) string { return c.Name }); near >= 0 {
			panic(err.Hintf("did you mean %s?", w.ref(known[near].Name)))
		}
		panic(err)
	}
	var why string
	c := known[i]
	_, forced := w.forced[c.Name]
	switch {
	case forced && w.Op == Create:
		why = "it is filled in for the caller"
	case w.Op == Update && inScope(w.rights, Update, c.Name):
		why = "it says whose the row is"
	case c.Masked:
		why = "it is masked"
	case c.Generated:
		why = "the database generates it"
	case policy.Lists(w.rights.Immutable, c.Name):
		why = "it is immutable"
	case w.Op == Update && slices.Contains(w.key, c.Name):
		why = "it is the row's key"
	default:
		return c
	}
	panic(core.Errorf(core.Forbidden, "%s cannot be set: %s", w.ref(c.Name), why).Hintf("leave it out"))
}

func inScope(rights *policy.Rights, op, column string) bool {
	return slices.ContainsFunc(slices.Concat(rights.Terms["read"], rights.Terms[op]), func(t policy.Term) bool {
		return t.Scope && slices.Contains(t.Columns, column)
	})
}

// read takes a value in the form that results give it.
func (w *write) read(c *catalog.Column, raw jsontext.Value) (value, error) {
	if raw.Kind() == 'n' {
		return value{null: true}, nil
	}
	if c.Type.Array {
		return w.readArray(c, raw)
	}
	kind, text := c.Type.Kind, string(raw)
	switch {
	case kind == core.JSON || kind == core.JSONB:
		return value{text: text}, nil
	case raw.Kind() == '"':
		if json.Unmarshal(raw, &text) != nil || strings.Contains(text, "\x00") {
			return value{}, literal.ErrInvalid
		}
	case raw.Kind() == '0' && c.Type.IsNumber(), (raw.Kind() == 't' || raw.Kind() == 'f') && kind == core.Bool:
	default:
		return value{}, literal.ErrInvalid
	}
	if kind == core.Bytes {
		bytes, err := base64.StdEncoding.DecodeString(text)
		return valueOf(c.Type, bytes), err
	}
	canonical, err := literal.Canonical(c.Type, text)
	// A date such as 01/02/2025, or "now", would not be written as it was previewed.
	if errors.Is(err, literal.ErrUnusual) && w.Dialect.Native && (!c.Type.IsMoment() && kind != core.Time || strings.HasSuffix(text, "infinity")) {
		return value{text: text, unusual: true}, nil
	}
	if err != nil || kind != core.Numeric || c.Precision == 0 || c.Scale < 0 {
		return value{text: canonical}, err
	}
	// Rounded here, the number is the same in the preview, in the rule and on every database.
	exact, ok := new(big.Rat).SetString(canonical)
	if !ok {
		return value{}, literal.ErrInvalid
	}
	rounded := exact.FloatString(c.Scale)
	if whole, _, _ := strings.Cut(strings.TrimLeft(rounded, "-0"), "."); len(whole) > max(c.Precision-c.Scale, 0) {
		return value{}, literal.ErrInvalid
	}
	return value{text: rounded}, nil
}

var arrayEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (w *write) readArray(c *catalog.Column, raw jsontext.Value) (value, error) {
	var items []jsontext.Value
	if json.Unmarshal(raw, &items) != nil || !w.Dialect.Native {
		return value{}, literal.ErrInvalid
	}
	element := *c
	element.Type = c.Type.Elem()
	texts := make([]string, len(items))
	for i, item := range items {
		v, err := w.read(&element, item)
		if err != nil {
			return v, err
		}
		if texts[i] = `"` + arrayEscaper.Replace(v.text) + `"`; v.null {
			texts[i] = "NULL"
		}
	}
	return value{text: "{" + strings.Join(texts, ",") + "}", unusual: true}, nil
}
