// Package conformance is the one suite that every engine passes. PostgreSQL is its
// oracle: an engine gives the same rows, refuses by name, or differs as it publishes.
//
// With WEIR_UPDATE=1, a whole run writes the engine's file in support/, and docs/engines.md from those files.
package conformance

import (
	"cmp"
	_ "embed"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/eval"
	"github.com/weir/weir/internal/eval/evaltest"
	"github.com/weir/weir/internal/isolation"
	"github.com/weir/weir/internal/testenv"
)

// Target is an engine under test.
type Target struct {
	// Name heads its column in the support table.
	Name string
	// Load makes a database that holds the tables. The suite closes the engine.
	Load func(t *testing.T, tables []evaltest.Table) engine.Engine
	// Holds says which types a column can have. If nil, all but intervals and arrays.
	Holds func(core.Type) bool
	// Writes are statements in the database's own SQL that would change it, such as DELETE FROM samples.
	Writes []string
	// Running counts the queries of Weir's that the server is running. It is nil for an embedded database.
	Running func(t *testing.T) int
	// Disconnect breaks every connection to the database that was loaded last.
	Disconnect func(t *testing.T)
	// Differences are what stays the engine's own. The docs list them.
	Differences []Difference
	// Generated is how many queries the isolation test runs, unless WEIR_TEST_GENERATED says. 0 is 500.
	Generated int
}

// Difference is a published way in which an engine is not PostgreSQL.
type Difference struct {
	Text string
	// Cases, a regular expression, matches the ids of the cases that may differ for this reason. It may be empty.
	Cases string
}

func (target Target) excuse(id string) string {
	for _, d := range target.Differences {
		if d.Cases != "" && regexp.MustCompile(`^(?:`+d.Cases+`)$`).MatchString(id) {
			return d.Text
		}
	}
	return ""
}

//go:embed fixture.sql
var fixture string

// suite is one run.
type suite struct {
	Target
	oracle, engine engine.Engine
	support        support
}

// Run runs the whole suite. Its parts are subtests, so -run can pick one.
func Run(t *testing.T, target Target) {
	s := &suite{Target: target, oracle: evaltest.Database{URL: testenv.Postgres(t, fixture)}.Open(t)}
	s.engine = target.Load(t, s.held(evaltest.Tables(t, s.oracle)))
	defer func() { _ = s.engine.Close() }()
	_, err := s.engine.Catalog(t.Context())
	must(t, err)
	parts := []struct {
		name string
		run  func(t *testing.T)
	}{
		{"types", s.types}, {"functions", s.functions}, {"casts", s.casts}, {"queries", s.queries},
		{"limits", s.limits}, {"isolation", s.isolation}, {"workloads", s.workloads},
	}
	whole := 0
	for _, part := range parts {
		t.Run(part.name, func(t *testing.T) {
			part.run(t)
			whole++
		})
	}
	if whole == len(parts) && !t.Failed() {
		s.support.publish(t, target)
	}
}

// held leaves out the columns whose types the engine does not have.
func (s *suite) held(tables []evaltest.Table) []evaltest.Table {
	for i, table := range tables {
		var columns []catalog.Column
		rows := make([][]any, len(table.Rows))
		for c, column := range table.Columns {
			if s.holds(column.Type) {
				columns = append(columns, column)
				for r, row := range table.Rows {
					rows[r] = append(rows[r], row[c])
				}
			}
		}
		tables[i].Columns, tables[i].Rows = columns, rows
	}
	return tables
}

func (s *suite) holds(t core.Type) bool {
	if s.Holds != nil {
		return s.Holds(t)
	}
	return !t.Array && t.Kind != core.Interval
}

// shared is an engine that outlives a gateway.
type shared struct{ engine.Engine }

func (shared) Close() error { return nil }

