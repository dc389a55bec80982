// Package write previews and commits a create, update or delete within a caller's rules.
//
// An update or a delete first selects its rows through the read compiler, so a filter has
// every guarantee of a query, and then changes exactly those rows by key. A preview does
// the first half alone, in a read-only transaction. Refusals travel by panic to core.Catch.
package write

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/policy"
)

// Database is a database that can be written to.
type Database struct {
	Writer      engine.Writer
	hasReceipts atomic.Bool
}

// Env is who writes, and within what.
type Env struct {
	View     *policy.View
	Caller   core.Caller
	Dialect  *emit.Dialect
	Timezone string
	Timeout  time.Duration
	MaxRows  int // changed, with those that a delete cascades to
	MaxBytes int
}

// Result is what a write did or, in a preview, would do.
type Result struct {
	Affected  int  `json:"affected"`
	Committed bool `json:"committed"`
	// Replayed means that the idempotency key had been used, so nothing was done this time.
	Replayed bool   `json:"replayed,omitempty"`
	Op       string `json:"op"`
	Table    string `json:"table"`
	// Before and After are the rows as the caller sees them, in the same order. A preview's
	// After shows the given values alone: not defaults, generated columns or the work of triggers.
	Columns []core.Column `json:"columns,omitempty"`
	Before  Rows          `json:"before,omitempty"`
	After   Rows          `json:"after,omitempty"`
	// Truncated means that Before and After hold only the first rows.
	Truncated bool `json:"truncated,omitempty"`
	// Cascades counts, by table, the other rows that a delete removes or changes.
	Cascades map[string]int `json:"cascades,omitempty"`
	// WriteOnly names the columns that are set and cannot be shown.
	WriteOnly []string `json:"write_only,omitempty"`
}

// Rows are rows of core.Result's cells.
type Rows [][]any

// MarshalJSON writes cells as a query's result does.
func (rows Rows) MarshalJSON() ([]byte, error) {
	cells := make([]any, len(rows))
	for i, r := range rows {
		cells[i] = r
	}
	return core.AppendRow(nil, cells), nil
}

// Report is a Result with what only the operator may see.
type Report struct {
	Result
	SQL string // the statements that changed rows
	// Digest stands for the rows that the write would change, as they were.
	Digest [sha256.Size]byte
}

// Preview says what a write would do. It changes nothing.
func (db *Database) Preview(ctx context.Context, env Env, r *Request) (*Report, error) {
	return db.run(ctx, env, r, false, nil)
}

// Commit applies a write. Given the report of a preview, it does so only if that still holds.
func (db *Database) Commit(ctx context.Context, env Env, r *Request, approved *Report) (*Report, error) {
	return db.run(ctx, env, r, true, approved)
}

// attempts bounds the retries after a conflict. Nothing was committed, so they are safe.
const attempts = 30

func (db *Database) run(ctx context.Context, env Env, r *Request, commit bool, approved *Report) (*Report, error) {
	ctx, cancel := context.WithTimeout(ctx, env.Timeout+2*time.Second)
	defer cancel()
	checked := write{Env: env, Request: r, traits: db.Writer.Traits(), commit: commit, approved: approved}
	if err := checked.check(); err != nil {
		return nil, err
	}
	settings := engine.Transaction{ReadOnly: !commit, Timezone: env.Timezone, Timeout: env.Timeout}
	if r.Key != "" {
		var err error
		if checked.receipts, err = db.prepareReceipts(ctx, settings); err != nil {
			return nil, err
		}
	}
	for attempt := 1; ; attempt++ {
		var w write
		err := db.Writer.Transact(ctx, settings, func(run engine.Run) (err error) {
			defer core.Catch(&err)
			w = checked
			w.run = run
			w.perform()
			return nil
		})
		switch {
		case err == nil:
			w.report.Committed = commit
			w.trim()
			return &w.report, nil
		case errors.Is(err, errReplayed):
			return &Report{Result: Result{Affected: w.report.Affected, Committed: true, Replayed: true, Op: r.Op, Table: w.seen.Label}}, nil
		case errors.Is(err, engine.ErrSchemaChanged):
			db.hasReceipts.Store(false)
		}
		if attempt == attempts || !errors.Is(err, engine.ErrConflict) {
			return &Report{SQL: w.report.SQL}, err
		}
		select {
		case <-time.After(rand.N(time.Duration(attempt*attempt) * time.Millisecond)):
		case <-ctx.Done():
			return nil, engine.Interrupted(ctx)
		}
	}
}

// write is one attempt at a request.
type write struct {
	Env
	*Request
	traits   *engine.WriteTraits
	commit   bool
	approved *Report
	receipts bool // the request has a key, and the table of keys exists

	seen   *catalog.Table // as the caller sees it
	rights *policy.Rights
	key    []string // the columns that rows are found by; nil if there are none
	forced row      // the columns that the rules make equal to a caller's attribute
	values []row    // to write
	target *engine.Statement

	run    engine.Run
	queued []*engine.Statement
	then   []func(engine.Outcome)
	report Report
}

