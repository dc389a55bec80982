package mysql

import (
	"strconv"
	"strings"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
)

// definitions add to those of package rewrite.
const definitions = `
sqrt(numeric) := sqrt(a::float8)::numeric
exp(numeric) := exp(a::float8)::numeric
ln(numeric) := ln(a::float8)::numeric
log(numeric) := log(a::float8)::numeric
log(numeric, numeric) := CASE WHEN a + b IS NOT NULL THEN (ln(b::float8) / ln(a::float8))::numeric END
power(numeric, numeric) := CASE b WHEN 1 THEN a WHEN 2 THEN a * a ELSE power(a::float8, b::float8)::numeric END
cbrt := sign(a) * power(abs(a), 1::float8 / 3)
/(real, real) := (a::float8 / b::float8)::real
trunc(numeric) := trunc(a, 0)
round(numeric) := round(a, 0)
`

func (f flavour) basicForms() map[string]string {
	forms := map[string]string{
		"ANY(query)": "", "ANY(array)": "", "ROWS FROM": "", "ARRAY[...]": "", "ARRAY[]": "", "ARRAY(query)": "",
		"(a, b)": f.exact("JSON_ARRAY({*})"),

		"is distinct from":      "(({0} <=> {1}) = 0)",
		"/(smallint, smallint)": "({0} DIV {1})", "/(integer, integer)": "({0} DIV {1})", "/(bigint, bigint)": "({0} DIV {1})",
		"/(real, real)": "", "+(real, real)": "", "-(real, real)": "", "*(real, real)": "",

		// The bit operators give unsigned numbers.
		"&": "CAST({0} & {1} AS SIGNED)", "|": "CAST({0} | {1} AS SIGNED)", "#": "CAST({0} ^ {1} AS SIGNED)", "~(I)": "CAST(~{0} AS SIGNED)",

		"trunc(float8)":           "TRUNCATE({0}, 0)",
		"sign(float8)":            "CAST(SIGN({0}) AS DOUBLE)",
		"random":                  "RAND()",
		"pi":                      "3.141592653589793e0",
		"sqrt(float8)":            unless("{0} < 0", "2201F", "SQRT({0})"),
		"ln(float8)":              unless("{0} <= 0", "2201E", "LN({0})"),
		"log(float8)":             unless("{0} <= 0", "2201E", "LOG10({0})"),
		"asin":                    unless("ABS({0}) > 1", "22003", "ASIN({0})"),
		"acos":                    unless("ABS({0}) > 1", "22003", "ACOS({0})"),
		"round(numeric, integer)": "ROUND({*})", "trunc(numeric, integer)": "TRUNCATE({*})",

		"bool_and": "MIN({0})", "bool_or": "MAX({0})", "one value": "MIN({0})",
		"avg(float4)": "AVG({distinct}{0})", "sum(real)": "", "avg(interval)": "",
		// MariaDB would round these to a few places.
		"percent_rank": "(PERCENT_RANK(){over} + 0e0)", "cume_dist": "(CUME_DIST(){over} + 0e0)",
	}
	for key := range strings.SplitSeq("=;<>;<;<=;>;>=;is null;is not null;is true;is not true;is false;is not false;coalesce;"+
		"+(N, N);-(N, N);*(N, N);/(N, N);-(N);%;+(float4, float8);+(float8, float4);-(float4, float8);-(float8, float4);"+
		"*(float4, float8);*(float8, float4);/(float4, float8);/(float8, float4);abs;sign;round(float8);ceil;floor;power(float8, float8);exp(float8);"+
		"sin;cos;tan;atan;atan2;count;sum;avg;min;max;var_pop(float8);var_samp(float8);row_number;rank;dense_rank;first_value;last_value", ";") {
		forms[key] = emit.Standard
	}
	return forms
}

// whole is the value of a constant integer.
func whole(e *plan.Expr) (int, bool) {
	text, constant := rewrite.Constant(e)
	n, err := strconv.Atoi(text)
	return n, constant && err == nil
}

