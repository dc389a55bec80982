package demo

import (
	"errors"
	"testing"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
)

func TestTheShopHangsTogether(t *testing.T) {
	db, err := Open()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	for _, sql := range []string{
		"SELECT count(*) = 4500 AND count(DISTINCT status) = 5 AND count(DISTINCT (tenant_id, currency)) = 3 FROM orders",
		"SELECT max(created_at) BETWEEN now() - INTERVAL 2 DAY AND now() FROM orders",
		"SELECT bool_and(total = (SELECT sum(quantity * unit_price) FROM order_items WHERE order_id = o.id)) FROM orders o",
		"SELECT bool_and(c.tenant_id = o.tenant_id AND signup_date <= created_at) FROM orders o JOIN customers c ON c.id = customer_id",
		"SELECT bool_and(p.tenant_id = o.tenant_id AND cost < price) FROM order_items JOIN orders o ON o.id = order_id JOIN products p ON p.id = product_id",
		"SELECT count(DISTINCT currency) = 3 AND max(paid_at) < now() FROM payments WHERE tenant_id = 1",
	} {
		var holds any
		err := db.Query(t.Context(), &engine.Statement{SQL: sql, Timezone: "UTC"}, func(row []any) error {
			holds = row[0]
			return nil
		})
		if err != nil || holds != true {
			t.Errorf("%s: %v, %v", sql, holds, errors.Unwrap(err))
		}
	}
}

func BenchmarkStart(b *testing.B) {
	for b.Loop() {
		db, err := Open()
		if err != nil {
			b.Fatal(err)
		}
		if _, err := db.Catalog(b.Context()); err != nil {
			b.Fatal(err)
		}
		_ = db.Close()
	}
}

func gateway(t testing.TB) *weir.Gateway {
	db, err := Open()
	if err != nil {
		t.Fatal(err)
	}
	g, err := weir.New(t.Context(), weir.Options{Config: Config(), Engines: map[string]engine.Engine{Database: db}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = g.Close() })
	return g
}

func TestEachRoleReadsAllItsTablesAndMetrics(t *testing.T) {
	g, caller := gateway(t), Caller()
	for name, role := range Config().Roles {
		var queries []string
		for table := range role {
			queries = append(queries, "SELECT * FROM "+table+" LIMIT 1")
		}
		for metric, m := range Config().Metrics {
			queries = append(queries, "SELECT metric('"+metric+"') FROM "+m.Table)
		}
		caller.Role = name
		for _, sql := range queries {
			if r, err := g.Query(t.Context(), caller, weir.Request{SQL: sql}); err != nil || len(r.Rows) != 1 || r.Rows[0][0] == nil {
				t.Errorf("%s as %s: %v, %v", sql, name, r, err)
			}
		}
	}
}

func BenchmarkQuery(b *testing.B) {
	g := gateway(b)
	for b.Loop() {
		if _, err := g.Query(b.Context(), Caller(), weir.Request{SQL: "SELECT status, sum(total) FROM orders GROUP BY status"}); err != nil {
			b.Fatal(err)
		}
	}
}