// check refuses all that can be refused without the database.
func (w *write) check() (err error) {
	defer core.Catch(&err)
	var missing *core.Error
	if w.seen, missing = w.View.Lookup(w.From); missing != nil {
		return missing
	}
	switch w.rights = w.View.Rights(w.seen); {
	case w.rights == nil || w.rights.Terms[w.Op] == nil:
		return core.Errorf(core.Forbidden, "this caller may not %s rows of %s", w.Op, w.seen.Ref())
	case w.seen.Kind != catalog.BaseTable:
		return core.Errorf(core.Unsupported, "%s is a view, and only tables can be written to", w.seen.Ref())
	case w.traits.AppendOnly && (w.Op != Create || w.Key != ""):
		return core.Errorf(core.Unsupported, "%s takes only a create, with no idempotency key", w.Dialect.Name)
	case len(w.rows) > w.MaxRows:
		return w.tooMany()
	}
	if w.key = keyOf(w.rights.Table); w.key == nil && w.Op != Create {
		return core.Errorf(core.Unsupported, "%s has no key to find its rows by", w.seen.Ref()).Hintf("the operator can declare one")
	}
	w.forced = w.forcedValues()
	w.report.Op, w.report.Table = w.Op, w.seen.Label
	given := row{}
	for _, members := range w.rows {
		r := w.data(members)
		if maps.Copy(given, r); w.Op == Create {
			maps.Copy(r, w.forced)
		}
		w.checkFit(r)
		w.values = append(w.values, r)
	}
	w.report.WriteOnly = slices.DeleteFunc(given.columns(), func(name string) bool { return w.seen.Column(name) != nil })
	if w.Op != Create {
		w.target = w.selectTargets()
	}
	return nil
}

// keyOf picks a key whose values come back exactly as they are stored.
func keyOf(t *catalog.Table) []string {
	for _, key := range t.Keys() {
		if !slices.ContainsFunc(key, func(name string) bool {
			c := t.Column(name)
			return c == nil || c.Type.Array || c.Type.IsFloat() || c.Type.Kind == core.JSON || c.Type.Kind == core.JSONB
		}) {
			return key
		}
	}
	return nil
}

func (w *write) tooMany() *core.Error {
	return core.Errorf(core.TooLarge, "the write would change more than %d rows", w.MaxRows).Hintf("split it into smaller writes")
}

func (w *write) perform() {
	if w.receipts {
		w.findReceipt()
	}
	w.checkStorage()
	for _, c := range w.seen.Columns {
		w.report.Columns = append(w.report.Columns, core.Column{Name: c.Name, Type: c.Type.Public()})
	}
	if w.Op == Create {
		w.create()
	} else {
		w.change()
	}
	w.flush()
}

func (w *write) checkStorage() {
	if w.traits.Safe == nil {
		return
	}
	var scope []string
	for _, t := range w.lasting() {
		if t.Scope {
			scope = append(scope, t.Columns...)
		}
	}
	w.queue(w.traits.Safe(w.rights.Table, scope), func(o engine.Outcome) {
		if o.Rows == nil {
			panic(core.Errorf(core.Unsupported, "the storage engine of %s cannot take a write safely", w.seen.Ref()))
		}
	})
}

// queue adds a statement to the next round trip. Then, which may be nil, gets its outcome.
func (w *write) queue(st *engine.Statement, then func(engine.Outcome)) {
	st.Timezone, st.Timeout, st.MaxBytes = w.Timezone, w.Timeout, w.MaxBytes
	w.queued, w.then = append(w.queued, st), append(w.then, then)
}

func (w *write) flush() {
	if w.queued == nil {
		return
	}
	queued, then := w.queued, w.then
	w.queued, w.then = nil, nil
	outcomes, err := w.run(queued...)
	for i, o := range outcomes {
		if then[i] != nil {
			then[i](o)
		}
	}
	switch {
	case errors.Is(err, engine.ErrRowTooLarge):
		panic(core.Errorf(core.TooLarge, "one row is larger than the limit of %d bytes", w.MaxBytes))
	case err != nil && isReceipt(queued[len(outcomes)]) && core.AsError(err).Code == core.DataError:
		// Another request with this key came first. The next attempt finds its receipt.
		panic(core.Errorf(core.Busy, "another write has this idempotency key").Because(errors.Join(err, engine.ErrConflict)))
	case err != nil:
		panic(core.AsError(err))
	}
}

// decide ends the reading half, given all that identifies the rows, and reports whether to write.
func (w *write) decide(rows ...any) bool {
	w.flush()
	if w.commit && w.approved == nil {
		return true
	}
	w.report.Digest = sha256.Sum256(fmt.Appendf(nil, "%#v", rows))
	if w.commit && w.approved.Digest != w.report.Digest {
		panic(core.Errorf(core.Conflict, "the rows have changed since the preview, so nothing was written").Hintf("preview the write again"))
	}
	return w.commit
}

// note keeps a statement that changes rows, for the audit.
func (w *write) note(st *engine.Statement) *engine.Statement {
	if !strings.HasSuffix(w.report.SQL, st.SQL) {
		w.report.SQL = strings.TrimPrefix(w.report.SQL+"; "+st.SQL, "; ")
	}
	return st
}

// trim keeps the rows shown within the byte limit.
func (w *write) trim() {
	r, size := &w.report, 0
	for i := range max(len(r.Before), len(r.After)) {
		for _, rows := range []Rows{r.Before, r.After} {
			if i < len(rows) {
				size += len(core.AppendRow(nil, rows[i]))
			}
		}
		if size > w.MaxBytes {
			r.Before, r.After, r.Truncated = r.Before[:min(i, len(r.Before))], r.After[:min(i, len(r.After))], true
			return
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(core.AsError(err))
	}
	return value
}
