package lower

import (
	"slices"
	"strings"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
)

// Decimals describes a database's decimals, whose scale is fixed by the query where PostgreSQL's follows each value.
type Decimals struct {
	MaxDigits int
	// Quotient is the scale of a result that does not end.
	Quotient int
	// Wraps means that arithmetic can overflow unnoticed, so that operands must be given room for the result.
	Wraps bool
}

// digits is what is known of a decimal: at most whole digits before the point, and exactly scale after it.
type digits struct {
	whole, scale int
	inexact      bool // a quotient or the like, which may be rounded further
	ragged       bool // PostgreSQL may write it with another number of digits
}

// Digits counts a decimal constant's digits.
func Digits(text string) (precision, scale int) {
	whole, fraction, _ := strings.Cut(strings.TrimLeft(text, "-0"), ".")
	return max(1, len(whole)+len(fraction)), len(fraction)
}

// Rewrite works out each decimal's digits, and adds the casts that make the database agree. It comes after Functions.
func (d Decimals) Rewrite(dialect *emit.Dialect) rewrite.Rewrite {
	return func(root *plan.Query) *core.Error {
		s := scaler{Decimals: d, forms: dialect.Forms, known: map[*plan.Expr]digits{}, anchors: map[*plan.Expr]digits{}}
		root.EachQuery(s.query)
		return nil
	}
}

type scaler struct {
	Decimals
	forms          map[string]string
	known, anchors map[*plan.Expr]digits
}

func (s *scaler) query(q *plan.Query) {
	q.EachExpr(func(e *plan.Expr) { s.of(e) })
	for i, out := range q.Outputs {
		if out.Type.Kind == core.Numeric && !q.IsSelect() {
			s.unify(q.Origins(i), false)
		}
	}
	for _, cte := range q.With {
		for i, out := range cte.Query.Outputs {
			if cte.Recursive && cte.Used && out.Type.Kind == core.Numeric && s.recursive(cte, i).scale != s.common(cte.Query.Origins(i)).scale {
				panic(rewrite.Lacks(0, "a recursive query whose decimals gain digits").Hintf("round them to one scale in both parts"))
			}
		}
	}
}

// recursive is what the later rows of a recursive CTE take its column to be. Its first rows are made that.
func (s *scaler) recursive(cte *plan.CTE, col int) digits {
	first := cte.Query.Left.Origins(col)
	if _, done := s.anchors[first[0]]; !done {
		d := s.common(first)
		d.whole = max(d.whole, 38-d.scale)
		for _, e := range first {
			s.anchors[e] = s.convert(e, d)
		}
	}
	return s.anchors[first[0]]
}

// of gives e's digits, once it and its parts have been rewritten.
func (s *scaler) of(e *plan.Expr) digits {
	if d, done := s.known[e]; done {
		return d
	}
	e.EachChild(func(child *plan.Expr) { s.of(child) })
	if !isDecimal(e) && !slices.ContainsFunc(e.Args, isDecimal) {
		return digits{}
	}
	d := s.work(e)
	if d.scale > s.MaxDigits || e.Op == plan.Value && d.whole+d.scale > s.MaxDigits {
		panic(rewrite.Lacks(e.Pos, "a decimal with so many digits").Hintf("round it, or use double precision"))
	}
	s.known[e] = d
	return d
}

func isDecimal(e *plan.Expr) bool { return e.Type.Kind == core.Numeric }

func (s *scaler) work(e *plan.Expr) digits {
	switch e.Op {
	case plan.Null:
		e.Modifiers = []int{1, 0}
		return digits{}
	case plan.Value, plan.Word:
		precision, scale := Digits(e.Text)
		return digits{whole: precision - scale, scale: scale}
	case plan.Key:
		return s.of(e.Ref)
	case plan.Column:
		return s.column(e)
	case plan.Subquery:
		return s.common(e.Query.Origins(0))
	case plan.Cast:
		return s.cast(e)
	case plan.Call:
		return s.call(e)
	case plan.Row:
		return digits{}
	}
	if e.Query != nil {
		for i, arg := range e.Args {
			if isDecimal(arg) {
				s.unify(append(e.Query.Origins(i), arg), false)
			}
		}
		return digits{}
	}
	d := s.unify(e.Args, false)
	if e.Op == plan.Array {
		e.Modifiers = s.modifiers(d)
	}
	return d
}

