package sqlite_test

import (
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/testenv"
)

func gateway(t testing.TB, path string, roles map[string]weir.Role) *weir.Gateway {
	t.Helper()
	g, err := weir.New(t.Context(), weir.Options{
		Engines: map[string]engine.Engine{"db": open(t, path)},
		Config:  weir.Config{Roles: roles, Limits: weir.Limits{MaxRows: 1e6, MaxBytes: 1 << 28, Timeout: 5 * time.Minute}},
	})
	check(t, err)
	return g
}

func file(t testing.TB, script string) (string, *sql.DB) {
	path := filepath.Join(t.TempDir(), "a b?.db")
	db := writer(t, "file:"+strings.ReplaceAll(path, "?", "%3F"))
	exec(t, db, script)
	return path, db
}

// answer is a query's column types and rows, or its error's code.
func answer(t testing.TB, g *weir.Gateway, caller weir.Caller, sql string) string {
	r, err := g.Query(t.Context(), caller, weir.Request{SQL: sql})
	if err != nil {
		t.Log(err, errors.Unwrap(err))
		return string(core.AsError(err).Code)
	}
	var parts []string
	for _, c := range r.Columns {
		parts = append(parts, c.Type)
	}
	for _, row := range r.Rows {
		parts = append(parts, string(core.AppendRow(nil, row)))
	}
	return strings.Join(parts, " ")
}

func TestColumnsAsPeopleFillThem(t *testing.T) {
	path, _ := file(t, `
		CREATE TABLE Mixed (Id INTEGER PRIMARY KEY, price DECIMAL(8,2), day DATE, seen DATETIME, zoned DATETIME, unix DATETIME, us DATE,
			gaps INT, flag BOOLEAN, code TEXT, plain, loose, unset, doc JSON, half AS (Id / 2.0));
		INSERT INTO Mixed VALUES
			(1, 0.1, '2025-01-31', '2025-01-31T09:00', '2025-01-31T09:00:00+02:00', 1700000000, '1/31/2025', 5, 't', '007', 1, 1, NULL, '{"b":1, "a":2}'),
			(2, 0.1 + 0.1 + 0.1, '2025-02-01 00:00:00', '2025-01-31 08:00:00.500', '2025-01-31 08:00:00Z', NULL, NULL, '', 0, 12, 2.5, 'x', NULL, '3');
		CREATE VIEW totals AS SELECT count(*) AS n, max(day) AS last FROM Mixed;
		CREATE TABLE gone (x); CREATE VIEW broken AS SELECT x FROM gone; DROP TABLE gone`)
	g := gateway(t, path, nil)
	for sql, want := range map[string]string{
		"SELECT sum(price), sum(price) = 0.4, max(price)::text FROM mixed": `decimal boolean text ["0.40",true,"0.30"]`,
		"SELECT id FROM mixed WHERE price = 0.3 AND day = '2025-02-01'":    `integer [2]`,
		"SELECT day, seen, zoned FROM mixed ORDER BY seen": `date timestamp timestamptz ["2025-02-01","2025-01-31T08:00:00.5","2025-01-31T08:00:00Z"] ` +
			`["2025-01-31","2025-01-31T09:00:00","2025-01-31T07:00:00Z"]`,
		"SELECT id FROM mixed WHERE seen <= '2025-01-31 09:00' AND seen > '2025-01-31 08:30'": `integer [1]`,
		"SELECT unix, us, gaps, flag, code FROM mixed":                                        `integer text text boolean text [1700000000,"1/31/2025","5",true,"007"] [null,null,"",false,"12"]`,
		"SELECT plain, loose, unset, doc::text, half FROM mixed":                              `float text text text float [1,"1",null,"{\"a\": 2, \"b\": 1}",0.5] [2.5,"x",null,"3",1]`,
		"SELECT sum(nullif(gaps, '')::int), count(*) FILTER (WHERE gaps = '05') FROM mixed":   `integer integer [5,0]`,
		"SELECT n + 1 FROM totals": `integer [3]`,
		"SELECT * FROM broken":     `unknown_table`,
	} {
		if got := answer(t, g, weir.Caller{}, sql); got != want {
			t.Errorf("%s\n got %s\nwant %s", sql, got, want)
		}
	}
}

func TestAValueThatComesLaterAndDoesNotFitFailsOnlyItsOwner(t *testing.T) {
	path, db := file(t, `CREATE TABLE t (tenant TEXT COLLATE NOCASE, day DATE, price DECIMAL(8,2), n INT);
		INSERT INTO t VALUES ('acme', '2025-01-31', 1.5, 1), ('ACME', '2025-01-31', 2, 2)`)
	g := gateway(t, path, map[string]weir.Role{"r": {"t": {Read: "tenant = caller.tenant"}}})
	exec(t, db, `INSERT INTO t VALUES ('other', 'soon', 'free', 'many')`)
	as := func(tenant string) weir.Caller {
		return weir.Caller{Role: "r", Attrs: map[string]any{"tenant": tenant}}
	}
	if got := answer(t, g, as("acme"), "SELECT price FROM t WHERE sign(price) = 1 AND day + 1 > '2025-01-01'"); got != `decimal ["1.50"]` {
		t.Error(got)
	}
	for _, sql := range []string{"SELECT day FROM t", "SELECT sum(price) FROM t", "SELECT n FROM t", "SELECT sum(n) FROM t", "SELECT n + 1 FROM t"} {
		if got := answer(t, g, as("other"), sql); got != "data_error" {
			t.Errorf("%s gave %s", sql, got)
		}
	}
}

