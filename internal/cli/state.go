package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/audit"
	"github.com/weir/weir/internal/store"
)

// stateLocation is where weir serve keeps its state: by default, beside the configuration.
func stateLocation(config *weir.Config) string { return cmp.Or(config.State, config.Path("weir.db")) }

// hasState reports whether there is a state to read, without making one.
func hasState(config *weir.Config) bool {
	location := stateLocation(config)
	_, err := os.Stat(location)
	return err == nil || store.IsURL(location)
}

// openState opens the state until the command ends.
func (a *app) openState(ctx context.Context, config *weir.Config) (*store.Store, error) {
	location := stateLocation(config)
	if file, err := os.Stat(location); err == nil {
		for _, db := range config.Databases {
			if data, err := os.Stat(db.URL); err == nil && os.SameFile(file, data) {
				return nil, usagef("the state needs a file of its own, and %s is one of the databases", location)
			}
		}
	}
	state, err := store.Open(ctx, location)
	if err == nil {
		a.atEnd = append(a.atEnd, state.Close)
	}
	return state, err
}

// attachAudit has a gateway write to the audit log, if the configuration names a state.
func (a *app) attachAudit(ctx context.Context, options *weir.Options) error {
	if options.Config.State == "" {
		return nil
	}
	state, err := a.openState(ctx, &options.Config)
	if err != nil {
		return err
	}
	log, own := audit.New(state, slog.New(slog.NewTextHandler(a.stderr, nil))), options.OnQuery
	a.atEnd = append(a.atEnd, log.Close)
	options.OnQuery = func(ctx context.Context, event weir.Event) {
		if log.OnQuery(ctx, event); own != nil {
			own(ctx, event)
		}
	}
	return nil
}

// end closes what lasts as long as the command. The command's work is done, so a failure is only told.
func (a *app) end() {
	var err error
	for i := len(a.atEnd) - 1; i >= 0; i-- {
		err = errors.Join(err, a.atEnd[i]())
	}
	if err != nil {
		a.notef("warning: the audit log may lack its last entries: %s\n", err)
	}
}
