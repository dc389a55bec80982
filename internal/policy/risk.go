package policy

import (
	"slices"
	"strings"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/funcs"
	"github.com/weir/weir/internal/plan"
)

// risks says what can fail. Everything can, unless it is listed here or marked safe in the function table.
type risks struct {
	native, fixedDecimals bool
	computed              bool // a table's computed columns count; elsewhere the scan has guarded them

	// open are the outputs and keys that can fail and have no row to be guarded by.
	// The planner may put one wherever its column is used.
	open    map[*plan.Expr]bool
	queries map[*plan.Query]bool
}

// canFail reports whether some row could make e raise an error.
func (r *risks) canFail(e *plan.Expr) bool {
	failing := r.fails(e) || e.Query != nil && r.queryCanFail(e.Query)
	e.EachChild(func(child *plan.Expr) { failing = failing || r.canFail(r.operand(e, child)) })
	return failing
}

// operand skips the cast between a date and a timestamp that PostgreSQL compares without making.
func (r *risks) operand(parent, e *plan.Expr) *plan.Expr {
	if r.native && e.Implicit && e.Type.IsMoment() && parent.Op == plan.Call && isComparison(parent) {
		return e.Args[0]
	}
	return e
}

func isComparison(e *plan.Expr) bool {
	return e.Op == plan.In || e.Op == plan.Call && e.Func.IsOperator() && e.Func.Compares
}

// fails reports whether e can fail though its parts do not.
func (r *risks) fails(e *plan.Expr) bool {
	if r.fixedDecimals && (len(e.Args) > 1 || e.Query != nil) && slices.ContainsFunc(e.Args, func(e *plan.Expr) bool { return e.Type.Kind == core.Numeric }) {
		return true
	}
	switch e.Op {
	case plan.Column:
		return r.computed && e.Rel.Columns[e.Col].Computed || slices.ContainsFunc(r.origins(e), func(o *plan.Expr) bool { return r.open[o] })
	case plan.Key:
		return r.open[e.Ref]
	case plan.Call:
		if e.Calls("like") || e.Calls("ilike") {
			return !isSoundPattern(e.Args[1]) || e.Args[0].Has(func(e *plan.Expr) bool { return e.Op == plan.Column && e.Rel.Columns[e.Col].Loose })
		}
		return !e.Func.Safe || e.Func.Compares && isOpaque(e.Args)
	case plan.Cast:
		return !funcs.SafeCast(e.Args[0].Type, e.Type) || e.Modifiers != nil
	case plan.In:
		return isOpaque(e.Args)
	case plan.Any, plan.All:
		return !e.Func.Safe || isOpaque(e.Args) || e.Query == nil && e.Args[0].Type != e.Args[1].Type.Elem()
	case plan.Subquery:
		return !hasOneRow(e.Query)
	case plan.Array:
		return e.Query != nil || slices.ContainsFunc(e.Args, func(e *plan.Expr) bool { return e.Type.Array })
	}
	return false
}

func isOpaque(args []*plan.Expr) bool {
	return slices.ContainsFunc(args, func(e *plan.Expr) bool { return e.Type.Kind == core.Other })
}

// isSoundPattern reports whether a LIKE pattern is a short constant that does not end inside an escape.
func isSoundPattern(e *plan.Expr) bool {
	escapes := len(e.Text) - len(strings.TrimRight(e.Text, `\`))
	return e.Op == plan.Value && escapes%2 == 0 && len(e.Text) < 1000
}

func hasOneRow(q *plan.Query) bool {
	if q.Limit != nil && q.Limit.Op == plan.Value && q.Limit.Text == "1" && !q.WithTies {
		return true
	}
	one := q.IsSelect() && q.Sets == nil && (q.From == nil || q.Grouped && q.Keys == nil)
	q.EachResult(func(e *plan.Expr) { one = one && !e.Has((*plan.Expr).IsSet) })
	return one
}

// origins lists the expressions that give a column of a subquery its values, if any is open.
func (r *risks) origins(column *plan.Expr) []*plan.Expr {
	if body := column.Rel.Body(); body != nil && len(r.open) > 0 {
		return body.Origins(column.Col)
	}
	return nil
}

func (r *risks) queryCanFail(q *plan.Query) bool {
	if failing, known := r.queries[q]; known {
		return failing
	}
	if r.queries == nil {
		r.queries = map[*plan.Query]bool{}
	}
	r.queries[q] = true // a recursive CTE meets itself
	failing := slices.ContainsFunc([]*plan.Expr{q.Limit, q.Offset}, func(e *plan.Expr) bool { return e != nil && e.Op != plan.Value })
	eachRead(q, func(inner *plan.Query) { failing = failing || r.queryCanFail(inner) })
	q.EachExpr(func(e *plan.Expr) { failing = failing || r.canFail(e) })
	r.queries[q] = failing
	return failing
}

// eachRead visits the queries whose rows q reads.
func eachRead(q *plan.Query, visit func(*plan.Query)) {
	if q.Left != nil {
		visit(q.Left)
		visit(q.Right)
	}
	q.EachRel(func(rel *plan.Rel) {
		if body := rel.Body(); body != nil {
			visit(body)
		}
	})
}

// isConstant reports whether e has one value that the planner can work out before it reads a row.
func (r *risks) isConstant(e *plan.Expr) bool {
	return !e.Has(func(e *plan.Expr) bool {
		if e.Op == plan.Column {
			return !r.isConstantColumn(e)
		}
		return e.Op == plan.Key || e.Query != nil || e.Options != nil || e.IsVolatile()
	})
}

// isConstantColumn is true of since in WITH p AS (SELECT now() - interval '7 days' AS since).
func (r *risks) isConstantColumn(column *plan.Expr) bool {
	if readsRows(column.Rel) || column.Rel.Outer {
		return false
	}
	return !column.Rel.Body().Outputs[column.Col].Expr.Has(func(e *plan.Expr) bool { return e.Op == plan.Column || e.Query != nil || e.IsVolatile() })
}
