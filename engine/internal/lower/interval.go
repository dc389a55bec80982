package lower

import (
	"cmp"
	"errors"
	"math/big"
	"slices"
	"strings"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/literal"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
)

// span is an interval as three whole numbers. A part that is known to be zero is nil, but
// one part is always there, and each is NULL exactly where the interval is.
//
// Where an interval has to be one value, it is the decimal length*10^18 + months*10^9 + days,
// with its length in microseconds. That sorts as PostgreSQL's does, and keeps the parts.
type span [3]*plan.Expr

const (
	months = iota
	days
	micros

	microsInDay = 86400e6
	packed      = "{0} " // the form of a packed interval, whose Col has a bit for each part
)

// Unpack reads the decimal that stands for an interval.
func Unpack(text string) (literal.Interval, error) {
	n, ok := new(big.Int).SetString(text, 10)
	if !ok {
		return literal.Interval{}, errors.New("not an interval")
	}
	next := func() int64 {
		_, low := n.DivMod(n.Add(n, big.NewInt(5e8)), big.NewInt(1e9), new(big.Int))
		return low.Int64() - 5e8
	}
	i := literal.Interval{Days: next(), Months: next()}
	i.Micros = n.Int64() - (i.Days+30*i.Months)*microsInDay
	return i, nil
}

// interval lowers what makes or reads an interval, but for the calls that moment knows.
func (l *lowerer) interval(e *plan.Expr) *plan.Expr {
	if e.Type.Is(core.Interval) {
		if s, made := l.made(e); made {
			return l.pack(s)
		}
	}
	if len(e.Args) == 0 || !e.Args[0].Type.Is(core.Interval) {
		return nil
	}
	switch {
	case e.Op == plan.Any || e.Op == plan.All || e.Calls("nullif"):
		panic(l.lacks("this comparison of intervals").Hintf("compare extract(epoch FROM ...)"))
	case e.Op == plan.In || e.Op == plan.Call && e.Func.Compares && e.Type.Is(core.Bool):
		out := new(*e)
		out.Args = nil
		for _, arg := range e.Args {
			out.Args = append(out.Args, l.length(l.span(arg)))
		}
		return out
	}
	return nil
}

func (l *lowerer) pack(s span) *plan.Expr {
	value := l.sql("a::numeric * 1000000000000000000", l.length(s))
	if low := l.sum(l.times(s[months], 1e9), s[days]); low != nil {
		value = l.sql("a + b", value, low)
	}
	e := emit.Formed(packed, core.Interval.Type(), &plan.Expr{Op: plan.Cast, Type: value.Type, Args: []*plan.Expr{value}, Modifiers: []int{38, 0}})
	for i, part := range s {
		if part != nil {
			e.Col |= 1 << i
		}
	}
	return e
}

// partsOf has a bit for each part that a packed interval may have.
func partsOf(e *plan.Expr) (bits int) {
	switch {
	case e.Op == plan.Call && e.Text == packed:
		return e.Col
	case e.Op != plan.Column || e.Rel.Body() == nil || e.Rel.CTE != nil && e.Rel.CTE.Recursive:
		return 7
	}
	for _, origin := range e.Rel.Body().Origins(e.Col) {
		bits |= partsOf(origin)
	}
	return bits
}

// span gives any interval's parts.
func (l *lowerer) span(e *plan.Expr) span {
	s, made := l.made(e)
	if made {
		return s
	}
	if e.Op == plan.Null {
		return span{micros: &plan.Expr{Op: plan.Null, Type: core.Int8.Type()}}
	}
	value := as(core.Numeric, e)
	value.Modifiers = []int{38, 0}
	// low is months*10^9 + days, and half of 10^18 more, which keeps it above zero.
	low := l.sql("((a % 1000000000000000000)::int8 + 1500000000000000000) % 1000000000000000000", value)
	has := partsOf(e)
	if has&(1<<months) != 0 {
		s[months] = l.sql("(a + 500000000) / 1000000000 - 500000000", low)
	}
	if has&(1<<days) != 0 {
		s[days] = l.sql("(a + 500000000) % 1000000000 - 500000000", low)
	}
	if has&(1<<micros) != 0 {
		s[micros] = l.sum(l.sql("(a * 0.000000000000000001)::int8", value), l.times(l.sum(l.times(s[months], 30), s[days]), -microsInDay))
	}
	return s
}

