// Package store keeps a server's state: runs, saved queries, dashboards, quotas,
// sessions and the audit log. One set of SQL serves SQLite and PostgreSQL.
//
// A method that returns no error has committed, and the commit is on disk.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/mattn/go-sqlite3"

	"github.com/weir/weir/internal/core"
)

// Codes that only the state gives rise to.
const (
	NotFound      core.Code = "not_found"
	QuotaExceeded core.Code = "quota_exceeded"
)

// patience bounds each operation, so that a state that hangs gives an error.
const patience = 20 * time.Second

// Store is safe for concurrent use, and several processes may share its database.
type Store struct {
	// SQLite takes one writer at a time, so writers queue for one connection
	// rather than poll for the file's lock. On PostgreSQL both are one pool.
	reader, writer *sql.DB
	sqlite         bool
}

// IsURL reports whether a state's location is a PostgreSQL URL rather than a path.
func IsURL(location string) bool { return strings.Contains(location, "://") }

// Open opens the state at a file path or a postgres:// URL, creating or migrating it.
func Open(ctx context.Context, location string) (*Store, error) {
	open := openSQLite
	if IsURL(location) {
		open = openPostgres
	}
	s, err := open(location)
	if err != nil {
		return nil, fmt.Errorf("state: %w", err)
	}
	if err := s.migrate(ctx, migrations()); err != nil {
		return nil, errors.Join(fmt.Errorf("state: %w", err), s.Close())
	}
	return s, nil
}

func openSQLite(path string) (*Store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// It holds query results, so only its owner may read it. SQLite gives its side files the same mode.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	} else if !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	dsn := "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() +
		"?_journal_mode=WAL&_synchronous=FULL&_foreign_keys=1&_busy_timeout=15000&_txlock=immediate&_cache_size=-512&_secure_delete=1"
	s := &Store{sqlite: true}
	if s.writer, err = sql.Open("sqlite3", dsn); err != nil {
		return nil, err
	}
	if s.reader, err = sql.Open("sqlite3", dsn); err != nil {
		return nil, err
	}
	s.writer.SetMaxOpenConns(1)
	s.reader.SetMaxOpenConns(4)
	s.reader.SetMaxIdleConns(4)
	return s, nil
}

func openPostgres(location string) (*Store, error) {
	config, err := pgx.ParseConfig(location)
	if err != nil {
		// The parser's own message may quote the password.
		return nil, errors.New("give a file path or a postgres:// URL, with any special character of its password percent-encoded")
	}
	// Unnamed statements work through a transaction pooler.
	config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(8)
	db.SetMaxIdleConns(8)
	return &Store{reader: db, writer: db}, nil
}

// Close closes the database.
func (s *Store) Close() error { return errors.Join(s.reader.Close(), s.writer.Close()) }

// Ping checks that the state can be read.
func (s *Store) Ping(ctx context.Context) error {
	_, err := list(ctx, s, scanOne[int], `SELECT version FROM weir_state_version`)
	return err
}

// spell adapts placeholders: to SQLite $1 is a name, and ?1 a position.
func (s *Store) spell(query string) string {
	if s.sqlite {
		return strings.ReplaceAll(query, "$", "?")
	}
	return query
}

// tx is a transaction that keeps its first error and does nothing after it.
type tx struct {
	ctx   context.Context
	store *Store
	sql   *sql.Tx
	err   error
}

// exec runs a statement and returns how many rows it changed.
func (t *tx) exec(query string, args ...any) (changed int64) {
	if t.err != nil {
		return 0
	}
	var result sql.Result
	if result, t.err = t.sql.ExecContext(t.ctx, t.store.spell(query), args...); t.err == nil {
		changed, t.err = result.RowsAffected()
	}
	return changed
}

// number runs a statement that gives one integer, or no row, which is 0.
func (t *tx) number(query string, args ...any) (n int) {
	if t.err != nil {
		return 0
	}
	if err := t.sql.QueryRowContext(t.ctx, t.store.spell(query), args...).Scan(&n); !errors.Is(err, sql.ErrNoRows) {
		t.err = err
	}
	return n
}

// write commits what do does, unless it or one of its statements fails.
func (s *Store) write(ctx context.Context, do func(*tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	begun, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return failure(err)
	}
	defer func() { _ = begun.Rollback() }()
	t := &tx{ctx: ctx, store: s, sql: begun}
	err = do(t)
	if t.err != nil {
		return failure(t.err)
	}
	if err != nil {
		return err
	}
	return failure(begun.Commit())
}

// exec commits one statement and returns how many rows it changed.
func (s *Store) exec(ctx context.Context, query string, args ...any) (changed int64, err error) {
	err = s.write(ctx, func(tx *tx) error {
		changed = tx.exec(query, args...)
		return nil
	})
	return changed, err
}

// list reads every row of a query.
func list[T any](ctx context.Context, s *Store, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	rows, err := s.reader.QueryContext(ctx, s.spell(query), args...)
	if err != nil {
		return nil, failure(err)
	}
	defer func() { _ = rows.Close() }()
	all := []T{}
	for rows.Next() {
		one, err := scan(rows)
		if err != nil {
			return nil, failure(err)
		}
		all = append(all, one)
	}
	return all, failure(rows.Err())
}

func scanOne[T any](rows *sql.Rows) (value T, err error) {
	err = rows.Scan(&value)
	return value, err
}

// failure puts a database's error in words that a caller may see.
func failure(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, context.Canceled) {
		return core.Errorf(core.Canceled, "the call was canceled").Because(err)
	}
	message := "the server's state cannot be read or written"
	lite, _ := errors.AsType[sqlite3.Error](err)
	if pg, ok := errors.AsType[*pgconn.PgError](err); lite.Code == sqlite3.ErrFull || ok && pg.Code == "53100" {
		message = "the disk that holds the server's state is full"
	}
	return core.Errorf(core.Unavailable, "%s", message).Hintf("try again later; the server's log has the cause").Because(err)
}

func notFound(what string) error { return core.Errorf(NotFound, "there is no such %s", what) }
