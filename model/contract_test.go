package model_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weir/weir/model"
)

// A turn is what a stand-in server does with one request.
type turn struct {
	status int // an HTTP error, with text as its message
	text   string
	sql    []string // one call of the query tool for each
	stop   model.Stop
	cut    bool // end the stream before its last event
	hang   bool
}

type provider struct {
	name   string
	open   func(*testing.T, model.Options) (model.Model, error)
	stream func(turn) []string // the events of a reply
	// sends are what every request with tools must hold; replays, what the request after a call must.
	sends, replays []string
	noRefusal      bool // the protocol has no such stop reason
}

const key = "dummy-key-7f3a"

var tools = []model.Tool{{Name: "query", Description: "Runs SQL.", Schema: json.RawMessage(`{"type":"object","properties":{"sql":{"type":"string"}}}`)}}

func question(text string) model.Request {
	return model.Request{System: "STABLE", Context: "CHANGING", Tools: tools, Messages: []model.Message{{Role: model.User, Text: text}}}
}

// standIn takes its turns in order, and repeats the last.
type standIn struct {
	mu     sync.Mutex
	bodies []string
}

func (s *standIn) requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bodies
}

func (p provider) start(t *testing.T, options model.Options, turns ...turn) (model.Model, *standIn) {
	s := &standIn{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			return
		}
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		turn := turns[min(len(s.bodies), len(turns)-1)]
		s.bodies = append(s.bodies, string(body))
		s.mu.Unlock()
		switch {
		case turn.hang:
			<-r.Context().Done()
		case turn.status != 0:
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(turn.status)
			_, _ = io.WriteString(w, encode(object{"type": "error", "error": object{"type": "error", "code": turn.status, "message": turn.text}}))
		default:
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = io.WriteString(w, strings.Join(p.stream(turn), ""))
		}
	}))
	t.Cleanup(server.Close)
	options.Name, options.URL, options.APIKey = "some-model", server.URL, key
	m, err := p.open(t, options)
	if err != nil {
		t.Fatal(err)
	}
	return m, s
}

