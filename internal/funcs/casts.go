package funcs

import "github.com/weir/weir/internal/core"

// Implicit reports whether a value of one type is taken for another without a cast.
func Implicit(from, to core.Type) bool {
	switch {
	case from == to || from.Kind == core.Untyped:
		return true
	case from.Array || to.Array:
		return from.Array == to.Array && Implicit(from.Elem(), to.Elem())
	case from.IsNumber() && to.IsNumber(), from.IsMoment() && to.IsMoment():
		return from.Kind <= to.Kind
	case from.IsText() && to.IsText():
		return to.Def == nil
	}
	return from.Is(core.Time) && to.Is(core.Interval)
}

// Common is the type that two branches, list entries or operands are both given.
func Common(a, b core.Type) (core.Type, bool) {
	if Implicit(b, a) {
		return a, true
	}
	return b, Implicit(a, b)
}

// Castable reports whether CAST can turn one type into another.
func Castable(from, to core.Type) bool {
	either := func(a, b core.Kind) bool { return from.Is(a) && to.Is(b) || from.Is(b) && to.Is(a) }
	switch {
	case Implicit(from, to), from.IsText(), to.IsText():
		return true
	case from.Array && to.Array:
		return Castable(from.Elem(), to.Elem())
	case from.IsNumber() && to.IsNumber(), from.IsMoment() && to.IsMoment():
		return true
	case from.Is(core.Timestamp), from.Is(core.Timestamptz), from.Is(core.Interval):
		return to.Is(core.Time)
	case from.Is(core.JSONB) && (to.IsNumber() || to.Is(core.Bool)):
		return true
	case from.Is(core.Other):
		return to.Is(core.Numeric) // money; the database refuses the rest
	case to == core.Opaque["money"]:
		return from.IsNumber()
	}
	return either(core.Int4, core.Bool) || either(core.JSON, core.JSONB)
}

// SafeCast reports whether no value can make the cast fail.
func SafeCast(from, to core.Type) bool {
	switch {
	case from == to:
		return true
	case to.IsText():
		return !from.Array && from.Kind != core.Other && from.Kind != core.Bytes && from.Kind != core.JSONB
	case from.IsInteger(), from.IsFloat():
		return Implicit(from, to)
	}
	return from.Is(core.Bool) && to.Is(core.Int4)
}

// Comparable reports whether values of the type can be compared, grouped and sorted.
// Whether an Other can is for the database to say.
func Comparable(t core.Type) bool { return t.Kind != core.JSON }
