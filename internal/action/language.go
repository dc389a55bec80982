package action

import (
	"maps"
	"regexp"
	"slices"

	"github.com/weir/weir/internal/funcs"
)

// Version is that of the contract. A change that an older action, or a model
// trained on them, would not survive needs a new one.
const Version = 1

// MaxPage is the largest page. A smaller one keeps a query's first rows. This one asks for
// them all: it caps the final result, which then says that it is cut, and bounds no inner query.
const MaxPage = 200

const maxOffset = 1_000_000

// Kind is a kind of action.
type Kind string

// The four actions.
const (
	Search Kind = "catalog_search"
	Query  Kind = "warehouse_query"
	Answer Kind = "answer"
	Return Kind = "return_to_base"
)

// Kinds lists them all.
var Kinds = []Kind{Search, Query, Answer, Return}

// AsksForChange is the reason of a return_to_base for a question that wants data changed.
const AsksForChange = "asks_for_change"

// A name is an alias, the name of a CTE or the name of an output. It never reaches the SQL text.
const (
	nameStart = "[a-z]"
	nameRest  = "[a-z0-9_]{0,31}"
)

var namePattern = regexp.MustCompile("^" + nameStart + nameRest + "$")

// The words of the language, each with its row of the function table or its word in SQL.
var (
	comparisons = map[string]string{"eq": "=", "ne": "<>", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
	tests       = map[string]string{"like": "like", "ilike": "ilike", "regex": "~", "iregex": "~*", "differs": "is distinct from"}
	arithmetic  = map[string]string{"add": "+", "sub": "-", "mul": "*", "div": "/", "mod": "%", "pow": "^", "concat": "||"}
	nullTests   = map[string]string{"is_null": "is null", "is_not_null": "is not null"}
	// A match is a LIKE pattern around a value, since a model cannot type one.
	matches = map[string]struct{ function, before, after string }{
		"contains": {"like", "%", "%"}, "starts_with": {"like", "", "%"}, "ends_with": {"like", "%", ""},
		"icontains": {"ilike", "%", "%"}, "istarts_with": {"ilike", "", "%"}, "iends_with": {"ilike", "%", ""},
	}

	quantifiers   = []string{"lt_any", "le_any", "gt_any", "ge_any", "lt_all", "le_all", "gt_all", "ge_all"}
	unitFunctions = []string{"date_trunc", "extract", "date_part"}
	units         = []string{"second", "minute", "hour", "day", "week", "month", "quarter", "year", "dow", "isodow", "doy", "epoch"}
	castTypes     = []string{"boolean", "int2", "integer", "bigint", "numeric", "float4", "float", "text", "varchar", "date", "timestamp", "timestamptz", "time", "interval", "uuid"}

	// These name rows of the function table. They are listed so that a new row there does not change the contract.
	functions = []string{
		"coalesce", "nullif", "greatest", "least", "abs", "round", "trunc", "ceil", "floor", "mod", "power", "sqrt", "exp", "ln", "log",
		"concat", "concat_ws", "length", "lower", "upper", "initcap", "btrim", "ltrim", "rtrim", "lpad", "rpad", "left", "right", "substr",
		"substring", "strpos", "replace", "translate", "split_part", "regexp_replace", "now", "current_date", "age", "timezone",
		"make_date", "to_char", "to_date", "to_timestamp", "cardinality", "array_to_string", "unnest", "generate_series",
	}
	aggregates = []string{
		"count", "sum", "avg", "min", "max", "bool_and", "bool_or", "string_agg", "array_agg", "stddev_samp", "stddev_pop", "var_samp", "var_pop",
		"corr", "percentile_cont", "percentile_disc", "mode", "grouping",
	}
	windows = []string{
		"count", "sum", "avg", "min", "max", "row_number", "rank", "dense_rank", "percent_rank", "ntile", "lag", "lead",
		"first_value", "last_value", "nth_value",
	}
)

func keysOf[V any](tables ...map[string]V) (keys []string) {
	for _, table := range tables {
		keys = append(keys, slices.Sorted(maps.Keys(table))...)
	}
	return keys
}

func classOf(function string) funcs.Class { return funcs.Builtin().Named(function)[0].Class }

// parts are what the clauses of a query are made of. The language leaves them
// loose, and the grammar puts narrower shapes in their place.
type parts struct {
	row, rows, rowTest       *shape // before grouping: an expression, a list of them, a condition
	group, groups, groupTest *shape // after it
	scan, alias, cte         *shape
}

// language describes the actions of these kinds over the handles issued so far.
func language(h *Handles, kinds []Kind) rules {
	e, es, name := ref("expr"), ref("exprs"), ref("name")
	r := rules{
		"table": word(h.relations.handles...), "column": word(h.columns.handles...), "value": word(h.values.handles...),
		"metric": word(h.metrics.handles...), "receipt": word(h.receipts...),
		"function": word(functions...), "aggregate": word(aggregates...),
		"name": {kind: isName}, "exprs": list(e, 0), "optional": choice(null, e),
	}
	r["expr"] = choice(slices.Concat([]*shape{
		tagged("col", name, ref("column")),
		tagged("param", ref("value")),
		tagged("op", word(append(keysOf(comparisons, tests, arithmetic), keysOf(matches)...)...), e, e),
		tuple(word(append([]string{"in"}, quantifiers...)...), e, choice(list(e, 1), ref("query"))),
		tuple(word("not", "neg", "is_null", "is_not_null"), e),
		tuple(word("and", "or"), list(e, 1)),
		tuple(word("exists", "scalar"), ref("query")),
		tagged("fn", ref("function"), es),
		tagged("agg", ref("aggregate"), es, ref("agg_options")),
		tagged("win", word(windows...), es, ref("window")),
		tagged("metric", name, ref("metric")),
		tagged("ref", name, name),
	}, plainForms(e, e))...)
	r.addQuery(parts{
		row: e, rows: es, rowTest: ref("optional"), group: e, groups: es, groupTest: ref("optional"),
		scan: object("scan", ref("table"), "as", name), alias: name, cte: name,
	})

	arguments := map[Kind]*shape{
		Search: object("text", text(100)),
		Query:  object("query", ref("query")),
		Answer: object("text", text(1000), "receipts", list(ref("receipt"), 1)),
		Return: object("reason", word("no_data", "cannot_express", "unclear", AsksForChange), "detail", text(300)),
	}
	r["root"] = choice()
	for _, kind := range kinds {
		action := object("version", integer(Version, Version), "action", word(string(kind)), "arguments", arguments[kind])
		action.name = "version"
		r["root"].parts = append(r["root"].parts, action)
	}
	return r
}

// plainForms are the expressions that the grammar does not narrow.
func plainForms(e, test *shape) []*shape {
	return []*shape{
		tagged("null"),
		tagged("case", list(tuple(test, e), 1), e),
		tagged("cast", e, word(castTypes...)),
		tuple(word(unitFunctions...), word(units...), e),
	}
}

func (r rules) addQuery(p parts) {
	query, name, order := ref("query"), ref("name"), ref("order_by")
	r["source"] = choice(p.scan, object("cte", p.cte, "as", p.alias), object("query", query, "as", p.alias))
	r["key"] = choice(tagged("out", name), p.group)
	r["order_by"] = list(object("expr", ref("key"), "direction", word("asc", "desc"), "nulls", choice(null, word("first", "last"))), 0)
	r["agg_options"] = object("distinct", boolean, "filter", p.rowTest, "order_by", order)
	r["bound"] = choice(word("unbounded", "current"), tuple(word("preceding", "following"), ref("value")))
	r["window"] = object("partition_by", p.groups, "order_by", order,
		"frame", choice(null, tuple(word("rows", "range", "groups"), ref("bound"), ref("bound"))))
	r["query"] = object(
		"with", list(object("as", p.cte, "query", query), 0),
		"from", choice(ref("source"), null),
		"joins", list(object("kind", word("inner", "left", "right", "full"), "source", ref("source"), "on", p.rowTest), 0),
		"where", p.rowTest,
		"group_by", choice(object("mode", word("plain", "rollup", "cube"), "keys", p.rows), object("mode", word("sets"), "keys", list(p.rows, 1))),
		"having", p.groupTest,
		"select", list(object("as", name, "expr", p.group), 1),
		"distinct", choice(object("mode", word("none", "all")), object("mode", word("on"), "keys", list(ref("key"), 1))),
		"set_ops", list(object("op", word("union", "union_all", "intersect", "intersect_all", "except", "except_all"), "query", query), 0),
		"order_by", order,
		"page", object("limit", integer(1, MaxPage), "offset", integer(0, maxOffset)))
}
