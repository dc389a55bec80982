// Package evaltest loads public workloads into PostgreSQL, and replays them on any engine.
package evaltest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/duckdb"
	"github.com/weir/weir/engine/postgres"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/eval"
	"github.com/weir/weir/internal/testenv"
)

// Database is one of a suite's databases, loaded into PostgreSQL, with its cases.
type Database struct {
	Name, URL string
	Cases     []eval.Case
}

// Suite loads "tpch", "tpcds", or the PostgreSQL cases of a folder in ../shared/workloads.
func Suite(t testing.TB, name string) (databases []Database) {
	t.Helper()
	if name == "tpch" || name == "tpcds" {
		return []Database{generate(t, name)}
	}
	folder := testenv.Shared(t, "workloads", name)
	cases, err := eval.ReadCases(filepath.Join(folder, "cases.jsonl"))
	must(t, err)
	for _, c := range cases {
		if c.Engine != "postgres" {
			continue
		}
		i := slices.IndexFunc(databases, func(d Database) bool { return d.Name == c.Database })
		if i < 0 {
			scripts, err := filepath.Glob(filepath.Join(folder, "db", c.Database+".sql*"))
			must(t, err)
			i, databases = len(databases), append(databases, Database{Name: c.Database, URL: testenv.PostgresFiles(t, scripts...)})
			testenv.Psql(t, databases[i].URL, "ANALYZE")
		}
		databases[i].Cases = append(databases[i].Cases, c)
	}
	return databases
}

// generate has DuckDB make a benchmark's data and queries, at the scale WEIR_TEST_TPC_SCALE.
func generate(t testing.TB, name string) Database {
	d := Database{Name: name, URL: testenv.Postgres(t)}
	generator := map[string]string{"tpch": "dbgen", "tpcds": "dsdgen"}[name]
	source, err := duckdb.Memory(fmt.Sprintf("CALL %s(sf = %s)", generator, cmp.Or(os.Getenv("WEIR_TEST_TPC_SCALE"), "0.01")))
	must(t, err)
	defer func() { _ = source.Close() }()
	for _, row := range rows(t, source, "SELECT query_nr, query FROM "+name+"_queries()") {
		d.Cases = append(d.Cases, eval.Case{ID: fmt.Sprint(name, "-", row[0]), SQL: row[1].(string)})
	}
	var script strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`)
	for _, table := range Tables(t, source) {
		columns := make([]string, len(table.Columns))
		for i, c := range table.Columns {
			columns[i] = c.Name + " " + emit.Postgres.Type(c.Type, Modifiers(c))
		}
		fmt.Fprintf(&script, "CREATE UNLOGGED TABLE %s (%s);\nCOPY %[1]s FROM STDIN NULL 'NULL';\n", table.Name, strings.Join(columns, ", "))
		for _, row := range table.Rows {
			for i, cell := range row {
				if columns[i] = "NULL"; cell != nil {
					columns[i] = escape.Replace(core.CellText(cell))
				}
			}
			script.WriteString(strings.Join(columns, "\t") + "\n")
		}
		script.WriteString("\\.\n")
		// Correlated subqueries take minutes without these.
		for i, c := range table.Columns {
			if i == 0 || strings.HasSuffix(c.Name, "partkey") || strings.HasSuffix(c.Name, "customer_sk") || strings.HasSuffix(c.Name, "item_sk") {
				fmt.Fprintf(&script, "CREATE INDEX ON %s (%s);\n", table.Name, c.Name)
			}
		}
	}
	testenv.Psql(t, d.URL, script.String()+"ANALYZE")
	return d
}

// Table is a table or view with all its rows, in core.Result's cell types. Its Schema is empty if it is the default one.
type Table struct {
	catalog.Table
	Rows [][]any
}

// Tables reads all of a PostgreSQL or DuckDB database, with zoned times in UTC. A decimal
// that declares no precision is given the least that holds its values.
func Tables(t testing.TB, source engine.Engine) (tables []Table) {
	t.Helper()
	cat, err := source.Catalog(t.Context())
	must(t, err)
	for _, table := range cat.Tables {
		copied := Table{*table, rows(t, source, "SELECT * FROM "+pgx.Identifier{table.Schema, table.Name}.Sanitize())}
		if table.Schema == "public" || table.Schema == "main" {
			copied.Schema = ""
		}
		for i, c := range table.Columns {
			if c.Type.Is(core.Numeric) && c.Precision == 0 {
				digits := 1
				for _, row := range copied.Rows {
					whole, fraction, _ := strings.Cut(core.CellText(row[i]), ".")
					digits, c.Scale = max(digits, len(whole)), max(c.Scale, len(fraction))
				}
				copied.Columns[i].Precision, copied.Columns[i].Scale = digits+c.Scale, c.Scale
			}
		}
		tables = append(tables, copied)
	}
	return tables
}

// Modifiers are a decimal column's precision and scale, or nil.
func Modifiers(c catalog.Column) []int {
	if c.Precision == 0 {
		return nil
	}
	return []int{c.Precision, c.Scale}
}

func rows(t testing.TB, source engine.Engine, sql string) (rows [][]any) {
	t.Helper()
	must(t, source.Query(t.Context(), &engine.Statement{SQL: sql, Timezone: "UTC"}, func(row []any) error {
		rows = append(rows, row)
		return nil
	}))
	return rows
}

// Open reads the database in PostgreSQL until the test ends.
func (d Database) Open(t testing.TB) engine.Engine {
	t.Helper()
	e, err := postgres.Open(d.URL, "")
	must(t, err)
	t.Cleanup(func() { _ = e.Close() })
	return e
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err, " ", errors.Unwrap(err))
	}
}
