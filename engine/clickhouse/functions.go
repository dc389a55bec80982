package clickhouse

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/literal"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
	"github.com/weir/weir/internal/syntax"
)

type chooser = func(e *plan.Expr) (string, *core.Error)

var choosers = map[string]chooser{
	"btrim": trimmed("trimBoth({0}, {1})"), "ltrim": trimmed("trimLeft({0}, {1})"), "rtrim": trimmed("trimRight({0}, {1})"),
	"lpad":            withConstant(2, "leftPadUTF8({0}, if({1} < 0, 0, {1}), {2})"),
	"rpad":            withConstant(2, "rightPadUTF8({0}, if({1} < 0, 0, {1}), {2})"),
	"split_part":      withConstant(1, "if(isNull({0}) OR throwIf({2} = 0, '22023'), NULL, arrayElement(splitByString({1}, ifNull({0}, '')), {2}))"),
	"array_to_string": joinedArray, "translate": translated,
	"lag": offset, "lead": offset, "nth_value": offset, "ntile": offset,
	"quantile": level, "quantiletiming": level, "quantiletdigest": level,
}

func needsConstant(e *plan.Expr) *core.Error {
	return rewrite.Lacks(e.Pos, e.Func.Name+" with these arguments").Hintf("write all but the first as constants")
}

// withConstant is for a function whose argument i, if it has one, must be a constant that is not empty.
func withConstant(i int, form string) chooser {
	return func(e *plan.Expr) (string, *core.Error) {
		if len(e.Args) <= i {
			return "", nil
		}
		if text, constant := rewrite.Constant(e.Args[i]); !constant || text == "" {
			return "", needsConstant(e)
		}
		return form, nil
	}
}

// trimmed takes only ASCII, since ClickHouse trims bytes.
func trimmed(form string) chooser {
	return func(e *plan.Expr) (string, *core.Error) {
		if text, _ := rewrite.Constant(e.Args[len(e.Args)-1]); len(e.Args) == 2 && (len(text) > 16 || strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })) {
			return "", rewrite.Lacks(e.Pos, "trimming these characters").Hintf("use regexp_replace")
		}
		return withConstant(1, form)(e)
	}
}

func joinedArray(e *plan.Expr) (string, *core.Error) {
	if _, constant := rewrite.Constant(e.Args[1]); !constant || len(e.Args) > 2 || !e.Args[0].Type.Elem().IsText() && !e.Args[0].Type.Elem().IsInteger() {
		return "", needsConstant(e)
	}
	return "arrayStringConcat({0}, {1})", nil
}

// translated keeps the first mention of each character, and no more replacements than there are characters.
func translated(e *plan.Expr) (string, *core.Error) {
	all, first := rewrite.Constant(e.Args[1])
	with, second := rewrite.Constant(e.Args[2])
	if !first || !second {
		return "", needsConstant(e)
	}
	var from, to []rune
	replacements := []rune(with)
	for i, r := range []rune(all) {
		if !slices.Contains(from, r) {
			from, to = append(from, r), append(to, replacements[min(i, len(replacements)):min(i+1, len(replacements))]...)
		}
	}
	e.Args[1], e.Args[2] = rewrite.Value(core.Text, string(from)), rewrite.Value(core.Text, string(to))
	return "translateUTF8({0}, {1}, {2})", nil
}

// offset checks a window function's count, and drops the frame that PostgreSQL would ignore.
func offset(e *plan.Expr) (string, *core.Error) {
	if !e.Calls("nth_value") {
		e.Options.Over.Frame = nil
	}
	if i := slices.IndexFunc(e.Args, func(arg *plan.Expr) bool { return arg.Type.Array }); i >= 0 {
		return "", rewrite.Lacks(e.Pos, e.Func.Name+" of an array")
	}
	if count := min(1, len(e.Args)-1); count == 1 || e.Calls("ntile") {
		if text, constant := rewrite.Constant(e.Args[count]); !constant || text[0] == '-' {
			return "", rewrite.Lacks(e.Pos, e.Func.Name+" with a count that is negative or not a constant")
		}
	}
	return "", nil
}

// level prints a quantile's level from its checked value, since it is part of the function's name.
func level(e *plan.Expr) (string, *core.Error) {
	text, constant := rewrite.Constant(e.Args[1])
	fraction, err := strconv.ParseFloat(text, 64)
	if !constant || err != nil || fraction < 0 || fraction > 1 || e.Options.Distinct {
		return "", rewrite.Lacks(e.Pos, e.Func.Name+" other than at a constant level from 0 to 1")
	}
	e.Args[1] = plan.NewWord(core.Float8, strconv.FormatFloat(fraction, 'f', -1, 64))
	return "", nil
}

