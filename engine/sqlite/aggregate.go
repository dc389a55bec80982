package sqlite

import (
	"slices"

	"github.com/shopspring/decimal"

	"github.com/weir/weir/internal/compute"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/literal"
)

// An accumulator is an aggregate over one group, or over a frame that rows enter and leave in order.
type accumulator interface {
	add(v any)
	remove(v any)
	value() any
}

var aggregates = []struct {
	name  string
	start func() accumulator
}{
	{"pg_sum", func() accumulator { return &sum{of: core.Numeric.Type()} }},
	{"pg_sum_interval", func() accumulator { return &sum{of: core.Interval.Type()} }},
	{"pg_array_agg", collect(func(all []any) any { return storeArray(all) })},
	{"pg_texts", collect(known(func(all []any) any { return storeArray(all) }))},
	{"pg_var_pop", collect(known(variance(0)))},
	{"pg_var_samp", collect(known(variance(1)))},
	{"pg_bit_and", collect(known(bits(func(a, b int64) int64 { return a & b })))},
	{"pg_bit_or", collect(known(bits(func(a, b int64) int64 { return a | b })))},
	{"pg_only", func() accumulator { return &only{} }},
}

// known leaves out NULLs, and is NULL of no values.
func known(f func(all []any) any) func(all []any) any {
	return func(all []any) any {
		if all = slices.DeleteFunc(slices.Clone(all), func(v any) bool { return v == nil }); len(all) == 0 {
			return nil
		}
		return f(all)
	}
}

// sum is exact.
type sum struct {
	of       core.Type
	count    int
	number   decimal.Decimal
	interval literal.Interval
}

func (s *sum) add(v any) {
	switch v := load(s.of, v).(type) {
	case decimal.Decimal:
		s.count, s.number = s.count+1, s.number.Add(v)
	case literal.Interval:
		s.count, s.interval = s.count+1, compute.AddIntervals(s.interval, v)
	}
}

func (s *sum) remove(v any) {
	switch v := load(s.of, v).(type) {
	case decimal.Decimal:
		s.count, s.number = s.count-1, s.number.Sub(v)
	case literal.Interval:
		s.count, s.interval = s.count-1, compute.AddIntervals(s.interval, compute.Negate(v))
	}
}

func (s *sum) value() any {
	switch {
	case s.count == 0:
		return nil
	case s.of.Kind == core.Interval:
		return store(s.of, s.interval)
	}
	return store(s.of, s.number)
}

// collection keeps its values, for a function of them all.
type collection struct {
	values []any
	size   int
	finish func(all []any) any
}

func collect(finish func(all []any) any) func() accumulator {
	return func() accumulator { return &collection{finish: finish} }
}

func sizeOf(v any) int {
	text, _ := v.(string)
	return len(text) + 8
}

func (c *collection) add(v any) {
	c.values, c.size = append(c.values, v), c.size+sizeOf(v)
	check(c.size <= 2*maxValueSize, "54000")
}

func (c *collection) remove(v any) { c.values, c.size = c.values[1:], c.size-sizeOf(v) }

func (c *collection) value() any {
	if len(c.values) == 0 {
		return nil
	}
	return c.finish(c.values)
}

// variance divides by the count less lost. It is exactly zero for equal values.
func variance(lost int) func(all []any) any {
	return func(all []any) any {
		if len(all) == lost {
			return nil
		}
		var mean, squares float64
		for i, v := range all {
			x := load(core.Float8.Type(), v).(float64)
			step := x - mean
			mean += step / float64(i+1)
			squares += step * (x - mean)
		}
		return squares / float64(len(all)-lost)
	}
}

func bits(combine func(a, b int64) int64) func(all []any) any {
	return func(all []any) any {
		result := load(core.Int8.Type(), all[0]).(int64)
		for _, v := range all {
			result = combine(result, load(core.Int8.Type(), v).(int64))
		}
		return result
	}
}

// only is the value of a subquery. SQLite would take the first of several rows.
type only struct {
	seen bool
	v    any
}

func (o *only) add(v any) {
	check(!o.seen, "21000")
	o.seen, o.v = true, v
}

func (o *only) remove(any) {}

func (o *only) value() any { return o.v }
