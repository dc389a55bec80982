package weir

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/compile"
	"github.com/weir/weir/internal/core"
)

// Request is one query: SQL, or a JSON query.
type Request struct {
	SQL   string
	Query json.RawMessage
	// Database may be left out where only one has the query's tables.
	Database string
	// Params are what param('name') stands for: strings, numbers, booleans, nil, or lists of them.
	Params map[string]any
	// Inline are small tables that the query may name.
	Inline []Inline
	// MaxRows, if not 0, lowers Limits.MaxRows for this request.
	MaxRows int
}

// Compiled is a query that was checked and not run. It shows the policy, so it is not for callers.
type Compiled struct {
	Database string    `json:"database"`
	SQL      string    `json:"sql"`
	Params   []Param   `json:"params"`
	Columns  []Column  `json:"columns"`
	Tables   []string  `json:"tables"`
	Warnings []Warning `json:"warnings,omitempty"`
}

// Param is a bound value, in PostgreSQL's text form for its type.
type Param struct {
	Type  string `json:"type"`
	Value string `json:"value"`
}

// RowWriter takes a result as it arrives. An error from it stops the query.
type RowWriter interface {
	// Columns is called once, before any row, and only once the query has begun to succeed.
	Columns([]Column) error
	// Row may keep its argument.
	Row([]any) error
}

// Query runs a query within the caller's view and the configured limits.
func (g *Gateway) Query(ctx context.Context, caller Caller, request Request) (*Result, error) {
	return g.collect(ctx, caller, request.job())
}

func (g *Gateway) collect(ctx context.Context, caller Caller, j job) (*Result, error) {
	rows := [][]any{}
	result, err := g.run(ctx, caller, j, output{row: func(row []any, _ []byte) error {
		rows = append(rows, row)
		return nil
	}})
	if err != nil {
		return nil, err
	}
	result.Rows = rows
	return result, nil
}

// Stream is Query in constant memory: the rows go to w, and the Result has none.
func (g *Gateway) Stream(ctx context.Context, caller Caller, request Request, w RowWriter) (*Result, error) {
	return g.run(ctx, caller, request.job(), output{columns: w.Columns, row: func(row []any, _ []byte) error { return w.Row(row) }})
}

// Compile checks a query and gives the SQL that Query would run.
func (g *Gateway) Compile(ctx context.Context, caller Caller, request Request) (_ *Compiled, err error) {
	defer settle(&err)
	sc, q, err := g.prepare(ctx, caller, request.job())
	if err != nil {
		return nil, err
	}
	c := &Compiled{Database: sc.db.name, SQL: q.SQL, Params: make([]Param, len(q.Params)), Columns: q.Columns, Tables: q.Tables, Warnings: q.Warnings}
	for i, p := range q.Params {
		c.Params[i] = Param{Type: p.Type.String(), Value: p.Text}
	}
	return c, nil
}

// job is a request from any of the readers.
type job struct {
	text     string
	compile  func(compile.Env, string) (*compile.Query, error)
	database string
	env      compile.Env // the part that comes with the request
}

func (r Request) job() job {
	j := job{text: r.SQL, compile: compile.SQL, database: r.Database, env: compile.Env{Params: r.Params, Inline: r.Inline, MaxRows: r.MaxRows}}
	switch hasJSON := len(r.Query) > 0 && string(r.Query) != "null"; {
	case hasJSON == (r.SQL != ""):
		j.compile = func(compile.Env, string) (*compile.Query, error) {
			return nil, core.Errorf(core.InvalidRequest, `give exactly one of "sql" and "query"`)
		}
	case hasJSON:
		j.text, j.compile = string(r.Query), compile.JSON
	}
	return j
}

func (g *Gateway) rowCap(j job) int {
	if j.env.MaxRows > 0 {
		return min(j.env.MaxRows, g.config.Limits.MaxRows)
	}
	return g.config.Limits.MaxRows
}

// prepare finds the job's database and compiles it there.
func (g *Gateway) prepare(ctx context.Context, caller Caller, j job) (scope, *compile.Query, error) {
	gr, err := g.grant(caller)
	if err != nil {
		return scope{}, nil, err
	}
	j.env.Caller, j.env.MaxRows = caller, g.rowCap(j)
	db, err := g.choose(gr, j.database, func(sc scope) error {
		_, err := j.compileIn(sc)
		return err
	})
	if err != nil {
		return scope{}, nil, err
	}
	for retried := false; ; retried = true {
		sc, err := db.scope(ctx, gr)
		if err != nil {
			return scope{db: db}, nil, err
		}
		q, err := j.compileIn(sc)
		// A hidden name takes this path exactly as a missing one does.
		if retried || !hasCode(err, core.UnknownTable, core.UnknownColumn) || !db.changedSince(ctx, sc.schema) {
			return sc, q, err
		}
	}
}

func (j job) compileIn(sc scope) (*compile.Query, error) {
	j.env.View, j.env.Dialect = sc.view.View, sc.db.engine.Dialect().In(sc.schema.timezone)
	return j.compile(j.env, j.text)
}

func hasCode(err error, codes ...Code) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(codes, e.Code)
}

