package cli

import (
	"testing"
	"time"

	"github.com/weir/weir/internal/testenv"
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
	write := func(args ...string) outcome {
		return runWeir(t, "", asSupport(config, append([]string{"write"}, args...)...)...)
	}
	const pay = `{"op":"update","from":"orders","data":{"status":"paid"},"where":{"status":"new"}}`

	runWeir(t, "", asSupport(saveConfig(t, "databases: {shop: {url: '"+url+"'}}"+writingRoles), "write", pay, "--yes")...).expect(t, 3, "", "writes are off")
	runWeir(t, "", asSupport(config, "query", pay)...).expect(t, 3, "", "not_read_only")
	write(pay).expect(t, 0, "before   1          1  new\nafter    1          1  paid\n", "Nothing was changed")
	write(pay, "--yes", "--idempotency-key", "k", "--format", "json").expect(t, 0, `{"affected":1,"committed":true,"op"`, "")
	write(pay, "--yes", "--idempotency-key", "k").expect(t, 0, "", "already committed")
	write(`{"op":"delete","from":"orders","where":{"id":1}}`, "--yes").expect(t, 3, "", "may not delete")
	if got := testenv.Psql(t, url, "SELECT status FROM orders ORDER BY id"); got != "paid\nnew" {
		t.Error(got)
	}
	for _, entry := range []string{",write_preview,ok,1,", ",write,ok,1,", ",write_replay,ok,1,", ",write,forbidden,0,"} {
		runWeir(t, "", "audit", "--config", config, "--format", "csv").expect(t, 0, entry, "")
	}
	runWeir(t, "", "check", "--config", config).expect(t, 0, "write_url connects", "")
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
