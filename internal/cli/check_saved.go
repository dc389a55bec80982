package cli

import (
	"context"

	"github.com/weir/weir"
	weirserver "github.com/weir/weir/internal/server"
)

// savedReport is what weir check found of a server's saved queries.
type savedReport struct {
	Count  int                 `json:"count"`
	Broken []weirserver.Broken `json:"broken,omitempty"`
}

func (a *app) checkSaved(ctx context.Context, g *weir.Gateway) (*savedReport, error) {
	state, err := a.openState(ctx, g.Config())
	if err != nil {
		return nil, err
	}
	broken, count, err := weirserver.CheckSaved(ctx, state, g)
	return &savedReport{count, broken}, err
}

func (a *app) printSaved(report *savedReport) {
	if report == nil {
		return
	}
	for _, b := range report.Broken {
		a.printf("FAIL  saved query %q of %q, for role %q: %s\n", b.Name, b.Owner, b.Role, b.Err)
	}
	if len(report.Broken) == 0 {
		a.printf("ok    saved queries: %d, and none is broken\n", report.Count)
	}
}
