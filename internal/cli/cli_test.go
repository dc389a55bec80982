package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/weir/weir/internal/testenv"
)

// TestMain lets the test binary stand in for the command, which is slow to link.
func TestMain(m *testing.M) {
	if os.Getenv("WEIR_TEST_AS_COMMAND") != "" {
		os.Exit(Main(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

// command is weir as a process of its own.
func command(t testing.TB, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env = append(os.Environ(), "WEIR_TEST_AS_COMMAND=1")
	return cmd
}

type outcome struct {
	status         int
	stdout, stderr string
}

func runWeir(t testing.TB, stdin string, args ...string) outcome {
	var stdout, stderr strings.Builder
	status := Main(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

// expect checks the status, and that each stream holds its text, or nothing for "".
func (o outcome) expect(t testing.TB, status int, stdout, stderr string) {
	t.Helper()
	holds := func(got, want string) bool { return strings.Contains(got, want) && (want != "" || got == "") }
	if o.status != status || !holds(o.stdout, stdout) || !holds(o.stderr, stderr) {
		t.Errorf("got status %d, stdout %.2000q, stderr %q\nwant %d, %q, %q", o.status, o.stdout, o.stderr, status, stdout, stderr)
	}
}

func saveConfig(t testing.TB, yaml string) string {
	path := filepath.Join(t.TempDir(), "weir.yaml")
	if err := os.WriteFile(path, []byte(yaml), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

const workedExample = `{
  "from": "orders",
  "select": [
    { "col": "status" },
    { "fn": "sum", "args": [{ "kind": "col", "name": "total" }], "as": "revenue" }
  ],
  "groupBy": ["status"]
}`

func TestCommands(t *testing.T) {
	url := testenv.Postgres(t, `CREATE TABLE orders (id int PRIMARY KEY, tenant_id text, status text, total numeric(8,2), secret text);
		INSERT INTO orders VALUES (1, 'acme', 'paid', 10.50, 's'), (2, 'acme', 'paid', -2, 's'), (3, '007', 'open', 99, 's')`)
	t.Setenv("WEIR_CONFIG", saveConfig(t, "databases:\n  shop:\n    url: "+url+"\nroles:\n  analyst:\n    orders: {read: tenant_id = caller.tenant, hide: [secret]}"))
	acme := func(stdin string, args ...string) outcome {
		return runWeir(t, stdin, append(args, "--role", "analyst", "--attr", "tenant=acme")...)
	}

	acme("", "query", workedExample).expect(t, 0, "status  revenue\n------  -------\npaid       8.50\n", "")
	acme("", "explain", workedExample).expect(t, 0, "$1 text = acme", "")
	acme("", "explain", "--format", "json", workedExample).expect(t, 0, `"params":[{"type":"text","value":"acme"}]`, "")
	acme("\ufeffSELECT id, total\r\nFROM orders ORDER BY id;\r\n", "query", "-", "--format", "csv").expect(t, 0, "id,total\n1,10.50\n2,-2.00\n", "")
	acme("", "query", "-- report\nSELECT 1 AS a", "--format", "markdown").expect(t, 0, "| a |\n| ---: |\n| 1 |\n", "")
	acme("", "query", "SELECT id FROM orders", "--max-rows", "1").expect(t, 0, "id", "truncated")
	acme("", "query", "SELECT id FROM orders", "--max-rows", "1", "--format", "json").expect(t, 0, `"truncated":true}`, "")
	acme("", "query", "SELECT total / 0 FROM orders").expect(t, 1, "", "error: data_error")
	acme("", "schema").expect(t, 0, "total numeric\n\n", "")
	acme("", "schema", "orders", "--format", "json").expect(t, 0, `{"name":"total","type":"numeric"}]`, "")
	acme("", "schema", "nope").expect(t, 3, "", "unknown_table")
	runWeir(t, "", "query", "--role", "analyst", "--attr", "tenant=007", "--format", "json", "SELECT id FROM orders").expect(t, 0, "[[3]]", "")
	runWeir(t, "", "query", "--db", url, "--format", "json", "SELECT count(*) FROM orders").expect(t, 0, "[[3]]", "")
	runWeir(t, "", "check").expect(t, 0, "the credential could write", "")
	runWeir(t, "", "--version").expect(t, 0, "weir version", "")

	t.Run("an export outgrows the default limits", func(t *testing.T) {
		o := runWeir(t, "", "query", "--db", url, "--format", "csv", "--max-rows", "200000", "SELECT i, 'twenty bytes of text' FROM generate_series(1, 100000) i")
		o.expect(t, 0, "\n100000,twenty", "")
	})
	t.Run("hidden and missing are alike", func(t *testing.T) {
		hidden, missing := acme("", "query", "SELECT secret FROM orders"), acme("", "query", "SELECT zecret FROM orders")
		missing.expect(t, 3, "", strings.ReplaceAll(hidden.stderr, "secret", "zecret"))
	})
	t.Run("refusals", func(t *testing.T) {
		for sql, code := range map[string]string{
			"UPDATE orders SET total = 0":                    "not_read_only",
			"SELECT 1; SELECT 2":                             "",
			"SELECT 1\x00; DROP TABLE orders":                "syntax",
			"SELECT pg_sleep(1)":                             "unknown_function",
			"SELECT 1" + strings.Repeat("+1", 30_000):        "too_large",
			"SELECT '" + strings.Repeat("x", 5<<20) + "'":    "too_large",
			`{"where":` + strings.Repeat(`{"NOT":`, 100_000): "",
			" ": "syntax",
		} {
			acme(sql, "query", "--format", "json", "-").expect(t, 3, `{"error":{"code":"`+code, "")
		}
	})
	t.Run("wrong usage", func(t *testing.T) {
		for says, args := range map[string][]string{
			"give --role":         {"query", "SELECT 1"},
			`no role "x"`:         {"query", "SELECT 1", "--role", "x"},
			"no roles":            {"query", "SELECT 1", "--db", url, "--role", "analyst"},
			"KEY=VALUE":           {"query", "SELECT 1", "--role", "analyst", "--attr", "tenant"},
			"--format is one of":  {"query", "SELECT 1", "--format", "xml"},
			"above zero":          {"query", "SELECT 1", "--max-rows", "0"},
			"--db is empty":       {"query", "SELECT 1", "--db", ""},
			"no engine":           {"query", "SELECT 1", "--db", "oracle://x"},
			"no such file":        {"query", "SELECT 1", "--config", "absent.yaml"},
			"accepts 1 arg":       {"query"},
			"unknown command":     {"qery"},
			"unknown flag":        {"check", "--nope"},
			"line 2: unknown key": {"mcp", "--format", "json", "--config", saveConfig(t, "\nrolez: {}")},
		} {
			runWeir(t, "", args...).expect(t, 2, "", says)
		}
	})
}

func TestADatabaseThatIsDown(t *testing.T) {
	url := "postgres://ana:hunter2@/shop?host=" + t.TempDir() // a folder with no socket in it
	runWeir(t, "", "query", "--db", url, "SELECT 1").expect(t, 1, "", "error: unavailable")
	check := runWeir(t, "", "check", "--db", url)
	if check.expect(t, 1, "FAIL", ""); strings.Contains(check.stdout, "hunter2") {
		t.Error(check.stdout)
	}
}

// Tenant 3 gets what psql gives on a copy that holds only tenant 3.
func TestTheBenchmarkShopBySQLAndJSONAndTheInspector(t *testing.T) {
	url, config := testenv.PostgresFiles(t, testenv.Shared(t, "bench", "shop.sql")), testenv.Shared(t, "bench", "weir.yaml")
	t.Setenv("SHOP_URL", url)
	t.Setenv("SHOP_TOKEN", "a token for this test alone")
	copySQL := "CREATE SCHEMA three; SET search_path = three;"
	for _, table := range []string{"orders", "customers", "order_items", "products"} {
		copySQL += fmt.Sprintf("CREATE TEMP TABLE %s AS SELECT * FROM public.%[1]s WHERE tenant_id = 3; ANALYZE %[1]s;", table)
	}
	const byRegion = "SELECT c.region, count(*) AS n, sum(o.total) AS revenue FROM orders o LEFT JOIN customers c ON c.id = o.customer_id GROUP BY 1 ORDER BY 1"
	const byRegionJSON = `{"from":"orders","select":{"region":{"col":"customer.region"},"n":{"count":true},"revenue":{"sum":"total"}},"groupBy":["region"],"orderBy":{"region":"asc"}}`
	queries := []string{byRegion,
		"SELECT count(*) FROM customers c WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.customer_id = c.id)",
		"SELECT p.category, count(DISTINCT i.order_id) FROM order_items i JOIN products p ON p.id = i.product_id GROUP BY 1 ORDER BY 1",
	}
	want := strings.Split(testenv.Psql(t, url, copySQL+strings.Join(queries, "; SELECT '--';")), "\n--\n")
	same := func(how, reply, want string) {
		var result struct{ Rows [][]any }
		decoder := json.NewDecoder(strings.NewReader(reply))
		decoder.UseNumber()
		err := decoder.Decode(&result)
		var lines []string
		for _, row := range result.Rows {
			lines = append(lines, strings.TrimSuffix(strings.ReplaceAll(fmt.Sprintf(strings.Repeat("%v|", len(row)), row...), "<nil>", ""), "|"))
		}
		if got := strings.Join(lines, "\n"); err != nil || got != want || want == "" {
			t.Errorf("%s: %v\n%s\nwant\n%s", how, err, reply, want)
		}
	}
	flags := []string{"--config", config, "--role", "analyst", "--attr", "tenant=3", "--timeout", "5m"}
	for i, query := range append(queries, byRegionJSON) {
		same(query, runWeir(t, "", append([]string{"query", "--format", "json", query}, flags...)...).stdout, want[i%len(want)])
	}

	servers, _ := json.Marshal(map[string]any{"mcpServers": map[string]any{"weir": map[string]any{
		"command": os.Args[0], "args": append([]string{"mcp"}, flags...),
		"env": map[string]string{"WEIR_TEST_AS_COMMAND": "1", "SHOP_URL": url, "SHOP_TOKEN": os.Getenv("SHOP_TOKEN")},
	}}})
	for _, argument := range []string{"sql=" + byRegion, "query=" + byRegionJSON} {
		inspector := exec.CommandContext(t.Context(), testenv.Tool(t, "mcp-inspector"), "--cli", "--config", saveConfig(t, string(servers)), "--server", "weir",
			"--method", "tools/call", "--tool-name", "query", "--tool-arg", argument)
		var stderr strings.Builder
		inspector.Env, inspector.Stderr = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}, &stderr
		out, err := inspector.Output()
		var reply struct{ Content []struct{ Text string } }
		if err != nil || json.Unmarshal(out, &reply) != nil || len(reply.Content) != 1 {
			t.Fatalf("%v\n%s\n%s", err, out, &stderr)
		}
		same("the Inspector", reply.Content[0].Text, want[0])
	}
}

// What the query tool's description teaches must run.
func TestTheToolsExamplesRunOnTheDemo(t *testing.T) {
	const list = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","id":2,"method":"tools/list"}
`
	in, client := io.Pipe()
	replies, out := io.Pipe()
	go Main(t.Context(), []string{"mcp", "--demo"}, in, out, io.Discard)
	go func() { _, _ = io.WriteString(client, list) }()
	defer client.Close()
	var reply struct {
		Result struct {
			Tools []struct{ Name, Description string }
		}
	}
	for decoder := json.NewDecoder(replies); reply.Result.Tools == nil; {
		if err := decoder.Decode(&reply); err != nil {
			t.Fatal(err)
		}
	}
	description := reply.Result.Tools[len(reply.Result.Tools)-1].Description
	for _, query := range []string{
		regexp.MustCompile(`(?m)^\{"from".*`).FindString(description),
		`{"from":"orders","select":{"m":{"dateTrunc":["created_at","month"]},"a":{"avg":"id"},"c":{"countDistinct":"status"}},"groupBy":["m"],"where":` +
			regexp.MustCompile(`\{"order_items".*\}`).FindString(description) + `}`,
	} {
		runWeir(t, "", "query", "--demo", "--format", "json", query).expect(t, 0, `"rows":[[`, "")
	}
}
