package server

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/weir/weir/internal/audit"
	"github.com/weir/weir/internal/testenv"
)

// Every reply in every test is held against the document too; see client.do.
func TestOpenAPIListsExactlyTheRoutes(t *testing.T) {
	s := serve(t, team, func(o *Options) { o.Demo = &Demo{} })
	doc, _ := spec()
	var documented, served []string
	for path, item := range doc.Paths.Map() {
		for method, operation := range item.Operations() {
			documented = append(documented, fmt.Sprint(method, " ", path, " public=", operation.Security != nil))
		}
	}
	for _, route := range s.routes() {
		line := route.pattern
		if line == "/mcp" {
			line = "POST /mcp"
		}
		served = append(served, fmt.Sprint(line, " public=", route.guard == public))
		if route.guard != public {
			line = strings.NewReplacer("{", "", "}", "").Replace(line)
			s.anonymous().do(line).is(401, "unauthenticated")
			s.anonymous().bearing("wrong").do(line).is(401)
		}
	}
	slices.Sort(documented)
	if slices.Sort(served); !slices.Equal(documented, served) {
		t.Errorf("documented:\n%s\nserved:\n%s", strings.Join(documented, "\n"), strings.Join(served, "\n"))
	}
}

func TestQueries(t *testing.T) {
	s := serve(t, team+"limits: {max_rows: 5}\nmetrics: {revenue: {table: orders, sql: sum(total)}}")
	ana, cy := s.as("ana"), s.as("cy")
	ana.query("SELECT count(*) FROM orders").is(200, `{"columns":[{"name":"count","type":"integer"}],"rows":[[20]],"truncated":false}`)
	ana.query("SELECT secret FROM orders").is(400, `"code":"unknown_column"`, `"line":1`)
	ana.query("DELETE FROM orders").is(400, "not_read_only")
	ana.query("SELECT note::int FROM orders").is(422, "data_error", "!of-tenant")
	ana.do("POST /v1/query", `{"sql":"SELECT param('n')::bigint","params":{"n":9007199254740995}}`).is(200, `"9007199254740995"`)
	if ran := s.audited(audit.Filter{Last: 1}); ran[0].Params != `{"n":9007199254740995}` {
		t.Errorf("audited: %s", ran[0].Params)
	}
	ana.do("POST /v1/query", `{"query":{"from":"orders","select":{"n":{"count":true}},"where":{"total":{"gte":{"param":"least"}}}},"params":{"least":150.5}}`).is(200, "[[5]]")
	ana.do("POST /v1/query", `{"sql":"SELECT param('n')::numeric","params":{"n":0.10000000000000000001}}`).is(200, `"0.10000000000000000001"`)
	ana.do("POST /v1/query", "\uFEFF", `{"sql":"SELECT 1"}`).is(200)
	ana.do("POST /v1/query", `{"sql":"SELECT 1","role":"admin"}`).is(400, "invalid_request")
	ana.do("POST /v1/query", `{"sql":`).is(400, "invalid_request")

	ana.do("POST /v1/validate", object("sql", "SELECT id AS n FROM orders")).is(200, `{"columns":[{"name":"n","type":"integer"}]}`)
	cy.do("POST /v1/validate", object("sql", "SELECT total FROM orders")).is(400, "unknown_column")
	ana.do("GET /v1/tables").is(200, `"total"`, `"revenue"`, "!secret")
	cy.do("GET /v1/tables").is(200, `"note"`, "!total", "!revenue")

	csv := ana.do("POST /v1/query?format=csv", object("sql", "SELECT '=1+' || id AS f, -id AS n FROM orders ORDER BY id")).is(200, "f,n\n'=1+10,-10\n")
	if csv.header.Get("Weir-Truncated") != "true" {
		t.Error("a cut CSV does not say so")
	}
	ana.do("POST /v1/query?format=xml", object("sql", "SELECT 1")).is(400)
}

type bearing string

func (token bearing) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return plainClient.Transport.RoundTrip(r)
}

