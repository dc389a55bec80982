package policy

import (
	"slices"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/plan"
)

// A planner merges a scoped scan into the query around it, and may then run the
// caller's expressions before the rule. An error there would tell of a forbidden
// row. So each expression that can fail becomes CASE WHEN permitted THEN it END,
// where permitted is an extra column that scans, and the subqueries over them,
// carry up. What cannot fail is left bare, and keeps its indexes and join keys.
type guards struct {
	risks
	scans  map[*plan.Rel]*scan
	fences bool
	fenced bool // every scan that has a rule

	flags map[*plan.Rel]*plan.Expr // each Rel's permitted column, or nil if it needs none
	// carried says whether a query has been given that column as its last output.
	carried map[*plan.Query]bool
	// partners are the Rels whose rows an outer join keeps when it puts NULLs in a Rel's place.
	// It grows as joins are passed, so it holds only what the present clause can see.
	partners map[*plan.Rel][]*plan.Rel
	outer    map[*plan.Query][]*plan.Rel
	ruled    map[*plan.Query]bool
}

func guardQuery(q *plan.Query, scans map[*plan.Rel]*scan, target Target) {
	g := guards{risks: risks{native: target.Native, fixedDecimals: target.FixedDecimals}, scans: scans, fences: target.Fences}
	g.query(q)
	if g.flags != nil || g.ruled != nil || g.fenced { // else nothing asked for a fence
		q.EachQuery(g.filterInsideFences)
	}
}

func (g *guards) query(q *plan.Query) {
	for _, cte := range q.With {
		if cte.Used {
			g.query(cte.Query)
		}
	}
	if q.Left != nil {
		g.query(q.Left)
		g.query(q.Right)
	}
	q.EachSource(func(s *plan.Source) { g.source(q, s) })
	g.condition(q, q.Where)
	for _, key := range q.Keys {
		g.key(q, key)
	}
	g.results(q)
	// What aggregates and windows do with the rows cannot be guarded, so no rows must reach them.
	if q.Depth > 0 && q.IsSelect() && !q.IsPlain() && g.outerRels(q) != nil && g.queryCanFail(q) {
		q.Where = plan.AllOf(q.Where, g.permitted(g.outerRels(q)))
	}
}

func (g *guards) source(q *plan.Query, s *plan.Source) {
	if s.Rel == nil {
		g.condition(q, s.On)
		s.EachOuterSide(func(side, kept *plan.Source) {
			side.EachRel(func(rel *plan.Rel) {
				kept.EachRel(func(partner *plan.Rel) { set(&g.partners, rel, append(g.partners[rel], partner)) })
			})
		})
		return
	}
	if scan := g.scans[s.Rel]; scan != nil {
		scan.fenceIsCheaper = g.isCheaperFenced(q, scan)
	}
	if s.Rel.Query != nil {
		g.query(s.Rel.Query)
	}
	// A table function can fail too, but gives no rows for NULL.
	for _, call := range s.Rel.Calls {
		for _, arg := range call.Args {
			arg.EachSubquery(g.query)
			g.guard(q, arg, g.relsOf(arg, q.Depth))
		}
	}
}

// condition guards a filter in pieces as small as is safe, since the planner cannot see into a CASE.
func (g *guards) condition(q *plan.Query, filter *plan.Expr) {
	for _, e := range filter.Conjuncts() {
		if e.EachSubquery(g.query); !g.failsOnRow(e) {
			continue
		}
		rels := g.relsOf(e, q.Depth)
		if !g.splits(e) {
			g.guard(q, e, rels)
			continue
		}
		if e.Op == plan.Not {
			e = e.Args[0]
		}
		for _, arg := range e.Args {
			if !g.operandFails(e, arg) {
				continue
			}
			// Guarded by its own tables alone, a side of a = b is still a join key.
			own := g.relsOf(arg, q.Depth)
			if !g.guard(q, arg, own) && (!e.Calls("=") || !slices.ContainsFunc(own, readsRows)) {
				g.guard(q, arg, rels)
			}
		}
	}
}

// readsRows is false of a subquery that only names some constants.
func readsRows(rel *plan.Rel) bool {
	body := rel.Body()
	return body == nil || body.From != nil || !body.IsSelect()
}

// splits reports whether it is enough to guard a condition's operands: it is a
// comparison, or a subquery that the planner makes a join and that has guards inside.
func (g *guards) splits(e *plan.Expr) bool {
	if e.Op == plan.Not {
		return e.Args[0].Op == plan.Exists && g.splits(e.Args[0])
	}
	if (e.Op == plan.Exists || e.Op == plan.Any) && e.Query != nil {
		return !g.fails(e) && (e.Query.IsPlain() || g.outerRels(e.Query) == nil)
	}
	return isComparison(e) && !g.fails(e)
}

