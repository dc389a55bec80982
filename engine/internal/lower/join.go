package lower

import (
	"slices"

	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
	"github.com/weir/weir/internal/syntax"
)

// CommaJoins brackets a RIGHT or FULL JOIN that follows a comma, so that the comma may bind as tightly as JOIN.
var CommaJoins = rewrite.Queries(func(q *plan.Query) {
	for i := len(q.From) - 1; i > 0; i-- {
		keepsRight := false
		q.From[i].Each(func(s *plan.Source) {
			keepsRight = keepsRight || s.Join == syntax.RightJoin || s.Join == syntax.FullJoin
		})
		if keepsRight {
			q.From = slices.Replace(q.From, i-1, i+1, &plan.Source{Join: syntax.InnerJoin, Left: q.From[i-1], Right: q.From[i]})
		}
	}
})

// Laterals joins a LATERAL subquery that reads the entries before it only through equalities. Its LIMIT then counts for each key.
var Laterals = rewrite.Queries(func(q *plan.Query) {
	found := false
	if q.EachRel(func(rel *plan.Rel) { found = found || rel.Lateral && rel.Query != nil }); !found {
		return
	}
	q.From = []*plan.Source{chain(q.From)}
	q.EachSource(func(s *plan.Source) {
		if s.Rel == nil && s.Right.Rel != nil && s.Right.Rel.Lateral && s.Right.Rel.Query != nil {
			joinLateral(s, s.Right.Rel)
		}
	})
})

func joinLateral(s *plan.Source, rel *plan.Rel) {
	q := rel.Query
	whole := *q
	whole.Limit = nil
	if rewrite.OuterColumn(q) == nil || !whole.IsPlain() || q.WithTies || q.Limit != nil && q.Distinct {
		return
	}
	inner, outer, conditions, ok := equalities(q)
	if !ok {
		return
	}
	for i, key := range inner {
		conditions = append(conditions, rewrite.Call("=", outer[i], rewrite.Export(rel, rewrite.Copy(key))))
	}
	if q.Limit != nil {
		rank := rewrite.Call("row_number")
		rank.Options.Over = &plan.Window{PartitionBy: inner, OrderBy: sortKeys(q)}
		conditions = append(conditions, rewrite.Call("<=", rewrite.Export(rel, rank), q.Limit))
	}
	q.OrderBy, q.Limit, rel.Lateral, s.On = nil, nil, false, plan.AllOf(append(conditions, s.On)...)
}

// sortKeys is ORDER BY with each output that it names written out.
func sortKeys(q *plan.Query) []plan.Order {
	for i, o := range q.OrderBy {
		if o.Expr == nil {
			q.OrderBy[i].Expr = rewrite.Copy(q.Outputs[o.Output].Expr)
		}
	}
	return q.OrderBy
}

// chain is a list with commas as one chain of joins, once CommaJoins has bracketed what it must.
func chain(from []*plan.Source) *plan.Source {
	all := from[0]
	for _, s := range from[1:] {
		all = crossed(all, s)
	}
	return all
}

func crossed(a, b *plan.Source) *plan.Source {
	if b.Rel != nil {
		return &plan.Source{Join: syntax.InnerJoin, Left: a, Right: b}
	}
	b.Left = crossed(a, b.Left)
	return b
}
