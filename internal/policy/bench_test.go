package policy_test

import (
	"slices"
	"testing"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/postgres"
	"github.com/weir/weir/internal/compile"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/policy"
	"github.com/weir/weir/internal/testenv"
)

// BenchmarkPolicyCost runs each query under a policy and filtered by hand, in turns,
// over one connection, and reports the ratio of their median times. Compiling is not timed.
func BenchmarkPolicyCost(b *testing.B) {
	e, err := postgres.Open(testenv.PostgresFiles(b, testenv.Shared(b, "bench", "shop.sql")), "")
	if err != nil {
		b.Fatal(err)
	}
	defer func() { _ = e.Close() }()
	cat, err := e.Catalog(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	db, err := policy.NewDatabase("", false, cat, policy.Meaning{})
	if err != nil {
		b.Fatal(err)
	}
	own := policy.Access{Read: "tenant_id = caller.tenant"}
	view, err := db.View(policy.Role{
		"orders": own, "customers": own, "products": own,
		"order_items": {Read: "order_id IN (SELECT id FROM orders WHERE tenant_id = caller.tenant)"},
	})
	if err != nil {
		b.Fatal(err)
	}
	const mine = " AND order_id IN (SELECT id FROM orders WHERE tenant_id = 3)"
	for _, c := range []struct{ name, query, byHand string }{
		{"key", "SELECT id, status, total FROM orders WHERE id = 1003", " AND tenant_id = 3"},
		{"key_can_fail", "SELECT id, total FROM orders WHERE id = 1003 AND total / customer_id > 0", " AND tenant_id = 3"},
		{"join", "SELECT o.id, c.name FROM orders o JOIN customers c ON c.id = o.customer_id WHERE o.id = 1003", " AND o.tenant_id = 3 AND c.tenant_id = 3"},
		{"join_can_fail", "SELECT o.id FROM customers c JOIN orders o ON o.customer_id = c.id WHERE c.id = 13 AND o.total / c.id > 1", " AND o.tenant_id = 3 AND c.tenant_id = 3"},
		{"join_all", "SELECT count(*) FROM orders o JOIN customers c ON c.id = o.customer_id WHERE (c.profile ->> 'age')::int > 40", " AND o.tenant_id = 3 AND c.tenant_id = 3"},
		{"scan_can_fail", "SELECT count(*) FROM orders WHERE total * fx_rate > 500", " AND tenant_id = 3"},
		{"through_key", "SELECT id, quantity FROM order_items WHERE order_id = 1003", mine},
		{"through_key_can_fail", "SELECT id FROM order_items WHERE order_id = 1003 AND unit_price / quantity > 1", mine},
		{"through_join_can_fail", "SELECT i.id FROM order_items i JOIN products p ON p.id = i.product_id WHERE order_id = 1003 AND unit_price / quantity > 1", " AND p.tenant_id = 3" + mine},
		{"through_join_all_can_fail", "SELECT count(*) FROM order_items i JOIN products p ON p.id = i.product_id WHERE quantity * unit_price > 500", " AND p.tenant_id = 3" + mine},
		{"through_scan_can_fail", "SELECT count(*) FROM order_items WHERE quantity * unit_price > 500", mine},
	} {
		b.Run(c.name, func(b *testing.B) {
			var statements [2]*engine.Statement
			for i, side := range []struct {
				view *policy.View
				sql  string
			}{{view, c.query}, {db.Full, c.query + c.byHand}} {
				q, err := compile.SQL(compile.Env{View: side.view, Dialect: e.Dialect(), Caller: core.Caller{Attrs: map[string]any{"tenant": 3}}}, side.sql)
				if err != nil {
					b.Fatal(err)
				}
				statements[i] = &engine.Statement{SQL: q.SQL, Params: q.Params, Types: q.Types, Timezone: "UTC"}
			}
			var times [2][]time.Duration
			for b.Loop() {
				for i, st := range statements {
					start := time.Now()
					if err := e.Query(b.Context(), st, func([]any) error { return nil }); err != nil {
						b.Fatal(err)
					}
					times[i] = append(times[i], time.Since(start))
				}
			}
			median := func(i int) float64 { return float64(slices.Sorted(slices.Values(times[i]))[len(times[i])/2]) }
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(1)/1000, "µs-by-hand")
			b.ReportMetric(median(0)/median(1), "ratio")
		})
	}
}
