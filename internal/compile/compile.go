// Package compile chains the pure stages: read, bind, check, scope and emit.
package compile

import (
	"math"
	"slices"
	"strconv"

	"github.com/weir/weir/internal/bind"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/grain"
	"github.com/weir/weir/internal/jsonquery"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/policy"
	"github.com/weir/weir/internal/sqlquery"
	"github.com/weir/weir/internal/syntax"
)

// Env is what a query is compiled against.
type Env struct {
	View    *policy.View
	Caller  core.Caller
	Dialect *emit.Dialect
	// MaxRows, if not 0, lowers the statement's LIMIT to one row more, so that a cut can be told.
	MaxRows int
	// Params are what param('name') stands for: strings, numbers, booleans, nil, or lists of them.
	Params map[string]any
	// Inline are small tables that the query may name. Their cells are sent as bound values.
	Inline []Inline
}

// Query is a compiled query.
type Query struct {
	SQL      string
	Params   []emit.Param
	Columns  []core.Column
	Types    []core.Type
	Warnings []core.Warning
	Tables   []string // the labels of the tables that it reads
}

// SQL compiles one SELECT. Its errors, like those of JSON and Tree, are *core.Error.
func SQL(env Env, text string) (*Query, error) {
	var q *Query
	sqlquery.Reuse(text, func(tree *syntax.Query) { q, _ = Tree(env, tree) })
	if q != nil && q.Warnings == nil { // an error or a warning needs this text's own places
		return q, nil
	}
	tree, err := sqlquery.Read(text)
	return located(env, text, tree, nil, err)
}

// JSON compiles a JSON query.
func JSON(env Env, text string) (*Query, error) {
	tree, warnings, err := jsonquery.Read(env.View.View, env.View.Env("", nil).Funcs, text)
	return located(env, text, tree, warnings, err)
}

// located compiles what a reader gave, and gives any error or warning its line and column in text.
func located(env Env, text string, tree *syntax.Query, warnings []core.Warning, err error) (*Query, error) {
	var q *Query
	if err == nil {
		q, err = Tree(env, tree)
	}
	if err != nil {
		return nil, core.AsError(err).Locate(text)
	}
	q.Warnings = append(q.Warnings, warnings...)
	for i := range q.Warnings {
		q.Warnings[i] = *q.Warnings[i].Locate(text)
	}
	return q, nil
}

// Tree compiles a syntax tree from any reader.
func Tree(env Env, tree *syntax.Query) (*Query, error) {
	d := env.Dialect
	tree, err := withInline(tree, env.Inline)
	if err != nil {
		return nil, err
	}
	names := env.View.Env(d.Name, env.Params)
	names.Arena = plan.NewArena()
	defer names.Arena.Release()
	p, err := bind.Query(names, tree)
	if err != nil {
		return nil, err
	}
	q := describe(p)
	if q.Warnings, err = grain.Check(p); err != nil {
		return nil, err
	}
	if err := env.View.Scope(p, env.Caller, policy.Target{Engine: d.Name, Native: d.Native, Fences: d.Fences, FixedDecimals: d.FixedDecimals, Arena: names.Arena}); err != nil {
		return nil, err
	}
	capRows(p, env.MaxRows, names.Arena)
	if q.SQL, q.Params, err = emit.Print(d, p); err != nil {
		return nil, err
	}
	return q, nil
}

func describe(p *plan.Query) *Query {
	q := &Query{Columns: make([]core.Column, len(p.Outputs)), Types: make([]core.Type, len(p.Outputs))}
	for i, out := range p.Outputs {
		q.Columns[i], q.Types[i] = core.Column{Name: out.Name, Type: out.Type.Public()}, out.Type
	}
	p.EachQuery(func(p *plan.Query) {
		p.EachRel(func(rel *plan.Rel) {
			if rel.Table != nil && !slices.Contains(q.Tables, rel.Table.Label) {
				q.Tables = append(q.Tables, rel.Table.Label)
			}
		})
	})
	return q
}

// capRows tells the database how few rows are wanted. Under a computed limit or WITH TIES, the row reader's cap is the only one.
func capRows(p *plan.Query, maxRows int, arena *plan.Arena) {
	if maxRows <= 0 || maxRows == math.MaxInt || p.WithTies {
		return
	}
	if p.Limit != nil {
		if n, err := strconv.Atoi(p.Limit.Text); err != nil || n <= maxRows {
			return
		}
	}
	p.Limit = arena.Expr(plan.Expr{Op: plan.Word, Type: core.Int8.Type(), Text: strconv.Itoa(maxRows + 1)})
}
