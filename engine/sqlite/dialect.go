package sqlite

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/compute"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/funcs"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
)

var dialect = newDialect()

func newDialect() *emit.Dialect {
	d := &emit.Dialect{
		Name: "sqlite",
		// The planner puts the 3 of tenant = 3 in the place of tenant everywhere, also in a guard.
		Fences:      true,
		Quote:       "`", // an unknown name in double quotes would be read as text
		MaxParams:   32766,
		Placeholder: func(sql []byte, n int, _ emit.Param) []byte { return strconv.AppendInt(append(sql, '?'), int64(n), 10) },
		Type:        func(core.Type, []int) string { return "" },
		Grammar:     emit.Grammar{NoLimit: "-1", Fence: " LIMIT -1 OFFSET 0", Values: emit.NumberedValues, NestSides: true, CommaJoins: true, BareCalls: true},
		Forms:       forms(),
		Choosers:    map[string]func(*plan.Expr) (string, *core.Error){"cast": chooseCast},
		Wrap:        wrap,
		CallColumn:  callColumn,
	}
	for _, fn := range funcs.Builtin().All {
		d.Choosers[fn.Name] = func(e *plan.Expr) (string, *core.Error) { return choose(d, e) }
	}
	d.Rewrites = []rewrite.Rewrite{
		rewrite.Unordered(func(t core.Type) bool { return t.Array || t.Kind == core.JSONB }),
		rewrite.CommonFilters, rewrite.SafeFilters, rewrite.SetsInFrom, rewrite.Quantifiers, rewrite.GroupingSets, rewrite.DistinctOn, rewrite.WithTies,
		rewrite.SetOpsAll, rewrite.OrderedSets, rewrite.RangesByCount(func(t core.Type) bool { return t.IsInteger() || t.IsFloat() }),
		rewrite.TextArguments, rewrite.Definitions(d, ""), rewrite.FlatArrays, rewrite.Exprs(oneRow), rewrite.Exprs(compareStored), rewrite.Exprs(checkStored),
		rewrite.Queries(lateral),
	}
	return d
}

// forms are what SQLite does by itself as PostgreSQL does. The rest runs in Go.
func forms() map[string]string {
	forms := map[string]string{
		"null": "NULL", "true": "1", "false": "0", "ANY(query)": "", "ANY(array)": "", "ROWS FROM": "",
		"ARRAY[...]": "pg('array', {*})", "ARRAY[]": "'[]'", "ARRAY(query)": "(SELECT coalesce(pg_array_agg(c1), '[]') FROM {query})",
		"(a, b)": "pg('array', {*})",

		"is distinct from": "({0} IS NOT {1})",
		"is true":          "({0} IS 1)", "is not true": "({0} IS NOT 1)", "is false": "({0} IS 0)", "is not false": "({0} IS NOT 0)",
		"coalesce":   "coalesce({*}, NULL)",
		"same bytes": "(({0} COLLATE BINARY) = {1})",
		"collate c":  "{0}", // as the result of any call is

		"random":         "((random() & 9007199254740991) / 9007199254740992.0)",
		"||(text, text)": emit.Standard,
		"strpos":         "instr({*})",
		"length":         "length({0})",
		"btrim":          "trim({*})",

		"sum(bigint)": "pg_sum({distinct}{0})", "sum(numeric)": "pg_sum({distinct}{0})", "sum(interval)": "pg_sum_interval({distinct}{0})",
		"var_pop(float8)": "pg_var_pop({distinct}{0})", "var_samp(float8)": "pg_var_samp({distinct}{0})",
		"bit_and": "pg_bit_and({0})", "bit_or": "pg_bit_or({0})", "bool_and": "min({0})", "bool_or": "max({0})",
		"one value": "min({0})", "any_value": "min({0})",
		"array_agg":  "pg_array_agg({distinct}{0}{order})",
		"string_agg": "group_concat({0}, coalesce({1}, ''){order})",
	}
	standard := "=|<>|<|<=|>|>=|is null|is not null|nullif|&|~(I)|octet_length|ltrim|rtrim|count|min|max|sum(int2)|sum(int4)|sum(float8)|avg(float4)|avg(float8)|" +
		"row_number|rank|dense_rank|percent_rank|cume_dist|ntile|lag|lead|first_value|last_value|nth_value|" +
		"+(float4, float8)|+(float8, float4)|-(float4, float8)|-(float8, float4)|*(float4, float8)|*(float8, float4)|-(real)|abs(real)"
	for key := range strings.SplitSeq(standard, "|") {
		forms[key] = emit.Standard
	}
	forms["|"] = emit.Standard
	for _, t := range []string{"smallint", "integer", "bigint", "double precision"} {
		for _, key := range []string{"+(T, T)", "-(T, T)", "*(T, T)", "-(T)", "abs(T)"} {
			forms[strings.ReplaceAll(key, "T", t)] = emit.Standard
		}
	}
	return forms
}

