package clickhouse

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/testenv"
)

// reader runs queries as tenant a under a role, or with no policy if that is nil.
type reader struct {
	t      testing.TB
	weir   *weir.Gateway
	caller weir.Caller
}

func read(t testing.TB, url string, role weir.Role) reader {
	t.Helper()
	r, config := reader{t: t}, weir.Config{Timezone: "Europe/Berlin", Limits: weir.Limits{Timeout: 2 * time.Minute}}
	if role != nil {
		config.Roles, r.caller = map[string]weir.Role{"r": role}, weir.Caller{Role: "r", Attrs: map[string]any{"tenant": "a"}}
	}
	var err error
	if r.weir, err = weir.New(t.Context(), weir.Options{Engines: map[string]engine.Engine{"db": open(t, url)}, Config: config}); err != nil {
		t.Fatal(err, errors.Unwrap(err))
	}
	t.Cleanup(func() { _ = r.weir.Close() })
	return r
}

// gives checks a query's rows, written one after another, or its error's code.
func (r reader) gives(sql, want string) {
	r.t.Helper()
	result, err := r.weir.Query(r.t.Context(), r.caller, weir.Request{SQL: sql})
	var got []byte
	if err != nil {
		got = []byte(core.AsError(err).Code)
	} else {
		for _, row := range result.Rows {
			got = core.AppendRow(got, row)
		}
	}
	if string(got) != want {
		r.t.Errorf("%.300s\n got %s\nwant %s\n%v %v", sql, got, want, err, errors.Unwrap(err))
	}
}

var ownRows = weir.Access{Read: "tenant = caller.tenant"}

func TestOwnTypes(t *testing.T) {
	r := read(t, testenv.ClickHouse(t, `CREATE TABLE k (
		big UInt64, byte UInt8, huge Int128, mood Enum8('it''s' = -1, 'b\\' = 2, 'a' = 3), tag LowCardinality(Nullable(String)), code FixedString(4), day Date,
		at DateTime('Asia/Tokyo'), fine DateTime64(9), ip IPv4, tags Array(LowCardinality(String)), ids Array(UInt64), attrs Map(String, String),
		total SimpleAggregateFunction(sum, UInt64), doc JSON, "a\\""b" Int32) ENGINE MergeTree ORDER BY big`,
		`INSERT INTO k VALUES (18446744073709551615, 255, -170141183460469231731687303715884105728, 'a', NULL, 'ab', '2149-06-06',
		'2025-06-01 09:00:00', '2025-01-01 00:00:00.123456789', '10.0.0.1', ['x', 'y'], [1], {'os': 'linux'}, 7, '{"a": {"b": 1}}', 1),
		(1, 0, 0, 'it''s', 'é', 'abcd', '1970-01-01', '1970-01-01 09:00:00', '1960-01-01 00:00:00', '0.0.0.0', [], [], {}, 0, '{}', 2)`), nil)
	r.gives("SELECT * FROM k WHERE big > 1", `["18446744073709551615",255,"-170141183460469231731687303715884105728","a",null,"ab","2149-06-06",`+
		`"2025-06-01T02:00:00+02:00","2025-01-01T01:00:00.123456789+01:00","10.0.0.1",["x","y"],[1],{"os":"linux"},7,{"a":{"b":1}},1]`)
	r.gives("SELECT sum(big), max(coalesce(big, -1)), min(byte - 1), sum(byte * byte) FROM k", `["18446744073709551616","18446744073709551615",-1,65025]`)
	r.gives("SELECT byte FROM k WHERE big = 18446744073709551615 AND big > -1 AND byte < 1000", "[255]")
	r.gives("SELECT big + 1 FROM k", "data_error")
	for _, cast := range []string{"repeat('9', 80))::bigint", "'1e70')::numeric", "'2025-02-30')::date", "'2025-01-01 25:00')::timestamptz", "'01/02/2025')::date"} {
		r.gives("SELECT (CASE WHEN byte > 0 THEN "+strings.Replace(cast, ")::", " END)::", 1)+" FROM k", "data_error")
	}
	r.gives("SELECT mood, mood::text label, mood < 'a' FROM k ORDER BY mood", `["it's","it's",true]["a","a",false]`)
	r.gives(`SELECT count(*) FROM k WHERE mood IN ('b\', 'it''s')`, "[1]")
	r.gives("SELECT extract(hour FROM at), at::date, date_trunc('day', at) FROM k WHERE at > '2025-06-01 01:59'", `["2","2025-06-01","2025-06-01T00:00:00+02:00"]`)
	r.gives("SELECT count(*) FROM k WHERE day < '9999-12-31' AND day > '1800-01-01' AND at > '1900-01-01' AND at < '2500-01-01'", "[2]")
	r.gives("SELECT attrs ->> 'os', (doc -> 'a' ->> 'b')::int, 'x' = ANY(tags), cardinality(tags) FROM k ORDER BY big", `[null,null,false,0]["linux",1,true,2]`)
	r.gives("SELECT byte, u.* FROM k, unnest(tags) WITH ORDINALITY u WHERE u.ordinality > 1", `[255,"y",2]`)
	r.gives("SELECT unnest(tags), count(*) FROM k GROUP BY 1 ORDER BY 1", `["x",1]["y",1]`)
	r.gives("SELECT b.tags FROM k a LEFT JOIN k b ON a.big < b.big", "unsupported")
}

