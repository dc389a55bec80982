package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/weir/weir"
	"github.com/weir/weir/analyst"
	"github.com/weir/weir/internal/audit"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/store"
)

// runner works on this server's questions in the background. All that it learns
// goes through the store, so any server can show any run.
type runner struct {
	server *Server
	name   string // the same after a restart, and no other live server's

	mu      sync.Mutex
	runs    map[string]*liveRun
	byOwner map[string]int // with those that are about to begin
	inAll   int
	working sync.WaitGroup
}

type liveRun struct {
	cancel context.CancelCauseFunc
	// Under the runner's mutex.
	changed chan struct{} // closed, and replaced, whenever something is stored
	unsaved *core.Error   // why the run's end is not stored yet
}

// Why a question was cut short.
var (
	errCanceled    = core.Errorf(core.Canceled, "the question was canceled")
	errInterrupted = core.Errorf(core.Unavailable, "the server stopped before the question was answered").Hintf("ask again")
	errTooSlow     = core.Errorf(core.Timeout, "the question took longer than this server allows").Hintf("ask again, or ask something narrower")
)

// start stores a run, counts it against its caller's quota, and begins it.
func (r *runner) start(ctx context.Context, site *site, caller weir.Caller, run *store.Run, history analyst.History) error {
	if err := r.reserve(site, caller.ID); err != nil {
		return err
	}
	run.Owner, run.Server, run.Access = caller.ID, r.name, site.access(caller)
	day, _ := site.today()
	// A client that leaves in mid-commit must not leave a run that nobody works on.
	ctx = context.WithoutCancel(ctx)
	if err := r.server.Store.Begin(ctx, run, store.Quota{Day: day, Limit: site.config.Limits.DailyQuestions}); err != nil {
		r.unreserve(caller.ID)
		return err
	}
	r.server.recordAsk(caller, run.ID, run.Question, nil)
	_ = r.server.audit.Flush(ctx) // what fails is kept, and the log says so

	asking, cancel := context.WithCancelCause(audit.WithRun(context.Background(), run.ID))
	live := &liveRun{cancel: cancel, changed: make(chan struct{})}
	r.mu.Lock()
	r.runs[run.ID] = live
	r.mu.Unlock()
	site.users.Add(1)
	go func(id, question string) {
		defer r.unreserve(caller.ID)
		defer site.leave()
		defer cancel(nil)
		r.finish(caller, id, live, r.answer(asking, site, caller, id, question, history, live))
	}(run.ID, run.Question)
	return nil
}

func (r *runner) reserve(site *site, owner string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.server.isStopping():
		return errStopping
	case r.byOwner[owner] >= site.limits.QuestionsPerCaller:
		return core.Errorf(core.Busy, "you have too many questions in progress").Hintf("wait for one to end, or cancel it")
	case r.inAll >= site.limits.MaxQuestions:
		return core.Errorf(core.Busy, "the server has too many questions in progress").Hintf("try again shortly")
	}
	r.byOwner[owner]++
	r.inAll++
	r.working.Add(1)
	return nil
}

func (r *runner) unreserve(owner string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byOwner[owner]--; r.byOwner[owner] == 0 {
		delete(r.byOwner, owner)
	}
	r.inAll--
	r.working.Done()
}

func (r *runner) answer(ctx context.Context, site *site, caller weir.Caller, id, question string, history analyst.History, live *liveRun) (answer *analyst.Answer) {
	defer func() {
		if p := recover(); p != nil {
			answer = failedAnswer(core.AsError(fmt.Errorf("panic: %v\n%s", p, debug.Stack())))
		}
	}()
	ctx, cancel := context.WithTimeoutCause(ctx, site.limits.QuestionTimeout, errTooSlow)
	defer cancel()
	steps := 0
	answer, err := analyst.New(fairReader{site.Gateway, site.limiter}, site.Model, analyst.Options{}).Ask(ctx, caller, question, history, func(event analyst.Event) {
		steps++
		body, _ := json.Marshal(event) // plain fields
		if err := r.server.Store.AddStep(ctx, id, steps, body); err != nil {
			r.server.logFailure("store a step", err) // the answer matters more
		}
		r.announce(live)
	})
	if cause := context.Cause(ctx); err != nil && cause != nil {
		answer.Error = core.AsError(cause)
		switch {
		case errors.Is(cause, errCanceled):
			answer.Status = store.Canceled
		case errors.Is(cause, errInterrupted):
			answer.Status = store.Interrupted
		}
	}
	return answer
}

// fairReader has a question's queries take turns with its caller's other calls,
// so that questions are no way to take more of the database.
type fairReader struct {
	analyst.Reader
	limiter *limiter
}

func (f fairReader) Query(ctx context.Context, caller weir.Caller, request weir.Request) (*weir.Result, error) {
	lane, err := f.limiter.await(ctx, caller.ID)
	if err != nil {
		return nil, err
	}
	defer f.limiter.release(lane)
	return f.Reader.Query(ctx, caller, request)
}

