// Package jsonquery reads a JSON query into the syntax tree. Here Weir chooses
// the joins, so it also sees to it that each aggregate counts each of its rows
// once. Mistakes travel by panic to the core.Catch in Read.
package jsonquery

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/funcs"
	"github.com/weir/weir/internal/syntax"
)

type reader struct {
	view  *catalog.View
	funcs *funcs.Table
	root  *table

	outputs    []output
	aggregates []aggregate
	// touched are the columns that results have read so far, less those of finished aggregates.
	touched []field
	// grain is the table whose row an aggregate's filter is asked about.
	grain      *table
	countsRoot bool // that aggregate is a bare count
	// hops are the to-many paths that a filter follows without saying some, none or every.
	hops []hop
	// inner, once set, is the subquery that the results read in place of the tables.
	inner *inner
}

// output is an entry of select.
type output struct {
	name      string
	value     *value
	aggregate bool
}

// Read reads a JSON query over a view's tables and relations.
func Read(view *catalog.View, functions *funcs.Table, source string) (q *syntax.Query, warnings []core.Warning, err error) {
	defer core.Catch(&err)
	p := parsers.Get().(*parser)
	defer parsers.Put(p)
	top := p.parse(source)
	r := reader{view: view, funcs: functions}
	q = r.query(&top)
	return q, r.doubts(), nil
}

func (r *reader) query(top *value) *syntax.Query {
	if top.get("op") != nil {
		panic(core.Errorf(core.NotReadOnly, "this is a write, not a query"))
	}
	from := top.get("from")
	if top.kind != object || from == nil {
		panic(top.wrong(`a JSON query is an object with "from"`).Hintf(`as in {"from":"orders","select":{"n":{"count":true}}}`))
	}
	top.only("from", "select", "groupBy", "where", "orderBy", "take", "skip", "having", "distinct")
	t, err := r.view.Lookup(from.string())
	if err != nil {
		panic(err.At(from.pos))
	}
	r.root = &table{Table: t, alias: t.Name}
	r.selectList(top.clause("select"))

	var where *syntax.Expr
	if filter := top.clause("where"); filter != nil {
		where = r.filter(r.root, filter)
	}
	q, keys := r.results(top)
	lanes := r.layLanes()
	if !r.repeatsRows() {
		q.From, q.Where = r.root.from(lanes), where
		return q
	}
	r.inner = &inner{Query: syntax.Query{From: r.root.from(lanes), Where: where}, alias: r.root.alias, keys: keys}
	q, _ = r.results(top)
	q.From = []*syntax.Source{{Query: &r.inner.Query, Alias: r.root.alias}}
	return q
}

// clause finds a key of the query; null is as good as absent.
func (v *value) clause(key string) *value {
	if found := v.get(key); found != nil && found.kind != null {
		return found
	}
	return nil
}

// results reads all that comes after FROM and WHERE, and also gives the grouping keys written out.
func (r *reader) results(top *value) (q *syntax.Query, keys []*syntax.Expr) {
	q, r.touched = &syntax.Query{Items: make([]syntax.Item, len(r.outputs))}, make([]field, 0, 4)
	for i := range r.outputs {
		out, before := &r.outputs[i], r.aggregateCount()
		q.Items[i] = syntax.Item{Name: out.name, Expr: r.expr(out.value)}
		out.aggregate = r.aggregateCount() > before
	}
	if groupBy := top.clause("groupBy"); groupBy != nil {
		keys = r.groupBy(q, groupBy)
	}
	for _, f := range r.touched {
		f.table.keep()
	}
	if having := top.clause("having"); having != nil {
		q.Having = r.conditions(having, r.groupCondition)
	}
	if orderBy := top.clause("orderBy"); orderBy != nil {
		r.orderBy(q, orderBy)
	}
	if distinct := top.clause("distinct"); distinct != nil {
		if q.Distinct = distinct.kind == yes; !q.Distinct && distinct.kind != no {
			panic(distinct.wrong(`"distinct" is true or false`))
		}
	}
	q.Limit, q.Offset = r.count(top.clause("take")), r.count(top.clause("skip"))
	return q, keys
}

func (r *reader) count(v *value) *syntax.Expr {
	if v == nil {
		return nil
	}
	if _, err := strconv.ParseInt(v.text, 10, 64); err != nil && v.get("param") == nil {
		panic(v.wrong("%q is a whole number", v.key))
	}
	return r.operand(r.root, v)
}

