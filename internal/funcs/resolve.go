package funcs

import (
	"slices"

	"github.com/weir/weir/internal/core"
)

// Match is an overload that fits a call.
type Match struct {
	Func   *Func
	shared core.Type
}

// Resolve chooses an overload as PostgreSQL does: most exact matches, then most
// preferred types, then the best reading of untyped literals. Where PostgreSQL
// would call it a tie, the earlier row wins.
func Resolve(overloads []*Func, args []core.Type) (Match, bool) {
	var best Match
	var bestScore score
	for _, f := range overloads {
		if len(args) != len(f.Params) && (!f.Variadic || len(args) < len(f.Params)) {
			continue
		}
		if m, s, ok := fit(f, args); ok && (best.Func == nil || slices.Compare(s[:], bestScore[:]) > 0) {
			best, bestScore = m, s
		}
		if best.Func != nil && bestScore[exact] == len(args) {
			break
		}
	}
	return best, best.Func != nil
}

type score [3]int

const (
	exact = iota
	preferred
	literal
)

func fit(f *Func, args []core.Type) (m Match, s score, ok bool) {
	m.Func = f
	for i, arg := range args {
		p := f.Param(i)
		switch {
		case arg.Kind == core.Untyped:
			s[literal] += literalScore(f, p, i, args)
		case p.Form == Any:
			// text || any must not take an array away from the array operators.
			if arg.Array && f.IsOperator() {
				return m, s, false
			}
		case p.Form == Shared:
			if p.Type.Array && !arg.Array {
				return m, s, false
			}
			arg.Array = arg.Array && !p.Type.Array
			if m.shared, ok = Common(m.shared, arg); !ok {
				return m, s, false
			}
		case arg == p.Type:
			s[exact]++
		case !Implicit(arg, p.Type):
			return m, s, false
		case isPreferred(p.Type):
			s[preferred]++
		}
	}
	if m.shared.Kind == core.Untyped {
		m.shared = core.Text.Type()
	}
	// real = numeric is compared as double precision, though COALESCE of them is real.
	if f.Compares && f.IsOperator() && m.shared.Is(core.Float4) && slices.ContainsFunc(args, exactNumber) {
		m.shared.Kind = core.Float8
	}
	return m, s, true
}

func exactNumber(t core.Type) bool { return t.IsNumber() && !t.IsFloat() }

func literalScore(f *Func, p Param, i int, args []core.Type) int {
	switch {
	case f.IsOperator() && len(args) == 2 && f.Params[0] == f.Params[1] && (p.Form == Shared && args[1-i].Array || p.Type == args[1-i]):
		return 4 // an operator first takes a literal to be of its other operand's type
	case p.Form != Fixed:
		return 0
	case p.Type.Is(core.Text):
		return 3
	case isPreferred(p.Type):
		return 2
	}
	return 1
}

func isPreferred(t core.Type) bool {
	return t.Is(core.Float8) || t.Is(core.Text) || t.Is(core.Timestamptz) || t.Is(core.Interval)
}

// Arg is the type that the argument at position i, now of type has, must be given.
func (m Match) Arg(i int, has core.Type) core.Type {
	p := m.Func.Param(i)
	if p.Form != Any {
		return m.instance(p)
	}
	if has.Kind == core.Untyped {
		return core.Text.Type()
	}
	return has
}

// Result is the call's type.
func (m Match) Result() core.Type { return m.instance(m.Func.Result) }

func (m Match) instance(p Param) core.Type {
	if p.Form != Shared {
		return p.Type
	}
	t := m.shared
	t.Array = t.Array || p.Type.Array
	return t
}
