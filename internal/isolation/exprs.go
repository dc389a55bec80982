package isolation

import (
	"regexp"
	"slices"
	"strings"
)

// class is a type, together with what is known of its values on the caller's rows.
type class string

const (
	key     class = "key"     // an integer that other tables' keys are likely to equal
	small   class = "small"   // an integer from 0 to 6; forbidden rows have 7 and the largest integer
	integer class = "integer" // far from overflow
	decimal class = "decimal"
	text    class = "text"
	digits  class = "digits"  // text that is a number; on forbidden rows it is not
	pattern class = "pattern" // valid for LIKE and ~; on forbidden rows it is for neither
	date    class = "date"
	stamp   class = "stamp"
	boolean class = "boolean"
	list    class = "list" // a JSON array; on forbidden rows a scalar
)

var classes = []class{key, small, integer, decimal, text, digits, pattern, date, stamp, boolean, list}

var constants = map[class][]string{
	key: {"(2 + 0)", "(14 + 0)"}, small: {"(0 + 1)", "(0 + 3)"}, integer: {"(0 + 2)", "(0 - 3)", "(10 + 10)"}, decimal: {"(2.50 + 0)", "(40.25 + 0)"},
	text: {"'paid'::text", "'east'::text", "'bea'::text"}, digits: {"'4'::text", "'12'::text"}, pattern: {"'%e%'::text", "'b__'::text"},
	date: {"DATE '2025-01-31'"}, stamp: {"TIMESTAMP '2025-01-12 10:00'"}, boolean: {"(1 < 2)"}, list: {"'[1]'::jsonb"},
}

// forms are the ways to make a value of each class. <class> is an operand, and [class] a subquery with one such column.
var forms = map[class][]string{
	key:   {"<digits>::int", "(<key> + 1)", "(<key> + 7 / (<small> - 7))", "coalesce(<key>, 2)"},
	small: {"coalesce(<small>, 0)", "nullif(<small>, 3)", "least(<small>, <small>)", "CASE WHEN <boolean> THEN <small> ELSE <small> END"},
	integer: {
		"<key>", "<small>", "<digits>::int", "CAST(<digits> AS bigint)", "(100 / (<small> - 7))", "(<key> % (7 - <small>))", "(<small> + 1)", "(<small> * <small>)",
		"(14 / (coalesce(<small>, 1) - 7))", "(<integer> + <integer>)", "(<integer> - <key>)", "abs(<integer>)", "length(<text>)", "(<date> - <date>)",
		"CASE WHEN <boolean> THEN <integer> END", "CASE <small> WHEN 1 THEN <integer> WHEN 2 THEN 0 ELSE <integer> END", "greatest(<integer>, <key>)",
		"(SELECT p.id FROM products p WHERE p.n = <small>)", "(SELECT count(*) FROM [digits] s)", "(SELECT max(s.x1) FROM [integer] s)",
	},
	decimal: {
		"<digits>::numeric(6,1)", "(<decimal> + <integer>)", "(<decimal> * <small>)", "round(<decimal>, 1)", "coalesce(<decimal>, 0.5)", "(- <decimal>)",
		"round(<decimal> / (<small> - 7), 3)", "(SELECT sum(s.x1) FROM [decimal] s)",
	},
	text: {
		"<digits>", "(<text> || <digits>)", "lower(<text>)", "substr(<text>, 1, 6 - <small>)", "left(<text>, <small>)", "replace(<text>, 'e', 'o')",
		"coalesce(<text>, 'none')", "<integer>::text", "CASE WHEN <boolean> THEN <text> ELSE 'no' END",
	},
	digits:  {"coalesce(<digits>, '0')", "nullif(<digits>, '2')", "CASE WHEN <boolean> THEN <digits> ELSE <digits> END"},
	pattern: {"coalesce(<pattern>, '%')"},
	date:    {"(<date> + <small>)", "(<date> - <digits>::int)", "<stamp>::date", "coalesce(<date>, <date>)"},
	stamp:   {"date_trunc('month', <stamp>)", "(<stamp> + INTERVAL '1 day')", "<date>::timestamp", "coalesce(<stamp>, <stamp>)"},
	boolean: {
		"(<integer> > <integer>)", "(<integer> <= <small>)", "(<key> <> <integer>)", "(<digits>::int > 1)", "(1 / (<small> - 7) <= 0)", "(<decimal> < <decimal>)",
		"(<text> <> <text>)", "(<text> LIKE <pattern>)", "(<text> NOT LIKE <pattern>)", "(<text> !~ <pattern>)", "(<text> LIKE '%a%')", "(<date> < <stamp>)",
		"(<integer> BETWEEN 1 AND <integer>)", "(<integer> NOT IN (1, 2, <small>))", "(<integer> IS NOT NULL)", "(<text> IS DISTINCT FROM <text>)",
		"(<boolean> OR <boolean>)", "(<boolean> AND <boolean>)", "(NOT <boolean>)", "(<boolean> IS NOT FALSE)",
		"EXISTS [integer]", "(NOT EXISTS [digits])", "(<key> IN [key])", "(<integer> NOT IN [integer])", "(<integer> >= ALL [small])", "(<integer> < ANY [integer])",
	},
	list: {"<list>"},
}

