package write_test

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/postgres"
	"github.com/weir/weir/engine/sqlite"
	"github.com/weir/weir/internal/testenv"
)

type server struct {
	name, serial, bytes, moment string
	start                       func(t testing.TB, sql string) (url string)
	open                        func(url string) (engine.Engine, error)
	openWriter                  func(url string) (engine.Writer, error)
}

var servers = []server{
	{
		"postgres", "serial PRIMARY KEY", "bytea", "timestamp", func(t testing.TB, sql string) string { return testenv.Postgres(t, sql) },
		func(url string) (engine.Engine, error) { return postgres.Open(url, "") },
		func(url string) (engine.Writer, error) { return postgres.OpenWriter(url, "") },
	},
	{
		"sqlite", "INTEGER PRIMARY KEY", "blob", "timestamp", sqliteFile,
		func(path string) (engine.Engine, error) { return sqlite.Open(path) },
		func(path string) (engine.Writer, error) { return sqlite.OpenWriter(path) },
	},
}

func sqliteFile(t testing.TB, script string) string {
	path := filepath.Join(t.TempDir(), "shop.db")
	db := must(sql.Open("sqlite3", path))
	defer db.Close()
	must(db.Exec("PRAGMA journal_mode = WAL; " + script))
	return path
}

func TestSQLiteNeitherReplacesARowNorRoundsANumber(t *testing.T) {
	s := newShop(t, servers[1], `CREATE TABLE t (id INTEGER PRIMARY KEY ON CONFLICT REPLACE, code text UNIQUE ON CONFLICT REPLACE, amount decimal(30,2));
		CREATE TABLE log (at datetime PRIMARY KEY, n int);
		INSERT INTO t VALUES (1, 'a', 1), (2, 'b', 2); INSERT INTO log VALUES ('2025-01-31T09:00', 1)`)
	s.has(s.commit(admin, create("t", `{"id":1}`)), "unique")
	s.has(s.commit(admin, update("t", `{"code":"a"}`, `{"id":2}`)), "unique")
	s.has(s.commit(admin, update("t", `{"amount":"1234567890123456.78"}`, `{"id":2}`)), "hold exactly")
	s.has(s.rows("SELECT * FROM t"), `[[1,"a","1.00"],[2,"b","2.00"]]`)
	s.has(s.commit(admin, update("log", `{"n":2}`, `{"n":1}`)), `"after":[["2025-01-31T09:00:00",2]]`)
}
