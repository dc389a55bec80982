// Package grain finds the numbers that look right and are not: an aggregate over
// rows that a join repeats, and a sum over amounts in several currencies.
package grain

import (
	"slices"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/plan"
)

const maxWarnings = 5

// Check looks at each sum, avg and count of a plan that has not been scoped yet.
// SQL keeps its meaning, so a fan-out is a warning; but a metric has one right value, so there it is an error.
func Check(top *plan.Query) (warnings []core.Warning, err error) {
	defer core.Catch(&err)
	work := &budget{left: maxSteps}
	money := false
	// Inner queries come first, so a query's amounts have been seen by the time that it adds them up.
	top.EachQuery(func(q *plan.Query) {
		q.EachRel(func(rel *plan.Rel) {
			money = money || slices.ContainsFunc(rel.Columns, func(c catalog.Column) bool { return c.Currency != "" })
		})
		var visit func(e *plan.Expr)
		visit = func(e *plan.Expr) {
			if e.EachChild(visit); e.Options == nil {
				return
			}
			if money {
				checkCurrency(q, e, work)
			}
			w := checkFanOut(q, e, work)
			if w != nil && len(warnings) < maxWarnings && !slices.ContainsFunc(warnings, func(old core.Warning) bool { return old.Message == w.Message }) {
				warnings = append(warnings, *w)
			}
		}
		q.EachResult(visit)
	})
	return warnings, nil
}

// maxSteps bounds the checks, which follow columns into CTEs and so can meet one many times.
const maxSteps = 20_000_000

type budget struct{ left int }

func (b *budget) spend(steps int) {
	if b.left -= steps; b.left < 0 {
		panic(core.Errorf(core.TooLarge, "the query has too many aggregates over too many joins to be checked"))
	}
}

// onePerGroup is the keys that have one value among the rows that a call aggregates.
func onePerGroup(q *plan.Query, call *plan.Expr) []*plan.Expr {
	if call.IsWindow() {
		return call.Options.Over.PartitionBy
	}
	var keys []*plan.Expr
	for i, key := range q.Keys {
		if q.AlwaysGroupsBy(i) {
			keys = append(keys, key)
		}
	}
	return keys
}