// failsOnRow is canFail for a filter. The planner works out a constant that a column
// is compared with, so that one fails or not whatever the rows are.
func (g *guards) failsOnRow(e *plan.Expr) bool {
	switch {
	case e.Op == plan.And || e.Op == plan.Or || e.Op == plan.Not:
		return slices.ContainsFunc(e.Args, g.failsOnRow)
	case isComparison(e) && !g.fails(e):
		return slices.ContainsFunc(e.Args, func(arg *plan.Expr) bool { return g.operandFails(e, arg) })
	}
	return g.canFail(e)
}

func (g *guards) operandFails(comparison, e *plan.Expr) bool {
	// Some planners keep a constant's error for the first row that reaches it.
	early := g.isConstant(e) && (!g.fences || e.IsFixed())
	return g.canFail(g.operand(comparison, e)) && (!isComparison(comparison) || !early)
}

// key guards a grouping key by its own query's rows alone. Forbidden outer rows stop at
// WHERE, and with an outer row's rule inside a key, PostgreSQL 15 misreads grouping sets.
func (g *guards) key(q *plan.Query, e *plan.Expr) {
	e.EachSubquery(g.query)
	if g.canFail(e) && !e.Has((*plan.Expr).IsSet) && !wrap(e, g.permittedFrom(q.Depth, g.relsOf(e, q.Depth))) {
		set(&g.open, e, true)
	}
}

// results guards what comes after grouping. The outermost query computes its outputs from
// finished rows, but may compute a sort key early; an inner one's outputs may go anywhere.
func (g *guards) results(q *plan.Query) {
	for _, e := range q.Having.Conjuncts() {
		g.result(q, e, true)
	}
	keys := slices.Concat(q.DistinctOn, q.OrderBy)
	for i, out := range q.Outputs {
		sorted := slices.ContainsFunc(keys, func(o plan.Order) bool { return o.Expr == nil && o.Output == i })
		g.result(q, out.Expr, q.Depth > 0 || !q.Grouped && (q.Distinct || sorted))
	}
	for _, o := range keys {
		g.result(q, o.Expr, q.Depth > 0 || !q.Grouped)
	}
	for _, row := range q.Rows {
		for _, e := range row {
			g.result(q, e, q.Depth > 0)
		}
	}
	for _, e := range []*plan.Expr{q.Limit, q.Offset} {
		g.result(q, e, e != nil && e.Op != plan.Value && q.Depth > 0)
	}
}

// result guards a value, which may be nil, if the planner could move it.
func (g *guards) result(q *plan.Query, e *plan.Expr, movable bool) {
	if e == nil {
		return
	}
	e.EachSubquery(g.query)
	if !q.Grouped {
		g.windowKeys(q, e)
	}
	if !movable || !g.canFail(e) || e.Has((*plan.Expr).IsSet) {
		return
	}
	switch late := e.Has(func(e *plan.Expr) bool { return e.Options != nil }); {
	case late && e.Op != plan.Or && e.Op != plan.Not:
		g.guard(q, e, nil) // it waits for an aggregate or a window already
	case q.Grouped:
		if !wrap(e, plan.AllOf(g.afterGrouping(q), g.permitted(g.outerRels(q)))) && !late {
			set(&g.open, e, true)
		}
	case !g.guard(q, e, g.relsOf(e, q.Depth)):
		set(&g.open, e, true)
	}
}

func (g *guards) windowKeys(q *plan.Query, e *plan.Expr) {
	if !e.IsWindow() {
		e.EachChild(func(child *plan.Expr) { g.windowKeys(q, child) })
		return
	}
	keys := slices.Clone(e.Options.Over.PartitionBy)
	for _, o := range e.Options.Over.OrderBy {
		keys = append(keys, o.Expr)
	}
	for _, key := range keys {
		if g.canFail(key) {
			g.guard(q, key, g.relsOf(key, q.Depth))
		}
	}
}

// guard makes e wait until the rows of rels are known to be permitted, and the
// outer rows that q is run for. It reports whether any of them has a rule.
func (g *guards) guard(q *plan.Query, e *plan.Expr, rels []*plan.Rel) bool {
	return wrap(e, g.permitted(slices.Concat(rels, g.outerRels(q))))
}

func wrap(e, condition *plan.Expr) bool {
	if e.Op == plan.Cast && e.Modifiers != nil {
		e = e.Args[0] // outside the cast, a CASE would lose its length, which a recursive CTE must keep
	}
	if condition != nil {
		*e = plan.Expr{Op: plan.Guard, Pos: e.Pos, Type: e.Type, Args: []*plan.Expr{condition, new(*e)}}
	}
	return condition != nil
}

// afterGrouping is always true, but the planner cannot move it below GROUP BY. It is nil if no rule is there.
func (g *guards) afterGrouping(q *plan.Query) *plan.Expr {
	if q.Keys == nil || !g.restricted(q) {
		return nil
	}
	return plan.NewCall(">=", plan.NewCall("count"), plan.NewWord(core.Int8, "0"))
}

// set stores in a map that most queries never need.
func set[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
