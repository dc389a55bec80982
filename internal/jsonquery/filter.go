package jsonquery

import (
	"slices"
	"strings"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/syntax"
)

// filter reads conditions on the rows of t.
func (r *reader) filter(t *table, v *value) *syntax.Expr {
	return r.conditions(v, func(entry *value) *syntax.Expr { return r.pathCondition(t, entry.key, entry) })
}

// conditions reads AND, OR and NOT, and leaves each other key to leaf.
func (r *reader) conditions(v *value, leaf func(*value) *syntax.Expr) *syntax.Expr {
	if v.kind != object {
		panic(v.wrong(`a filter is an object, as in {"status":"paid"}`))
	}
	var all []*syntax.Expr
	for i := range v.items {
		entry := &v.items[i]
		if entry.key != "AND" && entry.key != "OR" && entry.key != "NOT" {
			all = append(all, leaf(entry))
			continue
		}
		var parts []*syntax.Expr
		for _, part := range entry.each() {
			parts = append(parts, r.conditions(&part, leaf))
		}
		switch entry.key {
		case "AND":
			all = append(all, parts...)
		case "OR":
			all = append(all, combine(syntax.Or, parts))
		default:
			all = append(all, not(combine(syntax.Or, parts)))
		}
	}
	return combine(syntax.And, all)
}

func combine(kind syntax.Kind, parts []*syntax.Expr) *syntax.Expr {
	switch {
	case len(parts) == 1:
		return parts[0]
	case len(parts) > 1:
		return syntax.New(kind, parts...)
	case kind == syntax.And:
		return syntax.Literal(syntax.Bool, "true")
	}
	return syntax.Literal(syntax.Bool, "false")
}

func not(e *syntax.Expr) *syntax.Expr { return syntax.New(syntax.Not, e) }

// groupCondition reads a key of having, which is a name from select before it is a column.
func (r *reader) groupCondition(entry *value) *syntax.Expr {
	if i := r.outputNamed(entry.key, entry); i >= 0 {
		return r.test(r.root, r.expr(r.outputs[i].value), core.Type{}, entry, false)
	}
	f := r.keptField(entry.key, entry)
	return r.test(r.root, r.reference(f, entry.pos), f.table.Column(f.name).Type, entry, false)
}

var quantifiers = []string{"some", "none", "every"}

// pathCondition reads one key of a filter. A path through a to-many relation asks whether any such row exists.
func (r *reader) pathCondition(t *table, path string, entry *value) *syntax.Expr {
	if entry.get(quantifiers...) != nil {
		return r.quantified(t, path, entry)
	}
	if c := t.column(path); c != nil && (t.relation(path) == nil || !isRowFilter(entry)) {
		return r.test(t, r.reference(field{t, c.Name}, entry.pos), c.Type, entry, false)
	}
	via, rest := t.step(path, entry)
	next := func(to *table) *syntax.Expr {
		if rest != "" {
			return r.pathCondition(to, rest, entry)
		}
		return r.related(to, entry)
	}
	// Inside an aggregate, the path to its own grain means the row being counted.
	if joined := t.joined(via); !via.Many || joined != nil && r.grain != nil && r.grain.determines(joined) {
		return next(t.join(via))
	}
	if rest == "" {
		panic(entry.wrong("%q has many rows", via.Name).Hintf(`say which must match: {"some":{...}}, {"none":{...}} or {"every":{...}}`))
	}
	if r.inner == nil && t.top() == r.root {
		r.hops = append(r.hops, hop{t, via, entry.pos, r.countsRoot})
	}
	return r.exists(t, via, next)
}

// isRowFilter tells a filter on a related row from a test of the key column that shares the relation's name.
func isRowFilter(entry *value) bool {
	return entry.kind == object && slices.ContainsFunc(entry.items, func(item value) bool { return !slices.Contains(tests, item.key) })
}

// related reads a filter on the one row at the end of a relation; null asks that there be none.
func (r *reader) related(t *table, entry *value) *syntax.Expr {
	exists := entry.call("is not null", r.reference(field{t, t.via.On[0]}, entry.pos))
	if entry.kind == null {
		return not(exists)
	}
	if len(entry.items) == 1 && t.column(entry.items[0].key) == nil {
		switch only := &entry.items[0]; only.key {
		case "is":
			return r.related(t, only)
		case "isNot", "not":
			return entry.call("is not true", r.related(t, only))
		}
	}
	return entry.node(syntax.And, exists, r.filter(t, entry))
}

func (r *reader) quantified(t *table, path string, entry *value) *syntax.Expr {
	entry.only(quantifiers...)
	var all []*syntax.Expr
	for _, q := range entry.items {
		found := r.along(t, path, entry, func(to *table) *syntax.Expr {
			if q.key == "every" { // a row for which the filter is unknown does not pass it
				return q.call("is not true", r.filter(to, &q))
			}
			return r.filter(to, &q)
		})
		if q.key != "some" {
			found = not(found)
		}
		all = append(all, found)
	}
	return combine(syntax.And, all)
}

// along asks whether a path leads to any row that meets a condition.
func (r *reader) along(t *table, path string, at *value, condition func(*table) *syntax.Expr) *syntax.Expr {
	if path == "" {
		return condition(t)
	}
	if t.relation(path) == nil && t.column(path) != nil {
		panic(at.wrong("some, none and every go with a relation, and %q is a column", path))
	}
	via, rest := t.step(path, at)
	return r.exists(t, via, func(to *table) *syntax.Expr { return r.along(to, rest, at, condition) })
}

func (r *reader) exists(t *table, via *catalog.Relation, condition func(*table) *syntax.Expr) *syntax.Expr {
	to := t.across(via)
	if strings.Count(to.alias, ".") > syntax.MaxNesting {
		panic(syntax.TooDeep())
	}
	link := to.link(func(name string) *syntax.Expr { return r.reference(field{t, name}, 0) })
	where := syntax.New(syntax.And, link, condition(to))
	return &syntax.Expr{Kind: syntax.Exists, Query: &syntax.Query{From: to.from(1), Where: where}}
}
