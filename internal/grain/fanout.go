package grain

import (
	"slices"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/plan"
)

// checkFanOut asks whether, with one row of what a call measures held still, a join can still vary.
func checkFanOut(q *plan.Query, call *plan.Expr, work *budget) *core.Warning {
	if call.Options.Distinct || len(q.From) == 1 && q.From[0].Rel != nil && q.From[0].Rel.Table != nil {
		return nil
	}
	if call.Options.Metric != nil {
		checkMetric(q, call, work)
		return nil
	}
	if !call.Calls("sum") && !call.Calls("avg") && !call.Calls("count") || len(call.Args) == 0 || call.IsWindow() && q.Grouped {
		return nil
	}
	f := newFacts(q, work, false)
	f.fix(onePerGroup(q, call)...)
	f.assume(call.Options.Filter)
	measured := f.measured(call.Args[0])
	if len(measured) == 0 {
		return nil
	}
	// Counting a column of the very row that is grouped by is a way to count its partners.
	if f.conclude(); call.Calls("count") && f.has(measured[0]) {
		return nil
	}
	victim, culprit := f.repeated(measured)
	if culprit == nil {
		return nil
	}
	hint := "aggregate %s in a subquery before joining it, or test for it with EXISTS"
	if call.Calls("count") {
		hint = "use count(DISTINCT ...) for these rows, or count a column of %s for those"
	}
	return core.Errorf(core.FanOut, "%s of %s takes a row once for each row of %s that it joins, so the result may be wrong", call.Func.Name, victim.rel.Ref(victim.col), culprit.Ref()).
		Hintf(hint, culprit.Ref()).At(call.Pos)
}

var unmovedByRepeats = []string{"min", "max", "bool_and", "bool_or"}

// checkMetric wants proof that no row is repeated, where a warning wants evidence that one is.
func checkMetric(q *plan.Query, call *plan.Expr, work *budget) {
	if slices.Contains(unmovedByRepeats, call.Func.Name) {
		return
	}
	f := newFacts(q, work, false)
	f.fix(onePerGroup(q, call)...)
	f.rels[call.Options.Metric] = true
	f.conclude()
	if loose := f.loose(); loose != nil {
		panic(core.Errorf(core.FanOut, "joining %q may repeat the rows of %s, which would make the metric wrong", loose[0].Name, call.Options.Metric.Table.Ref()).
			Hintf("filter with EXISTS, or use a JSON query, which counts each row once").At(call.Pos))
	}
}

// measured lists the columns that give e its value; the conditions of a CASE only choose among rows.
func (f *facts) measured(e *plan.Expr) []column {
	if e = e.Bare(); e.Op == plan.Cast && e.Args[0].Type.Is(core.Bool) {
		return nil
	}
	if e.Op != plan.Case {
		return slices.DeleteFunc(columnsOf(e), func(c column) bool { return c.rel.Depth != f.depth })
	}
	if len(e.Args) == 3 {
		f.assume(e.Args[0])
	}
	columns := f.measured(e.Args[len(e.Args)-1])
	for i := 1; i < len(e.Args); i += 2 {
		columns = append(columns, f.measured(e.Args[i])...)
	}
	return columns
}

// repeated finds a table whose join repeats the rows of the measured columns, here or in the subquery that they come from.
func (f *facts) repeated(measured []column) (victim column, culprit *catalog.Table) {
	victim = measured[0]
	body := victim.rel.Body()
	var inner *facts
	if body != nil && body.IsPlain() && !body.Distinct && !slices.ContainsFunc(measured, func(c column) bool { return c.rel != victim.rel }) {
		inner = newFacts(body, f.budget, false)
		inner.fix(f.knownOutputs(victim.rel)...)
	}
	for _, c := range measured {
		f.rels[c.rel] = true
	}
	f.conclude()
	for _, rel := range f.loose() {
		if t := f.manySide(rel); t != nil {
			return victim, t
		}
	}
	if inner == nil {
		return victim, nil
	}
	var sources []column
	for _, c := range measured {
		sources = append(sources, inner.measured(body.Outputs[c.col].Expr)...)
	}
	if sources == nil {
		return victim, nil
	}
	return inner.repeated(sources)
}

// manySide is the table behind rel, if keys show that it is joined as the many side and nothing suggests that one row is picked.
func (f *facts) manySide(rel *plan.Rel) *catalog.Table {
	if f.picksOne(rel) {
		return nil
	}
	for _, l := range f.links {
		other, isColumn := f.asColumn(l.from)
		if l.to.rel != rel || !isColumn || !f.rels[other.rel] || other.rel.Depth != f.depth {
			continue
		}
		t, name := f.stored(l.to)
		if t == nil {
			continue
		}
		refers := slices.ContainsFunc(t.ForeignKeys, func(fk catalog.ForeignKey) bool {
			return fk.Columns[len(fk.Columns)-1] == name || fk.Columns[0] == name
		})
		if parent, key := f.stored(other); refers || t.Keys() != nil && parent != nil && parent.HasKeyIn([]string{key}) {
			return t
		}
	}
	return nil
}

// stored follows a column to its table, through subqueries that do nothing to pick one row of several.
func (f *facts) stored(c column) (*catalog.Table, string) {
	if t := c.rel.Table; t != nil {
		return t, t.Columns[c.col].Name
	}
	q := c.rel.Body()
	if q == nil || !q.IsSelect() || q.Limit != nil || q.DistinctOn != nil || q.Having != nil ||
		slices.ContainsFunc(q.Outputs, func(o plan.Output) bool { return o.Expr.Has((*plan.Expr).IsWindow) }) {
		return nil, ""
	}
	source, ok := f.asColumn(q.Outputs[c.col].Expr)
	if !ok || newFacts(q, f.budget, false).picksOne(source.rel) {
		return nil, ""
	}
	return f.stored(source)
}

// picksOne knows the idioms that keep one row or none: an anti-join, a period that holds a date, the latest by a subquery.
func (f *facts) picksOne(rel *plan.Rel) bool {
	mine := func(c column) bool { return c.rel == rel }
	return slices.ContainsFunc(f.links, func(l link) bool { return mine(l.to) && l.from.Op == plan.Subquery }) ||
		slices.ContainsFunc(f.others, func(e *plan.Expr) bool {
			columns := columnsOf(e)
			if !slices.ContainsFunc(columns, mine) {
				return false
			}
			return e.Calls("is null") && rel.Outer || e.Op == plan.Any && e.Query != nil && e.Query.Grouped || e.Op == plan.Call && slices.ContainsFunc(columns, func(c column) bool { return !mine(c) })
		})
}
