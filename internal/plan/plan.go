// Package plan is a query after binding: every name resolved, every expression
// typed, every conversion explicit. It keeps the shape of SQL, since it is printed
// as SQL. A plan belongs to one compilation, and later stages change it in place.
package plan

import (
	"slices"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/syntax"
)

// Query is a SELECT, a VALUES list (Rows is set) or a set operation (Left is set).
type Query struct {
	With []*CTE
	// Depth counts the queries around this one. A column whose Rel is less deep is an outer reference.
	Depth int

	// Outputs have an Expr only in a SELECT.
	Outputs    []Output
	Distinct   bool
	DistinctOn []Order
	From       []*Source
	Where      *Expr

	// Grouped is set by GROUP BY, HAVING or an aggregate. Outputs, Having and OrderBy
	// then reach this query's columns only through a Key or an aggregate.
	Grouped bool
	Keys    []*Expr
	Sets    [][]int // grouping sets, as positions in Keys; nil for a plain GROUP BY
	Having  *Expr

	Rows [][]*Expr

	SetOp       syntax.SetOp
	All         bool
	Left, Right *Query

	OrderBy       []Order
	Limit, Offset *Expr
	WithTies      bool

	// Fenced means that the database must not move an outer filter into the query.
	Fenced bool

	// Written is the tree that the query was bound from, by which GROUP BY knows a repeated subquery.
	Written     *syntax.Query
	fingerprint string
}

// IsSelect reports whether q is a SELECT.
func (q *Query) IsSelect() bool { return q.Left == nil && q.Rows == nil }

// Output is a column of a query. A scoped scan leaves Expr nil for columns that nothing reads.
type Output struct {
	Name string
	Type core.Type
	Expr *Expr
}

// Order is a sort key: Expr or, where that is nil, the query's Outputs[Output].
type Order struct {
	Expr       *Expr
	Output     int
	Desc       bool
	NullsFirst bool
}

// CTE is one entry of a WITH clause.
type CTE struct {
	Query        *Query
	Recursive    bool // Query is a UNION whose right side reads the CTE
	Materialized bool
	Used         bool
}

// Source is a Rel, or a join of two sources. A join with no On is a cross join.
type Source struct {
	Rel *Rel

	Join        syntax.JoinKind
	Left, Right *Source
	On          *Expr
}

// Rel is one source of rows: exactly one of Table, Query, CTE and Calls is set.
// Its address is its identity, and a column is a Rel and a position.
type Rel struct {
	Table      *catalog.Table
	Query      *Query
	CTE        *CTE
	Calls      []*Expr // table functions, side by side
	Ordinality bool
	Lateral    bool

	// Name and Columns are as the caller knows them. They are for errors, and never printed.
	Name    string
	Columns []catalog.Column
	Depth   int  // of the query whose FROM holds it
	Outer   bool // an outer join may stand a row of NULLs in its place
}

// Body is the query behind a subquery or a CTE, or nil.
func (r *Rel) Body() *Query {
	if r.CTE != nil {
		return r.CTE.Query
	}
	return r.Query
}

// AddColumn gives the Rel one more column, for an output that was added to its body, and refers to it.
func (r *Rel) AddColumn(t core.Type) *Expr {
	r.Columns = append(slices.Clip(r.Columns), catalog.Column{Type: t})
	return NewColumn(r, len(r.Columns)-1)
}

// Ref names one of the Rel's columns in an error.
func (r *Rel) Ref(col int) core.Ref {
	if r.Table == nil {
		return core.Ref{Column: r.Columns[col].Name}
	}
	return core.Ref{Table: r.Table.Label, Column: r.Columns[col].Name}
}

// AlwaysGroupsBy reports whether Keys[key] exists and is in every grouping set.
func (q *Query) AlwaysGroupsBy(key int) bool {
	return key >= 0 && !slices.ContainsFunc(q.Sets, func(set []int) bool { return !slices.Contains(set, key) })
}

// IsPlain reports whether q only joins, filters and computes, so that each of its rows comes from one row of its FROM.
func (q *Query) IsPlain() bool {
	plain := q.IsSelect() && !q.Grouped && q.DistinctOn == nil && q.Limit == nil && q.Offset == nil
	q.EachResult(func(e *Expr) { plain = plain && !e.Has(func(e *Expr) bool { return e.IsWindow() || e.IsSet() }) })
	return plain
}
