package postgres

import (
	"context"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/core"
)

const (
	// grace is how long past its own timeout a server may stay silent.
	grace = 2 * time.Second
	// linger is how long to wait for the end of an unwanted result, to save its connection.
	linger = 50 * time.Millisecond
	// framing is room, beyond the byte cap, for a row's lengths and for messages that are not rows.
	framing = 256 << 10
)

const (
	settings = `SELECT pg_catalog.set_config('statement_timeout',$1,true),pg_catalog.set_config('lock_timeout',$2,true),` +
		`pg_catalog.set_config('TimeZone',$3,true),pg_catalog.set_config('jit','off',true),` +
		`pg_catalog.set_config('plan_cache_mode','force_custom_plan',true)`
	settingsAndStyles = settings + `,pg_catalog.set_config('client_encoding','UTF8',true),pg_catalog.set_config('DateStyle','ISO',true),` +
		`pg_catalog.set_config('IntervalStyle','postgres',true),pg_catalog.set_config('standard_conforming_strings','on',true)`
	// From version 19, an aggregate could run before the join that drops forbidden rows.
	lateAggregates = `,pg_catalog.set_config('enable_eager_aggregate','off',true)`
)

// settingsFor leaves out the styles where the server reports that it has them already.
func settingsFor(conn *pgconn.PgConn) string {
	sql := settingsAndStyles
	if conn.ParameterStatus("client_encoding") == "UTF8" && strings.HasPrefix(conn.ParameterStatus("DateStyle"), "ISO") &&
		conn.ParameterStatus("IntervalStyle") == "postgres" && conn.ParameterStatus("standard_conforming_strings") == "on" {
		sql = settings
	}
	if conn.ParameterStatus("server_version") >= "19" {
		sql += lateAggregates
	}
	return sql
}

// Query runs the statement in a read-only transaction of its own, in one round trip.
// A statement without Types takes more, to ask for them.
func (e *Engine) Query(ctx context.Context, st *engine.Statement, yield func(row []any) error) error {
	if len(st.Params) > math.MaxUint16 {
		return core.Errorf(core.TooLarge, "the query has %d values, and PostgreSQL takes at most %d", len(st.Params), math.MaxUint16)
	}
	if st.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, st.Timeout+grace)
		defer cancel()
	}
	for retry := false; ; retry = true {
		conn, err := e.acquire(ctx, retry)
		if err != nil {
			return err
		}
		r := read{st: st, yield: yield, conn: conn.Conn().PgConn()}
		err = e.guard(ctx, conn, func() (bool, error) { return r.run(!retry) })
		switch {
		case r.stopped != nil:
			return r.stopped
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return engine.Interrupted(ctx)
		case retry || r.yielded || !r.stale && !lost(err):
			return translate(err)
		}
	}
}

// acquire takes a connection. After a restart every idle one is dead, so a retry looks for a live one.
func (e *Engine) acquire(ctx context.Context, verify bool) (*pgxpool.Conn, error) {
	for tries := int32(0); ; tries++ {
		conn, err := e.pool.Acquire(ctx)
		if err != nil {
			stat := e.pool.Stat()
			switch {
			case errors.Is(ctx.Err(), context.Canceled):
				return nil, engine.Interrupted(ctx)
			case ctx.Err() != nil && stat.AcquiredConns() >= stat.MaxConns():
				return nil, core.Errorf(core.Busy, "every connection to the database is in use").Hintf("try again shortly")
			}
			return nil, connectError(err)
		}
		if !verify || conn.Ping(ctx) == nil || tries > e.pool.Stat().MaxConns() {
			return conn, nil
		}
		conn.Release()
	}
}

