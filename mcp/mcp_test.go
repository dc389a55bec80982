package mcp_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/postgres"
	"github.com/weir/weir/internal/testenv"
	"github.com/weir/weir/mcp"
)

const endless = "SELECT count(*) FROM orders a, orders b, orders c, orders d, orders e, orders f, orders g, orders h"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func shop(t testing.TB) (*weir.Gateway, string) {
	url := testenv.Postgres(t, `CREATE TABLE orders (id int PRIMARY KEY, tenant_id int, note text);
		INSERT INTO orders SELECT i, 1 + i % 2, '"é' FROM generate_series(1, 101) i`)
	const rule = "tenant_id = caller.tenant"
	g := must(weir.New(t.Context(), weir.Options{
		Config:  weir.Config{Roles: map[string]weir.Role{"analyst": {"orders": {Read: rule, Update: rule}}}, Limits: weir.Limits{Timeout: 10 * time.Minute}},
		Engines: map[string]engine.Engine{"shop": must(postgres.Open(url, ""))},
	}))
	t.Cleanup(func() { _ = g.Close() })
	return g, url
}

func tenant(id string) weir.Caller {
	return weir.Caller{ID: id, Role: "analyst", Attrs: map[string]any{"tenant": id}}
}

// identify takes the tenant from the URL, as no real server should.
func identify(r *http.Request) (weir.Caller, error) {
	if id := r.URL.Query().Get("tenant"); id != "" {
		return tenant(id), nil
	}
	return weir.Caller{}, errors.New("no tenant")
}

func serveHTTP(t testing.TB, g *weir.Gateway, options ...mcp.Option) string {
	server := httptest.NewServer(mcp.Handler(func() *weir.Gateway { return g }, identify, options...))
	t.Cleanup(server.Close)
	return server.URL
}

func servePipes(t testing.TB, g *weir.Gateway, options ...mcp.Option) (io.ReadCloser, io.WriteCloser) {
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	go func() {
		_ = serverOut.CloseWithError(mcp.Serve(t.Context(), g, tenant("1"), serverIn, serverOut, options...))
	}()
	return clientIn, clientOut
}

// eachClient connects the SDK's client as tenant 1, over both transports, in an old and the current revision.
func eachClient(t *testing.T, g *weir.Gateway, client *sdk.ClientOptions, options []mcp.Option, test func(*testing.T, *sdk.ClientSession)) {
	for _, version := range []string{"2025-06-18", "2026-07-28"} {
		for _, name := range []string{"stdio", "http"} {
			t.Run(name+" "+version, func(t *testing.T) {
				var transport sdk.Transport = &sdk.StreamableClientTransport{Endpoint: serveHTTP(t, g, options...) + "?tenant=1"}
				if name == "stdio" {
					r, w := servePipes(t, g, options...)
					transport = &sdk.IOTransport{Reader: r, Writer: w}
				}
				session := must(sdk.NewClient(&sdk.Implementation{Name: "test"}, client).Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: version}))
				defer session.Close()
				if got := session.InitializeResult().ProtocolVersion; got != version {
					t.Fatal(got)
				}
				test(t, session)
			})
		}
	}
}

func callTool(ctx context.Context, s *sdk.ClientSession, name, args string) string {
	result, err := s.CallTool(ctx, &sdk.CallToolParams{Name: name, Arguments: json.RawMessage(args)})
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(result.IsError, " ", result.Content[0].(*sdk.TextContent).Text)
}

func TestTools(t *testing.T) {
	g, _ := shop(t)
	eachClient(t, g, nil, nil, func(t *testing.T, s *sdk.ClientSession) {
		list := must(s.ListTools(t.Context(), nil))
		if size := len(must(json.Marshal(list))); len(list.Tools) != 3 || size >= 4000 || list.CacheScope == "public" {
			t.Errorf("%d tools in %d bytes, cache scope %q", len(list.Tools), size, list.CacheScope)
		}
		for _, c := range [][3]string{
			{"query", `{"sql":"SELECT count(*), min(note), 9007199254740993 FROM orders"}`, `false {"columns"`},
			{"query", `{"sql":"SELECT count(*), min(note), 9007199254740993 FROM orders"}`, `"rows":[[50,"\"é","9007199254740993"]]`},
			{"query", `{"sql":"DELETE FROM orders"}`, `true {"error":{"code":"not_read_only"`},
			{"find_tables", `{"text":"order"}`, `false {"tables":[{"name":"orders"`},
			{"describe_tables", `{"tables":["nope"]}`, `true {"error":{"code":"unknown_table"`},
			{"write", `{}`, "unknown tool"},
		} {
			if got := callTool(t.Context(), s, c[0], c[1]); !strings.Contains(got, c[2]) {
				t.Errorf("%s %s: %s", c[0], c[1], got)
			}
		}
	})
}

