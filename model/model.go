// Package model is what Weir needs of a language model. Each provider is a
// package below it, so a program builds only the SDKs that it uses.
package model

import (
	"bytes"
	"context"
	"encoding/json"
)

// Model writes the next message of a conversation. It keeps nothing between
// calls and is safe for concurrent use. Its errors are *Error, or the
// context's own when the caller left.
type Model interface {
	Generate(ctx context.Context, req Request) (Reply, error)
}

// Request is a whole conversation so far.
//
// Within a conversation, keep System, Context and Tools as they are and only
// append to Messages: caches match by prefix, and some providers refuse a
// history whose beginning has changed.
type Request struct {
	// System is the part of the system prompt that many questions share.
	System string
	// Context follows System and holds what is particular to this question.
	Context  string
	Messages []Message
	Tools    []Tool
	// NoCalls asks for words. The tools stay listed, so that the prefix does not change.
	NoCalls bool
	// MustCall asks for a call and no words. It is a wish: only a grammar, under Fenced, enforces it.
	MustCall bool
	// Constraint, if set, asks for a reply in one language. It excludes Tools.
	Constraint *Constraint
	// MaxTokens caps the reply. Zero leaves it to the provider's Options.
	MaxTokens int
	// OnText, if set, gets the reply's text in pieces as it arrives, where the provider can do so.
	OnText func(piece string)
}

// Prompt is the whole system prompt, for providers that take it as one text.
func (r Request) Prompt() string {
	if r.System == "" || r.Context == "" {
		return r.System + r.Context
	}
	return r.System + "\n\n" + r.Context
}

// Emit passes a piece of the reply to OnText.
func (r Request) Emit(piece string) {
	if r.OnText != nil && piece != "" {
		r.OnText(piece)
	}
}

// Role is who wrote a message.
type Role string

// The roles. The results of calls are the user's.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// Message is one turn. It can be stored as JSON and replayed.
type Message struct {
	Role Role   `json:"role"`
	Text string `json:"text,omitempty"`
	// Calls are the tools that an Assistant message asks for.
	Calls []Call `json:"calls,omitempty"`
	// Results answer every call of the message before, in order. They come before Text.
	Results []Result `json:"results,omitempty"`
	// Opaque is the provider's own form of a reply, with its reasoning and signatures.
	Opaque *Opaque `json:"opaque,omitempty"`
}

// Opaque is replayed unchanged to the provider that made it. Others ignore it.
type Opaque struct {
	Provider string          `json:"provider"`
	Data     json.RawMessage `json:"data"`
}

// Own returns the message's opaque form if this provider made it.
func (m Message) Own(provider string) json.RawMessage {
	if m.Opaque == nil || m.Opaque.Provider != provider {
		return nil
	}
	return m.Opaque.Data
}

// Tool is something that the model may call.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage // JSON Schema of the arguments, with an object at its root
}

// Call is a request to run a tool. Make one with NewCall.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Args is always valid JSON, but untrusted: it may not fit the tool's schema.
	Args json.RawMessage `json:"args"`
}

// NewCall makes a call from the text of its arguments. Text that is not JSON
// becomes a JSON string, which every tool refuses in words that the model can act on.
func NewCall(id, name, args string) Call {
	raw := []byte(args)
	switch {
	case args == "":
		raw = []byte("{}")
	case !json.Valid(raw):
		raw, _ = json.Marshal(args)
	}
	return Call{ID: id, Name: name, Args: raw}
}

// Object is the call's arguments for providers that replay only objects. Anything else is an empty one.
func (c Call) Object() json.RawMessage {
	if !bytes.HasPrefix(bytes.TrimSpace(c.Args), []byte("{")) {
		return json.RawMessage("{}")
	}
	return c.Args
}

// Result is what a call gave.
type Result struct {
	CallID  string `json:"call_id"`
	Name    string `json:"name"` // the tool's
	Text    string `json:"text"`
	IsError bool   `json:"is_error,omitempty"`
}

// Constraint is one language in two notations. A provider enforces the one that
// its server takes, and hosted providers enforce neither, so check the reply.
type Constraint struct {
	Schema  json.RawMessage // JSON Schema; nil if the language is not JSON
	Grammar string          // GBNF
}

// Stop is why a reply ended. Check it before reading the reply.
type Stop string

// The reasons. A reply that is Truncated or Refused has no Calls.
const (
	Done      Stop = "done"      // the text is complete
	Called    Stop = "called"    // the message has Calls
	Truncated Stop = "truncated" // the token limit or the context ran out
	Refused   Stop = "refused"   // the provider declined
)

// Reply is the model's next message. Append Message to the conversation as it is.
type Reply struct {
	Message Message
	Stop    Stop
	Usage   Usage
}

// NewReply makes a provider's reply consistent: Done becomes Called where there
// are calls, and the calls of an unfinished reply, which may be cut short, are dropped.
func NewReply(m Message, stop Stop, usage Usage) Reply {
	m.Role = Assistant
	switch {
	case stop == Truncated || stop == Refused:
		m.Calls, m.Opaque = nil, nil
	case len(m.Calls) > 0:
		stop = Called
	default:
		stop = Done
	}
	return Reply{Message: m, Stop: stop, Usage: usage}
}

// Usage counts tokens.
type Usage struct {
	InputTokens  int `json:"input_tokens"`  // all of the prompt, cached or not
	CachedTokens int `json:"cached_tokens"` // the part of the prompt that was read from a cache
	OutputTokens int `json:"output_tokens"`
}

// Add adds another call's tokens.
func (u *Usage) Add(other Usage) {
	u.InputTokens += other.InputTokens
	u.CachedTokens += other.CachedTokens
	u.OutputTokens += other.OutputTokens
}
