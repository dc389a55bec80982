package rewrite

import (
	"slices"
	"strconv"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/funcs"
	"github.com/weir/weir/internal/plan"
)

// GroupingSets writes grouping sets as one GROUP BY each, and so also GROUP BY () and grouping().
var GroupingSets = copying(func(q *plan.Query) {
	lone := q.Grouped && q.Keys == nil && !resultsHave(q, (*plan.Expr).IsAggregate)
	if q.Sets == nil && !lone && !resultsHave(q, func(e *plan.Expr) bool { return e.Calls("grouping") }) {
		return
	}
	rel := SplitGroups(q)
	groups := rel.Query
	if groups.Sets == nil {
		groupBy(groups, groups.Keys)
		return
	}
	var c copier
	for i, set := range groups.Sets {
		one := c.query(groups)
		var keys []*plan.Expr
		for _, key := range set {
			keys = append(keys, one.Keys[key])
		}
		if groupBy(one, keys); i > 0 {
			one = unionAll(rel.Query, one)
		}
		rel.Query = one
	}
})

// groupBy narrows what SplitGroups gave to one set of keys.
func groupBy(q *plan.Query, keys []*plan.Expr) {
	q.Keys, q.Sets = keys, nil
	for i, out := range q.Outputs {
		switch e := out.Expr; {
		case e.Op == plan.Key && !slices.Contains(keys, e.Ref):
			q.Outputs[i].Expr = null(e.Type)
		case e.Calls("grouping"):
			bits := 0
			for _, arg := range e.Args {
				if bits <<= 1; !slices.Contains(keys, arg.Ref) {
					bits++
				}
			}
			q.Outputs[i].Expr = Int(bits)
		}
	}
}

// GroupKeys computes the keys of GROUP BY in a subquery, unless they are columns. With
// positional parameters, a database cannot tell that an output is the same as a key.
var GroupKeys = Queries(func(q *plan.Query) {
	computed := func(e *plan.Expr) bool { return e.Op != plan.Column && slices.Contains(q.Keys, e) }
	if slices.ContainsFunc(q.Keys, computed) {
		SplitRows(q, computed)
	}
})

// PlainHaving filters a query's groups outside it unless HAVING only tests aggregates.
// MySQL may not find a key there, and MariaDB gets a constant wrong.
var PlainHaving = Queries(func(q *plan.Query) {
	found := slices.ContainsFunc(q.Having.Conjuncts(), func(e *plan.Expr) bool { return !e.Has((*plan.Expr).IsAggregate) })
	if q.Having != nil {
		q.Having.Walk(func(e *plan.Expr) { found = found || e.Op == plan.Key && slices.Contains(q.Keys, e.Ref) })
	}
	if found {
		SplitGroups(q)
	}
})

var keepsNulls = []string{"array_agg", "json_agg", "jsonb_agg", "json_object_agg", "jsonb_object_agg"}

// Filter writes an aggregate's FILTER as an argument that is NULL where it does not hold.
var Filter = Exprs(func(e *plan.Expr) {
	if e.Options != nil && e.Options.Filter != nil {
		if slices.Contains(keepsNulls, e.Func.Name) || e.Func.Allowed {
			panic(Lacks(e.Pos, "FILTER on "+e.Func.Name).Hintf("filter the rows in WHERE"))
		}
		unfilter(e)
	}
})

func unfilter(e *plan.Expr) {
	filter := e.Options.Filter
	switch e.Options.Filter = nil; {
	case filter == nil:
	case e.Func.Class == funcs.Ordered:
		e.Options.OrderBy[0].Expr = When(filter, e.Options.OrderBy[0].Expr)
	case len(e.Args) == 0:
		e.Args = []*plan.Expr{When(filter, Int(1))}
		e.Func = Call("count", Int(1)).Func
	default:
		for i, o := range e.Options.OrderBy {
			if e.Options.Distinct && plan.Equal(o.Expr, e.Args[0]) {
				e.Options.OrderBy[i].Expr = When(Copy(filter), o.Expr)
			}
		}
		e.Args[0] = When(filter, e.Args[0])
	}
}

