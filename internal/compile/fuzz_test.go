package compile_test

import (
	"os"
	"strings"
	"testing"

	"github.com/weir/weir/internal/compile"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/sqlquery"
)

func FuzzSQL(f *testing.F) { fuzz(f, compile.SQL, false) }

func FuzzJSON(f *testing.F) { fuzz(f, compile.JSON, true) }

// The seeds were written for the isolation fixture; these names bind in the shop.
var shopNames = strings.NewReplacer("digits", "note", "placed", "shipped_on", "paid_at", "created_at", " items", " order_items", `"items`, `"order_items`, "(n", "(id", " n ", " id ", " n,", " id,")

// fuzz wants a coded refusal or SQL that parses, reads no hidden name, and has the tenant wherever it has orders.
func fuzz(f *testing.F, read func(compile.Env, string) (*compile.Query, error), isJSON bool) {
	files, err := os.ReadDir("testdata")
	if err != nil {
		f.Fatal(err)
	}
	for _, file := range files {
		if file.IsDir() {
			continue
		}
		for _, line := range readLines(f, file.Name()) {
			if line[0] != '\t' && line[0] != '#' && (line[0] == '{') == isJSON {
				f.Add(shopNames.Replace(line))
			}
		}
	}
	env := shop(f, 0)
	f.Fuzz(func(t *testing.T, text string) {
		q, err := read(env, text)
		if err != nil {
			if !core.AsError(err).Code.Refusal() {
				t.Fatal(err)
			}
			return
		}
		for _, hidden := range []string{"secrets", "ssn", "internal_note"} {
			if strings.Contains(q.SQL, hidden) {
				t.Fatalf("%s is in %s", hidden, q.SQL)
			}
		}
		if strings.Count(q.SQL, `"orders"`)+strings.Count(q.SQL, `"customers"`) > strings.Count(q.SQL, `."tenant_id" = $`) {
			t.Fatalf("a scan has no rule: %s", q.SQL)
		}
		if _, err := sqlquery.Read(q.SQL); err != nil && core.AsError(err).Code == core.Syntax {
			t.Fatalf("%v: %s", err, q.SQL)
		}
	})
}
