// Package rewrite changes a scoped plan so that it does without a construct that a
// database lacks. Each rewrite keeps PostgreSQL's meaning, or refuses by name. A
// dialect lists the ones it needs, in this order:
//
//	Unordered, CommonFilters, SafeFilters, EnumOrder, SetsInFrom, Quantifiers, FullJoin, NestedJoins,
//	GroupingSets, DistinctOn, WithTies, SetOpsAll, OrderedSets, RangesByCount,
//	TextArguments, Definitions, Filter, PlainHaving, GroupKeys, NullOrder,
//	SubqueriesBeforeCalls, NoLateral, NoOuterInFrom, FlatArrays
//
// A refusal travels by panic to emit.Print. After scoping nothing reads a Depth, so
// none is kept up; a rewrite that moves a query keeps its Rels, and so its columns.
package rewrite

import (
	"strconv"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/funcs"
	"github.com/weir/weir/internal/plan"
)

// Rewrite is an entry of emit.Dialect's Rewrites.
type Rewrite = func(q *plan.Query) *core.Error

// Queries makes a rewrite of a change to one query. Inner queries come first.
func Queries(change func(q *plan.Query)) Rewrite {
	return func(root *plan.Query) *core.Error {
		root.EachQuery(change)
		return nil
	}
}

// Exprs makes a rewrite of a change, in place, to one expression. Its parts come first.
func Exprs(change func(e *plan.Expr)) Rewrite {
	return Queries(func(q *plan.Query) { q.EachExpr(func(e *plan.Expr) { upwards(e, change) }) })
}

func upwards(e *plan.Expr, change func(e *plan.Expr)) {
	e.EachChild(func(child *plan.Expr) { upwards(child, change) })
	change(e)
}

// Lacks is the refusal of something that the database cannot do.
func Lacks(pos core.Pos, what string) *core.Error {
	return core.Errorf(core.Unsupported, "%s is not supported on this database", what).At(pos)
}

// Call calls a built-in, and casts its arguments as the binder would.
func Call(name string, args ...*plan.Expr) *plan.Expr {
	e := plan.NewCall(name, args...)
	match, _ := funcs.Resolve([]*funcs.Func{e.Func}, plan.Types(args))
	for i, arg := range args {
		e.Args[i] = Cast(arg, match.Arg(i, arg.Type))
	}
	return e
}

// Cast gives e a type.
func Cast(e *plan.Expr, to core.Type) *plan.Expr {
	if e.Type == to {
		return e
	}
	return &plan.Expr{Op: plan.Cast, Pos: e.Pos, Type: to, Args: []*plan.Expr{e}}
}

// Int is a whole number of Weir's own.
func Int(n int) *plan.Expr { return plan.NewWord(core.Int4, strconv.Itoa(n)) }

// Value is a bound constant, in package literal's canonical text.
func Value(kind core.Kind, text string) *plan.Expr {
	return &plan.Expr{Op: plan.Value, Type: kind.Type(), Text: text}
}

// Constant is the text of e, if e is a constant that Weir has read.
func Constant(e *plan.Expr) (string, bool) {
	for e.Op == plan.Guard {
		e = e.Args[1]
	}
	e = e.Bare()
	return e.Text, e.Op == plan.Word || e.Op == plan.Value && !e.Unusual
}

// When is value where the condition holds, and NULL elsewhere.
func When(condition, value *plan.Expr) *plan.Expr {
	return &plan.Expr{Op: plan.Case, Type: value.Type, Args: []*plan.Expr{condition, value, null(value.Type)}}
}

func null(t core.Type) *plan.Expr { return &plan.Expr{Op: plan.Null, Type: t} }

func truth(b bool) *plan.Expr { return plan.NewWord(core.Bool, strconv.FormatBool(b)) }

func logic(op plan.Op, args ...*plan.Expr) *plan.Expr {
	return &plan.Expr{Op: op, Type: core.Bool.Type(), Args: args}
}

func exists(q *plan.Query) *plan.Expr {
	return &plan.Expr{Op: plan.Exists, Type: core.Bool.Type(), Query: q}
}

func over(call *plan.Expr, partition []*plan.Expr, order []plan.Order) *plan.Expr {
	call.Options.Over = &plan.Window{PartitionBy: partition, OrderBy: order}
	return call
}

// relOver makes a Rel that reads q.
func relOver(q *plan.Query) *plan.Rel {
	rel := &plan.Rel{Query: q, Columns: make([]catalog.Column, len(q.Outputs))}
	for i, out := range q.Outputs {
		rel.Columns[i].Type = out.Type
	}
	return rel
}

// selectFrom selects the first count columns of rel.
func selectFrom(rel *plan.Rel, count int) *plan.Query {
	q := &plan.Query{From: []*plan.Source{{Rel: rel}}}
	for i := range count {
		q.Outputs = append(q.Outputs, plan.Output{Type: rel.Columns[i].Type, Expr: plan.NewColumn(rel, i)})
	}
	return q
}

// export makes e an output of rel's query, unless it is one, and refers to it.
func export(rel *plan.Rel, e *plan.Expr) *plan.Expr {
	for i, out := range rel.Query.Outputs {
		if plan.Equal(out.Expr, e) && !e.Has((*plan.Expr).IsVolatile) {
			return plan.NewColumn(rel, i)
		}
	}
	rel.Query.Outputs = append(rel.Query.Outputs, plan.Output{Type: e.Type, Expr: e})
	return rel.AddColumn(e.Type)
}

// replace puts what with gives, unless that is nil, in the place of e or else of its parts, in subqueries too.
func replace(e *plan.Expr, with func(e *plan.Expr) *plan.Expr) {
	if other := with(e); other != nil {
		*e = *other
		return
	}
	e.EachChild(func(child *plan.Expr) { replace(child, with) })
	if e.Query != nil {
		replaceIn(e.Query, with)
	}
}

func replaceIn(q *plan.Query, with func(e *plan.Expr) *plan.Expr) {
	q.EachInner(func(inner *plan.Query) { replaceIn(inner, with) })
	q.EachExpr(func(e *plan.Expr) { replace(e, with) })
}

func resultsHave(q *plan.Query, test func(*plan.Expr) bool) (found bool) {
	q.EachResult(func(e *plan.Expr) { found = found || e.Has(test) })
	return found
}
