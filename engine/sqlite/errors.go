package sqlite

import (
	"errors"
	"fmt"
	"strings"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/sqlstate"
)

// Error is SQLite's own account of a failure. It is the cause of the engine's errors, for the operator.
type Error struct {
	Code    int // extended
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%s (SQLite code %d)", e.Message, e.Code) }

// states gives SQLite's primary codes a SQLSTATE.
var states = map[int]string{1: "42", 5: "55P03", 6: "55P03", 7: "53", 8: "25006", 13: "53", 18: "54", 20: "22", 23: "25006"}

// phrases tell apart the failures that share code 1.
var phrases = map[string]string{
	"integer overflow": "22003", "argument of ntile": "22014", "second argument to nth_value": "22016", "frame ": "22013", "malformed JSON": "22P02",
	"not authorized": "25006", "too many": "54", "too large": "54", "at most": "54", "stack overflow": "54", "Recursion limit": "54",
}

func translate(err *Error) error {
	state, known := states[err.Code&0xff]
	switch {
	case !known:
		return unreadable(err)
	case strings.HasPrefix(err.Message, "no such table"), strings.HasPrefix(err.Message, "no such column"):
		return sqlstate.Error("42703", errors.Join(err, engine.ErrSchemaChanged))
	}
	for phrase, exact := range phrases {
		if state == "42" && strings.Contains(err.Message, phrase) {
			state = exact
		}
	}
	return sqlstate.Error(state, err)
}

func unreadable(cause error) error {
	return core.Errorf(core.Unavailable, "the database's file cannot be read").Because(cause)
}
