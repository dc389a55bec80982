// Package lower is for databases that have decimals of a fixed scale, and neither
// intervals nor PostgreSQL's rules for time zones: ClickHouse and Trino. It writes
// those in terms of a few primitives, which each dialect gives as forms:
//
//	wall time     the timestamp that instant {0} is in zone {1}
//	instant       the reverse; a time that the clocks repeat or skip is read as standard time
//	utc instant   the same in UTC
//	zone          the configured zone's name
//	micros        the microseconds from 1970 to timestamp {0}
//	moment        the reverse
//	add months, add seconds
//	parse instant a timestamptz from ISO text that has an offset
//	raise         {2}, unless {0} holds, when the query fails with the SQLSTATE {1}
//	series        an array of the whole numbers from {0} to {1} by {2}
//	first by      the aggregate that gives {0} of the row with the least {1}
//	in array      {0} = ANY({1})
//	regexp, regexp group, regexp replace, and the group mark that a replacement uses
//	json text     a JSON value as ->> gives it
//	to integer, widen, long decimal to float   casts between numbers
//
// A time of day is held as microseconds. For an interval, see interval.go.
package lower

import (
	"strconv"
	"strings"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
)

// ReadForms reads lines of "key := form".
func ReadForms(text string) map[string]string {
	forms := map[string]string{}
	for line := range strings.Lines(text) {
		if keys, form, ok := strings.Cut(strings.TrimSpace(line), " :="); ok && !strings.HasPrefix(line, "//") {
			for key := range strings.SplitSeq(keys, "; ") {
				forms[key] = strings.TrimSpace(form)
			}
		}
	}
	return forms
}

// Functions leaves only calls and casts that the dialect has a form for, or that it refuses by name.
// No expression may grow much beyond the whole query, and maxGrowth parts more, since a planner can run out of memory on a long one.
func Functions(d *emit.Dialect, maxGrowth int) rewrite.Rewrite {
	define := rewrite.Definitions(d, definitions)
	return func(root *plan.Query) *core.Error {
		l, before := lowerer{Dialect: d}, 0
		root.Walk(func(*plan.Expr) { before++ })
		pass := func(q *plan.Query) { q.EachExpr(l.expr) }
		root.EachQuery(l.series)
		root.EachQuery(pass)
		if err := define(root); err != nil {
			return err
		}
		root.EachQuery(pass) // a definition may use what the first pass would have lowered
		if root.EachQuery(shareAggregates); longest(d, root) > 4*before+maxGrowth {
			return tooDeep(0)
		}
		return nil
	}
}

func tooDeep(pos core.Pos) *core.Error {
	return rewrite.Lacks(pos, "so much arithmetic on dates and intervals in one expression").Hintf("compute it in steps, with WITH")
}

// longest is the size of the longest expression.
func longest(d *emit.Dialect, root *plan.Query) (most int) {
	root.EachQuery(func(q *plan.Query) { q.EachExpr(func(e *plan.Expr) { most = max(most, size(d, e)) }) })
	return most
}

// size counts e's parts, each as often as a form prints it.
func size(d *emit.Dialect, e *plan.Expr) int {
	form, parts, i := e.Text, 1, 0
	if e.Op == plan.Call && form == "" {
		form = d.Form(e)
	}
	e.EachChild(func(child *plan.Expr) {
		uses := 1
		if i < min(len(e.Args), 7) && strings.Contains(form, "{") {
			uses = max(1, strings.Count(form, "{"+strconv.Itoa(i)+"}"))
		}
		parts, i = min(parts+uses*size(d, child), 1<<30), i+1
	})
	return parts
}

// shareAggregates computes aggregates in a subquery, where equal ones are written once, if an expression has many.
func shareAggregates(q *plan.Query) {
	many := false
	q.EachResult(func(e *plan.Expr) {
		count := 0
		rewrite.Upwards(e, func(e *plan.Expr) {
			if e.IsAggregate() {
				count++
			}
		})
		many = many || count > 6
	})
	if many {
		rewrite.SplitGroups(q)
	}
}

// maxWritten bounds the expressions made for one query, since nested calls multiply their arguments.
const maxWritten = 200_000

type lowerer struct {
	*emit.Dialect
	at      *plan.Expr // the caller's expression that is being lowered
	written int
}

