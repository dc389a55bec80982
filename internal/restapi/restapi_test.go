package restapi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weir/weir/internal/core"
)

var (
	ana    = core.Caller{ID: "ana", Role: "analyst", Attrs: map[string]any{"tenant": 3}}
	limits = Limits{Timeout: time.Minute, MaxBytes: 10000}
)

const key = "sk/test+0123456789"

// serve starts an API under /api, and gives the requests that it has had.
func serve(t *testing.T, handler http.HandlerFunc) (*API, func() []string) {
	var (
		mu   sync.Mutex
		seen []string
	)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		seen = append(seen, r.Method+" "+r.RequestURI)
		mu.Unlock()
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	api, err := New("billing", Config{URL: server.URL + "/api/", Headers: map[string]string{"Authorization": "Bearer " + key, "X-Region": "europe"}, Allow: []Route{
		{Path: "/v1/*"},
		{Path: "/v1/invoices", Query: map[string]string{"status": "open|paid", "page": `\d`, "limit": `\d`}, Set: map[string]string{"account": "caller.tenant"}},
		{Path: "/v1/orders/{id}"},
		{Path: "/v1/files/{name}", Segments: map[string]string{"name": ".*"}},
		{Path: "/v1/accounts/{account}/usage", Set: map[string]string{"account": "caller.tenant"}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	return api, func() []string {
		mu.Lock()
		defer mu.Unlock()
		out := seen
		seen = nil
		return out
	}
}

func code(err error) core.Code {
	if err == nil {
		return ""
	}
	return core.AsError(err).Code
}

func TestAllowList(t *testing.T) {
	api, seen := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "[]") })
	for path, want := range map[string]string{
		"/v1/invoices":                          "/v1/invoices?account=3",
		"v1/invoices?status=paid":               "/v1/invoices?account=3&status=paid",
		"/v1/invoices?account=3":                "/v1/invoices?account=3",
		"/v1/./x/../%69nvoices":                 "/v1/invoices?account=3",
		"/v1/orders/17":                         "/v1/orders/17",
		"/v1/files/a b":                         "/v1/files/a%20b",
		"/v1/accounts/{account}/usage":          "/v1/accounts/3/usage",
		"/v1/accounts/3/usage":                  "/v1/accounts/3/usage",
		"/v1/accounts/4/usage":                  "",
		"/v1/accounts/3/usage?account=4":        "",
		"/v1/invoices?account=4":                "",
		"/v1/invoices?account=3&account=4":      "",
		"/v1/invoices?status=paid,secret":       "",
		"/v1/invoices?status=paid%0A":           "",
		"/v1/invoices?status=paid&status=open":  "",
		"/v1/invoices?note=secret":              "",
		"/v1/invoices?status=open;account=4":    "",
		"/v1/INVOICES":                          "",
		"/v1/invoices/":                         "",
		"/v1/orders/":                           "",
		"/v1/orders/1/2":                        "",
		"/v1/orders/../../admin":                "",
		"/v1/orders/%2e%2e/%2E%2E/admin":        "",
		"/v1/files/..%2f..%2fadmin":             "",
		"/v1/files/%252e%252e":                  "",
		"/v1/files/..;":                         "",
		"/v1/files/.. ":                         "",
		`/v1/files/..\admin`:                    "",
		"/v1/files/a%00":                        "",
		"/v1/files/a#b":                         "",
		"/../api/v1/orders/1":                   "",
		"//v1/orders/1":                         "",
		"/v1/orders/" + strings.Repeat("a", 65): "",
	} {
		_, err := api.Get(t.Context(), ana, path, nil, limits)
		got := strings.TrimPrefix(strings.Join(seen(), " "), "GET /api")
		if got != want || (err == nil) != (want != "") {
			t.Errorf("%s: sent %q with error %v, want %q", path, got, err, want)
		}
	}
	for _, tenant := range []any{nil, "", []any{1, 2}, "..", "3/../4"} {
		caller := core.Caller{Attrs: map[string]any{"tenant": tenant}}
		if _, err := api.Get(t.Context(), caller, "/v1/accounts/{account}/usage", nil, limits); code(err) != core.Forbidden || seen() != nil {
			t.Errorf("tenant %v: %v", tenant, err)
		}
	}
}

func TestRedirectsAreCheckedAgain(t *testing.T) {
	other, elsewhere := serve(t, func(http.ResponseWriter, *http.Request) {})
	for to, want := range map[string]core.Code{
		"/api/v1/invoices":                   "",
		"/api/v1/invoices?account=4":         core.Forbidden,
		"/api/admin":                         core.Forbidden,
		"/v1/invoices":                       core.Forbidden,
		other.base.String() + "/v1/invoices": core.Forbidden,
		"/api/v1/orders/1":                   core.Unavailable,
	} {
		api, seen := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/api/v1/orders/1" {
				http.Redirect(w, r, to, http.StatusFound)
			}
		})
		_, err := api.Get(t.Context(), ana, "/v1/orders/1", nil, limits)
		sent := seen()
		if code(err) != want || want == core.Forbidden && len(sent) != 1 || want == "" && sent[1] != "GET /api/v1/invoices?account=3" {
			t.Errorf("to %s: %v after %q", to, err, sent)
		}
	}
	if sent := elsewhere(); sent != nil {
		t.Errorf("the other server got %q", sent)
	}
}