// made gives the parts of a constant, or of a call that computes an interval.
func (l *lowerer) made(e *plan.Expr) (s span, ok bool) {
	switch {
	case e.Op == plan.Value && !e.Unusual:
		return l.constantSpan(e.Text), true
	case e.Op == plan.Case:
		return l.caseSpan(e), true
	case e.Op == plan.Cast:
		return l.castSpan(e.Args[0]), true
	case e.Op != plan.Call || e.Text != "" || e.Func.Allowed:
		return s, false
	}
	a, b := e.Args[0], e.Args[len(e.Args)-1]
	switch e.Func.Signature() {
	case "+(interval, interval)":
		return l.add(l.span(a), l.span(b)), true
	case "-(interval, interval)":
		return l.add(l.span(a), l.negate(l.span(b))), true
	case "-(interval)":
		return l.negate(l.span(a)), true
	case "-(timestamp, timestamp)", "-(timestamptz, timestamptz)":
		return l.inDays(l.sql("a - b", l.micros(a), l.micros(b))), true
	case "-(time, time)":
		return span{micros: l.sql("a - b", as(core.Int8, a), as(core.Int8, b))}, true
	case "*(interval, double precision)":
		return l.scale(l.span(a), "*", b), true
	case "*(double precision, interval)":
		return l.scale(l.span(b), "*", a), true
	case "/(interval, double precision)":
		return l.scale(l.span(a), "/", b), true
	case "sum(interval)", "avg(interval)":
		return l.total(e), true
	case "age(timestamp)", "age(timestamptz)":
		return l.age(l.sql("current_date::timestamp"), rewrite.Cast(a, core.Timestamp.Type())), true
	case "age(timestamp, timestamp)", "age(timestamptz, timestamptz)":
		return l.age(rewrite.Cast(a, core.Timestamp.Type()), rewrite.Cast(b, core.Timestamp.Type())), true
	case "justify_hours(interval)":
		s = l.span(a)
		rest := l.inDays(l.length(span{days: l.part(s, days), micros: s[micros]}))
		return span{s[months], rest[days], rest[micros]}, true
	}
	if e.Calls("make_interval") {
		for i, unit := range []string{"1 year", "1 month", "7 days", "1 day", "1 hour", "1 minute", "1 second"} {
			if text, _ := rewrite.Constant(e.Args[i]); text != "0" || i == 6 && s == (span{}) {
				s = l.add(s, l.scale(l.constantSpan(unit), "*", e.Args[i]))
			}
		}
		return s, true
	}
	return s, false
}

func (l *lowerer) constantSpan(text string) (s span) {
	i, err := literal.ParseInterval(text)
	if err != nil || max(i.Months, -i.Months, i.Days/30, -i.Days/30) > 1e6 {
		panic(l.lacks("this interval"))
	}
	for part, n := range []int64{i.Months, i.Days, i.Micros} {
		if n != 0 || part == micros && s == (span{}) {
			s[part] = whole(n)
		}
	}
	return s
}

// caseSpan chooses each part by itself, which is far shorter than to pack every branch.
func (l *lowerer) caseSpan(e *plan.Expr) (s span) {
	branches := map[int]span{}
	for i, arg := range e.Args {
		if arg.Type.Is(core.Interval) {
			branches[i] = l.span(arg)
		}
	}
	for part := range s {
		choice, used := &plan.Expr{Op: plan.Case, Type: core.Int8.Type(), Args: slices.Clone(e.Args)}, false
		for i, branch := range branches {
			choice.Args[i], used = l.part(branch, part), used || branch[part] != nil
		}
		if used {
			s[part] = l.sql("a", choice)
		}
	}
	return s
}

