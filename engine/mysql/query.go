package mysql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/sqlstate"
)

// grace is how long past its own timeout a server may stay silent.
const grace = 2 * time.Second

// reads keeps a statement from undoing the session's READ ONLY, which stops every other change.
var reads = regexp.MustCompile(`(?i)^[\s(]*(SELECT|WITH)\b`)

// into finds INTO OUTFILE, which READ ONLY allows, in SQL that Weir did not print.
var into = regexp.MustCompile(`(?i)\b(OUTFILE|DUMPFILE)\b`)

// Query runs the statement in a read-only session.
func (e *Engine) Query(ctx context.Context, st *engine.Statement, yield func(row []any) error) error {
	if !reads.MatchString(st.SQL) || st.Types == nil && into.MatchString(st.SQL) {
		return sqlstate.Error("25006", nil)
	}
	if st.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, st.Timeout+grace)
		defer cancel()
	}
	return e.retrying(ctx, func(conn *sql.Conn, s *session, progress *bool) (bool, error) {
		if err := s.limit(ctx, st.Timeout); err != nil {
			return false, translate(err)
		}
		idle, err := s.read(ctx, conn, st, func(row []any) error {
			*progress = true
			return yield(row)
		})
		return idle && st.Types != nil, err // SQL that Weir did not print may have left anything behind
	})
}

// retrying runs work on a connection, and again on another if that one was lost before work made progress.
func (e *Engine) retrying(ctx context.Context, work func(conn *sql.Conn, s *session, progress *bool) (idle bool, err error)) error {
	// After a restart, every idle connection is dead.
	for dead := e.pool.Stats().Idle; ; dead-- {
		conn, err := e.pool.Conn(ctx)
		if err != nil {
			return e.connectError(ctx, err)
		}
		progress := false
		err = e.guard(conn, func(s *session) (bool, error) { return work(conn, s, &progress) })
		switch {
		case err != nil && ctx.Err() != nil:
			return engine.Interrupted(ctx)
		case err == nil || progress || dead <= 0 || !errors.Is(err, errLost):
			return err
		}
	}
}

func (e *Engine) connectError(ctx context.Context, err error) error {
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return engine.Interrupted(ctx)
	case ctx.Err() != nil && e.pool.Stats().InUse >= maxConnections:
		return core.Errorf(core.Busy, "every connection to the database is in use").Hintf("try again shortly")
	case number(err) != 0:
		return translate(err)
	}
	return core.Errorf(core.Unavailable, "the database cannot be reached").Hintf("try again shortly").Because(err)
}

// guard runs work and gives the connection back. Unless work leaves it idle, its query is killed and it is closed.
func (e *Engine) guard(conn *sql.Conn, work func(*session) (idle bool, err error)) (err error) {
	s, idle := sessionOf(conn), false
	defer func() { // also when yield panics
		if !idle {
			_ = conn.Raw(func(any) error { return driver.ErrBadConn })
			if !errors.Is(err, errLost) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
				e.leaving.Go(func() { e.connector.kill(s) })
			}
		}
		_ = conn.Close()
	}()
	idle, err = work(s)
	return err
}

func sessionOf(conn *sql.Conn) (s *session) {
	_ = conn.Raw(func(raw any) error {
		s = raw.(*session)
		return nil
	})
	return s
}

// querier is the session's *sql.Conn, or a transaction on it.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
}

// read runs emitted SQL and gives its rows in core.Result's cell types. It reports whether the connection can be used again.
func (s *session) read(ctx context.Context, on querier, st *engine.Statement, yield func(row []any) error) (idle bool, err error) {
	args, zone, err := arguments(st)
	if err != nil {
		return true, err
	}
	if s.meter.read = 0; st.MaxBytes > 0 {
		s.meter.most = st.MaxBytes + 4*readAhead
		defer func() { s.meter.most = 0 }()
	}
	failed := func(err error) (bool, error) {
		if s.meter.exceeded() {
			return false, engine.ErrRowTooLarge
		}
		return number(err) != 0 && !s.remembers(number(err)) && !errors.Is(translate(err), errLost), translate(err)
	}
	// Only a prepared statement's rows come in binary, which keeps a float's digits.
	prepared, err := on.PrepareContext(ctx, st.SQL)
	if err != nil {
		return failed(err)
	}
	defer func() { _ = prepared.Close() }()
	rows, err := prepared.QueryContext(ctx, args...)
	if err != nil {
		return failed(err)
	}
	finished := false
	defer func() {
		if !finished {
			_ = s.meter.Close() // or Close would read all the rest
		}
		_ = rows.Close()
	}()
	next, err := newDecoder(rows, st, zone)
	for err == nil && rows.Next() {
		var row []any
		if row, err = next(); err == nil {
			s.meter.read, err = 0, yield(row)
		}
	}
	if err != nil {
		return false, err
	}
	if finished = true; rows.Err() != nil {
		return failed(rows.Err())
	}
	if !mayWarn.MatchString(st.SQL) {
		return true, nil
	}
	state, cause, err := warning(ctx, on)
	switch {
	case err != nil:
		return failed(err)
	case state == timedOut:
		return !s.remembers(cause.Number), engine.TimedOut()
	case state != "":
		return !s.remembers(cause.Number), sqlstate.Error(state, cause)
	}
	return true, nil
}

// remembers reports whether an error or a warning would count against a later
// statement. MariaDB keeps its list through those that read no table.
func (s *session) remembers(number uint16) bool { return s.maria && warnings[number] != "" }

// mayWarn matches the forms that give NULL or a wrong value, and a warning, where PostgreSQL fails.
var mayWarn = regexp.MustCompile(`(?i) / | DIV | % |INTERVAL|CONCAT(_WS)?\([^?]|CONCAT\(\?,|REPEAT|PAD\(|REPLACE|RECURSIVE|LOG|LN\(|CAST\([^?N]|REGEXP|JSON`)

// warning is the SQLSTATE of the first warning that means a wrong result, or "".
func warning(ctx context.Context, on querier) (state string, cause *mysql.MySQLError, err error) {
	rows, err := on.QueryContext(ctx, "SHOW WARNINGS")
	if err != nil {
		return "", nil, err
	}
	defer func() { _ = rows.Close() }()
	for state == "" && rows.Next() {
		cause = &mysql.MySQLError{}
		if err := rows.Scan(new(string), &cause.Number, &cause.Message); err != nil {
			return "", nil, err
		}
		switch state = warnings[cause.Number]; {
		case strings.Contains(cause.Message, "0000-00-00"): // a stored zero date, which may be in a forbidden row
			state = ""
		case state == "22P02" && strings.Contains(cause.Message, "DECIMAL"): // its spelling was checked, so it is too large
			state = "22003"
		}
	}
	return state, cause, rows.Err()
}

// each runs a query of Weir's own, and gives its rows as text. NULL is empty.
func (e *Engine) each(ctx context.Context, query string, visit func(row []string)) error {
	return e.retrying(ctx, func(conn *sql.Conn, s *session, progress *bool) (bool, error) {
		if err := s.limit(ctx, time.Minute); err != nil {
			return false, translate(err)
		}
		return s.read(ctx, conn, &engine.Statement{SQL: query, Timezone: "UTC"}, func(row []any) error {
			texts := make([]string, len(row))
			for i, cell := range row {
				if raw, isBytes := cell.([]byte); isBytes {
					texts[i] = string(raw)
				} else if cell != nil {
					texts[i] = core.CellText(cell)
				}
			}
			*progress = true
			visit(texts)
			return nil
		})
	})
}
