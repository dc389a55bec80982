package compile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/compile"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/policy"
)

var status = &core.TypeDef{Name: "order_status", SQL: `"public"."order_status"`, Labels: []string{"pending", "paid", "refunded"}}

// table reads "id:int4 customer_id:int4>customers". A column named id is the primary key.
func table(name, columns string) *catalog.Table {
	t := &catalog.Table{Schema: "public", Name: name}
	for field := range strings.FieldsSeq(columns) {
		field, parent, refers := strings.Cut(field, ">")
		column, typeName, _ := strings.Cut(field, ":")
		kind, known := core.KindNamed(typeName)
		c := catalog.Column{Name: column, Type: kind.Type(), NotNull: column == "id", Loose: kind == core.Char}
		if !known {
			c.Type = core.Type{Kind: core.Enum, Def: status}
		}
		if t.Columns = append(t.Columns, c); column == "id" {
			t.PrimaryKey = []string{"id"}
		}
		if refers {
			t.ForeignKeys = append(t.ForeignKeys, catalog.ForeignKey{Columns: []string{column}, Schema: "public", Table: parent, References: []string{"id"}})
		}
	}
	return t
}

func shopCatalog(more int) *catalog.Catalog {
	cat := &catalog.Catalog{SearchPath: []string{"public"}, Tables: []*catalog.Table{
		table("orders", "id:int4 tenant_id:int4 customer_id:int4>customers status:status total:numeric created_at:timestamptz shipped_on:date note:text internal_note:text"),
		table("customers", "id:int4 tenant_id:int4 name:text region:text email:text credit:numeric ssn:text"),
		table("order_items", "id:int4 order_id:int4>orders product_id:int4>products quantity:int4 unit_price:numeric"),
		table("products", "id:int4 name:text category:text price:numeric"),
		table("shipments", "id:int4 order_id:int4>orders sent_at:timestamptz"),
		table("payments", "id:int4 order_id:int4>orders amount:numeric currency:text fx:numeric"),
		table("rates", "currency:text rate:numeric"),
		table("employees", "id:int4 name:text manager_id:int4>employees"),
		table("Album", "AlbumId:int4 Title:text"),
		table("secrets", "id:int4 k:text"),
	}}
	for i := range more {
		cat.Tables = append(cat.Tables, table(fmt.Sprint("table_", i), "id:int4 tenant_id:int4 order_id:int4 name:text value:numeric"))
	}
	return cat
}

var meaning = policy.Meaning{
	Tables: map[string]policy.TableMeaning{
		"payments": {
			Money: map[string]string{"amount": "currency"}, Rates: []string{"fx"},
			Relations: map[string]policy.Relation{"exchange": {Columns: []string{"currency"}, Table: "rates"}},
		},
		"rates": {Key: []string{"currency"}},
	},
	Metrics: map[string]policy.Metric{
		"revenue": {Table: "orders", SQL: "sum(total) FILTER (WHERE status = 'paid')"},
		"placed":  {Table: "orders", SQL: "count(*)"},
		"noted":   {Table: "orders", SQL: "count(internal_note)"},
	},
	Functions: []string{"public.group_concat(text) -> text aggregate"},
}

var analyst = policy.Role{
	"orders":      {Read: "tenant_id = caller.tenant", Hide: []string{"internal_note"}},
	"customers":   {Read: "tenant_id = caller.tenant", Hide: []string{"ssn"}, Mask: map[string]string{"email": "'***@' || split_part(email, '@', 2)"}},
	"order_items": {Read: "order_id IN (SELECT id FROM orders WHERE tenant_id = caller.tenant)"},
	"secrets":     {},
	"*":           {Read: "true"},
}

// shop is a catalog with no database behind it.
func shop(t testing.TB, moreTables int) compile.Env {
	t.Helper()
	db, err := policy.NewDatabase("shop", false, shopCatalog(moreTables), meaning)
	if err != nil {
		t.Fatal(err)
	}
	view, err := db.View(analyst)
	if err != nil {
		t.Fatal(err)
	}
	return compile.Env{
		View: view, Dialect: emit.Postgres, Caller: core.Caller{Attrs: map[string]any{"tenant": 3}},
		Params: map[string]any{"since": "2025-01-01", "ids": []any{1, 2}},
		Inline: []compile.Inline{{Name: "invoices", Columns: []core.Column{{Name: "order_id", Type: "integer"}, {Name: "due", Type: "decimal"}}, Rows: [][]any{{int64(1), "2.50"}}}},
	}
}

func either(env compile.Env, text string) (*compile.Query, error) {
	if strings.HasPrefix(text, "{") {
		return compile.JSON(env, text)
	}
	return compile.SQL(env, text)
}
