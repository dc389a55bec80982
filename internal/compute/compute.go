// Package compute works out rows of the function table in Go, as PostgreSQL does,
// for an embedded database to call.
//
// A value is nil, bool, int64, float64, decimal.Decimal, string (text, uuid, enum and
// JSON), []byte, time.Time in UTC (a date, a timestamp's wall time, or an instant),
// time.Duration (a time of day), literal.Interval, or []any (an array of one dimension).
// A function fails by a panic with a *core.Error, for core.Catch.
package compute

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/sqlstate"
)

// Env is what the calls of one statement share. It is not safe for concurrent use.
type Env struct {
	Zone *time.Location
	Now  time.Time

	regexps map[[2]string]*regexp.Regexp
}

// Call is one call of a function.
type Call struct {
	*Env
	Args      []any
	Types     []core.Type // of Args
	Result    core.Type
	Modifiers []int // of a cast
}

// Func gives a call's value. One that returns rows gives them as an array, each row of several columns an array too.
type Func func(c *Call) any

// table holds functions under "name(shape, shape)", "name(shape, ...)" or "name". They get no NULLs, unless they are lenient.
var table = map[string]Func{}

// lenient are the functions that see their NULL arguments.
var lenient = []string{
	"concat", "concat_ws", "format", "greatest", "least", "||(array, ...)", "||(any, array)", "array_position", "array_positions",
	"array_remove", "array_replace", "array_to_string", "string_to_array", "string_to_table",
	"json_build_object", "jsonb_build_object", "json_build_array", "jsonb_build_array",
}

func init() {
	for _, part := range []map[string]Func{numberFuncs, textFuncs, patternFuncs, timeFuncs, arrayFuncs, jsonFuncs} {
		maps.Copy(table, part)
	}
	table["cast"] = func(c *Call) any { return c.cast(c.Args[0], c.Types[0], c.Result) }
}

// Find looks up a function of the function table, or "cast", for arguments of these types. It is nil if there is none.
func Find(name string, args []core.Type) Func {
	shapes := make([]string, len(args))
	for i, t := range args {
		shapes[i] = shape(t)
	}
	keys := []string{name + "(" + strings.Join(shapes, ", ") + ")"}
	if len(args) > 0 {
		keys = append(keys, name+"("+shapes[0]+", ...)", name+"(any, "+shapes[len(args)-1]+")")
	}
	for _, key := range append(keys, name) {
		f := table[key]
		switch {
		case f == nil:
		case slices.Contains(lenient, key):
			return f
		default:
			return func(c *Call) any {
				if slices.ContainsFunc(c.Args, isNull) {
					return nil
				}
				return f(c)
			}
		}
	}
	return nil
}

func isNull(v any) bool { return v == nil }

func shape(t core.Type) string {
	switch {
	case t.Array:
		return "array"
	case t.IsInteger():
		return "int"
	case t.IsFloat():
		return "float"
	case t.IsText():
		return "text"
	case t.Is(core.Timestamptz):
		return "timestamp"
	case t.Is(core.JSONB):
		return "json"
	}
	return t.Kind.String()
}

func (c *Call) int(i int) int64     { return c.Args[i].(int64) }
func (c *Call) float(i int) float64 { return c.Args[i].(float64) }
func (c *Call) text(i int) string   { return c.Args[i].(string) }

// optional is an argument that may be left out.
func optional[T any](c *Call, i int, otherwise T) T {
	if i < len(c.Args) {
		return c.Args[i].(T)
	}
	return otherwise
}

func of1[A, R any](f func(A) R) Func { return func(c *Call) any { return f(c.Args[0].(A)) } }

func of2[A, B, R any](f func(A, B) R) Func {
	return func(c *Call) any { return f(c.Args[0].(A), c.Args[1].(B)) }
}

// The SQLSTATEs of the failures here.
const (
	outOfRange      = "22003"
	badMoment       = "22007"
	momentRange     = "22008"
	negativeLength  = "22011"
	divisionByZero  = "22012"
	intervalRange   = "22015"
	badLogarithm    = "2201E"
	badPower        = "2201F"
	badEncoding     = "22021"
	badArgument     = "22023"
	misplacedEscape = "22025"
	badText         = "22P02"
	tooLarge        = "54000"
)

// MaxSize bounds one value, in bytes or in elements.
const MaxSize = 32 << 20

// need fails unless a condition holds.
func need(condition bool, state string) {
	if !condition {
		panic(sqlstate.Error(state, nil))
	}
}

// lacks is a refusal that depends on a value. It must not quote the value, which may be a row's.
func lacks(what string) *core.Error {
	return core.Errorf(core.Unsupported, "%s is not supported on this database", what)
}
