package engine

import (
	"context"
	"errors"
	"time"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
)

// Writer changes one database, with a credential of its own. No Engine leads to one.
// It is safe for concurrent use, and its errors are *core.Error.
type Writer interface {
	Traits() *WriteTraits
	// Transact calls work in a transaction, and commits unless that is read-only or work fails.
	// A row that work has read and then changes must not have been changed by another
	// transaction in between: the database locks it, or fails with ErrConflict.
	Transact(ctx context.Context, settings Transaction, work func(Run) error) error
	Close() error
}

// Transaction is the bounds of one transaction.
type Transaction struct {
	ReadOnly bool
	Timezone string
	Timeout  time.Duration
}

// Run runs statements in order, in one round trip where the database allows. With an
// error it gives the outcomes of those before the one that failed. A statement that
// gives no rows has no Types.
type Run func(statements ...*Statement) ([]Outcome, error)

// Outcome is what one statement did.
type Outcome struct {
	Rows     [][]any
	Affected int   // rows that it matched, whether or not their values differ
	InsertID int64 // the number that the database gave a new row, where there is no RETURNING
}

// WriteTraits is all that differs between databases in a write.
type WriteTraits struct {
	// Dialects are the names of those that the database may have. Its Engine gives the one to print with.
	Dialects []string
	// Returning means that INSERT can give the new row's key.
	Returning bool
	// AppendOnly means that there are no transactions, and one INSERT is all that is atomic.
	AppendOnly bool
	// NoValues ends an INSERT that sets no column.
	NoValues string
	// OrAbort follows INSERT and UPDATE where a table could otherwise settle a conflict by replacing a row.
	OrAbort string
	// Fits, if set, reports whether a column holds a value, in canonical text, that the database would otherwise alter in silence.
	Fits func(c *catalog.Column, text string) bool
	// Dependents lists, as they are now, the foreign keys into a table that act on a delete or an
	// update, even from tables that the read credential lacks. It gives a text row for each pair of
	// columns, in order: the key's name, its schema, table and column, the column that it references,
	// and its actions on delete and on update, as in catalog.ForeignKey.
	Dependents func(t *catalog.Table) *Statement
	// Safe, if set, gives a row if a write to the table is atomic, and cannot reach rows that differ in the scope columns.
	Safe func(t *catalog.Table, scope []string) *Statement
}

// ErrConflict is among the causes of an error when the transaction was rolled back and may succeed if run again.
var ErrConflict = errors.New("the transaction conflicted with another")

// OutcomeUnknown is the error when a commit was sent and no answer came.
func OutcomeUnknown(cause error) *core.Error {
	return core.Errorf(core.OutcomeUnknown, "the connection failed during the commit, so the write may or may not have been applied").
		Hintf("send it again with the same idempotency key; if it had none, read the rows before you retry").Because(cause)
}

// Ping is a statement that reads nothing, on any database.
func Ping() *Statement {
	return &Statement{SQL: "SELECT 1", Types: []core.Type{core.Int4.Type()}, Timezone: "UTC", Timeout: 15 * time.Second}
}
