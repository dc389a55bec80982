package action

import (
	"slices"
	"strconv"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/funcs"
)

// A class is the columns, and the values, that can be compared with each other.
type class struct {
	name   string
	column func(core.Type) bool
	value  func(Value) bool
}

// A column is of the first class that fits.
var classes = []class{
	{"text", func(t core.Type) bool { return t.IsText() || t.Is(core.Enum) }, func(v Value) bool { return v.Type == Text }},
	{"number", core.Type.IsNumber, func(v Value) bool { return v.Type == Number }},
	{"moment", core.Type.IsMoment, func(v Value) bool {
		return v.Type == Date || v.Type == Timestamp || v.Type == Text && v.Text >= "0" && v.Text < ":"
	}},
	{"bool", func(t core.Type) bool { return t.Is(core.Bool) }, func(v Value) bool { return v.Type == Boolean }},
	{"other", func(core.Type) bool { return true }, func(v Value) bool { return v.Type == Text || v.Type == Interval }},
}

// aliasOf is the alias that the grammar and the encoder give to a table's use number n, from 0: r1, r1b, r1c.
func aliasOf(handle string, n int) string {
	switch {
	case n == 0:
		return handle
	case n < 26:
		return handle + string(rune('a'+n))
	}
	return handle + "_" + strconv.Itoa(n)
}

func numbered(n int, name func(int) string) *shape {
	words := make([]string, n)
	for i := range words {
		words[i] = name(i)
	}
	return word(words...)
}

// tighten narrows the language where a grammar can and a small schema cannot:
//
//   - a table's alias follows from its handle, so a column goes only with its own table
//   - a column is compared only with values of its class
//   - a function takes the right number of arguments
//   - a condition is a test, and an aggregate stands only after grouping and never in another
//
// No two choices share a beginning that holds an expression. llama.cpp follows
// every open choice at once, and would slow down exponentially with depth.
func tighten(r rules, h *Handles) rules {
	scans, metrics := r.addColumns(h)
	alias := numbered(12, func(i int) string { return "s" + strconv.Itoa(i+1) })
	r["derived"] = tagged("ref", alias, ref("name"))
	row, group := ref("row"), ref("group")
	r.addLevel("row")
	r.addLevel("group",
		calls("agg", aggregates, row, ref("agg_options")), calls("win", windows, group, ref("window")), metrics)
	r.addQuery(parts{
		row: row, rows: list(row, 0), rowTest: choice(null, ref("row_test")),
		group: group, groups: list(group, 0), groupTest: choice(null, ref("group_test")),
		scan: scans, alias: alias, cte: numbered(12, func(i int) string { return "w" + strconv.Itoa(i+1) }),
	})
	return r
}

// addColumns adds the rules col_CLASS and value_CLASS, and col for any column.
func (r rules) addColumns(h *Handles) (scans, metrics *shape) {
	scans, metrics, r["col"] = choice(), choice(), choice()
	for _, c := range classes {
		r["col_"+c.name] = choice()
		r["value_"+c.name] = word(slices.DeleteFunc(slices.Clone(h.values.handles), func(v string) bool { return !c.value(h.values.of[v]) })...)
	}
	for _, handle := range h.relations.handles {
		alias := ref("as_" + handle)
		r[alias.name] = numbered(6, func(i int) string { return aliasOf(handle, i) })
		scans.parts = append(scans.parts, object("scan", word(handle), "as", alias))
		all, byClass := word(), make([][]string, len(classes))
		for _, col := range h.relations.of[handle].columns {
			i := slices.IndexFunc(classes, func(c class) bool { return c.column(col.Type) })
			all.words, byClass[i] = append(all.words, col.handle), append(byClass[i], col.handle)
		}
		r["col"].parts = append(r["col"].parts, tagged("col", alias, all))
		for i, c := range classes {
			r["col_"+c.name].parts = append(r["col_"+c.name].parts, tagged("col", alias, word(byClass[i]...)))
		}
		for _, m := range h.relations.of[handle].metrics {
			metrics.parts = append(metrics.parts, tagged("metric", alias, word(m.handle)))
		}
	}
	return scans, metrics
}

// addLevel adds the expressions of one level, with the rules LEVEL and LEVEL_test.
func (r rules) addLevel(level string, own ...*shape) {
	e, test, computed := ref(level), ref(level+"_test"), ref(level+"_computed")
	param, compare := tagged("param", ref("value")), word(keysOf(comparisons)...)
	r[level] = choice(ref("col"), param, computed)
	r[computed.name] = choice(slices.Concat(own, plainForms(e, test), []*shape{
		ref("derived"), ref(level + "_logic"), calls("fn", functions, e),
		tagged("op", word(keysOf(arithmetic)...), e, e), tagged("neg", e), tagged("scalar", ref("query")),
	})...)
	r[test.name] = choice(ref(level+"_logic"), ref("col_bool"), ref("derived"), tagged("param", ref("value_bool")))

	logic := choice(
		tagged("in", e, choice(list(e, 1), ref("query"))), tuple(word(quantifiers...), e, ref("query")),
		tagged("op", word(keysOf(matches)...), e, tagged("param", ref("value_text"))),
		tagged("op", compare, choice(param, computed), e), tagged("op", word(keysOf(tests)...), e, e),
		tuple(word(keysOf(nullTests)...), e), tagged("not", test), tuple(word("and", "or"), list(test, 1)), tagged("exists", ref("query")),
	)
	for _, c := range classes {
		other := choice(tagged("param", ref("value_"+c.name)), ref("col_"+c.name), computed)
		logic.parts = append(logic.parts, tagged("op", compare, ref("col_"+c.name), other))
	}
	r[level+"_logic"] = logic
}

// calls are the calls of these functions, each with as many arguments as the function table allows.
func calls(tag string, names []string, arg *shape, options ...*shape) *shape {
	all, byArity := choice(), map[[2]int]*shape{}
	for _, name := range names {
		least, most := arity(name)
		key := [2]int{least, most}
		if byArity[key] == nil {
			args := tuple()
			if most > 0 {
				args = list(arg, least)
				args.max = most
			}
			byArity[key] = word()
			all.parts = append(all.parts, tagged(tag, append([]*shape{byArity[key], args}, options...)...))
		}
		byArity[key].words = append(byArity[key].words, name)
	}
	return all
}

func arity(function string) (least, most int) {
	const variadic = 20
	least = variadic
	for _, f := range funcs.Builtin().Named(function) {
		n := len(f.Params)
		if f.Class == funcs.Ordered {
			n-- // the last one is in order_by
		}
		if least, most = min(least, n), max(most, n); f.Variadic {
			most = variadic
		}
	}
	return least, most
}
