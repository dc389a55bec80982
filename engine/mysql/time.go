package mysql

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/iso"
	"github.com/weir/weir/internal/literal"
	"github.com/weir/weir/internal/pattern"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
)

const epoch = "TIMESTAMP '1970-01-01 00:00:00'"

func between(from, to string) string { return "TIMESTAMPDIFF(MICROSECOND, " + from + ", " + to + ")" }

func sinceMidnight(form string) string {
	return "((HOUR(" + form + ") * 3600 + MINUTE(" + form + ") * 60 + SECOND(" + form + ")) * 1000000 + MICROSECOND(" + form + "))"
}

func midnight(form string) string { return "CAST(DATE(" + form + ") AS DATETIME(6))" }

// dateFields and clockFields are those of extract, over a wall time #.
var (
	dateFields = map[string]string{
		"year": "YEAR(#)", "quarter": "QUARTER(#)", "month": "MONTH(#)", "day": "DAYOFMONTH(#)", "week": "WEEK(#, 3)", "isoyear": "(YEARWEEK(#, 3) DIV 100)",
		"dow": "(DAYOFWEEK(#) - 1)", "isodow": "(WEEKDAY(#) + 1)", "doy": "DAYOFYEAR(#)",
		"decade": "(YEAR(#) DIV 10)", "century": "((YEAR(#) + 99) DIV 100)", "millennium": "((YEAR(#) + 999) DIV 1000)",
	}
	clockFields = map[string]string{
		"hour": "HOUR(#)", "minute": "MINUTE(#)", "second": "(SECOND(#) + MICROSECOND(#) * 0.000001)",
		"millisecond": "(SECOND(#) * 1000 + MICROSECOND(#) * 0.001)", "microsecond": "(SECOND(#) * 1000000 + MICROSECOND(#))",
	}
)

// dateStarts are the days that date_trunc gives, and clockSpans its other units in microseconds.
var (
	dateStarts = map[string]string{
		"day": "#", "week": "# - INTERVAL WEEKDAY(#) DAY", "month": "# - INTERVAL (DAYOFMONTH(#) - 1) DAY",
		"quarter": "MAKEDATE(YEAR(#), 1) + INTERVAL (QUARTER(#) - 1) QUARTER", "year": "# - INTERVAL (DAYOFYEAR(#) - 1) DAY",
		"decade": "MAKEDATE(YEAR(#) DIV 10 * 10, 1)", "century": "MAKEDATE((YEAR(#) - 1) DIV 100 * 100 + 1, 1)",
		"millennium": "MAKEDATE((YEAR(#) - 1) DIV 1000 * 1000 + 1, 1)",
	}
	clockSpans = map[string]string{"hour": "3600000000", "minute": "60000000", "second": "1000000", "millisecond": "1000", "microsecond": "1"}
)

func (t target) timeForms() map[string]string {
	const firstDay = "(DATE '0001-01-01' + INTERVAL ({0} * 12 + {1} - 13) MONTH)"
	forms := map[string]string{
		"now":           "UTC_TIMESTAMP(6)",
		"+(date, int4)": "({0} + INTERVAL {1} DAY)", "-(date, date)": "DATEDIFF({0}, {1})",
		"-(S, S)":                   ofLength(between("{1}", "{0}")),
		"-(time, time)":             pack("("+sinceMidnight("{0}")+" - "+sinceMidnight("{1}")+")", "0", "0"),
		"+(time, interval)":         "CAST(" + epoch + " + INTERVAL " + floorMod(sinceMidnight("{0}")+" + "+lengthOf("{1}"), day) + " MICROSECOND AS TIME(6))",
		"age(timestamp, timestamp)": "(IF({0} < {1}, -1, 1) * " + age("GREATEST({0}, {1})", "LEAST({0}, {1})") + ")",
		"date_bin": unless("("+monthsOf("{0}")+" <> 0 OR {0} <= 0) AND DATEDIFF({1}, {2}) IS NOT NULL", "22023",
			"({1} - INTERVAL "+floorMod(between("{2}", "{1}"), lengthOf("{0}"))+" MICROSECOND)"),
		"to_timestamp(float8)": "(" + epoch + " + INTERVAL (CAST(FLOOR({0}) AS SIGNED) * 1000000 + CAST(ROUND(({0} - FLOOR({0})) * 1000000) AS SIGNED)) MICROSECOND)",
		"make_date": "CASE WHEN {0} + {1} + {2} IS NOT NULL THEN " + unless("{0} < 1 OR {1} NOT BETWEEN 1 AND 12 OR {2} NOT BETWEEN 1 AND DAYOFMONTH(LAST_DAY("+firstDay+"))", "22008",
			"("+firstDay+" + INTERVAL ({2} - 1) DAY)") + " END",
		"make_time": "CASE WHEN {0} + {1} + {2} IS NOT NULL THEN " + unless("{0} NOT BETWEEN 0 AND 23 OR {1} NOT BETWEEN 0 AND 59 OR {2} < 0 OR {2} >= 60", "22008",
			"MAKETIME({0}, {1}, CAST({2} AS DECIMAL(8, 6)))") + " END",

		"extract:epoch(unit, S)":    "(" + between(epoch, "{1}") + " * 0.000001)",
		"extract:epoch(unit, date)": "(DATEDIFF({1}, " + epoch + ") * 86400)",
		"extract:epoch(unit, time)": "(" + sinceMidnight("{1}") + " * 0.000001)",
	}
	over := func(form, value string) string { return strings.ReplaceAll(form, "#", value) }
	local := t.wall("{1}")
	for unit, form := range dateFields {
		forms["extract:"+unit+"(unit, date)"] = over(form, "{1}")
	}
	for unit, form := range clockFields {
		forms["extract:"+unit+"(unit, time)"] = over(form, "{1}")
	}
	for _, fields := range []map[string]string{dateFields, clockFields} {
		for unit, form := range fields {
			forms["extract:"+unit+"(unit, timestamp)"], forms["extract:"+unit+"(unit, timestamptz)"] = over(form, "{1}"), over(form, local)
		}
	}
	for unit, form := range dateStarts {
		forms["date_trunc:"+unit+"(unit, timestamp)"] = midnight(over(form, "{1}"))
		forms["date_trunc:"+unit+"(unit, timestamptz)"] = t.instant(midnight(over(form, local)))
	}
	for unit, size := range clockSpans {
		form := "({1} - INTERVAL (" + between(epoch, "#") + " % " + size + " + " + size + ") % " + size + " MICROSECOND)"
		forms["date_trunc:"+unit+"(unit, timestamp)"], forms["date_trunc:"+unit+"(unit, timestamptz)"] = over(form, "{1}"), over(form, local)
	}
	return forms
}

