package duckdb

// The database/sql driver holds a whole result in memory, reads JSON through float64
// and runs stacked statements, so this file uses DuckDB's C interface beneath it.

/*
int duckdb_execute_prepared_streaming(void *statement, void *result);
*/
import "C"

import (
	"context"
	"time"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/core"
)

// conn is a connection that lasts for one piece of work, so nothing carries over.
type conn struct {
	handle mapping.Connection
	ctx    context.Context
}

// session runs work on a new connection, and interrupts it once ctx ends or the engine closes.
func (e *Engine) session(ctx context.Context, work func(*conn) error) error {
	e.mu.RLock()
	defer e.mu.RUnlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(e.closing, cancel)()
	c := &conn{ctx: ctx}
	if ctx.Err() != nil || e.closing.Err() != nil || mapping.Connect(e.db, &c.handle) == mapping.StateError {
		return failure("Connection Error")
	}
	defer mapping.Disconnect(&c.handle)

	finished, quiet := make(chan struct{}), make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(quiet)
		for { // an interrupt that comes between two calls is lost
			mapping.Interrupt(c.handle)
			select {
			case <-finished:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	})
	defer func() {
		if close(finished); !stop() {
			<-quiet
		}
	}()
	return work(c)
}

// exec runs statements of our own.
func (c *conn) exec(sql string) error {
	var result mapping.Result
	defer mapping.DestroyResult(&result)
	if mapping.Query(c.handle, sql, &result) == mapping.StateError {
		return failure(mapping.ResultError(&result))
	}
	return nil
}

// rows gives all the rows of a query of our own.
func (c *conn) rows(sql string) (rows [][]any, err error) {
	err = c.query(&engine.Statement{SQL: sql, Timezone: "UTC"}, func(row []any) error {
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// query streams the rows of exactly one SELECT.
func (c *conn) query(st *engine.Statement, yield func([]any) error) error {
	d := newDecoder(st)
	return c.chunks(st, func(chunk mapping.DataChunk) error { return d.chunk(chunk, yield) })
}

// chunks passes on each chunk of a result, which is valid only during the call.
func (c *conn) chunks(st *engine.Statement, use func(mapping.DataChunk) error) error {
	var prepared mapping.PreparedStatement
	defer mapping.DestroyPrepare(&prepared)
	if mapping.Prepare(c.handle, st.SQL, &prepared) == mapping.StateError {
		return failure(mapping.PrepareError(prepared))
	}
	if mapping.PreparedStatementType(prepared) != mapping.StatementTypeSelect {
		return core.Errorf(core.NotReadOnly, "only a SELECT can run")
	}
	for i, p := range st.Params {
		if mapping.BindVarcharLength(prepared, mapping.IdxT(i+1), p.Text, mapping.IdxT(len(p.Text))) == mapping.StateError {
			return failure(mapping.PrepareError(prepared))
		}
	}
	var result mapping.Result
	defer mapping.DestroyResult(&result)
	// A Result is nothing but C's struct.
	if C.duckdb_execute_prepared_streaming(prepared.Ptr, unsafe.Pointer(&result)) != 0 {
		return failure(mapping.ResultError(&result))
	}
	for {
		chunk := mapping.FetchChunk(result)
		if chunk.Ptr == nil {
			break
		}
		err := use(chunk)
		if mapping.DestroyDataChunk(&chunk); err != nil {
			return err
		}
		if c.ctx.Err() != nil {
			return failure("INTERRUPT Error")
		}
	}
	if text := mapping.ResultError(&result); text != "" {
		return failure(text)
	}
	return nil
}
