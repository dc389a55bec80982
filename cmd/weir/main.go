// Command weir lets language models work on live data, within each caller's policy.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/weir/weir/internal/cli"
)

func main() {
	// This makes a small heap count as a larger one, so that the collector does not run after every few
	// results. It is never touched and takes no memory, and unlike GOGC it does not scale a large heap.
	ballast := make([]byte, 16<<20)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	status := cli.Main(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	runtime.KeepAlive(ballast)
	os.Exit(status)
}
