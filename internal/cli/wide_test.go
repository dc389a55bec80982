package cli

import (
	"bufio"
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/testenv"
)

func joined(count int, separator string, item func(i int) string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, separator)
}

// wideFeatures give a query at a scale of 1 or 10. For roles, the configuration grows instead.
var wideFeatures = []struct {
	name  string
	query func(scale int) string
}{
	{"rows", func(n int) string { return fmt.Sprint("SELECT * FROM facts ORDER BY id LIMIT ", 1000*n) }},
	{"columns", func(n int) string {
		return "SELECT " + joined(20*n, ", ", func(i int) string { return fmt.Sprintf("n + %d AS c%d", i, i) }) + " FROM facts WHERE id < 40"
	}},
	{"list", func(n int) string {
		return "SELECT count(*) FROM facts WHERE id IN (" + joined(200*n, ", ", func(i int) string { return fmt.Sprint(i * 7) }) + ")"
	}},
	{"joins", func(n int) string {
		join := func(i int) string { return fmt.Sprintf("JOIN facts f%d ON f%d.id = f%d.id", i+1, i+1, i) }
		return "SELECT f0.note FROM facts f0 " + joined(n, " ", join) + " WHERE f0.id = 7"
	}},
	{"roles", func(int) string { return "SELECT note FROM facts WHERE id = 7" }},
}

// BenchmarkWide times each feature through each interface on each engine, at its usual size and ten times it.
func BenchmarkWide(b *testing.B) {
	const create = "CREATE TABLE facts (id int PRIMARY KEY, tenant int, n int, total decimal(10,2), note varchar(40))"
	row := func(i int) string { return fmt.Sprintf("%d,%d,%d,%d.25,'note %d'", i, i%2, i%97, i%1000, i) }
	insert := "INSERT INTO facts VALUES (" + joined(20_000, "), (", row) + ")"
	for _, e := range []struct {
		name string
		load func(b *testing.B) string
	}{
		{"postgres", func(b *testing.B) string { return testenv.Postgres(b, create, insert, "ANALYZE") }},
		{"mysql", func(b *testing.B) string {
			url, _ := testenv.MySQL(b, "MySQL", create, insert)
			return url
		}},
		{"clickhouse", func(b *testing.B) string { return testenv.ClickHouse(b, create+" ENGINE = MergeTree", insert) }},
		{"sqlite", func(b *testing.B) string {
			path := filepath.Join(b.TempDir(), "facts.sqlite")
			db := sure(sql.Open("sqlite3", path))
			defer db.Close()
			sure(db.Exec(create + ";" + insert))
			return path
		}},
		{"csv", func(b *testing.B) string {
			path := filepath.Join(b.TempDir(), "facts.csv")
			sure(0, os.WriteFile(path, []byte("id,tenant,n,total,note\n"+joined(20_000, "\n", row)), 0o600))
			return path
		}},
	} {
		b.Run(e.name, func(b *testing.B) {
			url := e.load(b)
			for _, feature := range wideFeatures {
				for _, face := range interfaces {
					for _, scale := range []int{1, 10} {
						roles := 1
						if feature.name == "roles" {
							roles = 50 * scale
						}
						b.Run(fmt.Sprintf("%s/%s/x%d", feature.name, face.name, scale), func(b *testing.B) {
							call := face.open(b, wideConfig(b, url, roles), feature.query(scale))
							for reply := call(); b.Loop(); reply = call() {
								if !bytes.Contains(reply, []byte(`:[[`)) {
									b.Fatalf("%.300s", reply)
								}
							}
						})
					}
				}
			}
		})
	}
}

// wideConfig has as many callers as roles.
func wideConfig(b *testing.B, url string, roles int) string {
	return saveConfig(b, fmt.Sprintf("databases: {db: {url: %q}}\nlimits: {max_rows: 10000}\nroles:\n%s\nauth:\n  tokens:\n%s\n", url,
		joined(roles, "\n", func(i int) string { return fmt.Sprintf("  r%d: {facts: {read: tenant = caller.tenant}}", i) }),
		joined(roles, "\n", func(i int) string {
			return fmt.Sprintf("    - {token: a-token-for-the-benchmark-%d, id: u%d, role: r%d, attrs: {tenant: 1}}", i, i, i)
		})))
}

func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func start(b *testing.B, cmd *exec.Cmd) {
	sure(0, cmd.Start())
	b.Cleanup(func() { _ = cmd.Wait() }) // the benchmark's context has killed it by then
}

var interfaces = []struct {
	name string
	open func(b *testing.B, config, query string) func() []byte
}{
	{"library", func(b *testing.B, path, query string) func() []byte {
		config := sure(weir.LoadConfig(path))
		e := sure(openEngine(b.Context(), config.Databases["db"].URL, ""))
		g := sure(weir.New(b.Context(), weir.Options{Config: *config, Engines: map[string]engine.Engine{"db": e}}))
		b.Cleanup(func() { _ = g.Close() })
		caller := weir.Caller{Role: "r0", Attrs: map[string]any{"tenant": 1}}
		return func() []byte { return sure(g.Query(b.Context(), caller, weir.Request{SQL: query})).AppendJSON(nil) }
	}},
	{"command", func(b *testing.B, config, query string) func() []byte {
		return func() []byte {
			return sure(command(b, "query", "--config", config, "--role", "r0", "--attr", "tenant=1", "--format", "json", query).Output())
		}
	}},
	{"mcp", func(b *testing.B, config, query string) func() []byte {
		cmd := command(b, "mcp", "--config", config, "--role", "r0", "--attr", "tenant=1")
		in, out := sure(cmd.StdinPipe()), bufio.NewReader(sure(cmd.StdoutPipe()))
		start(b, cmd)
		send := func(method, params string) []byte {
			sure(fmt.Fprintf(in, `{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`+"\n", method, params))
			return sure(out.ReadBytes('\n'))
		}
		send("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
		params := fmt.Sprintf(`{"name":"query","arguments":{"sql":%q}}`, query)
		return func() []byte { return send("tools/call", params) }
	}},
	{"http", func(b *testing.B, config, query string) func() []byte {
		cmd := command(b, "serve", "--config", config, "--addr", "127.0.0.1:0")
		log, address := bufio.NewReader(sure(cmd.StderrPipe())), ""
		for start(b, cmd); address == ""; {
			address = regexp.MustCompile(`http://[\d.:]+`).FindString(sure(log.ReadString('\n')))
		}
		body := sure(json.Marshal(map[string]string{"sql": query}))
		return func() []byte {
			request := sure(http.NewRequestWithContext(b.Context(), "POST", address+"/v1/query", bytes.NewReader(body)))
			request.Header = http.Header{"Authorization": {"Bearer a-token-for-the-benchmark-0"}, "Content-Type": {"application/json"}}
			response := sure(http.DefaultClient.Do(request))
			defer response.Body.Close()
			return sure(io.ReadAll(response.Body))
		}
	}},
}
