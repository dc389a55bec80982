// Package modeltest has a scripted model for tests, in process and as a
// Chat Completions server on loopback.
package modeltest

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/weir/weir/model"
)

// Step gives the reply to one request.
type Step func(ctx context.Context, req model.Request) (model.Reply, error)

// Generate makes a Step a model that replies in the same way to every request.
func (s Step) Generate(ctx context.Context, req model.Request) (model.Reply, error) {
	return s(ctx, req)
}

// Say replies with text.
func Say(text string) Step { return Stop(model.Done, text) }

// Stop replies with text that ended for this reason.
func Stop(stop model.Stop, text string) Step {
	return func(_ context.Context, req model.Request) (model.Reply, error) {
		req.Emit(text)
		return model.NewReply(model.Message{Text: text}, stop, model.Usage{InputTokens: 100, OutputTokens: 10}), nil
	}
}

// Use replies with calls, and gives them ids.
func Use(calls ...model.Call) Step {
	return func(_ context.Context, req model.Request) (model.Reply, error) {
		calls := slices.Clone(calls)
		for i := range calls {
			calls[i].ID = fmt.Sprintf("call_%d_%d", len(req.Messages), i)
		}
		return model.NewReply(model.Message{Calls: calls}, model.Done, model.Usage{InputTokens: 100, OutputTokens: 10}), nil
	}
}

// Tool is a call for Use. Its arguments are JSON text.
func Tool(name, args string) model.Call { return model.NewCall("", name, args) }

// SQL is a call of the query tool, for Use.
func SQL(sql string) model.Call {
	args, _ := json.Marshal(map[string]string{"sql": sql})
	return Tool("query", string(args))
}

// Fail fails the call.
func Fail(err error) Step {
	return func(context.Context, model.Request) (model.Reply, error) { return model.Reply{}, err }
}

// Hang waits until the caller leaves.
func Hang() Step {
	return func(ctx context.Context, _ model.Request) (model.Reply, error) {
		<-ctx.Done()
		return model.Reply{}, ctx.Err()
	}
}

// Script is a model that takes its steps in order and remembers what it was asked.
type Script struct {
	mu       sync.Mutex
	steps    []Step
	requests []model.Request
}

// New makes a Script.
func New(steps ...Step) *Script { return &Script{steps: steps} }

// Generate takes the next step. It fails once there is none.
func (s *Script) Generate(ctx context.Context, req model.Request) (model.Reply, error) {
	req.Messages = slices.Clone(req.Messages)
	s.mu.Lock()
	n := len(s.requests)
	s.requests = append(s.requests, req)
	s.mu.Unlock()
	if n >= len(s.steps) {
		return model.Reply{}, &model.Error{Kind: model.Rejected, Message: fmt.Sprintf("the script has no step %d", n+1)}
	}
	return s.steps[n](ctx, req)
}

// Requests are those that the script has had so far.
func (s *Script) Requests() []model.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}
