package demo

import (
	"errors"
	"testing"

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
