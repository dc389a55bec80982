package isolation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

type generator struct {
	*rand.Rand
	tables  []table
	aliases int
	extras  bool
}

type table struct {
	name    string
	columns []column
}

type column struct {
	name  string
	class class
}

func define(name string, columns map[class]string) table {
	t := table{name: name}
	for _, c := range classes {
		for field := range strings.FieldsSeq(columns[c]) {
			t.columns = append(t.columns, column{field, c})
		}
	}
	return t
}

var (
	plainTables = []table{
		define("customers", map[class]string{key: "id", small: "n", integer: "code", text: "name region email", digits: "digits", pattern: "pattern", date: "born"}),
		define("orders", map[class]string{key: "id customer_id", small: "n", decimal: "total", text: "status", digits: "digits", date: "placed", stamp: "paid_at"}),
		define("items", map[class]string{key: "id order_id product_id", small: "n", decimal: "price", digits: "digits", pattern: "pattern"}),
		define("notes", map[class]string{key: "id order_id", small: "n", integer: "amount", digits: "digits", text: "owner"}),
		define("products", map[class]string{key: "id", integer: "n", decimal: "price", text: "name"}),
	}
	extraTables = []table{
		define("own_notes", map[class]string{key: "id order_id", small: "n", digits: "digits"}),
		define("scores", map[class]string{key: "id order_id", integer: "score"}),
		define("profiles", map[class]string{key: "id", integer: "share", text: "title", list: "list", boolean: "flag"}),
	}
)

// Query is the query of a seed, and whether its rows come in one order.
func Query(seed uint64, extras bool) (sql string, ordered bool) {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), tables: slices.Clone(plainTables), extras: extras}
	if extras {
		g.tables = append(g.tables, extraTables...)
	}
	for range g.IntN(7) / 3 * g.IntN(2) {
		cte := g.derived(g.alias())
		sql += fmt.Sprintf(", %s AS %s(%s)", cte.name, pick(g, "", "", "", "MATERIALIZED "), g.query(nil, classesOf(cte), 1))
		g.tables = append(g.tables, cte, cte, cte)
	}
	if sql != "" {
		sql = "WITH" + sql[1:] + " "
	}
	outputs := classesOf(g.derived(""))
	sql += g.unordered(nil, outputs, 2)
	if ordered = g.chance(3); ordered {
		sql += g.page(len(outputs))
	}
	return sql, ordered
}

func pick[T any](g *generator, among ...T) T { return among[g.IntN(len(among))] }

func (g *generator) chance(oneIn int) bool { return g.IntN(oneIn) == 0 }

func (g *generator) alias() string {
	g.aliases++
	return "a" + strconv.Itoa(g.aliases)
}

// derived invents the columns of a subquery. The first is a key, so that it can be joined.
func (g *generator) derived(name string) table {
	t := table{name: name, columns: []column{{"x1", key}}}
	for i := range 1 + g.IntN(3) {
		t.columns = append(t.columns, column{"x" + strconv.Itoa(i+2), pick(g, small, small, digits, digits, pattern, integer, decimal, text, date, stamp, boolean)})
	}
	return t
}

func classesOf(t table) []class {
	var out []class
	for _, c := range t.columns {
		out = append(out, c.class)
	}
	return out
}

// query writes a query with outputs x1, x2... of these classes. It may use the columns of outer.
func (g *generator) query(outer scope, outputs []class, depth int) string {
	sql := g.unordered(outer, outputs, depth)
	if g.chance(8) {
		sql += g.page(len(outputs))
	}
	return sql
}

// page sorts by every output, so that a limit has one right answer.
func (g *generator) page(outputs int) string {
	var keys []string
	for _, i := range g.Perm(outputs) {
		keys = append(keys, strconv.Itoa(i+1)+pick(g, "", "", " DESC", " NULLS FIRST", " DESC NULLS LAST"))
	}
	return " ORDER BY " + strings.Join(keys, ", ") + pick(g, "", " LIMIT 5", " LIMIT 12 OFFSET 1")
}