// guard runs work and gives the connection back. If ctx ends first, or work does not
// leave the connection idle, its query is cancelled on the server and it is closed.
func (e *Engine) guard(ctx context.Context, conn *pgxpool.Conn, work func() (idle bool, err error)) (err error) {
	pg := conn.Conn().PgConn()
	aborted := make(chan struct{})
	abort := func() {
		defer close(aborted)
		_ = pg.Conn().SetDeadline(time.Now())
		ctx, cancel := context.WithTimeout(context.Background(), grace)
		defer cancel()
		// A server ignores a cancel that comes between two statements, hence the second.
		if pg.CancelRequest(ctx) == nil {
			time.Sleep(linger)
			_ = pg.CancelRequest(ctx)
		}
		_ = pg.Conn().Close()
	}
	stop := context.AfterFunc(ctx, abort)
	idle := false
	defer func() { // also when yield panics
		watched := stop()
		if watched && idle {
			pg.Frontend().SetMaxBodyLen(e.maxBody)
			conn.Release()
			return
		}
		e.leaving.Go(func() {
			if watched {
				abort()
			}
			<-aborted
			_ = pg.Close(context.Background())
			conn.Release()
		})
	}()
	idle, err = work()
	return err
}

// read is one attempt at a statement.
type read struct {
	st    *engine.Statement
	yield func([]any) error
	conn  *pgconn.PgConn

	yielded bool
	stale   bool  // a kept statement failed in a way that a fresh parse may not
	stopped error // why our side wanted no more rows
}

func (r *read) run(keep bool) (idle bool, err error) {
	types := r.st.Types
	if types == nil {
		if types, err = describe(r.conn, r.st); err != nil {
			return !lost(err), err
		}
	}
	params := make([][]byte, len(r.st.Params))
	for i, p := range r.st.Params {
		params[i] = []byte(p.Text)
	}
	b := newBatch(r.conn, keep)
	b.exec("BEGIN READ ONLY")
	b.exec(settingsFor(r.conn), millis(r.st.Timeout), millis(r.st.Timeout/2), []byte(r.st.Timezone))
	reused := b.bind(r.st.SQL, params, formats(types))
	b.out.SendDescribe(&pgproto3.Describe{ObjectType: 'P'})
	b.out.SendExecute(&pgproto3.Execute{})
	b.exec("ROLLBACK") // unlike a commit, this also undoes any setting that a function changed
	if r.st.MaxBytes > 0 {
		b.out.SetMaxBodyLen(r.st.MaxBytes + framing)
	}
	if err := b.send(); err != nil {
		return false, err
	}
	if idle, err = r.receive(&b, types); !idle {
		return false, err
	}
	if r.stopped != nil {
		_ = r.conn.Conn().SetReadDeadline(time.Time{})
	}
	if err != nil {
		r.stale = b.kept != nil && outdated(err, reused)
		// The server skipped the batch's own rollback.
		return !r.stale && r.conn.Exec(context.Background(), "ROLLBACK").Close() == nil, err
	}
	return true, nil
}

// receive reads up to the end of the batch, and reports whether it got there.
func (r *read) receive(b *batch, types []core.Type) (done bool, failure error) {
	var rows *decoder // nil until the statement's own rows
	for {
		msg, err := r.conn.ReceiveMessage(context.Background())
		if err != nil {
			if _, ok := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); ok && r.stopped == nil {
				r.stopped = engine.ErrRowTooLarge
			}
			return false, err
		}
		switch msg := msg.(type) {
		case *pgproto3.DataRow:
			if rows == nil {
				continue
			}
			var row []any
			if row, r.stopped = rows.decode(msg.Values); r.stopped == nil {
				r.yielded, r.stopped = true, r.yield(row)
			}
			if r.stopped != nil {
				rows = nil
				_ = r.conn.Conn().SetReadDeadline(time.Now().Add(linger))
			}
		case *pgproto3.RowDescription:
			rows = newDecoder(msg.Fields, types, r.st)
		case *pgproto3.ParseComplete:
			b.parsed()
		case *pgproto3.ErrorResponse:
			failure = pgconn.ErrorResponseToPgError(msg)
		case *pgproto3.ReadyForQuery:
			return true, failure
		}
	}
}

// millis rounds up, since 0 means no limit.
func millis(d time.Duration) []byte {
	return strconv.AppendInt(nil, min(int64((d+time.Millisecond-1)/time.Millisecond), math.MaxInt32), 10)
}
