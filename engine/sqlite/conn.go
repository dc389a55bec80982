package sqlite

// #include "bridge.h"
import "C"

import (
	"context"
	"fmt"
	"os"
	"runtime/cgo"
	"sync/atomic"
	"unsafe"

	_ "github.com/mattn/go-sqlite3" // compiles SQLite

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/compute"
	"github.com/weir/weir/internal/core"
)

// maxValueSize bounds one value or one sorted row, since SQLite works in this process's memory.
const maxValueSize = 2 * compute.MaxSize

// SQLite's results that are not errors.
const (
	resultOK   = 0
	resultRow  = 100
	resultDone = 101
)

// conn is one connection, for one goroutine at a time. The values that cross it
// are SQLite's own: nil, int64, float64, string and []byte.
type conn struct {
	session  *C.session
	writable bool
	file     os.FileInfo
	buffer   []byte // in C's memory, for the text on its way to SQLite

	// The rest belongs to the running statement.
	env          compute.Env
	calls        map[string]*function
	accumulators []accumulator
	failure      error // of a function
}

func openConn(path string, writable bool) (*conn, error) {
	file, err := os.Stat(path)
	if err != nil {
		return nil, unreadable(err)
	}
	c := &conn{session: (*C.session)(C.calloc(1, C.sizeof_session)), writable: writable, file: file}
	c.session.handle = C.uintptr_t(cgo.NewHandle(c))
	code := withString(path, func(path *C.char) C.int { return C.weir_open(c.session, path, flag(writable), maxValueSize) })
	for i := 0; i < len(aggregates) && code == resultOK; i++ {
		code = withString(aggregates[i].name, func(name *C.char) C.int { return C.weir_add_aggregate(c.session, name, C.int(i)) })
	}
	if code != resultOK {
		defer c.close()
		return nil, c.error(code)
	}
	return c, nil
}

func (c *conn) close() {
	C.weir_close(c.session)
	cgo.Handle(c.session.handle).Delete()
	C.free(unsafe.Pointer(unsafe.SliceData(c.buffer)))
	C.free(unsafe.Pointer(c.session))
}

func withString(text string, use func(*C.char) C.int) C.int {
	s := C.CString(text)
	defer C.free(unsafe.Pointer(s))
	return use(s)
}

func flag(b bool) C.int {
	if b {
		return 1
	}
	return 0
}

func (c *conn) error(code C.int) error {
	if c.failure != nil {
		return c.failure
	}
	return translate(&Error{Code: int(code), Message: C.GoString(C.weir_message(c.session))})
}

// run runs one statement until ctx ends. No row above maxBytes is copied, unless that is 0.
func (c *conn) run(ctx context.Context, sql string, params []any, maxBytes int, yield func(row []any) error) error {
	stop, stopped := (*int32)(unsafe.Pointer(&c.session.stop)), make(chan struct{})
	atomic.StoreInt32(stop, 0)
	unwatch := context.AfterFunc(ctx, func() {
		atomic.StoreInt32(stop, 1)
		close(stopped)
	})
	defer func() {
		if !unwatch() {
			<-stopped
		}
		C.weir_finish(c.session)
		c.calls, c.accumulators, c.failure = nil, nil, nil
	}()
	code := withString(sql, func(sql *C.char) C.int { return C.weir_prepare(c.session, sql, flag(c.writable)) })
	for i := 0; i < len(params) && code == resultOK; i++ {
		c.put(params[i])
		code = C.weir_bind(c.session, C.int(i+1))
	}
	var count C.int
	for (code == resultOK || code == resultRow) && ctx.Err() == nil {
		if code = C.weir_step(c.session, &count); code != resultRow {
			break
		}
		row, size := make([]any, count), 0
		for i := range row {
			if size += int(c.session.cells[i].size); maxBytes > 0 && size > maxBytes {
				return engine.ErrRowTooLarge
			}
			row[i] = c.get(i)
		}
		if err := yield(row); err != nil {
			return err
		}
	}
	switch {
	case code == resultDone:
		return nil
	case ctx.Err() != nil:
		return engine.Interrupted(ctx)
	}
	return c.error(code)
}