// ownAnalytics writes the functions of ClickHouse's own that package lower must not take apart.
var ownAnalytics = rewrite.Exprs(func(e *plan.Expr) {
	switch {
	case e.Calls("argmax") || e.Calls("argmin"):
		// The tuple keeps a row whose value is NULL, and the order is no part of the result's type.
		if e.Options.Distinct || e.Type.Array {
			panic(rewrite.Lacks(e.Pos, "this form of "+e.Func.Name))
		}
		order := e.Args[1]
		if filter := e.Options.Filter; filter != nil {
			order, e.Options.Filter = rewrite.When(filter, order), nil
		}
		order = emit.Formed("{0}", core.Other.Type(), order)
		e.Args[1], e.Text = order, "if(count({1}){over} > 0, tupleElement(argM"+e.Func.Name[4:]+"(tuple({0}), {1}){over}, 1), NULL)"
	case e.Calls("tostartofinterval"):
		text, _ := rewrite.Constant(e.Args[1])
		i, err := literal.ParseInterval(text)
		count, unit := i.Months+i.Days+i.Micros/1e6, "SECOND"
		switch {
		case err != nil || min(i.Months, i.Days, i.Micros) < 0 || count == 0 || i.Micros%1e6 != 0 || count != max(i.Months, i.Days, i.Micros/1e6):
			panic(rewrite.Lacks(e.Pos, "toStartOfInterval with this interval").Hintf("use a constant of one unit, such as interval '15 minutes'"))
		case i.Months > 0:
			unit = "MONTH"
		case i.Days > 0 && count%7 == 0:
			count, unit = count/7, "WEEK"
		case i.Days > 0:
			unit = "DAY"
		case count%3600 == 0:
			count, unit = count/3600, "HOUR"
		}
		zone := map[bool]string{true: "{zone:String}", false: "'UTC'"}[e.Type.Is(core.Timestamptz)]
		start := "toStartOfInterval(toTimeZone({0}, " + zone + "), INTERVAL " + strconv.FormatInt(count, 10) + " " + unit + ")"
		*e = *emit.Formed("toTimeZone(toDateTime64("+start+", 6, "+zone+"), 'UTC')", e.Type, e.Args[0])
	}
})

// gatherings writes string_agg and array_agg. ClickHouse's aggregates have no ORDER BY, so
// the rows are ranked first, and each group's array is sorted by rank. A tuple keeps a NULL.
var gatherings = rewrite.Queries(func(q *plan.Query) {
	var ranks []*plan.Expr
	q.EachResult(func(e *plan.Expr) {
		rewrite.Upwards(e, func(e *plan.Expr) {
			if !e.Calls("string_agg") && !e.Calls("array_agg") {
				return
			}
			o, value := e.Options, e.Args[0]
			if o.Over != nil || e.Calls("array_agg") && (q.Keys == nil || o.Filter != nil) {
				panic(rewrite.Lacks(e.Pos, e.Func.Name+" over what may be no rows").Hintf("use it with GROUP BY, and without FILTER or OVER"))
			}
			if o.OrderBy == nil && o.Distinct {
				o.OrderBy = []plan.Order{{Expr: rewrite.Copy(value)}}
			}
			rank := rewrite.Int(0)
			if o.OrderBy != nil {
				rank = rewrite.Call("dense_rank")
				rank.Options.Over, o.OrderBy, ranks = &plan.Window{OrderBy: o.OrderBy}, nil, append(ranks, rank)
			}
			const sorted = "arrayMap(v -> tupleElement(v, 1), arraySort(v -> tupleElement(v, 2), groupArray({distinct}tuple({0}, {1}))))"
			if e.Calls("array_agg") {
				e.Text, e.Args = sorted, []*plan.Expr{value, rank}
				return
			}
			if _, constant := rewrite.Constant(e.Args[1]); !constant {
				panic(needsConstant(e))
			}
			e.Text, e.Args = "if(count({0}) > 0, arrayStringConcat("+sorted+", {2}), NULL)", []*plan.Expr{value, rank, e.Args[1]}
		})
	})
	if ranks != nil {
		rewrite.SplitRows(q, func(e *plan.Expr) bool { return slices.Contains(ranks, e) })
	}
})

// nullableArrays refuses where an array would be NULL, since ClickHouse would give an empty one.
var nullableArrays = rewrite.Exprs(func(e *plan.Expr) {
	mayBeNull := e.Op == plan.Null || e.Op == plan.Column && e.Rel.Outer || e.Op == plan.Subquery || e.Options != nil && !e.Calls("array_agg")
	if e.Type.Array && mayBeNull {
		panic(rewrite.Lacks(e.Pos, "an array that may be NULL").Hintf("make it a text with array_to_string, in a subquery"))
	}
})

// ranges puts the NULLs of a RANGE's key in a partition of their own, since ClickHouse finds them within any distance.
var ranges = rewrite.Exprs(func(e *plan.Expr) {
	if !e.IsWindow() {
		return
	}
	w := e.Options.Over
	if w.Frame == nil || w.Frame.Unit != syntax.Range || w.StartOffset == nil && w.EndOffset == nil {
		return
	}
	switch key := w.OrderBy[0].Expr; {
	case !key.Type.IsInteger():
		panic(rewrite.Lacks(e.Pos, "a RANGE with an offset over "+key.Type.Public()+" values"))
	case rewrite.NeverNull(key):
	case w.Frame.Start == syntax.UnboundedPreceding || w.Frame.End == syntax.UnboundedFollowing:
		panic(rewrite.Lacks(e.Pos, "a RANGE with an offset and an unbounded end, over a key that may be NULL,"))
	default:
		w.PartitionBy, w.OrderBy[0].Expr = append(w.PartitionBy, rewrite.Call("is null", rewrite.Copy(key))), emit.Formed("ifNull({0}, 0)", key.Type, key)
	}
})