// choose finds the database with this name, or else the only one in which try knows every table.
func (g *Gateway) choose(gr grant, name string, try func(scope) error) (*database, error) {
	visible := g.visible(gr)
	switch {
	case len(visible) == 0:
		return nil, core.Errorf(core.UnknownTable, "there are no tables")
	case name != "":
		return named(visible, name)
	case len(visible) == 1:
		return visible[0], nil
	}
	var fits []*database
	var errs []error
	for _, db := range visible {
		s := db.schema.Load()
		if s == nil {
			return nil, whichDatabase(visible) // it may have these tables too
		}
		v, err := s.view(gr)
		if err == nil {
			err = try(scope{db, s, v})
		}
		if !hasCode(err, core.UnknownTable) {
			fits, errs = append(fits, db), append(errs, err)
		}
	}
	switch {
	case len(fits) == 0:
		return nil, core.Errorf(core.UnknownTable, "no one database has all of this query's tables").
			Hintf("list the tables to see their names; a query reads one of %s", strings.Join(databaseNames(visible), ", "))
	case len(fits) == 1, !slices.ContainsFunc(errs, func(err error) bool { return err == nil || err.Error() != errs[0].Error() }):
		return fits[0], nil // or all refuse it alike
	}
	return nil, whichDatabase(fits)
}

func named(visible []*database, name string) (*database, error) {
	if i := slices.IndexFunc(visible, func(db *database) bool { return db.name == name }); i >= 0 {
		return visible[i], nil
	}
	return nil, core.Errorf(core.InvalidRequest, "there is no database %.80q", name).Hintf("the databases are %s", strings.Join(databaseNames(visible), ", "))
}

func whichDatabase(among []*database) error {
	return core.Errorf(core.InvalidRequest, "say which database to use").Hintf(`set "database" to one of %s`, strings.Join(databaseNames(among), ", "))
}

// output is where a run's rows go. Each row comes with its JSON, which was made to
// count its bytes and is valid only during the call.
type output struct {
	columns func([]Column) error // may be nil
	row     func(row []any, encoded []byte) error
}

// run is the one path by which a query reaches an engine.
func (g *Gateway) run(ctx context.Context, caller Caller, j job, out output) (result *Result, err error) {
	event := Event{Caller: caller, Params: j.env.Params, Request: j.text}
	if g.onQuery != nil {
		defer g.report(ctx, &event, time.Now(), &err)
	}
	defer settle(&err)
	for retried := false; ; retried = true {
		sc, q, err := g.prepare(ctx, caller, j)
		if sc.db != nil {
			event.Database = sc.db.name
		}
		if err != nil {
			return nil, err
		}
		event.SQL, event.Tables = q.SQL, q.Tables
		result, err = g.execute(ctx, sc, q, g.rowCap(j), out, &event)
		if retried || event.Rows > 0 || !errors.Is(err, engine.ErrSchemaChanged) {
			return result, err
		}
		if !sc.db.replace(ctx, sc.schema) {
			return nil, err
		}
	}
}

func (g *Gateway) report(ctx context.Context, event *Event, start time.Time, err *error) {
	defer settle(err)
	event.Duration = time.Since(start)
	if *err != nil {
		event.Err = core.AsError(*err)
	}
	g.onQuery(ctx, *event)
}

const (
	// maxRowBytes bounds one row, however far max_bytes is raised for an export.
	maxRowBytes = 64 << 20
	// timeoutGrace lets the server's own timeout come first, which keeps the connection.
	timeoutGrace = 2 * time.Second
)

var errFull = errors.New("the result is full")

func (g *Gateway) execute(ctx context.Context, sc scope, q *compile.Query, maxRows int, out output, event *Event) (*Result, error) {
	limits := g.config.Limits
	ctx, cancel := context.WithTimeout(ctx, limits.Timeout+timeoutGrace)
	defer cancel()
	st := &engine.Statement{SQL: q.SQL, Params: q.Params, Types: q.Types, Timezone: sc.schema.timezone, Timeout: limits.Timeout, MaxBytes: min(limits.MaxBytes, maxRowBytes)}

	begin := func() error {
		if out.columns == nil {
			return nil
		}
		return out.columns(q.Columns)
	}
	encoded, size := make([]byte, 0, 256), 0
	err := sc.db.engine.Query(ctx, st, func(row []any) error {
		switch {
		case event.Truncated:
			return errFull
		case event.Rows == maxRows:
			event.Truncated = true
			return nil // the statement's LIMIT ends it here, with no cancel to pay for
		}
		encoded = core.AppendRow(encoded[:0], row)
		if size += len(encoded) + 1; size > limits.MaxBytes {
			return engine.ErrRowTooLarge
		}
		if event.Rows++; event.Rows == 1 {
			if err := begin(); err != nil {
				return err
			}
		}
		return out.row(row, encoded)
	})
	switch {
	case errors.Is(err, engine.ErrRowTooLarge) && event.Rows == 0:
		return nil, core.Errorf(core.TooLarge, "one row is larger than the limit of %d bytes", st.MaxBytes).Hintf("select fewer columns, or shorten long values with left(column, 200)")
	case errors.Is(err, engine.ErrRowTooLarge), errors.Is(err, errFull):
		event.Truncated, err = true, nil
	case err == nil && event.Rows == 0:
		err = begin()
	}
	if err != nil {
		return nil, err
	}
	return &Result{Columns: q.Columns, Truncated: event.Truncated, Warnings: q.Warnings}, nil
}
