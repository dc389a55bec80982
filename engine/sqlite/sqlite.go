// Package sqlite is the engine for SQLite files. It needs cgo.
//
// SQLite has no decimals, dates, intervals or arrays, so inside a query they are
// text, and the functions over them run in Go. See stored.go.
package sqlite

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/compute"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/iso"
)

const maxConnections = 24

// Engine reads one SQLite file.
type Engine struct {
	path  string
	slots chan struct{} // one for each connection in use

	mu     sync.Mutex
	idle   []*conn
	closed bool
}

var _ engine.Engine = (*Engine)(nil)

// IsDatabase reports whether the file at path begins as an SQLite database does.
func IsDatabase(path string) bool {
	const magic = "SQLite format 3\x00"
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	start, _ := io.ReadAll(io.LimitReader(file, int64(len(magic))))
	return string(start) == magic
}

// Open reads the file at path, and opens it when it is first used. Other programs may write to it meanwhile.
func Open(path string) (*Engine, error) {
	path, err := filepath.Abs(path) // so that it is never read as a file: URI
	if err != nil {
		return nil, err
	}
	return &Engine{path: path, slots: make(chan struct{}, maxConnections)}, nil
}

// Dialect is SQLite's.
func (e *Engine) Dialect() *emit.Dialect { return dialect }

// Privileges is empty, since the file is opened read-only.
func (e *Engine) Privileges(context.Context) ([]string, error) { return nil, nil }

// Close closes the connections, those in use when their query ends.
func (e *Engine) Close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, c := range e.idle {
		c.close()
	}
	e.idle, e.closed = nil, true
	return nil
}

// with lends a connection to the file that is now at the path.
func (e *Engine) with(ctx context.Context, use func(c *conn) error) (err error) {
	select {
	case e.slots <- struct{}{}:
		defer func() { <-e.slots }()
	case <-ctx.Done():
		return engine.Interrupted(ctx)
	}
	var c *conn
	e.mu.Lock()
	if last := len(e.idle) - 1; last >= 0 {
		c, e.idle = e.idle[last], e.idle[:last]
	}
	e.mu.Unlock()
	if file, err := os.Stat(e.path); c != nil && (err != nil || !os.SameFile(file, c.file)) {
		c.close()
		c = nil
	}
	if c == nil {
		if c, err = openConn(e.path, false); err != nil {
			return err
		}
	}
	defer func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		if e.closed {
			c.close()
		} else {
			e.idle = append(e.idle, c)
		}
	}()
	return use(c)
}

// Query runs the statement. One without Types gives SQLite's own values.
func (e *Engine) Query(ctx context.Context, st *engine.Statement, yield func(row []any) error) error {
	if st.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, st.Timeout)
		defer cancel()
	}
	return e.with(ctx, func(c *conn) error { return c.query(ctx, st, yield) })
}

// query runs emitted SQL, and gives its rows in core.Result's cell types.
func (c *conn) query(ctx context.Context, st *engine.Statement, yield func(row []any) error) (err error) {
	defer core.Catch(&err)
	zone, err := iso.Zone(st.Timezone)
	if err != nil {
		return core.AsError(err)
	}
	c.env = compute.Env{Zone: zone, Now: time.Now()}
	params := make([]any, len(st.Params))
	for i, p := range st.Params {
		params[i] = store(p.Type, compute.Read(p.Type, p.Text, zone))
	}
	return c.run(ctx, st.SQL, params, st.MaxBytes, func(row []any) error {
		for i, t := range st.Types {
			row[i] = compute.Cell(t, load(t, row[i]), zone)
		}
		return yield(row)
	})
}
