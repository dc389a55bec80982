package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/demo"
	weirserver "github.com/weir/weir/internal/server"
	"github.com/weir/weir/model"
)

func (a *app) serveCommand() *cobra.Command {
	var addr, state string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the web page, the HTTP API and MCP over HTTP",
		Long:  "Serve the web page, the HTTP API and MCP over HTTP. SIGHUP reloads the configuration and the catalogs.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context(), addr, state) },
	}
	cmd.Flags().StringVar(&addr, "addr", "127.0.0.1:8470", "the `HOST:PORT` to listen on; port 0 takes a free one")
	cmd.Flags().StringVar(&state, "state", "", "the state's `file` or postgres:// URL, in place of the configuration's")
	return cmd
}

func (a *app) serve(ctx context.Context, addr, state string) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	config, err := a.config()
	if err != nil {
		return err
	}
	options := weirserver.Options{Logger: slog.New(slog.NewJSONHandler(a.stderr, nil)), Load: a.backend}
	slog.SetDefault(options.Logger)
	if options.Local, err = a.linkCaller(config); err != nil {
		return err
	}
	if a.demo && a.configPath == "" {
		options.Demo = demoChoices(config)
	}

	resolved, err := net.ResolveTCPAddr("tcp", addr)
	if err != nil {
		return usagef("--addr: %w", err)
	}
	if !weirserver.HasAuth(config) && !resolved.IP.IsLoopback() {
		return usageError{weirserver.ErrNeedsAuth}
	}
	if options.Listener, err = net.ListenTCP("tcp", resolved); err != nil {
		return usagef("%w; choose another with --addr", err)
	}
	defer func() { _ = options.Listener.Close() }()

	if config.State = cmp.Or(state, config.State); config.State == "" && a.demo {
		dir, err := os.MkdirTemp("", "weir-demo-")
		if err != nil {
			return err
		}
		a.atEnd = append(a.atEnd, func() error { return os.RemoveAll(dir) })
		config.State = filepath.Join(dir, "weir.db")
	}
	if options.Store, err = a.openState(ctx, config); err != nil {
		return err
	}
	s, err := weirserver.New(ctx, options)
	if err != nil {
		return err
	}
	a.notef("Weir is at %s\n", s.URL())
	return s.Serve(ctx, hangups)
}

// linkCaller is who the printed link logs in, where the configuration has no auth.
func (a *app) linkCaller(config *weir.Config) (weir.Caller, error) {
	if !weirserver.HasAuth(config) {
		caller, err := a.caller(config)
		caller.ID = cmp.Or(caller.ID, "local")
		return caller, err
	}
	if a.role != "" || a.callerID != "" || len(a.attrs) > 0 {
		return weir.Caller{}, usagef("the configuration's auth says who is calling, so --role, --attr and --id would restrict nothing")
	}
	return weir.Caller{}, nil
}

// backend reads the configuration anew, and opens its databases and its model.
func (a *app) backend(ctx context.Context, onQuery func(context.Context, weir.Event)) (b weirserver.Backend, err error) {
	config, err := a.config()
	if err != nil {
		return b, err
	}
	closeModel := func() {}
	if config.Model.Provider != "" {
		m, done, err := openModel(ctx, config, config.Model)
		switch {
		case lacksKey(err): // queries and MCP need no model
			slog.Warn("questions are off", "error", err.Error())
		case err != nil:
			return b, err
		default:
			b.Model, closeModel = m, done
		}
	}
	options := weir.Options{Config: *config, OnQuery: onQuery}
	recoverFiles(&options)
	gateway, err := a.gateway(ctx, options)
	if err != nil {
		closeModel()
		return b, err
	}
	writer, err := openWriter(ctx, gateway)
	if err != nil {
		closeModel()
		return b, errors.Join(err, gateway.Close())
	}
	b.Gateway, b.Writer, b.Close = gateway, writer, func() error {
		closeModel()
		return errors.Join(writer.Close(), gateway.Close())
	}
	return b, nil
}

func lacksKey(err error) bool {
	usage, _ := errors.AsType[usageError](err)
	failed, ok := errors.AsType[*model.Error](usage.error)
	return ok && failed.Kind == model.Unauthorized
}

func demoChoices(config *weir.Config) *weirserver.Demo {
	choices := &weirserver.Demo{Roles: slices.Sorted(maps.Keys(config.Roles))}
	for i, name := range demo.Tenants {
		choices.Tenants = append(choices.Tenants, weirserver.Tenant{ID: int64(i + 1), Name: name})
	}
	return choices
}
