package conformance

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/funcs"
)

var (
	// calls holds cases for the functions whose arguments cannot be just any values.
	//go:embed calls.txt
	calls string
	//go:embed queries.txt
	queries string
)

// sampled are the types that samples has columns of: their names there, and three constants each.
var sampled = map[core.Kind][4]string{
	core.Bool: {"bool", "true", "false", "true"}, core.Int2: {"int2", "7", "2", "1"}, core.Int4: {"int4", "7", "2", "1"}, core.Int8: {"int8", "7", "2", "1"},
	core.Numeric: {"numeric", "2.5", "7.125", "10"}, core.Float4: {"float4", "0.5", "2", "3"}, core.Float8: {"float8", "0.5", "2", "3"},
	core.Text: {"text", "Hello, l", "l", "x"}, core.Bytes: {"bytea", `\x6100`, `\x61`, `\x`},
	core.Date: {"date", "2024-03-31", "2023-02-28", "2025-01-01"}, core.Time: {"time", "23:30:15.5", "01:00", "12:00"},
	core.Timestamp:   {"timestamp", "2024-03-31 10:20:30.5", "2023-02-28 23:00", "2025-01-01"},
	core.Timestamptz: {"timestamptz", "2024-03-31 10:20:30.5", "2023-02-28 23:00-05", "2025-01-01"},
	core.JSONB:       {"jsonb", `{"l": [1, 2.50], "b": "x"}`, `{"b": "x"}`, "1"}, core.JSON: {"jsonb", `{"l": [1, 2], "b": "x"}`, `{"b": "x"}`, "1"},
	core.Interval: {"", "1 month 2 days 03:00:00.5", "-1 year -45 days", "36 hours"},
}

// anyTypes stand in turn for T and for any.
var anyTypes = []core.Kind{core.Int4, core.Numeric, core.Float8, core.Text, core.Date, core.Timestamp, core.Bool}

// literal is a constant for an argument.
func literal(t core.Type, position int) string {
	if t.Array {
		return "ARRAY[" + literal(t.Elem(), position) + ", NULL, " + literal(t.Elem(), position+1) + "]"
	}
	return "'" + sampled[t.Kind][1+position%3] + "'::" + t.String()
}

// variable is an argument that takes its type's samples in turn.
func variable(t core.Type, position int) string {
	column := sampled[t.Kind][0] + "_" + strconv.Itoa(position%3)
	switch turn := []string{"n % 4", "n / 4 % 4", "n / 16"}[position%3]; {
	case t.Array:
		return fmt.Sprintf("CASE %s WHEN 0 THEN ARRAY[%s, %s] WHEN 1 THEN ARRAY[]::%s WHEN 2 THEN %s END", turn, variable(t.Elem(), 0), variable(t.Elem(), 1), t, literal(t, position))
	case t.Kind == core.Interval:
		return fmt.Sprintf("CASE %s WHEN 0 THEN %s WHEN 1 THEN %s WHEN 2 THEN %s END", turn, literal(t, 0), literal(t, 1), literal(t, 2))
	case t.Kind == core.JSON:
		return column + "::json"
	}
	return column
}

// spell writes a call as callers do.
func spell(fn *funcs.Func, args []string) string {
	switch form := emit.PostgresForms[fn.Name]; {
	case form != "":
		for i, arg := range args {
			form = strings.ReplaceAll(form, "{"+strconv.Itoa(i)+"}", "("+arg+")")
		}
		return strings.ReplaceAll(form, "{*}", strings.Join(args, ", "))
	case fn.IsOperator() && len(args) == 1:
		return "(" + fn.Name + " (" + args[0] + "))"
	case fn.IsOperator():
		return "((" + args[0] + ") " + fn.Name + " (" + args[1] + "))"
	case fn.Name == "extract":
		return "extract(" + args[0] + " FROM " + args[1] + ")"
	case fn.Name == "overlaps":
		return "((" + args[0] + ", " + args[1] + ") OVERLAPS (" + args[2] + ", " + args[3] + "))"
	case fn.Class == funcs.Ordered:
		last := len(args) - 1
		return fn.Name + "(" + strings.Join(args[:last], ", ") + ") WITHIN GROUP (ORDER BY " + args[last] + ")"
	case fn.Name == "count" && len(args) == 0:
		return "count(*)"
	}
	return fn.Name + "(" + strings.Join(args, ", ") + ")"
}

// sections reads lines of "name := text", each under the last "# title".
func sections(text string, visit func(title, name, text string)) {
	title := ""
	for line := range strings.Lines(text) {
		if name, text, ok := strings.Cut(strings.TrimSpace(line), " := "); ok {
			visit(title, name, text)
		} else if heading, ok := strings.CutPrefix(line, "# "); ok {
			title = strings.TrimSpace(heading)
		}
	}
}