func generate(t *testing.T, m model.Model, req model.Request) model.Reply {
	t.Helper()
	reply, err := m.Generate(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func wantFailure(t *testing.T, m model.Model, kind model.Kind) {
	t.Helper()
	reply, err := m.Generate(t.Context(), question("How many?"))
	e, ok := errors.AsType[*model.Error](err)
	if !ok || e.Kind != kind || e.Hint == "" || strings.Contains(e.Error(), key) {
		t.Fatalf("got %+v and %#v, want %s with a hint and no key", reply, err, kind)
	}
}

func wantAll(t *testing.T, body string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(body, part) {
			t.Errorf("the request lacks %s:\n%s", part, body)
		}
	}
}

func checkCalls(t *testing.T, p provider, queries ...string) {
	m, server := p.start(t, model.Options{}, turn{text: "Looking.", sql: queries}, turn{text: "There are 42."})
	req := question("How many?")
	reply := generate(t, m, req)
	var got []string
	answer, ids := model.Message{Role: model.User}, map[string]bool{"": true}
	for _, call := range reply.Message.Calls {
		var args struct{ SQL string }
		if err := json.Unmarshal(call.Args, &args); err != nil || call.Name != "query" || ids[call.ID] {
			t.Fatalf("bad call %+v: %v", call, err)
		}
		got, ids[call.ID] = append(got, args.SQL), true
		answer.Results = append(answer.Results, model.Result{CallID: call.ID, Name: call.Name, Text: "rows of " + args.SQL})
	}
	if reply.Stop != model.Called || reply.Message.Text != "Looking." || !reflect.DeepEqual(got, queries) {
		t.Fatalf("got %+v", reply)
	}

	// A conversation is stored between its turns.
	var stored model.Message
	if err := json.Unmarshal([]byte(encode(reply.Message)), &stored); err != nil {
		t.Fatal(err)
	}
	var streamed string
	req.Messages, req.NoCalls = append(req.Messages, stored, answer), true
	req.OnText = func(piece string) { streamed += piece }
	reply = generate(t, m, req)
	if reply.Stop != model.Done || reply.Message.Text != "There are 42." || streamed != reply.Message.Text {
		t.Errorf("got %+v, streamed as %q", reply, streamed)
	}
	if reply.Usage.InputTokens != 100 || reply.Usage.OutputTokens != 7 {
		t.Errorf("usage is %+v", reply.Usage)
	}
	bodies := server.requests()
	wantAll(t, bodies[0], append(p.sends, "STABLE", "CHANGING", "How many?")...)
	wantAll(t, bodies[1], append(p.replays, "Looking.")...)
	for _, sql := range queries {
		if !strings.Contains(bodies[1], "rows of "+sql) || strings.Count(bodies[1], sql) < 2 {
			t.Errorf("the second request lacks the call or the result of %s:\n%s", sql, bodies[1])
		}
	}
}

var contract = map[string]func(*testing.T, provider){
	"one call":       func(t *testing.T, p provider) { checkCalls(t, p, "SELECT 'é'") },
	"parallel calls": func(t *testing.T, p provider) { checkCalls(t, p, "SELECT 1", "SELECT 2", "SELECT 3") },
	"a 429 is retried": func(t *testing.T, p provider) {
		m, _ := p.start(t, model.Options{}, turn{status: 429, text: "slow down"}, turn{text: "Done."})
		if reply := generate(t, m, question("How many?")); reply.Message.Text != "Done." {
			t.Errorf("got %+v", reply)
		}
	},
	"a lasting 429": func(t *testing.T, p provider) {
		m, server := p.start(t, model.Options{}, turn{status: 429, text: "slow down"})
		wantFailure(t, m, model.RateLimited)
		if n := len(server.requests()); n != 3 {
			t.Errorf("made %d requests, want 3", n)
		}
	},
	"truncation drops calls": func(t *testing.T, p provider) {
		m, _ := p.start(t, model.Options{}, turn{text: "The tot", sql: []string{"SELECT 1"}, stop: model.Truncated})
		if reply := generate(t, m, question("How many?")); reply.Stop != model.Truncated || reply.Message.Calls != nil {
			t.Errorf("got %+v", reply)
		}
	},
	"refusal": func(t *testing.T, p provider) {
		m, _ := p.start(t, model.Options{}, turn{text: "No.", stop: model.Refused})
		want := model.Refused
		if p.noRefusal {
			want = model.Done
		}
		if reply := generate(t, m, question("How many?")); reply.Stop != want {
			t.Errorf("got %+v", reply)
		}
	},
	"a broken stream": func(t *testing.T, p provider) {
		m, _ := p.start(t, model.Options{}, turn{text: "The total is 1", cut: true})
		wantFailure(t, m, model.Broken)
	},
	"a wrong key": func(t *testing.T, p provider) {
		m, _ := p.start(t, model.Options{}, turn{status: 401, text: "no such key: " + key})
		wantFailure(t, m, model.Unauthorized)
	},
	"a full context": func(t *testing.T, p provider) {
		m, _ := p.start(t, model.Options{}, turn{status: 400, text: "prompt is too long"})
		wantFailure(t, m, model.TooLong)
	},
	"a slow model": func(t *testing.T, p provider) {
		m, _ := p.start(t, model.Options{Timeout: 100 * time.Millisecond}, turn{hang: true})
		wantFailure(t, m, model.Slow)
	},
	"the caller leaves": func(t *testing.T, p provider) {
		m, _ := p.start(t, model.Options{}, turn{hang: true})
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(100*time.Millisecond, cancel)
		if _, err := m.Generate(ctx, question("How many?")); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	},
}

func TestContract(t *testing.T) {
	for _, p := range providers {
		for name, check := range contract {
			t.Run(p.name+"/"+name, func(t *testing.T) { check(t, p) })
		}
	}
}
