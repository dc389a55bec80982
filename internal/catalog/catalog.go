// Package catalog describes a database's tables, keys and relations, and the
// part of them that one role may see.
package catalog

import "github.com/weir/weir/internal/core"

// Catalog is all that an engine's credential can read. It does not change once it is in use.
type Catalog struct {
	Tables []*Table
	// SearchPath lists the schemas that an unqualified name prefers, best first.
	SearchPath []string
	// Timezone is the database's own, by its IANA name.
	Timezone string
}

// TableKind says what stands behind a table's name.
type TableKind uint8

// The kinds of table. A partition parent is a BaseTable, and its partitions are not listed.
const (
	BaseTable TableKind = iota
	PlainView
	MaterializedView
)

// Table is a table or a view.
type Table struct {
	Schema  string // empty where the engine has none
	Name    string
	Kind    TableKind
	Comment string
	Columns []Column

	PrimaryKey  []string
	Unique      [][]string // other keys that hold for every row
	ForeignKeys []ForeignKey
	// Sources are the tables that a view reads, where the engine knows them.
	Sources []*Table

	// The rest is set only in a View.

	// Label is the shortest name that finds the table in its View: "orders" or "sales.orders".
	Label     string
	Relations []Relation
	// Base is the catalog's table, with every column and key.
	Base *Table
}

// Column is a column of a table.
type Column struct {
	Name    string
	Type    core.Type
	Comment string
	NotNull bool
	// Native is the type as the engine declares it, such as "numeric(12,2)" or "Nullable(UInt64)".
	Native string
	// Domain is the name of the column's domain, if it has one. Type is then the base type.
	Domain string
	// Precision and Scale are those declared for a decimal. Precision is 0 where none is.
	Precision, Scale int

	// Computed means that reading the column runs an expression, which might fail:
	// a virtual column, or a view's column unless it is known to be a plain copy.
	Computed bool
	// Copies is the table's column that a view's column is a plain copy of, where the engine knows it.
	Copies *Column
	// Loose means that = on the column may ignore case, accents or trailing spaces.
	Loose bool
	// Generated means that the database sets the value and a write cannot.
	Generated bool
	// HasDefault means that a create may leave the column out.
	HasDefault bool

	// Currency, set only in a View, names the column that holds this amount's currency.
	Currency string
	// Rate, set only in a View, means that an amount multiplied by the column is in one common currency.
	Rate bool
	// Masked, set only in a View, means that the caller gets a mask's value.
	Masked bool
}

// ForeignKey says that Columns hold the values of References, a key of another table.
type ForeignKey struct {
	Name       string // of the relation, where the operator declared it; otherwise empty
	Columns    []string
	Schema     string
	Table      string
	References []string
	// OnDelete and OnUpdate are "cascade", "set null", "set default", or empty where the change is refused.
	OnDelete, OnUpdate string
}

// Relation is a foreign key as a JSON query follows it, in either direction.
type Relation struct {
	Name     string
	To       *Table
	From, On []string // From[i] of this table equals On[i] of To
	Many     bool     // a row may have several rows in To
}

// Column finds a column by its exact name.
func (t *Table) Column(name string) *Column {
	if i := t.ColumnIndex(name); i >= 0 {
		return &t.Columns[i]
	}
	return nil
}

// ColumnIndex is the position of the column with this exact name, or -1.
func (t *Table) ColumnIndex(name string) int {
	for i := range t.Columns {
		if t.Columns[i].Name == name {
			return i
		}
	}
	return -1
}

// Keys lists the sets of columns that no two rows share, the primary key first.
func (t *Table) Keys() [][]string {
	if len(t.PrimaryKey) == 0 {
		return t.Unique
	}
	return append([][]string{t.PrimaryKey}, t.Unique...)
}

// Ref names the table in an error.
func (t *Table) Ref() core.Ref { return core.Ref{Table: t.Label} }