func (g *generator) unordered(outer scope, outputs []class, depth int) string {
	if depth > 0 && g.chance(7) {
		operator := pick(g, "UNION", "UNION ALL", "UNION ALL", "EXCEPT", "INTERSECT", "EXCEPT ALL")
		return fmt.Sprintf("(%s) %s (%s)", g.query(outer, outputs, depth-1), operator, g.query(outer, outputs, depth-1))
	}
	from, own := g.from(outer, depth)
	all := slices.Concat(own, own, outer)
	var filters []string
	if outer != nil && !g.chance(4) {
		filters = append(filters, g.of(own, key)+" = "+g.of(outer, key))
	}
	for range g.IntN(5) / 2 {
		filters = append(filters, g.expr(all, boolean, 2, depth))
	}
	if filters != nil {
		from += " WHERE " + strings.Join(filters, " AND ")
	}
	if g.chance(3) {
		return g.grouped(from, own, outputs)
	}
	items := make([]string, len(outputs))
	for i, c := range outputs {
		if items[i] = g.expr(all, c, g.IntN(3), depth); g.chance(12) {
			items[i] = g.window(own, c)
		}
	}
	switch g.IntN(12) {
	case 0, 1:
		return "SELECT DISTINCT " + named(items) + from
	case 2:
		order := "1"
		for i := range items[1:] {
			order += ", " + strconv.Itoa(i+2) + pick(g, "", " DESC")
		}
		return "SELECT * FROM (SELECT DISTINCT ON (1) " + named(items) + from + " ORDER BY " + order + ") " + g.alias()
	}
	return "SELECT " + named(items) + from
}

func named(items []string) string {
	out := make([]string, len(items))
	for i, item := range items {
		out[i] = item + " AS x" + strconv.Itoa(i+1)
	}
	return strings.Join(out, ", ")
}

func (g *generator) grouped(from string, own scope, outputs []class) string {
	var keys scope
	items := make([]string, len(outputs))
	for i, c := range outputs {
		items[i] = g.expr(own, c, g.IntN(2), 0)
		if !g.chance(3) && own.has(c) && mentions(items[i], own) {
			keys = append(keys, column{items[i], c})
			items[i] = g.expr(scope{keys[len(keys)-1]}, c, g.IntN(2), 0)
		} else {
			items[i] = g.aggregate(own, c)
		}
	}
	sql := "SELECT " + named(items) + from
	if keys != nil {
		var names []string
		for _, k := range keys {
			names = append(names, k.name)
		}
		sql += fmt.Sprintf(pick(g, " GROUP BY %s", " GROUP BY %s", " GROUP BY %s", " GROUP BY %s", " GROUP BY ROLLUP (%s)"), strings.Join(names, ", "))
	}
	if g.chance(3) {
		sql += " HAVING " + g.expr(append(keys, column{"count(*)", integer}, column{g.aggregate(own, small), small}), boolean, 1, 0)
	}
	return sql
}

func mentions(sql string, s scope) bool {
	return slices.ContainsFunc(s, func(c column) bool { return strings.Contains(sql, c.name) })
}

func (g *generator) from(outer scope, depth int) (sql string, own scope) {
	sql, own = g.source(outer, depth)
	for range g.IntN(5) / 2 {
		join := pick(g, "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")
		if depth > 0 && g.chance(6) {
			t := g.derived(g.alias())
			sql += fmt.Sprintf(" %s LATERAL (%s) %s ON true", pick(g, "JOIN", "LEFT JOIN"), g.query(own, classesOf(t), depth-1), t.name)
			own = append(own, t.as(t.name)...)
			continue
		}
		if own.has(list) && g.chance(2) {
			alias := g.alias()
			sql += fmt.Sprintf(" CROSS JOIN jsonb_array_elements_text(%s) %s", g.of(own, list), alias)
			own = append(own, column{alias + ".value", digits})
			continue
		}
		right, theirs := g.source(nil, depth)
		on := g.expr(own, key, g.IntN(4)/3, 0) + " = " + g.expr(theirs, key, g.IntN(4)/3, 0)
		if !mentions(on, own) || !mentions(on, theirs) {
			on = g.of(own, key) + " = " + g.of(theirs, key)
		}
		if own = append(own, theirs...); g.chance(3) {
			on += " AND " + g.expr(own, boolean, 1, 0)
		}
		sql += fmt.Sprintf(" %s %s ON %s", join, right, on)
	}
	return " FROM " + sql, own
}

func (g *generator) source(outer scope, depth int) (string, scope) {
	alias := g.alias()
	if depth > 0 && g.chance(3) {
		t := g.derived(alias)
		if g.chance(2) {
			outer = nil
		}
		return "(" + g.query(outer, classesOf(t), depth-1) + ") " + alias, t.as(alias)
	}
	t := pick(g, g.tables...)
	return t.name + " " + alias, t.as(alias)
}

func (t table) as(alias string) scope {
	var s scope
	for _, c := range t.columns {
		s = append(s, column{alias + "." + c.name, c.class})
	}
	return s
}