func TestOwnAnalytics(t *testing.T) {
	r := read(t, testenv.ClickHouse(t, `CREATE TABLE hits ENGINE MergeTree ORDER BY () AS
		SELECT toInt32(number) ms, number % 10 visitor, toDateTime('2025-03-29 22:50:00', 'UTC') + number * 10 at FROM numbers(101)`), nil)
	r.gives("SELECT uniq(visitor), uniqExact(visitor, ms), quantileTiming(ms, 0.9), quantile(ms, 0.5), argMax(visitor, ms) FILTER (WHERE ms < 50) FROM hits", "[10,101,90,50,9]")
	r.gives("SELECT uniq(visitor), quantileTiming(ms, 0.9), argMin(visitor, ms) FROM hits WHERE ms < 0", "[0,null,null]")
	r.gives("SELECT toStartOfInterval(at, interval '15 minutes'), count(*) FROM hits GROUP BY 1 ORDER BY 1", `["2025-03-29T23:45:00+01:00",60]["2025-03-30T00:00:00+01:00",41]`)
	r.gives("SELECT DISTINCT toStartOfInterval(at, interval '1 day') FROM hits ORDER BY 1", `["2025-03-29T00:00:00+01:00"]["2025-03-30T00:00:00+01:00"]`)
	r.gives("SELECT quantile(ms, ms) FROM hits", "unsupported")
}

func TestAliasesShadowNothing(t *testing.T) {
	url := testenv.ClickHouse(t,
		`CREATE TABLE w1 (c1 String, c2 String, tenant String, "t1.tenant" String, "t2.tenant" String, tt1 String, tt2 String, size Int32) ENGINE MergeTree ORDER BY ()`,
		"INSERT INTO w1 VALUES ('a', 'mine', 'a', 'b', 'b', 'x', 'x', 9), ('b', 'theirs', 'b', 'a', 'a', 'x', 'x', 8)")
	for _, rule := range []string{"c1 = caller.tenant", "tenant = caller.tenant"} {
		r := read(t, url, weir.Role{"w1": {Read: rule, Hide: []string{"t1.tenant", "t2.tenant", "tt1", "tt2"}}})
		r.gives("SELECT 'a' AS c1, 'a' AS tenant, c2, size FROM w1", `["a","a","mine",9]`)
		r.gives("WITH w AS (SELECT c2 AS c1, c1 AS c2 FROM w1) SELECT c2, c1 FROM w WHERE c1 = 'mine' GROUP BY c1, c2 ORDER BY c1", `["a","mine"]`)
	}
}

