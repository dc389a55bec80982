package bind

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/funcs"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/syntax"
)

// outputNamed finds the output that a position or a bare name stands for.
func outputNamed(q *plan.Query, e *syntax.Expr) (int, bool) {
	switch e.Kind {
	case syntax.Number:
		n, err := strconv.Atoi(e.Name)
		if err != nil || n < 1 || n > len(q.Outputs) {
			panic(fail(e.Pos, core.UnknownColumn, "the select list has no position %.20s", e.Name).Hintf("its last is %d", len(q.Outputs)))
		}
		return n - 1, true
	case syntax.String:
		panic(fail(e.Pos, core.Syntax, "text in single quotes is a constant, which neither sorts nor groups").Hintf("write a column's name bare or in double quotes"))
	case syntax.Column:
		found := -1
		for i, out := range q.Outputs {
			if e.Qualifier != "" || out.Name != e.Name && !foldedName(out, e.Name) {
				continue
			}
			if found >= 0 && (out.Expr == nil || !plan.Equal(out.Expr, q.Outputs[found].Expr)) {
				panic(fail(e.Pos, core.Ambiguous, "more than one output is called %s", core.Ref{Column: e.Name}).Hintf("use its position"))
			}
			found = i
		}
		return found, found >= 0
	}
	return 0, false
}

// foldedName reports whether name is the output's in another case. An alias
// counts only for a set operation, where no input column could be meant.
func foldedName(out plan.Output, name string) bool {
	e := out.Expr
	return strings.EqualFold(out.Name, name) && (e == nil || e.Op == plan.Column && e.Rel.Columns[e.Col].Name == out.Name)
}

func (b *binder) orderAndDistinct(s *scope, tree *syntax.Query) {
	q := s.query
	for _, o := range tree.OrderBy {
		key := b.sortKey(s, o)
		if tree.Distinct && key.Expr != nil {
			panic(fail(o.Expr.Pos, core.Grouping, "with DISTINCT, ORDER BY can use only what is selected").Hintf("select it too, or use GROUP BY"))
		}
		q.OrderBy = append(q.OrderBy, key)
	}
	if q.Distinct = tree.Distinct; q.Distinct {
		for _, out := range q.Outputs {
			needEquality(out.Type, out.Expr.Pos)
		}
	}
	for _, e := range tree.DistinctOn {
		q.DistinctOn = append(q.DistinctOn, b.sortKey(s, syntax.Order{Expr: e}))
	}
	// ORDER BY must use up the DISTINCT ON keys before it turns to others.
	left := slices.Clone(q.DistinctOn)
	for i, o := range q.OrderBy {
		same := func(d plan.Order) bool { return d.Output == o.Output && plan.Equal(d.Expr, o.Expr) }
		if len(left) > 0 && !slices.ContainsFunc(q.DistinctOn, same) {
			panic(fail(tree.OrderBy[i].Expr.Pos, core.Grouping, "ORDER BY must start with the keys of DISTINCT ON").Hintf("put them first, and sort again in an outer query"))
		}
		left = slices.DeleteFunc(left, same)
	}
}

func (b *binder) sortKey(s *scope, o syntax.Order) plan.Order {
	q, key := s.query, plan.Order{Desc: o.Desc, NullsFirst: o.NullsFirst}
	var named bool
	if key.Output, named = outputNamed(q, o.Expr); !named {
		e := b.settle(b.exprAt(s, o.Expr, inResults))
		if key.Output = slices.IndexFunc(q.Outputs, func(out plan.Output) bool { return plan.Equal(out.Expr, e) }); key.Output < 0 {
			key.Output, key.Expr = 0, e
		}
	}
	return checkOrder(q, key)
}

func checkOrder(q *plan.Query, o plan.Order) plan.Order {
	if o.Expr != nil {
		needEquality(o.Expr.Type, o.Expr.Pos)
	} else {
		needEquality(q.Outputs[o.Output].Type, 0)
	}
	return o
}

// innerOrder binds the ORDER BY of an aggregate or a window, where a number is only a number.
func (b *binder) innerOrder(s *scope, orders []syntax.Order) []plan.Order {
	var keys []plan.Order
	for _, o := range orders {
		keys = append(keys, plan.Order{Expr: b.key(s, o.Expr), Desc: o.Desc, NullsFirst: o.NullsFirst})
	}
	return keys
}

// key binds something to group, partition or sort by.
func (b *binder) key(s *scope, tree *syntax.Expr) *plan.Expr {
	e := b.settle(b.expr(s, tree))
	needEquality(e.Type, tree.Pos)
	return e
}

func needEquality(t core.Type, pos core.Pos) {
	if !funcs.Comparable(t) {
		panic(fail(pos, core.TypeMismatch, "%s values cannot be compared, grouped or sorted", t).Hintf("cast to jsonb or text"))
	}
}