// functions checks each row of the function table.
func (s *suite) functions(t *testing.T) {
	checkers := []*checker{s.checker(t, zones[0]), s.checker(t, zones[1])}
	var replaced []string
	sections(calls, func(title, name, expr string) {
		if title == "Instead" {
			replaced = append(replaced, name)
		}
		group := funcs.Builtin().Named(name)[0].Group
		for _, c := range checkers[:1+min(strings.Count(expr, "timestamptz"), 1)] {
			if strings.HasPrefix(expr, "SELECT ") {
				c.check(group, name, expr)
			} else {
				c.checkRows(group, name, "SELECT n, "+expr+" FROM {rows}")
			}
		}
	})
	for _, fn := range funcs.Builtin().All {
		if fn.Internal || fn.Engine != "" || slices.Contains(replaced, fn.Name) {
			continue
		}
		eachInstance(fn, func(unit string, types []core.Type) {
			zoned := fn.Result.Type.Kind == core.Timestamptz || slices.Contains(types, core.Timestamptz.Type())
			if checkers[0].function(fn, unit, types); zoned {
				checkers[1].function(fn, unit, types)
			}
		})
	}
}

// eachInstance gives a function its argument types, once for each unit and for each type that T stands for.
func eachInstance(fn *funcs.Func, visit func(unit string, types []core.Type)) {
	params, units, kinds := fn.Params, []string{""}, anyTypes[:1]
	if len(params) > 0 && params[0].Form == funcs.Unit {
		params, units = params[1:], fn.Units()
	}
	if fn.Variadic {
		params = append(slices.Clip(params), params[len(params)-1])
	}
	if slices.ContainsFunc(params, func(p funcs.Param) bool { return p.Form != funcs.Fixed }) {
		kinds = anyTypes
	}
	for _, unit := range units {
		for _, kind := range kinds {
			types := make([]core.Type, len(params))
			for i, p := range params {
				if types[i] = p.Type; p.Form != funcs.Fixed {
					types[i].Kind = kind
				}
			}
			if kind != core.Bool || fn.Name != "min" && fn.Name != "max" { // PostgreSQL has neither
				visit(unit, types)
			}
		}
	}
}

// function calls fn with columns, with constants after a column, and with constants alone.
func (c *checker) function(fn *funcs.Func, unit string, types []core.Type) {
	call := func(variables int) string {
		var args []string
		if unit != "" {
			args = append(args, "'"+unit+"'")
		}
		for i, t := range types {
			if i < variables {
				args = append(args, variable(t, i))
			} else {
				args = append(args, literal(t, i))
			}
		}
		return spell(fn, args)
	}
	group, name, all := fn.Group, fn.Name, len(types)
	if unit != "" { // not every type has every field
		if _, err := c.expected("SELECT " + call(0)); err != nil {
			return
		}
	}
	switch fn.Class {
	case funcs.Scalar:
		if all > 0 {
			c.checkRows(group, name, "SELECT n, "+call(all)+" FROM {rows}")
		}
		if all > 1 {
			c.checkRows(group, name, "SELECT n, "+call(1)+" FROM {rows}")
		}
		if unit == "" || unit == "day" {
			c.check(group, name, "SELECT "+call(0))
		}
	case funcs.Set:
		c.checkRows(group, name, "SELECT n, f.* FROM {rows}, "+call(all)+" f")
		c.check(group, name, "SELECT * FROM "+call(0)+" WITH ORDINALITY f")
	case funcs.Window:
		c.checkRows(group, name, "SELECT n, "+call(1)+" OVER (PARTITION BY n / 8 ORDER BY n) FROM {rows}")
	default:
		// Over all of a type's samples, one of them, and none.
		c.checkRows(group, name, "SELECT (n + n / 8) % 7, "+call(all)+" FROM {rows} GROUP BY 1")
		c.checkRows(group, name, "SELECT n, "+call(all)+" FROM {rows} GROUP BY n")
		c.check(group, name, "SELECT "+call(all)+" FROM samples WHERE n < 0")
		if fn.Class == funcs.Aggregate {
			c.checkRows(group, name, "SELECT n, "+call(all)+" FILTER (WHERE n % 5 > 0) OVER (PARTITION BY n / 16 ORDER BY n ROWS 3 PRECEDING) FROM {rows}")
		}
	}
}

// casts checks each pair of types, and that text reads back as what it was written from.
func (s *suite) casts(t *testing.T) {
	for _, zone := range zones {
		c := s.checker(t, zone)
		for from := range sampled {
			for to := range sampled {
				a, b := from.Type(), to.Type()
				if from == to || !funcs.Castable(a, b) || zone != zones[0] && from != core.Timestamptz && to != core.Timestamptz {
					continue
				}
				name := "cast to " + to.String()
				if c.checkRows("Types", name, fmt.Sprintf("SELECT n, (%s)::%s FROM {rows}", variable(a, 0), b)); from == core.Text {
					c.checkRows("Types", name, fmt.Sprintf("SELECT n, (%s)::text::%s FROM {rows}", variable(b, 0), b))
				} else {
					c.check("Types", name, fmt.Sprintf("SELECT (%s)::%s", literal(a, 0), b))
				}
			}
		}
	}
}

// queries checks the clauses of SELECT.
func (s *suite) queries(t *testing.T) {
	sections(queries, s.checker(t, zones[0]).check)
}
