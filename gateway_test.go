package weir_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/postgres"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/testenv"
)

const shopSQL = `
CREATE TYPE status AS ENUM ('pending', 'paid');
CREATE TABLE customers (id int PRIMARY KEY, tenant_id int NOT NULL, name text, email text, ssn text);
CREATE TABLE orders (id int PRIMARY KEY, tenant_id int NOT NULL, customer_id int REFERENCES customers, status status, total numeric(8,2), currency text);
CREATE TABLE secrets (k text);
COMMENT ON TABLE orders IS E'One row\nper checkout';
INSERT INTO customers VALUES (1, 1, 'Ana', 'ana@example.com', '111'), (2, 2, 'Bo', 'bo@example.com', '222');
INSERT INTO orders SELECT i, 2 - i % 2, 2 - i % 2, 'paid', i, 'EUR' FROM generate_series(1, 20) i;`

const shopPolicy = `roles:
  analyst:
    orders: {read: tenant_id = caller.tenant}
    customers: {read: tenant_id = caller.tenant, hide: [ssn], mask: {email: "'***'"}}
tables:
  orders: {money: {total: currency}}
metrics:
  order_count: {table: orders, sql: count(*), description: Checkouts}
`

var tenantOne = weir.Caller{ID: "ana", Role: "analyst", Attrs: map[string]any{"tenant": 1}}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openPostgres(t testing.TB, url string) engine.Engine {
	e := must(postgres.Open(url, ""))
	t.Cleanup(func() { _ = e.Close() })
	return e
}

func newGateway(t testing.TB, options weir.Options) *weir.Gateway {
	t.Helper()
	g, err := weir.New(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = g.Close() })
	return g
}

func shopGateway(t testing.TB, url, yaml string) *weir.Gateway {
	return newGateway(t, weir.Options{Config: *must(loadConfig(t, yaml)), Engines: map[string]engine.Engine{"shop": openPostgres(t, url)}})
}

// rowsOf is a query's rows as JSON, with "cut" after them if it was cut, or else its error's code.
func rowsOf(g *weir.Gateway, caller weir.Caller, request weir.Request) string {
	result, err := g.Query(context.Background(), caller, request)
	if err != nil {
		return string(err.(*weir.Error).Code)
	}
	text := string(must(json.Marshal(result.Rows)))
	if result.Truncated {
		text += " cut"
	}
	return text
}

func expectRows(t *testing.T, g *weir.Gateway, caller weir.Caller, sql, want string) {
	t.Helper()
	if got := rowsOf(g, caller, weir.Request{SQL: sql}); got != want {
		t.Errorf("%s\n got %s\nwant %s", sql, got, want)
	}
}

// eventually allows for the pause between two readings of a catalog.
func eventually(t *testing.T, g *weir.Gateway, caller weir.Caller, request weir.Request, want string) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if got := rowsOf(g, caller, request); got == want {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("%s\n got %s\nwant %s", request.SQL, got, want)
		}
	}
}

func TestEveryCallNeedsAKnownRole(t *testing.T) {
	url := testenv.Postgres(t, shopSQL)
	g, open := shopGateway(t, url, shopPolicy), shopGateway(t, url, "")
	const sql = "SELECT count(*) FROM orders"
	expectRows(t, g, tenantOne, sql, "[[10]]")
	expectRows(t, g, weir.Caller{}, sql, "forbidden")
	expectRows(t, g, weir.Caller{Role: "admin"}, sql, "forbidden")
	expectRows(t, g, weir.Caller{Role: "analyst"}, sql, "forbidden")
	expectRows(t, open, weir.Caller{}, sql, "[[20]]")
	expectRows(t, open, tenantOne, sql, "forbidden")
}