func (s *scaler) column(e *plan.Expr) digits {
	switch rel := e.Rel; {
	case rel.Table != nil:
		c := rel.Table.Columns[e.Col]
		return digits{whole: c.Precision - c.Scale, scale: c.Scale}
	case rel.Calls != nil:
		return s.of(rel.Calls[0])
	case rel.CTE != nil && rel.CTE.Recursive:
		return s.recursive(rel.CTE, e.Col)
	}
	return s.common(e.Rel.Body().Origins(e.Col))
}

func (s *scaler) common(exprs []*plan.Expr) (all digits) {
	first := true
	for _, e := range exprs {
		if d := s.of(e); isDecimal(e) && e.Op != plan.Null {
			ragged := all.ragged || d.ragged || !first && d.scale != all.scale
			all, first = digits{max(all.whole, d.whole), max(all.scale, d.scale), all.inexact || d.inexact, ragged}, false
		}
	}
	return all
}

// unify gives the decimals among exprs one type. A comparison leaves its column bare, for the sake of indexes.
func (s *scaler) unify(exprs []*plan.Expr, comparison bool) digits {
	all := s.common(exprs)
	// The policy takes a comparison to be safe, so a long constant must not make it overflow on a forbidden row.
	if room := s.MaxDigits - all.scale; !all.inexact && room < min(all.whole, wholeDigits[core.Int8]) {
		panic(rewrite.Lacks(exprs[0].Pos, "mixing decimals of such different scales").Hintf("round the one with more digits"))
	}
	for i, e := range exprs {
		d := s.known[e]
		bare := comparison && i == 0 && e.Op == plan.Column && exprs[1].Op != plan.Column
		if isDecimal(e) && !bare && (d.scale != all.scale || d.whole != all.whole) {
			s.convert(e, all)
		}
	}
	return all
}

// convert casts e in place. It must not lose a digit that is not zero, since one database rounds and the other cuts.
func (s *scaler) convert(e *plan.Expr, to digits) digits {
	if e.Op != plan.Null {
		*e = *emit.Formed("CAST({0} AS {type})", core.Type{Kind: core.Numeric, Array: e.Type.Array}, new(*e))
	}
	e.Modifiers, s.known[e] = s.modifiers(to), to
	return to
}

func (s *scaler) modifiers(d digits) []int {
	return []int{max(1, d.scale, min(d.whole+d.scale, s.MaxDigits)), d.scale}
}

// round rounds e in place, or makes it longer.
func (s *scaler) round(e *plan.Expr, d digits, scale int) digits {
	if scale < d.scale {
		if d.whole++; s.Wraps {
			s.convert(e, d)
		}
		*e = *emit.Formed("round({0}, {1})", e.Type, new(*e), rewrite.Int(scale))
	}
	d.scale = scale
	return s.convert(e, d)
}

var wholeDigits = map[core.Kind]int{core.Int2: 5, core.Int4: 10, core.Int8: 20}

func (s *scaler) cast(e *plan.Expr) digits {
	arg, to, modifiers := e.Args[0], e.Type, e.Modifiers
	d := s.of(arg)
	switch {
	case to.IsText() && d.ragged:
		panic(rewrite.Lacks(e.Pos, "the text of a decimal whose scale varies").Hintf("round it first, as in round(x, 2)::text"))
	case to.IsText():
		*e = *emit.Formed(s.forms["cast(numeric, text)"], to, arg, rewrite.Int(d.scale))
		return digits{}
	case to.IsInteger():
		s.round(arg, d, 0)
		*e = *emit.Formed(s.forms["to integer"], to, arg)
		return digits{}
	case to.IsFloat():
		// Up to 15 digits, the quotient of two exact floats is the nearest float.
		*e = *emit.Formed(s.forms[map[bool]string{true: "widen", false: "long decimal to float"}[d.whole+d.scale <= 15]], to, arg)
		return digits{}
	}
	if *e = *arg; arg.Type.IsInteger() {
		d = s.convert(e, digits{whole: wholeDigits[arg.Type.Kind]})
	}
	if modifiers == nil {
		return d
	}
	scale := append(modifiers, 0)[1]
	s.round(e, digits{whole: d.whole, scale: d.scale}, scale)
	return s.convert(e, digits{whole: modifiers[0] - scale, scale: scale})
}

