package server

import (
	"context"
	"sync"
	"time"

	"github.com/weir/weir/internal/core"
)

// A caller whose slots are all taken may have queueDepth times as many calls waiting, each for queueWait.
const (
	queueDepth = 2
	queueWait  = 3 * time.Second
)

// limiter bounds the calls in progress, for each caller and in all.
type limiter struct {
	perCaller, inAll int

	mu    sync.Mutex
	lanes map[string]*lane // of the callers that have a call in progress
	calls int
}

// lane is one caller's slots.
type lane struct {
	caller string
	slots  chan struct{}
	calls  int // running or waiting
}

func newLimiter(perCaller, inAll int) *limiter {
	return &limiter{perCaller: perCaller, inAll: inAll, lanes: map[string]*lane{}}
}

var (
	errLeft       = core.Errorf(core.Canceled, "the call was canceled")
	errCallerBusy = core.Errorf(core.Busy, "you have too many calls in progress").Hintf("wait for one to end")
	errServerBusy = core.Errorf(core.Busy, "the server has too many calls in progress").Hintf("try again shortly")
)

func (l *limiter) acquire(ctx context.Context, caller string) (*lane, error) {
	lane, err := l.join(caller, true)
	if err != nil {
		return nil, err
	}
	select {
	case lane.slots <- struct{}{}:
		return lane, nil
	default:
	}
	select {
	case lane.slots <- struct{}{}:
		return lane, nil
	case <-time.After(queueWait):
		err = errCallerBusy
	case <-ctx.Done():
		err = errLeft
	}
	l.leave(lane)
	return nil, err
}

// await is acquire with no bound on the wait, for work that another limit already bounds.
func (l *limiter) await(ctx context.Context, caller string) (*lane, error) {
	lane, _ := l.join(caller, false)
	select {
	case lane.slots <- struct{}{}:
		return lane, nil
	case <-ctx.Done():
		l.leave(lane)
		return nil, errLeft
	}
}

func (l *limiter) release(lane *lane) {
	<-lane.slots
	l.leave(lane)
}

func (l *limiter) join(caller string, bounded bool) (*lane, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	own := l.lanes[caller]
	switch {
	case bounded && own != nil && own.calls >= (1+queueDepth)*l.perCaller:
		return nil, errCallerBusy
	case bounded && l.calls >= l.inAll:
		return nil, errServerBusy
	case own == nil:
		own = &lane{caller: caller, slots: make(chan struct{}, l.perCaller)}
		l.lanes[caller] = own
	}
	own.calls++
	l.calls++
	return own, nil
}

func (l *limiter) leave(lane *lane) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.calls--
	if lane.calls--; lane.calls == 0 {
		delete(l.lanes, lane.caller)
	}
}
