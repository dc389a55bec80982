package server

import (
	"bufio"
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/weir/weir/internal/audit"
	"github.com/weir/weir/model"
	"github.com/weir/weir/model/modeltest"
)

func TestAQuestionRunsInTheBackground(t *testing.T) {
	s := serve(t, team)
	ana, bo := s.as("ana"), s.as("bo")
	run := ana.begin(notes)
	ana.do("GET "+run+"/events").is(200, "event: step\nid: 1\ndata: {\"kind\":\"thinking\"", `"kind":"result"`, "event: end\n", "of-tenant-1.")
	ana.with("Last-Event-ID", "2").do("GET "+run+"/events").is(200, "id: 3\n", "!id: 2\n")
	conversation := ana.do("GET "+run).is(200, `"status":"done"`, `"answer":"Here they are."`, `"rows":[["of-tenant-1."]]`).field("conversation")

	for _, line := range []string{"GET " + run, "GET " + run + "/events", "POST " + run + "/cancel", "GET /v1/conversations/" + conversation, "DELETE /v1/conversations/" + conversation} {
		bo.do(line).is(404)
	}
	bo.do("POST /v1/ask", object("question", notes, "conversation", conversation)).is(404)
	bo.do("GET /v1/conversations").is(200, `{"conversations":[]}`)

	// A follow-up can read the earlier turn's result.
	ana.do("POST /v1/ask", object("question", "run:SELECT upper(note) FROM result_1", "conversation", conversation, "wait", true)).is(200, "OF-TENANT-1.")
	ana.do("GET /v1/conversations").is(200, `"runs":2`, `"title":"`+notes)
	ana.do("GET /v1/conversations/"+conversation).is(200, "of-tenant-1.", "OF-TENANT-1.")
	ana.do("DELETE /v1/conversations/" + conversation).is(204)
	ana.do("GET " + run).is(404)

	ana.ask("DROP TABLE orders").is(200, `"status":"refused"`)
	if failed := s.audited(audit.Filter{Failed: true}); len(failed) == 0 || failed[len(failed)-1].Code != "refused" {
		t.Errorf("audited: %v", failed)
	}
	ana.ask(" ").is(400)
}

func TestStepsArriveWhileTheModelStallsAndCancelStopsIt(t *testing.T) {
	s := serve(t, team)
	ana := s.as("ana")
	run := ana.begin(stalling)
	response, err := plainClient.Do(ana.request("GET "+run+"/events", ""))
	must(t, err)
	defer func() { _ = response.Body.Close() }()
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() && !strings.Contains(lines.Text(), `"kind":"result"`) {
	}
	ana.do("GET "+run).is(200, `"status":"running"`)
	ana.do("POST " + run + "/cancel").is(204)
	for lines.Scan() && lines.Text() != "event: end" {
	}
	if !lines.Scan() || !strings.Contains(lines.Text(), `"status":"canceled"`) {
		t.Errorf("the stream ended with %q", lines.Text())
	}
	ana.ask(notes).is(200, `"status":"done"`)
}

func TestCancelStopsTheQuery(t *testing.T) {
	s := serve(t, team+"limits: {timeout: 1h}")
	ana := s.as("ana")
	run := ana.begin("run:" + slowSQL)
	eventually(t, "the query runs", func() bool { return s.busyOnDatabase() == "1" })
	ana.do("POST " + run + "/cancel").is(204)
	ana.await(run, "canceled")
	eventually(t, "the query stops", func() bool { return s.busyOnDatabase() == "0" })
}

func TestAModelThatStallsOrFails(t *testing.T) {
	s := serve(t, team+"server: {question_timeout: 300ms}")
	s.as("ana").ask(stalling).is(200, `"status":"error"`, `"code":"timeout"`)
	s.reload(team)
	s.as("ana").ask(notes).is(200, `"status":"done"`)
	s.stop()

	for want, m := range map[string]model.Model{
		"no_model": nil,
		"internal": modeltest.Step(func(context.Context, model.Request) (model.Reply, error) { panic("a fault") }),
	} {
		s, err := s.serve(func(o *Options) { o.Load = s.loader(m) })
		must(t, err)
		if got := s.as("ana").ask(notes); !strings.Contains(got.text, `"code":"`+want+`"`) {
			t.Error(got.text)
		}
		s.as("ana").query("SELECT 1").is(200)
	}
}

