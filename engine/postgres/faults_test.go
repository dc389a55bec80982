package postgres

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/testenv"
)

const (
	endless   = "SELECT generate_series(1, 100000000000)"
	hourLong  = "SELECT count(*) FROM (" + endless + ") x"
	stillBusy = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid() AND state <> 'idle'"
)

func eventually(t *testing.T, url, sql, want string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); testenv.Psql(t, url, sql) != want; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never %s: %s", want, sql)
		}
	}
}

// recovered checks that nothing is left running, and that the next call works.
func recovered(t *testing.T, e *Engine, url string) {
	t.Helper()
	eventually(t, url, stillBusy, "0")
	expect(t, e, statement("SELECT 1", core.Int4), "[1]")
}

func within(timeout time.Duration, st *engine.Statement) *engine.Statement {
	st.Timeout = timeout
	return st
}

func TestAReadIsOneRoundTrip(t *testing.T) {
	proxy := testenv.NewProxy(t, testenv.Postgres(t))
	e := open(t, proxy.URL)
	expect(t, e, statement("SELECT 0", core.Int4), "[0]")
	proxy.Turns.Store(0)
	for _, n := range []string{"1", "1", "2"} {
		expect(t, e, statement("SELECT "+n, core.Int4), "["+n+"]")
	}
	if n := proxy.Turns.Load(); n != 3 {
		t.Errorf("3 reads took %d round trips", n)
	}
}

// endings are the ways in which a long query ends early.
func endings(t *testing.T, e *Engine, url string) {
	recovered(t, e, url) // so that connecting is not on the clock
	_, err := run(t.Context(), e, within(100*time.Millisecond, statement(hourLong, core.Int8)))
	expectCode(t, err, core.Timeout)
	recovered(t, e, url)

	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := run(ctx, e, within(time.Hour, statement(hourLong, core.Int8)))
		ended <- err
	}()
	eventually(t, url, stillBusy, "1")
	cancel()
	expectCode(t, <-ended, core.Canceled)
	recovered(t, e, url)

	enough := errors.New("enough")
	if err := e.Query(t.Context(), within(time.Hour, statement(endless, core.Int8)), func([]any) error { return enough }); !errors.Is(err, enough) {
		t.Error(err)
	}
	recovered(t, e, url)

	// A reader that is stuck does not hold the server once its caller has left.
	ctx, cancel = context.WithCancel(t.Context())
	err = e.Query(ctx, within(time.Hour, statement(endless, core.Int8)), func(row []any) error {
		if row[0] == int64(1) {
			cancel()
			eventually(t, url, stillBusy, "0")
		}
		return nil
	})
	cancel()
	expectCode(t, err, core.Canceled)
	recovered(t, e, url)
}

func TestALongQueryLeavesNothingRunning(t *testing.T) {
	url := testenv.Postgres(t)
	endings(t, open(t, url), url)
}

func TestAnEnormousCellIsNotBuffered(t *testing.T) {
	url := testenv.Postgres(t)
	e := open(t, url)
	for _, sql := range []string{
		"SELECT repeat(repeat('x', 1000), 100000)", "SELECT repeat('x', 600000), repeat('x', 600000)", "SELECT array_fill(1e100000, ARRAY[2000])",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := run(t.Context(), e, statement(sql))
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, engine.ErrRowTooLarge) || used > 30<<20 {
			t.Errorf("%s: %v, after allocating %d bytes", sql, err, used)
		}
		recovered(t, e, url)
	}
}

func TestALockIsNotWaitedFor(t *testing.T) {
	url := testenv.Postgres(t, "CREATE TABLE t (n int)")
	holder, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = holder.Close(t.Context()) }()
	if _, err := holder.Exec(t.Context(), "BEGIN; LOCK t"); err != nil {
		t.Fatal(err)
	}
	e := open(t, url)
	expect(t, e, statement("SELECT 1", core.Int4), "[1]")
	_, err = run(t.Context(), e, within(3*time.Second, statement("SELECT n FROM t", core.Int4)))
	if code := core.AsError(err).Code; code != core.Busy && code != core.Timeout { // a starved server may notice both at once
		t.Error(err)
	}
}