func TestLimits(t *testing.T) {
	url := testenv.Postgres(t, shopSQL)
	g, anyone := shopGateway(t, url, "limits: {max_rows: 3, max_bytes: 100}"), weir.Caller{}
	for sql, want := range map[string]string{
		"SELECT id FROM orders WHERE id < 4 ORDER BY id":                       "[[1],[2],[3]]",
		"SELECT id FROM orders WHERE false":                                    "[]",
		"WITH o AS (SELECT id FROM orders) SELECT id FROM o ORDER BY 1":        "[[1],[2],[3]] cut",
		"SELECT id FROM orders UNION ALL SELECT id FROM customers ORDER BY 1":  "[[1],[1],[2]] cut",
		"SELECT id FROM orders ORDER BY id LIMIT (SELECT max(id) FROM orders)": "[[1],[2],[3]] cut",
		"SELECT repeat('x', 60) FROM orders":                                   `[["` + strings.Repeat("x", 60) + `"]] cut`,
		"SELECT repeat('x', 200)":                                              "too_large",
		"SELECT repeat('x', 3000000)":                                          "too_large",
	} {
		expectRows(t, g, anyone, sql, want)
	}
	for maxRows, want := range map[int]string{1: "[[1]] cut", 50: "[[1],[2],[3]] cut"} {
		if got := rowsOf(g, anyone, weir.Request{SQL: "SELECT id FROM orders ORDER BY id", MaxRows: maxRows}); got != want {
			t.Errorf("MaxRows %d: %s", maxRows, got)
		}
	}
	expectRows(t, shopGateway(t, url, "limits: {timeout: 200ms}"), anyone, endless, "timeout")
}

const endless = "SELECT count(*) FROM orders a, orders b, orders c, orders d, orders e, orders f, orders g, orders h, orders i"

func TestEventsAreForTheOperatorAndRepliesForTheCaller(t *testing.T) {
	var events []weir.Event
	g := newGateway(t, weir.Options{
		Config:  *must(loadConfig(t, shopPolicy)),
		Engines: map[string]engine.Engine{"shop": openPostgres(t, testenv.Postgres(t, shopSQL))},
		OnQuery: func(_ context.Context, e weir.Event) { events = append(events, e) },
	})
	text, _ := g.Call(t.Context(), tenantOne, "query", []byte(`{"sql":"SELECT name, email FROM customers"}`))
	if want := `{"columns":[{"name":"name","type":"text"},{"name":"email","type":"text"}],"rows":[["Ana","***"]],"truncated":false}`; string(text) != want {
		t.Errorf("got %s", text)
	}
	text, err := g.Call(t.Context(), tenantOne, "query", []byte(`{"sql":"SELECT name::int FROM customers"}`))
	if !strings.Contains(string(text), `"data_error"`) || strings.Contains(string(text)+err.Error(), "Ana") {
		t.Errorf("got %s, %v", text, err)
	}
	expectRows(t, g, tenantOne, "DELETE FROM orders", "not_read_only")
	if len(events) != 3 || events[0].Rows != 1 || events[0].Tables[0] != "customers" || events[0].Database != "shop" ||
		!strings.Contains(events[0].SQL, "tenant_id") || events[1].Err.Unwrap() == nil || events[2].SQL != "" || events[2].Err.Code != weir.NotReadOnly {
		t.Errorf("events: %+v", events)
	}
}

func TestAPolicyFunction(t *testing.T) {
	g := newGateway(t, weir.Options{
		Engines: map[string]engine.Engine{"shop": openPostgres(t, testenv.Postgres(t, shopSQL))},
		Policy: func(c weir.Caller) (weir.Role, error) {
			switch c.ID {
			case "stranger":
				return nil, errors.New("lookup failed")
			case "nobody":
				return nil, nil
			case "bug":
				panic("bug")
			case "typo":
				return weir.Role{"orders": {Read: "true", Hide: []string{"totl"}}}, nil
			}
			return weir.Role{"orders": {Read: "id <= " + c.ID}}, nil
		},
	})
	want := map[string]string{"stranger": "forbidden", "nobody": "unknown_table", "bug": "internal", "typo": "internal"}
	for i := range 300 { // more than the views that are kept
		want[fmt.Sprint(i)] = fmt.Sprintf("[[%d]]", min(i, 20))
	}
	for id, rows := range want {
		expectRows(t, g, weir.Caller{ID: id}, "SELECT count(*) FROM orders", rows)
	}
}

// flaky is an engine that can be taken down.
type flaky struct {
	engine.Engine
	down atomic.Bool
}

func (f *flaky) Catalog(ctx context.Context) (*catalog.Catalog, error) {
	if f.down.Load() {
		return nil, core.Errorf(core.Unavailable, "down")
	}
	return f.Engine.Catalog(ctx)
}

