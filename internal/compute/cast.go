package compute

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/literal"
)

func (c *Call) cast(v any, from, to core.Type) any {
	switch {
	case v == nil:
		return nil
	case from.Array && to.Array:
		return mapped(v.([]any), func(element any) any { return c.cast(element, from.Elem(), to.Elem()) })
	case from.Is(core.Char) && !to.Is(core.Char):
		return c.cast(strings.TrimRight(v.(string), " "), core.Text.Type(), to)
	case from == to:
	case to.IsText():
		v = c.Text(from, v)
	case from.Is(core.JSONB) && to.IsNumber():
		v = convertNumber(c.Parse(core.Numeric.Type(), v.(string)), core.Numeric, to.Kind)
	case from.Is(core.JSONB) && to.Is(core.Bool):
		need(v == "true" || v == "false", badArgument)
		v = v == "true"
	case from.IsText(), from.Is(core.JSON), from.Is(core.JSONB), from.Is(core.Other):
		v = c.Parse(to, v.(string))
	case to.Is(core.Bool):
		v = v != int64(0)
	case from.Is(core.Bool):
		v = bit(v.(bool))
	case to.IsNumber():
		v = convertNumber(v, from.Kind, to.Kind)
	default:
		v = c.convertMoment(v, from.Kind, to.Kind)
	}
	if c.Modifiers == nil {
		return v
	}
	return modify(v, to.Kind, c.Modifiers)
}

func convertNumber(v any, from, to core.Kind) any {
	var exact decimal.Decimal
	switch v := v.(type) {
	case int64:
		if to <= core.Int8 {
			return fitInteger(v, to)
		}
		exact = decimal.NewFromInt(v)
	case decimal.Decimal:
		exact = v
	case float64:
		switch {
		case to >= core.Float4:
			return fitFloat(v, to)
		case to <= core.Int8:
			need(math.Abs(v) < 1<<63, outOfRange)
			return fitInteger(int64(math.RoundToEven(v)), to)
		}
		need(!math.IsInf(v, 0), outOfRange)
		digits := map[core.Kind]int{core.Float4: 6, core.Float8: 15}[from]
		return trimScale(decimal.RequireFromString(strconv.FormatFloat(v, 'g', digits, 64)))
	}
	switch {
	case to == core.Numeric:
		return exact
	case to <= core.Int8:
		whole := exact.Round(0).BigInt()
		need(whole.IsInt64(), outOfRange)
		return fitInteger(whole.Int64(), to)
	}
	f, err := strconv.ParseFloat(exact.String(), 32<<(to-core.Float4))
	need(err == nil, outOfRange)
	return f
}

func fitInteger(n int64, kind core.Kind) int64 {
	need(n == wrapInteger(n, kind), outOfRange)
	return n
}

// wrapInteger keeps the bits that the type has.
func wrapInteger(n int64, kind core.Kind) int64 {
	spare := 64 - 16<<(kind-core.Int2)
	return n << spare >> spare
}

func fitFloat(f float64, kind core.Kind) float64 {
	if kind == core.Float4 {
		f = float64(float32(f))
	}
	need(!math.IsInf(f, 0) && !math.IsNaN(f), outOfRange)
	return f
}

func (e *Env) convertMoment(v any, from, to core.Kind) any {
	switch v := v.(type) {
	case time.Duration:
		return literal.Interval{Micros: v.Microseconds()}
	case literal.Interval:
		return time.Duration(floorMod(v.Micros, microsInDay)) * time.Microsecond
	}
	t := v.(time.Time)
	if from == core.Timestamptz {
		t = wall(t, e.Zone)
	}
	switch to {
	case core.Date:
		return t.Add(-clock(t))
	case core.Time:
		return clock(t)
	case core.Timestamptz:
		return instant(t, e.Zone)
	}
	return t
}

// modify applies a type's length, or its precision and scale.
func modify(v any, kind core.Kind, modifiers []int) any {
	n := modifiers[0]
	switch v := v.(type) {
	case decimal.Decimal:
		places := 0
		if len(modifiers) == 2 {
			places = modifiers[1]
		}
		v = v.Round(int32(places))
		need(v.Abs().LessThan(decimal.New(1, int32(n-places))), outOfRange)
		return v
	case string:
		if kind == core.Char {
			return pad(v, int64(n), " ", false)
		}
		return left(v, int64(n))
	case time.Time:
		return v.Round(time.Second / time.Duration(math.Pow10(n)))
	}
	return v.(time.Duration).Round(time.Second / time.Duration(math.Pow10(n)))
}