func TestRestart(t *testing.T) {
	server := testenv.OwnPostgres(t)
	url := server.Database(t)
	e := open(t, url)
	var wg sync.WaitGroup
	for range 5 {
		wg.Go(func() { expect(t, e, statement("SELECT 1 FROM pg_sleep(0.2)", core.Int4), "[1]") })
	}
	wg.Wait()
	server.Stop()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	recovered(t, e, url) // though every pooled connection is dead

	server.Stop()
	_, err := run(t.Context(), e, statement("SELECT 1", core.Int4))
	expectCode(t, err, core.Unavailable)
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	recovered(t, e, url)
}

func TestABrokenNetwork(t *testing.T) {
	url := testenv.Postgres(t)
	proxy := testenv.NewProxy(t, url)
	e := open(t, proxy.URL)
	recovered(t, e, url)

	proxy.DropAfter.Store(1) // before any row, so the read is tried again
	expect(t, e, statement("SELECT 2", core.Int4), "[2]")

	proxy.DropAfter.Store(200_000)
	rows, err := run(t.Context(), e, statement(endless, core.Int8))
	if expectCode(t, err, core.Unavailable); strings.Count(rows, "[1]") != 1 {
		t.Errorf("the first row came %d times", strings.Count(rows, "[1]"))
	}
	recovered(t, e, url)

	proxy.Hang.Store(true)
	_, err = run(t.Context(), e, within(10*time.Millisecond, statement("SELECT 1", core.Int4)))
	expectCode(t, err, core.Timeout)
	proxy.Hang.Store(false)
	recovered(t, e, url)
}

func TestPgBouncerInTransactionMode(t *testing.T) {
	direct := testenv.Postgres(t)
	pooled := pgbouncer(t, direct)
	e := open(t, pooled)
	var wg sync.WaitGroup
	for _, zone := range []string{"Asia/Tokyo", "America/Lima", "UTC", "Europe/Oslo"} {
		wg.Go(func() {
			st := statement("SELECT $1::text, current_setting('TimeZone')", core.Text, core.Text)
			st.Timezone, st.Params = zone, []emit.Param{{Text: zone}}
			for range 25 {
				expect(t, e, st, fmt.Sprintf("[%q,%[1]q]", zone))
				_, err := run(t.Context(), e, statement("SELECT 1/0", core.Int4))
				expectCode(t, err, core.DataError)
			}
		})
	}
	wg.Wait()
	const left = "SELECT current_setting('statement_timeout'), current_setting('TimeZone'), current_setting('transaction_read_only'), count(*) FROM pg_prepared_statements"
	if got := testenv.Psql(t, pooled, left); got != "0|UTC|off|0" {
		t.Errorf("left on the server's connection: %s", got)
	}
	if _, err := e.Catalog(t.Context()); err != nil {
		t.Error(err)
	}
	endings(t, e, direct)
}

// pgbouncer shares one server connection among all clients.
func pgbouncer(t *testing.T, direct string) string {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	program := testenv.Tool(t, "pgbouncer")
	u, err := url.Parse(direct)
	must(err)
	dir, err := testenv.ServerDir()
	must(err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	port, err := testenv.FreePort()
	must(err)
	must(os.WriteFile(filepath.Join(dir, "ini"), fmt.Appendf(nil, "[databases]\n* = host=127.0.0.1 port=%s user=postgres\n[pgbouncer]\n"+
		"listen_addr = 127.0.0.1\nlisten_port = %d\nunix_socket_dir =\nauth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n", u.Port(), port), 0o644))
	daemon, err := testenv.StartDaemon(dir, "KILL", program, "ini")
	must(err)
	t.Cleanup(daemon.Stop)
	must(daemon.Await(func() bool { return testenv.Listening(port) }))
	u.Host = fmt.Sprint("127.0.0.1:", port)
	return u.String()
}
