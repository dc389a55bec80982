package sqlite

import (
	"strings"

	"github.com/weir/weir/internal/compute"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/funcs"
	"github.com/weir/weir/internal/sqlstate"
)

// callForm is the form of a call into Go. All of Go's scalar functions are one to SQLite,
// whose first argument says which is meant: pg('round;numeric;numeric;', x).
func callForm(name string, args []core.Type, result core.Type, modifiers []int) string {
	form := "pg('" + compute.Signature(name, args, result, modifiers) + "'"
	if len(args) == 0 {
		return form + ")"
	}
	return form + ", {*})"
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
	name, call := compute.ParseSignature(signature)
	call.Env = &c.env
	if c.calls == nil {
		c.calls = map[string]*function{}
	}
	c.calls[signature] = &function{run: runner(name, call)}
	return c.calls[signature]
}

func runner(name string, call *compute.Call) func(args []any) any {
	switch name {
	case "array":
		return func(args []any) any { return storeArray(args) }
	case "fail":
		return func([]any) any { panic(sqlstate.Error("22P02", nil)) }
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
