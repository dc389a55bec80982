package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/core"
)

// Outcome is what became of one case.
type Outcome string

// The outcomes. The first four agree with the reference.
const (
	Exact      Outcome = "exact"      // the same rows, in the same order wherever the query gives one
	Tied       Outcome = "tied"       // other rows or another order, checked to be as right: only ties differ
	Empty      Outcome = "empty"      // no rows on either side, which proves little
	SameError  Outcome = "same_error" // the database fails on it too, and in the same way
	Refused    Outcome = "refused"
	Unverified Outcome = "unverified" // the reference has no one result to compare with
	Failed     Outcome = "failed"
	Wrong      Outcome = "wrong"
)

// Outcomes lists them in the order of a report.
var Outcomes = []Outcome{Exact, Tied, Empty, SameError, Refused, Unverified, Failed, Wrong}

// Agrees reports whether Weir did as the reference does.
func (o Outcome) Agrees() bool { return slices.Contains(Outcomes[:4], o) }

// Verdict is a case's outcome and the reason for it. Detail is for the operator, and may hold data.
type Verdict struct {
	ID      string    `json:"id"`
	Outcome Outcome   `json:"outcome"`
	Code    core.Code `json:"code,omitempty"`
	Detail  string    `json:"detail,omitempty"`
}

// Replayer runs cases through a gateway, and directly on a reference database.
type Replayer struct {
	Gateway   *weir.Gateway
	Caller    weir.Caller
	Database  string
	Reference engine.Engine
	Timezone  string // of the gateway's database
	// AcrossEngines means that the reference is another kind of database: see Comparer.
	AcrossEngines bool
}

// Replay judges one case. What Weir refuses is never run directly, since a log may hold anything.
func (r *Replayer) Replay(ctx context.Context, c Case) Verdict {
	got, err := r.Gateway.Query(ctx, r.Caller, weir.Request{SQL: c.SQL, Database: r.Database})
	if err != nil {
		return r.judgeError(ctx, c, core.AsError(err))
	}
	verdict := func(o Outcome, detail string) Verdict { return Verdict{ID: c.ID, Outcome: o, Detail: detail} }
	if got.Truncated {
		return verdict(Unverified, "the result is past the row or byte limit")
	}
	want, err := r.reference(ctx, c.SQL)
	if err != nil {
		return verdict(Unverified, "only the reference fails: "+explain(core.AsError(err)))
	}
	compare := Comparer{Columns: got.Columns, AcrossEngines: r.AcrossEngines}
	switch {
	case len(got.Rows)+len(want) == 0:
		return verdict(Empty, "")
	case slices.EqualFunc(got.Rows, want, compare.Row):
		return verdict(Exact, "")
	}
	difference := compare.Difference(got.Rows, want)
	if ranked, err := rank(c.SQL, got.Columns); err == nil && len(got.Rows) == len(want) && len(want[0]) == len(got.Columns) {
		if difference == "" && ranked.keys == nil {
			return verdict(Exact, "")
		}
		if (difference == "" || ranked.limited) && r.allows(ctx, ranked, compare, got.Rows) {
			return verdict(Tied, "")
		}
	}
	if again, err := r.reference(ctx, c.SQL); err == nil && compare.Difference(again, want) != "" {
		return verdict(Unverified, "the reference gives other rows on each run")
	}
	if c.TieAtLimit && len(got.Rows) == len(want) {
		return verdict(Unverified, "the case says that several results are right")
	}
	return verdict(Wrong, cmp.Or(difference, "the same rows, out of order"))
}

func (r *Replayer) judgeError(ctx context.Context, c Case, err *core.Error) Verdict {
	v := Verdict{ID: c.ID, Outcome: Failed, Code: err.Code, Detail: explain(err)}
	if _, refusal := r.Gateway.Compile(ctx, r.Caller, weir.Request{SQL: c.SQL, Database: r.Database}); refusal != nil {
		if err.Code.Refusal() {
			v.Outcome = Refused
		}
		return v
	}
	if err.Code == core.DataError || err.Code.Refusal() {
		if _, direct := r.reference(ctx, c.SQL); direct != nil && core.AsError(direct).Code == err.Code {
			v.Outcome = SameError
		}
	}
	return v
}

func explain(err *core.Error) string {
	if cause := err.Unwrap(); cause != nil {
		return fmt.Sprintf("%s (%.300s)", err.Message, cause)
	}
	return err.Message
}

func (r *Replayer) direct(ctx context.Context, sql string, yield func([]any) error) error {
	limits := r.Gateway.Config().Limits
	return r.Reference.Query(ctx, &engine.Statement{SQL: sql, Timezone: r.Timezone, Timeout: limits.Timeout, MaxBytes: limits.MaxBytes}, yield)
}

// reference reads at most one row more than Weir may give.
func (r *Replayer) reference(ctx context.Context, sql string) (rows [][]any, err error) {
	err = r.direct(ctx, sql, func(row []any) error {
		if rows = append(rows, row); len(rows) > r.Gateway.Config().Limits.MaxRows {
			return errDecided
		}
		return nil
	})
	if errors.Is(err, errDecided) {
		err = nil
	}
	return rows, err
}

// Report counts verdicts, and keeps those that need a look.
type Report struct {
	Total    int               `json:"total"`
	Counts   map[Outcome]int   `json:"counts"`
	Refusals map[core.Code]int `json:"refused_by_code"`
	Cases    []Verdict         `json:"cases"`
}

// NewReport is a report of no cases.
func NewReport() *Report {
	r := &Report{Counts: map[Outcome]int{}, Refusals: map[core.Code]int{}, Cases: []Verdict{}}
	for _, o := range Outcomes {
		r.Counts[o] = 0
	}
	return r
}

// Add counts a verdict.
func (r *Report) Add(v Verdict) {
	r.Total++
	if r.Counts[v.Outcome]++; v.Outcome == Refused {
		r.Refusals[v.Code]++
	}
	if !v.Outcome.Agrees() {
		r.Cases = append(r.Cases, v)
	}
}

// Agreement is the share of cases on which Weir does as the reference does.
func (r *Report) Agreement() float64 { return 1 - float64(len(r.Cases))/float64(max(r.Total, 1)) }

func (r *Report) String() string {
	var b strings.Builder
	for _, v := range r.Cases {
		fmt.Fprintf(&b, "%s: %s: %s\n", v.ID, strings.TrimSpace(string(v.Outcome)+" "+string(v.Code)), v.Detail)
	}
	if len(r.Cases) > 0 {
		b.WriteString("\n")
	}
	for _, o := range Outcomes {
		fmt.Fprintf(&b, "%-20s %6d\n", o, r.Counts[o])
		if o == Refused {
			for _, code := range slices.Sorted(maps.Keys(r.Refusals)) {
				fmt.Fprintf(&b, "  %-18s %6d\n", code, r.Refusals[code])
			}
		}
	}
	fmt.Fprintf(&b, "%d of %d agree with the reference (%.1f%%)\n", r.Total-len(r.Cases), r.Total, 100*r.Agreement())
	return b.String()
}