func TestQuotasAndQuestionLimits(t *testing.T) {
	s := serve(t, team+"limits: {daily_questions: 3}\nserver: {questions_per_caller: 2, max_questions: 3, stop_timeout: 1ms}")
	ana, bo := s.as("ana"), s.as("bo")
	first, _ := ana.begin(stalling), ana.begin(stalling)
	ana.ask(notes).is(429, `"code":"busy"`, "you have")
	bo.begin(stalling)
	bo.ask(notes).is(429, `"code":"busy"`, "the server has")
	ana.do("GET /v1/session").is(200, `"questions_left":1`)

	ana.do("POST " + first + "/cancel").is(204)
	eventually(t, "a place is free", func() bool { return s.runner.count() == 2 })
	ana.ask(notes).is(200)
	eventually(t, "a place is free", func() bool { return s.runner.count() == 2 })
	if ana.ask(notes).is(429, "quota_exceeded").header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
	ana.query("SELECT 1").is(200)
}

func TestStoredAnswersAreWithheldOnceAccessNarrows(t *testing.T) {
	const rule = "orders: {read: tenant_id = caller.tenant, hide: [secret]}"
	s := serve(t, team)
	ana := s.as("ana")
	asked := ana.ask(notes).is(200)
	run, conversation := "/v1/runs/"+asked.field("id"), asked.field("conversation")
	for _, c := range []struct{ old, new, withheld string }{
		{"attrs: {tenant: 1}", "attrs: {tenant: 2}", "access_changed"},
		{"id: ana, role: analyst", "id: ana, role: support", "access_changed"},
		{"hide: [secret]", "hide: [secret, note]", "access_changed"},
		{"hide: [secret]", `hide: [secret], mask: {note: "'***'"}`, "access_changed"},
		{"caller.tenant, hide: [secret]", "caller.tenant AND id > 100, hide: [secret]", "access_changed"},
		{rule, `"*": {read: false}`, "access_changed"},
		{"auth:", "server: {retention: 1ns}\nauth:", "expired"},
		{"attrs: {tenant: 1}", "attrs: {tenant: 1, region: north}", ""},
		{"hide: [secret]", "hide: [secret], update: status = 'open'", ""},
		{"[secret, total]", "[secret, total, note]", ""},
	} {
		s.reload(strings.Replace(team, c.old, c.new, 1))
		want := []string{"of-tenant-1.", "!withheld"}
		if c.withheld != "" {
			want = []string{"!of-tenant-1.", "!Here they are", `!"kind"`, fmt.Sprintf(`"withheld":%q`, c.withheld)}
		}
		for _, path := range []string{run, run + "/events", "/v1/conversations/" + conversation} {
			got := ana.do("GET " + path)
			got.what = c.new + ": " + got.what
			got.is(200, want...)
		}
	}
	// Nor does a follow-up get at them.
	s.reload(strings.Replace(team, "attrs: {tenant: 1}", "attrs: {tenant: 2}", 1))
	ana.do("POST /v1/ask", object("question", "run:SELECT * FROM result_1", "conversation", conversation, "wait", true)).is(200, "!of-tenant-1.")
}

// Runs are stored with these hashes, so a change to them would hide every stored answer.
func TestGrantsKeepTheirFormat(t *testing.T) {
	site := serve(t, team).site.Load()
	if got := site.access(site.tokens[digestOf("token-ana")]); got != "fe6970f71e003348 1081845e4d26e5f2 1c6381974cf026f9 6f0238e8f09aa35f" {
		t.Error(got)
	}
}

func TestAGracefulStop(t *testing.T) {
	asked, release := make(chan struct{}), make(chan struct{})
	f := newFixture(t, team+"server: {stop_timeout: 1h}")
	s, err := f.serve(func(o *Options) {
		o.Load = f.loader(modeltest.Step(func(ctx context.Context, req model.Request) (model.Reply, error) {
			close(asked)
			<-release
			return modeltest.Say("Finished.")(ctx, req)
		}))
	})
	must(t, err)
	waited := make(chan reply)
	go func() { waited <- s.as("ana").ask("Anything?") }()
	<-asked
	go s.stop()
	eventually(t, "it takes no more calls", func() bool { return s.anonymous().do("GET /readyz").status != 200 })
	close(release)
	(<-waited).is(200, "Finished.")
	s.stop()

	f.configure(team + "server: {stop_timeout: 1ms}")
	s, err = f.serve()
	must(t, err)
	run := s.as("ana").begin(stalling)
	s.stop()
	s, err = f.serve()
	must(t, err)
	s.as("ana").do("GET "+run).is(200, `"status":"interrupted"`, "the server stopped")
}
