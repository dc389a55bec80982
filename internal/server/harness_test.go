package server

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/postgres"
	"github.com/weir/weir/internal/audit"
	"github.com/weir/weir/internal/store"
	"github.com/weir/weir/internal/testenv"
	"github.com/weir/weir/model"
	"github.com/weir/weir/model/modeltest"
)

// Ten tenants with twenty orders each. Every note names its tenant, so a leak shows in any reply.
const shopSQL = `CREATE TABLE orders (id int PRIMARY KEY, tenant_id int NOT NULL, status text, total numeric(10,2), note text, secret text);
INSERT INTO orders SELECT n, n % 10 + 1, CASE WHEN n <= 50 THEN 'paid' ELSE 'open' END, n, 'of-tenant-' || (n % 10 + 1) || '.', 'hidden-value'
FROM generate_series(1, 200) n`

const roles = `
roles:
  analyst:
    orders: {read: tenant_id = caller.tenant, hide: [secret]}
  support:
    orders: {read: tenant_id = caller.tenant, hide: [secret, total]}
`

// In team, the token of a caller is "token-" and their id.
const team = roles + `
auth:
  tokens:
    - {token: token-ana, id: ana, role: analyst, attrs: {tenant: 1}}
    - {token: token-bo, id: bo, role: analyst, attrs: {tenant: 2}}
    - {token: token-cy, id: cy, role: support, attrs: {tenant: 1}}
`

// slowSQL would run for hours.
const slowSQL = `SELECT count(*) FROM orders a, orders b, orders c, orders d, orders e, orders f, orders g, orders h, orders i, orders j`

// scripted runs the SQL that follows "run:" in the question. Then it answers, or stalls if the question says so.
var scripted = modeltest.Step(func(ctx context.Context, req model.Request) (model.Reply, error) {
	var question string
	for _, m := range req.Messages {
		if m.Role == model.User && strings.Contains(m.Text, "run:") {
			question = m.Text
		}
	}
	_, sql, _ := strings.Cut(question, "run:")
	sql, _, _ = strings.Cut(sql, "\n")
	switch {
	case len(req.Messages[len(req.Messages)-1].Results) == 0:
		return modeltest.Use(modeltest.SQL(sql))(ctx, req)
	case strings.Contains(question, "stall"):
		return modeltest.Hang()(ctx, req)
	}
	return modeltest.Say("Here they are.")(ctx, req)
})

const (
	notes    = "run:SELECT DISTINCT note FROM orders"
	stalling = "stall " + notes
)

// logs collects what a server logs.
type logs struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *logs) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logs) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// fixture is a configuration file over a shop in PostgreSQL, and a server that may be running on it.
type fixture struct {
	t        testing.TB
	dir      string
	database string
	url      string
	logs     *logs
}

func newFixture(t testing.TB, config string) *fixture {
	f := &fixture{t: t, dir: t.TempDir(), database: testenv.Postgres(t, shopSQL), logs: &logs{}}
	f.configure(config)
	return f
}

func (f *fixture) configPath() string { return filepath.Join(f.dir, "weir.yaml") }

func (f *fixture) configure(config string) {
	must(f.t, os.WriteFile(f.configPath(), fmt.Appendf(nil, "databases: {shop: {url: %q}}\n%s", f.database, config), 0o600))
}

// running is a server in this process.
type running struct {
	*fixture
	*Server
	stop func()
}

func serve(t testing.TB, config string, adjust ...func(*Options)) *running {
	t.Helper()
	s, err := newFixture(t, config).serve(adjust...)
	must(t, err)
	return s
}

func (f *fixture) serve(adjust ...func(*Options)) (*running, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(f.t, err)
	state, err := store.Open(f.t.Context(), filepath.Join(f.dir, "weir.db"))
	must(f.t, err)
	f.t.Cleanup(func() { _, _ = listener.Close(), state.Close() })
	options := Options{Listener: listener, Store: state, Logger: slog.New(slog.NewJSONHandler(f.logs, nil)), Load: f.loader(scripted)}
	for _, change := range adjust {
		change(&options)
	}
	s, err := New(f.t.Context(), options)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- s.Serve(ctx, nil) }()
	stop := sync.OnceFunc(func() {
		plainClient.CloseIdleConnections()
		cancel()
		must(f.t, <-done)
	})
	f.t.Cleanup(stop)
	f.url = "http://" + listener.Addr().String()
	return &running{f, s, stop}, nil
}

func (f *fixture) loader(m model.Model) func(context.Context, func(context.Context, weir.Event)) (Backend, error) {
	return func(ctx context.Context, onQuery func(context.Context, weir.Event)) (Backend, error) {
		config, err := weir.LoadConfig(f.configPath())
		if err != nil {
			return Backend{}, err
		}
		e, err := postgres.Open(config.Databases["shop"].URL, "")
		if err != nil {
			return Backend{}, err
		}
		g, err := weir.New(ctx, weir.Options{Config: *config, Engines: map[string]engine.Engine{"shop": e}, OnQuery: onQuery})
		if err != nil {
			_ = e.Close()
			return Backend{}, err
		}
		return Backend{Gateway: g, Model: m, Close: g.Close}, nil
	}
}

func (s *running) reload(config string) {
	s.t.Helper()
	s.configure(config)
	must(s.t, s.Reload(s.t.Context()))
}

