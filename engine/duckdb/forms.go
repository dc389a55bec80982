package duckdb

import (
	"maps"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/compute"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
)

// A call is DuckDB's own where that means what PostgreSQL's does. Otherwise it runs in
// Go, or else is written in terms of others, or else is refused.

const (
	standard = "= <> < <= > >= coalesce nullif greatest least & | random pi sin cos tan asin acos atan atan2 sinh cosh tanh cbrt " +
		"lower left right starts_with now isfinite count min max any_value bool_and bool_or bit_and bit_or array_agg " +
		"covar_samp covar_pop regr_avgx regr_avgy regr_intercept regr_r2 regr_sxx regr_syy regr_sxy percentile_cont percentile_disc mode " +
		"row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value nth_value " +
		"is_distinct_from is_null is_not_null is_true is_not_true is_false is_not_false " +
		"+(N,_N) -(N,_N) *(N,_N) -(N) ~(I) abs %(I,_I) sqrt(float8) ln(float8) exp(float8) floor(float8) ceil(float8) trunc(float8) " +
		"+(float4,_float8) +(float8,_float4) -(float4,_float8) -(float8,_float4) *(float4,_float8) *(float8,_float4) /(float4,_float8) /(float8,_float4) " +
		"sum(float8) avg(float4) avg(float8) stddev_samp(float8) stddev_pop(float8) var_samp(float8) var_pop(float8) " +
		"ltrim(text,_text) rtrim(text,_text) md5(text) md5(bytea) unnest " +
		"+(date,_int4) -(date,_int4) +(S,_interval) -(S,_interval) +(interval,_interval) -(interval) -(timestamp,_timestamp)"

	// definitions go beyond the shared ones, whose sums of squares would outgrow 38 digits.
	definitions = `
var_pop(numeric) := var_pop(a::float8)::numeric
var_samp(numeric) := var_samp(a::float8)::numeric
stddev_pop := stddev_pop(a::float8)::numeric
stddev_samp := stddev_samp(a::float8)::numeric
json_agg := to_json(array_agg(a))
`
)

func typed(form string) string { return "CAST(" + form + " AS {type})" }

func nativeForms() map[string]string {
	forms := map[string]string{}
	for key := range strings.FieldsSeq(standard) {
		forms[strings.NewReplacer("is_", "is ", "not_", "not ", "_from", " from", ",_", ", ").Replace(key)] = emit.Standard
	}
	sum := typed("sum({distinct}{0}){filter}{over}")
	maps.Copy(forms, map[string]string{
		"ANY(array)": "", "ROWS FROM": "",
		"same bytes": "(encode({0}) = encode({1}))", "collate c": `({0} COLLATE "C")`, "one value": "first({0})",

		"/(N, N)": "({0} // {1})", "round(float8)": "round_even({0}, 0)", "sign(numeric)": typed("sign({0})"),
		"floor(numeric)": emit.Standard, "ceil(numeric)": emit.Standard, "round(numeric)": emit.Standard, "trunc(numeric)": emit.Standard,
		"%(numeric, numeric)": emit.Standard,

		"||(text, text)": "pg_bounded({0} || {1})", "upper": "replace(upper({0}), 'ẞ', 'ß')", "btrim(text, text)": "trim({*})",
		"length(text)": typed("length({0})"), "octet_length(text)": typed("strlen({0})"), "strpos": typed("strpos({*})"),
		"length(bytea)": typed("octet_length({0})"), "octet_length(bytea)": typed("octet_length({0})"),
		"like": `({0} LIKE {1} ESCAPE '\')`, "ilike": `({0} ILIKE {1} ESCAPE '\')`,

		"-(date, date)":               typed("({0} - {1})"),
		"-(timestamptz, timestamptz)": "(make_timestamp(epoch_us({0})) - make_timestamp(epoch_us({1})))",
		"extract:epoch(unit, S)":      "(CAST(epoch_us({1}) AS DECIMAL(19, 0)) * 0.000001)",

		"subscript(T[], int4)": "({0})[CASE WHEN {1} > 0 THEN {1} END]", "cardinality": typed("len({0})"),

		"sum": sum, "regr_count": typed("regr_count({*}){filter}{over}"), "grouping": typed("GROUPING({*})"),
		"corr": "nullif(corr({distinct}{*}){filter}{over}, 'NaN')", "regr_slope": "nullif(regr_slope({distinct}{*}){filter}{over}, 'NaN')",
		"sum(interval)":                     "list_reduce(nullif(list_filter(list({distinct}{0}){filter}{over}, lambda v: v IS NOT NULL), []), lambda a, b: a + b)",
		"percentile_cont(float8, interval)": "", "percentile_cont(float8[], interval)": "",
		"string_agg": "string_agg({distinct}{0}, coalesce({1}, ''){order})",
	})
	for unit := range strings.FieldsSeq("hour day week month quarter year") {
		forms["date_trunc:"+unit+"(unit, timestamp)"] = emit.Standard
		if unit != "hour" { // the hour that a change of clocks repeats
			forms["date_trunc:"+unit+"(unit, S)"] = emit.Standard
			forms["extract:"+unit+"(unit, date)"] = "CAST(date_part({*}) AS DECIMAL(9, 0))"
		}
	}
	for unit := range strings.FieldsSeq("minute hour day week month quarter year dow isodow doy isoyear") {
		forms["extract:"+unit+"(unit, S)"] = "CAST(date_part({*}) AS DECIMAL(9, 0))"
	}
	return forms
}

