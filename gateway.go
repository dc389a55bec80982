package weir

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/core"
)

// Options are what a Gateway is made from.
type Options struct {
	Config Config
	// Engines are the databases, by name. The Gateway closes them.
	Engines map[string]engine.Engine
	// Policy gives each caller's role, in place of Config.Roles. It runs on every call.
	// Write caller.NAME in rules, not the caller's values, so that callers share a view.
	// With neither Policy nor Config.Roles, callers read all that the credential can.
	Policy func(Caller) (Role, error)
	// OnQuery is told of every query and write once it has ended, whether it ran or not.
	OnQuery func(context.Context, Event)
}

// Event is the record of one query. It is for the operator: SQL, and the cause of Err, are not for callers.
type Event struct {
	Caller    Caller
	Database  string
	Request   string         // as the caller wrote it
	Params    map[string]any // the request's
	SQL       string         // as it was emitted; empty if the request was refused
	Tables    []string
	Rows      int
	Truncated bool
	Duration  time.Duration
	Err       *Error
	// Write is empty for a read. For a write it is "preview", "commit" (made, unless Err is set) or "replay".
	Write string
}

// Gateway runs queries for callers, each within its own view. It is safe for concurrent use.
// The errors of its methods that take a Caller are *Error.
type Gateway struct {
	config    Config
	databases []*database // by name
	apis      []api       // by name
	policy    func(Caller) (Role, error)
	onQuery   func(context.Context, Event)
	stop      context.CancelFunc // ends catalog loads
}

// startWait is how long New waits for one database of several.
const startWait = 3 * time.Second

// New reads each database's catalog and checks the configuration against it; a mistake
// is a *ConfigError. A database that cannot be reached is no error: it is tried again
// when a call needs it. If New fails, the engines stay open.
func New(ctx context.Context, options Options) (*Gateway, error) {
	g := &Gateway{config: options.Config, policy: options.Policy, onQuery: options.OnQuery}
	g.config.Limits = g.config.Limits.withDefaults()
	if g.policy != nil && g.config.Roles != nil {
		return nil, g.config.ErrorAt(errors.New("give roles or a policy function, not both"), "roles")
	}
	if err := g.config.check(); err != nil {
		return nil, err
	}
	if err := g.openAPIs(); err != nil {
		return nil, err
	}
	for _, name := range sortedKeys(options.Engines) {
		if name == "" || strings.Contains(name, "/") {
			return nil, g.config.ErrorAt(errors.New("a database needs a name, with no / in it"), "databases", name)
		}
		notes, err := g.config.readNotes(name)
		if err != nil {
			return nil, err
		}
		g.databases = append(g.databases, &database{name: name, engine: options.Engines[name], notes: notes, config: &g.config, shared: len(options.Engines) > 1})
	}
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	g.stop = stop
	for _, db := range g.databases {
		db.life = life
	}
	if len(g.databases) > 1 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, startWait)
		defer cancel()
	}
	if mistake, ok := errors.AsType[*ConfigError](g.Refresh(ctx)); ok {
		stop()
		return nil, mistake
	}
	return g, nil
}

// Config is the configuration in force, with default limits filled in. Do not change it.
func (g *Gateway) Config() *Config { return &g.config }

// Timezone names the zone in which dates are meant: the configured one, or else the first database's own.
func (g *Gateway) Timezone() string {
	for _, db := range g.databases {
		if s := db.schema.Load(); s != nil {
			return s.timezone
		}
	}
	return g.config.Timezone
}

// Refresh reads every catalog again and reports each database that failed. Calls do
// this by themselves when a schema seems to have changed. A catalog that no longer
// fits the configuration is a *ConfigError, and the earlier catalog stays in use.
func (g *Gateway) Refresh(ctx context.Context) error {
	loads := make([]*load, len(g.databases))
	for i, db := range g.databases {
		loads[i] = db.reload(true)
	}
	var errs []error
	for i, l := range loads {
		if err := l.wait(ctx); err != nil {
			errs = append(errs, fmt.Errorf("database %s: %w", g.databases[i].name, err))
		}
	}
	return errors.Join(append(errs, g.checkTableNames())...)
}

// Close closes the engines.
func (g *Gateway) Close() error {
	g.stop()
	var errs []error
	for _, db := range g.databases {
		errs = append(errs, db.engine.Close())
	}
	return errors.Join(errs...)
}

// settle, deferred, turns a panic or any other error into an *Error.
func settle(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("panic: %v\n%s", r, debug.Stack())
	}
	if *err != nil {
		*err = core.AsError(*err)
	}
}
