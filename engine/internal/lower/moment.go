package lower

import (
	"regexp"
	"slices"
	"strings"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/iso"
	"github.com/weir/weir/internal/pattern"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
)

// momentCalls are those that are other calls in disguise.
var momentCalls = map[string]string{
	"current_date()": "now()::date", "localtimestamp()": "now()::timestamp", "localtime()": "now()::time",
	"+(integer, date)": "b + a", "-(date, integer)": "a + -b", "+(date, time)": "a::timestamp + b::interval",
	"+(date, interval)": "a::timestamp + b", "+(interval, date)": "b + a", "-(date, interval)": "a + -b",
	"+(time, date)": "b + a", "+(interval, time)": "b + a", "+(interval, timestamp)": "b + a", "+(interval, timestamptz)": "b + a",
	"-(timestamp, interval)": "a + -b", "-(timestamptz, interval)": "a + -b", "-(time, interval)": "a + -b",

	"make_timestamp(integer, integer, integer, integer, integer, double precision)":         "make_date(a, b, c) + make_time(d, e, f)",
	"make_timestamptz(integer, integer, integer, integer, integer, double precision)":       "make_timestamp(a, b, c, d, e, f)::timestamptz",
	"make_timestamptz(integer, integer, integer, integer, integer, double precision, text)": "make_timestamp(a, b, c, d, e, f) AT TIME ZONE g",

	"to_char(timestamptz, text)":                             "to_char(a::timestamp, b)",
	"overlaps(timestamp, interval, timestamp, interval)":     "(a, a + b) OVERLAPS (c, c + d)",
	"overlaps(timestamptz, interval, timestamptz, interval)": "(a, a + b) OVERLAPS (c, c + d)",
}

// moment lowers the calls on dates and times.
func (l *lowerer) moment(e *plan.Expr) *plan.Expr {
	if e.Func.Group != "Dates and times" && e.Func.Group != "Formatting" {
		return nil
	}
	signature := e.Func.Signature()
	if sql, ok := momentCalls[signature]; ok {
		return l.sql(sql, e.Args...)
	}
	if len(e.Args) == 0 {
		return nil
	}
	a, b := e.Args[0], e.Args[min(1, len(e.Args)-1)]
	switch signature {
	case "+(timestamp, interval)":
		return l.shift(a, l.span(b))
	case "+(timestamptz, interval)":
		return l.shiftInstant(a, l.span(b))
	case "+(time, interval)":
		return l.timeOfDay(l.sum(as(core.Int8, a), l.part(l.span(b), micros)))
	case "timezone(text, timestamptz)":
		return l.primitive("wall time", core.Timestamp, b, l.zoneNamed(a))
	case "timezone(text, timestamp)":
		return l.primitive("instant", core.Timestamptz, b, l.zoneNamed(a))
	case "to_timestamp(double precision)":
		return l.instantAt(l.sql("trunc(a)::int8 * 1000000 + ((a - trunc(a)) * 1000000)::int8", a))
	case "make_date(integer, integer, integer)":
		first := l.sql("(date '2000-01-01' + ((a - 2000) * 12 + b - 1) * interval '1 month')::date", a, b)
		wrong := l.sql("a NOT BETWEEN 1 AND 9999 OR b NOT BETWEEN 1 AND 12 OR c < 1 OR extract(day FROM d + (c - 1))::int <> c", a, b, e.Args[2], first)
		return l.unless(wrong, "22008", l.sql("a + (b - 1)", first, e.Args[2]))
	case "make_time(integer, integer, double precision)":
		wrong := l.sql("a NOT BETWEEN 0 AND 23 OR b NOT BETWEEN 0 AND 59 OR c NOT BETWEEN 0 AND 60", e.Args...)
		return as(core.Time, l.unless(wrong, "22008", l.sql("(a * 60::int8 + b) * 60000000 + (c * 1000000)::int8", e.Args...)))
	case "to_date(text, text)", "to_timestamp(text, text)":
		return rewrite.Cast(l.parse(a, b), e.Type)
	case "to_char(interval, text)":
		return l.clockText(a, b)
	}
	switch e.Func.Name {
	case "date_part":
		return rewrite.Cast(l.sql("extract("+a.Text+" FROM a)", b), e.Type)
	case "extract":
		return l.field(a.Text, b)
	case "date_trunc":
		return l.truncate(e)
	case "date_bin":
		return l.bin(e)
	}
	return nil
}

func (l *lowerer) zone() *plan.Expr { return l.primitive("zone", core.Text) }