// age subtracts field by field. What it borrows for the days is the earlier date's month.
func age(late, early string) string {
	shortOfDay := "(TIME(" + late + ") < TIME(" + early + "))"
	days := "(DAYOFMONTH(" + late + ") - DAYOFMONTH(" + early + ") - " + shortOfDay + ")"
	months := "((YEAR(" + late + ") - YEAR(" + early + ")) * 12 + MONTH(" + late + ") - MONTH(" + early + ") - (" + days + " < 0))"
	days = "(" + days + " + (" + days + " < 0) * DAYOFMONTH(LAST_DAY(" + early + ")))"
	// pack, with each part written once
	return "(" + months + " * 259200000000000000000010000000000 + " + days + " * 8640000000000000000000000000001 + " + between(early, late) + " % " + day + " * " + e20 + ")"
}

func (t target) timeChoosers() map[string]chooser {
	return map[string]chooser{
		"+": t.chooseSum,
		"timezone": func(e *plan.Expr) (string, *core.Error) {
			name, constant := rewrite.Constant(e.Args[0])
			if strings.EqualFold(name, "UTC") || strings.EqualFold(name, "GMT") {
				return "{1}", nil
			}
			if _, err := iso.Zone(name); !constant || err != nil || !strings.Contains(name, "/") {
				return "", rewrite.Lacks(e.Pos, "this time zone").Hintf("write it as a constant such as 'Europe/Berlin' or 'UTC'")
			}
			return convert("{1}", name, e.Type.Is(core.Timestamp)), nil
		},
		"to_date": func(e *plan.Expr) (string, *core.Error) {
			return t.chooseScan(e, func(form string) string { return "DATE(" + form + ")" })
		},
		"to_timestamp": func(e *plan.Expr) (string, *core.Error) {
			if len(e.Args) == 1 {
				return "", nil
			}
			return t.chooseScan(e, t.instant)
		},
		"generate_series": func(e *plan.Expr) (string, *core.Error) {
			count, _, err := t.series(e)
			return "JSON_TABLE(CONCAT('[', SUBSTRING(REPEAT(',0', " + count + "), 2), ']'), '$[*]' COLUMNS (i FOR ORDINALITY))", err
		},
	}
}

// chooseSum adds an interval's months and days by the calendar, and the rest by the clock.
func (t target) chooseSum(e *plan.Expr) (string, *core.Error) {
	if len(e.Args) != 2 || !e.Args[1].Type.Is(core.Interval) || !e.Args[0].Type.IsMoment() || e.Args[0].Type.Is(core.Date) {
		return "", nil
	}
	sum, amounts := e.Args[0], parts(e.Args[1])
	add := func(amount *plan.Expr, unit string) {
		if amount != nil {
			sum = emit.Formed("({0} + INTERVAL {1} "+unit+")", e.Type, sum, amount)
		}
	}
	zoned := e.Type.Is(core.Timestamptz) && (amounts[0] != nil || amounts[1] != nil)
	original := sum
	if zoned {
		sum = emit.Formed(t.wall("{0}"), e.Type, sum)
	}
	add(amounts[0], "MONTH")
	if add(amounts[1], "DAY"); zoned {
		sum = emit.Formed(t.instant("{0}"), e.Type, sum)
	}
	if zoned && amounts[2] != nil && amounts[2].Op != plan.Value { // with no months or days, a time that is shown twice stays which it was
		sum = emit.Formed("IF({0} = 0 AND {1} = 0, {2}, {3})", e.Type, cmp.Or(rewrite.Copy(amounts[0]), rewrite.Int(0)), cmp.Or(rewrite.Copy(amounts[1]), rewrite.Int(0)), rewrite.Copy(original), sum)
	}
	add(amounts[2], "MICROSECOND")
	e.Args = []*plan.Expr{sum}
	return "CAST({0} AS DATETIME(6))", nil
}

