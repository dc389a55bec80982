package policy

import (
	"slices"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/plan"
)

// needsFence reports whether a CASE on the rule is not enough for a scan. A view leaves
// out rows by conditions of its own, which no guard can repeat.
func (g *guards) needsFence(s *scan) bool {
	return g.fences || s.full.Kind == catalog.PlainView || s.fenceIsCheaper
}

// isCheaperFenced reports whether a guard would cost a scan of q more than a fence. A guard
// repeats a rule's subquery. A fence stops lookups from a join and reading in an index's
// order, which matters little if neither would be used, or if a key has already picked the rows.
func (g *guards) isCheaperFenced(q *plan.Query, s *scan) bool {
	hasSubquery := func(e *plan.Expr) bool { return e != nil && e.Has(func(e *plan.Expr) bool { return e.Query != nil }) }
	if !g.native || !hasSubquery(s.query.Where) || s.rel.Outer {
		return false
	}
	if q.Depth == 0 && !hasSubquery(q.Where) && (q.OrderBy == nil || q.Grouped) && g.nothingElseIsFiltered(q, s.rel) {
		return true
	}
	return slices.ContainsFunc(q.Where.Conjuncts(), func(e *plan.Expr) bool {
		if !e.Calls("=") || e.Args[0].Bare().Rel != s.rel || e.Args[1].Bare().Op != plan.Value {
			return false
		}
		t := s.rel.Table
		name := []string{t.Columns[e.Args[0].Bare().Col].Name}
		return t.HasKeyIn(name) || slices.ContainsFunc(t.ForeignKeys, func(fk catalog.ForeignKey) bool { return slices.Equal(fk.Columns, name) })
	})
}

// nothingElseIsFiltered reports whether all that q joins to rel is whole tables, from which no lookup would be worth making.
func (g *guards) nothingElseIsFiltered(q *plan.Query, rel *plan.Rel) bool {
	conditions, whole := q.Where.Conjuncts(), true
	q.EachSource(func(s *plan.Source) {
		conditions, whole = append(conditions, s.On.Conjuncts()...), whole && (s.Rel == nil || s.Rel.Table != nil)
	})
	return whole && !slices.ContainsFunc(conditions, func(e *plan.Expr) bool {
		rels := g.relsOf(e, q.Depth)
		return len(rels) == 1 && rels[0] != rel
	})
}

// filterInsideFences moves each filter that cannot fail into the fenced scan that it
// is about, since the planner no longer will. So a key lookup stays one.
func (g *guards) filterInsideFences(q *plan.Query) {
	fenced := false
	q.EachRel(func(rel *plan.Rel) { fenced = fenced || g.scans[rel] != nil && g.scans[rel].query.Fenced })
	if !fenced {
		return
	}
	q.Where = plan.AllOf(slices.DeleteFunc(q.Where.Conjuncts(), func(e *plan.Expr) bool {
		s := g.onlyScan(q, e)
		if s == nil || g.failsOnRow(e) {
			return false
		}
		e.Walk(func(e *plan.Expr) {
			if e.Op == plan.Column && e.Rel == s.rel {
				*e = *s.query.Outputs[e.Col].Expr
			}
		})
		s.query.Where = plan.AllOf(s.query.Where, e)
		return true
	})...)
}

// onlyScan finds the fenced scan whose stored columns are all that a filter reads of q, or nil.
func (g *guards) onlyScan(q *plan.Query, filter *plan.Expr) *scan {
	var found *scan
	other := filter.Has(func(e *plan.Expr) bool {
		switch {
		case e.Op != plan.Column:
			return e.Query != nil || e.Op == plan.Key || e.IsVolatile()
		case e.Rel.Depth < q.Depth:
			return !g.native // not every engine lets a subquery in FROM see an outer query
		}
		s, c := g.scans[e.Rel], &e.Rel.Columns[e.Col]
		if s == nil || !s.query.Fenced || s.rel.Outer || c.Masked || c.Computed || found != nil && found != s {
			return true
		}
		found = s
		return false
	})
	if other {
		return nil
	}
	return found
}
