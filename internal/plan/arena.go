package plan

import "sync"

// Arena holds the first nodes of a plan, so that a small query leaves the collector little to do.
// A nil Arena, like a full one, allocates as usual.
type Arena struct {
	exprs   []Expr
	lists   []*Expr
	options []CallOptions
	queries []Query
	rels    []Rel
	sources []Source
	outputs []Output
}

// take cuts n zero values from a slab, which is made when it is first needed.
func take[T any](slab *[]T, n int) []T {
	if *slab == nil {
		*slab = make([]T, 0, 48)
	}
	used := len(*slab)
	if used+n > cap(*slab) {
		return make([]T, n)
	}
	*slab = (*slab)[:used+n]
	return (*slab)[used : used+n : used+n]
}

func emptied[T any](slab []T) []T {
	clear(slab)
	return slab[:0]
}

var arenas = sync.Pool{New: func() any { return new(Arena) }}

// NewArena gives an empty Arena.
func NewArena() *Arena { return arenas.Get().(*Arena) }

// Release ends the life of every plan that was made in a.
func (a *Arena) Release() {
	*a = Arena{emptied(a.exprs), emptied(a.lists), emptied(a.options), emptied(a.queries), emptied(a.rels), emptied(a.sources), emptied(a.outputs)}
	arenas.Put(a)
}

// Expr is new(e).
func (a *Arena) Expr(e Expr) *Expr {
	if a == nil {
		return new(e)
	}
	made := &take(&a.exprs, 1)[0]
	*made = e
	return made
}

// Column refers to a column of rel.
func (a *Arena) Column(rel *Rel, col int) *Expr {
	return a.Expr(Expr{Op: Column, Type: rel.Columns[col].Type, Rel: rel, Col: col})
}

// Exprs is room for n expressions.
func (a *Arena) Exprs(n int) []*Expr {
	if a == nil {
		return make([]*Expr, n)
	}
	return take(&a.lists, n)
}

// Options is a call's empty clauses.
func (a *Arena) Options() *CallOptions {
	if a == nil {
		return &CallOptions{}
	}
	return &take(&a.options, 1)[0]
}

// Query is an empty query.
func (a *Arena) Query() *Query {
	if a == nil {
		return &Query{}
	}
	return &take(&a.queries, 1)[0]
}

// Rel is an empty Rel.
func (a *Arena) Rel() *Rel {
	if a == nil {
		return &Rel{}
	}
	return &take(&a.rels, 1)[0]
}

// Source is the source that is just rel.
func (a *Arena) Source(rel *Rel) *Source {
	if a == nil {
		return &Source{Rel: rel}
	}
	s := &take(&a.sources, 1)[0]
	s.Rel = rel
	return s
}

// Outputs is n empty outputs.
func (a *Arena) Outputs(n int) []Output {
	if a == nil {
		return make([]Output, n)
	}
	return take(&a.outputs, n)
}