// Each of these would fail on the other tenant's row, or on the masked value.
func TestNothingRunsOnForbiddenValues(t *testing.T) {
	url := testenv.ClickHouse(t,
		"CREATE TABLE notes (tenant String, body LowCardinality(String), n Int32, secret String, big Int64) ENGINE MergeTree ORDER BY n",
		"INSERT INTO notes SELECT if(number = 7, 'b', 'a'), if(number = 7, 'x', '1'), number, if(number = 0, '5', 'x'), if(number = 7, 9e18, 0) FROM numbers(1000)",
		"CREATE TABLE open ENGINE MergeTree ORDER BY () AS SELECT toInt32(1) n")
	r := read(t, url, weir.Role{"open": {Read: "true"}, "notes": {Read: ownRows.Read, Mask: map[string]string{"secret": "CASE WHEN n = 0 THEN secret END"}}})
	r.gives("SELECT sum(body::int), sum(secret::int) FROM notes", "[999,5]")
	r.gives("SELECT count(*) FROM notes WHERE body::int = 1 AND 1 / (n - 7) < 5", "[999]")
	r.gives("SELECT count(*) FROM open JOIN notes USING (n) WHERE 6 / (open.n - 7) < 0", "[1]")
	r.gives("SELECT count(*) FROM notes WHERE big > 0.000000000000000000000000000000000000000000000001", "[0]")
	r.gives("SELECT count(*) FROM notes WHERE big > 0."+strings.Repeat("0", 65)+"1", "unsupported")
}

func TestDistributedAndReplacedRows(t *testing.T) {
	url := testenv.ClickHouse(t,
		"CREATE TABLE part (tenant String, id Int32, n Nullable(Int32), price Decimal(10, 2)) ENGINE ReplacingMergeTree ORDER BY id", "SYSTEM STOP MERGES part",
		"INSERT INTO part VALUES ('a', 1, 5, 9), ('a', 2, NULL, 0.20), ('b', 3, 7, 1)", "INSERT INTO part VALUES ('a', 1, 1, 0.10)",
		"CREATE TABLE spread AS part ENGINE Distributed(twice, currentDatabase(), part)")
	r := read(t, url, weir.Role{"*": ownRows})
	r.gives("SELECT count(*), sum(price) FROM part", `[2,"0.30"]`)
	r.gives("SELECT count(*), sum(price), round(avg(price), 3) FROM spread WHERE 1 / (coalesce(n, 0) - 7) < 1", `[4,"0.60","0.150"]`)
	r = read(t, url, nil)
	r.gives("SELECT a.id, count(*), count(b.id) FROM spread a LEFT JOIN spread b ON a.n = b.id GROUP BY 1 ORDER BY 1", "[1,4,4][2,2,0][3,2,0]")
	r.gives("SELECT DISTINCT id FROM spread WHERE id IN (SELECT count(*) / 2 FROM spread)", "[3]")
}

func TestFiltersReachTheIndex(t *testing.T) {
	url := testenv.ClickHouse(t, `CREATE TABLE events ENGINE MergeTree ORDER BY (tenant, at) SETTINGS index_granularity = 100 AS
		SELECT toLowCardinality(if(number % 2, 'a', 'b')) tenant, now() - number * 3600 at, number id FROM numbers(100000)`)
	r := read(t, url, weir.Role{"events": ownRows})
	for _, sql := range []string{
		"SELECT count(id) FROM events WHERE at > now() - interval '7 days'",
		"SELECT count(id) FROM events WHERE at >= date_trunc('month', current_date) AND 1 / id < 1",
	} {
		q, err := r.weir.Compile(t.Context(), r.caller, weir.Request{SQL: sql})
		if err != nil {
			t.Fatal(err)
		}
		st := &engine.Statement{SQL: "EXPLAIN ESTIMATE " + q.SQL, Timezone: "Europe/Berlin"}
		for _, p := range q.Params {
			st.Params = append(st.Params, emit.Param{Text: p.Value})
		}
		var rows []any
		if err := open(t, url).Query(t.Context(), st, func(row []any) error { rows = append(rows, row[3]); return nil }); err != nil || len(rows) != 1 || rows[0].(int64) > 1000 {
			t.Errorf("%s reads %v rows (%v)\n%s", sql, rows, errors.Unwrap(err), q.SQL)
		}
	}
}

