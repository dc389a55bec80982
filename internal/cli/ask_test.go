package cli

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weir/weir/internal/testenv"
	"github.com/weir/weir/model"
	"github.com/weir/weir/model/modeltest"
)

const askShop = `CREATE TABLE orders (id int, status text, total numeric); CREATE TABLE other (id int);
	INSERT INTO orders VALUES (1, 'paid', 10.50), (2, 'paid', 20), (3, 'open', 99)`

func scripted(t *testing.T, steps ...modeltest.Step) []string {
	return []string{"--model", "compatible:test", "--model-url", modeltest.Serve(t, modeltest.New(steps...))}
}

func runs(sql string) modeltest.Step { return modeltest.Use(modeltest.SQL(sql)) }

func TestAsk(t *testing.T) {
	url := testenv.Postgres(t, askShop)
	ask := func(stdin string, flags []string, args ...string) outcome {
		return runWeir(t, stdin, append(append([]string{"ask", "--db", url}, flags...), args...)...)
	}
	say, totals := modeltest.Say, runs("SELECT status, sum(total) AS total FROM orders GROUP BY 1 ORDER BY 1")

	page := filepath.Join(t.TempDir(), "report.html")
	chart := modeltest.Use(modeltest.Tool("chart", `{"type":"bar","x":"status","y":["total"]}`))
	o := ask("", scripted(t, totals, chart, say("Paid: **30.50**, 7 late."), say("Paid: **30.50**, 7 late.")), "--out", page, "Totals?")
	o.expect(t, 0, "Paid: 30.50, 7 [unverified] late.\n\ntotal by status\n  open │██", "✓ result_1: 2 rows")
	o.expect(t, 0, "result_1: SELECT status", "done: 4 model calls, 1 read, 400 tokens in")
	if html, _ := os.ReadFile(page); !strings.Contains(string(html), "<title>paid, total: 30.50</title>") {
		t.Errorf("the report is %s", html)
	}

	ask("", scripted(t, totals, say("30.5")), "--format", "json", "Totals?").expect(t, 0, `{"status":"done","answer":"30.5","receipts":[{"id":"result_1"`, "")
	ask("Totals?", scripted(t, totals, say("30.5")), "--format", "csv", "-").expect(t, 0, "status,total\nopen,99\n", "30.5")
	ask("Totals?\r\n\r\nAnd in all?\r\n", scripted(t, totals, say("30.5"), runs("SELECT sum(total) FROM result_1"), say("In all 129.5."))).expect(t, 0, "In all 129.5.", "result_2")
	ask("", scripted(t), "--format", "json", "DELETE FROM orders").expect(t, 3, `"status":"refused"`, "")
	ask("", scripted(t), "Totals?").expect(t, 1, "", "the provider said")
	ask("", nil, "Totals?").expect(t, 2, "", "choose a model")
	ask("", scripted(t), "--out", filepath.Join(page, "x.html"), "Totals?").expect(t, 2, "", "no folder")
}

func TestAskTheDemo(t *testing.T) {
	flags := scripted(t, runs("SELECT count(DISTINCT tenant_id) AS tenants FROM orders"), modeltest.Say("You see 1 tenant."))
	runWeir(t, "", append(flags, "ask", "--demo", "--format", "json", "How many tenants?")...).expect(t, 0, `"unverified":[]`, "")
}

func TestAskIsInterrupted(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	left := make(chan struct{})
	flags := scripted(t, func(ctx context.Context, req model.Request) (model.Reply, error) {
		defer close(left)
		interrupt()
		return modeltest.Hang()(ctx, req)
	})
	var stdout, stderr strings.Builder
	status := Main(ctx, append(flags, "ask", "--db", testenv.Postgres(t, askShop), "Totals?"), nil, &stdout, &stderr)
	<-left
	outcome{status, stdout.String(), stderr.String()}.expect(t, 1, "", "cancelled")
}

func TestEvalAsk(t *testing.T) {
	dir := t.TempDir()
	cases, grades := filepath.Join(dir, "cases.jsonl"), filepath.Join(dir, "grades.jsonl")
	const line = `{"question": "Paid total?", "sql": "SELECT sum(total) FROM orders WHERE status = 'paid'"}` + "\n"
	if err := os.WriteFile(cases, []byte(strings.Repeat(line, 6)+`{"question": "?", "sql": "SELECT nope"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	args := []string{"eval", "ask", cases, "--out", grades, "--first-result", "--db", testenv.Postgres(t, askShop)}
	giveUp := modeltest.Say("No.")

	first := scripted(t, runs("SELECT status, sum(total)::float8 FROM orders WHERE id < 3 GROUP BY 1"), runs("SELECT sum(total) FROM orders"))
	runWeir(t, "", append(append(first, args...), "--limit", "2")...).expect(t, 0, "1 of 2 correct", "[2/2, 50% so far] cases.jsonl:2: wrong_rows")

	rest := scripted(t, runs("SELECT count(*) FROM other"), runs("SELECT * FROM sales"), giveUp, runs("SELEC"), giveUp, runs("SELECT total / 0 FROM orders"), giveUp)
	runWeir(t, "", append(append(rest, args...), "--format", "json")...).
		expect(t, 0, `"counts":{"correct":1,"discovery":2,"execution":1,"language":1,"no_reference":1,"wrong_rows":1}`, "[3/7")
	runWeir(t, "", append(append(rest, args...), "--model", "compatible:other")...).expect(t, 2, "", "choose another --out")
}
