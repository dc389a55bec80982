package testenv

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// Trino runs the statements in a fresh schema of a memory catalog, and returns its URL. The cluster
// is this test binary's own coordinator and one separate worker, unless WEIR_TEST_TRINO_URL names
// a running one. It is too heavy for CI, so without either the test is skipped even there.
func Trino(t testing.TB, statements ...string) string {
	t.Helper()
	server := os.Getenv("WEIR_TEST_TRINO_URL")
	if server == "" {
		if os.Getenv("WEIR_TEST_TRINO") == "" {
			t.Skip("run engine/trino/test.sh")
		}
		var err error
		if server, err = sharedTrino(); err != nil {
			t.Fatal(err)
		}
	}
	name := "test_" + strings.ToLower(rand.Text()[:8])
	schema := server + "/memory/" + name
	for _, sql := range append([]string{"CREATE SCHEMA " + name}, statements...) {
		TrinoSQL(t, schema, sql)
	}
	return schema
}

// TrinoSQL runs one statement with every right, and returns its rows.
func TrinoSQL(t testing.TB, schema, sql string) [][]any {
	t.Helper()
	rows, err := trinoSQL(schema, sql)
	if err != nil {
		t.Fatalf("%.300s\n%v", sql, err)
	}
	return rows
}

func trinoSQL(schema, sql string) (rows [][]any, err error) {
	u, err := url.Parse(schema)
	if err != nil {
		return nil, err
	}
	catalog, name, _ := strings.Cut(u.Path[1:], "/")
	request, err := http.NewRequest(http.MethodPost, "http://"+u.Host+"/v1/statement", strings.NewReader(sql))
	for err == nil {
		request.Header = http.Header{"X-Trino-User": {"test"}, "X-Trino-Catalog": {catalog}, "X-Trino-Schema": {name}, "X-Trino-Time-Zone": {"UTC"}}
		var response *http.Response
		if response, err = http.DefaultClient.Do(request); err != nil {
			break
		}
		var page struct {
			NextURI string
			Data    [][]any
			Error   *struct{ Message string }
		}
		err = json.NewDecoder(response.Body).Decode(&page)
		_ = response.Body.Close()
		if page.Error != nil {
			return nil, fmt.Errorf("%.1000s", page.Error.Message)
		}
		if rows = append(rows, page.Data...); page.NextURI == "" {
			break
		}
		request, err = http.NewRequest(http.MethodGet, page.NextURI, nil)
	}
	return rows, err
}

var sharedTrino = sync.OnceValues(func() (string, error) {
	coordinator, err := FreePort()
	if err != nil {
		return "", err
	}
	server := fmt.Sprintf("trino://test@127.0.0.1:%d", coordinator)
	daemon, err := startTrino(coordinator, coordinator, "coordinator=true\nnode-scheduler.include-coordinator=false\nquery.max-length=100000000\nquery.max-history=20\nquery.min-expire-age=10s")
	if err != nil {
		return "", err
	}
	if err := daemon.Await(func() bool { return Listening(coordinator) }); err != nil {
		return "", err
	}
	worker, err := FreePort()
	if err == nil {
		daemon, err = startTrino(worker, coordinator, "coordinator=false\ntask.info.max-age=10s")
	}
	if err != nil {
		return "", err
	}
	return server, daemon.Await(func() bool {
		if !Listening(worker) {
			return false
		}
		nodes, err := trinoSQL(server+"/system/runtime", "SELECT 1 FROM nodes WHERE state = 'active'")
		return err == nil && len(nodes) == 2
	})
})

func startTrino(port, coordinator int, role string) (*Daemon, error) {
	dir, err := ServerDir()
	if err != nil {
		return nil, err
	}
	prefix := os.Getenv("WEIR_TEST_TRINO")
	home := filepath.Join(prefix, "opt", "trino-server")
	for _, folder := range []string{"etc/catalog", "plugin"} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o755); err != nil {
			return nil, err
		}
	}
	if err := os.Symlink(filepath.Join(home, "plugin", "memory"), filepath.Join(dir, "plugin", "memory")); err != nil {
		return nil, err
	}
	for name, text := range map[string]string{
		"etc/catalog/memory.properties": "connector.name=memory\nmemory.max-data-per-node=512MB",
		"etc/config.properties": fmt.Sprintf("%s\nhttp-server.http.port=%d\ndiscovery.uri=http://127.0.0.1:%d\nnode.environment=test\n"+
			"node.bind-ip=127.0.0.1\nnode.internal-address=127.0.0.1\nhttp-server.log.enabled=false\ntask.concurrency=1", role, port, coordinator),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text+"\n"), 0o644); err != nil {
			return nil, err
		}
	}
	return StartOwnDaemon(dir, "KILL", filepath.Join(prefix, "bin", "java"), "-Xmx1500m", "-XX:+UseG1GC", "-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=256m",
		"-Djdk.attach.allowAttachSelf=true", "-Duser.timezone=UTC", "-Dfile.encoding=UTF-8", "-Dcom.sun.management.jmxremote.host=127.0.0.1",
		"-Dconfig=etc/config.properties", "-cp", filepath.Join(home, "lib", "*"), "io.trino.server.TrinoServer")
}
