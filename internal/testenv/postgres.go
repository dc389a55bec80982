package testenv

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// Postgres runs the SQL in a fresh database on this test binary's server, and
// returns its URL. The user is a superuser, the zone UTC and the collation C.
func Postgres(t testing.TB, sql ...string) string {
	t.Helper()
	needPostgres(t)
	server, err := sharedPostgres()
	if err != nil {
		t.Fatal(err)
	}
	return server.Database(t, sql...)
}

// PostgresFiles is Postgres for psql scripts, which may be gzipped.
func PostgresFiles(t testing.TB, paths ...string) string {
	t.Helper()
	url := Postgres(t)
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		var script io.Reader = file
		if strings.HasSuffix(path, ".gz") {
			if script, err = gzip.NewReader(file); err != nil {
				t.Fatal(err)
			}
		}
		psql(t, url, script)
		_ = file.Close()
	}
	return url
}

// Psql runs a script, and returns its rows as lines of values with "|" between.
func Psql(t testing.TB, url, sql string) string {
	t.Helper()
	return psql(t, url, strings.NewReader(sql))
}

func psql(t testing.TB, url string, script io.Reader) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(filepath.Join(postgresBin(), "psql"), "-XqAt", "-v", "ON_ERROR_STOP=1", "-f", "-", url)
	cmd.Stdin, cmd.Stderr, cmd.Env = script, &stderr, []string{"PGCLIENTENCODING=UTF8"}
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("psql: %v\n%s", err, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// PostgresServer is a throwaway server on loopback.
type PostgresServer struct {
	Port int
	// Durable, from the next Start, flushes each commit to disk as a real server does.
	Durable bool

	dir       string
	daemon    *Daemon
	databases atomic.Int32
}

// OwnPostgres starts a server for this test alone, which may stop and start it.
func OwnPostgres(t testing.TB) *PostgresServer {
	t.Helper()
	needPostgres(t)
	s, err := newPostgres()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		s.Stop()
		_ = os.RemoveAll(s.dir)
	})
	return s
}

// Database runs the SQL in a fresh database, and returns its URL.
func (s *PostgresServer) Database(t testing.TB, sql ...string) string {
	t.Helper()
	name := fmt.Sprintf("test%d", s.databases.Add(1))
	Psql(t, s.url("postgres"), "CREATE DATABASE "+name+";\n\\connect "+name+"\n"+strings.Join(sql, ";\n"))
	return s.url(name)
}

func (s *PostgresServer) url(database string) string {
	return fmt.Sprintf("postgres://postgres@127.0.0.1:%d/%s?sslmode=disable", s.Port, database)
}

// Stop shuts the server down, ending its sessions.
func (s *PostgresServer) Stop() { s.daemon.Stop() }

// Start starts a stopped server again, on the same port.
func (s *PostgresServer) Start() (err error) {
	durable := strconv.FormatBool(s.Durable)
	s.daemon, err = StartDaemon(s.dir, "INT", filepath.Join(postgresBin(), "postgres"), "-D", "data", "--fsync="+durable,
		"-h", "127.0.0.1", "-p", strconv.Itoa(s.Port), "-k", "", "--timezone=UTC", "--max_connections=300",
		"--synchronous_commit="+durable, "--full_page_writes=off", "--wal_level=minimal", "--max_wal_senders=0")
	if err != nil {
		return err
	}
	// The server's own word for it, since another process may have taken the port.
	return s.daemon.Await(func() bool {
		status, _ := os.ReadFile(filepath.Join(s.dir, "data", "postmaster.pid"))
		return strings.Contains(string(status), "\nready")
	})
}

var sharedPostgres = sync.OnceValues(newPostgres)

func newPostgres() (*PostgresServer, error) {
	dir, err := ServerDir()
	if err != nil {
		return nil, err
	}
	ctype := "C.UTF-8"
	if runtime.GOOS == "darwin" {
		ctype = "en_US.UTF-8"
	}
	initdb := Unprivileged(dir, filepath.Join(postgresBin(), "initdb"), "-D", "data", "-U", "postgres", "-A", "trust",
		"-E", "UTF8", "--locale=C", "--lc-ctype="+ctype, "--no-sync")
	if out, err := initdb.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("initdb: %w\n%s", err, out)
	}
	s := &PostgresServer{dir: dir}
	for range 3 {
		if s.Port, err = FreePort(); err != nil {
			break
		}
		if err = s.Start(); err == nil {
			break
		}
	}
	return s, err
}

func needPostgres(t testing.TB) {
	t.Helper()
	if postgresBin() == "" {
		Skip(t, "PostgreSQL's initdb, postgres and psql (on PATH, or in the folder WEIR_TEST_POSTGRES_BIN)")
	}
}

var postgresBin = sync.OnceValue(func() string {
	dirs, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	slices.Reverse(dirs)
	dirs = slices.Concat(filepath.SplitList(os.Getenv("WEIR_TEST_POSTGRES_BIN")), dirs, filepath.SplitList(os.Getenv("PATH")))
	for _, dir := range dirs {
		if !slices.ContainsFunc([]string{"initdb", "postgres", "psql"}, func(name string) bool {
			_, err := os.Stat(filepath.Join(dir, name))
			return err != nil
		}) {
			return dir
		}
	}
	return ""
})
