// Package audit records who asked what, what ran, and what was refused.
package audit

import (
	"context"
	"strings"
	"time"

	"github.com/weir/weir/internal/core"
)

// Kinds of entry.
const (
	Query = "query"
	Ask   = "ask"
	// Answer is the end of a question. Its Code is the error's, or a status other than done.
	Answer = "answer"
	Write  = "write"
	// Lost stands for entries that were dropped while the state could not be written. Rows counts them.
	Lost = "lost"
)

// Entry is one line of the log. Its JSON is a stored format: add fields, and change none.
type Entry struct {
	At     time.Time      `json:"at"` // when it ended, or when a question began
	Kind   string         `json:"kind"`
	Caller string         `json:"caller,omitempty"`
	Role   string         `json:"role,omitempty"`
	Attrs  map[string]any `json:"attrs,omitempty"`
	// Run is the question that the entry is, or belongs to.
	Run       string    `json:"run,omitempty"`
	Database  string    `json:"database,omitempty"`
	Request   string    `json:"request,omitempty"`
	Params    string    `json:"params,omitempty"` // as JSON text, so that it can be cut
	SQL       string    `json:"sql,omitempty"`
	Tables    []string  `json:"tables,omitempty"`
	Rows      int       `json:"rows"`
	Truncated bool      `json:"truncated,omitzero"`
	Micros    int64     `json:"duration_us"`
	Code      core.Code `json:"code,omitempty"`
	Message   string    `json:"message,omitempty"`
}

// NewEntry starts an entry for a caller's request that ended with err, or with nil.
func NewEntry(kind string, caller core.Caller, request string, err *core.Error) Entry {
	e := Entry{Kind: kind, Caller: caller.ID, Role: caller.Role, Attrs: caller.Attrs, Request: request}
	if err != nil {
		e.Code, e.Message = err.Code, err.Message
	}
	return e
}

// maxText is how much of a request, or of its SQL, an entry keeps.
const maxText = 64 << 10

func cut(text string) string {
	if len(text) <= maxText {
		return text
	}
	return strings.ToValidUTF8(text[:maxText], "") + "…"
}

// weight is about what the entry takes in memory.
func (e *Entry) weight() int {
	return 256 + len(e.Request) + len(e.Params) + len(e.SQL) + len(e.Message)
}

type runKey struct{}

// WithRun marks the queries made under ctx as part of a run.
func WithRun(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, runKey{}, id)
}
