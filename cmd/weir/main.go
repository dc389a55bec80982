// Command weir lets language models work on live data, within each caller's policy.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/weir/weir/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(cli.Main(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