func (l *lowerer) castSpan(from *plan.Expr) span {
	switch {
	case from.Type.Is(core.Interval):
		return l.span(from)
	case from.Type.Is(core.Time):
		return span{micros: as(core.Int8, from)}
	case from.Calls("||"): // (n || ' days')::interval
		count := from.Args[0]
		unit, constant := rewrite.Constant(from.Args[1])
		if constant && count.Op == plan.Cast && count.Args[0].Type.IsInteger() && !strings.ContainsAny(unit, "0123456789") {
			return l.scale(l.constantSpan("1"+unit), "*", count.Args[0])
		}
	}
	panic(l.lacks("a cast from text to interval").Hintf("multiply, as in n * interval '1 day'"))
}

// part is one of s's parts, even if that is always zero.
func (l *lowerer) part(s span, i int) *plan.Expr {
	if s[i] != nil {
		return s[i]
	}
	return l.times(s[slices.IndexFunc(s[:], func(e *plan.Expr) bool { return e != nil })], 0)
}

func (l *lowerer) length(s span) *plan.Expr {
	return l.sum(l.times(l.sum(l.times(s[months], 30), s[days]), microsInDay), s[micros])
}

// sum and times work out constants, and take nil for zero.
func (l *lowerer) sum(a, b *plan.Expr) *plan.Expr {
	if a == nil || b == nil {
		return rewrite.Copy(cmp.Or(a, b))
	}
	m, first := constantWhole(a)
	if n, second := constantWhole(b); first && second && max(m, -m, n, -n) < 1<<61 {
		return whole(m + n)
	}
	return l.sql("a + b", a, b)
}

func (l *lowerer) times(a *plan.Expr, factor int64) *plan.Expr {
	if a == nil {
		return nil
	}
	if a.Op == plan.Null {
		return new(*a)
	}
	if n, constant := constantWhole(a); constant {
		if product := new(big.Int).Mul(big.NewInt(n), big.NewInt(factor)); product.IsInt64() {
			return whole(product.Int64())
		}
	}
	return l.sql("a * b", a, whole(factor))
}

func (l *lowerer) add(a, b span) (s span) {
	if a == (span{}) {
		return b
	}
	for i := range s {
		if a[i] != nil || b[i] != nil {
			s[i] = l.sum(l.part(a, i), l.part(b, i))
		}
	}
	return s
}

func (l *lowerer) negate(s span) span {
	return span{l.times(s[months], -1), l.times(s[days], -1), l.times(s[micros], -1)}
}

func (l *lowerer) inDays(length *plan.Expr) span {
	return span{days: l.sql("a / 86400000000", length), micros: l.sql("a % 86400000000", length)}
}

// scale multiplies or divides. What is left of a month falls to days, and of a day to microseconds.
func (l *lowerer) scale(s span, op string, by *plan.Expr) (out span) {
	count := by.Bare()
	if n, constant := constantWhole(count); constant {
		count = whole(n)
	}
	if op == "*" && count.Type.IsInteger() {
		for i, part := range s {
			if part != nil {
				out[i] = l.sql("a * b", part, count)
			}
		}
		return out
	}
	exact := func(part *plan.Expr) *plan.Expr { return l.sql("a::float8 "+op+" b", part, by) }
	var loose []*plan.Expr // numbers of days that are not whole
	if s[months] != nil {
		out[months] = l.sql("trunc(a)::int8", exact(s[months]))
		loose = append(loose, l.sql("round((a - trunc(a)) * 30000000) / 1000000", exact(s[months])))
	}
	if s[days] != nil {
		loose = append(loose, exact(s[days]))
	}
	var left *plan.Expr
	for _, part := range loose {
		out[days] = l.sum(out[days], l.sql("trunc(a)::int8", part))
		left = l.sum(left, l.sql("a - trunc(a)", part))
	}
	out[micros] = exact(l.part(s, micros))
	if left != nil {
		rest := l.inDays(l.sql("(a * 86400000000)::int8", left))
		out[days], out[micros] = l.sum(out[days], rest[days]), l.sum(out[micros], rest[micros])
	}
	out[micros] = l.sql("a::int8", out[micros])
	return out
}

