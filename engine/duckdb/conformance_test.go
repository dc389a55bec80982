package duckdb_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/duckdb"
	"github.com/weir/weir/internal/conformance"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/eval"
	"github.com/weir/weir/internal/eval/evaltest"
	"github.com/weir/weir/internal/testenv"
)

func TestConformance(t *testing.T) {
	conformance.Run(t, conformance.Target{
		Name:  "DuckDB",
		Load:  load,
		Holds: func(t core.Type) bool { return t.Kind != core.Char && t.Kind != core.JSON },
		Writes: []string{
			"DELETE FROM samples", "DROP TABLE samples", "CREATE TEMP TABLE t (x int)", "ATTACH ':memory:' AS other", "SET threads = 1",
			"COPY samples TO '" + filepath.Join(t.TempDir(), "copy.csv") + "'", "SELECT 1; DELETE FROM samples", "COMMIT",
		},
		Differences: []conformance.Difference{
			{Text: "A text column compares and sorts by its own collation, which is by bytes unless it names another."},
			{Text: "A decimal has 38 digits, and a number past them is an error. A quotient, a root, and a decimal made from text or a float have 16 places; a product has at most 20."},
			{Cases: "array_to_string: .*numeric.*", Text: "All the values of a decimal column or expression have the same number of places, so trailing zeros may differ, also in its text."},
		},
	})
}

func TestTPCDS(t *testing.T) {
	evaltest.Replay(t, evaltest.Target{Load: load, AtLeast: 0.95}, "tpcds")
}

// load copies tables through files of JSON texts.
func load(t *testing.T, tables []evaltest.Table) engine.Engine {
	var script strings.Builder
	for n, table := range tables {
		var rows []byte
		for _, row := range table.Rows {
			cells := make([]any, len(row))
			for i, cell := range row {
				cells[i] = text(table.Columns[i].Type, cell)
			}
			rows = append(core.AppendRow(rows, cells), '\n')
		}
		path := filepath.Join(t.TempDir(), fmt.Sprint(n))
		if err := os.WriteFile(path, rows, 0o600); err != nil {
			t.Fatal(err)
		}
		var columns []string
		for i, c := range table.Columns {
			name := emit.Postgres.Type(c.Type.Elem(), evaltest.Modifiers(c))
			switch {
			case c.Type.Kind == core.Enum:
				name = "ENUM('" + strings.Join(c.Type.Def.Labels, "', '") + "')"
			case c.Type.Kind == core.JSONB:
				name = "JSON"
			case c.Type.Def != nil:
				name = "VARCHAR"
			}
			cell := fmt.Sprintf("(json ->> %d)::%s", i, name)
			if c.Type.Array {
				cell = fmt.Sprintf("(json -> %d)::VARCHAR[]::%s[]", i, name)
			}
			columns = append(columns, fmt.Sprintf("%s AS %q", cell, c.Name))
		}
		if table.Schema != "" {
			fmt.Fprintf(&script, "CREATE SCHEMA IF NOT EXISTS %q;\n", table.Schema)
		}
		name := fmt.Sprintf("%q.%q", cmp.Or(table.Schema, "main"), table.Name)
		fmt.Fprintf(&script, "CREATE TABLE %s AS SELECT %s FROM read_ndjson_objects('%s');\n", name, strings.Join(columns, ", "), path)
		if table.PrimaryKey != nil {
			fmt.Fprintf(&script, "ALTER TABLE %s ADD PRIMARY KEY (\"%s\");\n", name, strings.Join(table.PrimaryKey, `", "`))
		}
	}
	e, err := duckdb.Memory(script.String())
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func text(t core.Type, cell any) any {
	switch v := cell.(type) {
	case nil:
		return nil
	case []any:
		texts := make([]any, len(v))
		for i := range v {
			texts[i] = text(t, v[i])
		}
		return texts
	case []byte:
		if len(v) > 0 {
			return strings.ReplaceAll(fmt.Sprintf(" % X", v), " ", `\x`)
		}
	case string:
		if t.Kind == core.Interval {
			date, clock, _ := strings.Cut(v[1:], "T")
			return strings.NewReplacer("Y", " years ", "M", " months ", "D", " days ").Replace(date) +
				strings.NewReplacer("H", " hours ", "M", " minutes ", "S", " seconds").Replace(clock)
		}
	}
	return core.CellText(cell)
}

// Each of these is rounded, or folded into its neighbour, unless the dialect prevents it.
func TestValuesThatDuckDBTakesForEqual(t *testing.T) {
	d := evaltest.Database{Name: "db", URL: testenv.Postgres(t, `CREATE TABLE t (id int, n numeric(12, 2), at timestamp);
		INSERT INTO t VALUES (1, 1.00, '2025-02-01'), (2, 2.00, '2025-03-01'), (3, 2.50, NULL)`)}
	const sums = "WITH s AS (SELECT id, sum(n) AS a, sum(n) / 1 + 0.001 AS b FROM t GROUP BY id) "
	for _, sql := range []string{
		sums + "SELECT id, a IN (SELECT b FROM s), (id, a) IN (SELECT id, b FROM s UNION SELECT 1, 1), a < ALL (SELECT b FROM s), a IN (b, 7) FROM s",
		sums + "SELECT id, a = b, ARRAY[a] = ARRAY[b], a = ANY (ARRAY[b]), a IS DISTINCT FROM b, nullif(a, b), greatest(a, b), coalesce(b, a) FROM s",
		sums + "SELECT a FROM s UNION SELECT b FROM s",
		sums + "SELECT count(*) FROM s x JOIN s y ON x.a = y.b",
		sums + "SELECT id, CASE WHEN id = 1 THEN a ELSE b END, lag(a, 1, b) OVER (ORDER BY id), b * b, a / b, a + b, b % a FROM s",
		sums + "SELECT id, count(*) OVER (ORDER BY a RANGE 0.999 PRECEDING) FROM s",
		"WITH RECURSIVE r(i, v) AS (SELECT 1, 1.0 UNION ALL SELECT i + 1, v * 1.05 FROM r WHERE i < 4) SELECT * FROM r",
		"SELECT at + interval '1 month', at + interval '30 days' FROM t",
		"SELECT DISTINCT at + interval '1 month', at + 30 * interval '1 day', count(*) OVER (ORDER BY at RANGE interval '1 month' PRECEDING) FROM t ORDER BY 1",
		"SELECT max(at + make_interval(months => 1)), max(at + make_interval(days => 30)) FROM t",
		"SELECT max(at + interval '1 month'), max(at + interval '30 days') FROM t",
		"SELECT at + interval '1 month', at + interval '30 days', count(*) FROM t GROUP BY 1, 2",
	} {
		d.Cases = append(d.Cases, eval.Case{ID: sql, SQL: sql})
	}
	report := eval.NewReport()
	if evaltest.Cases(t, evaltest.Target{Load: load}, d, report); report.Agreement() < 1 {
		t.Error(report)
	}
}
