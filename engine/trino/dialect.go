package trino

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/weir/weir/engine/internal/lower"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
)

//go:embed forms.txt
var forms string

// Dialect says how SQL is printed for Trino.
var Dialect = sync.OnceValue(func() *emit.Dialect {
	d := &emit.Dialect{
		Name: "trino", Quote: `"`, Placeholder: placeholder, Positional: true, MaxParams: 20_000, Type: typeName,
		// The planner infers filters across joins, and may run a filter's parts in any order.
		Fences:        true,
		FixedDecimals: true,
		Grammar: emit.Grammar{
			OffsetFirst: true, PlainCounts: true, NameCTEColumns: true, NoMaterialized: true, BareCalls: true, PlainFrames: true,
			Fence: " LIMIT 9223372036854775807", // fences leaves none
		},
		Forms: lower.ReadForms(forms), Choosers: choosers, Wrap: typed,
	}
	d.Rewrites = []rewrite.Rewrite{
		lower.Unordered, rewrite.SafeFilters, rewrite.SetsInFrom, plainBounds, lower.Arrays(d), rewrite.Quantifiers, memberships,
		lower.CommaJoins, lower.Laterals, lower.Correlations(d, true),
		rewrite.DistinctOn, rewrite.WithTies, rewrite.OrderedSets, rewrite.TextArguments, gatherings, lower.Functions(d, 400), rewrite.Filter,
		lower.Decimals{MaxDigits: 38, Quotient: 16}.Rewrite(d), rewrite.GroupKeys, distinctKeys, fences,
		lower.Anchors(func(t core.Type) string {
			return map[bool]string{true: "{0}", false: "CAST({0} AS {type})"}[t.Kind == core.Numeric]
		}),
		lower.Outputs(func(t core.Type) string { return inUTC[t] }),
	}
	return d
})

// inUTC keeps an instant from coming as a time on a named zone's clock, which can mean two.
var inUTC = map[core.Type]string{
	core.Timestamptz.Type():           "at_timezone({0}, 'UTC')",
	core.Timestamptz.Type().ArrayOf(): "transform({0}, v -> at_timezone(v, 'UTC'))",
}

// typed gives a stored column, and a number of Weir's own, their kind's one type.
func typed(e *plan.Expr) string {
	switch {
	case e.Op == plan.Column && e.Rel.Table != nil:
		return readForm(&e.Rel.Table.Columns[e.Col])
	case e.Op == plan.Word && e.Type.IsInteger() && !e.Type.Is(core.Int4):
		return "CAST({0} AS " + typeNames[e.Type.Kind] + ")"
	}
	return ""
}

// fences passes a fenced query's rows through UNNEST, below which no filter on its results can
// move. A LIMIT would do that too, but would bring every row of the table to one worker.
var fences = rewrite.Queries(func(q *plan.Query) {
	if !q.Fenced || q.Limit != nil || q.Offset != nil {
		return
	}
	inner := new(*q)
	inner.Fenced = false
	rows, through := rewrite.Over(inner), &plan.Rel{}
	*q = plan.Query{Outputs: slices.Clone(q.Outputs), From: []*plan.Source{{Rel: rows}}}
	var arrays []*plan.Expr
	for i, out := range inner.Outputs {
		if out.Expr != nil {
			arrays, q.Outputs[i].Expr = append(arrays, emit.Formed("ARRAY[{0}]", out.Type, plan.NewColumn(rows, i))), through.AddColumn(out.Type)
		}
	}
	if arrays != nil {
		through.Calls, q.From = []*plan.Expr{emit.Formed("UNNEST({*})", core.Other.Type(), arrays...)}, append(q.From, &plan.Source{Rel: through})
	}
})

// plainBounds refuses a subquery among a table function's arguments, on which Trino's planner fails.
var plainBounds = rewrite.Queries(func(q *plan.Query) {
	q.EachRel(func(rel *plan.Rel) {
		for _, call := range rel.Calls {
			call.EachSubquery(func(*plan.Query) {
				panic(rewrite.Lacks(call.Pos, "a subquery inside "+call.Func.Name).Hintf("compute it in a CTE, and join that"))
			})
		}
	})
})

