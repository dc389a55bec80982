package write_test

import (
	"database/sql"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/mysql"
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
	mysqlServer("MySQL"),
	mysqlServer("MariaDB"),
}

func mysqlServer(flavour string) server {
	start := func(t testing.TB, script string) string {
		url, _ := testenv.MySQL(t, flavour, script)
		return url
	}
	return server{
		flavour, "int AUTO_INCREMENT PRIMARY KEY", "blob", "datetime(6)", start,
		func(url string) (engine.Engine, error) { return mysql.Open(url, "") },
		func(url string) (engine.Writer, error) { return mysql.OpenWriter(url, "") },
	}
}

func TestMySQLRefusesWhatItCannotSeeOrRollBack(t *testing.T) {
	for _, server := range servers[2:] {
		t.Run(server.name, func(t *testing.T) {
			var db *sql.DB
			server.start = func(t testing.TB, script string) (url string) {
				url, db = testenv.MySQL(t, server.name, script)
				return url
			}
			s := newShop(t, server, schema)
			must(db.Exec("CREATE TABLE loose (id int PRIMARY KEY) ENGINE = MyISAM; CREATE USER clerk; GRANT SELECT, DELETE ON orders TO clerk; GRANT SELECT ON items TO clerk; GRANT SELECT ON invoices TO clerk"))
			must(0, s.g.Refresh(t.Context()))
			s.has(s.commit(admin, create("loose", `{"id":1}`)), "storage engine")

			asClerk := func(id string) string {
				return reply(s.writerAt(strings.Replace(s.url, "root@", "clerk@", 1)).Commit(t.Context(), tenant(1), []byte(remove("orders", `{"id":`+id+`}`))))
			}
			s.has(asClerk("5"), "cannot see every foreign key")
			must(db.Exec("GRANT REFERENCES ON " + path.Base(s.url) + ".* TO clerk"))
			s.has(asClerk("5"), "would cascade")
			s.has(asClerk("1"), `"cascades":{"items":2}`)
		})
	}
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
