package mcp

import (
	"context"
	"encoding/json"
	"sync"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/weir/weir"
)

// The SDK speaks the protocol, but it decodes a call several times and encodes the
// reply three times, which costs more than a small query does. So a well-formed call
// of the query tool is answered here. Anything else, or in doubt, goes to the SDK.

// stateless is the revision from which each request carries its version.
const stateless = "2026-07-28"

// message is the part of a JSON-RPC message that decides its route.
type message struct {
	JSONRPC string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Method  string         `json:"method"`
	Params  struct {
		Name      string         `json:"name"`
		Arguments jsontext.Value `json:"arguments"`
		RequestID jsontext.Value `json:"requestId"` // of a cancellation
		Meta      struct {
			Version      string         `json:"io.modelcontextprotocol/protocolVersion"`
			Capabilities jsontext.Value `json:"io.modelcontextprotocol/clientCapabilities"`
		} `json:"_meta"`
	} `json:"params"`
}

// peek gives the zero message for text that it cannot read.
func peek(text []byte) *message {
	m := &message{}
	if jsonv2.Unmarshal(text, m) != nil {
		*m = message{}
	}
	return m
}

func (m *message) isQuery() bool {
	meta := m.Params.Meta
	return m.JSONRPC == "2.0" && m.Method == "tools/call" && m.Params.Name == "query" && (m.ID.Kind() == '0' || m.ID.Kind() == '"') &&
		(meta.Version == "" || meta.Version == stateless && meta.Capabilities.Kind() == '{')
}

func (m *message) isCancellation() bool { return m.Method == "notifications/cancelled" }

// answer runs the query and gives the whole reply, with a newline after it.
func (m *message) answer(ctx context.Context, g *weir.Gateway, caller weir.Caller) []byte {
	return m.reply(g.Call(ctx, caller, m.Params.Name, json.RawMessage(m.Params.Arguments)))
}

func (m *message) reply(text []byte, err error) []byte {
	reply := make([]byte, 0, len(text)+len(text)/4+160)
	reply = append(append(reply, `{"jsonrpc":"2.0","id":`...), m.ID...)
	reply = append(reply, `,"result":{"content":[{"type":"text","text":`...)
	reply, _ = jsontext.AppendQuote(reply, text) // the error only reports that bytes outside UTF-8 were replaced
	reply = append(reply, `}]`...)
	if err != nil {
		reply = append(reply, `,"isError":true`...)
	}
	if m.Params.Meta.Version != "" {
		reply = append(reply, `,"resultType":"complete"`...)
	}
	return append(reply, "}}\n"...)
}

// running finds the queries under way, so that a cancellation can stop one.
type running struct{ cancels sync.Map }

// start gives a context for the query that key names, and a function to call at its end.
func (r *running) start(ctx context.Context, key string) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	r.cancels.Store(key, &cancel)
	return ctx, func() {
		r.cancels.CompareAndDelete(key, &cancel)
		cancel()
	}
}

func (r *running) cancel(key string) {
	if cancel, ok := r.cancels.Load(key); ok {
		(*cancel.(*context.CancelFunc))()
	}
}
