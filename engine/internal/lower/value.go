package lower

import (
	"slices"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/funcs"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
)

// isScalar reports whether one aggregate can stand for all that q does after WHERE.
func isScalar(q *plan.Query) bool {
	return q.IsSelect() && q.Keys == nil && q.Sets == nil && q.Offset == nil && !q.WithTies && q.DistinctOn == nil && (q.Limit == nil || isOne(q.Limit)) &&
		!q.Outputs[0].Expr.Has((*plan.Expr).IsWindow)
}

// scalar makes a correlated subquery that gives a value into one that aggregates, and says what it is without rows.
func (c correlator) scalar(e *plan.Expr) *plan.Expr {
	q := e.Query
	limited := q.Limit != nil
	q.Limit = nil
	value := q.Outputs[0].Expr
	if !q.Grouped {
		return c.onlyRow(e, limited)
	}
	if q.Having != nil {
		value, q.Having = rewrite.When(q.Having, value), nil
	}
	q.Outputs[0].Expr, q.OrderBy, q.Distinct = value, nil, false
	switch {
	case isCount(value):
		return rewrite.Call("coalesce", new(*e), rewrite.Int(0))
	case needsRows(value):
		return new(*e)
	}
	empty := rewrite.Copy(value)
	rewrite.Upwards(empty, func(part *plan.Expr) {
		if isCount(part) {
			*part = *plan.NewWord(core.Int8, "0")
		} else if part.IsAggregate() {
			*part = plan.Expr{Op: plan.Null, Type: part.Type}
		}
	})
	some := rewrite.Copy(e)
	some.Op, some.Type, some.Query.Grouped, some.Query.Outputs = plan.Exists, core.Bool.Type(), false, nil
	return &plan.Expr{Op: plan.Case, Type: e.Type, Args: []*plan.Expr{some, new(*e), empty}}
}

func isCount(e *plan.Expr) bool {
	return e.IsAggregate() && slices.Contains([]string{"count", "regr_count", "uniq", "uniqexact"}, e.Func.Name)
}

// needsRows reports whether e is NULL over no rows.
func needsRows(e *plan.Expr) bool {
	if e.IsAggregate() {
		return !isCount(e) && e.Func.Class == funcs.Aggregate
	}
	strict := e.Op == plan.Cast || e.Op == plan.Call && (e.Func.IsOperator() && !e.Type.Array || e.Calls("round"))
	return strict && slices.ContainsFunc(e.Args, needsRows)
}

// onlyRow is the value of a subquery's first row, or of its only one.
func (c correlator) onlyRow(e *plan.Expr, limited bool) *plan.Expr {
	q := e.Query
	rows := rewrite.Call("count")
	if q.Distinct {
		rows = rewrite.Call("count", &plan.Expr{Op: plan.Row, Type: core.Other.Type(), Args: []*plan.Expr{rewrite.Copy(q.Outputs[0].Expr)}})
		rows.Options.Distinct = true
	}
	if !limited {
		q.OrderBy = nil
	}
	value := c.firstRow(q)
	q.Outputs, q.Grouped, q.OrderBy, q.Distinct = []plan.Output{{Type: value.Type, Expr: value}}, true, nil, false
	if limited {
		return new(*e)
	}
	counted := *q
	counted.Outputs = []plan.Output{{Type: rows.Type, Expr: rows}}
	count := rewrite.Copy(&plan.Expr{Op: plan.Subquery, Type: rows.Type, Pos: e.Pos, Query: &counted})
	return emit.Formed(c.forms["raise"], e.Type, rewrite.Call(">", count, rewrite.Int(1)), plan.NewWord(core.Text, "21000"), new(*e))
}

func (c correlator) firstRow(q *plan.Query) *plan.Expr {
	value := q.Outputs[0].Expr
	if q.OrderBy == nil {
		return rewrite.Call("min", value)
	}
	// All rows are ranked once, below the conditions that read the outer query.
	rank := rewrite.Call("row_number")
	rank.Options.Over = &plan.Window{OrderBy: sortKeys(q)}
	q.OrderBy = nil
	first := rewrite.Call("min", value)
	first.Text, first.Args = c.forms["first by"], append(first.Args, emit.Formed("{0}", core.Other.Type(), rank))
	var outer, own []*plan.Expr
	for _, condition := range q.Where.Conjuncts() {
		if rewrite.OuterColumn(&plan.Query{With: q.With, From: q.From, Where: condition}) != nil {
			outer = append(outer, condition)
		} else {
			own = append(own, condition)
		}
	}
	q.Outputs[0].Expr, q.Where, q.Having = first, plan.AllOf(own...), plan.AllOf(outer...)
	rewrite.SplitRows(q, func(part *plan.Expr) bool { return part == rank })
	q.Where, q.Having = q.Having, nil
	return first
}
