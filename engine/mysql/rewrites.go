package mysql

import (
	"slices"
	"strconv"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
	"github.com/weir/weir/internal/syntax"
)

// These rewrites steer round what only these servers refuse or get wrong.

// bareTexts leaves a text as a bare mark where a column beside it says what it is, which keeps the column's index.
func bareTexts(e *plan.Expr) {
	compares := e.Op == plan.In || e.Op == plan.Call && e.Func.IsOperator() && e.Func.Compares
	if compares && e.Args[0].Op == plan.Column && typeNames[e.Args[0].Type.Kind] == "CHAR" {
		for _, arg := range e.Args {
			if arg.Op == plan.Value {
				arg.Type = core.Other.Type()
			}
		}
	}
}

// nestLimits puts a subquery of IN one level down if it has a LIMIT or a window, which the servers refuse there.
// Under EXISTS they stop at the first row too soon, before an INTERSECT, an EXCEPT or an OFFSET.
func nestLimits(e *plan.Expr) {
	if q := e.Query; e.Op == plan.Exists && (q.Offset != nil || q.Left != nil && (q.SetOp != syntax.Union || q.Left.Left != nil)) {
		e.Query = rewrite.Nest(q)
	}
	if q := e.Query; e.Op == plan.Any && q != nil && (q.Limit != nil || q.Offset != nil || q.Left != nil || hasWindow(q)) {
		e.Query = rewrite.Nest(q)
	}
}

// noOuterInFrom refuses an outer column in all that is printed as a subquery in FROM, but for a LATERAL one.
// MariaDB does not find the column, and MySQL may keep the first row's result for all.
func noOuterInFrom(q *plan.Query) {
	var nested []*plan.Query
	q.EachRel(func(rel *plan.Rel) {
		if rel.Body() != nil && !rel.Lateral {
			nested = append(nested, rel.Body())
		}
	})
	for _, side := range []*plan.Query{q.Left, q.Right} {
		if side != nil && (side.With != nil || side.OrderBy != nil || side.Limit != nil || side.Offset != nil || side.Left != nil && (side == q.Right || side.SetOp != q.SetOp)) {
			nested = append(nested, side)
		}
	}
	if q.Rows != nil {
		nested = append(nested, q)
	}
	for _, inner := range nested {
		rewrite.RefuseOuterColumns(inner)
	}
}

// fenceExcepts copies an EXCEPT's rows before they are joined. Where it expects one row, MySQL finds none in an outer join.
func fenceExcepts(q *plan.Query) {
	q.EachRel(func(rel *plan.Rel) {
		if body := rel.Body(); body != nil && body.SetOp == syntax.Except {
			*body = *rewrite.Nest(new(*body))
			body.Fenced = true
		}
	})
}

// fenceConstants keeps a subquery with a constant column whole if it is outer-joined.
// Merged into the query around it, the constant may stand where NULL should.
func fenceConstants(q *plan.Query) {
	q.EachRel(func(rel *plan.Rel) {
		if body := rel.Body(); rel.Outer && body != nil && body.IsSelect() {
			body.Fenced = body.Fenced || rel.Lateral || slices.ContainsFunc(body.Outputs, func(out plan.Output) bool { return out.Expr != nil && !readsRows(out.Expr, 4) })
		}
	})
}

// readsRows reports whether e is known, within some levels of subqueries, to depend on a row.
func readsRows(e *plan.Expr, levels int) bool {
	return levels > 0 && e.Has(func(e *plan.Expr) bool {
		if e.Op != plan.Column {
			return e.Op == plan.Key || e.Options != nil
		}
		body := e.Rel.Body()
		return body == nil || !body.IsSelect() || body.Fenced || readsRows(body.Outputs[e.Col].Expr, levels-1)
	})
}

func hasWindow(q *plan.Query) (found bool) {
	q.EachResult(func(e *plan.Expr) { found = found || e.Has((*plan.Expr).IsWindow) })
	return found
}

// plainWindows leaves out the frames that a function ignores, and gives MariaDB the order that it insists on.
func (f flavour) plainWindows(e *plan.Expr) {
	if !e.IsWindow() || !slices.Contains([]string{"row_number", "rank", "dense_rank", "percent_rank", "cume_dist", "ntile", "lag", "lead"}, e.Func.Name) {
		return
	}
	w := e.Options.Over
	if w.Frame, w.StartOffset, w.EndOffset = nil, nil, nil; f.maria && w.OrderBy == nil {
		w.OrderBy = []plan.Order{{Expr: emit.Formed("NULL", core.Int4.Type())}}
	}
}

// widenAnchors gives the first rows of a recursive CTE room for the later ones, since they alone settle its columns' sizes.
func widenAnchors(q *plan.Query) {
	for _, cte := range q.With {
		if !cte.Recursive || !cte.Used {
			continue
		}
		cte.Query.Left = rewrite.Nest(cte.Query.Left)
		for i, out := range cte.Query.Left.Outputs {
			form := "CAST({0} AS {type})"
			switch {
			case out.Type.IsText():
				form = "CAST({0} AS CHAR(" + strconv.Itoa(max(12_000/len(cte.Query.Outputs), 600)) + "))"
			case out.Type.IsInteger():
				form = "CAST({0} AS DECIMAL(20, 0))"
			}
			cte.Query.Left.Outputs[i].Expr = emit.Formed(form, out.Type, out.Expr)
		}
	}
}
