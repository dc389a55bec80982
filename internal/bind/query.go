package bind

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/funcs"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/syntax"
)

// closedQuery binds a query whose columns get no type from outside, as those of a set operation's sides do.
func (b *binder) closedQuery(outer *scope, tree *syntax.Query) *plan.Query {
	q := b.Arena.Query()
	b.query(outer, tree, q, nil)
	b.settleOutputs(q)
	return q
}

func (b *binder) settleOutputs(q *plan.Query) {
	for i := range q.Outputs {
		if q.Outputs[i].Type.Kind == core.Untyped {
			b.coerceOutput(q, i, core.Text.Type())
		}
	}
}

// query binds tree into q. If tree is the body of a CTE that may read itself, self is that CTE.
func (b *binder) query(outer *scope, tree *syntax.Query, q *plan.Query, self *cte) {
	b.spend(1)
	if q.Written = tree; outer != nil {
		q.Depth = outer.depth + 1
	}
	if tree.With != nil {
		outer = b.with(outer, tree, q)
	}
	s := &scope{parent: outer, depth: q.Depth, query: q, windows: tree.Windows}
	switch {
	case tree.Left != nil:
		b.setOperation(s, tree, self)
	case tree.Rows != nil:
		b.values(s, tree)
	default:
		b.selection(s, tree)
	}
	if !q.IsSelect() {
		for _, o := range tree.OrderBy {
			output, ok := outputNamed(q, o.Expr)
			if !ok {
				panic(fail(o.Expr.Pos, core.UnknownColumn, "here ORDER BY takes only the name or the position of an output column").Hintf("wrap the query in SELECT * FROM (...)"))
			}
			q.OrderBy = append(q.OrderBy, checkOrder(q, plan.Order{Output: output, Desc: o.Desc, NullsFirst: o.NullsFirst}))
		}
	}
	if tree.Limit != nil || tree.Offset != nil {
		bounds := &scope{parent: outer, depth: q.Depth}
		q.Limit, q.Offset = b.count(bounds, tree.Limit, "LIMIT"), b.count(bounds, tree.Offset, "OFFSET")
		q.WithTies = tree.WithTies && q.Limit != nil
	}
}

// count binds a number of rows. NULL is none.
func (b *binder) count(s *scope, tree *syntax.Expr, clause string) *plan.Expr {
	if tree == nil {
		return nil
	}
	e := b.exprAt(s, tree, place{name: clause})
	if e.Type.Kind != core.Untyped && !e.Type.IsNumber() {
		panic(fail(tree.Pos, core.TypeMismatch, "%s takes a number, not %s", clause, e.Type))
	}
	switch e = b.convert(e, core.Int8.Type(), nil); {
	case e.Op == plan.Null:
		return nil
	case e.Op == plan.Value && e.Text[0] == '-':
		panic(fail(tree.Pos, core.TypeMismatch, "%s cannot be negative", clause))
	}
	return e
}

func (b *binder) setOperation(s *scope, tree *syntax.Query, self *cte) {
	q := s.query
	q.SetOp, q.All, q.Left, q.Right = tree.SetOp, tree.All, &plan.Query{}, &plan.Query{}
	b.query(s, tree.Left, q.Left, nil)
	if self != nil {
		self.open(b, q.Left)
	}
	b.query(s, tree.Right, q.Right, nil)
	if len(q.Left.Outputs) != len(q.Right.Outputs) {
		panic(fail(0, core.TypeMismatch, "the sides of %s have %d and %d columns", q.SetOp, len(q.Left.Outputs), len(q.Right.Outputs)))
	}
	b.spend(len(q.Left.Outputs))
	for i, left := range q.Left.Outputs {
		right := q.Right.Outputs[i]
		t, ok := funcs.Common(left.Type, right.Type)
		if !ok || self != nil && self.plan.Recursive && t != left.Type {
			panic(fail(0, core.TypeMismatch, "column %d of %s is %s on one side and %s on the other", i+1, q.SetOp, left.Type, right.Type).Hintf("cast one to the other's type"))
		}
		if !q.All || q.SetOp != syntax.Union {
			needEquality(t, 0)
		}
		q.Outputs = append(q.Outputs, plan.Output{Name: left.Name, Type: t})
		b.coerceOutput(q.Left, i, t)
		b.coerceOutput(q.Right, i, t)
	}
}