// scanFields are what STR_TO_DATE calls the fields of to_date, and how they must be spelled.
var scanFields = map[string][2]string{
	"YYYY": {"%Y", "[0-9]{4}"}, "MM": {"%m", "(0?[1-9]|1[0-2])"}, "DD": {"%d", "(0?[1-9]|[12][0-9]|3[01])"}, "MON": {"%b", "[A-Za-z]{3}"}, "MONTH": {"%M", "[A-Za-z]+"},
	"HH24": {"%H", "[0-9]{1,2}"}, "MI": {"%i", "[0-9]{1,2}"}, "SS": {"%s", "[0-9]{1,2}"},
}

// chooseScan reads a time by a constant pattern. PostgreSQL is more lenient, so a text that strays from the pattern is refused.
func (t target) chooseScan(e *plan.Expr, finish func(form string) string) (string, *core.Error) {
	text, constant := rewrite.Constant(e.Args[1])
	pieces, unknown := pattern.Date(text)
	format, spelling := "", ""
	for _, piece := range pieces {
		field, known := scanFields[piece.Field]
		if piece.Field == "" {
			field, known = [2]string{strings.ReplaceAll(piece.Text, "%", "%%"), regexp.QuoteMeta(piece.Text)}, true
		}
		format, spelling, constant = format+field[0], spelling+field[1], constant && known && piece.Ordinal == ""
	}
	if !constant || unknown != "" || !strings.Contains(format, "%Y") {
		return "", rewrite.Lacks(e.Pos, e.Func.Name+" with this pattern").Hintf("use YYYY, MM, Mon, Month, DD, HH24, MI and SS")
	}
	// What the pattern leaves out is 1, so that goes first. Only the cast from text notices February 30.
	e.Args = []*plan.Expr{e.Args[0], rewrite.Value(core.Text, "%m %d "+format), rewrite.Value(core.Text, "^"+spelling+"$")}
	return unless("NOT "+t.exact("{0}")+" REGEXP {2}", unsupported, finish("CAST(CONCAT(STR_TO_DATE(CONCAT('1 1 ', {0}), {1})) AS DATETIME(6))")), nil
}

// series gives the forms of generate_series: how many rows it has, and the value of row {rel}.i.
func (t target) series(e *plan.Expr) (count, value string, err *core.Error) {
	const index = "(CAST({rel}.i AS SIGNED) - 1)"
	bounded := func(steps string) string {
		return unless(steps+" > 1000000", "22023", "GREATEST("+steps+" + 1, 0)")
	}
	if e.Type.IsNumber() {
		step := map[bool]string{true: "{2}", false: "1"}[len(e.Args) == 3]
		return bounded("FLOOR(({1} - {0}) / " + step + ")"), "({0} + " + index + " * " + step + ")", nil
	}
	step := e.Args[2]
	if step.Op == plan.Case { // the binder's bound, for which bounded stands in
		step = step.Args[2]
	}
	text, constant := rewrite.Constant(step)
	i, parseErr := literal.ParseInterval(text)
	zoned := e.Type.Is(core.Timestamptz) && i.Micros == 0
	if !constant || parseErr != nil || i == (literal.Interval{}) || i.Months < 0 || i.Months != 0 && (i.Days != 0 || i.Micros != 0) || e.Type.Is(core.Timestamptz) && i.Days != 0 && !zoned {
		return "", "", rewrite.Lacks(e.Pos, "generate_series with this step").Hintf("step by a constant number of months, or of days, or of hours")
	}
	first, last, finish := "CAST({0} AS DATETIME(6))", "{1}", func(form string) string { return form }
	if zoned {
		first, last, finish = t.wall(first), t.wall(last), t.instant
	}
	if i.Months == 0 {
		size := strconv.FormatInt(i.Days*86400e6+i.Micros, 10)
		return bounded("FLOOR(" + between(first, last) + " / " + size + ")"), finish("(" + first + " + INTERVAL " + index + " * " + size + " MICROSECOND)"), nil
	}
	// PostgreSQL adds each step to the one before, so that after a short month the day stays lower.
	size := strconv.FormatInt(i.Months, 10)
	count = unless("DAYOFMONTH("+first+") > 28", unsupported, "IF("+last+" < "+first+", 0, TIMESTAMPDIFF(MONTH, "+first+", "+last+") DIV "+size+" + 1)")
	return count, finish("(" + first + " + INTERVAL " + index + " * " + size + " MONTH)"), nil
}

func (t target) seriesColumn(rel *plan.Rel, col int) string {
	if col > 0 || !rel.Calls[0].Calls("generate_series") { // any other is refused where FROM is printed
		return "CAST({rel}.i AS SIGNED)"
	}
	_, value, _ := t.series(rel.Calls[0])
	return value
}
