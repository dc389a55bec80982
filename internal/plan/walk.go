package plan

import "github.com/weir/weir/internal/syntax"

// EachChild visits the expressions directly under e. It does not enter a subquery or follow a Key.
func (e *Expr) EachChild(visit func(*Expr)) {
	each(visit, e.Args...)
	if o := e.Options; o != nil {
		eachOrder(visit, o.OrderBy)
		each(visit, o.Filter)
		if w := o.Over; w != nil {
			each(visit, w.PartitionBy...)
			eachOrder(visit, w.OrderBy)
			each(visit, w.StartOffset, w.EndOffset)
		}
	}
}

// Has reports whether e or an expression under it passes the test. It does not enter a subquery.
func (e *Expr) Has(test func(*Expr) bool) bool {
	found := test(e)
	e.EachChild(func(child *Expr) { found = found || child.Has(test) })
	return found
}

// Walk visits e and every expression under it, in subqueries too, parents first.
func (e *Expr) Walk(visit func(*Expr)) {
	visit(e)
	e.EachChild(func(child *Expr) { child.Walk(visit) })
	if e.Query != nil {
		e.Query.Walk(visit)
	}
}

// Walk visits every expression of q and of the queries inside it.
func (q *Query) Walk(visit func(*Expr)) {
	q.EachInner(func(inner *Query) { inner.Walk(visit) })
	q.EachExpr(func(e *Expr) { e.Walk(visit) })
}

// EachQuery visits q and every query inside it, inner ones first.
func (q *Query) EachQuery(visit func(*Query)) {
	q.EachInner(func(inner *Query) { inner.EachQuery(visit) })
	q.EachExpr(func(e *Expr) { e.EachSubquery(func(sub *Query) { sub.EachQuery(visit) }) })
	visit(q)
}

// EachSubquery visits the outermost subqueries of e.
func (e *Expr) EachSubquery(visit func(*Query)) {
	e.EachChild(func(child *Expr) { child.EachSubquery(visit) })
	if e.Query != nil {
		visit(e.Query)
	}
}

// EachInner visits the queries that q reads directly: CTEs in use, the sides of a set operation, subqueries in FROM.
func (q *Query) EachInner(visit func(*Query)) {
	for _, cte := range q.With {
		if cte.Used {
			visit(cte.Query)
		}
	}
	if q.Left != nil {
		visit(q.Left)
		visit(q.Right)
	}
	q.EachRel(func(rel *Rel) {
		if rel.Query != nil {
			visit(rel.Query)
		}
	})
}

// EachExpr visits the top expression of each of q's own clauses.
func (q *Query) EachExpr(visit func(*Expr)) {
	q.EachSource(func(s *Source) {
		each(visit, s.On)
		if s.Rel != nil {
			each(visit, s.Rel.Calls...)
		}
	})
	each(visit, q.Where)
	each(visit, q.Keys...)
	q.EachResult(visit)
	for _, row := range q.Rows {
		each(visit, row...)
	}
	each(visit, q.Limit, q.Offset)
}

// EachResult visits the clauses that come after grouping: HAVING, the outputs and the sort keys.
func (q *Query) EachResult(visit func(*Expr)) {
	each(visit, q.Having)
	for i := range q.Outputs {
		each(visit, q.Outputs[i].Expr)
	}
	eachOrder(visit, q.DistinctOn)
	eachOrder(visit, q.OrderBy)
}

// EachSource visits all of q's FROM, each join after its sides.
func (q *Query) EachSource(visit func(*Source)) {
	for _, s := range q.From {
		s.Each(visit)
	}
}

// Each visits s and the sources in it, each join after its sides.
func (s *Source) Each(visit func(*Source)) {
	if s.Rel == nil {
		s.Left.Each(visit)
		s.Right.Each(visit)
	}
	visit(s)
}

// EachRel visits the Rels of q's FROM.
func (q *Query) EachRel(visit func(*Rel)) {
	for _, s := range q.From {
		s.EachRel(visit)
	}
}

// EachRel visits the Rels in s.
func (s *Source) EachRel(visit func(*Rel)) {
	s.Each(func(s *Source) {
		if s.Rel != nil {
			visit(s.Rel)
		}
	})
}

func each(visit func(*Expr), exprs ...*Expr) {
	for _, e := range exprs {
		if e != nil {
			visit(e)
		}
	}
}

func eachOrder(visit func(*Expr), orders []Order) {
	for i := range orders {
		each(visit, orders[i].Expr)
	}
}

// EachOuterSide visits each side of a join that may be replaced by NULLs, with the side that keeps its rows then.
func (s *Source) EachOuterSide(visit func(side, kept *Source)) {
	if s.Join == syntax.LeftJoin || s.Join == syntax.FullJoin {
		visit(s.Right, s.Left)
	}
	if s.Join == syntax.RightJoin || s.Join == syntax.FullJoin {
		visit(s.Left, s.Right)
	}
}

// Origins lists the expressions that give an output its values: one for each side of a set operation and each row of VALUES.
func (q *Query) Origins(output int) []*Expr {
	var origins []*Expr
	for ; q.Left != nil; q = q.Left {
		origins = append(origins, q.Right.Origins(output)...)
	}
	for _, row := range q.Rows {
		origins = append(origins, row[output])
	}
	if e := q.Outputs[output].Expr; e != nil {
		origins = append(origins, e)
	}
	return origins
}
