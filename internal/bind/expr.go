package bind

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/literal"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/syntax"
)

var boolType = core.Bool.Type()

var logic = map[syntax.Kind]plan.Op{syntax.And: plan.And, syntax.Or: plan.Or, syntax.Not: plan.Not}

func (b *binder) exprAt(s *scope, tree *syntax.Expr, p place) *plan.Expr {
	defer func(before place) { s.place = before }(s.place)
	s.place = p
	return b.expr(s, tree)
}

// condition binds a clause that may be absent.
func (b *binder) condition(s *scope, tree *syntax.Expr, p place) *plan.Expr {
	if tree == nil {
		return nil
	}
	return b.boolean(b.exprAt(s, tree, p))
}

func (b *binder) boolean(e *plan.Expr) *plan.Expr {
	if e.Type != boolType && e.Type.Kind != core.Untyped {
		panic(fail(e.Pos, core.TypeMismatch, "a condition must be boolean, not %s", e.Type).Hintf("compare it with a value"))
	}
	return b.coerce(e, boolType)
}

func (b *binder) exprs(s *scope, trees []*syntax.Expr) []*plan.Expr {
	exprs := b.Arena.Exprs(len(trees))
	for i, tree := range trees {
		exprs[i] = b.expr(s, tree)
	}
	return exprs
}

// expr binds an expression. A string or NULL stays untyped until its use coerces it.
func (b *binder) expr(s *scope, tree *syntax.Expr) *plan.Expr {
	b.spend(1)
	switch tree.Kind {
	case syntax.Null:
		return &plan.Expr{Op: plan.Null, Pos: tree.Pos}
	case syntax.Bool:
		return b.coerce(b.Arena.Expr(plan.Expr{Op: plan.Value, Pos: tree.Pos, Text: tree.Name}), boolType)
	case syntax.Number:
		return b.coerce(b.Arena.Expr(plan.Expr{Op: plan.Value, Pos: tree.Pos, Text: tree.Name}), literal.NumberKind(tree.Name).Type())
	case syntax.String:
		if !storable(tree.Name) {
			panic(fail(tree.Pos, core.Syntax, "text cannot hold a NUL character or invalid UTF-8"))
		}
		return b.Arena.Expr(plan.Expr{Op: plan.Value, Pos: tree.Pos, Text: tree.Name})
	case syntax.Column:
		return b.column(s, tree)
	case syntax.Call:
		e := b.call(s, tree)
		if e.Op == plan.Call && len(e.Func.Columns) > 1 {
			panic(fail(tree.Pos, core.Unsupported, "%s returns several columns", tree.Name).Hintf("call it in FROM"))
		}
		return e
	case syntax.And, syntax.Or, syntax.Not:
		e := &plan.Expr{Op: logic[tree.Kind], Pos: tree.Pos, Type: boolType, Args: b.exprs(s, tree.Args)}
		for i, arg := range e.Args {
			e.Args[i] = b.boolean(arg)
		}
		return e
	case syntax.Case, syntax.CaseOf:
		return b.choice(s, tree)
	case syntax.Cast:
		return b.cast(s, tree)
	case syntax.Between:
		low := b.apply(tree.Pos, ">=", []*plan.Expr{b.repeatable(s, tree.Args[0]), b.expr(s, tree.Args[1])})
		return plan.AllOf(low, b.apply(tree.Pos, "<=", []*plan.Expr{b.expr(s, tree.Args[0]), b.expr(s, tree.Args[2])}))
	case syntax.In:
		return b.in(tree.Pos, b.exprs(s, tree.Args))
	case syntax.Any, syntax.All:
		return b.quantified(s, tree)
	case syntax.Exists:
		return &plan.Expr{Op: plan.Exists, Pos: tree.Pos, Type: boolType, Query: b.closedQuery(s, tree.Query)}
	case syntax.Subquery:
		q := b.subquery(s, tree, 1)
		return &plan.Expr{Op: plan.Subquery, Pos: tree.Pos, Type: q.Outputs[0].Type, Query: q}
	case syntax.Array:
		return b.array(s, tree)
	}
	panic(notAValue(tree.Pos))
}

func storable(text string) bool { return strings.IndexByte(text, 0) < 0 && utf8.ValidString(text) }

func notAValue(pos core.Pos) *core.Error {
	return fail(pos, core.Unsupported, "a row is not supported as a value here").Hintf("write its columns one by one, or use to_jsonb(alias)")
}

func (b *binder) column(s *scope, tree *syntax.Expr) *plan.Expr {
	if b.Caller != nil && tree.Qualifier == "caller" {
		return b.attribute(tree.Name)
	}
	if c, ok := s.resolve(tree); ok {
		return b.reference(c, tree.Pos)
	}
	n := s.wholeRow(tree)
	if n == nil {
		if m, _ := b.View.Metric(tree.Name); m != nil {
			panic(s.unknownColumn(tree).Hintf("it is a metric: write metric('%s')", m.Name))
		}
		panic(s.unknownColumn(tree))
	}
	if n.rel == nil || n.rel.Calls == nil || len(n.rel.Columns) > 1 {
		panic(notAValue(tree.Pos))
	}
	return plan.NewColumn(n.rel, 0) // the alias of a function with one column is that column
}

// repeatable binds an expression that will be written out more than once.
func (b *binder) repeatable(s *scope, tree *syntax.Expr) *plan.Expr {
	e := b.expr(s, tree)
	if e.Has((*plan.Expr).IsVolatile) {
		panic(fail(tree.Pos, core.Unsupported, "a value that changes on each call is not supported here").Hintf("compute it in a subquery first"))
	}
	return e
}

