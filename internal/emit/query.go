package emit

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/weir/weir/internal/plan"
)

func (p *printer) query(q *plan.Query) {
	p.with(q.With)
	switch {
	case q.Left != nil:
		p.setOperation(q)
	case q.Rows != nil:
		p.values(q)
	default:
		p.selection(q)
	}
	p.orderBy(" ORDER BY ", q.OrderBy)
	p.page(q)
}

func (p *printer) subquery(q *plan.Query) {
	p.text("(")
	p.query(q)
	p.text(")")
}

func (p *printer) with(ctes []*plan.CTE) {
	lead := "WITH "
	if slices.ContainsFunc(ctes, func(c *plan.CTE) bool { return c.Recursive }) {
		lead = "WITH RECURSIVE "
	}
	for _, c := range ctes {
		if !c.Used {
			continue
		}
		p.text(lead)
		p.numbered("w", p.ctes.of(c))
		if p.NameCTEColumns {
			p.columnNames(len(c.Query.Outputs))
		}
		if p.text(" AS "); c.Materialized && !p.NoMaterialized {
			p.text("MATERIALIZED ")
		}
		p.subquery(c.Query)
		lead = ", "
	}
	if lead == ", " {
		p.text(" ")
	}
}

func (p *printer) setOperation(q *plan.Query) {
	p.side(q.Left, q.Left.SetOp == q.SetOp)
	p.text(" ")
	p.text(string(q.SetOp))
	if q.All {
		p.text(" ALL")
	} else if p.SpellDistinct {
		p.text(" DISTINCT")
	}
	p.text(" ")
	p.side(q.Right, false)
}

// side brackets a side of a set operation only where it must, so that a long chain stays flat.
func (p *printer) side(q *plan.Query, chained bool) {
	switch {
	case q.With == nil && q.OrderBy == nil && q.Limit == nil && q.Offset == nil && (q.Left == nil || chained):
		p.query(q)
	case p.NestSides:
		p.text("SELECT * FROM ")
		p.subquery(q)
		p.text(" s")
	default:
		p.subquery(q)
	}
}

func (p *printer) values(q *plan.Query) {
	if p.Values == UnitedValues {
		p.unitedValues(q)
		return
	}
	if p.text("SELECT "); p.Values == NumberedValues {
		for i := range q.Outputs {
			p.comma(i)
			p.numbered("column", i+1)
			p.numbered(" AS c", i+1)
		}
	} else {
		p.text("*")
	}
	p.text(" FROM (VALUES ")
	for i, row := range q.Rows {
		p.comma(i)
		p.bracketed(row, ", ")
	}
	if p.text(") v"); p.Values == NamedValues {
		p.columnNames(len(q.Outputs))
	}
}

func (p *printer) unitedValues(q *plan.Query) {
	lead := "SELECT * FROM (SELECT "
	for _, row := range q.Rows {
		p.text(lead)
		for i, e := range row {
			p.comma(i)
			p.expr(e)
			p.numbered(" AS c", i+1)
		}
		lead = " UNION ALL SELECT "
	}
	p.text(") v")
}

func (p *printer) columnNames(count int) {
	p.text("(")
	for i := range count {
		p.comma(i)
		p.numbered("c", i+1)
	}
	p.text(")")
}

func (p *printer) selection(q *plan.Query) {
	p.text("SELECT ")
	if q.Distinct {
		p.text("DISTINCT ")
	}
	if q.DistinctOn != nil {
		p.text("DISTINCT ON (")
		for i, o := range q.DistinctOn {
			p.comma(i)
			p.sortKey(o)
		}
		p.text(") ")
	}
	printed := 0
	for i, out := range q.Outputs {
		if out.Expr != nil {
			p.comma(printed)
			p.expr(out.Expr)
			p.numbered(" AS c", i+1)
			printed++
		}
	}
	if printed == 0 {
		p.text("1 AS c0")
	}
	for i, s := range q.From {
		if p.comma(i); i == 0 {
			p.text(" FROM ")
		}
		if i > 0 && p.CommaJoins {
			p.joined(s)
		} else {
			p.source(s)
		}
	}
	p.clause(" WHERE ", q.Where)
	p.groupBy(q)
	p.clause(" HAVING ", q.Having)
}

func (p *printer) clause(keyword string, e *plan.Expr) {
	if e != nil {
		p.text(keyword)
		p.expr(e)
	}
}

