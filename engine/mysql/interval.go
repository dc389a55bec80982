package mysql

import (
	"math/big"
	"strings"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/literal"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
)

// The servers have no intervals, so one is a whole DECIMAL: its length in microseconds
// times 10^20, plus its months times 10^10, plus its days. Sums, whole multiples and
// the order of such numbers are those of the intervals.

const (
	e10     = "10000000000"
	e20     = "100000000000000000000"
	halfE10 = "5000000000"
	day     = "86400000000"
)

func packInterval(i literal.Interval) string {
	n := new(big.Int).Mul(big.NewInt(i.Months*30+i.Days), big.NewInt(86400e6))
	n.Add(n, big.NewInt(i.Micros))
	for _, part := range []int64{i.Months, i.Days} {
		n.Add(n.Mul(n, big.NewInt(1e10)), big.NewInt(part))
	}
	return n.String()
}

func unpackInterval(text string) (i literal.Interval) {
	n, _ := new(big.Int).SetString(text, 10)
	for _, part := range []*int64{&i.Days, &i.Months} {
		_, low := n.DivMod(n.Add(n, big.NewInt(5e9)), big.NewInt(1e10), new(big.Int))
		*part = low.Int64() - 5e9
	}
	i.Micros = n.Int64() - (i.Months*30+i.Days)*86400e6
	return i
}

// pack is the form of an interval of a length, of which some months and days are a part.
func pack(length, months, days string) string {
	return "(" + length + " * " + e20 + " + " + months + " * " + e10 + " + " + days + ")"
}

// floorMod is a remainder that is never negative.
func floorMod(form, by string) string {
	return "(((" + form + ") % " + by + " + " + by + ") % " + by + ")"
}

func lengthOf(i string) string { return "ROUND(" + i + " / " + e20 + ")" }

func daysOf(i string) string { return "(" + floorMod(i+" + "+halfE10, e10) + " - " + halfE10 + ")" }

func monthsOf(i string) string {
	return "(" + floorMod(i+" + 50000000005000000000", e20) + " DIV " + e10 + " - " + halfE10 + ")"
}

func microsOf(i string) string {
	return "(" + lengthOf(i) + " - (" + monthsOf(i) + " * 30 + " + daysOf(i) + ") * " + day + ")"
}

// ofLength is an interval of whole days and the rest.
func ofLength(micros string) string { return pack(micros, "0", "("+micros+" DIV "+day+")") }

func intervalForms() map[string]string {
	months, days, micros := monthsOf("{0}"), daysOf("{0}"), microsOf("{0}")
	stretch := func(by string) string {
		factor := " " + by + " CAST({1} AS DECIMAL(40, 20))"
		return unless(months+" <> 0 AND {1} IS NOT NULL", unsupported, pack("ROUND("+lengthOf("{0}")+factor+")", "0", "TRUNCATE("+days+factor+", 0)"))
	}
	forms := map[string]string{
		"+(interval, interval)": emit.Standard, "-(interval, interval)": emit.Standard, "-(interval)": emit.Standard,
		"*(interval, float8)": "IF({1} = TRUNCATE({1}, 0), {0} * CAST({1} AS SIGNED), " + stretch("*") + ")",
		"/(interval, float8)": stretch("/"),
		"make_interval":       pack("((({0} * 12 + {1}) * 30 + {2} * 7 + {3}) * 1.0 * "+day+" + ({4} * 60 + {5}) * 60000000 + CAST(ROUND({6} * 1000000) AS SIGNED))", "({0} * 12 + {1})", "({2} * 7 + {3})"),

		"is distinct from(interval, interval)": "(NOT " + lengthOf("{0}") + " <=> " + lengthOf("{1}") + ")",
	}
	for _, operator := range []string{"=", "<>", "<", "<=", ">", ">="} {
		forms[operator+"(interval, interval)"] = "(" + lengthOf("{0}") + " " + operator + " " + lengthOf("{1}") + ")"
	}
	for unit, form := range map[string]string{
		"epoch": "(" + lengthOf("{0}") + " * 0.000001 + " + months + " DIV 12 * 453600)", // a year is 365.25 days
		"year":  "(" + months + " DIV 12)", "month": "(" + months + " % 12)", "day": days,
		"hour": "(" + micros + " DIV 3600000000)", "minute": "(" + micros + " DIV 60000000 % 60)",
		"second": "(" + micros + " % 60000000 * 0.000001)", "microsecond": "(" + micros + " % 60000000)",
	} {
		forms["extract:"+unit+"(unit, interval)"] = strings.ReplaceAll(form, "{0}", "{1}")
	}
	return forms
}

// foldIntervals writes (n || ' days')::interval as a multiple of a constant.
func foldIntervals(e *plan.Expr) {
	if e.Op != plan.Cast || !e.Type.Is(core.Interval) || !e.Args[0].Calls("||") {
		return
	}
	count := e.Args[0].Args[0]
	if count.Op == plan.Cast {
		count = count.Args[0]
	}
	unit, constant := rewrite.Constant(e.Args[0].Args[1])
	if one, err := literal.ParseInterval("1" + unit); constant && err == nil && count.Type.IsInteger() && !strings.ContainsAny(unit, "0123456789") {
		*e = *rewrite.Call("*", rewrite.Value(core.Interval, one.String()), count)
	}
}

// parts are an interval's months, days and microseconds. One that is surely zero is nil.
func parts(e *plan.Expr) (out [3]*plan.Expr) {
	integer := func(form string, args ...*plan.Expr) *plan.Expr { return emit.Formed(form, core.Int8.Type(), args...) }
	each := func(of *plan.Expr, change func(part *plan.Expr) *plan.Expr) [3]*plan.Expr {
		for i, part := range parts(of) {
			if part != nil {
				out[i] = change(part)
			}
		}
		return out
	}
	text, constant := rewrite.Constant(e)
	switch i, err := literal.ParseInterval(text); {
	case constant && err == nil:
		for k, n := range []int64{i.Months, i.Days, i.Micros} {
			if n != 0 || k == 2 && i.Months == 0 && i.Days == 0 {
				out[k] = rewrite.Value(core.Int8, big.NewInt(n).String())
			}
		}
		return out
	case e.Calls("-") && len(e.Args) == 1:
		return each(e.Args[0], func(part *plan.Expr) *plan.Expr { return integer("(- {0})", part) })
	case e.Calls("*") && e.Args[1].Op == plan.Cast && e.Args[1].Args[0].Type.IsInteger():
		return each(e.Args[0], func(part *plan.Expr) *plan.Expr { return integer("({0} * {1})", part, rewrite.Copy(e.Args[1].Args[0])) })
	}
	return [3]*plan.Expr{integer(monthsOf("{0}"), e), integer(daysOf("{0}"), rewrite.Copy(e)), integer(microsOf("{0}"), rewrite.Copy(e))}
}
