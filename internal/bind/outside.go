package bind

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/syntax"
)

// This file binds the values that come from outside a query's text: its
// parameters, and the attributes of its caller.

// Constant writes a Go value as a literal, or a slice as an Array of them.
func Constant(value any) (*syntax.Expr, bool) {
	switch v := value.(type) {
	case nil:
		return syntax.New(syntax.Null), true
	case string:
		return syntax.Literal(syntax.String, v), true
	case json.Number:
		return syntax.Literal(syntax.Number, string(v)), true
	case json.RawMessage:
		return Constant(string(v))
	case time.Time:
		return Constant(v.Format("2006-01-02 15:04:05.999999Z07:00"))
	}
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return syntax.Literal(syntax.Number, strconv.FormatInt(v.Int(), 10)), true
	case v.CanUint():
		return syntax.Literal(syntax.Number, strconv.FormatUint(v.Uint(), 10)), true
	case v.CanFloat():
		// A float this large has already lost the digits of the integer that it came from.
		return syntax.Literal(syntax.Number, strconv.FormatFloat(v.Float(), 'f', -1, v.Type().Bits())), math.Abs(v.Float()) < 1<<53
	case v.Kind() == reflect.Bool:
		return syntax.Literal(syntax.Bool, strconv.FormatBool(v.Bool())), true
	case v.Kind() == reflect.String:
		return Constant(v.String())
	case v.Kind() == reflect.Slice:
		list := syntax.New(syntax.Array)
		for i := range v.Len() {
			member, ok := Constant(v.Index(i).Interface())
			if !ok || member.Kind == syntax.Array {
				return nil, false
			}
			list.Args = append(list.Args, member)
		}
		return list, true
	}
	if v, ok := value.(fmt.Stringer); ok { // such as a UUID
		return Constant(v.String())
	}
	return nil, false
}

// isOpenList reports whether e is a list from outside whose members have yet to take a type.
func isOpenList(e *plan.Expr) bool { return e.Op == plan.Array && e.Type.Kind == core.Untyped }

func (b *binder) parameter(s *scope, call *syntax.Expr) *plan.Expr {
	name := constantArg(call, 0, 1)
	value, given := b.Params[name]
	if !given {
		panic(fail(call.Pos, core.InvalidRequest, "the parameter %q has no value", name))
	}
	tree, ok := Constant(value)
	if !ok {
		panic(fail(call.Pos, core.InvalidRequest, "the parameter %q must be text, an exact number, a boolean, null or a list of them", name))
	}
	if tree.Pos = call.Pos; tree.Kind == syntax.Array {
		return &plan.Expr{Op: plan.Array, Pos: call.Pos, Args: b.exprs(s, tree.Args)}
	}
	return b.expr(s, tree)
}

// attribute is where a value came from, and how the caller wrote it.
type attribute struct {
	name string
	kind syntax.Kind
}

func isAttribute(e *plan.Expr) bool { return e.Attribute > 0 }

func badAttribute(name string) *core.Error {
	return core.Errorf(core.Forbidden, "the caller's attribute %q does not have the type that the role's rule needs", name)
}

// attribute binds caller.NAME. It is untyped even if it is a number, so that it takes its column's own type.
func (b *binder) attribute(name string) *plan.Expr {
	if b.Trial {
		return b.noteAttribute(&plan.Expr{Op: plan.Null}, name, syntax.Null)
	}
	value := b.Caller.Attrs[name]
	switch {
	case value == nil && name == "id" && b.Caller.ID != "":
		value = b.Caller.ID
	case value == nil && name == "role" && b.Caller.Role != "":
		value = b.Caller.Role
	case value == nil:
		panic(core.Errorf(core.Forbidden, "the caller has no attribute %q, which the role's rule needs", name))
	}
	tree, ok := Constant(value)
	if !ok {
		panic(badAttribute(name))
	}
	return b.attributeValue(name, tree)
}

func (b *binder) attributeValue(name string, tree *syntax.Expr) *plan.Expr {
	if tree.Kind == syntax.Null || !storable(tree.Name) {
		panic(badAttribute(name))
	}
	e := b.Arena.Expr(plan.Expr{Op: plan.Value, Text: tree.Name})
	if tree.Kind == syntax.Array {
		e.Op = plan.Array
	}
	for _, member := range tree.Args {
		e.Args = append(e.Args, b.attributeValue(name, member))
	}
	return b.noteAttribute(e, name, tree.Kind)
}

func (b *binder) noteAttribute(e *plan.Expr, name string, kind syntax.Kind) *plan.Expr {
	b.attrs = append(b.attrs, attribute{name, kind})
	e.Attribute = int32(len(b.attrs))
	return e
}

// fitsAttribute is stricter than a literal's own check: " 3" and "03" are not tenant 3, and 1 is not true.
func (b *binder) fitsAttribute(e *plan.Expr, canonical string) bool {
	switch {
	case !isAttribute(e):
		return true
	case e.Type.Array, b.attrs[e.Attribute-1].kind == syntax.Bool && e.Type != boolType:
		return false
	case e.Type.IsInteger(), e.Type == boolType:
		return canonical == e.Text
	}
	return !e.Unusual || e.Type.Kind == core.Other
}

// exactly makes a comparison with an attribute hold byte for byte, whatever the
// column's collation. The plain comparison stays beside it, for the index.
func (b *binder) exactly(e *plan.Expr) *plan.Expr {
	if len(b.attrs) == 0 || e.Op == plan.All || e.Func != nil && e.Func.Name != "=" && e.Func.Name != "<>" && e.Func.Name != "is distinct from" {
		return e
	}
	if e.Query != nil {
		return b.exactlyAmongRows(e)
	}
	if !e.Args[0].Type.IsText() || !slices.ContainsFunc(e.Args, isAttribute) || !slices.ContainsFunc(e.Args, isLoose) {
		return e
	}
	if e.Op == plan.Any {
		panic(inexact())
	}
	same := &plan.Expr{Op: plan.Or, Type: boolType}
	for _, other := range e.Args[1:] {
		same.Args = append(same.Args, sameBytes(e.Args[0], other))
	}
	if e.Op == plan.Call && e.Func.Name != "=" {
		return &plan.Expr{Op: plan.Or, Type: boolType, Args: []*plan.Expr{e, {Op: plan.Not, Type: boolType, Args: same.Args}}}
	}
	return plan.AllOf(e, same)
}

func (b *binder) exactlyAmongRows(e *plan.Expr) *plan.Expr {
	for i, arg := range e.Args {
		q, out := e.Query, e.Query.Outputs[i].Expr
		if !isAttribute(arg) || !arg.Type.IsText() || out != nil && !isLoose(out) {
			continue
		}
		if !q.IsPlain() || e.Func.Name != "=" {
			panic(inexact())
		}
		q.Where = plan.AllOf(q.Where, sameBytes(arg, out))
	}
	return e
}

func inexact() *core.Error {
	return core.Errorf(core.Unsupported, "an attribute cannot be compared exactly in this form").Hintf("write EXISTS (SELECT ... WHERE column = caller.NAME)")
}

func isLoose(e *plan.Expr) bool {
	return e.Has(func(e *plan.Expr) bool {
		return e.Query != nil || e.Op == plan.Column && (e.Rel.Table == nil || e.Rel.Columns[e.Col].Loose)
	})
}

func sameBytes(a, b *plan.Expr) *plan.Expr {
	asText := func(e *plan.Expr) *plan.Expr {
		if e = clone(e); e.Op == plan.Value {
			e.Type = core.Text.Type()
		}
		return e
	}
	return plan.NewCall("same bytes", asText(a), asText(b))
}
