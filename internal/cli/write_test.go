package cli

import (
	"bufio"
	"context"
	"database/sql"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/weir/weir/internal/testenv"
	"github.com/weir/weir/internal/write"
)

const writingRoles = `
roles:
  support:
    orders: {read: tenant_id = caller.tenant, create: tenant_id = caller.tenant, update: tenant_id = caller.tenant}
`

func asSupport(config string, args ...string) []string {
	return append(args, "--config", config, "--role", "support", "--attr", "tenant=1", "--timeout", "2m")
}

func TestWrite(t *testing.T) {
	url := testenv.Postgres(t, "CREATE TABLE orders (id serial PRIMARY KEY, tenant_id int, status text); INSERT INTO orders (tenant_id, status) VALUES (1, 'new'), (2, 'new')")
	config := saveConfig(t, "state: audit.db\ndatabases: {shop: {url: '"+url+"', write_url: '"+url+"'}}"+writingRoles)
	run := func(args ...string) outcome {
		return runWeir(t, "", asSupport(config, append([]string{"write"}, args...)...)...)
	}
	const pay = `{"op":"update","from":"orders","data":{"status":"paid"},"where":{"status":"new"}}`

	runWeir(t, "", asSupport(saveConfig(t, "databases: {shop: {url: '"+url+"'}}"+writingRoles), "write", pay, "--yes")...).expect(t, 3, "", "writes are off")
	runWeir(t, "", asSupport(config, "query", pay)...).expect(t, 3, "", "not_read_only")
	run(pay).expect(t, 0, "before   1          1  new\nafter    1          1  paid\n", "Nothing was changed")
	run(pay, "--yes", "--idempotency-key", "k", "--format", "json").expect(t, 0, `{"affected":1,"committed":true,"op"`, "")
	run(pay, "--yes", "--idempotency-key", "k").expect(t, 0, "", "already committed")
	run(`{"op":"delete","from":"orders","where":{"id":1}}`, "--yes").expect(t, 3, "", "may not delete")
	if got := testenv.Psql(t, url, "SELECT status FROM orders ORDER BY id"); got != "paid\nnew" {
		t.Error(got)
	}
	for _, entry := range []string{",write_preview,ok,1,", ",write,ok,1,", ",write_replay,ok,1,", ",write,forbidden,0,"} {
		runWeir(t, "", "audit", "--config", config, "--format", "csv").expect(t, 0, entry, "")
	}
	runWeir(t, "", "check", "--config", config).expect(t, 0, "write_url connects", "")
}

func TestAWriteThroughTheServer(t *testing.T) {
	url := testenv.Postgres(t, "CREATE TABLE orders (id serial PRIMARY KEY, tenant_id int, status text)")
	const token = "a-token-for-this-test-and-no-other"
	config := saveConfig(t, "databases: {shop: {url: '"+url+"', write_url: '"+url+"'}}"+writingRoles+
		"auth: {tokens: [{token: "+token+", id: ana, role: support, attrs: {tenant: 4}}]}")
	cmd := command(t, "serve", "--addr", "127.0.0.1:0", "--config", config)
	log, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	var address string
	for lines := bufio.NewScanner(log); address == "" && lines.Scan(); {
		address = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(lines.Text())
	}
	user := sdk.NewClient(&sdk.Implementation{Name: "test"}, &sdk.ClientOptions{
		ElicitationHandler: func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			return &sdk.ElicitResult{Action: "accept"}, nil
		},
	})
	session, err := user.Connect(t.Context(), &sdk.StreamableClientTransport{Endpoint: address + "/mcp", HTTPClient: &http.Client{Transport: withToken(token)}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "write", Arguments: json.RawMessage(`{"op":"create","from":"orders","rows":[{"status":"new"}]}`)})
	if got := testenv.Psql(t, url, "SELECT * FROM orders"); err != nil || result.IsError || got != "1|4|new" {
		t.Error(got, result, err)
	}
	runWeir(t, "", "audit", "--config", config, "--format", "csv").expect(t, 0, ",ana,support,write,ok,1,", "")
}

type withToken string

func (token withToken) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

