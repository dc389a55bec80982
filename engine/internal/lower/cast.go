package lower

import (
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/literal"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
)

// The texts that a cast reads. The databases read more than these, and not as PostgreSQL does.
const (
	wholeShape   = `\A *[+-]?[0-9]+ *\z`
	decimalShape = `\A *[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})? *\z`
	clockShape   = `(?:[01][0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9](?:\.[0-9]{1,6})?)?`
	momentShape  = `\A *[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ]` + clockShape + `(?:Z|[+-][01][0-9](?::[0-5][0-9])?)?)? *\z`
	offsetShape  = `(:[0-9.]+)(?:Z|[+-][0-9:]+) *\z`
	uuidShape    = `\A[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\z`
)

// casts are those that other casts and calls can stand for.
var casts = map[[2]core.Kind]string{
	{core.Bool, core.Text}:        "CASE WHEN a THEN 'true' WHEN NOT a THEN 'false' END",
	{core.Bool, core.Int4}:        "CASE WHEN a THEN 1 WHEN NOT a THEN 0 END",
	{core.Int4, core.Bool}:        "a <> 0",
	{core.Char, core.Text}:        "rtrim(a, ' ')",
	{core.Date, core.Timestamptz}: "a::timestamp::timestamptz",
	{core.Timestamptz, core.Date}: "a::timestamp::date",
	{core.Timestamptz, core.Time}: "a::timestamp::time",
	{core.Text, core.Date}:        "a::timestamp::date",
	{core.Text, core.Time}:        "('2000-01-01 ' || btrim(a))::timestamp::time",
	{core.Time, core.Text}:        "substr((date '2000-01-01' + a)::text, 12)",
}

// cast leaves only casts to numeric and between numbers, which Decimals finishes.
func (l *lowerer) cast(e *plan.Expr) *plan.Expr {
	arg := e.Args[0]
	from, to := arg.Type.Kind, e.Type.Kind
	if from == core.Varchar {
		from = core.Text
	}
	if to == core.Varchar {
		to = core.Text
	}
	if folded := fold(e); folded != nil {
		return folded
	}
	switch {
	case e.Type.Array || arg.Type.Array:
		if e.Type.Array && arg.Type.Array && from == to && e.Modifiers == nil {
			return retyped(arg, e.Type)
		}
	case e.Type.IsText() && e.Modifiers != nil:
		sql := map[bool]string{true: "rpad(a::text, b, ' ')", false: "left(a::text, b)"}[to == core.Char]
		return retyped(l.sql(sql, arg, rewrite.Int(e.Modifiers[0])), e.Type)
	case e.Type.IsNumber() && arg.Type.IsNumber():
		return l.castNumber(e)
	case e.Modifiers != nil && !e.Type.IsNumber() && e.Modifiers[0] < 6:
		panic(l.lacks("a cast that rounds a time").Hintf("use date_trunc"))
	case from == to && arg.Type.Def == e.Type.Def, isJSON(arg.Type) && isJSON(e.Type), to == core.Text && from == core.Other, from == core.Text && to == core.Char:
		return retyped(arg, e.Type)
	case from == core.Char:
		return &plan.Expr{Op: plan.Cast, Type: e.Type, Modifiers: e.Modifiers, Args: []*plan.Expr{l.sql("rtrim(a, ' ')", as(core.Text, arg))}}
	case casts[[2]core.Kind{from, to}] != "":
		return retyped(l.sql(casts[[2]core.Kind{from, to}], arg), e.Type)
	case from == core.Timestamptz && to == core.Timestamp:
		return l.primitive("wall time", to, arg, l.zone())
	case from == core.Timestamp && to == core.Timestamptz:
		return l.primitive("instant", to, arg, l.zone())
	case from == core.Timestamp && to == core.Time:
		return l.timeOfDay(l.micros(arg))
	case from == core.Interval && to == core.Time:
		return l.timeOfDay(l.part(l.span(arg), micros))
	case from == core.Numeric && to == core.Text:
		return nil
	case from == core.Text:
		return l.read(e)
	}
	return l.castBy(from, to, e.Type, arg)
}

// castBy uses the dialect's form. A pair of types that has none is refused, rather than left to CAST.
func (l *lowerer) castBy(from, to core.Kind, result core.Type, arg *plan.Expr) *plan.Expr {
	form := l.Forms["cast("+from.String()+", "+to.String()+")"]
	if form == "" || result.Array || arg.Type.Array {
		err := l.lacks("a cast from " + arg.Type.Public() + " to " + result.Public())
		if arg.Type.IsFloat() {
			err = err.Hintf("round it first, as in round(x::numeric, 2)::text")
		}
		panic(err)
	}
	return emit.Formed(form, result, arg)
}

func retyped(e *plan.Expr, t core.Type) *plan.Expr {
	switch {
	case e.Type == t:
		return e
	case e.Op == plan.Value:
		return &plan.Expr{Op: plan.Value, Type: t, Text: e.Text, Unusual: e.Unusual}
	}
	return emit.Formed("{0}", t, e)
}