func TestLimitsAndSecrets(t *testing.T) {
	api, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch auth := r.Header.Get("Authorization"); r.URL.Path {
		case "/api/v1/echo":
			fmt.Fprintf(w, `{"a":%q,"b":"%s","region":"europe"}`, auth, strings.ReplaceAll(key, "/", `\/`))
		case "/api/v1/denied":
			http.Error(w, "bad "+auth, http.StatusUnauthorized)
		case "/api/v1/big":
			fmt.Fprint(w, strings.Repeat("x", 10001))
		case "/api/v1/stall":
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}
	})
	reply, err := api.Get(t.Context(), ana, "/v1/echo", nil, limits)
	if err != nil || string(reply.Body) != `{"a":"[redacted]","b":"[redacted]","region":"europe"}` {
		t.Errorf("echo: %+v, %v", reply, err)
	}
	if _, err := api.Get(t.Context(), ana, "/v1/denied", nil, limits); code(err) != core.Unavailable || strings.Contains(fmt.Sprint(err, errors.Unwrap(err)), key) {
		t.Errorf("denied: %v", err)
	}
	if _, err := api.Get(t.Context(), ana, "/v1/big", nil, limits); code(err) != core.TooLarge {
		t.Errorf("big: %v", err)
	}
	if _, err := api.Get(t.Context(), ana, "/v1/stall", nil, Limits{Timeout: 50 * time.Millisecond, MaxBytes: 10}); code(err) != core.Timeout {
		t.Errorf("stall: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := api.Get(ctx, ana, "/v1/stall", nil, limits); code(err) != core.Canceled {
		t.Errorf("cancel: %v", err)
	}
	if text := api.Describe(); strings.Contains(text, key) || strings.Contains(text, "127.0.0.1") || !strings.Contains(text, "status=<open|paid>") {
		t.Errorf("described as %s", text)
	}
}

func TestTables(t *testing.T) {
	for body, want := range map[string]string{
		`[{"id":1,"amount":0.10},{"id":9007199254740993,"amount":2,"ok":true}]`: `[{id integer} {amount decimal} {ok boolean}] [[1,"0.10",null],[9007199254740993,"2",true]] `,
		`{"data":[{"a":{"B c":"007"},"a_b_c":"1.50","on":"2025-01-02"}],"n":1}`: `[{a_b_c text} {a_b_c_2 decimal} {on date}] [["007","1.50","2025-01-02"]] {"n":1}`,
		`{"data":{"invoices":[{"x":1},{"x":"a"}],"k":2}}`:                       `[{x text}] [["1"],["a"]] {"data":{"k":2}}`,
		`{"base":"USD","rates":{"EUR":0.9},"tags":["a"]}`:                       `[{base text} {rates_eur decimal} {tags json}] [["USD","0.9",["a"]]] `,
		`{"id":7,"lines":[]}`:           `[{id integer} {lines json}] [[7,[]]] `,
		`{"a":[{"x":1}],"b":[{"x":2}]}`: `[] null {"a":[{"x":1}],"b":[{"x":2}]}`,
		`[1,2e3]`:                       `[{value float}] [[1],[2000]] `,
		`{"invoices":[]}`:               `[] [] `,
		`"text"`:                        `[] null "text"`,
	} {
		table, rest := tabulate(json.RawMessage(body), "")
		rows, _ := json.Marshal(table.Rows)
		if got := fmt.Sprintf("%v %s %s", table.Columns, rows, rest); got != want {
			t.Errorf("%s\n got %s\nwant %s", body, got, want)
		}
	}
}

