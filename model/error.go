package model

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"strings"
)

// Kind sorts a model's failures by what the user can do about them.
type Kind string

// The kinds of failure.
const (
	Missing      Kind = "missing"      // the program, the server or the model is not there
	Unauthorized Kind = "unauthorized" // no key, a wrong key, or logged out
	RateLimited  Kind = "rate_limited" // still limited after the retries, or out of quota
	TooLong      Kind = "too_long"     // the prompt does not fit the context
	Slow         Kind = "slow"         // no reply within the time limit
	Broken       Kind = "broken"       // the server failed, or its reply stopped half way
	Rejected     Kind = "rejected"     // the server turned the request down
)

// Error is a failed model call. Message and Hint are Weir's words and hold no
// secret or address. The provider's own words are in Detail, for the operator.
type Error struct {
	Kind    Kind
	Message string
	Hint    string // what to do
	Detail  string
}

func (e *Error) Error() string {
	text := e.Message
	if e.Detail != "" {
		text += " (" + e.Detail + ")"
	}
	if e.Hint != "" {
		text += ": " + e.Hint
	}
	return text
}

// Failure is what a provider knows of a call that went wrong.
type Failure struct {
	Provider string
	Status   int    // of the HTTP reply, if there was one
	Detail   string // the server's or the client's words
	Cause    error
	Key      string // kept out of the error, since some servers repeat it
	KeyName  string // the environment variable that holds the key
}

var contextFull = regexp.MustCompile(`(?i)context[ _](length|size|window)|prompt is too long|input token count`)

// Err words the failure. The context is the caller's, without the provider's time limit.
func (f Failure) Err(ctx context.Context) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if f.Detail == "" && f.Cause != nil {
		f.Detail = f.Cause.Error()
	}
	if f.Key != "" {
		f.Detail = strings.ReplaceAll(f.Detail, f.Key, "[key]")
	}
	kind, what, hint := f.classify()
	return &Error{
		Kind: kind, Message: fmt.Sprintf("the %s model %s", f.Provider, what), Hint: hint,
		Detail: fmt.Sprintf("%.300s", strings.Join(strings.Fields(f.Detail), " ")),
	}
}

func (f Failure) classify() (kind Kind, what, hint string) {
	op, _ := errors.AsType[*net.OpError](f.Cause)
	switch {
	case errors.Is(f.Cause, context.DeadlineExceeded):
		return Slow, "did not reply in time", "try again, choose a faster model, or raise model.timeout"
	case op != nil && op.Op == "dial":
		return Missing, "cannot be reached", "check that its server is running, and --model-url"
	case f.Status == http.StatusUnauthorized || f.Status == http.StatusForbidden:
		return Unauthorized, "did not accept the key", "set " + f.KeyName + " or model.api_key to a valid key"
	case f.Status == http.StatusNotFound:
		return Missing, "was not found", "check the name in --model PROVIDER:NAME, and --model-url"
	case f.Status == http.StatusTooManyRequests:
		return RateLimited, "is over its rate limit or quota", "wait and ask again, or check the account's billing"
	case contextFull.MatchString(f.Detail):
		return TooLong, "has no room for the prompt", "start a new conversation, shorten the notes, or use a larger context"
	case f.Status >= 400 && f.Status < 500:
		return Rejected, "turned the request down", "check that it supports tool calls, or set model.tool_calls to false"
	}
	return Broken, "failed before it finished its reply", "ask again; if it goes on, check the provider's status or the server's log"
}
