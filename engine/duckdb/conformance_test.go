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
	"github.com/weir/weir/internal/eval/evaltest"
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