func (s *running) audited(filter audit.Filter) (entries []audit.Entry) {
	must(s.t, s.audit.Flush(s.t.Context()))
	for e, err := range audit.Read(s.t.Context(), s.Store, filter) {
		must(s.t, err)
		entries = append(entries, e)
	}
	return entries
}

// busyOnDatabase counts the slow queries that the database is running.
func (f *fixture) busyOnDatabase() string {
	return testenv.Psql(f.t, f.database, `SELECT count(*) FROM pg_stat_activity
		WHERE datname = current_database() AND application_name = 'weir' AND backend_type = 'client backend' AND state = 'active' AND query ILIKE '%count(%'`)
}

var plainClient = &http.Client{
	Transport:     &http.Transport{MaxIdleConnsPerHost: 256},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// client calls a server, and holds every reply against openapi.json.
type client struct {
	t      testing.TB
	ctx    context.Context
	url    string
	web    *http.Client
	header map[string]string
}

func (f *fixture) anonymous() client {
	return client{t: f.t, ctx: f.t.Context(), url: f.url, web: plainClient}
}

func (f *fixture) as(id string) client { return f.anonymous().bearing("token-" + id) }

func (c client) bearing(token string) client { return c.with("Authorization", "Bearer "+token) }

func (c client) with(name, value string) client {
	header := map[string]string{name: value}
	for k, v := range c.header {
		if k != name {
			header[k] = v
		}
	}
	c.header = header
	return c
}

type reply struct {
	t      testing.TB
	what   string
	status int
	header http.Header
	text   string
}

var spec = sync.OnceValues(func() (*openapi3.T, routers.Router) {
	doc, err := openapi3.NewLoader().LoadFromData(openAPI)
	if err != nil {
		panic(err)
	}
	router, err := legacy.NewRouter(doc) // validates the document
	if err != nil {
		panic(err)
	}
	openapi3filter.RegisterBodyDecoder("text/event-stream", openapi3filter.PlainBodyDecoder)
	openapi3filter.RegisterBodyDecoder("text/csv", openapi3filter.PlainBodyDecoder)
	return doc, router
})

// request makes a request from a line such as "GET /v1/tables".
func (c client) request(line, body string) *http.Request {
	method, path, _ := strings.Cut(line, " ")
	r, err := http.NewRequestWithContext(c.ctx, method, c.url+path, strings.NewReader(body))
	if err != nil {
		panic(err)
	}
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", "application/json, text/event-stream")
	for name, value := range c.header {
		if r.Header.Set(name, value); name == "Host" {
			r.Host = value
		}
	}
	return r
}

// do may be called from any goroutine. A request that fails gives status 0.
func (c client) do(line string, body ...string) reply {
	c.t.Helper()
	r := c.request(line, strings.Join(body, ""))
	response, err := c.web.Do(r)
	if err != nil {
		return reply{t: c.t, what: line, text: err.Error()}
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return reply{t: c.t, what: line, text: err.Error()}
	}
	_, router := spec()
	if route, _, err := router.FindRoute(r); err == nil && (r.URL.Path != "/mcp" || response.StatusCode == http.StatusOK) {
		input := &openapi3filter.ResponseValidationInput{
			RequestValidationInput: &openapi3filter.RequestValidationInput{Request: r, Route: route},
			Status:                 response.StatusCode, Header: response.Header,
		}
		if err := openapi3filter.ValidateResponse(c.ctx, input.SetBodyBytes(text)); err != nil && response.Header.Get("Content-Type") != "text/plain; charset=utf-8" {
			c.t.Errorf("%s does not fit openapi.json: %.400v\n%.400s", line, err, text)
		}
	}
	return reply{c.t, line, response.StatusCode, response.Header, string(text)}
}

func object(pairs ...any) string {
	m := map[string]any{}
	for i := 0; i < len(pairs); i += 2 {
		m[pairs[i].(string)] = pairs[i+1]
	}
	text, _ := json.Marshal(m)
	return string(text)
}

func (c client) query(sql string) reply {
	c.t.Helper()
	return c.do("POST /v1/query", object("sql", sql))
}

func (c client) mcpQuery(sql string) reply {
	c.t.Helper()
	return c.do("POST /mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"query","arguments":`, object("sql", sql), `}}`)
}

// begin starts a question and gives its run's path.
func (c client) begin(question string) string {
	c.t.Helper()
	return "/v1/runs/" + c.do("POST /v1/ask", object("question", question)).is(202).field("id")
}

func (c client) ask(question string) reply {
	c.t.Helper()
	return c.do("POST /v1/ask", object("question", question, "wait", true))
}

// is checks the status, and that the body holds each text; one that starts with ! must be absent.
func (r reply) is(status int, texts ...string) reply {
	r.t.Helper()
	if r.status != status {
		r.t.Errorf("%.80s: status %d, want %d: %.600s", r.what, r.status, status, r.text)
		return r
	}
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(r.text, text) == absent {
			r.t.Errorf("%.80s: holding %q should be %t: %.900s", r.what, text, !absent, r.text)
		}
	}
	return r
}

func (r reply) field(name string) string {
	var fields map[string]any
	_ = json.Unmarshal([]byte(r.text), &fields)
	text, _ := fields[name].(string)
	return text
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually allows far more time than a busy machine needs.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never true: %s", what)
		}
	}
}

func (c client) await(run, status string) reply {
	c.t.Helper()
	eventually(c.t, run+" is "+status, func() bool { return c.do("GET "+run).field("status") == status })
	return c.do("GET " + run)
}
