package policy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/bind"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/funcs"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/sqlquery"
	"github.com/weir/weir/internal/syntax"
)

// Database is a catalog with the operator's meaning added.
type Database struct {
	// Full is the view of a caller whom no role restricts.
	Full *View

	name       string
	shared     bool
	searchPath []string
	funcs      *funcs.Table
}

// NewDatabase checks meaning against the catalog. Its error is a *ConfigError.
// Shared says that other databases are configured too, so that an entry with no
// "database/" before it may belong to one of them.
func NewDatabase(name string, shared bool, cat *catalog.Catalog, meaning Meaning) (*Database, error) {
	d := &Database{name: name, shared: shared, searchPath: cat.SearchPath, funcs: funcs.Builtin()}
	for i, row := range meaning.Functions {
		var err error
		if d.funcs, err = d.funcs.With(row); err != nil {
			return nil, &ConfigError{[]string{"functions", strconv.Itoa(i)}, err}
		}
	}
	tables := make([]*catalog.Table, len(cat.Tables))
	for i, base := range cat.Tables {
		tables[i] = new(*base)
		tables[i].Base = base
	}
	d.Full = &View{View: catalog.NewView(tables, cat.SearchPath), database: d}
	// Every key is declared before any relation looks for one.
	for _, describe := range []func(*catalog.Table, TableMeaning) *ConfigError{describeTable, d.declareRelations} {
		if err := eachEntry(d, meaning.Tables, describe); err != nil {
			return nil, err.under("tables")
		}
	}
	if len(meaning.Tables) > 0 {
		d.Full.View = catalog.NewView(tables, cat.SearchPath)
	}
	for _, name := range slices.Sorted(maps.Keys(meaning.Metrics)) {
		if err := d.addMetric(name, meaning.Metrics[name]); err != nil {
			return nil, &ConfigError{[]string{"metrics", name}, err}
		}
	}
	return d, nil
}

// table finds the table that a key of the configuration names. It is nil if that is another database's.
func (d *Database) table(key string) (*catalog.Table, error) {
	database, name, prefixed := strings.Cut(key, "/")
	if !prefixed || d.Full.Has(key) {
		database, name = "", key
	}
	if database != "" && database != d.name && d.shared {
		return nil, nil
	}
	if database != "" && database != d.name {
		return nil, fmt.Errorf("there is no database %q", database)
	}
	t, err := d.Full.Lookup(name)
	if err == nil || database == "" && d.shared && err.Code == core.UnknownTable {
		return t, nil
	}
	return nil, err
}

// eachEntry visits the entries that name this database's tables, in a fixed order.
func eachEntry[T any](d *Database, entries map[string]T, visit func(*catalog.Table, T) *ConfigError) *ConfigError {
	seen := map[*catalog.Table]string{}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		t, err := d.table(key)
		if t != nil && seen[t] != "" {
			err = fmt.Errorf("%q names the same table", seen[t])
		}
		if err != nil {
			return &ConfigError{[]string{key}, err}
		}
		if t == nil {
			continue
		}
		seen[t] = key
		if err := visit(t, entries[key]); err != nil {
			return err.under(key)
		}
	}
	return nil
}

func (e *ConfigError) under(key string) *ConfigError {
	return &ConfigError{append([]string{key}, e.Path...), e.Err}
}

// columnsNamed finds the columns that the operator named, in any case.
func columnsNamed(t *catalog.Table, names ...string) ([]string, error) {
	var found []string
	for _, name := range names {
		i := t.ColumnIndex(name)
		if i < 0 {
			i = slices.IndexFunc(t.Columns, func(c catalog.Column) bool { return strings.EqualFold(c.Name, name) })
		}
		if i < 0 {
			return nil, fmt.Errorf("%s has no column %q", t.Label, name)
		}
		found = append(found, t.Columns[i].Name)
	}
	return found, nil
}

func describeTable(t *catalog.Table, m TableMeaning) *ConfigError {
	t.Comment, t.Columns = cmp.Or(m.Description, t.Comment), slices.Clone(t.Columns)
	for name, description := range m.Columns {
		found, err := columnsNamed(t, name)
		if err != nil {
			return &ConfigError{[]string{"columns", name}, err}
		}
		t.Column(found[0]).Comment = description
	}
	for amount, currency := range m.Money {
		found, err := columnsNamed(t, amount, currency)
		if err != nil {
			return &ConfigError{[]string{"money", amount}, err}
		}
		t.Column(found[0]).Currency = found[1]
	}
	rates, err := columnsNamed(t, m.Rates...)
	if err != nil {
		return &ConfigError{[]string{"rates"}, err}
	}
	for _, name := range rates {
		t.Column(name).Rate = true
	}
	switch key, err := columnsNamed(t, m.Key...); {
	case err != nil:
		return &ConfigError{[]string{"key"}, err}
	case key != nil && t.PrimaryKey == nil:
		t.PrimaryKey = key
	case key != nil:
		t.Unique = append(t.Unique, key)
	}
	return nil
}

func (d *Database) declareRelations(t *catalog.Table, m TableMeaning) *ConfigError {
	for _, name := range slices.Sorted(maps.Keys(m.Relations)) {
		fk, err := d.foreignKey(t, m.Relations[name])
		if err != nil {
			return &ConfigError{[]string{"relations", name}, err}
		}
		fk.Name = name
		// A declaration of a key that the database has gives it a name.
		t.ForeignKeys = slices.DeleteFunc(t.ForeignKeys, func(old catalog.ForeignKey) bool {
			return old.Schema == fk.Schema && old.Table == fk.Table && slices.Equal(old.Columns, fk.Columns)
		})
		t.ForeignKeys = append(t.ForeignKeys, fk)
	}
	return nil
}

func (d *Database) foreignKey(t *catalog.Table, r Relation) (fk catalog.ForeignKey, err error) {
	parent, missing := d.Full.Lookup(r.Table)
	if missing != nil {
		return fk, missing
	}
	fk.Schema, fk.Table, fk.References = parent.Schema, parent.Name, parent.PrimaryKey
	if fk.Columns, err = columnsNamed(t, r.Columns...); err != nil {
		return fk, err
	}
	if r.References != nil {
		if fk.References, err = columnsNamed(parent, r.References...); err != nil {
			return fk, err
		}
	}
	if len(fk.Columns) != len(fk.References) || !parent.HasKeyIn(fk.References) {
		return fk, fmt.Errorf("the columns must match a key of %s; if the database has none, declare its key", parent.Label)
	}
	return fk, nil
}

func (d *Database) addMetric(name string, m Metric) error {
	t, err := d.table(m.Table)
	if t == nil {
		return err
	}
	tree, err := sqlquery.ReadExpr(m.SQL)
	if err != nil {
		return err
	}
	return d.Full.addMetric(catalog.Metric{Name: name, Description: m.Description, SQL: m.SQL, Table: t, Expr: tree})
}

// addMetric adds a metric if it binds in the view.
func (v *View) addMetric(m catalog.Metric) error {
	q, err := bind.Query(v.Env("", nil), &syntax.Query{
		Items: []syntax.Item{{Expr: m.Expr}},
		From:  []*syntax.Source{{Schema: m.Table.Schema, Name: m.Table.Name}},
	})
	if err != nil {
		return err
	}
	if !q.Grouped || q.Outputs[0].Expr.Has(func(e *plan.Expr) bool { return e.Query != nil || e.IsWindow() || e.IsSet() }) {
		return errors.New("a metric is an aggregate of its table's columns, with no subquery or window")
	}
	v.Metrics = append(v.Metrics, &m)
	return nil
}
