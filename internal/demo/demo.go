// Package demo is the sample behind --demo: a small marketplace, generated in memory, and its policy.
package demo

import (
	_ "embed"
	"time"

	"github.com/weir/weir"
	"github.com/weir/weir/engine/duckdb"
)

// Database is the name of the demo's one database.
const Database = "shop"

//go:embed shop.sql
var shop string

// Open generates the shop, with orders up to the start of today in UTC.
func Open() (*duckdb.Engine, error) {
	return duckdb.Memory("SET VARIABLE today = DATE '" + time.Now().UTC().Format(time.DateOnly) + "';\n" + shop)
}

// Caller is who runs the demo's queries unless another is chosen.
func Caller() weir.Caller {
	return weir.Caller{ID: "demo", Role: "analyst", Attrs: map[string]any{"tenant": 1}}
}

// Config is the demo's policy and meaning. Both roles see one tenant; support sees less of it.
func Config() weir.Config {
	const own = "tenant_id = caller.tenant"
	tenants := weir.Access{Read: "id = caller.tenant"}
	items := weir.Access{Read: "order_id IN (SELECT id FROM orders WHERE tenant_id = caller.tenant)"}
	orders := weir.Access{Read: own, Hide: []string{"internal_note"}}
	return weir.Config{
		Organization: "Weir demo shop",
		Roles: map[string]weir.Role{
			"analyst": {
				"tenants": tenants, "orders": orders, "order_items": items, "products": {Read: own}, "payments": {Read: own},
				"customers": {Read: own, Hide: []string{"password_hash"}},
			},
			"support": {
				"tenants": tenants, "orders": orders, "order_items": items, "products": {Read: own, Hide: []string{"cost"}},
				"customers": {Read: own, Hide: []string{"password_hash"}, Mask: map[string]string{
					"email": "'***@' || split_part(email, '@', 2)",
					"phone": "'*** ' || right(phone, 4)",
				}},
			},
		},
		Tables: map[string]weir.TableMeaning{"payments": {Money: map[string]string{"amount": "currency"}}},
		Metrics: map[string]weir.Metric{
			"revenue":             {Table: "orders", SQL: "sum(total) FILTER (WHERE status IN ('paid', 'shipped'))", Description: "Value of paid and shipped orders"},
			"average_order_value": {Table: "orders", SQL: "round(avg(total) FILTER (WHERE status IN ('paid', 'shipped')), 2)", Description: "Mean value of a paid or shipped order"},
			"refund_rate":         {Table: "orders", SQL: "round(avg(CASE WHEN status = 'refunded' THEN 1 ELSE 0 END), 4)", Description: "Share of orders that were refunded"},
			"units_sold":          {Table: "order_items", SQL: "sum(quantity)", Description: "Items ordered"},
		},
	}
}