func TestManyValues(t *testing.T) {
	r := read(t, testenv.ClickHouse(t, "CREATE TABLE n ENGINE Memory AS SELECT number id, toString(number) s, toDecimal64(number, 2) / 4 d FROM numbers(10)"), nil)
	list := func(format string) string {
		members := make([]string, 1200)
		for i := range members {
			members[i] = fmt.Sprintf(format, i+2)
		}
		return strings.Join(members, ", ")
	}
	r.gives("SELECT count(*) FROM n WHERE id IN ("+list("%d")+")", "[8]")
	r.gives("SELECT count(*) FROM n WHERE s NOT IN ('\\', E'\\t''', '\\N', "+list("'%d'")+")", "[2]")
	r.gives("SELECT count(*) FROM n WHERE d IN (0.251, 0.5, "+list("%d")+")", "[2]")
	r.gives("SELECT count(*), sum(b), count(c), min(d) FROM (VALUES (0, 0.001, NULL, date '2025-01-01'), "+list("(%d, 1.5, 'x', '2025-02-01')")+") v(a, b, c, d)", `[1201,"1800.001",1200,"2025-01-01"]`)
}

func TestCredentials(t *testing.T) {
	url := testenv.ClickHouse(t, "CREATE TABLE n ENGINE Memory AS SELECT 1 id")
	if ways, err := open(t, url).Privileges(t.Context()); err != nil || len(ways) == 0 {
		t.Errorf("the default user can write by %q, %v", ways, errors.Unwrap(err))
	}
	url = strings.Replace(url, "://", "://reader@", 1)
	read(t, url, nil).gives("SELECT id FROM n", "[1]")
	if ways, err := open(t, url).Privileges(t.Context()); err != nil || len(ways) != 0 {
		t.Errorf("a read-only user can write by %q, %v", ways, err)
	}
	if _, err := open(t, url+"x").Catalog(t.Context()); err == nil || !strings.Contains(err.Error(), "no database of the configured name") {
		t.Errorf("a missing database gives %v", err)
	}
	for _, bad := range []string{"clickhouse://u:se#cret@host/db", "clickhouse://u:se/cret@host/db", "clickhouse://u:secret@host/db?compress=1", "clickhouse://u:secret@host:9440"} {
		if _, err := Open(bad, ""); err == nil || strings.Contains(err.Error(), "cret") {
			t.Errorf("%s gives %v", bad, err)
		}
	}
}

// The bridge cannot be made to give these replies, so a script stands in for the server.
func TestRepliesThatGoWrong(t *testing.T) {
	const head, failure = "[\"c1\"]\n[\"String\"]\n[\"Code: 1. DB::x\"]\n", "Code: 153. DB::Exception: secret"
	for _, c := range []struct {
		status int
		body   string
		abort  bool
		want   core.Code
	}{
		{200, head + failure, false, core.DataError},
		{200, head + "\r\n__exception__\r\ntag\r\n" + failure, true, core.DataError},
		{200, head + "[\"half" + failure, true, core.DataError},
		{200, head, true, core.Unavailable},
		{200, "<html>secret", false, core.Unavailable},
		{400, "Port 9000 is for clickhouse-client program", false, core.Unavailable},
		{403, "Code: 516. DB::Exception: secret", false, core.Unavailable},
		{500, "Code: 164. DB::Exception: Cannot modify 'final' setting in readonly mode", false, core.Unavailable},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			_, _ = fmt.Fprint(w, c.body)
			if w.(http.Flusher).Flush(); c.abort {
				panic(http.ErrAbortHandler)
			}
		}))
		var rows []any
		err := open(t, strings.Replace(server.URL, "http", "clickhouse", 1)).Query(t.Context(), &engine.Statement{Timezone: "UTC"}, func(row []any) error {
			rows = append(rows, row[0])
			return nil
		})
		if err == nil || core.AsError(err).Code != c.want || strings.Contains(err.Error(), "secret") || slices.ContainsFunc(rows, func(cell any) bool { return cell != "Code: 1. DB::x" }) {
			t.Errorf("%q gives %v and %v (%v)", c.body, rows, err, errors.Unwrap(err))
		}
		server.Close()
	}
}
