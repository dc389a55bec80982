package rewrite

import (
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/plan"
)

// Quantifiers leaves IN (subquery) as the only form of ANY and ALL, but for an
// operator such as LIKE with rows or with an array that is not written out.
func Quantifiers(root *plan.Query) *core.Error {
	var g growth
	return Exprs(func(e *plan.Expr) {
		if e.Op == plan.Any || e.Op == plan.All {
			g.watch(e.Walk, func() { quantifier(e) })
		}
	})(root)
}

func quantifier(e *plan.Expr) {
	if e.Query == nil && e.Args[1].Op == plan.Array && e.Args[1].Query == nil {
		*e = *eachMember(e)
		return
	}
	var known *plan.Expr
	if e.Query == nil && e.Func.Compares {
		array := e.Args[1]
		known = Call("is not null", Copy(array))
		rel := &plan.Rel{Calls: []*plan.Expr{Call("unnest", array)}, Lateral: true, Columns: []catalog.Column{{Type: array.Type.Elem()}}}
		e.Query, e.Args = selectFrom(rel, 1), e.Args[:1]
		e.Query.Outputs[0] = plan.Output{Type: e.Args[0].Type, Expr: Cast(e.Query.Outputs[0].Expr, e.Args[0].Type)}
	}
	if e.Query != nil {
		overRows(e)
	}
	if known != nil {
		*e = *When(known, new(*e))
	}
}

// eachMember compares with the members of ARRAY[...] one by one.
func eachMember(e *plan.Expr) *plan.Expr {
	out := logic(plan.Or, truth(false))
	if e.Op == plan.All {
		out = logic(plan.And, truth(true))
	}
	var c copier
	for _, member := range e.Args[1].Args {
		if member.Type.Array || e.Args[0].Has((*plan.Expr).IsVolatile) {
			panic(Lacks(e.Pos, "this form of ANY or ALL"))
		}
		out.Args = append(out.Args, Call(e.Func.Name, c.expr(e.Args[0]), member))
	}
	return out
}

// deciders are the rows that settle a comparison with ALL of them, and with ANY.
var deciders = map[string][2][]string{
	">": {{"max"}, {"min"}}, ">=": {{"max"}, {"min"}},
	"<": {{"min"}, {"max"}}, "<=": {{"min"}, {"max"}},
	"=": {{"min", "max"}, nil}, "<>": {nil, {"min", "max"}},
}

// overRows compares with the least or the greatest row, so that a subquery that reads no outer column still runs once.
func overRows(e *plan.Expr) {
	all, name := e.Op == plan.All, e.Func.Name
	if all && name == "<>" {
		in := *e
		in.Op, in.Func = plan.Any, Call("=", Int(0), Int(0)).Func
		*e = *logic(plan.Not, &in)
		return
	}
	extremes, join := deciders[name][1], plan.Or
	if all {
		extremes, join = deciders[name][0], plan.And
	}
	if extremes == nil {
		return
	}
	var c copier
	aggregate := func(of func(value *plan.Expr) *plan.Expr) *plan.Expr {
		q := c.query(e.Query)
		// An aggregate over only outer columns would belong to the outer query.
		own := relsOf(q.From...)
		if !q.IsPlain() || !q.Outputs[0].Expr.Has(func(e *plan.Expr) bool { return e.Op == plan.Column && own[e.Rel] }) {
			q = selectFrom(relOver(q), 1)
		}
		result := of(q.Outputs[0].Expr)
		q.Grouped, q.Distinct, q.OrderBy, q.Outputs = true, false, nil, []plan.Output{{Type: result.Type, Expr: result}}
		return &plan.Expr{Op: plan.Subquery, Type: result.Type, Query: q}
	}
	// A NULL among the rows leaves open what the others do not settle.
	verdict := logic(join, aggregate(func(value *plan.Expr) *plan.Expr {
		return When(Call("=", Call("count"), Call("count", value)), truth(all))
	}))
	for _, extreme := range extremes {
		decider := aggregate(func(value *plan.Expr) *plan.Expr { return Call(extreme, value) })
		verdict.Args = append(verdict.Args, Call(name, c.expr(e.Args[0]), decider))
	}
	*e = plan.Expr{Op: plan.Case, Type: core.Bool.Type(), Args: []*plan.Expr{exists(e.Query), verdict, truth(all)}}
}

// FlatArrays refuses arrays of arrays.
var FlatArrays = Exprs(func(e *plan.Expr) {
	nests := (e.Op == plan.Array || e.Calls("array_agg")) && len(e.Args) > 0 && e.Args[0].Type.Array
	if nests || e.Op == plan.Array && e.Query != nil && e.Query.Outputs[0].Type.Array {
		panic(Lacks(e.Pos, "an array of arrays"))
	}
})