func (b *binder) coerceOutput(q *plan.Query, i int, to core.Type) {
	out := &q.Outputs[i]
	if out.Type == to {
		return
	}
	out.Type = to
	switch {
	case q.Left != nil:
		b.coerceOutput(q.Left, i, to)
		b.coerceOutput(q.Right, i, to)
	case q.Rows != nil:
		for _, row := range q.Rows {
			row[i] = b.coerce(row[i], to)
		}
	default:
		out.Expr = b.coerce(out.Expr, to)
	}
}

func (b *binder) values(s *scope, tree *syntax.Query) {
	q := s.query
	s.place = place{name: "VALUES"}
	for _, row := range tree.Rows {
		if len(row) != len(tree.Rows[0]) {
			panic(fail(row[0].Pos, core.Syntax, "the rows of VALUES differ in length"))
		}
		q.Rows = append(q.Rows, b.exprs(s, row))
	}
	cells := make([]*plan.Expr, len(q.Rows))
	for i := range q.Rows[0] {
		for r, row := range q.Rows {
			cells[r] = row[i]
		}
		q.Outputs = append(q.Outputs, plan.Output{Name: "column" + strconv.Itoa(i+1), Type: b.unify(cells, "VALUES")})
		for r, row := range q.Rows {
			row[i] = cells[r]
		}
	}
}

func (b *binder) selection(s *scope, tree *syntax.Query) {
	q := s.query
	for _, from := range tree.From {
		source, n := b.source(s, from)
		q.From, s.nodes = append(q.From, source), append(s.nodes, n)
	}
	b.selectList(s, tree.Items)
	q.Where = b.condition(s, tree.Where, place{name: "WHERE"})
	b.groupBy(s, tree.GroupBy)
	q.Having = b.condition(s, tree.Having, place{name: "HAVING", aggregates: true})
	b.orderAndDistinct(s, tree)
	if q.Grouped = q.Grouped || q.Having != nil; q.Grouped {
		checkGrouping(q)
	}
}

var inResults = place{name: "the select list", aggregates: true, windows: true, sets: true}

func (b *binder) selectList(s *scope, items []syntax.Item) {
	outputs := b.Arena.Outputs(len(items))[:0]
	for _, item := range items {
		if item.Expr.Kind == syntax.Star {
			for _, c := range s.star(item.Expr) {
				b.spend(1)
				e := b.reference(c, item.Expr.Pos)
				outputs = append(outputs, plan.Output{Name: c.name, Type: e.Type, Expr: e})
			}
			continue
		}
		e, name := b.exprAt(s, item.Expr, inResults), item.Name
		if name == "" && item.Expr.Kind == syntax.Column {
			if name = item.Expr.Name; e.Op == plan.Column && strings.EqualFold(name, e.Rel.Columns[e.Col].Name) {
				name = e.Rel.Columns[e.Col].Name
			}
		}
		outputs = append(outputs, plan.Output{Name: cmp.Or(name, syntax.Unnamed), Type: e.Type, Expr: e})
	}
	switch {
	case len(outputs) > maxOutputs:
		panic(fail(0, core.TooLarge, "the select list has more than %d columns", maxOutputs))
	case len(outputs) == 0 && s.depth == 0:
		panic(fail(0, core.Syntax, "the select list is empty"))
	case len(outputs) == 0: // EXISTS (SELECT FROM ...)
		outputs = append(outputs, plan.Output{Name: syntax.Unnamed, Type: core.Bool.Type(), Expr: plan.NewWord(core.Bool, "true")})
	}
	s.query.Outputs = outputs
}

func (s *scope) star(e *syntax.Expr) []column {
	if e.Qualifier != "" {
		return columnsOf(s.qualified(e.Qualifier, e.Pos))
	}
	if len(s.nodes) == 0 {
		panic(fail(e.Pos, core.Syntax, "SELECT * needs a FROM"))
	}
	return columnsOf(s.nodes...)
}
