// Package engine is the contract between Weir and a database. Each folder below
// it implements the contract for one kind of database; engines from outside this
// module are not supported yet.
package engine

import (
	"context"
	"errors"
	"time"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
)

// Engine reads one database. It is safe for concurrent use, and has no way to write.
// Its errors are *core.Error in Weir's words; the database's text is only their cause.
type Engine interface {
	// Dialect says how SQL is printed for this database.
	Dialect() *emit.Dialect
	// Catalog reads all that the credential can read.
	Catalog(ctx context.Context) (*catalog.Catalog, error)
	// Query runs the statement read-only and passes each row, in core.Result's cell
	// types, to yield, which may keep it. An error from yield stops the query on the
	// server and is returned as it is. So does the end of ctx, as Canceled or Timeout.
	Query(ctx context.Context, st *Statement, yield func(row []any) error) error
	// Privileges lists, in plain words, the ways in which the credential could write.
	Privileges(ctx context.Context) ([]string, error)
	Close() error
}

// ErrRowTooLarge is Query's error when one row alone is over Statement.MaxBytes.
var ErrRowTooLarge = errors.New("a row is larger than the byte limit")

// ErrSchemaChanged is among the causes of Query's error when the database no longer has a
// table, column or type as the catalog gave it. The gateway then reads the catalog again.
var ErrSchemaChanged = errors.New("the schema has changed")

// Statement is emitted SQL and the bounds that it runs under.
type Statement struct {
	SQL    string
	Params []emit.Param
	// Types are the output columns' types as the binder found them. They settle
	// what the database's own types leave open, such as booleans on MySQL.
	Types []core.Type

	Timezone string        // an IANA name; never empty
	Timeout  time.Duration // enforced by the server
	MaxBytes int           // no row above this is buffered
}
