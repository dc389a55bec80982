package action

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/literal"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/syntax"
)

func (e *encoder) optional(x *plan.Expr) any {
	if x == nil {
		return nil
	}
	return e.expr(x)
}

func (e *encoder) exprs(xs []*plan.Expr) (list items) {
	for _, x := range xs {
		list = append(list, e.expr(x))
	}
	return list
}

func (e *encoder) expr(x *plan.Expr) items {
	if x.Named != nil {
		return e.metric(x)
	}
	switch x.Op {
	case plan.Null:
		return e.withType(items{"null"}, x.Type, e.typed)
	case plan.Value, plan.Word:
		return e.value(x, x.Type, e.typed || x.Type.IsNumber())
	case plan.Column:
		return e.column(x.Rel, x.Col)
	case plan.Key:
		return e.expr(x.Ref)
	case plan.Call:
		return e.call(x)
	case plan.Cast:
		return e.cast(x)
	case plan.And:
		return items{"and", e.exprs(x.Args)}
	case plan.Or:
		return items{"or", e.exprs(x.Args)}
	case plan.Not:
		return items{"not", e.expr(x.Args[0])}
	case plan.Case:
		args := e.exprs(x.Args)
		var arms items
		for arm := range slices.Chunk(args[:len(args)-1], 2) {
			arms = append(arms, arm)
		}
		return items{"case", arms, args[len(args)-1]}
	case plan.In:
		return items{"in", e.expr(x.Args[0]), e.exprs(x.Args[1:])}
	case plan.Any, plan.All:
		return e.quantified(x)
	case plan.Exists:
		return items{"exists", e.query(x.Query)}
	case plan.Subquery:
		return items{"scalar", e.query(x.Query)}
	}
	panic(inexpressible("an array or a row").At(x.Pos))
}

func (e *encoder) column(rel *plan.Rel, col int) items {
	switch {
	case rel.Table != nil:
		return items{"col", e.aliases[rel], e.table(rel).column(rel.Table.Columns[col].Name).handle}
	case rel.Calls != nil:
		return items{"ref", e.aliases[rel], e.outputName(rowsColumn)}
	}
	return items{"ref", e.aliases[rel], e.outputNames(rel.Body())[col]}
}

func (e *encoder) metric(x *plan.Expr) (out items) {
	x.Walk(func(part *plan.Expr) {
		if part.IsAggregate() && part.Options.Metric != nil {
			rel := part.Options.Metric
			out = items{"metric", e.aliases[rel], e.table(rel).metric(x.Named.Name).handle}
		}
	})
	return out
}

// valueOf is a constant as a handle holds it, with the type that it then has by itself.
func valueOf(x *plan.Expr) (Value, core.Kind) {
	day, midnight := strings.CutSuffix(x.Text, " 00:00:00")
	switch {
	case x.Unusual || x.Type.Array:
	case x.Type.IsNumber() && numberText.MatchString(x.Text):
		return Value{Type: Number, Text: x.Text}, literal.NumberKind(x.Text)
	case x.Type.Is(core.Bool):
		return Value{Type: Boolean, Text: x.Text}, core.Bool
	case x.Type.Is(core.Date), x.Type.IsMoment() && midnight:
		return Value{Type: Date, Text: day}, core.Date
	case x.Type.Is(core.Timestamp):
		return Value{Type: Timestamp, Text: x.Text}, core.Timestamp
	case x.Type.Is(core.Interval):
		return Value{Type: Interval, Text: x.Text}, core.Interval
	}
	return Value{Type: Text, Text: x.Text}, core.Untyped
}

// value writes a constant. With cast, it is sure to have the type t.
func (e *encoder) value(x *plan.Expr, t core.Type, cast bool) items {
	v, own := valueOf(x)
	return e.withType(items{"param", e.Value(v)}, t, cast && own.Type() != t)
}

// withType casts a constant, if the language has a name for the type. If not, only its use can give it that type.
func (e *encoder) withType(constant items, t core.Type, cast bool) items {
	if name := castType(t); cast && name != "" {
		return items{"cast", constant, name}
	}
	return constant
}

func castType(t core.Type) string {
	for _, name := range castTypes {
		if kind, _ := core.KindNamed(name); kind.Type() == t {
			return name
		}
	}
	return ""
}

func (e *encoder) cast(x *plan.Expr) items {
	arg := x.Args[0]
	if x.Implicit && arg.Op == plan.Value && e.typed {
		return e.value(arg, x.Type, true)
	}
	if x.Implicit {
		return e.expr(arg)
	}
	if castType(x.Type) == "" || x.Modifiers != nil && !x.Type.Is(core.Numeric) && !x.Type.Is(core.Varchar) {
		panic(inexpressible("this cast to " + x.Type.String()).At(x.Pos))
	}
	to := x.Type
	if x.Modifiers != nil && to.Is(core.Varchar) {
		to = core.Text.Type() // which left takes
	}
	cast := items{"cast", e.expr(arg), castType(to)}
	if arg.Op == plan.Value && arg.Type == x.Type {
		cast = e.value(arg, to, true)
	}
	if x.Modifiers == nil {
		return cast
	}
	number := func(n int) items { return items{"param", e.Value(Value{Type: Number, Text: strconv.Itoa(n)})} }
	if x.Type.Is(core.Varchar) {
		return items{"fn", "left", items{cast, number(x.Modifiers[0])}}
	}
	return items{"fn", "round", items{cast, number(append(slices.Clip(x.Modifiers), 0)[1])}}
}

