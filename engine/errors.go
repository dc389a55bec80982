package engine

import (
	"context"
	"errors"

	"github.com/weir/weir/internal/core"
)

// Interrupted is Query's error once ctx has ended.
func Interrupted(ctx context.Context) *core.Error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return TimedOut()
	}
	return core.Errorf(core.Canceled, "the query was cancelled").Because(ctx.Err())
}

// TimedOut is the error for a query that ran past its time limit.
func TimedOut() *core.Error {
	return core.Errorf(core.Timeout, "the query ran past the time limit").
		Hintf("filter to fewer rows, such as a shorter period, and check that each join has a condition")
}
