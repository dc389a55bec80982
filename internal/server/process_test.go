package server

import (
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/weir/weir/internal/testenv"
	"github.com/weir/weir/model/modeltest"
)

// The tests in this file drive the built command.

var binaryDir string

func TestMain(m *testing.M) {
	m.Run()
	_ = os.RemoveAll(binaryDir)
}

var binary = sync.OnceValues(func() (path string, err error) {
	if binaryDir, err = os.MkdirTemp("", "weir-test-"); err != nil {
		return "", err
	}
	path = filepath.Join(binaryDir, "weir")
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, "../../cmd/weir").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return path, nil
})

func (f *fixture) command(args ...string) *exec.Cmd {
	path, err := binary()
	must(f.t, err)
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Env = f.dir, []string{"HOME=" + f.dir, "TMPDIR=" + f.dir}
	return cmd
}

// weir runs the command. The reply's status is its exit status.
func (f *fixture) weir(args ...string) reply {
	cmd := f.command(args...)
	out, _ := cmd.CombinedOutput()
	return reply{t: f.t, what: strings.Join(args, " "), status: cmd.ProcessState.ExitCode(), text: string(out)}
}

// process is weir serve.
type process struct {
	*fixture
	*exec.Cmd
	link string
}

var readyLine = regexp.MustCompile(`Weir is at ((http://[^/]+)/\S*)\n`)

func (f *fixture) spawn(args ...string) *process {
	f.t.Helper()
	own := *f
	own.logs = &logs{}
	p := &process{fixture: &own, Cmd: f.command(append([]string{"serve", "--addr", "127.0.0.1:0"}, args...)...)}
	p.Stderr = p.logs
	must(f.t, p.Start())
	f.t.Cleanup(p.kill)
	eventually(f.t, "the server starts", func() bool {
		if text := p.logs.String(); strings.Contains(text, "error: ") {
			f.t.Fatal(text)
		}
		return readyLine.MatchString(p.logs.String())
	})
	found := readyLine.FindStringSubmatch(p.logs.String())
	p.link, p.url = found[1], found[2]
	return p
}

func (p *process) kill() {
	_ = p.Process.Kill()
	_ = p.Wait()
}

func modelConfig(t testing.TB) string {
	return fmt.Sprintf("model: {provider: compatible, name: scripted, url: %q, timeout: 1h}\n", modeltest.Serve(t, scripted))
}

func TestAllThatWasAcknowledgedSurvivesKill9(t *testing.T) {
	f := newFixture(t, team+modelConfig(t)+"limits: {daily_questions: 5}")
	p := f.spawn()
	ana, b := p.as("ana"), p.browser()
	b.do("POST /v1/session", `{"token":"token-bo"}`).is(200)
	answered := "/v1/runs/" + ana.ask(notes).is(200, `"status":"done"`).field("id")
	unanswered := ana.begin(stalling)

	// The kill falls among writes.
	var saved [4]atomic.Int32
	var savers sync.WaitGroup
	for i := range saved {
		savers.Go(func() {
			for n := int32(1); ana.do(fmt.Sprint("PUT /v1/saved/q", i), object("sql", "SELECT 1", "description", fmt.Sprint(n))).status == 200; n++ {
				saved[i].Store(n)
			}
		})
	}
	eventually(t, "each has saved", func() bool { return min(saved[0].Load(), saved[1].Load(), saved[2].Load(), saved[3].Load()) > 5 })
	p.kill()
	savers.Wait()

	p = f.spawn()
	ana, b.url = p.as("ana"), p.url
	for i := range saved {
		got, last := ana.do(fmt.Sprint("GET /v1/saved/q", i)).is(200).field("description"), saved[i].Load()
		if got != fmt.Sprint(last) && got != fmt.Sprint(last+1) {
			t.Errorf("version %d was acknowledged, and %s is stored", last, got)
		}
	}
	ana.do("GET "+answered+"/events").is(200, `"kind":"result"`, `"status":"done"`, "of-tenant-1.")
	ana.do("GET "+unanswered).is(200, `"status":"interrupted"`, "the server stopped")
	ana.do("GET /v1/session").is(200, `"questions_left":3`)
	b.do("GET /v1/session").is(200, `"id":"bo"`)
	f.weir("audit", "--format", "csv").is(0, "ana,analyst,ask,ok,0,"+notes, "ana,analyst,query,ok,1,SELECT DISTINCT", "ana,analyst,answer,ok", stalling)
}

