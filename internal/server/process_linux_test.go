package server

import (
	"context"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weir/weir/internal/testenv"
	"github.com/weir/weir/model"
	"github.com/weir/weir/model/modeltest"
)

// limitFiles fails the server's every write past size in a file, as a full disk would.
func (p *process) limitFiles(size uint64) {
	must(p.t, unix.Prlimit(p.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
}

func TestTheStatesDiskFills(t *testing.T) {
	f := newFixture(t, team+modelConfig(t))
	p := f.spawn()
	ana := p.as("ana")
	ana.do("PUT /v1/saved/before", object("sql", "SELECT 1")).is(200)
	run := ana.begin(stalling)

	p.limitFiles(0)
	ana.do("PUT /v1/saved/during", object("sql", "SELECT 1")).is(503, "the server's state")
	ana.ask(notes).is(503, "the server's state")
	ana.do("POST /v1/saved/before/run").is(200)
	ana.query("SELECT 'while full'").is(200)
	ana.do("POST " + run + "/cancel").is(204)
	ana.await(run, "error").is(200, "the server's state")

	// Reads go on until too many of them are missing from the audit log.
	long := "SELECT 1 --" + strings.Repeat("x", 60_000)
	eventually(t, "reads stop", func() bool {
		for range 20 {
			ana.query(long)
		}
		return ana.query("SELECT 1").status == 503
	})
	ana.mcpQuery("SELECT 1").is(503, "audit log")
	p.anonymous().do("GET /readyz").is(503)

	p.limitFiles(unix.RLIM_INFINITY)
	eventually(t, "it is ready again", func() bool { return p.anonymous().do("GET /readyz").status == 200 })
	ana.do("GET /v1/saved").is(200, "before", "!during")
	ana.ask(notes).is(200, `"status":"done"`)
	eventually(t, "the failed run is stored", func() bool { return strings.Contains(ana.do("GET "+run).text, "finished_at") })
	f.weir("audit", "--last", "0", "--format", "csv").is(0, "while full", "!,lost,")
	reply{t: t, what: "the log", text: p.logs.String()}.is(0, "the audit log cannot be written", "!while full")
}

// number finds the figure that follows a name at the start of a line.
func number(text, name string) float64 {
	found := regexp.MustCompile(`(?m)^` + name + `\s+(\S+)`).FindStringSubmatch(text)
	n, _ := strconv.ParseFloat(found[1], 64)
	return n
}

// megabytes is the process's memory: VmRSS now, or VmHWM at its peak.
func (p *process) megabytes(name string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	must(p.t, err)
	return number(string(status), name+":") * 1024 / 1e6
}

// BenchmarkQuestionsInProgress holds 200 questions, each with a follower and a full
// result of 1,000 rows, at their second model call, and then lets them all end.
func BenchmarkQuestionsInProgress(b *testing.B) {
	const questions = 200
	var waiting atomic.Int32
	var gate sync.RWMutex
	slow := modeltest.Step(func(ctx context.Context, req model.Request) (model.Reply, error) {
		if len(req.Messages[len(req.Messages)-1].Results) > 0 {
			waiting.Add(1)
			gate.RLock()
			defer gate.RUnlock()
		}
		return scripted(ctx, req)
	})
	f := newFixture(b, crowd(questions)+fmt.Sprintf("model: {provider: compatible, name: scripted, url: %q}", modeltest.Serve(b, slow)))
	p := f.spawn()
	idle, held := p.megabytes("VmRSS"), 0.0
	for b.Loop() {
		waiting.Store(0)
		gate.Lock()
		var callers sync.WaitGroup
		for i := range questions {
			callers.Go(func() {
				c := p.as(fmt.Sprint("c", i))
				run := c.begin("run:SELECT a.id, a.status, b.total, c.note FROM orders a, orders b, orders c")
				c.do("GET "+run+"/events").is(200, `"rows":1000`, `"status":"done"`)
			})
		}
		eventually(b, "all are in progress", func() bool { return waiting.Load() == questions })
		held = max(held, p.megabytes("VmRSS"))
		gate.Unlock()
		callers.Wait()
	}
	b.ReportMetric(idle, "idle-MB")
	b.ReportMetric(held, "held-MB")
	b.ReportMetric(p.megabytes("VmHWM"), "peak-MB")
}

var soak = flag.Duration("soak", 0, "run TestSoak for this long")

// TestSoak makes every kind of call, with clients that vanish and reloads among them.
// Without -soak it only checks that those calls work.
func TestSoak(t *testing.T) {
	p := newFixture(t, crowd(8)+modelConfig(t)).spawn()
	var calls atomic.Int64
	round := func(c client, n int) {
		sql := fmt.Sprintf("SELECT id, note FROM orders WHERE id > %d", n%200)
		for range 10 {
			c.query(sql).is(200)
			c.mcpQuery(sql).is(200)
		}
		c.query("SELECT nothing" + strconv.Itoa(n)).is(400)
		c.do("POST /v1/query?format=csv", object("sql", sql)).is(200)
		c.do("PUT /v1/saved/q", object("sql", sql)).is(200)
		c.do("POST /v1/saved/q/run").is(200)
		c.do("GET "+c.begin(notes)+"/events").is(200, `"status":"done"`)
		c.do("GET /v1/conversations").is(200)
		stalled := c.begin(stalling)
		leaver := c
		var leave context.CancelFunc
		leaver.ctx, leave = context.WithTimeout(c.ctx, 20*time.Millisecond)
		defer leave()
		if n%10 == 0 {
			leaver.query(slowSQL)
		} else {
			leaver.do("GET " + stalled + "/events")
		}
		c.do("POST " + stalled + "/cancel").is(204)
		calls.Add(30)
	}
	round(p.as("c0"), 0)
	if *soak == 0 {
		return
	}

	// Under load the counts swing with the calls in flight, so a small leak shows only at rest.
	atRest := func() (goroutines float64) {
		plainClient.CloseIdleConnections()
		time.Sleep(3 * time.Second)
		return number(p.anonymous().do("GET /metrics").text, "go_goroutines")
	}
	before := atRest()
	var callers sync.WaitGroup
	end := time.Now().Add(*soak)
	for i := range 8 {
		callers.Go(func() {
			for n := 0; time.Now().Before(end) && !t.Failed(); n++ {
				round(p.as(fmt.Sprint("c", i)), n)
				time.Sleep(2 * time.Second)
			}
		})
	}
	const samples = 30
	series := map[string][]float64{}
	for i := range samples {
		time.Sleep(time.Until(end) / time.Duration(samples-i))
		text := p.anonymous().do("GET /metrics").text
		connections, _ := strconv.ParseFloat(testenv.Psql(t, p.database, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"), 64)
		for name, value := range map[string]float64{
			"resident MB": p.megabytes("VmRSS"), "goroutines": number(text, "go_goroutines"),
			"open files": number(text, "process_open_fds"), "database connections": connections,
		} {
			series[name] = append(series[name], value)
		}
		if i%3 == 2 {
			must(t, p.Process.Signal(syscall.SIGHUP))
		}
	}
	callers.Wait()
	after := atRest()
	if t.Logf("%d calls; goroutines at rest: %.0f before, %.0f after", calls.Load(), before, after); after > before+4 {
		t.Error("goroutines were left behind")
	}
	median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
	for name, values := range series {
		first, last := median(values[:samples/3]), median(values[2*samples/3:])
		t.Logf("%s: median %.0f in the first third, %.0f in the last; all: %.0f", name, first, last, values)
		if last > first*1.1+8 {
			t.Errorf("%s grew", name)
		}
	}
}
