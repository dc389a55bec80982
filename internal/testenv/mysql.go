package testenv

import (
	"cmp"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	_ "github.com/go-sql-driver/mysql" // for the tests' own connections
)

// MySQLFlavours are the servers that MySQL can start.
var MySQLFlavours = []string{"MySQL", "MariaDB"}

var mysqlServers = map[string]*mysqlServer{"MySQL": {}, "MariaDB": {}}

type mysqlServer struct {
	once      sync.Once
	port      int
	daemon    *Daemon
	err       error
	databases atomic.Int32
}

// MySQL runs the SQL in a fresh database on this test binary's server of a flavour. It returns
// the database's URL, and a connection that may run several statements. The user is root and the zone UTC.
func MySQL(t testing.TB, flavour string, script ...string) (url string, db *sql.DB) {
	t.Helper()
	server, setup := cmp.Or(os.Getenv("WEIR_TEST_MYSQL"), "mysqld"), []string{"--initialize-insecure"}
	if flavour == "MariaDB" {
		server, setup = "mariadbd", []string{Tool(t, "mariadb-install-db"), "--auth-root-authentication-method=normal", "--skip-test-db"}
	}
	if server = Tool(t, server); flavour == "MySQL" {
		setup = append([]string{server}, setup...)
	}
	s := mysqlServers[flavour]
	if s.once.Do(func() { s.err = s.start(server, setup) }); s.err != nil {
		t.Fatal(s.err)
	}
	name := fmt.Sprintf("test%d", s.databases.Add(1))
	run := func(database string, statements ...string) *sql.DB {
		db := s.open(database)
		t.Cleanup(func() { _ = db.Close() })
		for _, statement := range statements {
			if _, err := db.Exec(statement); err != nil {
				t.Fatalf("%.300s: %v", statement, err)
			}
		}
		return db
	}
	_ = run("", "CREATE DATABASE "+name+" CHARACTER SET utf8mb4").Close()
	return fmt.Sprintf("mysql://root@127.0.0.1:%d/%s", s.port, name), run(name, script...)
}

func (s *mysqlServer) open(database string) *sql.DB {
	db, _ := sql.Open("mysql", fmt.Sprintf("root@tcp(127.0.0.1:%d)/%s?multiStatements=true", s.port, database)) // it only parses
	return db
}

func (s *mysqlServer) start(server string, setup []string) error {
	dir, err := ServerDir()
	if err != nil {
		return err
	}
	common := []string{"--no-defaults", "--datadir=" + filepath.Join(dir, "data"), "--tmpdir=" + dir, "--innodb-flush-log-at-trx-commit=0", "--skip-innodb-doublewrite", "--innodb-use-native-aio=0"}
	// They run as root if told to.
	if os.Geteuid() == 0 {
		common = append(common, "--user=root")
	}
	if out, err := exec.Command(setup[0], append(common, setup[1:]...)...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", setup[0], err, out)
	}
	for range 3 {
		if s.port, err = FreePort(); err != nil {
			return err
		}
		socket := filepath.Join(dir, "socket")
		s.daemon, err = StartOwnDaemon(dir, "KILL", append(append([]string{server}, common...), "--bind-address=127.0.0.1", "--port="+strconv.Itoa(s.port), "--socket="+socket,
			"--loose-mysqlx=OFF", "--skip-log-bin", "--default-time-zone=+00:00", "--performance-schema=OFF", "--max-connections=300")...)
		if err != nil {
			return err
		}
		// Asked through its own socket, since another process may have taken the port.
		own, _ := sql.Open("mysql", "root@unix("+socket+")/")
		err = s.daemon.Await(func() bool { return own.Ping() == nil })
		if _ = own.Close(); err == nil {
			break
		}
	}
	return err
}