func awaitRunning(t *testing.T, url, want string) {
	t.Helper()
	const sql = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'weir' AND state = 'active' AND backend_type = 'client backend'"
	for deadline := time.Now().Add(time.Minute); testenv.Psql(t, url, sql) != want; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("want %s running queries", want)
		}
	}
}

func TestCancellingStopsTheQuery(t *testing.T) {
	g, url := shop(t)
	eachClient(t, g, nil, nil, func(t *testing.T, s *sdk.ClientSession) {
		ctx, cancel := context.WithCancel(t.Context())
		go callTool(ctx, s, "query", `{"sql":"`+endless+`"}`)
		awaitRunning(t, url, "1")
		cancel()
		awaitRunning(t, url, "0")
		if got := callTool(t.Context(), s, "query", `{"sql":"SELECT 1"}`); !strings.Contains(got, "[[1]]") {
			t.Error(got)
		}
	})
}

func queryMessage(sql string) string {
	return `{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"query","arguments":{"sql":"` + sql + `"}}}`
}

func post(url, body string, headers ...string) string {
	r := must(http.NewRequest("POST", url, strings.NewReader(body)))
	r.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	for i := 0; i < len(headers); i += 2 {
		if r.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			r.Host = headers[i+1]
		}
	}
	response := must(http.DefaultClient.Do(r))
	defer response.Body.Close()
	return fmt.Sprintf("%d %s", response.StatusCode, must(io.ReadAll(response.Body)))
}

func TestAnOldHTTPClientCancelsByNotification(t *testing.T) {
	g, url := shop(t)
	address, reply := serveHTTP(t, g), make(chan string)
	go func() { reply <- post(address+"?tenant=1", queryMessage(endless), "Mcp-Session-Id", "s") }()
	awaitRunning(t, url, "1")
	const cancel = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}`
	post(address+"?tenant=2", cancel, "Mcp-Session-Id", "s")
	post(address+"?tenant=1", cancel, "Mcp-Session-Id", "other")
	awaitRunning(t, url, "1")
	post(address+"?tenant=1", cancel, "Mcp-Session-Id", "s")
	if got := <-reply; !strings.Contains(got, "canceled") {
		t.Error(got)
	}
}

func TestHTTPKeepsCallersApartAndStrangersOut(t *testing.T) {
	g, _ := shop(t)
	address, count := serveHTTP(t, g), queryMessage("SELECT count(*) FROM orders")
	var wg sync.WaitGroup
	for i := range 40 {
		wg.Go(func() {
			if got := post(fmt.Sprint(address, "?tenant=", 1+i%2), count); !strings.Contains(got, fmt.Sprintf("[[%d]]", 50+i%2)) {
				t.Error(got)
			}
		})
	}
	wg.Wait()
	known := address + "?tenant=1"
	for _, c := range [][2]string{
		{post(address, count), "401"},
		{post(known, count, "Origin", "https://other.example"), "403"},
		{post(known, count, "Origin", "http://other.example", "Host", "other.example"), "403"},
		{post(serveHTTP(t, g, mcp.Hosts("other.example"))+"?tenant=1", count, "Host", "other.example"), "200"},
		{post(known, count, "Content-Type", "text/plain"), "415"},
		{post(known, count, "Mcp-Protocol-Version", "2020-01-01"), "400"},
		{post(known, "{"), "400"},
	} {
		if !strings.HasPrefix(c[0], c[1]) {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestStdioOutlivesBadLines(t *testing.T) {
	g, _ := shop(t)
	r, w := servePipes(t, g)
	replies := bufio.NewScanner(r)
	for _, c := range [][2]string{
		// A client that gave up on this probe goes on in the old way.
		{`{"jsonrpc":"2.0","id":0,"method":"server/discover","params":{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{},"io.modelcontextprotocol/clientInfo":{"name":"t","version":"1"}}}}`, `"2026-07-28"`},
		{`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2024-11-05","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`, `"protocolVersion":"2024-11-05"`},
		{"not json", "-32700"},
		{strings.Repeat("x", 5<<20), "-32600"},
		{`{"jsonrpc":"2.0","id":"a","method":"nope"}`, "-32601"},
		{"\n" + queryMessage("SELECT 41 + 1") + "\r", "[[42]]"},
	} {
		must(io.WriteString(w, c[0]+"\n"))
		if !replies.Scan() || !json.Valid(replies.Bytes()) || !strings.Contains(replies.Text(), c[1]) {
			t.Errorf("%.50s: %s", c[0], replies.Text())
		}
	}
	if _ = w.Close(); replies.Scan() || replies.Err() != nil {
		t.Error(replies.Text(), replies.Err())
	}
}