// A SQLite file has no server to roll back for it, so the process is killed once the file itself has been changed.
func TestAKilledWriteToAFileLeavesAllOrNothing(t *testing.T) {
	config := saveConfig(t, "databases: {shop: {url: shop.db, write_url: shop.db}}"+writingRoles)
	path := filepath.Join(filepath.Dir(config), "shop.db")
	db, _ := sql.Open("sqlite3", path+"?_busy_timeout=60000")
	defer db.Close()
	if _, err := db.Exec(`CREATE TABLE orders (id INTEGER PRIMARY KEY, tenant_id int, status text); ` + write.ReceiptsTable + `;
		CREATE TABLE ballast (b); CREATE TABLE slow (turns); INSERT INTO slow VALUES (1e12);
		CREATE TRIGGER hold BEFORE INSERT ON orders WHEN NEW.status = 'b' BEGIN
			INSERT INTO ballast SELECT zeroblob(8e6) FROM slow;
			SELECT count(*) FROM (WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n, slow WHERE i < turns) SELECT i FROM n); END`); err != nil {
		t.Fatal(err)
	}
	args := asSupport(config, "write", "--yes", `{"op":"create","from":"orders","data":[{"status":"a"},{"status":"b"}],"idempotency_key":"k"}`)
	cmd := command(t, args...)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	size := func() int64 { file, _ := os.Stat(path); return file.Size() }
	for deadline := time.Now().Add(2 * time.Minute); size() < 1e6; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the write never began")
		}
	}
	_, _ = cmd.Process.Kill(), cmd.Wait()
	count := asSupport(config, "query", "--format", "json", "SELECT count(*) FROM orders")
	runWeir(t, "", asSupport(config, "write", args[2])...).expect(t, 0, "after", "would create 2 rows")
	runWeir(t, "", count...).expect(t, 0, "[[0]]", "")
	if _, err := db.Exec("DELETE FROM slow"); err != nil {
		t.Fatal(err)
	}
	runWeir(t, "", args...).expect(t, 0, "after", "committed")
	runWeir(t, "", args...).expect(t, 0, "", "already committed")
	runWeir(t, "", count...).expect(t, 0, "[[2]]", "")
}

// A trigger holds the process at a row, and then at the commit, while it is killed.
func TestAKilledWriteLeavesAllOrNothing(t *testing.T) {
	for when, trigger := range map[string]string{
		"between rows":  "CREATE TRIGGER hold BEFORE INSERT ON orders",
		"in the commit": "CREATE CONSTRAINT TRIGGER hold AFTER INSERT ON orders INITIALLY DEFERRED",
	} {
		url := testenv.Postgres(t, `CREATE TABLE orders (id serial PRIMARY KEY, tenant_id int, status text); CREATE TABLE gate AS SELECT 1; CREATE SEQUENCE held;
			CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM nextval(''held'');
				WHILE pg_relation_size(''gate'') > 0 LOOP PERFORM pg_sleep(0.02); END LOOP; RETURN NEW; END';`+
			trigger+" FOR EACH ROW WHEN (NEW.status = 'b') EXECUTE FUNCTION hold()")
		args := asSupport(saveConfig(t, "databases: {shop: {url: '"+url+"', write_url: '"+url+"'}}"+writingRoles),
			"write", "--yes", `{"op":"create","from":"orders","data":[{"status":"a"},{"status":"b"}],"idempotency_key":"k"}`)
		cmd := command(t, args...)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		for deadline := time.Now().Add(2 * time.Minute); testenv.Psql(t, url, "SELECT is_called FROM held") != "t"; time.Sleep(20 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("the write never began")
			}
		}
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if rows := testenv.Psql(t, url, "TRUNCATE gate; SELECT count(*) FROM orders"); rows != "0" && rows != "2" {
			t.Errorf("%s: %s rows", when, rows)
		}
		runWeir(t, "", append(args, "--format", "json")...).expect(t, 0, `"affected":2,"committed":true`, "")
		if rows := testenv.Psql(t, url, "SELECT count(*) FROM orders"); rows != "2" {
			t.Errorf("%s: %s rows after the retry", when, rows)
		}
	}
}
