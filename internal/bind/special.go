package bind

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/syntax"
)

// special binds the calls that are not rows of the function table, or returns nil.
func (b *binder) special(s *scope, tree *syntax.Expr) *plan.Expr {
	if tree.Name == "json_agg" && len(tree.Args) == 1 && s.wholeRow(tree.Args[0]) != nil {
		return b.expr(s, rowsAsJSON(tree))
	}
	if tree.Options != nil || tree.Qualifier != "" {
		return nil
	}
	switch tree.Name {
	case "param":
		return b.parameter(s, tree)
	case "metric":
		return b.metric(s, tree)
	case "like_escape":
		return b.escapedPattern(s, tree)
	case "is null", "is not null":
		return b.rowIsNull(s, tree)
	}
	// A type's name is a cast, as in date(created_at).
	if len(tree.Args) != 1 {
		return nil
	}
	if _, isType := core.KindNamed(tree.Name); isType {
		cast := syntax.NewCast(tree.Args[0], tree.Name)
		cast.Pos = tree.Pos
		return b.cast(s, cast)
	}
	return nil
}

// constantArg is the text of argument i of a call that takes up to most.
func constantArg(call *syntax.Expr, i, most int) string {
	if len(call.Args) <= i || len(call.Args) > most || call.Args[i].Kind != syntax.String {
		panic(fail(call.Pos, core.TypeMismatch, "write it as %s('name')", call.Name))
	}
	return call.Args[i].Name
}

// metric expands metric('name') over the scan of its table, or metric('name', 'alias') over one of several.
func (b *binder) metric(s *scope, call *syntax.Expr) *plan.Expr {
	m, err := b.View.Metric(constantArg(call, 0, 2))
	if err != nil {
		panic(err.At(call.Pos))
	}
	var scans []*plan.Rel
	for _, top := range s.nodes {
		top.eachNamed(func(n *node) {
			if n.rel != nil && n.rel.Table == m.Table && (len(call.Args) == 1 || n.name == constantArg(call, 1, 2)) {
				scans = append(scans, n.rel)
			}
		})
	}
	if len(scans) != 1 || &scans[0].Columns[0] != &m.Table.Columns[0] {
		panic(fail(call.Pos, core.UnknownTable, "the metric %q needs %s once in this query's FROM, with its columns' own names", m.Name, m.Table.Ref()).
			Hintf("if it is there twice, write metric('%s', 'alias')", m.Name))
	}
	over := scopeOf(scans[0])
	over.query = s.query
	e := b.exprAt(over, m.Expr.Copy(func(e *syntax.Expr) { e.Pos = call.Pos }), s.place)
	e.Named = m
	e.Walk(func(part *plan.Expr) {
		if part.IsAggregate() {
			part.Options.Metric = scans[0]
			part.Options.Filter = plan.AllOf(part.Options.Filter, present(scans[0], call.Pos))
		}
	})
	return e
}

// escapedPattern rewrites a constant LIKE pattern with an ESCAPE to use a backslash, so that engines need know no other.
func (b *binder) escapedPattern(s *scope, call *syntax.Expr) *plan.Expr {
	if len(call.Args) != 2 || call.Args[0].Kind != syntax.String || call.Args[1].Kind != syntax.String || len([]rune(call.Args[1].Name)) > 1 {
		return nil
	}
	var pattern strings.Builder
	escaped := false
	for _, r := range call.Args[0].Name {
		if !escaped && string(r) == call.Args[1].Name {
			escaped = true
			pattern.WriteByte('\\')
			continue
		}
		if !escaped && r == '\\' {
			pattern.WriteByte('\\')
		}
		escaped = false
		pattern.WriteRune(r)
	}
	return b.settle(b.expr(s, syntax.Literal(syntax.String, pattern.String())))
}

// boundSeries refuses a constant series that is too long. Any other gets a step
// that is zero if it is too long, which the database refuses; a LIMIT would cut it silently.
func (b *binder) boundSeries(s *scope, tree *syntax.Expr, e *plan.Expr) {
	numbers := []float64{0, 0, 1}
	constant := true
	for i, arg := range e.Args {
		n, err := strconv.ParseFloat(arg.Bare().Text, 64)
		numbers[i], constant = n, constant && err == nil && arg.Bare().Op == plan.Value
	}
	if constant {
		if !(math.Abs(numbers[1]-numbers[0]) < maxSeries*math.Abs(numbers[2])) {
			panic(fail(tree.Pos, core.TooLarge, "generate_series gives at most %d rows, and needs a step that is not zero", maxSeries))
		}
		return
	}
	given := append(slices.Clip(tree.Args), syntax.Literal(syntax.Number, "1"))
	stepType := e.Type
	if e.Type.IsMoment() {
		stepType = core.Interval.Type()
	}
	size := func(i int, t core.Type) *plan.Expr {
		arg := b.coerce(b.repeatable(s, given[i]), t)
		if t.IsNumber() {
			return b.convert(arg, core.Float8.Type(), nil)
		}
		return plan.NewCall("date_part", plan.NewWord(core.Text, "epoch"), arg)
	}
	constantOf := func(text string, t core.Type) *plan.Expr { return b.coerce(&plan.Expr{Op: plan.Value, Text: text}, t) }
	span := plan.NewCall("abs", plan.NewCall("-", size(1, e.Type), size(0, e.Type)))
	most := plan.NewCall("*", plan.NewCall("abs", size(2, stepType)), constantOf(strconv.Itoa(maxSeries), core.Float8.Type()))
	step := &plan.Expr{Op: plan.Case, Type: stepType, Args: []*plan.Expr{
		plan.NewCall(">=", span, most), constantOf("0", stepType), b.coerce(b.expr(s, given[2]), stepType),
	}}
	*e = *b.apply(e.Pos, "generate_series", append(e.Args[:2], step))
}