func TestARealMCPClient(t *testing.T) {
	s := serve(t, team)
	for id, want := range map[string]string{"ana": "of-tenant-1.", "bo": "of-tenant-2."} {
		transport := &sdk.StreamableClientTransport{Endpoint: s.url + "/mcp", HTTPClient: &http.Client{Transport: bearing("token-" + id)}}
		session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
		must(t, err)
		tools, err := session.ListTools(t.Context(), nil)
		must(t, err)
		if len(tools.Tools) == 0 || tools.CacheScope == "public" {
			t.Errorf("%d tools, cached as %q", len(tools.Tools), tools.CacheScope)
		}
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "query", Arguments: map[string]any{"sql": "SELECT DISTINCT note FROM orders"}})
		must(t, err)
		if text := result.Content[0].(*sdk.TextContent).Text; !strings.Contains(text, `[["`+want+`"]]`) {
			t.Errorf("%s got %s", id, text)
		}
		must(t, session.Close())
	}
	if cache := s.as("ana").mcpQuery("SELECT 1").is(200).header.Get("Cache-Control"); cache != "no-store" {
		t.Errorf("Cache-Control: %s", cache)
	}
}

func TestSavedQueriesRunAsTheirViewer(t *testing.T) {
	s := serve(t, team)
	ana, bo, cy := s.as("ana"), s.as("bo"), s.as("cy")
	const path = "/v1/saved/by%20status"
	saved := `{"sql":"SELECT note, count(*) AS n, sum(total) FROM orders WHERE status = param('status') GROUP BY note",
		"params":{"status":"paid"},"chart":{"type":"bar","x":"note","y":["n"]}`
	ana.do("PUT "+path, saved, `}`).is(200, `"columns":[{"name":"note","type":"text"},{"name":"n","type":"integer"},{"name":"sum","type":"decimal"}]`)
	if ran := s.audited(audit.Filter{}); len(ran) > 0 {
		t.Errorf("saving ran %v", ran)
	}
	ana.do("POST "+path+"/run").is(200, `[["of-tenant-1.",5,"150.00"]]`)
	ana.do("POST "+path+"/run?format=csv", `{"params":{"status":"open"}}`).is(200, "of-tenant-1.,15,1950.00")
	if ran := s.audited(audit.Filter{Last: 1}); ran[0].Params != `{"status":"open"}` {
		t.Errorf("audited: %+v", ran)
	}
	ana.do("POST "+path+"/run", `{"params":{"state":"open"}}`).is(400, "no parameter")
	for _, line := range []string{"GET " + path, "GET " + path + "?owner=ana", "POST " + path + "/run", "DELETE " + path} {
		bo.do(line).is(404)
	}

	ana.do("PUT "+path, saved, `,"share":["analyst","support"]}`).is(200)
	bo.do("GET /v1/saved").is(200, `"owner":"ana","mine":false`, "!author", "!tenant")
	bo.do("GET "+path).is(200, `"columns"`, "!author")
	bo.do("POST "+path+"/run").is(200, `[["of-tenant-2.",5,"105.00"]]`)
	bo.do("DELETE " + path).is(404)
	cy.do("GET "+path).is(200, `"code":"unknown_column"`, `!"columns"`)
	cy.do("POST "+path+"/run").is(400, "unknown_column")

	ana.do("PUT /v1/dashboards/Sales", `{"tiles":[{"saved":"by status","params":{"status":"open"}}],"share":["analyst"]}`).is(200)
	bo.do("GET /v1/dashboards").is(200, `"saved":"by status","owner":"ana"`)
	cy.do("GET /v1/dashboards/Sales").is(404)
	bo.do("PUT /v1/dashboards/Sales", `{"tiles":[{"saved":"nothing"}]}`).is(404)
	bo.do("PUT /v1/dashboards/Sales", `{}`).is(200, `"tiles":[]`)
	bo.do("GET /v1/dashboards/Sales").is(200, `"mine":true`)
	bo.do("DELETE /v1/dashboards/Sales").is(204)

	for body, want := range map[string]string{
		`{"sql":"SELECT secret FROM orders"}`:                              "unknown_column",
		`{"sql":"SELECT param('x')"}`:                                      `\"x\"`,
		`{"sql":"SELECT 1","share":["nobody"]}`:                            "no role",
		`{"sql":"SELECT 1 AS n","chart":{"type":"bar","x":"n","y":["m"]}}`: "the chart draws",
		`{"sql":"SELECT 1","author":{"id":"bo"}}`:                          "no field",
	} {
		ana.do("PUT /v1/saved/bad", body).is(400, want)
	}
	ana.do("PUT /v1/saved/a%00b", `{"sql":"SELECT 1"}`).is(400)

	ana.do("DELETE " + path).is(204)
	bo.do("GET /v1/saved").is(200, `{"saved":[]}`)
}