// peek is a cell's text, valid until SQLite runs again.
func (c *conn) peek(i int) string {
	return unsafe.String((*byte)(c.session.cells[i].bytes), c.session.cells[i].size)
}

func (c *conn) get(i int) any {
	switch cell := &c.session.cells[i]; cell.kind {
	case C.CELL_INTEGER:
		return int64(cell.integer)
	case C.CELL_FLOAT:
		return float64(cell.real)
	case C.CELL_TEXT:
		return C.GoStringN((*C.char)(cell.bytes), cell.size)
	case C.CELL_BLOB:
		return []byte(c.peek(i))
	}
	return nil
}

// put sets the cell that goes to SQLite.
func (c *conn) put(v any) {
	switch cell := &c.session.result; v := v.(type) {
	case int64:
		cell.kind, cell.integer = C.CELL_INTEGER, C.longlong(v)
	case float64:
		cell.kind, cell.real = C.CELL_FLOAT, C.double(v)
	case string:
		cell.kind = C.CELL_TEXT
		copy(c.room(len(v)), v)
	case []byte:
		cell.kind = C.CELL_BLOB
		copy(c.room(len(v)), v)
	default:
		cell.kind = C.CELL_NULL
	}
}

// room makes the outgoing cell size bytes long. A large buffer is not kept for small values.
func (c *conn) room(size int) []byte {
	if want := max(size, 4096); len(c.buffer) < want || len(c.buffer) > 64*want {
		C.free(unsafe.Pointer(unsafe.SliceData(c.buffer)))
		c.buffer = unsafe.Slice((*byte)(C.malloc(C.size_t(want))), want)
	}
	c.session.result.bytes, c.session.result.size = unsafe.Pointer(&c.buffer[0]), C.int(size)
	return c.buffer
}

// settle, deferred, keeps a panic from unwinding through SQLite.
func (c *conn) settle() {
	if r := recover(); r != nil {
		c.session.result.kind = C.CELL_ERROR
		if failure, ok := r.(*core.Error); ok {
			c.failure = failure
		} else {
			c.failure = core.AsError(fmt.Errorf("panic: %v", r))
		}
	}
}

//export weirCall
func weirCall(handle C.uintptr_t, count C.int) {
	c := cgo.Handle(handle).Value().(*conn)
	defer c.settle()
	f := c.function(c.peek(0))
	f.args = f.args[:0]
	for i := 1; i < int(count); i++ {
		f.args = append(f.args, c.get(i))
	}
	c.put(f.run(f.args))
}

// weirAggregate takes one step of an aggregate. A group's id is 0 until it has an accumulator.
//
//export weirAggregate
func weirAggregate(handle C.uintptr_t, which, step C.int, given C.longlong) (id C.longlong) {
	c := cgo.Handle(handle).Value().(*conn)
	defer c.settle()
	if id = given; id == 0 {
		c.accumulators = append(c.accumulators, aggregates[which].start())
		id = C.longlong(len(c.accumulators))
	}
	a := c.accumulators[id-1]
	switch c.put(nil); step {
	case C.AGGREGATE_ADD:
		a.add(c.get(0))
	case C.AGGREGATE_REMOVE:
		a.remove(c.get(0))
	case C.AGGREGATE_FINAL:
		c.accumulators[id-1] = nil
		for last := len(c.accumulators) - 1; last >= 0 && c.accumulators[last] == nil; last-- {
			c.accumulators = c.accumulators[:last]
		}
		fallthrough
	default:
		c.put(a.value())
	}
	return id
}

//export weirDecimalOrder
func weirDecimalOrder(a *C.char, n C.int, b *C.char, m C.int) C.int {
	return C.int(decimalOrder(unsafe.String((*byte)(unsafe.Pointer(a)), n), unsafe.String((*byte)(unsafe.Pointer(b)), m)))
}

//export weirIntervalOrder
func weirIntervalOrder(a *C.char, n C.int, b *C.char, m C.int) C.int {
	return C.int(intervalOrder(C.GoStringN(a, n), C.GoStringN(b, m)))
}