func (r *reader) selectList(v *value) {
	if v == nil {
		for _, c := range r.root.Columns {
			r.outputs = append(r.outputs, output{name: c.Name, value: &value{kind: text, text: c.Name}})
		}
		return
	}
	items := v.items
	if v.kind != object {
		items = v.each()
	}
	r.outputs = make([]output, 0, len(items))
	for i := range items {
		switch item := &items[i]; {
		case v.kind != object:
			r.outputs = append(r.outputs, output{name: defaultName(item), value: item})
		case item.kind == yes: // "status": true
			item.kind, item.text = text, item.key
			fallthrough
		case item.kind != no:
			r.outputs = append(r.outputs, output{name: item.key, value: item})
		}
	}
}

// defaultName is "as", or else the last word of a path, a metric or a function.
func defaultName(item *value) string {
	if as := item.get("as"); as != nil {
		return as.string()
	}
	name := item.text
	if named := item.get("col", "fn", "metric", "name"); named != nil {
		name = named.text
	} else if len(item.items) > 0 {
		name = item.items[0].key
	}
	return name[strings.LastIndexByte(name, '.')+1:]
}

// outputNamed finds an entry of select. Its name wins over a column's, so that a month called created_at groups by month.
func (r *reader) outputNamed(name string, at *value) int {
	named := func(o output) bool { return o.name == name }
	i := slices.IndexFunc(r.outputs, named)
	if i >= 0 && slices.ContainsFunc(r.outputs[i+1:], named) {
		panic(core.Errorf(core.Ambiguous, "more than one output is called %q", name).Hintf(`give each its own "as"`).At(at.pos))
	}
	return i
}

func position(output int) *syntax.Expr { return syntax.Literal(syntax.Number, strconv.Itoa(output+1)) }

func (r *reader) groupBy(q *syntax.Query, v *value) (keys []*syntax.Expr) {
	selected := r.touched
	entries := v.each()
	for e := range entries {
		key := &entries[e]
		if i := r.outputNamed(key.text, key); key.kind == text && i >= 0 && !r.outputs[i].aggregate {
			q.GroupBy, keys = append(q.GroupBy, position(i)), append(keys, q.Items[i].Expr)
			continue
		}
		if key.kind != text && key.kind != object {
			panic(key.wrong(`"groupBy" lists names`))
		}
		expr := r.expr(key)
		q.GroupBy, keys = append(q.GroupBy, expr), append(keys, expr)
	}
	if !slices.ContainsFunc(selected, func(f field) bool { return f.table != r.root }) && r.inner == nil {
		return keys
	}
	if r.inner != nil {
		keys = r.inner.keys
	}
	// A grouped primary key settles its row's other columns, and its parents' too.
	for _, f := range selected {
		if r.settled(f.table, keys) && funcs.Comparable(f.table.Column(f.name).Type) {
			q.GroupBy = append(q.GroupBy, r.column(f, 0))
		}
	}
	return keys
}

func (r *reader) orderBy(q *syntax.Query, v *value) {
	for _, entry := range v.each() {
		name := entry.get("col")
		switch {
		case entry.kind == text:
			r.sortBy(q, entry.text, &entry, nil)
		case entry.kind != object:
			panic(entry.wrong(`"orderBy" is written {"name":"desc"}`))
		case name != nil && name.text != "asc" && name.text != "desc":
			entry.only("col", "dir")
			r.sortBy(q, name.string(), name, entry.get("dir"))
		default:
			for _, item := range entry.items {
				r.sortBy(q, item.key, &item, &item)
			}
		}
	}
}

func (r *reader) sortBy(q *syntax.Query, name string, at, direction *value) {
	var o syntax.Order
	aggregate := false
	if i := r.outputNamed(name, at); i >= 0 {
		o.Expr, aggregate = position(i), r.outputs[i].aggregate
	} else {
		o.Expr = r.column(r.keptField(name, at), at.pos)
	}
	var nulls *value
	if direction != nil && direction.kind == object {
		direction.only("sort", "nulls")
		direction, nulls = direction.get("sort"), direction.get("nulls")
	}
	o.Desc = direction != nil && either(direction, "desc", "asc")
	// The top customers by revenue are not those who have none.
	if o.NullsFirst = o.Desc && !aggregate; nulls != nil {
		o.NullsFirst = either(nulls, "first", "last")
	}
	q.OrderBy = append(q.OrderBy, o)
}

// keptField is a column for orderBy or having, which must not add rows to the result.
func (r *reader) keptField(path string, at *value) field {
	f := r.root.field(path, at)
	for t := f.table; t.parent != nil; t = t.parent {
		if t.via.Many && !t.kept {
			panic(core.Errorf(core.Grouping, "%q has many values for each row", path).Hintf("select an aggregate of it, and use that by its name").At(at.pos))
		}
	}
	return f
}

// either reports whether v is the first of two words.
func either(v *value, first, second string) bool {
	if !strings.EqualFold(v.text, first) && !strings.EqualFold(v.text, second) {
		panic(v.wrong("%q or %q is needed here", first, second))
	}
	return strings.EqualFold(v.text, first)
}
