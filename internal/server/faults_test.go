package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/weir/weir/internal/audit"
	"github.com/weir/weir/internal/testenv"
)

// crowd is a configuration with callers c0, c1 and so on, spread over the ten tenants.
func crowd(callers int) string {
	config := roles + "auth:\n  tokens:\n"
	for i := range callers {
		config += fmt.Sprintf("    - {token: token-c%d, id: c%d, role: analyst, attrs: {tenant: %d}}\n", i, i, i%10+1)
	}
	return config
}

var tenantMark = regexp.MustCompile(`of-tenant-\d+\.`)

// Run this with -race.
func TestTwoHundredCallersSeeOnlyTheirTenants(t *testing.T) {
	const sql = "SELECT DISTINCT note FROM orders"
	s := serve(t, crowd(200)+"limits: {timeout: 5m}\nserver: {client_timeout: 5m}")
	s.as("c0").do("PUT /v1/saved/notes", object("sql", sql, "share", []string{"analyst"})).is(200)
	var callers sync.WaitGroup
	for i := range 200 {
		callers.Go(func() {
			c, own := s.as(fmt.Sprint("c", i)), fmt.Sprintf("of-tenant-%d.", i%10+1)
			run := c.begin(notes)
			if i == 100 {
				_ = s.Reload(t.Context())
			}
			for _, got := range []reply{
				c.query(sql), c.mcpQuery(sql), c.do("POST /v1/query?format=csv", object("sql", sql)), c.do("POST /v1/saved/notes/run"),
				c.do("GET " + run + "/events"), c.do("GET " + run), c.query(sql), c.mcpQuery(sql),
			} {
				for _, mark := range tenantMark.FindAllString(got.is(200, own).text, -1) {
					if mark != own {
						t.Errorf("%s gave caller %d %s", got.what, i, mark)
					}
				}
			}
			s.as(fmt.Sprint("c", (i+1)%200)).do("GET " + run).is(404)
		})
	}
	callers.Wait()
	if n := len(s.audited(audit.Filter{})); n != 200*9 {
		t.Errorf("%d audit entries", n)
	}
}

func TestOneCallerCannotStarveTheRestAndMayVanish(t *testing.T) {
	s := serve(t, team+"limits: {timeout: 1h}")
	// Waiting for a lock keeps a connection as a slow query does, without the CPU.
	unlock := lockTable(t, s.database)
	greedy := s.as("ana")
	ctx, vanish := context.WithCancel(t.Context())
	greedy.ctx = ctx
	var calls sync.WaitGroup
	for i := range 16 {
		calls.Go(func() { []func(string) reply{greedy.query, greedy.mcpQuery}[i%2]("SELECT count(*) FROM orders") })
	}
	eventually(t, "sixteen calls run at once", func() bool { return s.busyOnDatabase() == "16" })

	s.as("bo").query("SELECT 1").is(200)
	if got := s.as("ana").query("SELECT 1").is(429, `"code":"busy"`); got.header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}

	vanish()
	calls.Wait()
	eventually(t, "nothing is left on the database", func() bool { return s.busyOnDatabase() == "0" })
	unlock()
	eventually(t, "the next call works", func() bool { return s.as("ana").query("SELECT count(*) FROM orders").status == 200 })
}

func lockTable(t *testing.T, database string) (unlock func()) {
	conn, err := pgx.Connect(t.Context(), database)
	must(t, err)
	_, err = conn.Exec(t.Context(), "BEGIN; LOCK orders")
	must(t, err)
	unlock = func() { _ = conn.Close(context.Background()) }
	t.Cleanup(unlock)
	return unlock
}

func TestTheLimiter(t *testing.T) {
	l := newLimiter(1, 4)
	held, err := l.acquire(t.Context(), "ana")
	must(t, err)
	ctx, leave := context.WithCancel(t.Context())
	leave()
	if _, err := l.acquire(ctx, "ana"); err == nil {
		t.Fatal("a second call ran")
	}
	for range queueDepth {
		_, err := l.join("ana", true)
		must(t, err)
	}
	if _, err := l.acquire(t.Context(), "ana"); !errors.Is(err, errCallerBusy) {
		t.Errorf("past the queue: %v", err)
	}
	other, err := l.acquire(t.Context(), "bo")
	must(t, err)
	if _, err := l.acquire(t.Context(), "cy"); !errors.Is(err, errServerBusy) {
		t.Errorf("past the server's limit: %v", err)
	}
	l.release(other)
	l.release(held)
	if l.calls != queueDepth || len(l.lanes) != 1 {
		t.Errorf("%d calls in %d lanes are left", l.calls, len(l.lanes))
	}
}

