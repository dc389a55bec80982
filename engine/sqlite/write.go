package sqlite

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/sqlstate"
)

// Writer writes to one SQLite file, with its foreign keys enforced.
type Writer struct {
	path string
	turn chan struct{} // SQLite has one writer at a time, so one connection serves
	conn *conn
}

var _ engine.Writer = (*Writer)(nil)

// OpenWriter is Open for writing.
func OpenWriter(path string) (*Writer, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	return &Writer{path: path, turn: make(chan struct{}, 1)}, nil
}

// Recover undoes a write that was killed half-way, if the file has one. Until
// then it cannot be read, since a read-only connection may not undo it.
func Recover(path string) {
	if _, err := os.Stat(path + "-journal"); err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if c, err := openConn(path, true); err == nil {
		_ = c.exec(ctx, "SELECT count(*) FROM sqlite_schema") // if this fails, so will the read, and say why
		c.close()
	}
}

// Close closes the connection, once any transaction has ended.
func (w *Writer) Close() error {
	w.turn <- struct{}{}
	defer func() { <-w.turn }()
	w.disconnect()
	return nil
}

func (w *Writer) disconnect() {
	if w.conn != nil {
		w.conn.close()
		w.conn = nil
	}
}

const dependentsSQL = `
SELECT CAST(k.id AS TEXT), '', t.name, k."from", coalesce(k."to", (SELECT name FROM pragma_table_info(?1) WHERE pk = k.seq + 1)),
       iif(k.on_delete IN ('NO ACTION', 'RESTRICT'), '', lower(k.on_delete)), iif(k.on_update IN ('NO ACTION', 'RESTRICT'), '', lower(k.on_update))
FROM sqlite_schema t, pragma_foreign_key_list(t.name) k
WHERE t.type = 'table' AND k."table" = ?1 COLLATE NOCASE ORDER BY t.name, k.id, k.seq`

var writeTraits = &engine.WriteTraits{
	Dialects:  []string{"sqlite"},
	Returning: true,
	NoValues:  "DEFAULT VALUES",
	OrAbort:   " OR ABORT",
	Fits:      fits,
	Dependents: func(t *catalog.Table) *engine.Statement {
		text := core.Text.Type()
		return &engine.Statement{SQL: dependentsSQL, Params: []emit.Param{{Type: text, Text: t.Name}}, Types: slices.Repeat([]core.Type{text}, 7)}
	},
}

// fits refuses a decimal that the column would turn into a float, which keeps 15 digits.
func fits(c *catalog.Column, text string) bool {
	if !c.Type.Is(core.Numeric) || affinity(c.Native) == "TEXT" {
		return true
	}
	_, err := strconv.ParseInt(text, 10, 64)
	return err == nil || len(strings.Trim(strings.ReplaceAll(text, ".", ""), "-0")) <= 15
}

// Traits are SQLite's.
func (*Writer) Traits() *engine.WriteTraits { return writeTraits }

// Transact holds the file's write lock from the start, unless it only reads.
func (w *Writer) Transact(ctx context.Context, settings engine.Transaction, work func(engine.Run) error) error {
	select {
	case w.turn <- struct{}{}:
		defer func() { <-w.turn }()
	case <-ctx.Done():
		return engine.Interrupted(ctx)
	}
	if err := w.connect(ctx); err != nil {
		return err
	}
	c, begin, committed := w.conn, "BEGIN IMMEDIATE", false
	if settings.ReadOnly {
		begin = "BEGIN"
	}
	defer func() {
		// This also fails where SQLite has rolled back by itself; closing is right either way.
		if !committed && c.exec(context.Background(), "ROLLBACK") != nil {
			w.disconnect()
		}
	}()
	if err := errors.Join(c.exec(ctx, "PRAGMA query_only = "+strconv.FormatBool(settings.ReadOnly)), c.exec(ctx, begin)); err != nil {
		return translateWrite(err)
	}
	if err := work(func(statements ...*engine.Statement) ([]engine.Outcome, error) { return c.write(ctx, statements) }); err != nil || settings.ReadOnly {
		return err
	}
	err := c.exec(ctx, "COMMIT")
	if cause, ok := errors.AsType[*Error](err); ok && cause.Code&0xff == ioError {
		return engine.OutcomeUnknown(err)
	}
	committed = err == nil
	return translateWrite(err)
}

// connect opens the file that is now at the path.
func (w *Writer) connect(ctx context.Context) error {
	if file, err := os.Stat(w.path); w.conn != nil && err == nil && os.SameFile(file, w.conn.file) {
		return nil
	}
	w.disconnect()
	c, err := openConn(w.path, true)
	if err != nil {
		return err
	}
	w.conn = c
	if err := errors.Join(c.exec(ctx, "PRAGMA foreign_keys = ON"), c.exec(ctx, "PRAGMA synchronous = FULL")); err != nil {
		w.disconnect()
		return err
	}
	return nil
}

func (c *conn) exec(ctx context.Context, sql string) error {
	_, err := c.all(ctx, sql)
	return err
}

func (c *conn) write(ctx context.Context, statements []*engine.Statement) (outcomes []engine.Outcome, err error) {
	for _, st := range statements {
		var o engine.Outcome
		err := c.query(ctx, st, func(row []any) error {
			o.Rows = append(o.Rows, row)
			return nil
		})
		if o.Affected = len(o.Rows); err == nil && st.Types == nil {
			err = c.run(ctx, "SELECT changes()", nil, 0, func(row []any) error {
				o.Affected = int(row[0].(int64))
				return nil
			})
		}
		if err != nil {
			return outcomes, translateWrite(err)
		}
		outcomes = append(outcomes, o)
	}
	return outcomes, nil
}

const (
	ioError    = 10
	constraint = 19
)

// constraintStates are by the upper part of the extended code.
var constraintStates = map[int]string{1: "23514", 3: "23503", 5: "23502", 6: "23505", 7: "P0", 8: "23505", 10: "23505", 12: "22"}

func translateWrite(err error) error {
	cause, ok := errors.AsType[*Error](err)
	switch {
	case !ok:
		return err
	case cause.Code&0xff != constraint:
		return sqlstate.WriteError(states[cause.Code&0xff], core.AsError(err))
	case constraintStates[cause.Code>>8] == "":
		return sqlstate.WriteError("23", core.AsError(err))
	}
	return sqlstate.WriteError(constraintStates[cause.Code>>8], core.AsError(err))
}
