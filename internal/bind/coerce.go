package bind

import (
	"errors"
	"strings"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/funcs"
	"github.com/weir/weir/internal/literal"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/syntax"
)

// settle makes text of what is still untyped.
func (b *binder) settle(e *plan.Expr) *plan.Expr {
	if e.Type.Kind == core.Untyped {
		return b.coerce(e, core.Text.Type())
	}
	return e
}

// unify gives exprs their common type, in place, and returns it.
func (b *binder) unify(exprs []*plan.Expr, what string) core.Type {
	var t core.Type
	for _, e := range exprs {
		common, ok := funcs.Common(t, e.Type)
		if !ok {
			panic(fail(e.Pos, core.TypeMismatch, "%s mixes %s and %s", what, t, e.Type).Hintf("cast them to one type"))
		}
		t = common
	}
	if t.Kind == core.Untyped {
		t = core.Text.Type()
	}
	for i, e := range exprs {
		exprs[i] = b.coerce(e, t)
	}
	return t
}

// coerce gives e a type that it takes implicitly.
func (b *binder) coerce(e *plan.Expr, to core.Type) *plan.Expr {
	switch {
	case e.Type == to:
		return e
	case e.Type.Kind == core.Untyped:
		b.typeLiteral(e, to)
		return e
	}
	// PostgreSQL does not convert arrays by itself, though it does no harm to.
	return &plan.Expr{Op: plan.Cast, Implicit: !to.Array, Pos: e.Pos, Type: to, Args: []*plan.Expr{e}}
}

// convert is an explicit cast.
func (b *binder) convert(e *plan.Expr, to core.Type, modifiers []int) *plan.Expr {
	if e.Op == plan.Value && e.Type.IsInteger() && !e.Unusual && to.IsNumber() && funcs.Implicit(e.Type, to) {
		e.Type = core.Type{}
	}
	if e.Type.Kind == core.Untyped {
		b.typeLiteral(e, to)
	}
	if e.Type == to && modifiers == nil && (e.Op == plan.Value || e.Op == plan.Null) {
		return e
	}
	if !funcs.Castable(e.Type, to) || e.Type != to && namesObjects(to) {
		panic(fail(e.Pos, core.TypeMismatch, "%s cannot be cast to %s", e.Type, to))
	}
	// A cast to the same type stays, since a mask or an engine may give the value a narrower one.
	return &plan.Expr{Op: plan.Cast, Pos: e.Pos, Type: to, Args: []*plan.Expr{e}, Modifiers: modifiers}
}

// namesObjects is true of regclass and its kin, whose input would tell which hidden objects exist.
func namesObjects(t core.Type) bool {
	return t.Kind == core.Other && strings.HasPrefix(t.Def.Name, "reg")
}

func (b *binder) cast(s *scope, tree *syntax.Expr) *plan.Expr {
	to, arg := b.typeNamed(tree), tree.Args[0]
	if arg.Kind != syntax.Array || arg.Query != nil || !to.Array {
		return b.convert(b.expr(s, arg), to, tree.Type.Modifiers)
	}
	// The members of ARRAY[...]::type[] take the type one by one, so that there may be none.
	e := &plan.Expr{Op: plan.Array, Pos: arg.Pos, Type: to, Args: b.exprs(s, arg.Args)}
	for i, member := range e.Args {
		t := to
		t.Array = member.Type.Array
		e.Args[i] = b.convert(member, t, tree.Type.Modifiers)
	}
	return e
}

func (b *binder) typeNamed(cast *syntax.Expr) core.Type {
	name := cast.Type
	kind, ok := core.KindNamed(name.Name)
	t := kind.Type()
	if !ok {
		if t, ok = b.View.Type(name.Name); !ok && b.Engine == "postgres" {
			t, ok = core.Opaque[name.Name]
		}
		if !ok {
			panic(fail(cast.Pos, core.Unsupported, "there is no type %q to cast to", name.Name).
				Hintf("use text, integer, bigint, numeric, double precision, boolean, date, time, timestamp, timestamptz, interval, uuid or jsonb"))
		}
	}
	m := name.Modifiers
	switch {
	case m == nil:
	case kind == core.Numeric && len(m) <= 2 && m[0] >= 1 && m[0] <= 1000 && m[len(m)-1] >= 0 && m[len(m)-1] <= m[0]:
	case (kind == core.Varchar || kind == core.Char) && len(m) == 1 && m[0] >= 1 && m[0] <= 1<<20:
	case kind >= core.Timestamp && kind <= core.Time && len(m) == 1 && m[0] >= 0 && m[0] <= 6:
	default:
		panic(fail(cast.Pos, core.TypeMismatch, "%s does not take the modifiers %v", t, m))
	}
	t.Array = t.Array || name.Array
	return t
}

// typeLiteral reads an untyped literal, or a list of them, as a value of a type.
func (b *binder) typeLiteral(e *plan.Expr, to core.Type) {
	e.Type = to
	if e.Op == plan.Value && to.Array {
		if members, ok := literal.Elements(e.Text); ok && !isAttribute(e) {
			b.spend(len(members))
			e.Op, e.Text = plan.Array, ""
			for _, member := range members {
				e.Args = append(e.Args, &plan.Expr{Op: plan.Value, Pos: e.Pos, Text: member})
			}
		}
	}
	switch e.Op {
	case plan.Array:
		if !to.Array {
			panic(b.badLiteral(e))
		}
		for i, member := range e.Args {
			e.Args[i] = b.convert(member, to.Elem(), nil)
		}
	case plan.Value:
		text, err := literal.Canonical(to, e.Text)
		if e.Unusual = errors.Is(err, literal.ErrUnusual); e.Unusual {
			text, err = e.Text, nil
		}
		if err != nil || namesObjects(to) || !b.fitsAttribute(e, text) {
			panic(b.badLiteral(e))
		}
		e.Text = text
	}
}

var examples = map[core.Kind]string{
	core.Bool: "true", core.Date: "'2025-01-31'", core.Timestamp: "'2025-01-31 14:30'", core.Timestamptz: "'2025-01-31 14:30+01:00'",
	core.Time: "'14:30'", core.Interval: "'7 days'", core.JSON: `'{"key": "text"}'`, core.JSONB: `'{"key": "text"}'`,
}

func (b *binder) badLiteral(e *plan.Expr) *core.Error {
	if isAttribute(e) {
		return badAttribute(b.attrs[e.Attribute-1].name)
	}
	if e.Op == plan.Array {
		return fail(e.Pos, core.TypeMismatch, "a list stands where one %s is needed", e.Type)
	}
	if e.Type.Kind == core.Enum {
		var labels core.Refs
		for _, label := range e.Type.Def.Labels[:min(len(e.Type.Def.Labels), 50)] {
			labels = append(labels, core.Ref{Label: label})
		}
		return fail(e.Pos, core.TypeMismatch, "'%.60s' is not one of the allowed values", e.Text).Hintf("use one of %s", labels)
	}
	err := fail(e.Pos, core.TypeMismatch, "'%.60s' is not a valid %s", e.Text, e.Type)
	if example, ok := examples[e.Type.Kind]; ok {
		return err.Hintf("write it like %s", example)
	}
	return err
}