// memberships writes IN of several columns as EXISTS, where only a filter reads it. Trino fails on a row that holds a NULL.
var memberships = rewrite.Queries(func(q *plan.Query) {
	for _, e := range q.Where.Conjuncts() {
		if e.Op != plan.Any || e.Query == nil || len(e.Args) == 1 || e.Func.Name != "=" {
			continue
		}
		rows := rewrite.Over(e.Query)
		match := &plan.Query{From: []*plan.Source{{Rel: rows}}}
		for i, arg := range e.Args {
			match.Where = plan.AllOf(match.Where, rewrite.Call("=", plan.NewColumn(rows, i), arg))
		}
		*e = plan.Expr{Op: plan.Exists, Type: e.Type, Pos: e.Pos, Query: match}
	}
	q.EachExpr(func(e *plan.Expr) {
		rewrite.Upwards(e, func(e *plan.Expr) {
			if e.Op == plan.Any && e.Query != nil && len(e.Args) > 1 {
				panic(rewrite.Lacks(e.Pos, "IN of several columns in this place").Hintf("use EXISTS or NOT EXISTS"))
			}
		})
	})
})

// gatherings writes string_agg, and keeps array_agg's FILTER, for which a NULL cannot stand.
var gatherings = rewrite.Exprs(func(e *plan.Expr) {
	o := e.Options
	if !e.Calls("string_agg") && !e.Calls("array_agg") {
		return
	}
	if o.OrderBy == nil && o.Distinct {
		o.OrderBy = []plan.Order{{Expr: rewrite.Copy(e.Args[0])}}
	}
	if e.Calls("array_agg") {
		if o.Filter != nil && o.Over == nil {
			e.Text, e.Args, o.Filter = "array_agg({distinct}{0}{order}) FILTER (WHERE {1})", append(e.Args, o.Filter), nil
		}
		return
	}
	if _, constant := rewrite.Constant(e.Args[1]); !constant {
		panic(rewrite.Lacks(e.Pos, "string_agg with a separator that is not a constant"))
	}
	e.Text = "IF(count({0}){over} > 0, array_join(array_agg({distinct}{0}{order}){over}, {1}))"
})

// distinctKeys computes first what an aggregate both orders by and takes distinct values of.
// With positional parameters, Trino cannot tell that the two are the same.
var distinctKeys = rewrite.Queries(func(q *plan.Query) {
	keys := map[*plan.Expr]bool{}
	q.EachResult(func(e *plan.Expr) {
		rewrite.Upwards(e, func(e *plan.Expr) {
			if o := e.Options; o != nil && o.Distinct && o.OrderBy != nil && e.Args[0].Op != plan.Column {
				o.OrderBy = []plan.Order{{Expr: rewrite.Copy(e.Args[0]), Desc: o.OrderBy[0].Desc, NullsFirst: o.OrderBy[0].NullsFirst}}
				keys[e.Args[0]], keys[o.OrderBy[0].Expr] = true, true
			}
		})
	})
	if len(keys) > 0 {
		rewrite.SplitRows(q, func(e *plan.Expr) bool { return keys[e] })
	}
})

var choosers = map[string]func(e *plan.Expr) (string, *core.Error){
	"greatest": extreme("array_max"), "least": extreme("array_min"),
	"lag": ranked, "lead": ranked, "ntile": ranked, "row_number": ranked, "rank": ranked, "dense_rank": ranked, "percent_rank": ranked, "cume_dist": ranked,
	"coalesce": func(e *plan.Expr) (string, *core.Error) {
		return "coalesce({*}" + strings.Repeat(", NULL", max(0, 2-len(e.Args))) + ")", nil
	},
	"array_to_string": func(e *plan.Expr) (string, *core.Error) {
		if t := e.Args[0].Type.Elem(); len(e.Args) == 2 && (t.IsText() || t.IsInteger()) {
			return "array_join(filter({0}, v -> v IS NOT NULL), {1})", nil
		}
		return "", nil
	},
}

// extreme leaves out NULLs, as greatest and least do not here.
func extreme(of string) func(*plan.Expr) (string, *core.Error) {
	return func(*plan.Expr) (string, *core.Error) { return of + "(filter(ARRAY[{*}], v -> v IS NOT NULL))", nil }
}

// ranked drops the frame that PostgreSQL would ignore, and gives lag and lead the order that they need.
func ranked(e *plan.Expr) (string, *core.Error) {
	w := e.Options.Over
	if w.Frame = nil; !e.Calls("lag") && !e.Calls("lead") {
		return "", nil
	}
	if w.OrderBy == nil {
		w.OrderBy = []plan.Order{{Expr: plan.NewWord(core.Bool, "true")}}
	}
	if len(e.Args) > 1 {
		if text, constant := rewrite.Constant(e.Args[1]); !constant || text[0] == '-' {
			return "", rewrite.Lacks(e.Pos, e.Func.Name+" with a count that is negative or not a constant")
		}
	}
	return "", nil
}
