package mysql

import (
	"strconv"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
)

// The servers make what they can of any text, so a cast from it checks the spelling first.
// In a form, {4} would be an argument.
const (
	integerText = `[+-]?[0-9]+`
	decimalText = `[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]+)?`
	clockText   = `([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,6})?)?`
	momentText  = `[0-9]{4,4}-(0?[1-9]|1[0-2])-(0?[1-9]|[12][0-9]|3[01])([ T]` + clockText + `)?`
)

func (f flavour) spelled(spelling, state, value string) string {
	return unless("NOT "+f.exact("{0}")+" REGEXP '^ *("+spelling+") *$'", state, value)
}

// trimmed writes a time with no more digits than it needs.
func trimmed(form string) string {
	return "TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM " + form + "))"
}

func (t target) castForms() map[string]string {
	const plain = "CAST({0} AS {type})"
	// PostgreSQL keeps 15 digits of a double, and 6 of a real.
	digits := func(n int) string {
		return "ROUND(CAST({0} AS DECIMAL(65, 30)), " + strconv.Itoa(n-1) + " - FLOOR(LOG10(GREATEST(ABS({0}), 1e-30))))"
	}
	// A text that starts like a date may be one that PostgreSQL reads.
	moment := func(value string) string {
		return "CASE WHEN " + t.exact("{0}") + " REGEXP '[0-9]' THEN " + t.spelled(momentText, unsupported, value) + " ELSE " + unless("{0} IS NOT NULL", "22007", "NULL") + " END"
	}
	forms := map[string]string{
		"cast(boolean, integer)": "{0}", "cast(integer, boolean)": "({0} <> 0)",
		"cast(boolean, text)": "ELT({0} + 1, 'false', 'true')",
		"cast(text, boolean)": "CASE WHEN LOWER(TRIM(" + t.exact("{0}") + ")) IN ('t', 'true', 'y', 'yes', 'on', '1') THEN TRUE ELSE " +
			unless("LOWER(TRIM("+t.exact("{0}")+")) NOT IN ('f', 'false', 'n', 'no', 'off', '0')", "22P02", "{0} IS NULL AND NULL") + " END",
		"cast(double precision, numeric)": digits(15), "cast(real, numeric)": digits(6),
		"cast(numeric, numeric)": "{0}",
		"cast(text, numeric)":    t.spelled(decimalText, "22P02", "CAST(TRIM({0}) AS {type})"),
		"cast(text, text)":       "{0}", "cast(enum, text)": plain, "cast(uuid, text)": plain, "cast(numeric, text)": plain, "cast(date, text)": plain,
		"cast(text, uuid)": t.spelled("[0-9a-fA-F]{8}(-[0-9a-fA-F]{4,4}){3,3}-[0-9a-fA-F]{12}", "22P02", "LOWER(TRIM({0}))"),

		"cast(timestamp, text)": trimmed("DATE_FORMAT({0}, '%Y-%m-%d %H:%i:%s.%f')"),
		"cast(time, text)":      trimmed("TIME_FORMAT({0}, '%H:%i:%s.%f')"),
		"cast(text, date)":      moment("CAST(CAST(TRIM({0}) AS DATETIME(6)) AS DATE)"), "cast(text, timestamp)": moment("CAST(TRIM({0}) AS DATETIME(6))"),
		"cast(text, timestamptz)": moment(t.instant("CAST(TRIM({0}) AS DATETIME(6))")),
		"cast(text, time)":        t.spelled(clockText, unsupported, "CAST(TRIM({0}) AS TIME(6))"),
		"cast(date, timestamp)":   plain, "cast(timestamp, date)": plain, "cast(timestamp, time)": plain,
		"cast(date, timestamptz)": t.instant("CAST({0} AS DATETIME(6))"), "cast(timestamp, timestamptz)": t.instant("{0}"),
		"cast(timestamptz, timestamp)": t.wall("{0}"),
		"cast(timestamptz, date)":      "CAST(" + t.wall("{0}") + " AS DATE)", "cast(timestamptz, time)": "CAST(" + t.wall("{0}") + " AS TIME(6))",
		"cast(time, interval)": pack(sinceMidnight("{0}"), "0", "0"),
		"cast(json, jsonb)":    "{0}", "cast(jsonb, json)": "{0}",
		"cast(text, jsonb)": unless("NOT JSON_VALID({0})", "22P02", plain),
	}
	if t.zone == "UTC" {
		forms["cast(timestamptz, text)"] = "CONCAT(" + trimmed("DATE_FORMAT("+t.wall("{0}")+", '%Y-%m-%d %H:%i:%s.%f')") + ", '+00')"
	}
	for _, integer := range []string{"smallint", "integer", "bigint"} {
		forms["cast("+integer+", text)"] = plain
		forms["cast("+integer+", numeric)"] = "CAST({0} AS DECIMAL(20, 0))"
		forms["cast(text, "+integer+")"] = t.spelled(integerText, "22P02", "CAST(CAST(TRIM({0}) AS DECIMAL(65, 0)) AS SIGNED)")
	}
	for _, float := range []string{"real", "double precision"} {
		forms["cast(text, "+float+")"] = t.spelled(decimalText, "22P02", "CAST(TRIM({0}) AS {type})")
	}
	for kind := core.Bool; kind <= core.Other; kind++ {
		forms["cast("+kind.String()+", any)"] = "" // the rest is refused
	}
	return forms
}

func (f flavour) chooseCast(e *plan.Expr) (string, *core.Error) {
	switch from, to := e.Args[0].Type, e.Type; {
	case e.Modifiers != nil:
		return f.chooseModified(e)
	case from == to, from.IsInteger() && to.IsInteger(), from.IsText() && to.IsText() && to.Kind != core.Char,
		e.Implicit && (from.IsInteger() && to.Is(core.Numeric) || from.Is(core.Date) && to.Is(core.Timestamp) && e.Args[0].Op == plan.Column):
		return "{0}", nil // which keeps a column's index
	case from.IsNumber() && to.IsInteger():
		return unless("ABS({0}) >= 9223372036854775807.5", "22003", "CAST(ROUND({0}) AS SIGNED)"), nil
	case from.IsNumber() && to.IsFloat():
		return "CAST({0} AS {type})", nil
	case from.Is(core.Char) && to.Is(core.Text) && e.Args[0].Op == plan.Cast && e.Args[0].Modifiers != nil:
		e.Args[0].Type = core.Varchar.Type() // its padding goes at once
		return "RTRIM({0})", nil
	case from.Is(core.Varchar):
		e.Args[0] = rewrite.Cast(e.Args[0], core.Text.Type())
	case to.Is(core.Varchar):
		e.Args[0] = rewrite.Cast(e.Args[0], core.Text.Type())
		return "{0}", nil
	}
	return "", nil
}

func (f flavour) chooseModified(e *plan.Expr) (string, *core.Error) {
	if !e.Type.Is(core.Numeric) && !e.Type.Is(core.Varchar) {
		return "", rewrite.Lacks(e.Pos, "a cast to "+e.Type.Kind.String()+" with a length")
	}
	if e.Args[0] = rewrite.Cast(e.Args[0], e.Type); e.Type.Is(core.Varchar) {
		return "LEFT({0}, " + strconv.Itoa(e.Modifiers[0]) + ")", nil
	}
	return "CAST({0} AS {type})", nil
}