func (p *printer) groupBy(q *plan.Query) {
	switch {
	case q.Sets != nil:
		p.text(" GROUP BY GROUPING SETS (")
		for i, set := range q.Sets {
			p.comma(i)
			p.text("(")
			for j, key := range set {
				p.comma(j)
				p.expr(q.Keys[key])
			}
			p.text(")")
		}
		p.text(")")
	case q.Keys != nil:
		p.text(" GROUP BY ")
		p.list(q.Keys, ", ")
	case q.Grouped && q.Having == nil && !hasAggregate(q):
		p.text(" GROUP BY ()")
	}
}

func hasAggregate(q *plan.Query) (found bool) {
	q.EachResult(func(e *plan.Expr) { found = found || e.Has((*plan.Expr).IsAggregate) })
	return found
}

func (p *printer) source(s *plan.Source) {
	if s.Rel != nil {
		p.rel(s.Rel)
		return
	}
	p.source(s.Left)
	if s.On == nil {
		p.text(" CROSS")
	}
	p.text(" ")
	p.text(string(s.Join))
	p.text(" ")
	p.joined(s.Right)
	p.clause(" ON ", s.On)
}

// joined prints a source as one operand of a join.
func (p *printer) joined(s *plan.Source) {
	if s.Rel != nil {
		p.rel(s.Rel)
		return
	}
	p.text("(")
	p.source(s)
	p.text(")")
}

func (p *printer) rel(rel *plan.Rel) {
	if rel.Lateral && (rel.Calls == nil || !p.BareCalls) {
		p.text("LATERAL ")
	}
	switch {
	case rel.Table != nil:
		p.qualifiedName(rel.Table.Schema, rel.Table.Name)
	case rel.CTE != nil:
		p.numbered("w", p.ctes.of(rel.CTE))
	case rel.Query != nil:
		p.subquery(rel.Query)
	case len(rel.Calls) == 1:
		p.unwrapped(rel.Calls[0])
	default:
		p.construct("ROWS FROM", rel.Calls[0].Pos)
		p.text("ROWS FROM ")
		p.bracketed(rel.Calls, ", ")
	}
	if rel.Ordinality && p.CallColumn == nil {
		p.text(" WITH ORDINALITY")
	}
	p.text(" ")
	p.numbered(p.alias, p.rels.of(rel))
	if rel.Calls != nil && p.CallColumn == nil {
		p.columnNames(len(rel.Columns))
	}
}

func (p *printer) orderBy(keyword string, orders []plan.Order) {
	for i, o := range orders {
		if p.comma(i); i == 0 {
			p.text(keyword)
		}
		if p.sortKey(o); o.Desc {
			p.text(" DESC")
		}
		switch {
		case p.NullsLow, p.Native && o.NullsFirst == o.Desc:
		case o.NullsFirst:
			p.text(" NULLS FIRST")
		default:
			p.text(" NULLS LAST")
		}
	}
}

func (p *printer) sortKey(o plan.Order) {
	if o.Expr != nil {
		p.expr(o.Expr)
	} else {
		p.numbered("", o.Output+1)
	}
}

func (p *printer) page(q *plan.Query) {
	switch {
	case q.WithTies:
		p.count(" OFFSET ", q.Offset)
		if p.PlainCounts {
			p.count(" FETCH FIRST ", q.Limit)
		} else {
			p.count(" FETCH FIRST (", q.Limit)
			p.text(")")
		}
		p.text(" ROWS WITH TIES")
	case q.Fenced && q.Limit == nil && q.Offset == nil:
		p.text(cmp.Or(p.Fence, " OFFSET 0"))
	case p.OffsetFirst:
		p.count(" OFFSET ", q.Offset)
		p.count(" LIMIT ", q.Limit)
	default:
		if q.Limit == nil && q.Offset != nil && p.NoLimit != "" {
			p.text(" LIMIT " + p.NoLimit)
		}
		p.count(" LIMIT ", q.Limit)
		p.count(" OFFSET ", q.Offset)
	}
}

// count prints a number of rows, or a frame's offset, if there is one.
func (p *printer) count(keyword string, e *plan.Expr) {
	if e == nil || !p.PlainCounts {
		p.clause(keyword, e)
		return
	}
	constant := e.Bare()
	n, err := strconv.ParseInt(constant.Text, 10, 64)
	if err != nil || n < 0 || constant.Op != plan.Value && constant.Op != plan.Word {
		panic(p.lacks(e.Pos, "a LIMIT, OFFSET or frame offset other than a whole number"))
	}
	p.text(keyword)
	p.sql = strconv.AppendInt(p.sql, n, 10)
}