// fold gives a constant its new type, so that the database sees a plain value and can use its indexes.
func fold(e *plan.Expr) *plan.Expr {
	arg := e.Args[0]
	widens := arg.Type.IsNumber() && e.Type.IsNumber() && !arg.Type.IsFloat() || arg.Type.IsMoment() && e.Type.IsMoment()
	if !widens || arg.Type.Kind > e.Type.Kind || e.Modifiers != nil || arg.Op != plan.Value && arg.Op != plan.Word || arg.Unusual {
		return nil
	}
	text, err := literal.Canonical(e.Type, arg.Text)
	switch {
	case err != nil:
		return nil
	case arg.Op == plan.Word && e.Type.IsInteger():
		return plan.NewWord(e.Type.Kind, text)
	}
	return rewrite.Value(e.Type.Kind, text)
}

func (l *lowerer) castNumber(e *plan.Expr) *plan.Expr {
	arg := e.Args[0]
	switch {
	case arg.Type == e.Type && e.Modifiers == nil:
		return arg
	case arg.Op == plan.Cast && arg.Type.Is(core.Numeric) && arg.Modifiers == nil && arg.Args[0].Type.IsInteger() && e.Modifiers == nil:
		return rewrite.Cast(arg.Args[0], e.Type)
	case arg.Calls("extract") && arg.Text == "":
		return &plan.Expr{Op: plan.Cast, Type: e.Type, Modifiers: e.Modifiers, Args: []*plan.Expr{l.field(arg.Args[0].Text, arg.Args[1])}}
	case arg.Type.IsFloat() && e.Type.IsInteger():
		return emit.Formed(l.Forms["to integer"], e.Type, l.sql("round(a::float8)", arg))
	case arg.Type.IsFloat() && e.Type.Is(core.Numeric):
		// PostgreSQL keeps the 15 digits, or 6, that every float has.
		places := l.sql("b - floor(log(greatest(abs(a::float8), 1e-30::float8)))::int", arg, rewrite.Int(map[core.Kind]int{core.Float4: 5, core.Float8: 14}[arg.Type.Kind]))
		rounded := rewrite.Call("round", l.castBy(core.Float8, core.Numeric, e.Type, rewrite.Cast(arg, core.Float8.Type())), places)
		return &plan.Expr{Op: plan.Cast, Type: e.Type, Modifiers: e.Modifiers, Args: []*plan.Expr{rounded}}
	case arg.Type.Is(core.Numeric) || e.Type.Is(core.Numeric):
		return nil
	case e.Type.IsInteger() && e.Type.Kind < arg.Type.Kind:
		return emit.Formed(l.Forms["to integer"], e.Type, arg)
	}
	return emit.Formed(l.Forms["widen"], e.Type, arg)
}

// shaped is value, but fails the query unless the text matches a regular expression.
func (l *lowerer) shaped(text *plan.Expr, shape, state string, value *plan.Expr) *plan.Expr {
	return l.unless(l.sql("NOT a", l.matches(text, shape)), state, value)
}

func (l *lowerer) matches(text *plan.Expr, shape string) *plan.Expr {
	return l.primitive("regexp", core.Bool, rewrite.Copy(text), rewrite.Value(core.Text, shape))
}

// read is a cast from text.
func (l *lowerer) read(e *plan.Expr) *plan.Expr {
	text := e.Args[0]
	trimmed := l.sql("btrim(a, ' ')", text)
	by := func(to core.Kind, arg *plan.Expr) *plan.Expr { return l.castBy(core.Text, to, to.Type(), arg) }
	switch kind := e.Type.Kind; {
	case e.Type.IsInteger():
		return l.shaped(text, wholeShape, "22P02", by(kind, trimmed))
	case e.Type.IsFloat():
		return l.shaped(text, decimalShape, "22P02", by(kind, trimmed))
	case kind == core.Numeric:
		return &plan.Expr{Op: plan.Cast, Type: e.Type, Modifiers: e.Modifiers, Args: []*plan.Expr{l.shaped(text, decimalShape, "22P02", by(kind, trimmed))}}
	case kind == core.UUID:
		return l.shaped(text, uuidShape, "22P02", by(kind, rewrite.Copy(text)))
	case kind == core.Bool:
		const yes, no = "'t', 'tr', 'tru', 'true', 'y', 'ye', 'yes', 'on', '1'", "'f', 'fa', 'fal', 'fals', 'false', 'n', 'no', 'of', 'off', '0'"
		return l.unless(l.sql("lower(a) NOT IN ("+yes+", "+no+")", trimmed), "22P02", l.sql("lower(a) IN ("+yes+")", trimmed))
	case kind == core.Timestamp:
		zoneless := l.primitive("regexp replace", core.Text, trimmed, rewrite.Value(core.Text, offsetShape), rewrite.Value(core.Text, l.groupMark(1)))
		return l.shaped(text, momentShape, "22007", by(kind, zoneless))
	case kind == core.Timestamptz:
		zoned := l.shaped(text, momentShape, "22007", l.primitive("parse instant", kind, trimmed))
		return l.sql("CASE WHEN a THEN b ELSE c::timestamp::timestamptz END", l.matches(text, offsetShape), zoned, text)
	case isJSON(e.Type):
		return l.castBy(core.Text, core.JSON, e.Type, text)
	}
	return by(e.Type.Kind, text)
}
