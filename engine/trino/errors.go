package trino

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/internal/lower"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/rewrite"
	"github.com/weir/weir/internal/sqlstate"
)

// failure is Trino's account of a failed query.
type failure struct {
	Message string `json:"message"`
	Name    string `json:"errorName"`
	Type    string `json:"errorType"`
}

// states gives a SQLSTATE for an error's name or, failing that, for its type.
var states = map[string]string{
	"NOT_SUPPORTED": "0A", "SUBQUERY_MULTIPLE_ROWS": "21", "NUMERIC_VALUE_OUT_OF_RANGE": "22003", "DIVISION_BY_ZERO": "22012",
	"INVALID_FUNCTION_ARGUMENT": "22023", "INVALID_WINDOW_FRAME": "22013", "INVALID_CAST_ARGUMENT": "22P02", "INVALID_LITERAL": "22P02",
	"READ_ONLY_VIOLATION": "25006", "CATALOG_NOT_FOUND": "3D", "PERMISSION_DENIED": "42501", "TYPE_MISMATCH": "42804",
	"COLUMN_NOT_FOUND": "42703", "TABLE_NOT_FOUND": "42703", "SCHEMA_NOT_FOUND": "42703",
	"QUERY_QUEUE_FULL": "53300", "QUERY_REJECTED": "53300", "QUERY_TEXT_TOO_LARGE": "54", "QUERY_HAS_TOO_MANY_STAGES": "54", "COMPILER_ERROR": "54",
	"SERVER_STARTING_UP": "57", "SERVER_SHUTTING_DOWN": "57", "NO_NODES_AVAILABLE": "57", "ADMINISTRATIVELY_KILLED": "57",
	"REMOTE_TASK_ERROR": "08", "REMOTE_HOST_GONE": "08", "PAGE_TRANSPORT_TIMEOUT": "08", "TOO_MANY_REQUESTS_FAILED": "08",

	"USER_ERROR": "42", "INSUFFICIENT_RESOURCES": "53", "EXTERNAL": "58",
}

// raisedState matches the message of a fail() that one of the dialect's forms called.
var raisedState = regexp.MustCompile(`^\d\w{4}$`)

func (f *failure) worded() *core.Error {
	cause := fmt.Errorf("%s: %.2000s", f.Name, f.Message)
	state, known := states[f.Name]
	switch {
	case f.Name == "EXCEEDED_TIME_LIMIT":
		return engine.TimedOut().Because(cause)
	case f.Name == "NOT_SUPPORTED" && strings.Contains(f.Message, "correlated subquery"):
		return lower.TooCorrelated(0).Because(cause)
	case f.Name == "NOT_SUPPORTED" && strings.HasPrefix(f.Message, "Recursion depth"):
		return rewrite.Lacks(0, "a recursion this deep").Because(cause)
	case f.Name == "INVALID_CAST_ARGUMENT" && strings.Contains(strings.ToUpper(f.Message), " TO DECIMAL"):
		state = "22003" // a text's shape was checked before its cast
	case raisedState.MatchString(f.Message):
		state = f.Message
	case state == "42703":
		cause = errors.Join(cause, engine.ErrSchemaChanged)
	case !known:
		state = states[f.Type]
	}
	return sqlstate.Error(state, cause)
}