func choose(d *emit.Dialect, e *plan.Expr) (string, *core.Error) {
	types := plan.Types(e.Args)
	switch name := e.Func.Name; {
	case name == "string_agg" && e.Options.Distinct:
		if _, constant := rewrite.Constant(e.Args[1]); !constant {
			return "", rewrite.Lacks(e.Pos, "string_agg with DISTINCT and a separator that is not a constant")
		}
		joined := callForm("array_to_string", []core.Type{e.Type.ArrayOf(), e.Type}, e.Type, nil)
		return strings.Replace(joined, "{*}", "pg_texts(DISTINCT {0}{order}){filter}, {1}", 1), nil
	case (name == "lag" || name == "lead") && len(e.Args) > 1:
		if offset, constant := rewrite.Constant(e.Args[1]); !constant || offset[0] == '-' {
			return "", rewrite.Lacks(e.Pos, name+" with an offset that is negative or not a constant")
		}
	case e.Func.Allowed || d.Form(e) != "" || compute.Find(name, types) == nil:
	case e.IsSet():
		return "json_each(" + callForm(name, types, e.Type, nil) + ")", nil
	default:
		return callForm(name, types, e.Type, nil), nil
	}
	return "", nil
}

func chooseCast(e *plan.Expr) (string, *core.Error) {
	switch from, to := e.Args[0].Type, e.Type; {
	case e.Modifiers != nil:
	case from == to, from.IsInteger() && to.IsInteger() && from.Kind < to.Kind, from.Is(core.Bool) && to.IsInteger(),
		from.IsText() && to.IsText() && from.Kind != core.Char, from.Is(core.Float4) && to.Is(core.Float8):
		return "{0}", nil
	case from.IsInteger() && to.Is(core.Float8):
		return "CAST({0} AS REAL)", nil
	case from.IsInteger() && (to.Is(core.Numeric) || to.IsText()):
		return "CAST({0} AS TEXT)", nil
	case from.Is(core.Date) && to.Is(core.Timestamp):
		return "({0} || ' 00:00:00')", nil
	}
	return callForm("cast", plan.Types(e.Args), e.Type, e.Modifiers), nil
}

var collations = map[core.Kind]string{core.Numeric: "decimal", core.Interval: "interval", core.Char: "RTRIM"}

// wrap reads a stored column, and gives each value its type's collation. One that is
// given passes up through the calls around it, so the result of a call says its own.
func wrap(e *plan.Expr) string {
	form := ""
	if e.Op == plan.Column && e.Rel.Table != nil && e.Type != asStored {
		form = readForm(&e.Rel.Columns[e.Col])
	}
	collation := collations[e.Type.Kind]
	switch {
	case e.Op == plan.Key || e.Op == plan.Null:
		return ""
	case collation != "" && !e.Type.Array:
	case len(e.Args) > 0 && (e.Type.Array || e.Type.Kind >= core.Text) && e.Type != asStored:
		collation = "BINARY"
	default:
		return form
	}
	return "(" + cmp.Or(form, "{0}") + " COLLATE " + collation + ")"
}

// callColumn reads a table function, which is json_each over the array of its rows.
func callColumn(rel *plan.Rel, col int) string {
	switch {
	case rel.Ordinality && col == len(rel.Columns)-1:
		return "({rel}.key + 1)"
	case len(rel.Calls[0].Func.Columns) > 1 || rel.Calls[0].Query != nil:
		return "({rel}.value ->> " + strconv.Itoa(col) + ")"
	}
	return "(+{rel}.value)"
}

// lateral makes a table function of a LATERAL subquery, since only a function's arguments can read the entries before it.
func lateral(q *plan.Query) {
	q.EachRel(func(rel *plan.Rel) {
		if rel.Query == nil || !rel.Lateral {
			return
		}
		columns := make([]string, len(rel.Columns))
		for i := range columns {
			columns[i] = "c" + strconv.Itoa(i+1)
		}
		rows := emit.Formed("json_each((SELECT pg_array_agg(pg('array', "+strings.Join(columns, ", ")+")) FROM {query}))", asStored)
		rows.Query, rel.Query, rel.Calls = rel.Query, nil, []*plan.Expr{rows}
	})
}

// oneRow makes a subquery that is used as a value fail if it has several rows.
func oneRow(e *plan.Expr) {
	if e.Op != plan.Subquery {
		return
	}
	q := e.Query
	if q.IsSelect() && (q.From == nil || q.Grouped && q.Keys == nil) || q.Limit != nil && slices.Contains([]string{"0", "1"}, q.Limit.Text) {
		return
	}
	*e = *emit.Formed("(SELECT pg_only(c1) FROM {query})", e.Type)
	e.Query = q
}