func TestTwoServersShareOnePostgreSQL(t *testing.T) {
	f := newFixture(t, "")
	// The state lies among the data, and one role may read every table.
	f.configure(strings.Replace(team, "  support:", "  all:\n    '*': {read: true}\n  support:", 1) + modelConfig(t) +
		fmt.Sprintf("limits: {daily_questions: 9}\nstate: %q", f.database))
	one, two := f.spawn(), f.spawn()
	here, there := one.as("ana"), two.as("ana")

	there.do("GET "+here.begin(notes)+"/events").is(200, `"kind":"result"`, `"status":"done"`, "of-tenant-1.")
	here.do("PUT /v1/saved/n", object("sql", "SELECT count(*) FROM orders")).is(200)
	there.do("POST /v1/saved/n/run").is(200, "[[20]]")
	canceled := here.begin(stalling)
	there.do("POST " + canceled + "/cancel").is(204)
	there.await(canceled, "canceled")

	var asked atomic.Int32
	var askers sync.WaitGroup
	for i := range 14 {
		askers.Go(func() {
			if got := []client{one.as("bo"), two.as("bo")}[i%2].ask(notes); got.status == 200 {
				asked.Add(1)
			} else {
				got.is(429, "quota_exceeded")
			}
		})
	}
	if askers.Wait(); asked.Load() != 9 {
		t.Errorf("%d questions were taken", asked.Load())
	}

	lost := here.begin(stalling)
	one.kill()
	there.do("GET "+lost+"/events").is(200, `"status":"interrupted"`)
	f.weir("query", "--role", "all", "SELECT count(*) FROM orders").is(0, "200")
	f.weir("query", "--role", "all", "SELECT result FROM weir_state_runs").is(3, "unknown_table")
	f.weir("audit", "--failed", "--format", "json").is(0, "quota_exceeded", "weir_state_runs")
}

func TestSignalsAndTheOperatorsCommands(t *testing.T) {
	f := newFixture(t, team)
	f.weir("audit").is(2, "there is no state")
	f.weir("serve", "--role", "analyst").is(2, "would restrict nothing")
	p := f.spawn()
	ana := p.as("ana")
	ana.do("PUT /v1/saved/statuses", object("sql", "SELECT status FROM orders")).is(200)
	f.weir("check").is(0, "saved queries: 1")
	testenv.Psql(t, f.database, "ALTER TABLE orders DROP status")
	f.weir("check").is(1, `FAIL  saved query "statuses" of "ana"`, "unknown_column")

	for _, c := range [][2]string{{"roles: [", "the reload failed"}, {strings.Replace(team, "{tenant: 1}", "{tenant: 9}", 1), "reloaded"}} {
		ana.query("SELECT DISTINCT note FROM orders").is(200, "of-tenant-1.")
		f.configure(c[0])
		must(t, p.Process.Signal(syscall.SIGHUP))
		eventually(t, c[1], func() bool { return strings.Contains(p.logs.String(), c[1]) })
	}
	ana.query("SELECT DISTINCT note FROM orders").is(200, "of-tenant-9.")
	ana.query("SELECT '\x1b[2J' FROM nothing").is(400)
	must(t, p.Process.Signal(syscall.SIGTERM))
	must(t, p.Wait())
	f.weir("audit", "--last", "1", "--caller", "ana", "--since", "1h").is(0, "unknown_table", "!\x1b", "!DISTINCT")

	f.configure(roles)
	f.weir("serve").is(2, "give --role")
	p = f.spawn("--role", "support", "--attr", "tenant=3")
	b := p.browser()
	b.do("GET " + strings.TrimPrefix(p.link, p.url)).leadsTo("/")
	b.query("SELECT DISTINCT note FROM orders").is(200, "of-tenant-3.")
}

func TestAModelWithoutItsKeyStopsOnlyQuestions(t *testing.T) {
	f := newFixture(t, team+"model: {provider: anthropic, name: any, url: \"http://127.0.0.1:1\"}\n")
	p := f.spawn()
	if !strings.Contains(p.logs.String(), "ANTHROPIC_API_KEY") {
		t.Errorf("the log does not name the key: %s", p.logs.String())
	}
	p.as("ana").query("SELECT DISTINCT note FROM orders").is(200, "of-tenant-1.")
	p.as("ana").do("POST /v1/ask", object("question", "How many orders?")).is(501, "no_model")
	f.weir("serve", "--model", "nobody").is(2, "there is no model provider")
}

// The suite's other scenarios need resources, prompts, logging, or its own fixture tools.
func TestMCPConformance(t *testing.T) {
	suite := testenv.Tool(t, "conformance")
	target, err := url.Parse(newFixture(t, team).spawn().url)
	must(t, err)
	// The suite sends no token, so a proxy adds one and changes nothing else.
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = bearing("token-ana")
	front := httptest.NewServer(proxy)
	defer front.Close()
	for _, scenario := range []string{"server-initialize", "ping", "tools-list", "server-sse-multiple-streams", "dns-rebinding-protection"} {
		cmd := exec.Command(suite, "server", "--url", front.URL+"/mcp", "--scenario", scenario)
		cmd.Dir = t.TempDir()
		if out, err := cmd.CombinedOutput(); err != nil || !regexp.MustCompile(`Passed: [1-9]\d*/\d+, 0 failed`).Match(out) {
			t.Errorf("%s: %v\n%s", scenario, err, out)
		}
	}
}