func (s *suite) gateway(t *testing.T, zone string, limits weir.Limits) *weir.Gateway {
	t.Helper()
	limits.Timeout = cmp.Or(limits.Timeout, 2*time.Minute)
	g, err := weir.New(t.Context(), weir.Options{Engines: map[string]engine.Engine{"db": shared{s.engine}}, Config: weir.Config{Timezone: zone, Limits: limits}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = g.Close() })
	return g
}

func (s *suite) isolation(t *testing.T) {
	source := evaltest.Database{URL: testenv.Postgres(t, isolation.Tables)}.Open(t)
	e := s.Load(t, evaltest.Tables(t, source))
	defer func() { _ = e.Close() }()
	asked, _ := strconv.Atoi(os.Getenv("WEIR_TEST_GENERATED"))
	count := cmp.Or(asked, s.Generated, 500)
	r := isolation.On(t, e).Generate(1, count)
	for _, fault := range r.Faults {
		t.Errorf("%.3000s", fault)
	}
	if t.Logf("of %d queries, %d gave the caller's own rows and %d were refused", count, r.Same, r.Refused); r.Refused > count*2/3 {
		t.Error("too many are refused, which proves little")
	}
}

func (s *suite) workloads(t *testing.T) {
	total := 0
	agree := 0.0
	for _, name := range []string{"defog", "pgexercises", "tpch"} {
		report := eval.NewReport()
		for _, d := range evaltest.Suite(t, name) {
			flatten(t, d)
			differs := map[string]string{}
			for _, c := range d.Cases {
				differs[c.ID] = s.excuse(c.ID)
			}
			evaltest.Cases(t, evaltest.Target{Load: s.Load, Differs: differs}, d, report)
		}
		t.Logf("%s\n%s", name, report)
		total, agree = total+report.Total, agree+float64(report.Total-len(report.Cases))
		s.support.workloads = append(s.support.workloads, [2]string{name, strconv.Itoa(report.Total-len(report.Cases)) + " of " + strconv.Itoa(report.Total)})
	}
	if agree < 0.95*float64(total) {
		t.Errorf("%.0f of %d agree with PostgreSQL, which is under 95%%", agree, total)
	}
}

// flatten moves a database's tables to the default schema, in its cases too, since not every engine has schemas.
func flatten(t *testing.T, d evaltest.Database) {
	moved := testenv.Psql(t, d.URL, `SELECT format('ALTER TABLE %s SET SCHEMA public', oid::regclass) FROM pg_class
		WHERE relkind IN ('r', 'v') AND relnamespace::regnamespace::text !~ '^(pg_|public$|information_schema$)' \gexec
		SELECT string_agg(nspname, '|') FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$)'`)
	qualifier := regexp.MustCompile(`(?i)\b(` + moved + `)\.`)
	for i, c := range d.Cases {
		d.Cases[i].SQL = qualifier.ReplaceAllString(c.SQL, "")
	}
}

// types reads a column of each type whole, and finds each of its values by a parameter.
func (s *suite) types(t *testing.T) {
	table := evaltest.Tables(t, s.oracle)
	kinds := table[slices.IndexFunc(table, func(t evaltest.Table) bool { return t.Name == "kinds" })]
	for _, zone := range zones {
		c := s.checker(t, zone)
		for i, column := range kinds.Columns {
			name := "column of " + column.Type.Kind.String()
			if column.Type.Array {
				name = "column of an array"
			}
			if !s.holds(column.Type) {
				s.support.note("Types", name, refused)
				continue
			}
			c.check("Types", name, "SELECT n, "+column.Name+" FROM kinds ORDER BY n")
			if column.Type.Array || column.Type.Kind >= core.JSON && column.Type.Kind != core.Enum || column.Type.Kind == core.Interval {
				continue
			}
			c.check("Types", name, "SELECT n FROM kinds ORDER BY "+column.Name+" DESC, n")
			for _, row := range kinds.Rows {
				if row[i] != nil {
					c.check("Types", name, "SELECT n FROM kinds WHERE "+column.Name+" = "+constant(row[i])+" ORDER BY n")
				}
			}
		}
	}
}