func (f fairReader) Actions(ctx context.Context, caller weir.Caller, question string, options weir.ActionOptions) (*weir.Actions, error) {
	options.Admit = func(ctx context.Context) (func(), error) {
		lane, err := f.limiter.await(ctx, caller.ID)
		return func() { f.limiter.release(lane) }, err
	}
	return f.Reader.Actions(ctx, caller, question, options)
}

func failedAnswer(err *core.Error) *analyst.Answer {
	return &analyst.Answer{
		Status: analyst.Failed, Error: err,
		Receipts: []analyst.Receipt{}, Charts: []analyst.Chart{}, Figures: []analyst.Figure{}, Unverified: []string{},
	}
}

func (r *runner) finish(caller weir.Caller, id string, live *liveRun, answer *analyst.Answer) {
	s := r.server
	s.metrics.questions.WithLabelValues(string(answer.Status)).Inc()
	s.metrics.tokens.WithLabelValues("input").Add(float64(answer.Usage.InputTokens))
	s.metrics.tokens.WithLabelValues("output").Add(float64(answer.Usage.OutputTokens))
	entry := audit.NewEntry(audit.Answer, caller, "", answer.Error)
	entry.Run, entry.Micros = id, answer.Usage.DurationMS*1000
	if answer.Error != nil {
		s.logFailure("answer a question", answer.Error)
	} else if answer.Status != analyst.Done {
		entry.Code = core.Code(answer.Status)
	}
	s.audit.Record(entry)
	_ = s.audit.Flush(context.Background()) // so that whoever sees the answer can count on its queries' entries

	if err := r.save(context.Background(), id, live, answer); err != nil {
		// An answer that is not stored is not shown. Renew stores this error when it can.
		s.logFailure("store an answer", err)
		r.mu.Lock()
		live.unsaved = core.AsError(err)
		r.mu.Unlock()
		r.announce(live)
	}
}

// save stores a run's end, after which the run is no longer this server's concern.
func (r *runner) save(ctx context.Context, id string, live *liveRun, answer *analyst.Answer) error {
	result, err := json.Marshal(answer)
	if err != nil {
		return err
	}
	if err := r.server.Store.Finish(ctx, id, string(answer.Status), result); err != nil {
		return err
	}
	r.mu.Lock()
	delete(r.runs, id)
	r.mu.Unlock()
	r.announce(live)
	return nil
}

func (r *runner) announce(live *liveRun) {
	r.mu.Lock()
	defer r.mu.Unlock()
	close(live.changed)
	live.changed = make(chan struct{})
}

// watch says what this server knows of a run beyond the store. The channel is nil for a run that is not live here.
func (r *runner) watch(id string) (changed <-chan struct{}, unsaved *core.Error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if live := r.runs[id]; live != nil {
		return live.changed, live.unsaved
	}
	return nil, nil
}

// cancel stops a run, and reports whether it is live here.
func (r *runner) cancel(id string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	live := r.runs[id]
	if live != nil {
		live.cancel(errCanceled)
	}
	return live != nil
}

func (r *runner) live() map[string]*liveRun {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.runs)
}

func (r *runner) count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.inAll
}

// renew keeps this server's runs alive in the store, and stops those that were canceled or deleted through another.
func (r *runner) renew(ctx context.Context) {
	runs := r.live()
	if len(runs) == 0 {
		return
	}
	unwanted, err := r.server.Store.Renew(ctx, slices.Collect(maps.Keys(runs)))
	if err != nil {
		r.server.logFailure("renew runs", err)
		return
	}
	for _, id := range unwanted {
		runs[id].cancel(errCanceled)
	}
	for id, live := range runs {
		if _, unsaved := r.watch(id); unsaved != nil {
			_ = r.save(ctx, id, live, failedAnswer(unsaved)) // or next time
		}
	}
}

// stop waits for the questions in progress, and interrupts those that outlast the grace.
func (r *runner) stop(grace time.Duration) {
	r.count() // a reserve that saw the server running has now counted itself
	ended := make(chan struct{})
	go func() {
		r.working.Wait()
		close(ended)
	}()
	for wait := grace; ; wait = 50 * time.Millisecond {
		select {
		case <-ended:
			return
		case <-time.After(wait):
		}
		for _, live := range r.live() {
			live.cancel(errInterrupted)
		}
	}
}

// today is the quota's day in the configured zone, or else in UTC, and how much of it is left.
func (site *site) today() (day string, left time.Duration) {
	now := time.Now().In(site.zone)
	year, month, date := now.Date()
	return now.Format(time.DateOnly), time.Until(time.Date(year, month, date+1, 0, 0, 0, 0, site.zone))
}

func (s *Server) recordAsk(caller weir.Caller, id, question string, err *core.Error) {
	entry := audit.NewEntry(audit.Ask, caller, question, err)
	entry.Run = id
	s.audit.Record(entry)
}
