package plan

import (
	"slices"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/funcs"
	"github.com/weir/weir/internal/syntax"
)

// Op says what an Expr is, and so which of its fields are set.
type Op uint8

// The kinds of expression.
const (
	Null     Op = iota
	Value       // Text, in package literal's canonical form unless Unusual; always a parameter
	Word        // Text is one of Weir's own: a date unit, true, false or a whole number
	Column      // Col of Rel
	Key         // the value of Ref, which is one of a query's Keys
	Call        // Func over Args, with Options for an aggregate or a window
	Cast        // Args[0] to Type, with Modifiers
	And         // of Args
	Or          // of Args
	Not         // of Args[0]
	Case        // Args is when, then, when, then, ..., else
	Guard       // Args[1] where Args[0] is true, and NULL elsewhere: design rule 6
	In          // Args[0] is among Args[1:]
	Any         // Args compare by Func with some row of Query, or Args[0] with some element of Args[1]
	All         // as Any
	Exists      // Query
	Subquery    // the one value of Query
	Array       // of Args, or of the rows of Query
	Row         // of Args; only inside count(DISTINCT ...)
)

// Expr is a typed expression.
type Expr struct {
	Op Op
	// Implicit marks a Cast that PostgreSQL would make by itself.
	Implicit bool
	// Unusual marks a Value whose Text is as its author spelled it.
	Unusual bool
	Pos     core.Pos
	// Attribute, if not 0, numbers a constant that came from the caller's attributes.
	Attribute int32
	Type      core.Type
	Args      []*Expr

	Text      string
	Rel       *Rel
	Col       int
	Ref       *Expr
	Func      *funcs.Func
	Options   *CallOptions
	Query     *Query
	Modifiers []int
	// Named is the metric that the whole expression was written out from, if any.
	Named *catalog.Metric
}

// CallOptions are the clauses of an aggregate or window call.
type CallOptions struct {
	Distinct bool
	OrderBy  []Order // WITHIN GROUP, for a funcs.Ordered
	Filter   *Expr
	Over     *Window

	// Metric is the scan that the aggregate measures, if it is part of a named metric.
	Metric *Rel
}

// Window is a window, written out in full.
type Window struct {
	PartitionBy            []*Expr
	OrderBy                []Order
	Frame                  *syntax.Frame // for its words; the offsets are here
	StartOffset, EndOffset *Expr
}

// NewColumn refers to a column of rel.
func NewColumn(rel *Rel, col int) *Expr { return (*Arena)(nil).Column(rel, col) }

// NewWord makes a constant of Weir's own, which is printed as it stands.
func NewWord(kind core.Kind, text string) *Expr {
	return &Expr{Op: Word, Type: kind.Type(), Text: text}
}

// NewCall calls a built-in with arguments that already have its parameters' types.
func NewCall(name string, args ...*Expr) *Expr {
	match, ok := funcs.Resolve(funcs.Builtin().Named(name), Types(args))
	if !ok {
		panic("no overload of " + name + " fits")
	}
	e := &Expr{Op: Call, Type: match.Result(), Func: match.Func, Args: args}
	if match.Func.IsAggregate() || match.Func.Class == funcs.Window {
		e.Options = &CallOptions{}
	}
	return e
}

// Types lists the types of exprs.
func Types(exprs []*Expr) []core.Type {
	types := make([]core.Type, len(exprs))
	for i, e := range exprs {
		types[i] = e.Type
	}
	return types
}

// AllOf joins conditions with AND, leaving out nils. Of none it is nil.
func AllOf(conditions ...*Expr) *Expr {
	conditions = slices.DeleteFunc(slices.Clone(conditions), func(e *Expr) bool { return e == nil })
	switch len(conditions) {
	case 0:
		return nil
	case 1:
		return conditions[0]
	}
	return &Expr{Op: And, Type: core.Bool.Type(), Args: conditions}
}

// Conjuncts splits a condition, which may be nil, at its ANDs.
func (e *Expr) Conjuncts() []*Expr {
	if e == nil {
		return nil
	}
	if e.Op != And {
		return []*Expr{e}
	}
	var all []*Expr
	for _, arg := range e.Args {
		all = append(all, arg.Conjuncts()...)
	}
	return all
}

// Calls reports whether e is a call of the named function.
func (e *Expr) Calls(name string) bool { return e.Op == Call && e.Func.Name == name }

// IsAggregate reports whether e aggregates its query's rows; a window call does not.
func (e *Expr) IsAggregate() bool { return e.Options != nil && e.Options.Over == nil }

// IsWindow reports whether e is a call with OVER.
func (e *Expr) IsWindow() bool { return e.Options != nil && e.Options.Over != nil }

// IsSet reports whether e is a call that returns rows.
func (e *Expr) IsSet() bool { return e.Op == Call && e.Func.Class == funcs.Set }

// Bare is e without implicit casts, and a Key's expression in its place.
func (e *Expr) Bare() *Expr {
	switch {
	case e.Op == Key:
		return e.Ref.Bare()
	case e.Implicit:
		return e.Args[0].Bare()
	}
	return e
}

// Equal reports whether two expressions of one query, which may be nil, are written the same.
func Equal(a, b *Expr) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Op == b.Op && a.Rel == b.Rel && a.Col == b.Col && a.Func == b.Func && a.Type == b.Type && a.Text == b.Text &&
		a.Ref == b.Ref && equalQueries(a.Query, b.Query) && slices.Equal(a.Modifiers, b.Modifiers) &&
		slices.EqualFunc(a.Args, b.Args, Equal) && equalOptions(a.Options, b.Options)
}

func equalQueries(a, b *Query) bool {
	if a == b || a == nil || b == nil || a.Written == nil || b.Written == nil {
		return a == b
	}
	for _, q := range []*Query{a, b} {
		if q.fingerprint == "" {
			q.fingerprint = q.Written.Fingerprint()
		}
	}
	return a.fingerprint == b.fingerprint
}

func equalOptions(a, b *CallOptions) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Distinct == b.Distinct && Equal(a.Filter, b.Filter) && equalOrders(a.OrderBy, b.OrderBy) && equalWindows(a.Over, b.Over)
}

func equalWindows(a, b *Window) bool {
	if a == nil || b == nil {
		return a == b
	}
	words := func(f *syntax.Frame) syntax.Frame {
		if f == nil {
			return syntax.Frame{}
		}
		return syntax.Frame{Unit: f.Unit, Start: f.Start, End: f.End, Exclude: f.Exclude}
	}
	return slices.EqualFunc(a.PartitionBy, b.PartitionBy, Equal) && equalOrders(a.OrderBy, b.OrderBy) &&
		words(a.Frame) == words(b.Frame) && Equal(a.StartOffset, b.StartOffset) && Equal(a.EndOffset, b.EndOffset)
}

func equalOrders(a, b []Order) bool {
	return slices.EqualFunc(a, b, func(a, b Order) bool {
		return a.Desc == b.Desc && a.NullsFirst == b.NullsFirst && Equal(a.Expr, b.Expr)
	})
}

// IsVolatile reports whether e is a call whose value differs each time.
func (e *Expr) IsVolatile() bool { return e.Op == Call && e.Func.Volatile }
