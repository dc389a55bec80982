package compute

import (
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

// maxSeries is the binder's bound on generate_series.
const maxSeries = 1_000_000

var arrayFuncs = map[string]Func{
	"subscript(array, int)": of2(func(a []any, i int64) any {
		if i < 1 || i > int64(len(a)) {
			return nil
		}
		return a[i-1]
	}),
	"slice": func(c *Call) any {
		a := c.array(0)
		last := max(min(c.int(2), int64(len(a))), 0)
		return a[min(max(c.int(1)-1, 0), last):last]
	},
	"||(array, ...)":   join,
	"||(any, array)":   join,
	"@>(array, array)": of2(func(a, b []any) bool { return !slices.ContainsFunc(b, func(v any) bool { return !has(a, v) }) }),
	"&&":               of2(func(a, b []any) bool { return slices.ContainsFunc(b, func(v any) bool { return has(a, v) }) }),
	"cardinality":      of1(func(a []any) int64 { return int64(len(a)) }),
	"unnest":           of1(func(a []any) []any { return a }),
	"array_positions":  overArray(func(c *Call) any { return positions(c, 1) }),
	"array_position": overArray(func(c *Call) any {
		if len(c.array(0)) == 0 || c.Args[1] == nil && !slices.ContainsFunc(c.array(0), isNull) {
			return nil
		}
		need(len(c.Args) < 3 || c.Args[2] != nil, badArgument)
		return append(positions(c, optional(c, 2, int64(1))), nil)[0]
	}),
	"array_remove": overArray(func(c *Call) any {
		return slices.DeleteFunc(slices.Clone(c.array(0)), func(v any) bool { return same(v, c.Args[1]) })
	}),
	"array_replace": overArray(func(c *Call) any {
		return mapped(c.array(0), func(v any) any {
			if same(v, c.Args[1]) {
				return c.Args[2]
			}
			return v
		})
	}),
	"array_to_string": overArray(func(c *Call) any {
		var texts []string
		for _, v := range c.array(0) {
			if v != nil {
				texts = append(texts, c.output(c.Types[0].Elem(), v))
			} else if len(c.Args) == 3 && c.Args[2] != nil {
				texts = append(texts, c.text(2))
			}
		}
		if c.Args[1] == nil {
			return nil
		}
		need(len(texts)*len(c.text(1)) <= MaxSize, tooLarge)
		return strings.Join(texts, c.text(1))
	}),
	"string_to_array": overArray(splitText),
	"string_to_table": overArray(splitText),
	"generate_subscripts": of2(func(a []any, dimension int64) (all []any) {
		for i := range int64(len(a)) * bit(dimension == 1) {
			all = append(all, i+1)
		}
		return all
	}),
	"generate_series": series,
	"width_bucket(any, array)": of2(func(v any, bounds []any) (bucket int64) {
		need(!slices.ContainsFunc(bounds, isNull), badArgument)
		for bucket < int64(len(bounds)) && Compare(v, bounds[bucket]) >= 0 {
			bucket++
		}
		return bucket
	}),
}

func (c *Call) array(i int) []any { return c.Args[i].([]any) }

// overArray is NULL where the first argument is.
func overArray(f Func) Func {
	return func(c *Call) any {
		if c.Args[0] == nil {
			return nil
		}
		return f(c)
	}
}

func has(a []any, v any) bool {
	return v != nil && slices.ContainsFunc(a, func(element any) bool { return same(element, v) })
}

func join(c *Call) (joined any) {
	all := []any{}
	for i, v := range c.Args {
		if !c.Types[i].Array {
			v = []any{v}
		}
		if v != nil {
			all = append(all, v.([]any)...)
			joined = all
		}
	}
	return joined
}

func positions(c *Call, from int64) (found []any) {
	for i, v := range c.array(0) {
		if int64(i+1) >= from && same(v, c.Args[1]) {
			found = append(found, int64(i+1))
		}
	}
	return found
}

func splitText(c *Call) any {
	fields := strings.Split(c.text(0), "")
	if c.Args[1] != nil && c.text(0) != "" {
		fields = split(c.text(0), c.text(1))
	}
	return mapped(fields, func(field string) any {
		if len(c.Args) == 3 && c.Args[2] == field {
			return nil
		}
		return field
	})
}

func series(c *Call) any {
	var next func(v any) any
	var direction int
	switch c.Args[0].(type) {
	case int64:
		step := optional(c, 2, int64(1))
		direction, next = Compare(step, int64(0)), func(v any) any { return v.(int64) + step }
	case decimal.Decimal:
		step := optional(c, 2, decimal.NewFromInt(1))
		direction, next = step.Sign(), func(v any) any { return v.(decimal.Decimal).Add(step) }
	default:
		direction, next = Compare(c.Args[2], interval{}), func(v any) any { return c.add(v.(time.Time), c.Args[2].(interval)) }
	}
	need(direction != 0, badArgument)
	var all []any
	for v := c.Args[0]; Compare(v, c.Args[1]) != direction; v = next(v) {
		all = append(all, v)
		need(len(all) <= maxSeries+maxSeries/10, tooLarge)
	}
	return all
}