// total is sum or avg, part by part.
func (l *lowerer) total(call *plan.Expr) (s span) {
	if call.Options.Distinct {
		panic(l.lacks(call.Func.Name + " of DISTINCT intervals"))
	}
	over := func(name string, part *plan.Expr) *plan.Expr {
		e := rewrite.Call(name, part)
		e.Options = call.Options
		return rewrite.Copy(e)
	}
	var some *plan.Expr
	for i, part := range l.span(call.Args[0]) {
		if part != nil {
			s[i], some = l.sql("a::int8", over("sum", part)), part
		}
	}
	if call.Calls("avg") {
		return l.scale(s, "/", l.sql("nullif(a, 0)", over("count", some)))
	}
	return s
}

// age counts whole months, and borrows the days of the earlier moment's month.
func (l *lowerer) age(a, b *plan.Expr) span {
	inMonth := func(e *plan.Expr) *plan.Expr {
		return l.sql("a - b", l.micros(e), l.micros(l.sql("date_trunc('month', a)", e)))
	}
	rest := l.sql("a - b", inMonth(a), inMonth(b))
	const month = "(extract(year FROM a)::int8 - extract(year FROM b)::int) * 12 + extract(month FROM a)::int - extract(month FROM b)::int"
	const length = "extract(day FROM date_trunc('month', least(a, b)) + interval '1 month -1 day')::int8 * 86400000000"
	borrowed := l.sql("CASE WHEN a > b AND c < 0 THEN 1 WHEN a < b AND c > 0 THEN -1 ELSE 0 END", a, b, rest)
	s := l.inDays(l.sql("c + d * "+length, a, b, rest, borrowed))
	s[months] = l.sql(month+" - c", a, b, borrowed)
	return s
}

// spanFields are the fields of an interval or a time of day: the part that each is taken from, and how.
var spanFields = map[string]struct {
	part int
	sql  string
}{
	"millennium": {months, "a / 12000"}, "century": {months, "a / 1200"}, "decade": {months, "a / 120"}, "year": {months, "a / 12"},
	"month": {months, "a % 12"}, "day": {days, "a"}, "hour": {micros, "a / 3600000000"}, "minute": {micros, "a / 60000000 % 60"},
	"second": {micros, "a % 60000000 * 0.000001"}, "millisecond": {micros, "a % 60000000 * 0.001"}, "microsecond": {micros, "a % 60000000"},
}

func (l *lowerer) spanField(unit string, s span) *plan.Expr {
	if unit == "epoch" {
		length := l.length(s)
		if s[months] != nil { // a year has 365.25 days
			length = l.sql("a + b / 12 * 453600000000", length, s[months])
		}
		return l.sql("a * 0.000001", length)
	}
	field, ok := spanFields[unit]
	if !ok {
		panic(l.lacks("the " + unit + " of an interval or a time"))
	}
	return l.sql("("+field.sql+")::numeric", l.part(s, field.part))
}

// frame counts a RANGE over dates in days.
func (l *lowerer) frame(w *plan.Window) {
	for _, offset := range []**plan.Expr{&w.StartOffset, &w.EndOffset} {
		if *offset == nil || !(*offset).Type.Is(core.Interval) {
			continue
		}
		s, key := l.span(*offset), w.OrderBy[0].Expr
		if s[months] != nil || s[micros] != nil || !key.Type.Is(core.Date) && !key.Type.IsInteger() {
			panic(l.lacks("a RANGE frame other than of whole days over dates"))
		}
		if *offset = s[days]; key.Type.Is(core.Date) {
			w.OrderBy[0].Expr = l.sql("a - date '2000-01-01'", key)
		}
	}
}
