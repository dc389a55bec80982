package eval

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/postgres"
	"github.com/weir/weir/internal/testenv"
)

// The two databases differ in their order of rows, and in the column "other".
func TestOutcomes(t *testing.T) {
	open := func(rows string) engine.Engine {
		e, err := postgres.Open(testenv.Postgres(t, "CREATE TABLE t (id int, score int, other int); INSERT INTO t VALUES "+rows), "")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = e.Close() })
		return e
	}
	g, err := weir.New(t.Context(), weir.Options{Engines: map[string]engine.Engine{"a": open("(1,5,1), (2,5,2), (3,5,0), (4,9,4)")}})
	if err != nil {
		t.Fatal(err)
	}
	r := Replayer{Gateway: g, Reference: open("(4,9,1), (3,5,2), (2,5,3), (1,5,4)"), Timezone: "UTC"}
	for sql, want := range map[string]Outcome{
		"SELECT id FROM t":                                     Exact,
		"SELECT id FROM t ORDER BY id":                         Exact,
		"SELECT id FROM t ORDER BY score":                      Tied,
		"SELECT id, score AS s FROM t ORDER BY s DESC LIMIT 2": Tied,
		"SELECT id FROM t ORDER BY -score OFFSET 3":            Tied,
		"SELECT id FROM t LIMIT 1":                             Tied,
		"SELECT id FROM t WHERE id < 0":                        Empty,
		"SELECT 1 / (score - 5) FROM t":                        SameError,
		"SELECT pg_sleep(1000)":                                Refused,
		"SELECT random()":                                      Unverified,
		"SELECT 1 / other FROM t":                              Failed,
		"SELECT id FROM t ORDER BY other":                      Wrong,
		"SELECT id FROM t ORDER BY other LIMIT 1":              Wrong,
		"SELECT other FROM t":                                  Wrong,
		"SELECT score FROM t WHERE other = 0":                  Wrong,
	} {
		if got := r.Replay(t.Context(), Case{SQL: sql}); got.Outcome != want {
			t.Errorf("%s: %v, want %s", sql, got, want)
		}
	}
}

func TestDecimalsAcrossEngines(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"100", "100.00"}: true, {"0.33333333333333333333", "0.3333333333333333"}: true,
		{"100", "1"}: false, {"0.33333333333333333333", "0.3333"}: false, {"123456789012345.01", "123456789012345.02"}: false,
	} {
		if sameDecimal(pair[0], pair[1]) != want {
			t.Errorf("%v: want %t", pair, want)
		}
	}
}

func TestReadingALog(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log.sql")
	if err := os.WriteFile(path, []byte("\ufeff-- it's;\r\nSELECT ';', E'\\';';;\r\n/* ; */ SELECT $a$;$a$ AS \";\";\n\nSELECT 3"), 0o600); err != nil {
		t.Fatal(err)
	}
	cases, err := ReadCases(path)
	got := ""
	for _, c := range cases {
		got += fmt.Sprintf("%s %s|", c.ID, c.SQL)
	}
	if want := `log.sql:2 SELECT ';', E'\';'|log.sql:3 SELECT $a$;$a$ AS ";"|log.sql:5 SELECT 3|`; err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
}
