package catalog

import (
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/internal/core"
)

func TestSearch(t *testing.T) {
	var tables []*Table
	for _, line := range []string{"orders id customer_id placed_at", "orders_archive id", "customers id region", "InvoiceLine UnitPrice",
		"sbticker symbol", "shipments id state", "订单明细 数量", "t17 x"} {
		fields := strings.Fields(line)
		table := &Table{Name: fields[0]}
		for _, name := range fields[1:] {
			table.Columns = append(table.Columns, Column{Name: name})
		}
		tables = append(tables, table)
	}
	tables[5].Columns[1].Type = core.Type{Kind: core.Enum, Def: &core.TypeDef{Labels: []string{"delivered", "lost"}}}
	tables[7].Comment = "Salaries by month"
	index := NewIndex(NewView(tables, nil))
	for text, want := range map[string][]string{
		"order":                {"orders", "orders_archive", "customers"},
		"orders_archive":       {"orders_archive", "orders", "customers"},
		"what are the regions": {"customers", "orders"},
		"unit prices":          {"InvoiceLine"},
		"tickers":              {"sbticker"},
		"lost parcels":         {"shipments"},
		"monthly salary":       {"t17"},
		"订单":                   {"订单明细"},
		"zebra ?!":             nil,
	} {
		var got []string
		for _, m := range index.Search(text) {
			got = append(got, m.Table.Name)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}