func (s *running) dial(request string) net.Conn {
	conn, err := net.Dial("tcp", s.Listener.Addr().String())
	must(s.t, err)
	s.t.Cleanup(func() { _ = conn.Close() })
	must(s.t, conn.SetDeadline(time.Now().Add(90*time.Second)))
	_, err = io.WriteString(conn, request)
	must(s.t, err)
	return conn
}

func (s *running) callsInProgress() int {
	l := s.site.Load().limiter
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.calls
}

const rawHead = "POST /v1/query HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer token-ana\r\n"

func TestSlowClientsAreCutOff(t *testing.T) {
	s := serve(t, team+"limits: {max_bytes: 50000000, timeout: 5m}\nserver: {client_timeout: 3s}")
	// A client that waits for a run is not a slow one.
	run := s.as("bo").begin(stalling)
	followed := make(chan reply)
	go func() { followed <- s.as("bo").do("GET " + run + "/events") }()
	defer func() {
		s.runner.cancel(strings.TrimPrefix(run, "/v1/runs/"))
		(<-followed).is(200, `"status":"canceled"`)
	}()

	for i, stopped := range []net.Conn{s.dial(rawHead), s.dial(rawHead + "Content-Length: 99\r\n\r\n{")} {
		if _, err := io.ReadAll(stopped); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("client %d stopped half way, and was kept", i)
		}
	}

	// Twenty megabytes are more than the sockets hold, and this client reads none.
	body := object("sql", "SELECT repeat('x', 1000000) || id FROM orders")
	s.dial(fmt.Sprintf("%sContent-Length: %d\r\n\r\n%s", rawHead, len(body), body))
	eventually(t, "the result is ready", func() bool { return len(s.audited(audit.Filter{Caller: "ana"})) > 0 })
	eventually(t, "the slow reader is dropped", func() bool { return s.callsInProgress() == 0 })
	if rows := s.audited(audit.Filter{Caller: "ana"})[0].Rows; rows != 20 {
		t.Errorf("the result had %d rows", rows)
	}
	eventually(t, "the next call works", func() bool { return s.as("ana").query("SELECT 1").status == 200 })
}

func TestOversizedInputIsRefused(t *testing.T) {
	s := serve(t, team)
	ana := s.as("ana")
	// A declared length is refused before any of the body is sent.
	for _, path := range []string{"/v1/query", "/mcp", "/v1/ask", "/v1/session"} {
		head := make([]byte, 12)
		_, err := io.ReadFull(s.dial(strings.Replace(rawHead, "/v1/query", path, 1)+"Content-Length: 9000000000\r\n\r\n"), head)
		if must(t, err); string(head) != "HTTP/1.1 413" {
			t.Errorf("%s: %s", path, head)
		}
	}
	for _, path := range []string{"/v1/query", "/mcp"} {
		r := ana.request("POST "+path, strings.Repeat(" ", maxBody+1))
		r.ContentLength = -1
		response, err := plainClient.Do(r)
		must(t, err)
		if _ = response.Body.Close(); response.StatusCode != http.StatusRequestEntityTooLarge {
			t.Errorf("%s in chunks: %s", path, response.Status)
		}
	}
	ana.with("X-Long", strings.Repeat("x", 70<<10)).do("GET /nothing").is(431)
	ana.ask(strings.Repeat("é", maxQuestion+1)).is(413)
	ana.query("SELECT 1" + strings.Repeat("+1", 100_000)).is(413)
	ana.do("POST /v1/query", `{"query":`, strings.Repeat("[", 500_000)).is(400)
	ana.do("PUT /v1/saved/big", object("sql", "SELECT 1", "description", strings.Repeat("x", maxItem))).is(413)
	ana.do("PUT /v1/saved/"+strings.Repeat("x", maxName+1), object("sql", "SELECT 1")).is(400)
	ana.query("SELECT 1").is(200)
}

func TestTheDatabaseRestarts(t *testing.T) {
	own := testenv.OwnPostgres(t)
	f := &fixture{t: t, dir: t.TempDir(), database: own.Database(t, shopSQL), logs: &logs{}}
	f.configure(team)
	s, err := f.serve()
	must(t, err)
	ana := s.as("ana")
	ana.query("SELECT 1").is(200)
	own.Stop()
	ana.query("SELECT 1").is(503, "unavailable", "!127.0.0.1")
	s.anonymous().do("GET /healthz").is(200)
	must(t, own.Start())
	ana.query("SELECT 1").is(200)
}
