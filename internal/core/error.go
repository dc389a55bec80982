package core

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Code is the stable name of a kind of error.
type Code string

// Refusals: nothing ran, and the same request will be refused again.
const (
	Syntax          Code = "syntax"
	UnknownTable    Code = "unknown_table"
	UnknownColumn   Code = "unknown_column"
	UnknownFunction Code = "unknown_function"
	Ambiguous       Code = "ambiguous"
	TypeMismatch    Code = "type_mismatch"
	Grouping        Code = "grouping"
	Unsupported     Code = "unsupported"
	NotReadOnly     Code = "not_read_only"
	TooLarge        Code = "too_large"
	MixedCurrency   Code = "mixed_currency"
	FanOut          Code = "fan_out"
	Forbidden       Code = "forbidden"
	InvalidRequest  Code = "invalid_request"
	Conflict        Code = "conflict" // a write's approval or key no longer fits it
)

// Failures: the request was accepted and did not finish.
const (
	Timeout     Code = "timeout"
	Canceled    Code = "canceled"
	DataError   Code = "data_error"
	Unavailable Code = "unavailable"
	Busy        Code = "busy"
	Internal    Code = "internal"
	// OutcomeUnknown means that a write may or may not have been committed.
	OutcomeUnknown Code = "outcome_unknown"
)

// Refusal reports whether the code means that the request was turned down rather than failed.
func (c Code) Refusal() bool {
	switch c {
	case Timeout, Canceled, DataError, Unavailable, Busy, Internal, OutcomeUnknown:
		return false
	}
	return true
}

// Ref names a table, a column of a table, or a stored label inside an error.
// It stays data so that the error can be worded again in handles.
type Ref struct {
	Table  string // the name that the caller's view gives it; empty for a computed column
	Column string
	Label  string // an enum label
}

func (r Ref) String() string {
	switch {
	case r.Label != "":
		return "'" + r.Label + "'"
	case r.Column != "":
		return `"` + r.Column + `"`
	}
	return `"` + r.Table + `"`
}

// Refs prints as a list.
type Refs []Ref

func (rs Refs) String() string { return rs.join(Ref.String) }

func (rs Refs) join(name func(Ref) string) string {
	names := make([]string, len(rs))
	for i, r := range rs {
		names[i] = name(r)
	}
	return strings.Join(names, ", ")
}

// Error is what a caller is told. All of it is in Weir's words and safe to show to that caller.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
	Line    int    `json:"line,omitzero"`   // from 1, in the query's text
	Column  int    `json:"column,omitzero"` // from 1, in characters

	pos           Pos
	message, hint phrase
	cause         error
}

// Pos is a byte offset into a query's text, plus one. Zero is no place.
type Pos int32

type phrase struct {
	format string
	args   []any
}

func (p phrase) word(name func(Ref) string) string {
	args := slices.Clone(p.args)
	for i, arg := range args {
		switch arg := arg.(type) {
		case Ref:
			args[i] = name(arg)
		case Refs:
			args[i] = arg.join(name)
		}
	}
	return fmt.Sprintf(p.format, args...)
}

// Errorf makes an error. Pass the names of tables and columns as Ref or Refs.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...), message: phrase{format, args}}
}

// AsError finds the Error in err. Any other error becomes Internal, and its text stays out of the message.
func AsError(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return Errorf(Internal, "Weir failed unexpectedly").Because(err)
}

// Hintf says what to try.
func (e *Error) Hintf(format string, args ...any) *Error {
	e.Hint, e.hint = fmt.Sprintf(format, args...), phrase{format, args}
	return e
}

// At gives the error a place, unless it has one.
func (e *Error) At(pos Pos) *Error {
	if e.pos == 0 {
		e.pos = pos
	}
	return e
}

// Because keeps the underlying error for the operator. It may hold data, so Error and JSON leave it out.
func (e *Error) Because(cause error) *Error {
	e.cause = cause
	return e
}

// Locate turns the error's place into a line and a column of the query's text.
func (e *Error) Locate(text string) *Error {
	if e.pos > 0 && int(e.pos) <= len(text)+1 {
		before := text[:e.pos-1]
		e.Line = strings.Count(before, "\n") + 1
		e.Column = utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	}
	return e
}

// Reword returns the error with each Ref spelled by name.
func (e *Error) Reword(name func(Ref) string) *Error {
	out := *e
	if e.message.format != "" {
		out.Message = e.message.word(name)
	}
	if e.hint.format != "" {
		out.Hint = e.hint.word(name)
	}
	return &out
}

func (e *Error) Error() string {
	if e.Hint == "" {
		return fmt.Sprintf("%s: %s", e.Code, e.Message)
	}
	return fmt.Sprintf("%s: %s (%s)", e.Code, e.Message, e.Hint)
}

func (e *Error) Unwrap() error { return e.cause }

// Catch ends a panic that carries an *Error and stores it in err. The readers and
// the binder recurse deeply and share no state, so each defers this at its entry
// rather than passing errors up every level.
func Catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case *Error:
		*err = r
	default:
		panic(r)
	}
}
