package duckdb

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/funcs"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
)

// A decimal of DuckDB's has 38 digits, and a scale that is fixed before any row is read.
// Left to itself, DuckDB divides in floats, and rounds silently where two scales meet.
// So each decimal's scale is worked out here, and spelled out in the SQL.
const (
	maxDigits    = 38
	inexactScale = 16 // of a quotient, a root, or a decimal made from text or a float
	maxScale     = 20 // beyond which a product is rounded
)

type scales struct {
	known   map[*plan.Expr]int
	outputs map[output]int
}

type output struct {
	query *plan.Query
	col   int
}

func fixScales(root *plan.Query) *core.Error {
	s := scales{map[*plan.Expr]int{}, map[output]int{}}
	root.EachQuery(func(q *plan.Query) {
		for _, cte := range q.With {
			for i, out := range cte.Query.Outputs {
				if cte.Recursive && out.Type.Kind == core.Numeric {
					s.outputs[output{cte.Query, i}] = inexactScale // its scale may grow with each step
				}
			}
		}
	})
	root.EachQuery(func(q *plan.Query) {
		q.EachExpr(func(e *plan.Expr) { s.of(e) })
		for i, out := range q.Outputs {
			if out.Type.Kind == core.Numeric && !q.IsSelect() {
				s.unite(s.output(q, i), q.Origins(i)...)
			}
		}
	})
	return nil
}

func (s scales) output(q *plan.Query, col int) int {
	scale, known := s.outputs[output{q, col}]
	if !known {
		scale = s.widest(q.Origins(col))
		s.outputs[output{q, col}] = scale
	}
	return scale
}

func (s scales) widest(exprs []*plan.Expr) (scale int) {
	for _, e := range exprs {
		scale = max(scale, s.of(e))
	}
	return scale
}

// unite casts each decimal that has another scale.
func (s scales) unite(scale int, exprs ...*plan.Expr) {
	for _, e := range exprs {
		if e.Type.Kind == core.Numeric && s.of(e) != scale {
			inner := new(*e)
			s.known[inner] = s.known[e]
			*e = *emit.Formed(typed("{0}"), e.Type, inner)
			e.Modifiers, s.known[e] = []int{maxDigits, scale}, scale
		}
	}
}

func (s scales) match(exprs ...*plan.Expr) { s.unite(s.widest(exprs), exprs...) }

// of gives an expression's scale, which is 0 unless it is a decimal, and fixes it and its parts to theirs.
func (s scales) of(e *plan.Expr) int {
	scale, known := s.known[e]
	if known {
		return scale
	}
	e.EachChild(func(child *plan.Expr) { s.of(child) })
	width := maxDigits
	switch scale = s.widest(e.Args); e.Op {
	case plan.Value:
		if _, fraction, _ := strings.Cut(e.Text, "."); e.Type.Kind == core.Numeric {
			scale = len(fraction)
		}
	case plan.Column:
		scale = s.column(e)
	case plan.Key:
		scale = s.of(e.Ref)
	case plan.Cast:
		e.Text, _ = chooseCast(e) // before its modifiers become ours
		width, scale = castDigits(e, scale)
	case plan.Call:
		scale = s.call(e, scale)
	case plan.Subquery, plan.Array:
		if s.unite(scale, e.Args...); e.Query != nil {
			scale = s.output(e.Query, 0)
		}
	case plan.Any:
		for i := 0; e.Query != nil && i < len(e.Args); i++ {
			s.match(append(e.Query.Origins(i), e.Args[i])...)
		}
	default:
		s.unite(scale, e.Args...)
	}
	if e.Type.Kind != core.Numeric {
		scale = 0
	} else if e.Modifiers = []int{width, scale}; scale >= maxDigits {
		panic(rewrite.Lacks(e.Pos, "a decimal with so many places").Hintf("cast it to double precision"))
	}
	s.known[e] = scale
	return scale
}

func (s scales) column(e *plan.Expr) int {
	switch rel := e.Rel; {
	case e.Type.Kind != core.Numeric:
		return 0
	case rel.Table != nil:
		return rel.Columns[e.Col].Scale
	case rel.Calls != nil:
		return s.of(rel.Calls[0])
	}
	return s.output(e.Rel.Body(), e.Col)
}

func castDigits(e *plan.Expr, own int) (width, scale int) {
	switch from, m := e.Args[0].Type.Elem(), e.Modifiers; {
	case len(m) == 2:
		return min(m[0], maxDigits), m[1]
	case len(m) == 1:
		return min(m[0], maxDigits), 0
	case from.Is(core.Int8):
		return 19, 0
	case from.IsInteger():
		return 10, 0
	case from.Is(core.Numeric):
		return maxDigits, own
	}
	return maxDigits, inexactScale
}

var unitScales = map[string]int{"epoch": 6, "second": 6, "millisecond": 3, "julian": inexactScale}

// call gives a call's scale from the widest of its arguments'.
func (s scales) call(e *plan.Expr, widest int) int {
	if e.Func.Class == funcs.Ordered {
		return s.of(e.Options.OrderBy[0].Expr)
	}
	if e.IsWindow() && len(e.Options.Over.OrderBy) > 0 {
		w := e.Options.Over
		s.match(slices.DeleteFunc([]*plan.Expr{w.OrderBy[0].Expr, w.StartOffset, w.EndOffset}, func(e *plan.Expr) bool { return e == nil })...)
	}
	if e.Type.Kind != core.Numeric {
		if e.Func.Compares && e.Args[0].Type.Array { // only two plain decimals are compared exactly
			s.match(e.Args...)
		}
		return 0
	}
	switch e.Func.Name {
	case "*", "/":
		return s.arithmetic(e, widest)
	case "floor", "ceil", "sign", "factorial":
		return 0
	case "round", "trunc":
		if n, constant := whole(e.Args[len(e.Args)-1]); constant || len(e.Args) == 1 {
			return min(max(n, 0)*(len(e.Args)-1), max(widest, maxScale))
		}
	case "extract":
		if unit := e.Args[0].Text; unit != "epoch" || !e.Args[1].Type.Is(core.Date) {
			return unitScales[unit]
		}
	case "sqrt", "exp", "ln", "log", "power", "to_number":
		return max(widest, inexactScale)
	case "+", "-":
	default:
		s.unite(widest, e.Args...)
	}
	return widest
}

// arithmetic leaves to Go what would leave DuckDB too few digits before the point.
func (s scales) arithmetic(e *plan.Expr, widest int) int {
	a, b := s.of(e.Args[0]), s.of(e.Args[1])
	switch {
	case e.Calls("*") && a+b <= maxScale:
		e.Text = fmt.Sprintf("(CAST({0} AS DECIMAL(%d, %d)) * {1})", maxDigits, a)
		return a + b
	case e.Calls("/") && a <= inexactScale && b <= 4:
		e.Text = fmt.Sprintf("decimal_division(CAST({0} AS DECIMAL(%d, %d)), {1}, %d)", maxDigits-inexactScale-b+a, a, inexactScale)
		return inexactScale
	}
	if e.Text = typed(goCall(e.Func.Name, plan.Types(e.Args), e.Type)); e.Calls("*") {
		return max(widest, maxScale)
	}
	return max(widest, inexactScale)
}
