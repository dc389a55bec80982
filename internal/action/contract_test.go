package action_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/internal/action"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/compile"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/policy"
)

var today = time.Date(2025, 3, 31, 23, 0, 0, 0, time.UTC)

// exampleHandles are those of the published example: r1, c1 to c5 and v1, and one receipt.
func exampleHandles(testing.TB) (*action.Handles, compile.Env) {
	orders := &catalog.Table{Schema: "public", Name: "SalesOrders", Columns: []catalog.Column{
		{Name: "OrderId", Type: core.Int4.Type()}, {Name: "PlacedAt", Type: core.Timestamptz.Type()}, {Name: "OrderStatus", Type: core.Text.Type()},
		{Name: "NetAmount", Type: core.Numeric.Type()}, {Name: "CurrencyCode", Type: core.Text.Type()},
	}}
	view := must(policy.NewDatabase("main", false, &catalog.Catalog{Tables: []*catalog.Table{orders}}, policy.Meaning{})).Full
	h := action.New()
	h.Issue(action.Table{Database: "main", View: view.View, Table: view.Tables[0]})
	h.Value(action.Value{Type: action.Text, Text: "completed"})
	h.Receipt("result_1", &action.Action{}, &core.Result{})
	return h, compile.Env{View: view, Dialect: emit.Postgres}
}

func TestContractIsPinned(t *testing.T) {
	h, _ := exampleHandles(t)
	schema := h.Schema(action.Kinds...)
	if t.Logf("the schema has %d bytes", len(schema)); len(schema) >= 8000 {
		t.Error("it should have under 8,000")
	}
	if err := validate(schema, []byte(file("example.json"))); err != nil {
		t.Error(err)
	}
	path := fmt.Sprintf("testdata/contract-%d.json", action.Version)
	got := string(schema) + "\n" // the grammar narrows it by the function table, which may grow
	want, err := os.ReadFile(path)
	if os.IsNotExist(err) {
		t.Errorf("wrote %s; commit it (%v)", path, os.WriteFile(path, []byte(got), 0o644))
	} else if got != string(want) {
		t.Errorf("the contract has changed. Raise action.Version, unless every older action still means the same: then delete %s and run again", path)
	}
}

func BenchmarkSchema(b *testing.B) {
	h, _ := exampleHandles(b)
	for b.Loop() {
		h.Schema(action.Kinds...)
	}
}

func BenchmarkGrammar(b *testing.B) {
	h, _ := exampleHandles(b)
	for b.Loop() {
		h.Grammar(action.Kinds...)
	}
}

func BenchmarkReadAndCompile(b *testing.B) {
	h, env := exampleHandles(b)
	text := []byte(file("example.json"))
	for b.Loop() {
		must(compile.Tree(env, must(h.Read(text)).Query))
	}
}

func TestQuestionValues(t *testing.T) {
	for question, want := range map[string]string{
		`Who bought "blue, 5 kg" or ‘red’ from O'Neil Ltd in New York?`: "blue, 5 kg|red|O'Neil Ltd|New York",
		"What's over 1,250.50, -3, 5k, 1.5 million or 12%?":             "1250.50|-3|5000|1500000|12|0.12",
		"Top three for ana@example.com with SKU-12":                     "ana@example.com|SKU-12|3",
		"In the last 7 days":                  "2025-03-24|2025-04-01",
		"In the past one month":               "2025-02-28|2025-04-01",
		"Last month, this week, yesterday":    "2025-02-01|2025-03-01|2025-03-31|2025-04-07|2025-03-30|2025-03-31",
		"last quarter against Q1 2024":        "2024-01-01|2024-04-01|2024-10-01|2025-01-01",
		"On 2024-02-29, not 2023-02-29":       "2024-02-29|2024-03-01",
		"From March 5, 2024 to 6th May 2024":  "2024-03-05|2024-03-06|2024-05-06|2024-05-07",
		"In Dec 2024, or all 2023":            "2024-12-01|2025-01-01|2023-01-01|2024-01-01|2023",
		"Within 48 hours of 2025-01-02 10:30": "2025-01-02 10:30|48 hours|48",
	} {
		var got []string
		for _, v := range action.QuestionValues(question, today) {
			got = append(got, v.Text)
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%s: got %s", question, strings.Join(got, "|"))
		}
	}
}
