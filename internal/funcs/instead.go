package funcs

// Instead says what to write for a function that models borrow from other dialects.
var Instead = map[string]string{
	"ifnull": "coalesce(a, b)", "nvl": "coalesce(a, b)", "isnull": "coalesce(a, b)",
	"if": "CASE WHEN c THEN a ELSE b END", "iif": "CASE WHEN c THEN a ELSE b END",
	"strftime": "to_char(x, 'YYYY-MM')", "date_format": "to_char(x, 'YYYY-MM')",
	"datediff": "a::date - b::date", "date_diff": "a::date - b::date", "julianday": "a::date - b::date",
	"dateadd": "x + interval '1 day'", "date_add": "x + interval '1 day'", "date_sub": "x - interval '1 day'",
	"year": "extract(year FROM x)", "month": "extract(month FROM x)", "day": "extract(day FROM x)",
	"getdate": "now()", "curdate": "current_date", "today": "current_date", "datetime": "x::timestamp",
	"group_concat": "string_agg(x, ',')", "listagg": "string_agg(x, ',')",
	"median": "percentile_cont(0.5) WITHIN GROUP (ORDER BY x)",
	"instr":  "strpos(text, part)", "len": "length(x)", "rand": "random()", "json_extract": "x -> 'key'",
	"add": "the operator +", "subtract": "the operator -", "multiply": "the operator *", "divide": "the operator /",
	"count_if": "count(*) FILTER (WHERE c)", "countif": "count(*) FILTER (WHERE c)",
}
