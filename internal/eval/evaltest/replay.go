package evaltest

import (
	"testing"
	"time"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/eval"
)

// Target says where Replay runs a suite, and what it may get there.
type Target struct {
	// Load makes a database that holds these tables, which Replay closes. If nil, the target is PostgreSQL itself.
	Load func(t *testing.T, tables []Table) engine.Engine
	// Differs gives, by a case's id, the published difference that lets it be wrong or fail.
	Differs map[string]string
	// AtLeast is the share of cases that must agree with PostgreSQL.
	AtLeast float64
	// Functions are allowed beyond the built-in ones.
	Functions []string
}

// Replay runs the suites' cases through Weir on the target and directly on PostgreSQL, and logs the report.
func Replay(t *testing.T, target Target, suites ...string) *eval.Report {
	t.Helper()
	report := eval.NewReport()
	for _, suite := range suites {
		for _, d := range Suite(t, suite) {
			Cases(t, target, d, report)
		}
	}
	if t.Logf("\n%s", report); report.Agreement() < target.AtLeast {
		t.Errorf("fewer than %.0f%% agree", 100*target.AtLeast)
	}
	return report
}

// Cases replays one database's cases into a report.
func Cases(t *testing.T, target Target, d Database, report *eval.Report) {
	t.Helper()
	reference := d.Open(t)
	tested := reference
	if target.Load != nil {
		tested = target.Load(t, Tables(t, reference))
	}
	g, err := weir.New(t.Context(), weir.Options{Engines: map[string]engine.Engine{d.Name: tested}, Config: weir.Config{
		Timezone: "UTC", Functions: target.Functions, Limits: weir.Limits{MaxRows: 1e6, MaxBytes: 1 << 28, Timeout: 5 * time.Minute},
	}})
	must(t, err)
	defer func() { _ = g.Close() }()
	replayer := eval.Replayer{Gateway: g, Reference: reference, Timezone: "UTC", AcrossEngines: target.Load != nil}
	for _, c := range d.Cases {
		start := time.Now()
		v := replayer.Replay(t.Context(), c)
		if took := time.Since(start); took > 2*time.Second {
			t.Logf("%s took %s", c.ID, took.Round(time.Second))
		}
		if report.Add(v); (v.Outcome == eval.Wrong || v.Outcome == eval.Failed) && target.Differs[c.ID] == "" {
			t.Errorf("%s is %s: %s\n%.1500s", c.ID, v.Outcome, v.Detail, c.SQL)
		}
	}
}
