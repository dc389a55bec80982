package clickhouse

import (
	"slices"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
)

// memberships gives IN its third value. ClickHouse's is false where PostgreSQL's is NULL, which only a filter cannot tell.
var memberships = rewrite.Queries(func(q *plan.Query) {
	filters := map[*plan.Expr]bool{}
	var mark func(e *plan.Expr)
	mark = func(e *plan.Expr) {
		if filters[e] = true; e != nil && (e.Op == plan.And || e.Op == plan.Or) {
			e.EachChild(mark)
		}
	}
	mark(q.Where)
	mark(q.Having)
	q.EachSource(func(s *plan.Source) { mark(s.On) })
	q.EachExpr(func(e *plan.Expr) {
		rewrite.Upwards(e, func(e *plan.Expr) {
			switch {
			case e.Op == plan.In && slices.ContainsFunc(e.Args[1:], func(member *plan.Expr) bool { return member.Bare().Op != plan.Value }):
				*e = *eachMember(e)
			case e.Op == plan.Any && e.Query != nil && e.Func.Name == "=":
				*e = *membership(e, filters[e])
			}
		})
	})
})

func eachMember(in *plan.Expr) *plan.Expr {
	out := &plan.Expr{Op: plan.Or, Type: in.Type, Args: []*plan.Expr{plan.NewWord(core.Bool, "false")}}
	for _, member := range in.Args[1:] {
		out.Args = append(out.Args, rewrite.Written(in, "a = b", in.Args[0], member))
	}
	return out
}

func membership(e *plan.Expr, filter bool) *plan.Expr {
	found, correlated := new(*e), rewrite.OuterColumn(e.Query) != nil
	// exists asks whether the subquery has a row that passes a test of its outputs.
	exists := func(test func(outputs []plan.Output) *plan.Expr) *plan.Expr {
		q := rewrite.Copy(e).Query
		if !q.IsPlain() {
			rewrite.SplitOrder(q)
			if q.Limit != nil || q.Offset != nil || q.DistinctOn != nil {
				rel := rewrite.Over(q)
				q = &plan.Query{From: []*plan.Source{{Rel: rel}}}
				for i := range e.Args {
					q.Outputs = append(q.Outputs, plan.Output{Expr: plan.NewColumn(rel, i)})
				}
			}
		}
		q.Where, q.Outputs, q.OrderBy, q.Distinct = plan.AllOf(q.Where, test(q.Outputs)), nil, nil, false
		return &plan.Expr{Op: plan.Exists, Type: e.Type, Pos: e.Pos, Query: q}
	}
	if correlated {
		found = exists(func(outputs []plan.Output) (all *plan.Expr) {
			for i, arg := range e.Args {
				all = plan.AllOf(all, rewrite.Call("=", outputs[i].Expr, rewrite.Copy(arg)))
			}
			return all
		})
	}
	certain := true
	for i, arg := range e.Args {
		certain = certain && rewrite.NeverNull(arg) && e.Query.Sets == nil && rewrite.NeverNull(e.Query.Outputs[i].Expr)
	}
	if filter || certain {
		return found
	}
	if len(e.Args) > 1 {
		panic(rewrite.Lacks(e.Pos, "NOT IN of several columns that may be NULL").Hintf("use NOT EXISTS"))
	}
	some := exists(func([]plan.Output) *plan.Expr { return nil })
	unknown := exists(func(outputs []plan.Output) *plan.Expr { return rewrite.Call("is null", outputs[0].Expr) })
	return rewrite.Written(e, "CASE WHEN a THEN true WHEN b OR c IS NULL AND d THEN NULL ELSE false END", found, unknown, e.Args[0], some)
}
