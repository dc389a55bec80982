package rewrite

import (
	"slices"

	"github.com/weir/weir/internal/plan"
)

// This file cuts a query in two at one of its stages. The query keeps its address
// and its outputs, and the earlier stages move into a subquery, whose Rel is returned.

// SplitRows moves FROM and WHERE into a subquery. Whatever pick accepts, which may
// be nil, is computed there, as is every column that the later clauses read.
func SplitRows(q *plan.Query, pick func(*plan.Expr) bool) *plan.Rel {
	rel := relOver(&plan.Query{From: q.From, Where: q.Where})
	own := relsOf(q.From...)
	q.From, q.Where = []*plan.Source{{Rel: rel}}, nil
	replaceIn(&plan.Query{Outputs: q.Outputs, Keys: q.Keys, Having: q.Having, DistinctOn: q.DistinctOn, OrderBy: q.OrderBy}, func(e *plan.Expr) *plan.Expr {
		if e.Op == plan.Column && own[e.Rel] || pick != nil && pick(e) {
			return export(rel, new(*e))
		}
		return nil
	})
	return rel
}

// SplitGroups moves a grouped query's grouping and aggregates into a subquery. HAVING becomes WHERE.
func SplitGroups(q *plan.Query) *plan.Rel {
	inner := &plan.Query{From: q.From, Where: q.Where, Grouped: true, Keys: q.Keys, Sets: q.Sets}
	rel := relOver(inner)
	lift := func(e *plan.Expr) {
		if e.IsAggregate() {
			*e = *export(rel, new(*e))
		}
	}
	q.EachResult(func(e *plan.Expr) {
		upwards(e, lift)
		replace(e, func(e *plan.Expr) *plan.Expr {
			if e.Op == plan.Key && slices.Contains(inner.Keys, e.Ref) {
				return export(rel, new(*e))
			}
			return nil
		})
	})
	if !resultsHave(inner, func(e *plan.Expr) bool { return e.IsAggregate() && !e.Calls("grouping") }) {
		export(rel, Call("count")) // without an aggregate, no keys would not make one group
	}
	q.From, q.Where, q.Having = []*plan.Source{{Rel: rel}}, q.Having, nil
	q.Grouped, q.Keys, q.Sets = false, nil, nil
	return rel
}

// SplitOrder moves all but DISTINCT ON, ORDER BY and the page into a subquery.
// Every sort key is then an Expr, and a column of the subquery.
func SplitOrder(q *plan.Query) *plan.Rel {
	inner := new(*q)
	inner.Outputs = slices.Clone(q.Outputs)
	inner.With, inner.DistinctOn, inner.OrderBy, inner.Limit, inner.Offset, inner.WithTies = nil, nil, nil, nil, nil, false
	rel := relOver(inner)
	outer := selectFrom(rel, len(q.Outputs))
	for i, out := range q.Outputs {
		if outer.Outputs[i].Name = out.Name; q.IsSelect() && out.Expr == nil {
			outer.Outputs[i].Expr = nil
		}
	}
	column := func(orders []plan.Order) []plan.Order {
		for i, o := range orders {
			if orders[i].Expr = plan.NewColumn(rel, o.Output); o.Expr != nil {
				orders[i].Expr = export(rel, o.Expr)
			}
		}
		return orders
	}
	outer.With, outer.Depth, outer.DistinctOn, outer.OrderBy = q.With, q.Depth, column(q.DistinctOn), column(q.OrderBy)
	outer.Limit, outer.Offset, outer.WithTies = q.Limit, q.Offset, q.WithTies
	*q = *outer
	return rel
}

// Nest is a query that selects all of q.
func Nest(q *plan.Query) *plan.Query { return selectFrom(relOver(q), len(q.Outputs)) }

func relsOf(sources ...*plan.Source) map[*plan.Rel]bool {
	rels := map[*plan.Rel]bool{}
	for _, s := range sources {
		s.EachRel(func(rel *plan.Rel) { rels[rel] = true })
	}
	return rels
}

// OuterColumn finds a column or a key that q takes from a query around it, or nil.
func OuterColumn(q *plan.Query) (outer *plan.Expr) {
	rels, keys := map[*plan.Rel]bool{}, map[*plan.Expr]bool{}
	q.EachQuery(func(q *plan.Query) {
		q.EachRel(func(rel *plan.Rel) { rels[rel] = true })
		for _, key := range q.Keys {
			keys[key] = true
		}
	})
	q.Walk(func(e *plan.Expr) {
		if e.Op == plan.Column && !rels[e.Rel] || e.Op == plan.Key && !keys[e.Ref] {
			outer = e
		}
	})
	return outer
}
