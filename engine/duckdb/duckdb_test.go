package duckdb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/core"
)

func memory(t testing.TB, script string) *Engine {
	t.Helper()
	e, err := Memory(script)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	return e
}

func statement(sql string) *engine.Statement {
	return &engine.Statement{SQL: sql, Timezone: "Europe/Berlin", Timeout: time.Minute, MaxBytes: 1 << 20}
}

func run(ctx context.Context, e *Engine, st *engine.Statement) (string, error) {
	var out []byte
	err := e.Query(ctx, st, func(row []any) error {
		out = core.AppendRow(out, row)
		return nil
	})
	return string(out), err
}

func expect(t *testing.T, e *Engine, sql, want string) {
	t.Helper()
	if got, err := run(t.Context(), e, statement(sql)); err != nil || got != want {
		t.Errorf("%s\n got %s, %v (%v)\nwant %s", sql, got, err, errors.Unwrap(err), want)
	}
}

func expectCode(t *testing.T, err error, want core.Code) {
	t.Helper()
	if err == nil || core.AsError(err).Code != want {
		t.Errorf("got %v (%v), want %s", err, errors.Unwrap(err), want)
	}
}

func TestValues(t *testing.T) {
	e := memory(t, "SELECT 1")
	for sql, want := range map[string]string{
		`true, -2::tinyint, 9007199254740995, NULL, '', 'longer than twelve é'`:           `[true,-2,"9007199254740995",null,"","longer than twelve é"]`,
		`18446744073709551615::ubigint, -5::hugeint, -(2::hugeint << 70)`:                 `["18446744073709551615",-5,"-2361183241434822606848"]`,
		`0.1::float, 'nan'::double, -0.05, 1.50::decimal(38,20), 7::decimal(9,0)`:         `[0.1,"NaN","-0.05","1.50000000000000000000","7"]`,
		`DATE '2025-06-01', DATE '-infinity', TIME '24:00', TIMESTAMP 'infinity'`:         `["2025-06-01","-infinity","24:00:00","infinity"]`,
		`TIMESTAMP_NS '1969-06-01 09:00:00.000000001', TIMESTAMPTZ '2025-01-01'`:          `["1969-06-01T09:00:00.000000001","2025-01-01T00:00:00+01:00"]`,
		`INTERVAL '1 month 2 days 3 hours', '\xff\x00'::blob, 'b'::enum('a', 'b')`:        `["P1M2DT3H","/wA=","b"]`,
		`['a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid, NULL], [[1], []], [1, 2]::int[2]`: `[["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",null],[[1],[]],[1,2]]`,
		`'{"b": 1.10, "a": 9007199254740995}'::json`:                                      `[{"b":1.10,"a":9007199254740995}]`,
	} {
		expect(t, e, "SELECT "+sql, want)
	}
}

func TestItIsLockedDown(t *testing.T) {
	file := filepath.Join(t.TempDir(), "secret.csv")
	if err := os.WriteFile(file, []byte("secret"), 0o600); err != nil {
		t.Fatal(err)
	}
	e := memory(t, "CREATE TABLE t AS SELECT 'secret' AS s; CREATE SEQUENCE q")
	for sql, want := range map[string]core.Code{
		"DELETE FROM t":                                      core.NotReadOnly,
		"SELECT 1; DELETE FROM t":                            core.NotReadOnly,
		"SELECT nextval('q')":                                core.NotReadOnly,
		"SET enable_external_access = true":                  core.NotReadOnly,
		"ATTACH ':memory:' AS more":                          core.NotReadOnly,
		"FROM read_text(" + quote(file) + ")":                core.Forbidden,
		"SELECT s::int FROM t":                               core.DataError,
		"SELECT 1 // (i - 5000000) FROM range(9000000) r(i)": core.DataError, // after many rows have gone out
	} {
		err := e.Query(t.Context(), statement(sql), func([]any) error { return nil })
		if expectCode(t, err, want); err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("%s leaks: %v", sql, err)
		}
	}
	expect(t, e, "FROM t", `["secret"]`)
}

func TestLimits(t *testing.T) {
	e := memory(t, "SELECT 1")
	const endless = "SELECT i FROM range(100000000000000) r(i)"
	st := statement("SELECT sum(i) FROM (" + endless + ")")
	st.Timeout = 50 * time.Millisecond
	_, err := run(t.Context(), e, st)
	expectCode(t, err, core.Timeout)

	ctx, cancel := context.WithCancel(t.Context())
	expectCode(t, e.Query(ctx, statement(endless), func([]any) error { cancel(); return nil }), core.Canceled)
	cancel()

	enough := errors.New("enough")
	if err := e.Query(t.Context(), statement(endless), func([]any) error { return enough }); !errors.Is(err, enough) {
		t.Error(err)
	}
	for _, sql := range []string{"SELECT repeat('x', 600000), repeat('x', 600000)", "SELECT range(2000000)"} {
		if _, err := run(t.Context(), e, statement(sql)); !errors.Is(err, engine.ErrRowTooLarge) {
			t.Errorf("%s: %v", sql, err)
		}
	}
	expect(t, e, "SELECT 1", "[1]")

	started := make(chan struct{})
	go func() { <-started; _ = e.Close() }()
	expectCode(t, e.Query(t.Context(), statement(endless), func(row []any) error {
		if row[0] == int64(0) {
			close(started)
		}
		return nil
	}), core.Unavailable)
}

func TestCatalog(t *testing.T) {
	cat, err := memory(t, `CREATE SCHEMA s; CREATE TABLE s.a (id int PRIMARY KEY, e enum('it''s', 'a(b)')[], u ubigint UNIQUE, d decimal(9,2),
		j struct(a int[]), b bit, g int AS (1), a_id int REFERENCES s.a (id)); CREATE VIEW v AS SELECT 'x' AS x; COMMENT ON TABLE s.a IS 'A'`).Catalog(t.Context())
	if err != nil {
		t.Fatal(err, errors.Unwrap(err))
	}
	var got []string
	for _, table := range cat.Tables {
		got = append(got, fmt.Sprint(table.Schema, ".", table.Name, " ", table.Comment, table.Keys(), len(table.ForeignKeys)))
		for _, c := range table.Columns {
			got = append(got, fmt.Sprintf("%s %s %d,%d %t", c.Name, c.Type, c.Precision, c.Scale, c.Computed))
		}
	}
	got = append(got, cat.Tables[1].Columns[1].Type.Def.Labels...)
	if got, want := strings.Join(got, "; "), "main.v [] 0; x text 0,0 true; s.a A[[id] [u]] 1; id integer 0,0 false; e enum[] 0,0 false; u numeric 20,0 false; "+
		"d numeric 9,2 false; j jsonb 0,0 false; b bit 0,0 false; g integer 0,0 true; a_id integer 0,0 false; it's; a(b)"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
