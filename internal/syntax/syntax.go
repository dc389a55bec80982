// Package syntax is the tree that all three readers produce: a query as its
// author wrote it, with names unresolved and no types. The binder never changes
// it, so a tree can be shared and bound many times.
package syntax

import (
	"encoding/json"

	"github.com/weir/weir/internal/core"
)

// Query is a SELECT, a VALUES list (Rows is set) or a set operation (Left is set).
type Query struct {
	With      []*CTE
	Recursive bool

	Distinct   bool
	DistinctOn []*Expr
	Items      []Item
	From       []*Source
	Where      *Expr
	GroupBy    []*Expr // may hold Rollup, Cube, Sets and Row
	Having     *Expr
	Windows    []*Window

	Rows [][]*Expr

	SetOp       SetOp
	All         bool
	Left, Right *Query

	OrderBy       []Order
	Limit, Offset *Expr
	WithTies      bool
}

// Fingerprint is the same for two queries that are written the same, wherever they stand.
func (q *Query) Fingerprint() string {
	text, _ := json.Marshal(q) // a tree of plain data cannot fail
	return string(text)
}

// SetOp is a set operation, as SQL spells it.
type SetOp string

// The set operations.
const (
	Union     SetOp = "UNION"
	Intersect SetOp = "INTERSECT"
	Except    SetOp = "EXCEPT"
)

// CTE is one entry of a WITH clause.
type CTE struct {
	Name         string
	Columns      []string
	Query        *Query
	Materialized bool
	Pos          core.Pos `json:"-"`
}

// Item is one entry of a select list. A Column or Star with no Name keeps the catalog's names.
type Item struct {
	Expr *Expr
	Name string
}

// Unnamed is the name of an output column that has no better one.
const Unnamed = "?column?"

// Order is one sort key. An integer Number is a position in the select list.
type Order struct {
	Expr       *Expr
	Desc       bool
	NullsFirst bool // readers fill in the default, which is Desc
}

// Source is an entry of FROM: a table or CTE (Name is set), a subquery (Query),
// table functions (Calls) or a join (Left).
type Source struct {
	Schema, Name string
	Query        *Query
	Lateral      bool
	Calls        []*Expr
	Ordinality   bool

	Join        JoinKind
	Left, Right *Source
	On          *Expr
	Using       []string
	Natural     bool

	Alias   string
	Columns []string // new names for the first columns
	Sealed  bool     // Columns must name them all
	Pos     core.Pos `json:"-"`
}

// JoinKind is a kind of join, as SQL spells it.
type JoinKind string

// The joins. A cross join is an inner join with no condition.
const (
	InnerJoin JoinKind = "JOIN"
	LeftJoin  JoinKind = "LEFT JOIN"
	RightJoin JoinKind = "RIGHT JOIN"
	FullJoin  JoinKind = "FULL JOIN"
)

// Kind says what an Expr is, and so which of its fields are set.
type Kind uint8

// The kinds of expression.
const (
	Null     Kind = iota
	Bool          // Name is "true" or "false"
	Number        // Name is its digits
	String        // Name is its text; it takes the type that its use calls for
	Column        // Name, after Qualifier
	Star          // every column, or those of Qualifier
	Call          // the function or operator Name, a row of the function table, over Args
	And           // of Args
	Or            // of Args
	Not           // of Args[0]
	Case          // Args is when, then, when, then, ..., else
	CaseOf        // as Case, after a first Arg that each when is compared with
	Cast          // Args[0] to Type
	Between       // Args[0] between Args[1] and Args[2]
	In            // Args[0] is among Args[1:]
	Any           // Args[0] Name ANY of Query, or of the array Args[1]
	All           // as Any
	Exists        // Query
	Subquery      // the one value of Query
	Array         // of Args, or of the rows of Query
	Row           // of Args
	Rollup        // of Args, in GROUP BY
	Cube          // of Args, in GROUP BY
	Sets          // GROUPING SETS of Args, in GROUP BY
)

// Expr is an expression.
type Expr struct {
	Kind      Kind
	Pos       core.Pos `json:"-"`
	Name      string
	Qualifier string // the table or alias before a Column or Star; the schema before a Call
	Args      []*Expr
	Query     *Query
	Type      *TypeName
	Options   *CallOptions
}

// CallOptions are the clauses of an aggregate or window call. count(*) is count with no Args.
type CallOptions struct {
	Distinct    bool
	OrderBy     []Order
	WithinGroup bool
	Filter      *Expr
	Over        *Window
}

// Window is a window definition.
type Window struct {
	Name        string // in a WINDOW clause
	Base        string // the named window that this one starts from
	PartitionBy []*Expr
	OrderBy     []Order
	Frame       *Frame
	Pos         core.Pos `json:"-"`
}

// Frame is the rows of a window that a function sees.
type Frame struct {
	Unit                   FrameUnit
	Start, End             Bound
	StartOffset, EndOffset *Expr // for Preceding and Following
	Exclude                Exclusion
}

// FrameUnit, Bound and Exclusion are the words of a frame, as SQL spells them.
type (
	FrameUnit string
	Bound     string
	Exclusion string
)

// The words of a frame.
const (
	Rows   FrameUnit = "ROWS"
	Range  FrameUnit = "RANGE"
	Groups FrameUnit = "GROUPS"

	UnboundedPreceding Bound = "UNBOUNDED PRECEDING"
	Preceding          Bound = "PRECEDING"
	CurrentRow         Bound = "CURRENT ROW"
	Following          Bound = "FOLLOWING"
	UnboundedFollowing Bound = "UNBOUNDED FOLLOWING"

	ExcludeCurrentRow Exclusion = "EXCLUDE CURRENT ROW"
	ExcludeGroup      Exclusion = "EXCLUDE GROUP"
	ExcludeTies       Exclusion = "EXCLUDE TIES"
)

// TypeName is the target of a cast.
type TypeName struct {
	Name      string
	Modifiers []int // a length, or a precision and a scale
	Array     bool
}

// NewCall makes a plain call of a function or an operator.
func NewCall(name string, args ...*Expr) *Expr { return &Expr{Kind: Call, Name: name, Args: args} }

// NewColumn makes a reference to a column.
func NewColumn(qualifier, name string) *Expr {
	return &Expr{Kind: Column, Qualifier: qualifier, Name: name}
}

// NewCast makes a cast to a type with no modifiers.
func NewCast(arg *Expr, typeName string) *Expr {
	return &Expr{Kind: Cast, Args: []*Expr{arg}, Type: &TypeName{Name: typeName}}
}

// New makes an expression that has only arguments.
func New(kind Kind, args ...*Expr) *Expr { return &Expr{Kind: kind, Args: args} }

// Literal makes a Bool, a Number or a String.
func Literal(kind Kind, text string) *Expr { return &Expr{Kind: kind, Name: text} }
