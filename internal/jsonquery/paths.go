package jsonquery

import (
	"slices"
	"strings"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/syntax"
)

const maxJoins = 60

// table is a table of the query: the one in from, or one that a path has reached.
// Every path is a LEFT JOIN, so following one never loses a row.
type table struct {
	*catalog.Table
	alias    string
	parent   *table // nil for the first table of a FROM
	via      catalog.Relation
	children []*table
	kept     bool   // the result has a row, or a group, for each of its rows
	lanes    uint64 // see layLanes
}

// field is a column of a table of the query.
type field struct {
	table *table
	name  string
}

// find is the position of the item with this name or, failing that, the only one with it in another case.
func find[T any](items []T, name string, nameOf func(*T) string) int {
	folded := -1
	for i := range items {
		switch have := nameOf(&items[i]); {
		case have == name:
			return i
		case strings.EqualFold(have, name) && folded == -1:
			folded = i
		case strings.EqualFold(have, name):
			folded = -2
		}
	}
	return max(folded, -1)
}

func (t *table) column(name string) *catalog.Column {
	if i := find(t.Columns, name, func(c *catalog.Column) string { return c.Name }); i >= 0 {
		return &t.Columns[i]
	}
	return nil
}

func (t *table) relation(name string) *catalog.Relation {
	if i := find(t.Relations, name, func(r *catalog.Relation) string { return r.Name }); i >= 0 {
		return &t.Relations[i]
	}
	return nil
}

// step splits a path that does not name a column of t into its first relation and the rest.
func (t *table) step(path string, at *value) (via *catalog.Relation, rest string) {
	first, rest, dotted := strings.Cut(path, ".")
	if via = t.relation(first); via != nil {
		return via, rest
	}
	if c := t.column(first); c != nil && (c.Type.Is(core.JSON) || c.Type.Is(core.JSONB)) {
		panic(core.Errorf(core.Unsupported, "a path does not lead into a JSON column").Hintf(`select {"->>":[%q,{"value":%.80q}]}, or filter with SQL`, first, rest).At(at.pos))
	}
	var names []string
	for _, r := range t.Relations {
		names = append(names, r.Name)
	}
	err := core.Errorf(core.UnknownColumn, "%s has no relation %.80q", t.Ref(), first)
	if !dotted {
		err, names = core.Errorf(core.UnknownColumn, "there is no column %s", core.Ref{Column: first}), nil
		for _, c := range t.Columns {
			names = append(names, c.Name)
		}
	}
	if near := catalog.Nearest(first, names, func(name string) string { return name }); near >= 0 {
		panic(err.Hintf("did you mean %q?", names[near]).At(at.pos))
	}
	panic(err.Hintf(`it has: %s; a constant is written {"value":...}`, strings.Join(names[:min(len(names), 20)], ", ")).At(at.pos))
}

// field follows a path to a column, joining as it goes.
func (t *table) field(path string, at *value) field {
	f := t.reach(path, at)
	if f.name == "" {
		panic(core.Errorf(core.UnknownColumn, "%.80q is a relation, not a column", path).Hintf("add one of its columns, as in %q", f.table.via.Name+"."+f.table.Columns[0].Name).At(at.pos))
	}
	return f
}

// reach is field for a path that may also end at a relation, and then has no name.
func (t *table) reach(path string, at *value) field {
	for {
		if c := t.column(path); c != nil {
			return field{t, c.Name}
		}
		via, rest := t.step(path, at)
		if t, path = t.join(via), rest; path == "" {
			return field{table: t}
		}
	}
}

func (t *table) joined(via *catalog.Relation) *table {
	if i := slices.IndexFunc(t.children, func(child *table) bool { return child.via.Name == via.Name }); i >= 0 {
		return t.children[i]
	}
	return nil
}

func (t *table) join(via *catalog.Relation) *table {
	if child := t.joined(via); child != nil {
		return child
	}
	if len(t.top().all()) > maxJoins {
		panic(core.Errorf(core.TooLarge, "the query follows more than %d relations", maxJoins))
	}
	child := t.across(via)
	child.parent, t.children = t, append(t.children, child)
	return child
}

// across is the table at the other end of a relation, not yet joined.
func (t *table) across(via *catalog.Relation) *table {
	return &table{Table: via.To, alias: t.alias + "." + via.Name, via: *via}
}

func (t *table) top() *table {
	for t.parent != nil {
		t = t.parent
	}
	return t
}

// all lists t and the tables joined through it, each after its parent.
func (t *table) all() []*table {
	tables := []*table{t}
	for i := 0; i < len(tables); i++ {
		tables = append(tables, tables[i].children...)
	}
	return tables
}

func (t *table) keep() {
	for ; t != nil; t = t.parent {
		t.kept = true
	}
}

// determines reports whether a row of t goes with at most one row of other.
func (t *table) determines(other *table) bool {
	for above := other; ; above = above.parent {
		if above == t {
			return true
		}
		if above.parent == nil || above.via.Many {
			break
		}
	}
	return t.parent != nil && t.parent.HasKeyIn(t.via.From) && t.parent.determines(other)
}

// from is the FROM of t and the tables joined through it.
func (t *table) from(lanes int) []*syntax.Source {
	source := t.scan()
	if t.children == nil {
		return []*syntax.Source{source}
	}
	if lanes > 1 {
		source = &syntax.Source{Join: syntax.InnerJoin, Left: source, Right: laneSource(lanes)}
	}
	for _, child := range t.all()[1:] {
		on := child.link(func(name string) *syntax.Expr { return child.inLanes(syntax.NewColumn(child.parent.alias, name)) })
		source = &syntax.Source{Join: syntax.LeftJoin, Left: source, Right: child.scan(), On: on}
	}
	return []*syntax.Source{source}
}

func (t *table) scan() *syntax.Source {
	return &syntax.Source{Schema: t.Schema, Name: t.Name, Alias: t.alias}
}

// link is the condition that joins t to the table that its relation starts from.
func (t *table) link(start func(column string) *syntax.Expr) *syntax.Expr {
	on := syntax.New(syntax.And)
	for i, name := range t.via.On {
		on.Args = append(on.Args, syntax.NewCall("=", syntax.NewColumn(t.alias, name), start(t.via.From[i])))
	}
	return on
}