// wordFor finds the language's word for a row of the function table.
func wordFor(function string, tables ...map[string]string) string {
	for _, table := range tables {
		for word, name := range table {
			if name == function {
				return word
			}
		}
	}
	return ""
}

func (e *encoder) quantified(x *plan.Expr) items {
	tag := wordFor(x.Func.Name, comparisons) + map[plan.Op]string{plan.Any: "_any", plan.All: "_all"}[x.Op]
	switch {
	case x.Query == nil || len(x.Args) > 1:
	case tag == "eq_any":
		return items{"in", e.expr(x.Args[0]), e.query(x.Query)}
	case tag == "ne_all":
		return items{"not", items{"in", e.expr(x.Args[0]), e.query(x.Query)}}
	case slices.Contains(quantifiers, tag):
		return items{tag, e.expr(x.Args[0]), e.query(x.Query)}
	}
	panic(inexpressible("this use of ANY, ALL or IN").At(x.Pos))
}

func (e *encoder) call(x *plan.Expr) items {
	name, args := x.Func.Name, x.Args
	switch op := wordFor(name, comparisons, tests, arithmetic); {
	case x.Func.Allowed:
	case name == "one value", name == "+" && len(args) == 1:
		return e.expr(args[0])
	case x.Options != nil:
		return e.aggregate(x)
	case name == "-" && len(args) == 1:
		return items{"neg", e.expr(args[0])}
	case op != "" && len(args) == 2:
		if match := e.match(x); match != nil {
			return match
		}
		return items{"op", op, e.expr(args[0]), e.expr(args[1])}
	case wordFor(name, nullTests) != "":
		return items{wordFor(name, nullTests), e.expr(args[0])}
	case strings.HasPrefix(name, "is "): // true or false
		truth := items{"param", e.Value(Value{Type: Boolean, Text: name[strings.LastIndexByte(name, ' ')+1:]})}
		differs := items{"op", "differs", e.expr(args[0]), truth}
		if strings.HasPrefix(name, "is not ") {
			return differs
		}
		return items{"not", differs}
	case slices.Contains(unitFunctions, name) && len(args) == 2 && slices.Contains(units, args[0].Text):
		return items{name, args[0].Text, e.expr(args[1])}
	case name == "generate_series" && len(args) == 3 && args[2].Op == plan.Case && args[2].Pos == 0:
		// The binder put a guard around the step, and will again.
		return items{"fn", name, e.exprs([]*plan.Expr{args[0], args[1], args[2].Args[2]})}
	case slices.Contains(functions, name):
		return items{"fn", name, e.exprs(args)}
	}
	panic(inexpressible("this use of " + name).At(x.Pos))
}

// match writes LIKE '%text%' and its kin so that the value is one that a question could hold. It is nil for other calls.
func (e *encoder) match(x *plan.Expr) items {
	if x.Args[1].Op != plan.Value {
		return nil
	}
	pattern := x.Args[1].Text
	text := strings.Trim(pattern, "%")
	for word, m := range matches {
		if m.function == x.Func.Name && text != "" && m.before+likeEscaper.Replace(text)+m.after == pattern {
			return items{"op", word, e.expr(x.Args[0]), items{"param", e.Value(Value{Type: Text, Text: text})}}
		}
	}
	return nil
}

func (e *encoder) aggregate(x *plan.Expr) items {
	name, o := x.Func.Name, x.Options
	if o.Over == nil && slices.Contains(aggregates, name) {
		return items{"agg", name, e.exprs(x.Args), ordered{"distinct", o.Distinct, "filter", e.optional(o.Filter), "order_by", e.orders(o.OrderBy, nil)}}
	}
	if o.Over == nil || o.Filter != nil || !slices.Contains(windows, name) {
		panic(inexpressible("this use of " + name).At(x.Pos))
	}
	var frame any
	if f := o.Over.Frame; f != nil {
		if f.Exclude != "" {
			panic(inexpressible("EXCLUDE in a frame").At(x.Pos))
		}
		frame = items{strings.ToLower(string(f.Unit)), e.bound(f.Start, o.Over.StartOffset), e.bound(f.End, o.Over.EndOffset)}
	}
	return items{"win", name, e.exprs(x.Args), ordered{"partition_by", e.exprs(o.Over.PartitionBy), "order_by", e.orders(o.Over.OrderBy, nil), "frame", frame}}
}

func (e *encoder) bound(b syntax.Bound, offset *plan.Expr) any {
	first, _, _ := strings.Cut(strings.ToLower(string(b)), " ")
	if offset == nil {
		return first
	}
	if offset.Bare().Op != plan.Value {
		panic(inexpressible("a frame's offset that is computed").At(offset.Pos))
	}
	v, _ := valueOf(offset.Bare())
	return items{first, e.Value(v)}
}
