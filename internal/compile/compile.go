// Package compile chains the pure stages: read, bind, check, scope and emit.
package compile

import (
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/policy"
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

// Inline is a table of values that came with the request.
type Inline struct {
	Name    string
	Columns []core.Column
	Rows    [][]any // in core.Result's cell types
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
	return nil, core.Errorf(core.Unsupported, "the compiler is not built yet")
}

// JSON compiles a JSON query.
func JSON(env Env, text string) (*Query, error) {
	return nil, core.Errorf(core.Unsupported, "the compiler is not built yet")
}

// Tree compiles a syntax tree from any reader.
func Tree(env Env, tree *syntax.Query) (*Query, error) {
	return nil, core.Errorf(core.Unsupported, "the compiler is not built yet")
}
