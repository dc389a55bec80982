package lower

import (
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
)

// series leaves unnest as the only table function.
func (l *lowerer) series(q *plan.Query) {
	q.EachRel(func(rel *plan.Rel) {
		if len(rel.Calls) != 1 || !rel.Calls[0].Calls("generate_series") {
			return
		}
		call := rel.Calls[0]
		l.at = call
		if call.Type.IsInteger() {
			rel.Calls[0] = l.wholes(append(call.Args, rewrite.Cast(rewrite.Int(1), call.Type))[:3]...)
			return
		}
		if !call.Type.IsMoment() {
			panic(l.lacks("a series of decimals").Hintf("divide a series of whole numbers"))
		}
		l.moments(rel, call)
	})
}

func (l *lowerer) wholes(args ...*plan.Expr) *plan.Expr {
	return rewrite.Call("unnest", emit.Formed(l.Forms["series"], args[0].Type.ArrayOf(), args...))
}

// moments counts steps from the first moment, a few too many, and keeps those that have not passed the last.
func (l *lowerer) moments(rel *plan.Rel, call *plan.Expr) {
	first, last, step := call.Args[0], call.Args[1], call.Args[2]
	if step.Op == plan.Case { // the binder's bound on the rows, which is made again below
		step = step.Args[len(step.Args)-1]
	}
	s := l.span(step)
	length, constant := constantWhole(l.length(s))
	if !constant || length == 0 || s[months] != nil && (s[days] != nil || s[micros] != nil) {
		panic(l.lacks("a series whose step is not a constant number of months, or of days and less,"))
	}
	if s[months] != nil {
		length = length / 30 * 28
		// PostgreSQL steps from row to row, so that a 31st becomes the 28th for good.
		if text, constant := rewrite.Constant(first); constant && text[8:10] > "28" {
			panic(l.lacks("a series of months from past the 28th"))
		}
		first = l.unless(l.sql("extract(day FROM a) > 28", first), "0A000", first)
	}
	steps := l.sql("(b - a) / c + 1", l.micros(first), l.micros(last), whole(length))
	steps = l.unless(l.sql("a > 1000000", steps), "54000", steps)
	counter := &plan.Rel{Calls: []*plan.Expr{l.wholes(whole(0), steps, whole(1))}, Columns: []catalog.Column{{Type: core.Int8.Type()}}}
	n := plan.NewColumn(counter, 0)
	moment := l.sql("a + b * c", first, n, step)
	rel.Calls, rel.Query = nil, &plan.Query{
		From:    []*plan.Source{{Rel: counter}},
		Where:   l.sql(map[bool]string{true: "a <= b", false: "a >= b"}[length > 0], moment, last),
		Outputs: []plan.Output{{Type: moment.Type, Expr: moment}},
	}
	if rel.Ordinality {
		rel.Ordinality, rel.Query.Outputs = false, append(rel.Query.Outputs, plan.Output{Type: n.Type, Expr: l.sql("a + 1", n)})
	}
	rel.Lateral = rewrite.OuterColumn(rel.Query) != nil
}
