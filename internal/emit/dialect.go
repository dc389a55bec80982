// Package emit prints a plan as SQL for one dialect.
package emit

import "github.com/weir/weir/internal/core"

// Param is one bound value, in PostgreSQL's text form for its type. It is never NULL.
type Param struct {
	Type core.Type
	Text string
}

// Dialect is all that differs between databases in printed SQL.
type Dialect struct {
	Name string
}

// Postgres prints the language as it is.
var Postgres = &Dialect{Name: "postgres"}