func TestKeysAndRelations(t *testing.T) {
	path, _ := file(t, `CREATE TABLE Parent (a INT, b INT, u TEXT UNIQUE, PRIMARY KEY (b, a));
		CREATE TABLE child (id INTEGER PRIMARY KEY, x, y, z REFERENCES nowhere, FOREIGN KEY (X, y) REFERENCES parent ON DELETE CASCADE);
		CREATE UNIQUE INDEX partial ON child (x) WHERE y > 0; CREATE UNIQUE INDEX computed ON child (x + 1)`)
	cat, err := open(t, path).Catalog(t.Context())
	check(t, err)
	parent, child := cat.Tables[0], cat.Tables[1]
	if got := fmt.Sprint(parent.Keys(), child.Keys(), child.ForeignKeys); got != "[[b a] [u]] [[id]] [{ [x y]  Parent [b a] cascade }]" {
		t.Error(got)
	}
}

func TestPublicFilesReadBackWhole(t *testing.T) {
	var paths []string
	for _, suite := range []string{"spider", "kaggledbqa"} {
		found, err := filepath.Glob(filepath.Join(testenv.Shared(t, "workloads", suite), "db", "*.sqlite"))
		check(t, err)
		paths = append(paths, found...)
	}
	tables, cells := 0, 0
	for _, path := range append(paths, testenv.Shared(t, "workloads", "chinook", "db", "chinook.sqlite")) {
		g, direct := gateway(t, path, nil), open(t, path)
		for _, name := range raw(t, direct, "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'") {
			query := fmt.Sprintf(`SELECT * FROM "%s"`, name[0])
			got, err := g.Query(t.Context(), weir.Caller{}, weir.Request{SQL: query})
			want := raw(t, direct, query)
			if err != nil || len(got.Rows) != len(want) || len(want) > 0 && len(want[0]) != len(got.Columns) {
				t.Fatalf("%s: %s: %v", path, query, err)
			}
			for r, row := range want {
				for c, stored := range row {
					if cells++; !sameValue(got.Columns[c].Type, got.Rows[r][c], stored) {
						t.Fatalf("%s: %s.%s is %#v, and was read as %#v", path, name[0], got.Columns[c].Name, stored, got.Rows[r][c])
					}
				}
			}
			tables++
		}
	}
	t.Logf("%d files, %d tables, %d cells", len(paths)+1, tables, cells)
}

func raw(t *testing.T, e engine.Engine, sql string) (rows [][]any) {
	check(t, e.Query(t.Context(), &engine.Statement{SQL: sql, Timezone: "UTC"}, func(row []any) error {
		rows = append(rows, row)
		return nil
	}))
	return rows
}

func sameValue(kind string, got, stored any) bool {
	a, b := core.CellText(got), core.CellText(stored)
	switch {
	case got == nil || stored == nil:
		return got == nil && stored == nil
	case kind == "decimal":
		x, _ := strconv.ParseFloat(a, 64)
		y, err := strconv.ParseFloat(b, 64)
		return err == nil && x == y
	case kind == "date", kind == "timestamp":
		digits := func(s string) string { return strings.TrimRight(strings.Replace(s, "T", " ", 1), "0:. ") }
		return digits(a) == digits(b)
	case kind == "boolean":
		return got == strings.ContainsAny(b[:1], "1tTyY")
	}
	return a == b
}

func BenchmarkQueries(b *testing.B) {
	path, _ := file(b, `CREATE TABLE orders (id INTEGER PRIMARY KEY, tenant INT, status TEXT, total DECIMAL(10,2), placed DATETIME);
		WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 100000)
		INSERT INTO orders SELECT i, i % 2, 's' || (i % 5), i * 37 % 100000 / 100.0, datetime(1700000000 + i * 600, 'unixepoch') FROM s;
		CREATE INDEX placed ON orders (placed)`)
	g := gateway(b, path, map[string]weir.Role{"r": {"orders": {Read: "tenant = caller.tenant"}}})
	for _, c := range [][2]string{
		{"key", "SELECT id, status, total * 2, placed FROM orders WHERE id = 77"},
		{"day", "SELECT count(*) FROM orders WHERE placed >= '2024-01-01' AND placed < '2024-01-02'"},
		{"filter", "SELECT count(*) FROM orders WHERE total > 990"},
		{"sum", "SELECT status, sum(total) FROM orders GROUP BY 1"},
		{"months", "SELECT date_trunc('month', placed), avg(total * 1.19) FROM orders GROUP BY 1"},
	} {
		b.Run(c[0], func(b *testing.B) {
			for b.Loop() {
				_, err := g.Query(b.Context(), weir.Caller{Role: "r", Attrs: map[string]any{"tenant": 1}}, weir.Request{SQL: c[1]})
				check(b, err)
			}
		})
	}
}

func TestWhatWouldBeWrittenOutTooLargeIsRefused(t *testing.T) {
	path, _ := file(t, "CREATE TABLE t (n INT)")
	g := gateway(t, path, nil)
	for _, nest := range []string{"(SELECT n FROM t WHERE n > ALL (SELECT #))", "(SELECT max(#) FROM t GROUP BY CUBE (1 + n, 2 + n, 3 + n))"} {
		sql := "n"
		for range 14 {
			sql = strings.Replace(nest, "#", "n + "+sql, 1)
		}
		if got := answer(t, g, weir.Caller{}, "SELECT "+sql+" FROM t"); got != "too_large" {
			t.Errorf("%s gave %s", nest, got)
		}
	}
}
