package weir_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/static"
	"github.com/weir/weir/internal/testenv"
)

func call(t testing.TB, g *weir.Gateway, caller weir.Caller, tool, args string) string {
	text, _ := g.Call(t.Context(), caller, tool, json.RawMessage(args))
	return string(text)
}

func TestDiscoveryShowsOnlyTheView(t *testing.T) {
	config := must(loadConfig(t, shopPolicy+"databases:\n  shop: {url: x, notes: [all.md, {path: none.md, roles: []}]}",
		"all.md", "\ufeffTotals\r\ninclude tax.", "none.md", "ssn"))
	g := newGateway(t, weir.Options{Config: *config, Engines: map[string]engine.Engine{"shop": openPostgres(t, testenv.Postgres(t, shopSQL))}})
	const want = `table orders -- One row per checkout
  id integer primary key
  tenant_id integer not null
  customer_id integer
  status status ('pending', 'paid')
  total numeric, money in the currency of currency
  currency text
  relation customer: customer_id -> one customers(id)
  metric('order_count') = count(*) -- Checkouts

`
	if got := call(t, g, tenantOne, "describe_tables", `{"tables":["orders","public.orders"]}`); got != want {
		t.Errorf("got\n%s", got)
	}
	all := call(t, g, tenantOne, "find_tables", `{}`) + call(t, g, tenantOne, "find_tables", `{"text":"secrets ssn"}`) +
		call(t, g, tenantOne, "describe_tables", `{"tables":["customers"]}`) + must(g.Schema(t.Context(), tenantOne, "ssn", 0)) +
		string(must(json.Marshal(must(g.Tables(t.Context(), tenantOne)))))
	if strings.Contains(all, "ssn") || strings.Contains(all, "secrets") || !strings.Contains(all, "email text masked") || !strings.Contains(all, `"notes":"Totals\ninclude tax."`) {
		t.Error(all)
	}
	hidden, missing := call(t, g, tenantOne, "describe_tables", `{"tables":["secrets"]}`), call(t, g, tenantOne, "describe_tables", `{"tables":["zecretz"]}`)
	if strings.ReplaceAll(hidden, "secrets", "zecretz") != missing {
		t.Errorf("%s\n%s", hidden, missing)
	}
}

func TestToolArguments(t *testing.T) {
	g := shopGateway(t, testenv.Postgres(t, shopSQL), shopPolicy)
	const ten = `"rows":[[10]]`
	for _, c := range [][3]string{
		{"query", `{"sql":"SELECT count(*) FROM orders","query":null}`, ten},
		{"query", `{"sql":"SELECT count(*) FROM orders","query":{},"database":""}`, ten},
		{"query", `{"query":"SELECT count(*) FROM orders"}`, ten},
		{"query", `{"query":{"from":"orders","select":{"n":{"count":true}}}}`, ten},
		{"query", `{"query":"{\"from\":\"orders\",\"select\":{\"n\":{\"count\":true}}}"}`, ten},
		{"query", `{"sql":"SELECT 1","query":{"from":"orders"}}`, "exactly one"},
		{"query", ``, `{"error":{"code":"invalid_request","message":"give exactly one of \"sql\" and \"query\""}}`},
		{"query", `{"sql":1}`, "wrong type"},
		{"query", `{"sql":"SELECT 1","sql":"SELECT 2"}`, "twice"},
		{"query", `{"sql":"SELECT 1","role":"admin"}`, `no argument \"role\"`},
		{"query", `[]`, "must be an object"},
		{"query", `{"sql"`, "not valid JSON"},
		{"find_tables", `{"cursor":"-1"}`, "not a cursor"},
		{"describe_tables", `{}`, "between 1 and"},
		{"write", `{}`, "no tool"},
	} {
		if got := call(t, g, tenantOne, c[0], c[1]); !strings.Contains(got, c[2]) {
			t.Errorf("%s %s: %s", c[0], c[1], got)
		}
	}
}

var subjects = strings.Fields(`invoice payment shipment customer product warehouse supplier campaign ticket contract employee
	budget refund session device account ledger region partner coupon`)

// wideGateway has n tables of 20 columns, and one of 1,600.
func wideGateway(t testing.TB, n int) *weir.Gateway {
	tables := []static.Table{{Name: "wide"}}
	for i := range 1600 {
		tables[0].Columns = append(tables[0].Columns, static.Column{Name: fmt.Sprint("measurement_", i), Type: "numeric", Description: strings.Repeat("long ", 50)})
	}
	for i := range n {
		word := func(j int) string { return subjects[(i*(j+1)+i/20+j)%len(subjects)] }
		table := static.Table{Name: fmt.Sprintf("%s_%s_%d", word(0), word(1), i), Key: []string{"id"}, Description: "Each " + word(2), Columns: []static.Column{{Name: "id", Type: "int"}}}
		for j := range 19 {
			table.Columns = append(table.Columns, static.Column{Name: fmt.Sprintf("%s_field%d", word(j), j), Type: "int"})
		}
		if i > 0 {
			table.Columns[1].References = tables[1+i/2].Name
		}
		tables = append(tables, table)
	}
	return newGateway(t, weir.Options{Engines: map[string]engine.Engine{"main": must(static.New(tables...))}})
}

func TestAHugeSchemaIsPagedWithinBudget(t *testing.T) {
	g, anyone := wideGateway(t, 2000), weir.Caller{}
	for text, total := range map[string]int{"": 2001, "measurements": 1} {
		seen := map[string]bool{}
		for cursor := "0"; cursor != ""; {
			reply := call(t, g, anyone, "find_tables", fmt.Sprintf(`{"text":%q,"cursor":%q}`, text, cursor))
			var page struct {
				Tables []struct{ Name string }
				Next   string `json:"next_cursor"`
			}
			if err := json.Unmarshal([]byte(reply), &page); err != nil || len(reply) > 8100 {
				t.Fatal(len(reply), err)
			}
			for _, table := range page.Tables {
				seen[table.Name] = true
			}
			cursor = page.Next
		}
		if len(seen) != total {
			t.Errorf("%q: %d tables", text, len(seen))
		}
	}
	if text := call(t, g, anyone, "describe_tables", `{"tables":["wide","invoice_payment_0"]}`); len(text) > 24_200 || !strings.Contains(text, "cut short") || !strings.Contains(text, "ask again: invoice_payment_0") {
		t.Error(len(text), text[len(text)-300:])
	}
	for _, budget := range []int{10, 300, 5000} {
		if text := must(g.Schema(t.Context(), anyone, "refunds", budget)); len(text) > budget || budget == 5000 && (!strings.Contains(text[:40], "refund") || !strings.Contains(text, "more tables")) {
			t.Errorf("budget %d: %s", budget, text)
		}
	}
}

func BenchmarkFindTablesAmong10000(b *testing.B) {
	g := wideGateway(b, 10_000)
	const args = `{"text":"Which customers had refunds on their invoices last month, by region?"}`
	call(b, g, weir.Caller{}, "find_tables", args)
	for b.Loop() {
		call(b, g, weir.Caller{}, "find_tables", args)
	}
}

func BenchmarkCompileThroughTheGateway(b *testing.B) {
	for _, n := range []int{10, 10_000} {
		g := wideGateway(b, n)
		b.Run(fmt.Sprint(n, " tables"), func(b *testing.B) {
			for b.Loop() {
				must(g.Compile(b.Context(), weir.Caller{}, weir.Request{Query: []byte(`{"from":"invoice_payment_0","select":{"id":{"col":"id"},"n":{"count":true}},"groupBy":["id"]}`)}))
			}
		})
	}
}