// summed is how many digits a sum may gain.
const summed = 13

func (s *scaler) call(e *plan.Expr) digits {
	var a, b digits
	if len(e.Args) > 0 {
		a, b = s.known[e.Args[0]], s.known[e.Args[len(e.Args)-1]]
	}
	name := e.Func.Name
	switch {
	case e.Func.Allowed, e.Text != "" && !slices.ContainsFunc(e.Args, isDecimal) && e.Modifiers == nil:
		if !isDecimal(e) {
			return digits{}
		}
		// A float or a text has been read as a decimal.
		d := digits{s.MaxDigits - s.Quotient, s.Quotient, true, true}
		if e.Modifiers = []int{s.MaxDigits, s.Quotient}; e.Func.Allowed {
			s.convert(e, d)
		}
		return d
	case e.Modifiers != nil:
		return digits{whole: e.Modifiers[0] - e.Modifiers[1], scale: e.Modifiers[1]}
	case e.Text != "" || e.Func.Group != "Numbers" && name != "sum":
		return s.unify(e.Args, e.Func.IsOperator() && e.Func.Compares)
	case name == "sum":
		a.whole += summed
		return s.room(e, a)
	case len(e.Args) == 2 && (name == "+" || name == "-"):
		return s.room(e, digits{max(a.whole, b.whole) + 1, max(a.scale, b.scale), a.inexact || b.inexact, a.ragged || b.ragged})
	case name == "*":
		return s.product(e)
	case name == "/":
		scale := max(s.Quotient, a.scale, b.scale)
		s.convert(e.Args[0], digits{whole: a.whole + b.scale, scale: scale + 1})
		return s.round(e, digits{a.whole + b.scale, scale + 1, true, true}, scale)
	case name == "%":
		d := s.unify(e.Args, false)
		d.ragged = a.ragged || b.ragged
		return d
	case name == "sign":
		return s.convert(e, digits{whole: 1})
	case slices.Contains([]string{"round", "trunc", "ceil", "floor"}, name):
		return s.rounded(e, a)
	}
	return a
}

// room makes the operands of e as wide as its result.
func (s *scaler) room(e *plan.Expr, result digits) digits {
	for _, arg := range e.Args {
		if d := s.known[arg]; s.Wraps {
			d.whole = result.whole + result.scale - d.scale
			s.convert(arg, d)
		}
	}
	return result
}

func (s *scaler) product(e *plan.Expr) digits {
	a, b := s.known[e.Args[0]], s.known[e.Args[1]]
	if a.scale+b.scale > s.MaxDigits/2+2 {
		for _, arg := range e.Args {
			if d := s.known[arg]; d.inexact && d.scale > s.Quotient-3 {
				s.round(arg, d, s.Quotient-3)
			}
		}
		a, b = s.known[e.Args[0]], s.known[e.Args[1]]
	}
	return s.room(e, digits{a.whole + b.whole, a.scale + b.scale, a.inexact || b.inexact, a.ragged || b.ragged})
}

func (s *scaler) rounded(e *plan.Expr, a digits) digits {
	if a.whole++; s.Wraps {
		s.convert(e.Args[0], a)
	}
	places, constant := int64(0), true
	if len(e.Args) == 2 {
		places, constant = constantWhole(e.Args[1])
	}
	if !constant || places > int64(s.Quotient) && places > int64(a.scale) {
		a.ragged = true
		return a
	}
	return s.convert(e, digits{whole: a.whole, scale: int(max(places, 0))})
}
