package action

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/funcs"
	"github.com/weir/weir/internal/syntax"
)

var likeEscaper = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)

var exprKinds = map[string]syntax.Kind{
	"and": syntax.And, "or": syntax.Or, "any": syntax.Any, "all": syntax.All, "exists": syntax.Exists, "scalar": syntax.Subquery,
}

func (r *reader) optional(e any) *syntax.Expr {
	if e == nil {
		return nil
	}
	return r.expr(e.(items))
}

func (r *reader) subquery(f any) *syntax.Query {
	q, _ := r.query(f.(fields))
	return q
}

func (r *reader) expr(e items) *syntax.Expr {
	arg := func(i int) *syntax.Expr { return r.expr(e[i].(items)) }
	word := func(i int) string { return e[i].(string) }
	switch tag := word(0); tag {
	case "col":
		c := r.columns.of[word(2)]
		r.need(word(1), c.handle, c.of)
		return syntax.NewColumn(word(1), c.Name)
	case "metric":
		m := r.metrics.of[word(2)]
		r.need(word(1), m.handle, m.of)
		return syntax.NewCall("metric", syntax.Literal(syntax.String, m.Name), syntax.Literal(syntax.String, word(1)))
	case "ref":
		return r.derived(word(1), word(2))
	case "param":
		return r.values.of[word(1)].expr()
	case "null":
		return syntax.New(syntax.Null)
	case "op":
		if _, ok := matches[word(1)]; ok {
			return match(word(1), arg(2), arg(3))
		}
		return syntax.NewCall(cmp.Or(comparisons[word(1)], tests[word(1)], arithmetic[word(1)]), arg(2), arg(3))
	case "not":
		return syntax.New(syntax.Not, arg(1))
	case "neg":
		return syntax.NewCall("-", arg(1))
	case "is_null", "is_not_null":
		return syntax.NewCall(nullTests[tag], arg(1))
	case "and", "or":
		return syntax.New(exprKinds[tag], each(e[1], r.expr)...)
	case "exists", "scalar":
		return &syntax.Expr{Kind: exprKinds[tag], Query: r.subquery(e[1])}
	case "case":
		arms := each(e[1], func(arm items) []*syntax.Expr { return each(arm, r.expr) })
		return syntax.New(syntax.Case, append(slices.Concat(arms...), arg(2))...)
	case "cast":
		return syntax.NewCast(arg(1), word(2))
	case "fn", "agg", "win":
		return r.call(e)
	case "date_trunc", "extract", "date_part":
		return syntax.NewCall(tag, syntax.Literal(syntax.String, word(1)), arg(2))
	default:
		return r.among(tag, arg(1), e[2])
	}
}

// among reads "in", or one of quantifiers.
func (r *reader) among(tag string, left *syntax.Expr, right any) *syntax.Expr {
	if _, listed := right.(items); listed && tag == "in" {
		return syntax.New(syntax.In, append([]*syntax.Expr{left}, each(right, r.expr)...)...)
	} else if listed {
		panic(core.Errorf(core.TypeMismatch, "%s takes a query, not a list", tag))
	}
	op, quantifier, _ := strings.Cut(strings.Replace(tag, "in", "eq_any", 1), "_")
	return &syntax.Expr{Kind: exprKinds[quantifier], Name: comparisons[op], Args: []*syntax.Expr{left}, Query: r.subquery(right)}
}

func match(op string, text, value *syntax.Expr) *syntax.Expr {
	if value.Kind != syntax.String {
		panic(core.Errorf(core.TypeMismatch, "%s looks for a text value", op).Hintf(`write ["param",HANDLE] last`))
	}
	m := matches[op]
	return syntax.NewCall(m.function, text, syntax.Literal(syntax.String, m.before+likeEscaper.Replace(value.Name)+m.after))
}

func (r *reader) alias(name string) *alias {
	a := innermost(r.aliases, name)
	if a == nil {
		panic(core.Errorf(core.UnknownTable, "no source here is called %q", name).Hintf("put its table in from or joins, and use that alias"))
	}
	a.uses++
	return a
}

// need checks that an alias stands for the table that a column or a metric belongs to.
func (r *reader) need(name, handle string, table *relation) {
	if a := r.alias(name); a.table == nil {
		panic(core.Errorf(core.UnknownColumn, "%q is not a table, so it has no %s", name, handle).Hintf(`write ["ref","%s","%s"]`, name, a.outputs[0]))
	} else if a.table != table {
		panic(core.Errorf(core.UnknownColumn, "%s belongs to %s, but %q is %s", handle, table.handle, name, a.table.handle).Hintf("join %s, and use its alias", table.handle))
	}
}

// derived is an output of a CTE or a subquery. It must not reach a table, where the name would be a real one.
func (r *reader) derived(name, output string) *syntax.Expr {
	if a := r.alias(name); a.table != nil {
		panic(core.Errorf(core.UnknownColumn, "%q is a table, so its columns go by handle", name).Hintf(`write ["col","%s",HANDLE]`, name))
	} else if !slices.Contains(a.outputs, output) {
		panic(core.Errorf(core.UnknownColumn, "%q has no output %q", name, output).Hintf("it has %.200s", strings.Join(a.outputs, ", ")))
	}
	return syntax.NewColumn(name, output)
}

func (r *reader) call(e items) *syntax.Expr {
	call := syntax.NewCall(e[1].(string), each(e[2], r.expr)...)
	if e[0] == "fn" {
		return call
	}
	f := e[3].(fields)
	order := r.orders(f["order_by"], nil)
	if e[0] == "agg" {
		call.Options = &syntax.CallOptions{
			Distinct: f["distinct"].(bool), Filter: r.optional(f["filter"]), OrderBy: order, WithinGroup: classOf(call.Name) == funcs.Ordered,
		}
		return call
	}
	window := &syntax.Window{PartitionBy: each(f["partition_by"], r.expr), OrderBy: order}
	if frame, ok := f["frame"].(items); ok {
		window.Frame = r.frame(frame)
	}
	call.Options = &syntax.CallOptions{Over: window}
	return call
}

func (r *reader) frame(e items) *syntax.Frame {
	f := &syntax.Frame{Unit: syntax.FrameUnit(strings.ToUpper(e[0].(string)))}
	f.Start, f.StartOffset = r.bound(e[1], syntax.UnboundedPreceding)
	f.End, f.EndOffset = r.bound(e[2], syntax.UnboundedFollowing)
	order := []syntax.Bound{syntax.UnboundedPreceding, syntax.Preceding, syntax.CurrentRow, syntax.Following, syntax.UnboundedFollowing}
	if slices.Index(order, f.Start) > slices.Index(order, f.End) {
		panic(core.Errorf(core.Syntax, "a frame cannot end before it starts"))
	}
	return f
}

func (r *reader) bound(e any, unbounded syntax.Bound) (syntax.Bound, *syntax.Expr) {
	if offset, ok := e.(items); ok {
		return syntax.Bound(strings.ToUpper(offset[0].(string))), r.values.of[offset[1].(string)].expr()
	}
	if e == "current" {
		return syntax.CurrentRow, nil
	}
	return unbounded, nil
}