func TestTheSchemaChangesUnderARunningServer(t *testing.T) {
	s := serve(t, team)
	ana := s.as("ana")
	ana.do("PUT /v1/saved/statuses", object("sql", "SELECT DISTINCT status FROM orders", "share", []string{"support"})).is(200)
	ana.do("PUT /v1/saved/ids", object("sql", "SELECT id FROM orders")).is(200)
	testenv.Psql(t, s.database, "ALTER TABLE orders RENAME status TO state")

	eventually(t, "the old name is refused", func() bool { return ana.do("POST /v1/saved/statuses/run").status == 400 })
	eventually(t, "the new name works", func() bool { return ana.query("SELECT state FROM orders").status == 200 })
	ana.do("GET /v1/saved/statuses").is(200, "unknown_column")
	broken, count, err := CheckSaved(t.Context(), s.Store, s.site.Load().Gateway)
	must(t, err)
	if count != 2 || len(broken) != 2 || broken[0].Name != "statuses" || broken[1].Role != "support" {
		t.Errorf("of %d: %v", count, broken)
	}
}

func TestAuditLogsAndMetrics(t *testing.T) {
	s := serve(t, team+"server: {log_requests: true}")
	ana := s.as("ana")
	ana.query("SELECT id FROM orders WHERE note <> 'marker'").is(200)
	ana.mcpQuery("SELECT secret FROM orders").is(200, `"isError":true`)
	ana.query("SELECT (note || 'marker')::int FROM orders").is(422)
	run := s.as("bo").ask("marker " + notes).is(200).field("id")

	var got []string
	for _, e := range s.audited(audit.Filter{}) {
		got = append(got, fmt.Sprintf("%s %s %v %.13s rows=%d %s sql=%t run=%t", e.Kind, e.Caller, e.Attrs["tenant"], e.Request, e.Rows, e.Code, e.SQL != "", e.Run == run))
	}
	want := []string{
		"query ana 1 SELECT id FRO rows=20  sql=true run=false",
		"query ana 1 SELECT secret rows=0 unknown_column sql=false run=false",
		"query ana 1 SELECT (note  rows=0 data_error sql=true run=false",
		"ask bo 2 marker run:SE rows=0  sql=false run=true",
		"query bo 2 SELECT DISTIN rows=1  sql=true run=true",
		"answer bo 2  rows=0  sql=false run=true",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the audit log:\n%s", strings.Join(got, "\n"))
	}

	s.anonymous().do("GET /healthz").is(200)
	s.anonymous().do("GET /readyz").is(200)
	s.anonymous().do("GET /metrics").is(200, `weir_queries_total{outcome="ok"} 2`, `weir_queries_total{outcome="unknown_column"} 1`,
		`weir_http_requests_total{route="POST /v1/query",status="422"} 1`, `weir_questions_total{status="done"} 1`, "go_goroutines", `!"ana"`, "!orders")
	s.stop()
	reply{t: t, what: "the log", text: s.logs.String()}.is(0, `"route":"POST /v1/query"`, "!marker", "!token-", "!of-tenant")
}

func TestReload(t *testing.T) {
	s := serve(t, team)
	ana := s.as("ana")
	testenv.Psql(t, s.database, "CREATE TABLE products AS SELECT 1 AS id")
	wider := strings.Replace(team, "  support:", "    products: {read: true}\n  support:", 1)
	s.reload(strings.Replace(wider, "token-bo", "token-bo2", 1))
	ana.query("SELECT id FROM products").is(200)
	s.as("bo").query("SELECT 1").is(401)
	s.as("bo2").query("SELECT 1").is(200)

	for config, want := range map[string]string{
		team + "rubbish: [": "weir.yaml",
		strings.Replace(team, "[secret]", "[secrte]", 1): "secrte",
		strings.Replace(team, "token-bo", "token-cy", 1): "the same token",
		team + "state: other.db":                         "needs a restart",
		"":                                               "needs a restart",
	} {
		s.configure(config)
		if err := s.Reload(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		ana.query("SELECT id FROM products").is(200)
	}
	eventually(t, "the earlier pools are closed", func() bool {
		return testenv.Psql(t, s.database, "SELECT count(*) <= 2 FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'weir'") == "t"
	})
}

func TestThePage(t *testing.T) {
	s := serve(t, team)
	page := s.anonymous().do("GET /").is(200, "<")
	if !strings.Contains(page.header.Get("Content-Security-Policy"), "default-src 'none'") || !strings.HasPrefix(page.header.Get("Content-Type"), "text/html") {
		t.Error(page.header)
	}
	s.anonymous().with("Accept-Encoding", "identity").do("GET /").is(200, page.text)
	s.anonymous().do("GET /weir.yaml").is(404)
	s.as("ana").do("PUT /v1/demo", `{"role":"analyst","tenant":2}`).is(404)
}
