package catalog

import (
	"slices"
	"strings"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/syntax"
)

// View is the part of a catalog that one role may see. What is hidden is simply
// not in it, so nothing built on a View can reveal it.
type View struct {
	Tables  []*Table
	Metrics []*Metric // by name

	searchPath []string
	byName     map[string][]*Table // by lower-case name
	types      map[string]core.Type
}

// Metric is a named aggregate over one table of a View.
type Metric struct {
	Name, Description string
	SQL               string
	Table             *Table
	Expr              *syntax.Expr
}

// NewView indexes tables, which it takes over, and fills in their labels and
// relations. Keys and foreign keys over absent or masked columns are dropped.
func NewView(tables []*Table, searchPath []string) *View {
	v := &View{Tables: tables, searchPath: searchPath, byName: make(map[string][]*Table, len(tables)), types: map[string]core.Type{}}
	for _, t := range tables {
		name := strings.ToLower(t.Name)
		v.byName[name] = append(v.byName[name], t)
		for i := range t.Columns {
			c := &t.Columns[i]
			if c.Type.Def != nil {
				v.types[c.Type.Def.Name] = c.Type.Elem()
			}
			if c.Domain != "" {
				v.types[c.Domain] = c.Type
			}
		}
	}
	for _, t := range tables {
		t.Label, t.Relations = t.Name, nil
		if found, _ := v.Find("", t.Name); found != t {
			t.Label = t.Schema + "." + t.Name
		}
		if !t.shows(t.PrimaryKey) {
			t.PrimaryKey = nil
		}
		t.Unique = slices.DeleteFunc(slices.Clone(t.Unique), func(key []string) bool { return !t.shows(key) })
	}
	v.relate()
	return v
}

// shows reports whether the caller gets the true values of all these columns.
func (t *Table) shows(columns []string) bool {
	return !slices.ContainsFunc(columns, func(name string) bool {
		c := t.Column(name)
		return c == nil || c.Masked
	})
}

// Find resolves a table's name; schema may be empty. A name matches exactly, or
// else without regard to case. Among schemas the search path decides, and a name
// that only one schema has needs no schema.
func (v *View) Find(schema, name string) (*Table, *core.Error) {
	found := v.byName[name]
	if found == nil {
		found = v.byName[strings.ToLower(name)]
	}
	if schema != "" && (len(found) != 1 || found[0].Schema != schema) {
		found = filter(found, func(t *Table) bool { return strings.EqualFold(t.Schema, schema) })
	}
	if len(found) > 1 {
		found = prefer(found, func(t *Table) bool { return t.Name == name })
		found = prefer(found, func(t *Table) bool { return t.Schema == schema })
		for _, s := range v.searchPath {
			found = prefer(found, func(t *Table) bool { return t.Schema == s })
		}
	}
	if len(found) == 1 {
		return found[0], nil
	}
	ref := core.Ref{Table: strings.TrimPrefix(schema+"."+name, ".")}
	if len(found) > 1 {
		var refs core.Refs
		for _, t := range found[:min(len(found), 8)] {
			refs = append(refs, t.Ref())
		}
		return nil, core.Errorf(core.Ambiguous, "more than one table is called %s", ref).Hintf("write one of %s", refs)
	}
	err := core.Errorf(core.UnknownTable, "there is no table %s", ref)
	if near := Nearest(name, v.Tables, func(t *Table) string { return t.Name }); near >= 0 {
		return nil, err.Hintf("did you mean %s?", v.Tables[near].Ref())
	}
	return nil, err.Hintf("list the tables to see their names")
}

// Lookup is Find for a name in one string, such as a Label.
func (v *View) Lookup(name string) (*Table, *core.Error) {
	if schema, table, ok := strings.Cut(name, "."); ok && v.byName[strings.ToLower(name)] == nil {
		return v.Find(schema, table)
	}
	return v.Find("", name)
}

// Has reports whether some table has this name, in any schema and any case.
func (v *View) Has(name string) bool { return v.byName[strings.ToLower(name)] != nil }

// Type finds an enum, a domain or another named type of a visible column.
func (v *View) Type(name string) (core.Type, bool) {
	t, ok := v.types[name]
	return t, ok
}

// Metric finds a metric by its name.
func (v *View) Metric(name string) (*Metric, *core.Error) {
	if i := slices.IndexFunc(v.Metrics, func(m *Metric) bool { return m.Name == name }); i >= 0 {
		return v.Metrics[i], nil
	}
	err := core.Errorf(core.UnknownFunction, "there is no metric %q", name)
	if near := Nearest(name, v.Metrics, func(m *Metric) string { return m.Name }); near >= 0 {
		return nil, err.Hintf("did you mean %q?", v.Metrics[near].Name)
	}
	return nil, err
}

func filter(tables []*Table, keep func(*Table) bool) []*Table {
	var kept []*Table
	for _, t := range tables {
		if keep(t) {
			kept = append(kept, t)
		}
	}
	return kept
}

// prefer narrows tables to those that pass, unless none does.
func prefer(tables []*Table, keep func(*Table) bool) []*Table {
	if kept := filter(tables, keep); kept != nil {
		return kept
	}
	return tables
}