func TestSeveralDatabases(t *testing.T) {
	shop, crm := testenv.Postgres(t, shopSQL), testenv.Postgres(t, "CREATE TABLE leads AS SELECT 7 AS id; CREATE TABLE orders AS SELECT 99 AS id")
	late := &flaky{Engine: openPostgres(t, crm)}
	late.down.Store(true)
	engines := map[string]engine.Engine{"shop": openPostgres(t, shop), "crm": late}
	g := newGateway(t, weir.Options{Engines: engines, Config: *must(loadConfig(t, `roles:
  both: {orders: {read: true}, leads: {read: true}}
  one: {shop/orders: {read: true}}`))})
	both, one := weir.Caller{Role: "both"}, weir.Caller{Role: "one"}
	const sql = "SELECT max(id) FROM orders"

	eventually(t, g, both, weir.Request{SQL: sql, Database: "shop"}, "[[20]]")
	eventually(t, g, both, weir.Request{SQL: sql, Database: "crm"}, "unavailable")
	expectRows(t, g, both, sql, "invalid_request")
	if text := call(t, g, both, "find_tables", `{}`); !strings.Contains(text, `"unavailable_databases":["crm"]`) || !strings.Contains(text, `"database":"shop"`) {
		t.Error(text)
	}
	late.down.Store(false)
	eventually(t, g, both, weir.Request{SQL: sql, Database: "crm"}, "[[99]]")
	expectRows(t, g, both, sql, "invalid_request")
	expectRows(t, g, both, "SELECT id FROM leads", "[[7]]")
	expectRows(t, g, both, "DROP TABLE leads", "not_read_only")

	expectRows(t, g, one, sql, "[[20]]")
	hidden, missing := call(t, g, one, "query", `{"sql":"SELECT 1","database":"crm"}`), call(t, g, one, "query", `{"sql":"SELECT 1","database":"xyz"}`)
	if strings.ReplaceAll(hidden, "crm", "xyz") != missing || strings.Contains(fmt.Sprintf("%s", g.Tools(one)), "crm") {
		t.Errorf("a database with no visible table shows: %s", hidden)
	}
}

func TestPolicyMistakesHaveTheirLine(t *testing.T) {
	url := testenv.Postgres(t, shopSQL)
	for _, c := range []struct {
		yaml      string
		databases int
		line      int
	}{
		{"roles:\n  a:\n    orders:\n      read: true\n      hide: [nope]", 1, 5},
		{"roles:\n  a:\n    orders:\n      read: nope = 1", 1, 4},
		{"roles:\n  a:\n    orders: {read: true}\n    nope: {read: true}", 1, 4},
		{"metrics:\n  m: {table: orders, sql: sum(nope)}", 1, 2},
		{"functions:\n  - nonsense", 1, 2},
		{"roles:\n  a:\n    orders: {read: true}\n    nope: {read: true}", 2, 4},
		{"roles:\n  a:\n    nope/orders: {read: true}", 2, 3},
		{"tables:\n  public.nope: {description: x}", 2, 2},
	} {
		engines := map[string]engine.Engine{}
		for i := range c.databases {
			e := openPostgres(t, url)
			engines[fmt.Sprint("db", i)] = readAlready{e, must(e.Catalog(t.Context()))}
		}
		_, err := weir.New(t.Context(), weir.Options{Config: *must(loadConfig(t, c.yaml)), Engines: engines})
		if e, ok := errors.AsType[*weir.ConfigError](err); !ok || e.Line != c.line {
			t.Errorf("%q: got %v, want line %d", c.yaml, err, c.line)
		}
	}
}

type readAlready struct {
	engine.Engine
	catalog *catalog.Catalog
}

func (r readAlready) Catalog(context.Context) (*catalog.Catalog, error) { return r.catalog, nil }

func TestTheSchemaChangesUnderAGateway(t *testing.T) {
	url := testenv.Postgres(t, shopSQL)
	g := shopGateway(t, url, shopPolicy)
	testenv.Psql(t, url, "ALTER TABLE customers ADD city text DEFAULT 'Oslo'")
	eventually(t, g, tenantOne, weir.Request{SQL: "SELECT city FROM customers"}, `[["Oslo"]]`)

	testenv.Psql(t, url, "ALTER TABLE customers DROP name")
	expectRows(t, g, tenantOne, "SELECT * FROM customers", `[[1,1,"***","Oslo"]]`)

	// The policy no longer hides this column, so the new catalog must not be taken up.
	testenv.Psql(t, url, "ALTER TABLE customers RENAME ssn TO tax_id")
	if _, ok := errors.AsType[*weir.ConfigError](g.Refresh(t.Context())); !ok {
		t.Error("Refresh does not report the stale policy")
	}
	expectRows(t, g, tenantOne, "SELECT tax_id FROM customers", "unknown_column")
	expectRows(t, g, tenantOne, "SELECT * FROM customers", `[[1,1,"***","Oslo"]]`)
}