// zoneNamed takes only a place's name, since PostgreSQL reads CET or UTC+2 in ways of its own.
func (l *lowerer) zoneNamed(e *plan.Expr) *plan.Expr {
	name, constant := rewrite.Constant(e)
	if constant && (strings.EqualFold(name, "UTC") || strings.EqualFold(name, "GMT")) {
		return plan.NewWord(core.Text, "UTC")
	}
	if !constant || !strings.Contains(name, "/") {
		panic(l.lacks("a time zone other than a constant name").Hintf("name it as in 'Europe/Berlin' or 'UTC'"))
	}
	if _, err := iso.Zone(name); err != nil {
		panic(l.lacks("this time zone").Hintf("name it as in 'Europe/Berlin', with the same capitals"))
	}
	return rewrite.Value(core.Text, name)
}

func (l *lowerer) inUTC(e *plan.Expr) *plan.Expr {
	if e.Type.Is(core.Timestamptz) {
		return l.primitive("wall time", core.Timestamp, e, plan.NewWord(core.Text, "UTC"))
	}
	return e
}

func (l *lowerer) micros(e *plan.Expr) *plan.Expr {
	return l.primitive("micros", core.Int8, l.inUTC(e))
}

func (l *lowerer) instantAt(micros *plan.Expr) *plan.Expr {
	return l.primitive("utc instant", core.Timestamptz, l.primitive("moment", core.Timestamp, micros))
}

func (l *lowerer) timeOfDay(micros *plan.Expr) *plan.Expr {
	return as(core.Time, l.sql("(a % 86400000000 + 86400000000) % 86400000000", micros))
}

func (l *lowerer) shift(e *plan.Expr, s span) *plan.Expr {
	if s[months] != nil {
		e = l.primitive("add months", core.Timestamp, e, s[months])
	}
	seconds := l.times(s[days], 86400)
	if s[micros] != nil {
		n, constant := constantWhole(s[micros])
		if !constant || n%1e6 != 0 {
			return l.primitive("moment", core.Timestamp, l.sum(l.micros(e), l.length(span{days: s[days], micros: s[micros]})))
		}
		seconds = l.sum(seconds, whole(n/1e6))
	}
	if seconds == nil {
		return e
	}
	return l.primitive("add seconds", core.Timestamp, e, seconds)
}

// shiftInstant moves by months and days on the clock, and then by elapsed time.
func (l *lowerer) shiftInstant(e *plan.Expr, s span) *plan.Expr {
	if s[months] != nil || s[days] != nil {
		moved := rewrite.Cast(l.shift(rewrite.Cast(e, core.Timestamp.Type()), span{months: s[months], days: s[days]}), e.Type)
		count := l.length(span{months: s[months], days: s[days]})
		if _, constant := constantWhole(count); !constant { // by none, an hour that the clocks repeat stays the same one
			moved = l.sql("CASE WHEN a = 0 THEN b ELSE c END", count, e, moved)
		}
		e = moved
	}
	if s[micros] == nil {
		return e
	}
	return l.primitive("utc instant", core.Timestamptz, l.shift(l.inUTC(e), span{micros: s[micros]}))
}

var fields = map[string]string{
	"decade": "extract(year FROM a)::int / 10", "century": "(extract(year FROM a)::int + 99) / 100", "millennium": "(extract(year FROM a)::int + 999) / 1000",
	"second": "extract(microsecond FROM a) * 0.000001", "millisecond": "extract(microsecond FROM a) * 0.001", "dow": "extract(isodow FROM a)::int % 7",
}

func (l *lowerer) field(unit string, e *plan.Expr) *plan.Expr {
	switch {
	case e.Type.Is(core.Interval):
		return l.spanField(unit, l.span(e))
	case e.Type.Is(core.Time):
		return l.spanField(unit, l.castSpan(e))
	case unit == "epoch" && e.Type.Is(core.Date):
		return l.sql("((a - date '1970-01-01') * 86400::int8)::numeric", e)
	case unit == "epoch":
		return l.sql("a * 0.000001", l.micros(e))
	case !e.Type.Is(core.Timestamp):
		return l.sql("extract("+unit+" FROM a::timestamp)", e)
	case fields[unit] != "":
		return l.sql("("+fields[unit]+")::numeric", e)
	case l.Forms["extract:"+unit] == "":
		panic(l.lacks("the field " + unit))
	}
	return rewrite.Cast(l.primitive("extract:"+unit, core.Int4, e), core.Numeric.Type())
}

var longSpans = map[string]string{
	"decade":     "make_date(extract(year FROM a)::int / 10 * 10, 1, 1)::timestamp",
	"century":    "make_date((extract(year FROM a)::int + 99) / 100 * 100 - 99, 1, 1)::timestamp",
	"millennium": "make_date((extract(year FROM a)::int + 999) / 1000 * 1000 - 999, 1, 1)::timestamp",
}

