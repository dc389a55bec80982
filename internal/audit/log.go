package audit

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/store"
)

const (
	// pause is the least time between commits. An entry that finds the log at rest is committed at once.
	pause   = 100 * time.Millisecond
	maxWait = 20 * time.Second
	// maxBatch bounds a stored row.
	maxBatch = 1 << 20
	// At maxBacklog of unwritten entries Err says to stop work, and at twice that entries are dropped.
	maxBacklog = 16 << 20
)

// Log takes entries without waiting, and commits them in batches.
type Log struct {
	store  *store.Store
	logger *slog.Logger

	mu      sync.Mutex
	waiting []Entry
	lost    int
	backlog atomic.Int64 // the weight of all that is not yet committed

	// The writer's own, under writing.
	writing  *semaphore.Weighted
	taken    []Entry      // from waiting; those before next are committed or in batch
	next     int          // index into taken
	batch    *store.Batch // kept after a failure, to be sent again as it is
	weight   int          // of batch
	buffer   bytes.Buffer
	wake     chan struct{}
	stop     chan struct{}
	finished chan struct{}
}

// New starts a log. Close it before its store.
func New(s *store.Store, logger *slog.Logger) *Log {
	l := &Log{store: s, logger: logger, writing: semaphore.NewWeighted(1), wake: make(chan struct{}, 1), stop: make(chan struct{}), finished: make(chan struct{})}
	go l.work()
	return l
}

// OnQuery records a query. It suits weir.Options.OnQuery.
func (l *Log) OnQuery(ctx context.Context, event weir.Event) {
	e := NewEntry(Query, event.Caller, event.Request, event.Err)
	if event.Write != "" { // write, write_preview or write_replay
		e.Kind = strings.TrimSuffix(Write+"_"+event.Write, "_commit")
	}
	e.Run, _ = ctx.Value(runKey{}).(string)
	e.Database, e.SQL, e.Tables = event.Database, event.SQL, event.Tables
	e.Rows, e.Truncated, e.Micros = event.Rows, event.Truncated, event.Duration.Microseconds()
	if len(event.Params) > 0 {
		text, _ := json.Marshal(event.Params) // a value with no form in JSON was refused
		e.Params = cut(string(text))
	}
	l.Record(e)
	if e.Kind == Write {
		// Its entry is on disk before the caller hears of it. The write stands if that fails, and the entry waits.
		_ = l.Flush(context.WithoutCancel(ctx))
	}
}

// Record takes an entry, and sets its time.
func (l *Log) Record(e Entry) {
	e.Request, e.SQL, e.Message = cut(e.Request), cut(e.SQL), cut(e.Message)
	l.mu.Lock()
	if l.backlog.Load() >= 2*maxBacklog {
		l.lost++
	} else {
		l.add(e)
	}
	l.mu.Unlock()
	l.nudge()
}

func (l *Log) add(e Entry) {
	e.At = time.Now().UTC().Truncate(time.Microsecond)
	l.waiting = append(l.waiting, e)
	l.backlog.Add(int64(e.weight()))
}

func (l *Log) nudge() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// Err is not nil while so much is unwritten that no more work should begin.
func (l *Log) Err() error {
	if l.backlog.Load() < maxBacklog {
		return nil
	}
	return core.Errorf(core.Unavailable, "the audit log cannot be written, so nothing is run").Hintf("try again later; the server's log has the cause")
}

// Backlog is about how many bytes of entries are not yet committed.
func (l *Log) Backlog() int64 { return l.backlog.Load() }

// Flush commits every entry that was recorded before it. What it cannot commit is kept for the next try.
func (l *Log) Flush(ctx context.Context) error {
	// If the state hangs, those who flush must not each wait out the others.
	turn, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	if err := l.writing.Acquire(turn, 1); err != nil {
		return core.Errorf(core.Unavailable, "the audit log is not being written").Because(err)
	}
	defer l.writing.Release(1)
	if err := l.drain(ctx); err != nil {
		return err
	}
	clear(l.taken)
	l.mu.Lock()
	if l.lost > 0 {
		l.add(Entry{Kind: Lost, Rows: l.lost})
		l.lost = 0
	}
	l.taken, l.waiting, l.next = l.waiting, l.taken[:0], 0
	l.mu.Unlock()
	return l.drain(ctx)
}

func (l *Log) drain(ctx context.Context) error {
	for l.batch != nil || l.next < len(l.taken) {
		if l.batch == nil {
			l.encode()
		}
		if err := l.store.AddBatch(ctx, l.batch); err != nil {
			return err
		}
		l.backlog.Add(-int64(l.weight))
		l.batch = nil
	}
	return nil
}

func (l *Log) encode() {
	l.buffer.Reset()
	encoder := json.NewEncoder(&l.buffer)
	encoder.SetEscapeHTML(false)
	l.batch, l.weight = &store.Batch{First: l.taken[l.next].At}, 0
	for ; l.next < len(l.taken) && l.buffer.Len() < maxBatch; l.next++ {
		e := &l.taken[l.next]
		if encoder.Encode(e) != nil {
			// Only an attribute, such as NaN, can lack a form in JSON.
			e.Attrs = nil
			_ = encoder.Encode(e)
		}
		l.batch.Last, l.weight = e.At, l.weight+e.weight()
	}
	l.batch.Entries = l.buffer.Bytes()
}

func (l *Log) work() {
	defer close(l.finished)
	failing := false
	for {
		select {
		case <-l.wake:
		case <-l.stop:
			return
		}
		err := l.Flush(context.Background())
		switch {
		case err != nil && !failing:
			l.logger.Error("the audit log cannot be written; entries wait in memory", "cause", core.AsError(err).Unwrap())
		case err == nil && failing:
			l.logger.Info("the audit log is written again")
		}
		if failing = err != nil; failing {
			l.nudge()
		}
		select {
		case <-time.After(pause):
		case <-l.stop:
			return
		}
	}
}

// Close commits what is left.
func (l *Log) Close() error {
	close(l.stop)
	<-l.finished
	return l.Flush(context.Background())
}
