// Package duckdb is the embedded engine. It reads CSV, JSON, Parquet and DuckDB
// files, and holds the demo. It needs cgo.
package duckdb

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
)

// Engine is one DuckDB database in this process.
type Engine struct {
	mu sync.RWMutex // held for reading while db is in use
	db mapping.Database

	files *files // nil unless the tables come from data files

	closing context.Context
	close   context.CancelFunc
}

var _ engine.Engine = (*Engine)(nil)

// Memory makes a database in memory from a script in DuckDB's SQL, and then locks it.
// The script is the program's own, and is trusted.
func Memory(script string) (*Engine, error) {
	return start(context.Background(), ":memory:", "", func(c *conn) error { return c.exec(script) })
}

// start opens a database, lets setup fill it, and then shuts it off from the disk and the network.
func start(ctx context.Context, path, memory string, setup func(*conn) error) (*Engine, error) {
	if memory == "" {
		memory = "512MB"
	}
	settings := map[string]string{
		"autoload_known_extensions": "false", "autoinstall_known_extensions": "false", "allow_community_extensions": "false",
		"allow_persistent_secrets": "false", "memory_limit": memory, "threads": strconv.Itoa(min(runtime.GOMAXPROCS(0), 4)),
		"disabled_optimizers":           "join_elimination", // it has an internal error on some outer joins
		"disable_database_invalidation": "true",             // nothing writes, so one query's fault need not end all others
		// DuckDB makes this folder when a query outgrows memory, and removes it on closing.
		"temp_directory": filepath.Join(os.TempDir(), "weir-"+rand.Text()), "max_temp_directory_size": "20GB",
	}
	if path != ":memory:" {
		settings["access_mode"] = "read_only"
	}
	var config mapping.Config
	mapping.CreateConfig(&config)
	defer mapping.DestroyConfig(&config)
	for name, value := range settings {
		if mapping.SetConfig(config, name, value) == mapping.StateError {
			return nil, fmt.Errorf("%s cannot be %q", name, value)
		}
	}
	e := &Engine{}
	var failure string
	if mapping.OpenExt(path, &e.db, config, &failure) == mapping.StateError {
		return nil, errors.New(failure)
	}
	e.closing, e.close = context.WithCancel(context.Background())
	err := e.session(ctx, func(c *conn) error {
		if err := errors.Join(c.register(), c.exec("SET GLOBAL TimeZone = 'UTC'; SET GLOBAL ieee_floating_point_ops = false")); err != nil {
			return err
		}
		if err := setup(c); err != nil {
			return err
		}
		return c.exec(`SET allowed_configs = ['TimeZone']; SET enable_external_access = false; SET lock_configuration = true`)
	})
	if err != nil {
		_ = e.Close()
		return nil, err
	}
	return e, nil
}

// Dialect is DuckDB's.
func (e *Engine) Dialect() *emit.Dialect { return dialect }

// Privileges lists nothing: there is no credential, and files are opened only for reading.
func (e *Engine) Privileges(context.Context) ([]string, error) { return nil, nil }

// Close stops any queries and frees the database.
func (e *Engine) Close() error {
	e.close()
	e.mu.Lock()
	defer e.mu.Unlock()
	mapping.Close(&e.db)
	return nil
}

// Query runs one SELECT in a read-only transaction on a connection of its own.
func (e *Engine) Query(ctx context.Context, st *engine.Statement, yield func(row []any) error) error {
	if err := e.checkFiles(); err != nil {
		return err
	}
	if st.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, st.Timeout)
		defer cancel()
	}
	err := e.session(ctx, func(c *conn) error {
		begin := "BEGIN TRANSACTION READ ONLY"
		if st.Timezone != "UTC" {
			begin += "; SET SESSION TimeZone = " + quote(st.Timezone)
		}
		if err := c.exec(begin); err != nil {
			return err
		}
		return c.query(st, yield)
	})
	failed, ours := errors.AsType[failure](err)
	switch {
	case !ours:
		return err
	case ctx.Err() != nil:
		return engine.Interrupted(ctx)
	case e.closing.Err() != nil:
		return core.Errorf(core.Unavailable, "the database is closed")
	}
	return failed.translate()
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