func TestPages(t *testing.T) {
	for _, c := range []struct {
		query, header, rest string
		partial             bool
	}{
		{},
		{rest: `"has_more":false,"next":null,"total":2,"page":1`},
		{rest: `"total":30`}, // the sum of the amounts
		{query: "?limit=2", rest: `"has_more":false`},
		{query: "?limit=3&page=1"},
		{header: `Link: <https://x.test/next>; rel="self"`},
		{header: "X-RateLimit-Limit: 1"},
		{rest: `"has_more":true`, partial: true},
		{rest: `"meta":{"pagination":{"nextCursor":"abc"}}`, partial: true},
		{rest: `"_links":{"next":{"href":"/x"}}`, partial: true},
		{rest: `"total":3`, partial: true},
		{rest: `"count":2,"total_pages":2`, partial: true},
		{rest: `"next":null,"previous":"/x"`, partial: true},
		{rest: `"per_page":2`, partial: true},
		{query: "?page=2", rest: `"has_more":false`, partial: true},
		{query: "?limit=2", partial: true},
		{header: `Link: </a>; rel="first", </b>; rel="next"`, partial: true},
		{header: "X-Total-Count: 9", partial: true},
		{header: "Content-Range: 0-1/9", partial: true},
	} {
		api, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			if name, value, ok := strings.Cut(c.header, ": "); ok {
				w.Header().Set(name, value)
			}
			fmt.Fprintf(w, `{"data":[{"amount":10},{"amount":20}],%s}`, cmp.Or(c.rest, `"a":1`))
		})
		reply, err := api.Get(t.Context(), ana, "/v1/invoices"+c.query, nil, limits)
		if err != nil || reply.Table.Truncated != c.partial {
			t.Errorf("%+v: got %+v, %v", c, reply, err)
		}
	}
}

func TestBadConfig(t *testing.T) {
	for _, config := range []Config{
		{URL: "billing.test"},
		{URL: "https://u:" + key + "@"},
		{URL: "https://x.test", Headers: map[string]string{"Authorization": key + "\r"}},
		{URL: "https://x.test", Allow: []Route{{Path: "v1"}}},
		{URL: "https://x.test", Allow: []Route{{Path: "/v1/a*"}}},
		{URL: "https://x.test", Allow: []Route{{Path: "/v1", Query: map[string]string{"a": "a)|(b"}}}},
		{URL: "https://x.test", Allow: []Route{{Path: "/v1", Segments: map[string]string{"id": "1"}}}},
	} {
		if _, err := New("x", config); err == nil || strings.Contains(err.Error(), key) {
			t.Errorf("%+v: %v", config, err)
		}
	}
}

func TestDraft(t *testing.T) {
	config, docs, notes, err := Draft([]byte(strings.ReplaceAll("\uFEFF"+`openapi: 3.0.0
info: {title: Billing}
servers: [{url: "https://billing.test/v1"}]
paths:
  /invoices:
    post: {summary: Make one}
    get:
      summary: List invoices
      parameters:
        - {$ref: "#/components/parameters/status"}
        - {name: q, in: query, schema: {type: string}}
      responses:
        200: {content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Invoice"}}}}}
  /invoices/{id}:
    parameters: [{name: id, in: path, schema: {type: integer}}]
    get: {}
  /invoices/{id}/void:
    post: {}
components:
  parameters:
    status: {name: status, in: query, description: Which ones, schema: {enum: [open, "a.b"]}}
  schemas:
    Invoice: {properties: {id: {}, parent: {$ref: "#/components/schemas/Invoice"}}}
`, "\n", "\r\n")))
	if err != nil {
		t.Fatal(err)
	}
	api, err := New("billing", config)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := api.Describe(), "API billing: Billing\n  GET /invoices?status=<open|a\\.b>\n  GET /invoices/{id}"; got != want {
		t.Errorf("got %s", got)
	}
	if _, err := api.resolve(ana, "/invoices/abc", nil); err == nil {
		t.Error("an integer id admits letters")
	}
	if !strings.Contains(docs, "- `status`: Which ones\nReturns [{id, parent: {id, parent}}]") || len(notes) != 1 {
		t.Errorf("docs %s\nnotes %q", docs, notes)
	}
	if _, _, _, err := Draft([]byte("hello")); err == nil {
		t.Error("drafted from a word")
	}
}