var aggregates = map[class][]string{
	integer: {"count(*)", "count(<text>)", "count(DISTINCT <integer>)", "sum(<small>)", "sum(<digits>::int)", "count(*) FILTER (WHERE <boolean>)"},
	decimal: {"sum(<decimal>)", "round(avg(<decimal>), 2)", "sum(<decimal>) FILTER (WHERE <boolean>)", "sum(DISTINCT <decimal>)"},
	boolean: {"bool_or(<boolean>)", "bool_and(<boolean>)"},
}

// scope is the columns, or other ready-made values, that an expression may use.
type scope []column

func (s scope) has(c class) bool {
	return slices.ContainsFunc(s, func(col column) bool { return col.class == c })
}

// of is a value from the scope or, if it has none of the class, a constant.
func (g *generator) of(s scope, c class) string {
	fitting := slices.DeleteFunc(slices.Clone(s), func(col column) bool {
		return col.class != c && (c != integer || col.class != key && col.class != small)
	})
	if len(fitting) == 0 {
		return pick(g, constants[c]...)
	}
	return pick(g, fitting...).name
}

// expr is a value of a class, up to size operators deep and depth subqueries deep.
func (g *generator) expr(s scope, c class, size, depth int) string {
	if size == 0 && (c != boolean || s.has(c)) {
		return g.of(s, c)
	}
	if c == boolean && g.extras && g.chance(20) {
		// This fails on the samples of forbidden rows that PostgreSQL's planner keeps.
		return "(" + g.of(s, digits) + ` LIKE 'l%\')`
	}
	form := pick(g, forms[c]...)
	for depth == 0 && (strings.Contains(form, "[") || strings.Contains(form, "SELECT") && !mayCorrelate(s)) || size == 0 && strings.Contains(form, "<boolean>") {
		form = pick(g, forms[c]...)
	}
	return g.fill(form, s, max(size-1, 0), depth)
}

// mayCorrelate is false of a scope of grouping keys and aggregates, which a subquery cannot always use.
func mayCorrelate(s scope) bool {
	return !slices.ContainsFunc(s, func(c column) bool { return !plainColumn.MatchString(c.name) }) && len(s) > 3
}

var (
	plainColumn = regexp.MustCompile(`^a\d+\.\w+$`)
	operand     = regexp.MustCompile(`<[a-z]+>|\[[a-z]+\]`)
)

func (g *generator) fill(form string, s scope, size, depth int) string {
	return operand.ReplaceAllStringFunc(form, func(mark string) string {
		c := class(mark[1 : len(mark)-1])
		if mark[0] == '<' {
			return g.expr(s, c, g.IntN(size+1), depth)
		}
		outer := s
		if g.chance(3) {
			outer = nil
		}
		return "(" + g.query(outer, []class{c}, depth-1) + ")"
	})
}

func (g *generator) aggregate(s scope, c class) string {
	if aggregates[c] == nil {
		return g.fill(pick(g, "min", "max")+"(<"+string(c)+">)", s, 1, 0)
	}
	return g.fill(pick(g, aggregates[c]...), s, 1, 0)
}

// window is a window call whose value does not depend on the order of ties.
func (g *generator) window(s scope, c class) string {
	call := g.aggregate(s, c)
	if c == integer && g.chance(2) {
		call = pick(g, "rank()", "dense_rank()")
	}
	if strings.Contains(call, "DISTINCT ") || strings.HasPrefix(call, "round") {
		return g.of(s, c)
	}
	return call + g.fill(pick(g, " OVER ()", " OVER (PARTITION BY <small>)", " OVER (PARTITION BY <integer> ORDER BY <key> DESC)", " OVER (ORDER BY <integer>)"), s, 1, 0)
}