func (f flavour) basicChoosers() map[string]chooser {
	return map[string]chooser{
		"greatest": extreme("GREATEST"), "least": extreme("LEAST"),
		"round": rounding("ROUND"), "trunc": rounding("TRUNCATE"),
		"lag": neighbour("LAG"), "lead": neighbour("LEAD"),
		"ntile":     counted(0, "NTILE(#)"),
		"nth_value": counted(1, "NTH_VALUE({0}, #)"),
		"string_agg": func(e *plan.Expr) (string, *core.Error) {
			if _, constant := rewrite.Constant(e.Args[1]); !constant || e.IsWindow() {
				return "", rewrite.Lacks(e.Pos, "string_agg with OVER, or with a separator that is not a constant,")
			}
			// SEPARATOR takes no parameter, so each value brings its own.
			return "SUBSTRING(GROUP_CONCAT({distinct}CONCAT({1}, " + f.exact("{0}") + "){order} SEPARATOR ''), CHAR_LENGTH({1}) + 1)", nil
		},
		"bit_and": f.bits("BIT_AND"), "bit_or": f.bits("BIT_OR"),
		"cast": f.chooseCast,
	}
}

// bits is NULL over no rows. MariaDB gets these wrong over a moving frame.
func (f flavour) bits(name string) chooser {
	return func(e *plan.Expr) (string, *core.Error) {
		if f.maria && e.IsWindow() {
			return "", rewrite.Lacks(e.Pos, e.Func.Name+" with OVER")
		}
		return "IF(COUNT({0}){over}, CAST(" + name + "({0}){over} AS SIGNED), NULL)", nil
	}
}

// extreme passes over NULLs, which the servers' own do not.
func extreme(name string) chooser {
	return func(e *plan.Expr) (string, *core.Error) {
		if len(e.Args) > 7 {
			return "", rewrite.Lacks(e.Pos, e.Func.Name+" of more than 7 values")
		}
		form := name + "(COALESCE({*})"
		for i := range e.Args[1:] {
			form += ", COALESCE({" + strconv.Itoa(i+1) + "}, {*})"
		}
		if len(e.Args) == 1 {
			return "{0}", nil
		}
		return form + ")", nil
	}
}

// rounding gives the result the places that were asked for, which the server must know beforehand.
func rounding(name string) chooser {
	return func(e *plan.Expr) (string, *core.Error) {
		if len(e.Args) != 2 {
			return "", nil
		}
		places, constant := whole(e.Args[1])
		if !constant || places > 30 {
			return "", nil
		}
		return "CAST(" + name + "({0}, " + strconv.Itoa(places) + ") AS " + emit.WithModifiers("DECIMAL", []int{65, max(places, 0)}) + ")", nil
	}
}

// counted prints an argument, which must be a constant above zero, in the place of #.
func counted(arg int, form string) chooser {
	return func(e *plan.Expr) (string, *core.Error) {
		n, constant := whole(e.Args[arg])
		if !constant || n < 1 {
			return "", rewrite.Lacks(e.Pos, e.Func.Name+" with a number that is not a constant above zero")
		}
		return strings.ReplaceAll(form, "#", strconv.Itoa(n)), nil
	}
}

// neighbour does without the third argument, which MariaDB lacks.
func neighbour(name string) chooser {
	return func(e *plan.Expr) (string, *core.Error) {
		offset, constant := 1, true
		if len(e.Args) > 1 {
			offset, constant = whole(e.Args[1])
		}
		if !constant || offset < 0 {
			return "", rewrite.Lacks(e.Pos, e.Func.Name+" with an offset that is negative or not a constant")
		}
		at := func(value string) string { return name + "(" + value + ", " + strconv.Itoa(offset) + "){over}" }
		if len(e.Args) == 3 {
			return "IF(" + at("1") + " IS NULL, {2}, " + at("{0}") + ")", nil
		}
		return at("{0}"), nil
	}
}
