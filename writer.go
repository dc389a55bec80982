package weir

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/write"
)

// WriteResult is what a write did or would do: the Affected count, whether it was
// Committed, and the rows Before and After it as the caller sees them.
type WriteResult = write.Result

// Writer creates, updates and deletes rows within each caller's rules. It is apart
// from the Gateway whose policy it uses, so that holding a Gateway never allows a write.
// It is safe for concurrent use.
//
// A request is JSON: {"op": "create|update|delete", "from": TABLE, "data": {...}, "where": {...}},
// and perhaps "database" and "idempotency_key".
type Writer struct {
	g         *Gateway
	databases map[string]*write.Database
}

// NewWriter writes to those of the gateway's databases that are named in engines. The Writer closes them.
func NewWriter(g *Gateway, engines map[string]engine.Writer) (*Writer, error) {
	w := &Writer{g: g, databases: map[string]*write.Database{}}
	for name, e := range engines {
		i := slices.Index(databaseNames(g.databases), name)
		if i < 0 || !slices.Contains(e.Traits().Dialects, g.databases[i].engine.Dialect().Name) {
			return nil, g.config.ErrorAt(errors.New("writes must go to a database that is also read, of the same kind"), "databases", name, "write_url")
		}
		w.databases[name] = &write.Database{Writer: e}
	}
	return w, nil
}

// Close closes the engines.
func (w *Writer) Close() error {
	var errs []error
	for _, db := range w.databases {
		errs = append(errs, db.Writer.Close())
	}
	return errors.Join(errs...)
}

// Preview is a write that has been checked and not made.
type Preview struct {
	WriteResult

	writer  *Writer
	caller  Caller
	request json.RawMessage
	report  *write.Report
	used    atomic.Bool
}

// Preview says what a write would do. It changes nothing and fires no trigger.
// If the request's idempotency key has been used, the result says Replayed.
func (w *Writer) Preview(ctx context.Context, caller Caller, request json.RawMessage) (*Preview, error) {
	report, err := w.run(ctx, caller, request, false, nil)
	if err != nil {
		return nil, err
	}
	return &Preview{WriteResult: report.Result, writer: w, caller: caller, request: slices.Clone(request), report: report}, nil
}

// Commit makes exactly the previewed write, once. If its rows have changed since, it fails with Conflict.
func (p *Preview) Commit(ctx context.Context) (*WriteResult, error) {
	if p.used.Swap(true) {
		return nil, core.Errorf(core.Conflict, "this approval has been used").Hintf("preview the write again")
	}
	return resultOf(p.writer.run(ctx, p.caller, p.request, true, p.report))
}

// Commit makes a write with no preview, for a program that is itself the authority.
func (w *Writer) Commit(ctx context.Context, caller Caller, request json.RawMessage) (*WriteResult, error) {
	return resultOf(w.run(ctx, caller, request, true, nil))
}

func resultOf(report *write.Report, err error) (*WriteResult, error) {
	if err != nil {
		return nil, err
	}
	return &report.Result, nil
}

// run is the one path by which a write reaches an engine.
func (w *Writer) run(ctx context.Context, caller Caller, text json.RawMessage, commit bool, approved *write.Report) (report *write.Report, err error) {
	event := Event{Caller: caller, Request: string(text), Write: "preview"}
	if w.g.onQuery != nil {
		defer func(start time.Time) {
			// Whatever becomes of the hook, a write that was made must be reported as made.
			outcome := err
			w.g.report(ctx, &event, start, &outcome)
		}(time.Now())
	}
	defer settle(&err)
	request, err := write.Parse(text)
	if commit = commit && (err != nil || !request.Preview); commit {
		event.Write = "commit"
	}
	if err != nil {
		return nil, err
	}
	for retried := false; ; retried = true {
		sc, err := w.scope(ctx, caller, request)
		if err != nil {
			return nil, err
		}
		event.Database = sc.db.name
		limits := w.g.config.Limits
		env := write.Env{View: sc.view.View, Caller: caller, Dialect: sc.db.engine.Dialect().In(sc.schema.timezone),
			Timezone: sc.schema.timezone, Timeout: limits.Timeout, MaxRows: limits.MaxWriteRows, MaxBytes: min(limits.MaxBytes, maxRowBytes)}
		if db := w.databases[sc.db.name]; commit {
			report, err = db.Commit(ctx, env, request, approved)
		} else {
			report, err = db.Preview(ctx, env, request)
		}
		if report != nil {
			event.SQL = report.SQL
		}
		if err == nil {
			if event.Tables = append([]string{report.Table}, sortedKeys(report.Cascades)...); report.Replayed {
				event.Write = "replay"
			}
			event.Rows = report.Affected
			return report, nil
		}
		stale := hasCode(err, core.UnknownTable, core.UnknownColumn) && sc.db.changedSince(ctx, sc.schema) ||
			errors.Is(err, engine.ErrSchemaChanged) && sc.db.replace(ctx, sc.schema)
		if retried || !stale {
			return nil, err
		}
	}
}

// scope finds the database of a write: the one that it names, or the only one that has its table.
func (w *Writer) scope(ctx context.Context, caller Caller, request *write.Request) (scope, error) {
	gr, err := w.g.grant(caller)
	if err != nil {
		return scope{}, err
	}
	db, err := w.g.choose(gr, request.Database, func(sc scope) error {
		if _, missing := sc.view.Lookup(request.From); missing != nil {
			return missing
		}
		return nil
	})
	if err != nil {
		return scope{}, err
	}
	if w.databases[db.name] == nil {
		return scope{}, core.Errorf(core.Forbidden, "writes are off for this database").Hintf("the operator can set write_url and a rule")
	}
	return db.scope(ctx, gr)
}
