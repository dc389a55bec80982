package testenv

import (
	_ "embed"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

//go:embed clickhouse.py
var clickHouseBridge string

// ClickHouse runs the statements in a fresh database on this test binary's server, and returns its URL.
// The server is ClickHouse's embedded build, chdb, behind the HTTP bridge in clickhouse.py.
func ClickHouse(t testing.TB, statements ...string) string {
	t.Helper()
	if os.Getenv("WEIR_TEST_CHDB") == "" {
		Skip(t, "the Python package chdb-core, in the folder WEIR_TEST_CHDB")
	}
	port, err := sharedClickHouse()
	if err != nil {
		t.Fatal(err)
	}
	server, name := fmt.Sprintf("clickhouse://127.0.0.1:%d/", port), fmt.Sprintf("test%d", clickHouseDatabases.Add(1))
	ClickHouseSQL(t, server+"default", "CREATE DATABASE "+name)
	for _, sql := range statements {
		ClickHouseSQL(t, server+name, sql)
	}
	return server + name
}

// ClickHouseSQL runs one statement with every right, and returns its rows as tab-separated lines.
func ClickHouseSQL(t testing.TB, database, sql string) string {
	t.Helper()
	u, err := url.Parse(database)
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.Post("http://"+u.Host+"/?max_query_size=1000000000&database="+u.Path[1:], "text/plain", strings.NewReader(sql))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	out, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%.300s\n%.1000s %v", sql, out, err)
	}
	return strings.TrimSuffix(string(out), "\n")
}

var clickHouseDatabases atomic.Int32

var sharedClickHouse = sync.OnceValues(func() (int, error) {
	dir, err := ServerDir()
	if err != nil {
		return 0, err
	}
	if err := os.WriteFile(filepath.Join(dir, "bridge.py"), []byte(clickHouseBridge), 0o644); err != nil {
		return 0, err
	}
	port, err := FreePort()
	if err != nil {
		return 0, err
	}
	daemon, err := StartOwnDaemon(dir, "KILL", "env", "TZ=UTC", "PYTHONPATH="+os.Getenv("WEIR_TEST_CHDB"), "python3", "bridge.py", strconv.Itoa(port), filepath.Join(dir, "data"))
	if err != nil {
		return 0, err
	}
	return port, daemon.Await(func() bool { return Listening(port) })
})
