// Package bind turns a syntax tree into a typed plan, as PostgreSQL would, but
// against a caller's view. Each method takes the scope that is visible where it
// stands. Mistakes travel by panic to core.Catch at the entry points.
package bind

import (
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/funcs"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/syntax"
)

// The limits on a bound query.
const (
	maxTerms   = 400_000 // counted once stars, BETWEEN and named windows are written out
	maxOutputs = 1600
	maxSets    = 4096
	maxSeries  = 1_000_000
)

// Env is what names are resolved against.
type Env struct {
	View   *catalog.View
	Funcs  *funcs.Table
	Engine string
	// Params are what param('name') stands for.
	Params map[string]any
	// Caller is what caller.NAME stands for. Only rules and masks have one.
	Caller *core.Caller
	// Trial takes each attribute of Caller for NULL, to check a rule before any caller has come.
	Trial bool
	// Arena, which may be nil, holds the plan.
	Arena *plan.Arena
}

type binder struct {
	Env
	terms int
	attrs []attribute
}

// Query binds a whole query.
func Query(env Env, tree *syntax.Query) (q *plan.Query, err error) {
	defer core.Catch(&err)
	b := binder{Env: env}
	return b.closedQuery(nil, tree), nil
}

// Scan makes a Rel that reads a table.
func Scan(t *catalog.Table, depth int) *plan.Rel { return Env{}.Scan(t, depth) }

// Scan makes a Rel that reads a table, in the Arena.
func (env Env) Scan(t *catalog.Table, depth int) *plan.Rel {
	rel := env.Arena.Rel()
	rel.Table, rel.Name, rel.Columns, rel.Depth = t, t.Name, t.Columns, depth
	return rel
}

// Rule binds a condition on the rows of one scan.
func Rule(env Env, rel *plan.Rel, tree *syntax.Expr) (e *plan.Expr, err error) {
	defer core.Catch(&err)
	b := binder{Env: env}
	return b.condition(scopeOf(rel), tree, place{name: "a rule"}), nil
}

// Attribute binds caller.NAME as a value of a type.
func Attribute(env Env, name string, t core.Type) (e *plan.Expr, err error) {
	defer core.Catch(&err)
	b := binder{Env: env}
	return b.coerce(b.attribute(name), t), nil
}

// Mask binds a value made from one row of a scan. A bare NULL takes the type of the column that it masks.
func Mask(env Env, rel *plan.Rel, tree *syntax.Expr, masked core.Type) (e *plan.Expr, err error) {
	defer core.Catch(&err)
	b := binder{Env: env}
	e = b.exprAt(scopeOf(rel), tree, place{name: "a mask"})
	if e.Op == plan.Null && e.Type.Kind == core.Untyped {
		return b.coerce(e, masked), nil
	}
	return b.settle(e), nil
}

func scopeOf(rel *plan.Rel) *scope {
	all := &struct { // in one allocation, since each scan of each query binds its rule
		scope
		only  node
		nodes [1]*node
	}{only: node{name: rel.Table.Name, schema: rel.Table.Schema, rel: rel}}
	all.nodes[0] = &all.only
	all.scope = scope{depth: rel.Depth, nodes: all.nodes[:]}
	return &all.scope
}

func (b *binder) spend(terms int) {
	if b.terms += terms; b.terms > maxTerms {
		panic(core.Errorf(core.TooLarge, "written out in full, the query has more than %d terms", maxTerms))
	}
}

func fail(pos core.Pos, code core.Code, format string, args ...any) *core.Error {
	return core.Errorf(code, format, args...).At(pos)
}
