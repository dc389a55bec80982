package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/testenv"
)

func open(t testing.TB, url string) *Engine {
	t.Helper()
	e, err := Open(url, "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	return e
}

func statement(sql string, kinds ...core.Kind) *engine.Statement {
	st := &engine.Statement{SQL: sql, Timezone: "Europe/Berlin", Timeout: time.Minute, MaxBytes: 1 << 20}
	for _, k := range kinds {
		st.Types = append(st.Types, k.Type())
	}
	return st
}

func run(ctx context.Context, e *Engine, st *engine.Statement) (string, error) {
	var out []byte
	err := e.Query(ctx, st, func(row []any) error {
		out = core.AppendRow(out, row)
		return nil
	})
	return string(out), err
}

func expect(t *testing.T, e *Engine, st *engine.Statement, want string) {
	t.Helper()
	if got, err := run(t.Context(), e, st); err != nil || got != want {
		t.Errorf("%s\n got %s, %v (%v)\nwant %s", st.SQL, got, err, errors.Unwrap(err), want)
	}
}

func expectCode(t *testing.T, err error, want core.Code) {
	t.Helper()
	if err == nil || core.AsError(err).Code != want {
		t.Errorf("got %v (%v), want %s", err, errors.Unwrap(err), want)
	}
}

func TestValues(t *testing.T) {
	e := open(t, testenv.Postgres(t, `CREATE TYPE mood AS ENUM ('ok', 'so, "so"'); CREATE DOMAIN age AS int;
		SELECT format('ALTER DATABASE %I SET %s', current_database(), s)
		FROM unnest(ARRAY['DateStyle = German', 'IntervalStyle = sql_standard', 'bytea_output = escape', 'extra_float_digits = -5']) s \gexec`))
	for sql, want := range map[string]string{
		`true, -2::int2, 9007199254740995, NULL::int, '', 'é'::char(2)`:      `[true,-2,"9007199254740995",null,"","é "]`,
		`0.1::float4, 1/3::float8, 'NaN'::float8, '-inf'::float4`:            `[0.1,0.3333333333333333,"NaN","-Infinity"]`,
		`0.00, -0.00001230, 1e10, 10000.0001, 'NaN'::numeric`:                `["0.00","-0.00001230","10000000000","10000.0001","NaN"]`,
		`DATE '2025-06-01', DATE '0044-03-15 BC', DATE 'infinity'`:           `["2025-06-01","-0043-03-15","infinity"]`,
		`TIMESTAMP '1999-06-01 09:00:00.000001', TIMESTAMP '-infinity'`:      `["1999-06-01T09:00:00.000001","-infinity"]`,
		`TIMESTAMPTZ '2025-06-01 09:00Z', TIMESTAMPTZ '2025-01-01'`:          `["2025-06-01T11:00:00+02:00","2025-01-01T00:00:00+01:00"]`,
		`TIME '24:00', '1 month 2 days 3 hours'::text::interval`:             `["24:00:00","P1M2DT3H"]`,
		`'-1 day 2:00:00'::text::interval, DATE '2025-06-01'::text`:          `["P-1DT2H","2025-06-01"]`,
		`'\xff00'::bytea, ''::bytea, B'101', '10.0.0.1'::inet, ROW(1, 'a')`:  `["/wA=","","101","10.0.0.1","(1,a)"]`,
		`ARRAY['a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid]`:                `[["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"]]`,
		`'{"a": [1.10, 9007199254740995]}'::jsonb, E'[\n1]'::json`:           `[{"a":[1.10,9007199254740995]},[1]]`,
		`ARRAY[1, NULL, 3], '{}'::text[], ARRAY[[1.5, 2], [3, 4]]`:           `[[1,null,3],[],[["1.5","2"],["3","4"]]]`,
		`'ok'::mood, ARRAY[['so, "so"'], [NULL]]::mood[], '{}'::mood[]`:      `["ok",[["so, \"so\""],[null]],[]]`,
		`3::age, ARRAY[4::age], ARRAY[box '(1,1),(0,0)', box '(2,2),(0,0)']`: `[3,[4],"{(1,1),(0,0);(2,2),(0,0)}"]`,
		``: `[]`,
	} {
		expect(t, e, statement("SELECT "+sql), want)
	}
	st := statement("SELECT $1::text, $2::int8", core.Text, core.Int8)
	st.Params = []emit.Param{{Text: ""}, {Text: "7"}}
	expect(t, e, st, `["",7]`)
}

func TestNumbersAndTimesMatchTheServersText(t *testing.T) {
	st := statement(`SELECT n, n::text, t, to_json(t) #>> '{}' FROM (
		SELECT round((hashint4(i)::numeric / 7) * 10.0 ^ (i % 61 - 40), i % 47 - 5) AS n,
		       TIMESTAMPTZ '2010-01-01' + hashint4(i) * INTERVAL '0.123457 s' AS t FROM generate_series(1, 5000) i) x`)
	err := open(t, testenv.Postgres(t)).Query(t.Context(), st, func(row []any) error {
		if row[0] != row[1] || row[2] != row[3] {
			return fmt.Errorf("%q", row)
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func TestErrorsAreInOurWords(t *testing.T) {
	e := open(t, testenv.Postgres(t, `CREATE TABLE t (s text); INSERT INTO t VALUES ('secret'); CREATE SEQUENCE q`))
	for sql, want := range map[string]core.Code{
		"SELECT s::int FROM t":                         core.DataError,
		"SELECT 1/(length(s)-6) FROM t":                core.DataError,
		"SELECT (SELECT generate_series(1, 2))":        core.DataError,
		"DELETE FROM t RETURNING 1":                    core.NotReadOnly,
		"SELECT nextval('q')::int":                     core.NotReadOnly,
		"COMMIT; DELETE FROM t":                        core.Unsupported,
		"SELECT secret FROM t":                         core.Unavailable,
		"SELECT 1 FROM t WHERE '1'::json = to_json(s)": core.TypeMismatch,
		"SELECT '10.0.0.1'::inet":                      core.Unavailable,
	} {
		_, err := run(t.Context(), e, statement(sql, core.Int4))
		if expectCode(t, err, want); err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("%s leaks: %v", sql, err)
		}
		expect(t, e, statement("SELECT s FROM t"), `["secret"]`)
	}
}

func TestNothingStaysOnAProgramsOwnPool(t *testing.T) {
	pool, err := pgxpool.New(t.Context(), testenv.Postgres(t)+"&pool_max_conns=1&client_encoding=LATIN1&default_query_exec_mode=exec")
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	snapshot := func() (s string) {
		if err := pool.QueryRow(t.Context(), `SELECT pg_backend_pid() || string_agg(setting, ',') || (SELECT count(*) FROM pg_prepared_statements)
			|| length(repeat('x', 2000000)) || repeat('x', 2000000) FROM pg_settings`).Scan(&s); err != nil {
			t.Fatal(err)
		}
		return s
	}
	before, e := snapshot(), New(pool)
	expect(t, e, statement(`SELECT set_config('work_mem', '77MB', false), chr(8364), current_setting('jit'), current_setting('statement_timeout')`), `["77MB","€","off","1min"]`)
	_, err = run(t.Context(), e, statement("SELECT 1/0", core.Int4))
	expectCode(t, err, core.DataError)
	if _ = e.Close(); snapshot() != before {
		t.Error("the connection changed")
	}
}

func TestKeptStatements(t *testing.T) {
	url := testenv.Postgres(t, "CREATE TABLE t AS SELECT 1 AS n")
	e := open(t, url+"&pool_max_conns=1")
	st := statement("SELECT n FROM t WHERE $1::bool", core.Int4)
	st.Params = []emit.Param{{Text: "true"}}
	for range 10 {
		expect(t, e, st, "[1]")
	}
	if got, _ := run(t.Context(), e, statement("SELECT custom_plans FROM pg_prepared_statements WHERE statement ^@ 'SELECT n '")); got != "[10]" &&
		!strings.HasPrefix(testenv.Psql(t, url, "SHOW server_version"), "13") {
		t.Errorf("plans made with the values: %s", got)
	}
	testenv.Psql(t, url, "ALTER TABLE t ALTER n TYPE numeric(3,1)")
	expect(t, e, st, `["1.0"]`)
	for i := range 3 * maxKept {
		expect(t, e, statement(fmt.Sprint("SELECT ", i), core.Int4), fmt.Sprintf("[%d]", i))
	}
	expect(t, e, statement(fmt.Sprint("SELECT count(*) < ", maxKept+5, " FROM pg_prepared_statements")), "[true]")
}

func TestBadURLsSayWhyAndKeepThePassword(t *testing.T) {
	for _, url := range []string{
		"postgres://u:zz@yy#xx/ww?@127.0.0.1/d", "postgres://u:zz@yy@127.0.0.1/d", "postgres://u:12/zz@127.0.0.1/d",
		"postgres://u:%zz@127.0.0.1/d", "postgres://u:zz@127.0.0.1/d?sslmode=no", "postgres://127.0.0.1/d?password=zz&sslmode=no",
	} {
		if _, err := Open(url, ""); err == nil || strings.Contains(err.Error(), "zz") {
			t.Errorf("%s: %v", url, err)
		}
	}
	config, err := poolConfig("postgres://u:p%40@127.0.0.1/d?application_name=a@b", "a@b#c/d?")
	if err != nil || config.ConnConfig.Password != "a@b#c/d?" {
		t.Error(err)
	}
}

func BenchmarkQuery(b *testing.B) {
	e := open(b, testenv.Postgres(b, `CREATE TABLE t AS SELECT i AS id, 'paid' AS status, (i / 7.0)::numeric(12,2) AS total,
		now() - i * INTERVAL '1 min' AS at FROM generate_series(1, 10000) i; ALTER TABLE t ADD PRIMARY KEY (id); ANALYZE t`))
	for name, where := range map[string]string{"point": "id = $1::int4", "rows": "id <= $1::int4"} {
		st := statement("SELECT id, status, total, at FROM t WHERE "+where, core.Int4, core.Text, core.Numeric, core.Timestamptz)
		st.Params = []emit.Param{{Text: "1000"}}
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := e.Query(b.Context(), st, func([]any) error { return nil }); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
