package cli

import (
	"context"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/demo"
)

func openDemo(context.Context) (engine.Engine, error) { return demo.Open() }

func demoConfig() (*weir.Config, error) { return new(demo.Config()), nil }

func demoCaller() weir.Caller { return demo.Caller() }
