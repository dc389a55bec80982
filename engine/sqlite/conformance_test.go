package sqlite_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/sqlite"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/conformance"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/eval/evaltest"
)

func TestConformance(t *testing.T) {
	var path string
	conformance.Run(t, conformance.Target{
		Name: "SQLite",
		Load: func(t *testing.T, tables []evaltest.Table) engine.Engine {
			path = filepath.Join(t.TempDir(), "test.db")
			db := writer(t, path)
			conformance.Copy(t, db, tables, declared)
			exec(t, db, "ANALYZE")
			return open(t, path)
		},
		Holds: func(t core.Type) bool { return !t.Array && t.Kind != core.Interval && t.Kind != core.Enum },
		Writes: []string{
			"DELETE FROM samples", "DROP TABLE samples", "CREATE TEMP TABLE t (x)", "ATTACH ':memory:' AS other", "PRAGMA user_version = 1",
			"VACUUM INTO '" + filepath.Join(t.TempDir(), "copy.db") + "'", "SELECT 1; DELETE FROM samples", "BEGIN",
		},
		Disconnect: func(t *testing.T) { // another file takes its place
			content, err := os.ReadFile(path)
			check(t, err)
			check(t, os.WriteFile(path+".new", content, 0o600))
			check(t, os.Truncate(path, 0))
			check(t, os.Rename(path+".new", path))
		},
		Differences: []conformance.Difference{
			{Text: "A text column compares and sorts by its own collation, which is by bytes unless it says `COLLATE NOCASE`."},
			{Text: "Integer arithmetic has 64 bits whatever the type, and past them it goes on as a float. A float's overflow is an infinity, and NaN is NULL."},
			{Text: "`exp`, `ln`, `log` and fractional powers of decimals have 15 digits."},
			{Text: "A value that came into a column after its type was settled, and does not fit it, fails when it is selected or computed with, but sorts and compares as SQLite has it."},
			{Text: "Years run from 1 to 9999, and `to_date` with no year gives year 1, not 1 BC."},
		},
	})
}

func declared(c catalog.Column) string {
	switch {
	case c.Type.Is(core.Numeric) && c.Precision > 15: // more digits than a REAL holds
		return emit.WithModifiers("DECIMAL_TEXT", evaltest.Modifiers(c))
	case c.Type.Is(core.Float4):
		return "FLOAT4"
	case c.Type.Array, c.Type.Kind >= core.Enum, c.Type.IsText():
		return "TEXT"
	case c.Type.Kind == core.JSON, c.Type.Kind == core.JSONB:
		return "JSON_TEXT"
	}
	return emit.WithModifiers(c.Type.String(), evaltest.Modifiers(c))
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writer(t testing.TB, path string) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite3", path+"?_sync=off")
	check(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func exec(t testing.TB, db *sql.DB, script string) {
	t.Helper()
	_, err := db.Exec(script)
	check(t, err)
}

func open(t testing.TB, path string) *sqlite.Engine {
	t.Helper()
	e, err := sqlite.Open(path)
	check(t, err)
	t.Cleanup(func() { _ = e.Close() })
	return e
}
