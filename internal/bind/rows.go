package bind

import (
	"slices"
	"strings"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/syntax"
)

// This file binds whole rows, which are always made of their visible columns.

// present tells a real row of rel from the NULLs that an outer join put in its place. It is nil where there are none.
func present(rel *plan.Rel, pos core.Pos) *plan.Expr {
	if !rel.Outer {
		return nil
	}
	for i, c := range rel.Columns {
		if c.NotNull {
			return plan.NewCall("is not null", plan.NewColumn(rel, i))
		}
	}
	panic(fail(pos, core.Unsupported, "after an outer join, %q has no column that tells a missing row from a row of NULLs", rel.Name).Hintf("compute this in a subquery before the join"))
}

// wholeRow finds the entry of FROM that an alias, or alias.*, stands for, or nil.
func (s *scope) wholeRow(e *syntax.Expr) *node {
	switch {
	case e.Kind == syntax.Star && e.Qualifier != "":
		return s.qualified(e.Qualifier, e.Pos)
	case e.Kind == syntax.Column && e.Qualifier == "":
		if _, isColumn := s.resolve(e); !isColumn {
			return s.named(e.Name, e.Pos)
		}
	}
	return nil
}

var takesRows = []string{"count", "to_json", "to_jsonb", "row_to_json", "json_agg", "jsonb_agg", "array_to_json"}

// arguments binds a call's arguments. The few functions that take a whole row get one made of its visible columns.
func (b *binder) arguments(s *scope, call *syntax.Expr) []*plan.Expr {
	if len(call.Args) != 1 || !slices.Contains(takesRows, call.Name) {
		return b.exprs(s, call.Args)
	}
	arg, counts := call.Args[0], call.Name == "count"
	if counts && arg.Kind == syntax.Row && len(arg.Args) > 1 {
		row := &plan.Expr{Op: plan.Row, Pos: arg.Pos, Type: core.Other.Type()}
		for _, field := range arg.Args {
			row.Args = append(row.Args, b.key(s, field))
		}
		return []*plan.Expr{row}
	}
	if !counts && arg.Kind == syntax.Call && arg.Name == "array_agg" && len(arg.Args) == 1 && s.wholeRow(arg.Args[0]) != nil {
		// On its way to JSON, an array of rows is as good as an array of their JSON.
		rows := *arg
		rows.Args = []*syntax.Expr{syntax.NewCall("to_json", arg.Args[0])}
		return []*plan.Expr{b.expr(s, &rows)}
	}
	n := s.wholeRow(arg)
	if n == nil || n.rel == nil || n.rel.Calls != nil && len(n.rel.Columns) == 1 {
		return b.exprs(s, call.Args)
	}
	value := plan.NewWord(core.Bool, "true")
	if !counts || call.Options != nil && call.Options.Distinct {
		value = b.rowObject(n, arg.Pos, counts || strings.Contains(call.Name, "jsonb"))
	}
	if exists := present(n.rel, arg.Pos); exists != nil {
		value = &plan.Expr{Op: plan.Case, Type: value.Type, Args: []*plan.Expr{exists, value, {Op: plan.Null, Type: value.Type}}}
	}
	return []*plan.Expr{value}
}

// rowObject is a row as JSON. Plain json keeps its text, so that is put together exactly as PostgreSQL writes it.
func (b *binder) rowObject(n *node, pos core.Pos, binary bool) *plan.Expr {
	text := func(s string) *plan.Expr { return &plan.Expr{Op: plan.Value, Type: core.Text.Type(), Text: s} }
	var parts []*plan.Expr
	before := "{"
	for _, c := range columnsOf(n) {
		if b.spend(5); binary {
			parts = append(parts, text(c.name), b.reference(c, pos))
			continue
		}
		value := b.convert(b.apply(pos, "to_json", []*plan.Expr{b.reference(c, pos)}), core.Text.Type(), nil)
		parts, before = append(parts, text(before+string(core.AppendString(nil, c.name))+":"), plan.NewCall("coalesce", value, text("null"))), ","
	}
	build := "jsonb_build_object"
	if !binary {
		build, parts = "concat", append(parts, text("}"))
	}
	object := plan.NewCall(build, slices.Clip(parts[:min(len(parts), maxArgs)])...)
	for some := range slices.Chunk(parts[min(len(parts), maxArgs):], maxArgs) {
		object = plan.NewCall("||", object, plan.NewCall(build, some...))
	}
	if binary {
		return object
	}
	return b.convert(object, core.JSON.Type(), nil)
}

// rowIsNull tests each visible column of a whole row, or is nil if the subject is not one.
func (b *binder) rowIsNull(s *scope, call *syntax.Expr) *plan.Expr {
	if len(call.Args) != 1 {
		return nil
	}
	n := s.wholeRow(call.Args[0])
	if n == nil {
		return nil
	}
	var tests []*plan.Expr
	for _, c := range columnsOf(n) {
		b.spend(2)
		tests = append(tests, plan.NewCall(call.Name, b.reference(c, call.Pos)))
	}
	return plan.AllOf(tests...)
}

// rowsAsJSON is json_agg of whole rows, with the line breaks that PostgreSQL puts between rows alone.
func rowsAsJSON(call *syntax.Expr) *syntax.Expr {
	text := func(s string) *syntax.Expr { return syntax.Literal(syntax.String, s) }
	row := syntax.NewCast(syntax.NewCall("to_json", call.Args[0]), "text")
	list := *call
	list.Name, list.Args = "string_agg", []*syntax.Expr{
		syntax.NewCall("coalesce", row, text("null")),
		syntax.New(syntax.Case, syntax.NewCall("is null", row), text(", "), text(", \n ")),
	}
	return syntax.NewCast(syntax.NewCall("||", syntax.NewCall("||", text("["), &list), text("]")), "json")
}