func choose(d *emit.Dialect, e *plan.Expr) (string, *core.Error) {
	name := e.Func.Name
	switch {
	case e.Func.Allowed:
		return "", nil
	case name == "scale", name == "trim_scale", name == "regexp_matches":
		return "", rewrite.Lacks(e.Pos, name)
	case name == "string_agg" && !isConstant(e.Args[1]):
		return "", rewrite.Lacks(e.Pos, "string_agg with a separator that is not a constant")
	}
	if form := forConstants(e); form != "" {
		return form, nil
	}
	if d.Form(e) != "" || compute.Find(name, plan.Types(e.Args)) == nil {
		return "", nil
	}
	call := func(modifiers ...int) string { return goCall(name, plan.Types(e.Args), e.Type, modifiers...) }
	switch {
	case len(e.Func.Columns) == 2:
		return "(SELECT unnest(" + asList(call(0)) + "), unnest(" + asList(call(1)) + "))", nil
	case e.IsSet():
		return "unnest(CAST(" + asList(call()) + " AS {type}[]))", nil
	}
	return typed(call()), nil
}

func isConstant(e *plan.Expr) bool {
	return !e.Has(func(e *plan.Expr) bool { return e.Op == plan.Column || e.Op == plan.Key || e.Query != nil })
}

// whole is an argument's value, if it is a constant integer.
func whole(e *plan.Expr) (int, bool) {
	text, constant := rewrite.Constant(e)
	n, err := strconv.Atoi(text)
	return n, constant && err == nil
}

// forConstants is DuckDB's own form, for the constant arguments with which it agrees with PostgreSQL's.
func forConstants(e *plan.Expr) string {
	if len(e.Args) < 2 {
		return ""
	}
	n, isWhole := whole(e.Args[1])
	switch e.Func.Name {
	case "like":
		if pattern, constant := rewrite.Constant(e.Args[1]); constant && !strings.Contains(pattern, `\`) {
			return "({0} LIKE {1})" // which becomes a search for a prefix or a part
		}
	case "substr":
		if length, known := whole(e.Args[len(e.Args)-1]); isWhole && known && n > 0 && length >= 0 {
			return "substr({*})"
		}
	case "round", "trunc":
		if isWhole && n >= 0 && n <= maxScale {
			return typed(e.Func.Name + "({0}, " + strconv.Itoa(n) + ")")
		}
	}
	return ""
}

func chooseCast(e *plan.Expr) (string, *core.Error) {
	from, to := e.Args[0].Type.Elem(), e.Type.Elem()
	exact := func(t core.Type) bool { return t.IsInteger() || t.Is(core.Numeric) }
	switch {
	case e.Args[0].Type.Array != e.Type.Array:
	case exact(from) && to.IsNumber(), from.IsFloat() && to.IsNumber() && !to.Is(core.Numeric):
		return typed("{0}"), nil
	case e.Modifiers != nil:
	case from == to, from.IsMoment() && to.IsMoment(), from.Is(core.Bool) && to.IsInteger(), from.IsText() && to.Is(core.Enum),
		to.IsText() && (from.IsInteger() || from.IsText() || from.Is(core.Bool) || from.Kind >= core.UUID && from.Kind != core.Bytes):
		return typed("{0}"), nil
	}
	return typed(goCall("cast", plan.Types(e.Args), e.Type, e.Modifiers...)), nil
}
