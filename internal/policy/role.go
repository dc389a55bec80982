// Package policy turns a role into a view of the catalog, and puts the role's
// rules and masks at each scan of a plan.
package policy

import "strings"

// Role says what may be done with each table. A key is "orders", "sales.orders",
// either of them after "database/", or "*" for every base table that no other key
// names. A table that no key matches is invisible.
type Role map[string]Access

// Access is what a role may do with one table. Rules and masks are SQL
// expressions over the table's columns and caller.NAME; an empty rule denies.
type Access struct {
	Read string            `yaml:"read"`
	Show []string          `yaml:"show"`
	Hide []string          `yaml:"hide"`
	Mask map[string]string `yaml:"mask"`

	Create    string   `yaml:"create"`
	Update    string   `yaml:"update"`
	Delete    string   `yaml:"delete"`
	Immutable []string `yaml:"immutable"`
	WriteOnly []string `yaml:"write_only"`
}

// Meaning is what the operator knows of a database and its catalog does not say.
// Its tables are named as a Role's are.
type Meaning struct {
	Tables  map[string]TableMeaning
	Metrics map[string]Metric
	// Functions allows more functions, such as "public.group_concat(text) -> text aggregate".
	Functions []string
}

// TableMeaning describes one table.
type TableMeaning struct {
	Description string            `yaml:"description"`
	Columns     map[string]string `yaml:"columns"` // column: description
	Money       map[string]string `yaml:"money"`   // amount column: currency column
	Rates       []string          `yaml:"rates"`   // columns that convert an amount into one common currency
	// Key and Relations declare what the database does not.
	Key       []string            `yaml:"key"`
	Relations map[string]Relation `yaml:"relations"`
}

// Relation declares a foreign key. References defaults to the other table's key.
type Relation struct {
	Columns    []string `yaml:"columns"`
	Table      string   `yaml:"table"`
	References []string `yaml:"references"`
}

// Metric is a named aggregate over one table.
type Metric struct {
	Table       string `yaml:"table"`
	SQL         string `yaml:"sql"`
	Description string `yaml:"description"`
}

// ConfigError is a mistake in a Role or a Meaning.
type ConfigError struct {
	// Path leads to the mistake: {"orders", "hide"} in a Role, {"metrics", "revenue"} in a Meaning.
	Path []string
	Err  error
}

func (e *ConfigError) Error() string { return strings.Join(e.Path, ".") + ": " + e.Err.Error() }

func (e *ConfigError) Unwrap() error { return e.Err }