func (l *lowerer) truncate(call *plan.Expr) *plan.Expr {
	unit, e := call.Args[0].Text, call.Args[1]
	switch {
	case e.Type.Is(core.Interval):
		panic(l.lacks("date_trunc of an interval"))
	case unit == "microsecond":
		return e
	case e.Type.Is(core.Timestamp) && longSpans[unit] != "":
		return l.sql(longSpans[unit], e)
	case e.Type.Is(core.Timestamp):
		return nil
	}
	zone := l.zone()
	if len(call.Args) == 3 {
		zone = l.zoneNamed(call.Args[2])
	}
	wall := l.primitive("wall time", core.Timestamp, e, zone)
	start := l.sql("date_trunc('"+unit+"', a)", wall)
	if !slices.Contains([]string{"millisecond", "second", "minute", "hour"}, unit) {
		return l.primitive("instant", core.Timestamptz, start, rewrite.Copy(zone))
	}
	// An hour that the clocks repeat stays two hours.
	return l.instantAt(l.sql("a - b + c", l.micros(e), l.micros(wall), l.micros(start)))
}

func (l *lowerer) bin(call *plan.Expr) *plan.Expr {
	s := l.span(call.Args[0])
	stride, constant := constantWhole(l.length(s))
	if !constant || s[months] != nil || stride <= 0 {
		panic(l.lacks("date_bin other than by a constant number of days or less"))
	}
	start := l.sql("a - ((a - b) % c + c) % c", l.micros(call.Args[1]), l.micros(call.Args[2]), whole(stride))
	if call.Type.Is(core.Timestamptz) {
		return l.instantAt(start)
	}
	return l.primitive("moment", core.Timestamp, start)
}

// clockText is to_char of a time of day.
func (l *lowerer) clockText(e, format *plan.Expr) *plan.Expr {
	text, _ := rewrite.Constant(format)
	pieces, _ := pattern.Date(text)
	ofDate := func(p pattern.Piece) bool {
		return !slices.Contains([]string{"", "HH24", "HH12", "HH", "MI", "SS", "MS", "US", "AM", "PM"}, p.Field)
	}
	if !e.Bare().Type.Is(core.Time) || slices.ContainsFunc(pieces, ofDate) {
		return nil
	}
	return l.sql("to_char(date '2000-01-01' + a, b)", e.Bare(), format)
}

const monthNames = "january|february|march|april|may|june|july|august|september|october|november|december"

// parsedFields are what to_date reads: the argument of make_timestamp that each gives, and its regular expression.
var parsedFields = map[string]struct {
	arg    int
	regexp string
}{
	"YYYY": {0, `[0-9]{4}`}, "MM": {1, ""}, "DD": {2, ""}, "HH24": {3, ""}, "MI": {4, ""}, "SS": {5, ""},
	"MONTH": {1, monthNames}, "MON": {1, "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"},
}

// parse is to_timestamp for a text that follows a constant pattern closely. Any other text is an error.
func (l *lowerer) parse(e, format *plan.Expr) *plan.Expr {
	text, constant := rewrite.Constant(format)
	pieces, unknown := pattern.Date(text)
	shape, groups := `(?is)\A\s*`, [6]int{}
	count, named := 0, false
	for _, p := range pieces {
		field, known := parsedFields[p.Field]
		switch {
		case p.Field == "":
			shape += regexp.QuoteMeta(p.Text)
			continue
		case !known || p.Ordinal != "" || groups[field.arg] != 0:
			unknown = p.Field
		case field.regexp == "":
			field.regexp = `[0-9]{1,2}`
		}
		count++
		shape, groups[field.arg], named = shape+"("+field.regexp+")", count, named || p.Width() == 0
	}
	if !constant || unknown != "" || groups[0] == 0 {
		panic(l.lacks("reading a date by this pattern").Hintf("use a constant pattern of YYYY and any of MM, Mon, Month, DD, HH24, MI and SS"))
	}
	shape += `(?:[^0-9]|\z)`
	args := []*plan.Expr{nil, rewrite.Int(1), rewrite.Int(1), rewrite.Int(0), rewrite.Int(0), rewrite.Int(0)}
	for i, group := range groups {
		found := l.primitive("regexp group", core.Text, rewrite.Copy(e), rewrite.Value(core.Text, shape), rewrite.Int(group))
		switch {
		case group == 0:
		case i == 1 && named:
			args[i] = l.sql("strpos('   jan feb mar apr may jun jul aug sep oct nov dec', lower(left(a, 3))) / 4", found)
		default:
			args[i] = l.primitive("cast(text, integer)", core.Int4, found)
		}
	}
	return l.shaped(e, shape, "22007", l.sql("make_timestamp(a, b, c, d, e, f)", args...))
}
