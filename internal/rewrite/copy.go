package rewrite

import (
	"slices"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/plan"
)

// maxCopied bounds what one construct may be written out to. Nested ones would otherwise double at each level.
const maxCopied = 100_000

// copier copies part of a plan, since later changes are made in place and nothing may be shared.
// What the part takes from outside itself stays the same.
type copier struct {
	rels  map[*plan.Rel]*plan.Rel
	ctes  map[*plan.CTE]*plan.CTE
	keys  map[*plan.Expr]*plan.Expr
	nodes int
}

// Copy copies an expression, which may be nil.
func Copy(e *plan.Expr) *plan.Expr { return new(copier).expr(e) }

func remember[K comparable](m *map[K]K, from, to K) {
	if *m == nil {
		*m = map[K]K{}
	}
	(*m)[from] = to
}

func renamed[K comparable](m map[K]K, k K) K {
	if to, ok := m[k]; ok {
		return to
	}
	return k
}

func (c *copier) spend() {
	if c.nodes++; c.nodes > maxCopied {
		panic(tooLarge())
	}
}

func (c *copier) expr(e *plan.Expr) *plan.Expr {
	if e == nil {
		return nil
	}
	c.spend()
	out := *e
	out.Args, out.Query = c.exprs(e.Args), c.query(e.Query)
	out.Rel, out.Ref = renamed(c.rels, e.Rel), renamed(c.keys, e.Ref)
	out.Options = c.options(e.Options)
	return &out
}

func (c *copier) options(o *plan.CallOptions) *plan.CallOptions {
	if o == nil {
		return nil
	}
	out := &plan.CallOptions{Distinct: o.Distinct, OrderBy: c.orders(o.OrderBy), Filter: c.expr(o.Filter)}
	if w := o.Over; w != nil {
		out.Over = &plan.Window{
			PartitionBy: c.exprs(w.PartitionBy), OrderBy: c.orders(w.OrderBy),
			Frame: w.Frame, StartOffset: c.expr(w.StartOffset), EndOffset: c.expr(w.EndOffset),
		}
	}
	return out
}

func (c *copier) exprs(exprs []*plan.Expr) []*plan.Expr {
	exprs = slices.Clone(exprs)
	for i, e := range exprs {
		exprs[i] = c.expr(e)
	}
	return exprs
}

func (c *copier) orders(orders []plan.Order) []plan.Order {
	orders = slices.Clone(orders)
	for i, o := range orders {
		orders[i].Expr = c.expr(o.Expr)
	}
	return orders
}

// query copies each clause after those whose names it can use.
func (c *copier) query(q *plan.Query) *plan.Query {
	if q == nil {
		return nil
	}
	c.spend()
	out := *q
	out.With, out.From, out.Rows = nil, nil, nil
	for _, cte := range q.With {
		if cte.Used {
			copied := new(*cte)
			remember(&c.ctes, cte, copied)
			copied.Query = c.query(cte.Query)
			out.With = append(out.With, copied)
		}
	}
	for _, s := range q.From {
		out.From = append(out.From, c.source(s))
	}
	out.Keys = c.exprs(q.Keys)
	for i, key := range q.Keys {
		remember(&c.keys, key, out.Keys[i])
	}
	out.Outputs = slices.Clone(q.Outputs)
	for i, o := range q.Outputs {
		out.Outputs[i].Expr = c.expr(o.Expr)
	}
	for _, row := range q.Rows {
		out.Rows = append(out.Rows, c.exprs(row))
	}
	out.Left, out.Right = c.query(q.Left), c.query(q.Right)
	out.Where, out.Having, out.Limit, out.Offset = c.expr(q.Where), c.expr(q.Having), c.expr(q.Limit), c.expr(q.Offset)
	out.DistinctOn, out.OrderBy = c.orders(q.DistinctOn), c.orders(q.OrderBy)
	return &out
}

func (c *copier) source(s *plan.Source) *plan.Source {
	if s.Rel == nil {
		left, right := c.source(s.Left), c.source(s.Right)
		return &plan.Source{Join: s.Join, Left: left, Right: right, On: c.expr(s.On)}
	}
	rel := *s.Rel
	rel.Query, rel.CTE, rel.Calls = c.query(rel.Query), renamed(c.ctes, rel.CTE), c.exprs(rel.Calls)
	remember(&c.rels, s.Rel, &rel)
	return &plan.Source{Rel: &rel}
}

// growth bounds all that one rewrite adds to a plan, where maxCopied bounds only each copy.
type growth struct{ added int }

// watch runs a change to what walk visits.
func (g *growth) watch(walk func(visit func(*plan.Expr)), change func()) {
	walk(func(*plan.Expr) { g.added-- })
	change()
	if walk(func(*plan.Expr) { g.added++ }); g.added > 2*maxCopied {
		panic(tooLarge())
	}
}

func tooLarge() *core.Error {
	return core.Errorf(core.TooLarge, "written out for this database, the query is too large")
}

// copying is Queries for a change that copies.
func copying(change func(q *plan.Query)) Rewrite {
	return func(root *plan.Query) *core.Error {
		var g growth
		return Queries(func(q *plan.Query) { g.watch(q.Walk, func() { change(q) }) })(root)
	}
}
