package trino

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/eval"
	"github.com/weir/weir/internal/eval/evaltest"
	"github.com/weir/weir/internal/testenv"
)

// as is an engine's gateway for one role, or with no policy if that is nil.
func as(t *testing.T, url string, role weir.Role) (*weir.Gateway, weir.Caller) {
	t.Helper()
	config, caller := weir.Config{Timezone: "Europe/Berlin", Limits: weir.Limits{Timeout: 10 * time.Minute, MaxRows: 1e6, MaxBytes: 1 << 28}}, weir.Caller{}
	if role != nil {
		config.Roles, caller = map[string]weir.Role{"r": role}, weir.Caller{Role: "r", Attrs: map[string]any{"hidden": "MACHINERY", "tenant": "a"}}
	}
	g, err := weir.New(t.Context(), weir.Options{Engines: map[string]engine.Engine{"db": open(t, url)}, Config: config})
	if err != nil {
		t.Fatal(err, errors.Unwrap(err))
	}
	t.Cleanup(func() { _ = g.Close() })
	return g, caller
}

// TestTPCHUnderPolicy compares each query with PostgreSQL's answer on a copy that holds only what the role may see.
func TestTPCHUnderPolicy(t *testing.T) {
	nodes := testenv.TrinoSQL(t, testenv.Trino(t), "SELECT coordinator FROM system.runtime.nodes ORDER BY 1")
	if fmt.Sprint(nodes) != "[[false] [true]]" {
		t.Fatalf("want a coordinator and a separate worker, got %v", nodes)
	}
	tpch := evaltest.Suite(t, "tpch")[0]
	reference := tpch.Open(t)
	const ownOrders = "SELECT o_orderkey FROM orders WHERE o_orderpriority <> '5-LOW'"
	g, caller := as(t, load(t, evaltest.Tables(t, reference)), weir.Role{
		"*":        {Read: "true"},
		"customer": {Read: "c_mktsegment <> caller.hidden", Mask: map[string]string{"c_phone": "left(c_phone, 2) || '-***'"}},
		"orders":   {Read: "o_orderpriority <> '5-LOW'", Hide: []string{"o_clerk"}},
		"lineitem": {Read: "l_orderkey IN (" + ownOrders + ")"},
	})
	testenv.Psql(t, tpch.URL, `DELETE FROM lineitem WHERE l_orderkey NOT IN (`+ownOrders+`); DELETE FROM orders WHERE o_orderpriority = '5-LOW';
		DELETE FROM customer WHERE c_mktsegment = 'MACHINERY'; UPDATE customer SET c_phone = left(c_phone, 2) || '-***'`)
	for _, c := range tpch.Cases {
		var want [][]any
		if err := reference.Query(t.Context(), &engine.Statement{SQL: c.SQL, Timezone: "Europe/Berlin"}, func(row []any) error { want = append(want, row); return nil }); err != nil {
			t.Fatal(err)
		}
		got, err := g.Query(t.Context(), caller, weir.Request{SQL: c.SQL})
		if err != nil {
			t.Errorf("%s: %v: %v", c.ID, err, errors.Unwrap(err))
			continue
		}
		compare := eval.Comparer{Columns: got.Columns, AcrossEngines: true}
		if t.Logf("%s: %d rows", c.ID, len(want)); !slices.EqualFunc(got.Rows, want, compare.Row) {
			t.Errorf("%s differs: %s", c.ID, compare.Difference(got.Rows, want))
		}
	}
}

func TestOwnTypesAndPlanner(t *testing.T) {
	url := testenv.Trino(t,
		`CREATE TABLE k AS SELECT TINYINT '127' byte, CAST('ab' AS char(4)) code, TIMESTAMP '2025-01-01 00:00:00.123456789' fine, TIMESTAMP '2025-10-26 02:30:00.500 +01:00' at,
			map(ARRAY['os'], ARRAY['linux']) attrs, CAST(ROW(1, 'x') AS row(a integer, b varchar)) pair, ARRAY[1.50, NULL] prices, IPADDRESS '10.0.0.1' ip, 1 "it's ""?"""`,
		"CREATE TABLE notes AS SELECT * FROM (VALUES ('a', 1, '1', BIGINT '0'), ('b', 7, 'x', 9000000000000000000)) t(tenant, n, body, big)",
		"CREATE TABLE open AS SELECT 1 n")
	g, caller := as(t, url, weir.Role{"*": {Read: "true"}, "notes": {Read: "tenant = caller.tenant"}})
	for _, c := range [][2]string{
		{"SELECT * FROM k", `[127,"ab","2025-01-01T00:00:00.123456789","2025-10-26T02:30:00.5+01:00",{"os":"linux"},{"a":1,"b":"x"},["1.50",null],"10.0.0.1",1]`},
		{"SELECT byte + byte, code = 'ab', attrs ->> 'os', prices[1] * 2, '''); --\\😀' FROM k", `[254,true,"linux","3.00","'); --\\😀"]`},
		// Each of these would fail on the other tenant's row.
		{"SELECT count(*) FROM notes WHERE body::int = 1 AND 6 / (n - 7) < 5", "[1]"},
		{"SELECT count(*) FROM open JOIN notes USING (n) WHERE 6 / (open.n - 7) < 0", "[1]"},
		{"SELECT count(*) FROM notes WHERE n = 7 AND big > 1 / 0", "[0]"},
		{"SELECT count(*) FROM notes WHERE big > 0.000000000000000001", "[0]"},
		{"SELECT count(*) FROM notes WHERE big > 0.000000000000000000000001", "unsupported"},
	} {
		result, err := g.Query(t.Context(), caller, weir.Request{SQL: c[0]})
		var got []byte
		if err != nil {
			got = []byte(core.AsError(err).Code)
		} else if len(result.Rows) == 1 {
			got = core.AppendRow(nil, result.Rows[0])
		}
		if string(got) != c[1] {
			t.Errorf("%s\n got %s\nwant %s\n%v", c[0], got, c[1], errors.Unwrap(err))
		}
	}
	if ways, err := open(t, url).Privileges(t.Context()); err != nil || len(ways) != 1 {
		t.Errorf("the user can write by %q, %v", ways, errors.Unwrap(err))
	}
}

func TestOpen(t *testing.T) {
	for url, want := range map[string]string{
		"trino://u@host":                "needs a catalog",
		"trino://u:secret@host/catalog": "only over HTTPS",
		"trino://u:se#cret@host/c":      "needs escaping",
	} {
		if _, err := Open(url, ""); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "cret") {
			t.Errorf("%s gives %v", url, err)
		}
	}
}
