package duckdb

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
)

// To compare two decimals, DuckDB gives them one scale, and the other tenant's total does not fit it.
func TestADecimalComparisonDoesNotRunOnAForbiddenRow(t *testing.T) {
	path := filepath.Join(t.TempDir(), "sales.csv")
	if err := os.WriteFile(path, []byte("tenant,total,share,n\na,1.5,0.0000000000000001,1\nb,99999999999999999999999999999.5,0.0000000000000001,2\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	g, err := weir.New(t.Context(), weir.Options{
		Engines: map[string]engine.Engine{"files": open(t, path)},
		Config:  weir.Config{Roles: map[string]weir.Role{"r": {"sales": {Read: "tenant IN (SELECT caller.tenant)"}}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	caller := weir.Caller{Role: "r", Attrs: map[string]any{"tenant": "a"}}
	result, err := g.Query(t.Context(), caller, weir.Request{SQL: "SELECT n FROM sales WHERE total > share AND 1 / n > 0"})
	if err != nil || fmt.Sprint(result.Rows) != "[[1]]" {
		t.Fatal(result, err)
	}
}