func (b *binder) choice(s *scope, tree *syntax.Expr) *plan.Expr {
	defer func(before place) { s.place = before }(s.place)
	s.place.sets = false
	arms := tree.Args
	if tree.Kind == syntax.CaseOf {
		arms = arms[1:]
	}
	args := b.exprs(s, arms)
	// PostgreSQL weighs ELSE first.
	results := []*plan.Expr{args[len(args)-1]}
	for i := 0; i+1 < len(args); i += 2 {
		if tree.Kind == syntax.CaseOf {
			args[i] = b.apply(args[i].Pos, "=", []*plan.Expr{b.repeatable(s, tree.Args[0]), args[i]})
		}
		args[i], results = b.boolean(args[i]), append(results, args[i+1])
	}
	t := b.unify(results, "CASE")
	args[len(args)-1] = results[0]
	for i, result := range results[1:] {
		args[2*i+1] = result
	}
	return &plan.Expr{Op: plan.Case, Pos: tree.Pos, Type: t, Args: args}
}

func (b *binder) subquery(s *scope, tree *syntax.Expr, columns int) *plan.Query {
	q := b.closedQuery(s, tree.Query)
	if len(q.Outputs) != columns {
		panic(fail(tree.Pos, core.TypeMismatch, "the subquery has %d columns where it needs %d", len(q.Outputs), columns))
	}
	return q
}

func (b *binder) array(s *scope, tree *syntax.Expr) *plan.Expr {
	e := &plan.Expr{Op: plan.Array, Pos: tree.Pos}
	if tree.Query != nil {
		e.Query = b.subquery(s, tree, 1)
		e.Type = e.Query.Outputs[0].Type.ArrayOf()
		return e
	}
	e.Args = b.exprs(s, tree.Args)
	e.Type = b.unify(e.Args, "ARRAY").ArrayOf()
	return e
}

// in binds args[0] IN (args[1:]). A parameter or an attribute that is a list gives all its members.
func (b *binder) in(pos core.Pos, args []*plan.Expr) *plan.Expr {
	if len(args) == 2 && isOpenList(args[1]) {
		args = append(args[:1], args[1].Args...)
	}
	if len(args) == 1 {
		return plan.NewWord(core.Bool, "false")
	}
	if len(args) == 2 {
		return b.apply(pos, "=", args)
	}
	needEquality(b.unify(args, "IN"), pos)
	return b.exactly(&plan.Expr{Op: plan.In, Pos: pos, Type: boolType, Args: args})
}

func (b *binder) quantified(s *scope, tree *syntax.Expr) *plan.Expr {
	e := &plan.Expr{Op: plan.Any, Pos: tree.Pos, Type: boolType}
	if tree.Kind == syntax.All {
		e.Op = plan.All
	}
	isIn := e.Op == plan.Any && tree.Name == "="
	if tree.Query != nil {
		return b.quantifiedRows(s, tree, e, isIn)
	}
	left, list := b.expr(s, tree.Args[0]), tree.Args[1]
	if isIn && list.Kind == syntax.Array && list.Query == nil && !slices.ContainsFunc(list.Args, func(e *syntax.Expr) bool { return e.Kind == syntax.Array }) {
		if members := b.exprs(s, list.Args); !slices.ContainsFunc(members, func(e *plan.Expr) bool { return e.Type.Array }) {
			return b.in(tree.Pos, append([]*plan.Expr{left}, members...))
		}
	}
	array := b.expr(s, list)
	if isIn && (isOpenList(array) || isAttribute(array)) {
		return b.in(tree.Pos, []*plan.Expr{left, array})
	}
	if array.Type.Kind != core.Untyped && !array.Type.Array {
		panic(fail(list.Pos, core.TypeMismatch, "ANY and ALL take an array or a subquery, not %s", array.Type))
	}
	element := b.compareWith(e, tree.Name, left, array.Type.Elem())
	if array.Type.Kind == core.Untyped {
		array = b.coerce(array, element.ArrayOf())
	}
	e.Args = append(e.Args, array)
	return b.exactly(e)
}

func (b *binder) quantifiedRows(s *scope, tree *syntax.Expr, e *plan.Expr, isIn bool) *plan.Expr {
	fields := tree.Args[:1]
	if fields[0].Kind == syntax.Row {
		if fields = fields[0].Args; !isIn {
			panic(fail(tree.Pos, core.Unsupported, "a row is compared with a subquery only by IN or NOT IN"))
		}
	}
	e.Query = b.subquery(s, tree, len(fields))
	for i, field := range fields {
		b.coerceOutput(e.Query, i, b.compareWith(e, tree.Name, b.expr(s, field), e.Query.Outputs[i].Type))
	}
	return b.exactly(e)
}

// compareWith adds left to an ANY or ALL, and returns the type that its operator needs on the right.
func (b *binder) compareWith(e *plan.Expr, operator string, left *plan.Expr, right core.Type) core.Type {
	match := overload(e.Pos, operator, b.Funcs.Named(operator), []core.Type{left.Type, right})
	if match.Result() != boolType {
		panic(fail(e.Pos, core.TypeMismatch, "ANY and ALL need a comparison, not %s", operator))
	}
	e.Func, e.Args = match.Func, append(e.Args, b.coerce(left, match.Arg(0, left.Type)))
	return match.Arg(1, right)
}
