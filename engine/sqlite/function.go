package sqlite

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/compute"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/funcs"
)

// All of Go's scalar functions are one to SQLite. Its first argument says which is
// meant, as "name;argument types;result type;modifiers": pg('round;numeric;numeric;', x).

// callForm is the form of such a call.
func callForm(name string, args []core.Type, result core.Type, modifiers []int) string {
	names := make([]string, len(args))
	for i, t := range args {
		names[i] = typeName(t)
	}
	form := "pg('" + name + ";" + strings.Join(names, ",") + ";" + typeName(result) + ";" + strings.Trim(fmt.Sprint(modifiers), "[]") + "'"
	if len(args) == 0 {
		return form + ")"
	}
	return form + ", {*})"
}

func typeName(t core.Type) string { return core.Type{Kind: t.Kind, Array: t.Array}.String() }

func typeNamed(name string) core.Type {
	name, array := strings.CutSuffix(name, "[]")
	kind, known := core.KindNamed(name)
	if !known {
		kind = core.Text
	}
	return core.Type{Kind: kind, Array: array}
}

// function is a call that is ready to run on SQLite's values.
type function struct {
	run  func(args []any) any
	args []any
}

func (c *conn) function(signature string) *function {
	if f := c.calls[signature]; f != nil {
		return f
	}
	signature = strings.Clone(signature)
	parts := strings.Split(signature+";;;", ";")
	call := &compute.Call{Env: &c.env, Result: typeNamed(parts[2])}
	for name := range strings.FieldsFuncSeq(parts[1], func(r rune) bool { return r == ',' }) {
		call.Types = append(call.Types, typeNamed(name))
	}
	for _, text := range strings.Fields(parts[3]) {
		n, _ := strconv.Atoi(text)
		call.Modifiers = append(call.Modifiers, n)
	}
	if c.calls == nil {
		c.calls = map[string]*function{}
	}
	c.calls[signature] = &function{run: runner(parts[0], call)}
	return c.calls[signature]
}

func runner(name string, call *compute.Call) func(args []any) any {
	switch name {
	case "array":
		return func(args []any) any { return storeArray(args) }
	case "read":
		return func(args []any) any {
			if v, ok := read(call.Result.Kind, call.Modifiers, args[0]); ok {
				return v
			}
			return args[0] // failing here could tell of a forbidden row, so it fails where it is used
		}
	}
	f, safe, wide := compute.Find(name, call.Types), funcs.SafeCast(append(call.Types, core.Type{})[0], call.Result), false
	if name != "cast" {
		match, _ := funcs.Resolve(funcs.Builtin().Named(name), call.Types)
		safe, wide = match.Func != nil && match.Func.Safe, match.Func != nil && len(match.Func.Columns) > 1
	}
	return func(args []any) any {
		if safe && call.Modifiers == nil {
			defer core.Catch(new(error)) // only a stored value that is not of its column's type can fail it
		}
		for i, v := range args {
			args[i] = load(call.Types[i], v)
		}
		call.Args = args
		result := f(call)
		if rows, _ := result.([]any); wide && rows != nil {
			return storeArray(rows) // of text and JSON, which are stored as they are
		}
		return store(call.Result, result)
	}
}
