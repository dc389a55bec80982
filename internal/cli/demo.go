package cli

import (
	"context"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
)

func openDemo(context.Context) (engine.Engine, error) {
	return nil, usagef("the demo is not built yet")
}

func demoConfig() (*weir.Config, error) { return &weir.Config{}, nil }

func demoCaller() weir.Caller { return weir.Caller{} }