// expr lowers from the top down, so that a function can see how its arguments are made.
func (l *lowerer) expr(e *plan.Expr) {
	for {
		l.at = e
		simpler := l.simpler(e)
		if simpler == nil {
			break
		}
		pos := e.Pos
		*e = *simpler
		e.Pos = pos
	}
	e.EachChild(l.expr)
}

func (l *lowerer) simpler(e *plan.Expr) *plan.Expr {
	if e.Op == plan.Call && (e.Text != "" || e.Func.Allowed) {
		return nil
	}
	if e.Options != nil && e.Options.Over != nil {
		l.frame(e.Options.Over)
	}
	if out := l.interval(e); out != nil {
		return out
	}
	switch e.Op {
	case plan.Cast:
		return l.cast(e)
	case plan.Call:
		for _, rule := range []func(*plan.Expr) *plan.Expr{l.moment, l.text, l.number} {
			if out := rule(e); out != nil {
				return out
			}
		}
	}
	return nil
}

// sql is an expression in PostgreSQL's SQL over copies of args, which it calls a, b, c and so on.
func (l *lowerer) sql(text string, args ...*plan.Expr) *plan.Expr {
	e := rewrite.Written(l.at, text, args...)
	if e.Walk(func(*plan.Expr) { l.written++ }); l.written > maxWritten {
		panic(tooDeep(l.at.Pos))
	}
	return e
}

// primitive calls one of the forms that the package's comment lists.
func (l *lowerer) primitive(key string, kind core.Kind, args ...*plan.Expr) *plan.Expr {
	return emit.Formed(l.Forms[key], kind.Type(), args...)
}

// unless is value, but fails the query where the condition holds.
func (l *lowerer) unless(condition *plan.Expr, state string, value *plan.Expr) *plan.Expr {
	return emit.Formed(l.Forms["raise"], value.Type, condition, plan.NewWord(core.Text, state), value)
}

// checked is the call in the dialect's own form, but fails the query where a condition over its arguments holds.
func (l *lowerer) checked(call *plan.Expr, condition, state string) *plan.Expr {
	inner := new(*call)
	if inner.Text = l.Form(call); inner.Text == "" {
		return nil
	}
	return l.unless(l.sql(condition, call.Args...), state, inner)
}

func (l *lowerer) lacks(what string) *core.Error { return rewrite.Lacks(l.at.Pos, what) }

// as gives e another type that the database holds in the same way.
func as(kind core.Kind, e *plan.Expr) *plan.Expr { return emit.Formed("{0}", kind.Type(), e) }

func whole(n int64) *plan.Expr {
	if n < 0 {
		return rewrite.Value(core.Int8, strconv.FormatInt(n, 10))
	}
	return plan.NewWord(core.Int8, strconv.FormatInt(n, 10))
}

// constantWhole is the value of e, if e is a constant whole number.
func constantWhole(e *plan.Expr) (int64, bool) {
	text, constant := rewrite.Constant(e)
	n, err := strconv.ParseInt(text, 10, 64)
	return n, constant && err == nil && e.Type.IsNumber()
}

// Outputs puts a form around each of the result's columns for which form gives one.
func Outputs(form func(core.Type) string) rewrite.Rewrite {
	return func(q *plan.Query) *core.Error {
		split := false
		for i := range q.Outputs {
			if f := form(q.Outputs[i].Type); f != "" {
				if !split && (!q.IsSelect() || q.OrderBy != nil) {
					rewrite.SplitOrder(q)
				}
				split, q.Outputs[i].Expr = true, emit.Formed(f, q.Outputs[i].Type, q.Outputs[i].Expr)
			}
		}
		return nil
	}
}

// Anchors puts a form around each output of a recursive CTE's first part, whose types must hold the later rows too.
func Anchors(form func(core.Type) string) rewrite.Rewrite {
	return rewrite.Queries(func(q *plan.Query) {
		for _, cte := range q.With {
			if !cte.Recursive || !cte.Used {
				continue
			}
			for i, out := range cte.Query.Outputs {
				for _, e := range cte.Query.Left.Origins(i) {
					*e = *emit.Formed(form(out.Type), e.Type, new(*e))
				}
			}
		}
	})
}