// OrderedSets works out percentiles and modes from windows over the rows of each group.
var OrderedSets = Queries(func(q *plan.Query) {
	var calls []*plan.Expr
	q.EachResult(func(e *plan.Expr) {
		upwards(e, func(e *plan.Expr) {
			if e.IsAggregate() && e.Func.Class == funcs.Ordered {
				unfilter(e)
				calls = append(calls, e)
			}
		})
	})
	if calls == nil {
		return
	}
	if q.Sets != nil {
		panic(Lacks(calls[0].Pos, calls[0].Func.Name+" with grouping sets"))
	}
	// The keys and the values become columns, since each is used several times.
	SplitRows(q, func(e *plan.Expr) bool {
		return slices.Contains(q.Keys, e) || slices.ContainsFunc(calls, func(call *plan.Expr) bool { return call.Options.OrderBy[0].Expr == e })
	})
	for _, call := range calls {
		if call.Calls("mode") {
			mode(q, call)
		} else {
			percentile(q, call)
		}
	}
	SplitRows(q, func(e *plan.Expr) bool { return e.Op == plan.Call && e.Text == beforeGrouping && unmark(e) })
})

// beforeGrouping marks a window that is over a group's rows, until it moves below GROUP BY.
const beforeGrouping = "before grouping"

func unmark(e *plan.Expr) bool {
	e.Text = ""
	return true
}

func perGroup(q *plan.Query, call *plan.Expr, order ...plan.Order) *plan.Expr {
	call.Text = beforeGrouping
	return over(call, new(copier).exprs(q.Keys), new(copier).orders(order))
}

func percentile(q *plan.Query, call *plan.Expr) {
	text, constant := Constant(call.Args[0])
	fraction, err := strconv.ParseFloat(text, 64)
	order := call.Options.OrderBy[0]
	if !constant || err != nil || fraction < 0 || fraction > 1 || call.Calls("percentile_cont") && !call.Type.Is(core.Float8) {
		panic(Lacks(call.Pos, call.Func.Name+" other than of one constant fraction of numbers"))
	}
	order.NullsFirst = false
	share := func(count *plan.Expr) *plan.Expr { return Call("*", Value(core.Float8, text), count) }
	size := func() *plan.Expr { return perGroup(q, Call("count", Copy(order.Expr))) }
	at := func(position *plan.Expr) *plan.Expr {
		return Call("max", When(Call("=", perGroup(q, Call("row_number"), order), position), Copy(order.Expr)))
	}
	if call.Calls("percentile_disc") {
		*call = *at(Call("greatest", Call("ceil", share(size())), Int(1)))
		return
	}
	nearest := func(round string) *plan.Expr {
		return at(Call("+", Call(round, share(Call("-", size(), Int(1)))), Int(1)))
	}
	position := share(Call("-", Call("count", Copy(order.Expr)), Int(1)))
	between := Call("-", position, Call("floor", Copy(position)))
	*call = *Call("+", nearest("floor"), Call("*", Call("-", nearest("ceil"), nearest("floor")), between))
}

func mode(q *plan.Query, call *plan.Expr) {
	order := call.Options.OrderBy[0]
	count := over(Call("count", Copy(order.Expr)), append(new(copier).exprs(q.Keys), Copy(order.Expr)), nil)
	rows := q.From[0].Rel
	// The count goes one level down, where a column is the expression that gives it.
	replace(count, func(e *plan.Expr) *plan.Expr {
		if e.Op == plan.Column && e.Rel == rows {
			return Copy(rows.Query.Outputs[e.Col].Expr)
		}
		return nil
	})
	often := plan.Order{Expr: export(rows, count), Desc: true}
	*call = *Call("max", When(Call("=", perGroup(q, Call("row_number"), often, order), Int(1)), order.Expr))
}
