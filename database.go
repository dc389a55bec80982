package weir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/policy"
)

const (
	loadTimeout = 2 * time.Minute
	// staleAfter is the age at which a call has the catalog read again in the background.
	staleAfter = time.Minute
	// cachedViews bounds the views kept for a policy function.
	cachedViews = 256
)

// database is one engine and what is known of its schema.
type database struct {
	name   string
	engine engine.Engine
	notes  []note
	config *Config
	shared bool // other databases are configured too
	life   context.Context

	schema atomic.Pointer[schema] // nil until the database has been reached
	mu     sync.Mutex             // orders the starts of loads
	last   atomic.Pointer[load]
}

// schema is one reading of a catalog, with the views built on it.
type schema struct {
	catalog  *catalog.Catalog
	timezone string
	policy   *policy.Database
	full     *view
	roles    map[string]*view
	custom   *lru.Cache[string, *view] // a policy function's, by the role's content
}

// view is what one role sees, with what is worked out from it on first use.
type view struct {
	*policy.View
	index    func() *catalog.Index
	writable func() string
}

func newView(v *policy.View) *view {
	return &view{v, sync.OnceValue(func() *catalog.Index { return catalog.NewIndex(v.View) }), sync.OnceValue(func() string { return writable(v) })}
}

// load is one attempt to read the catalog. Calls that arrive meanwhile share it.
type load struct {
	started time.Time
	done    chan struct{}
	// Set before done is closed.
	err  error
	rest time.Time // no call starts another load before this
}

func (l *load) ended() bool {
	select {
	case <-l.done:
		return true
	default:
		return false
	}
}

func (l *load) wait(ctx context.Context) error {
	select {
	case <-l.done:
	case <-ctx.Done():
	}
	switch {
	case l.ended():
		return l.err
	case errors.Is(ctx.Err(), context.Canceled):
		return core.Errorf(core.Canceled, "the call was cancelled").Because(ctx.Err())
	}
	return core.Errorf(core.Unavailable, "the database has not answered").Hintf("try again shortly").Because(ctx.Err())
}

// reload starts a load. Unless forced, it gives the last one while that is running or fresh.
func (db *database) reload(force bool) *load {
	db.mu.Lock()
	defer db.mu.Unlock()
	previous := db.last.Load()
	if !force && (!previous.ended() || time.Now().Before(previous.rest)) {
		return previous
	}
	l := &load{started: time.Now(), done: make(chan struct{})}
	db.last.Store(l)
	go func() {
		defer close(l.done)
		if previous != nil {
			<-previous.done
		}
		start := time.Now()
		l.err = db.read()
		// However many calls ask for it, reading catalogs takes at most a tenth of the time.
		rest := 9 * time.Since(start)
		if l.err != nil {
			rest = min(rest, time.Second)
		}
		l.rest = time.Now().Add(rest)
		if mistake, ok := errors.AsType[*ConfigError](l.err); ok && !force && (previous.err == nil || previous.err.Error() != l.err.Error()) {
			slog.Warn("weir: the configuration does not fit the database's schema", "database", db.name, "error", mistake)
		}
	}()
	return l
}

func (db *database) read() (err error) {
	ctx, cancel := context.WithTimeout(db.life, loadTimeout)
	defer cancel()
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("panic: %v", r)
		}
	}()
	cat, err := db.engine.Catalog(ctx)
	if err != nil {
		return err
	}
	// A server's state holds every caller's answers, and may share a database with the data.
	if slices.ContainsFunc(cat.Tables, isState) {
		rest := *cat
		rest.Tables, cat = slices.DeleteFunc(slices.Clone(cat.Tables), isState), &rest
	}
	if old := db.schema.Load(); old != nil && reflect.DeepEqual(old.catalog, cat) {
		return nil
	}
	c := db.config
	s := &schema{catalog: cat, timezone: cmp.Or(c.Timezone, cat.Timezone, "UTC"), roles: map[string]*view{}}
	s.custom, _ = lru.New[string, *view](cachedViews) // fails only for a size below 1
	s.policy, err = policy.NewDatabase(db.name, db.shared, cat, policy.Meaning{Tables: c.Tables, Metrics: c.Metrics, Functions: c.Functions})
	if err != nil {
		return c.place(err)
	}
	s.full = newView(s.policy.Full)
	for _, name := range sortedKeys(c.Roles) {
		v, err := s.policy.View(c.Roles[name])
		if err != nil {
			return c.place(err, "roles", name)
		}
		s.roles[name] = newView(v)
	}
	db.schema.Store(s)
	return nil
}

func isState(t *catalog.Table) bool { return strings.HasPrefix(t.Name, "weir_state_") }

// place gives a policy's mistake its line.
func (c *Config) place(err error, under ...string) error {
	if e, ok := errors.AsType[*policy.ConfigError](err); ok {
		return c.ErrorAt(e.Err, append(under, e.Path...)...)
	}
	return c.ErrorAt(err, under...)
}

// current is the schema in use. A database that has never been reached is tried again.
func (db *database) current(ctx context.Context) (*schema, error) {
	if s := db.schema.Load(); s != nil {
		if time.Since(db.last.Load().started) > staleAfter {
			db.reload(false)
		}
		return s, nil
	}
	ctx, cancel := context.WithTimeout(ctx, db.config.Limits.Timeout)
	defer cancel()
	if err := db.reload(false).wait(ctx); err != nil {
		if _, ok := errors.AsType[*ConfigError](err); ok {
			return nil, core.Errorf(core.Unavailable, "the configuration does not fit the database").Hintf("the operator can run weir check").Because(err)
		}
		return nil, err
	}
	return db.schema.Load(), nil
}

// changedSince reads the catalog again, if one may be read now, and reports whether it differs from s.
func (db *database) changedSince(ctx context.Context, s *schema) bool {
	// A mistyped name should not wait for a huge catalog; a later call gets that.
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_ = db.reload(false).wait(ctx) // if it fails, the call's own error stands
	return db.schema.Load() != s
}

// replace waits for a reading of the catalog that starts after now, and reports whether s has been replaced.
func (db *database) replace(ctx context.Context, s *schema) bool {
	ctx, cancel := context.WithTimeout(ctx, db.config.Limits.Timeout)
	defer cancel()
	for now := time.Now(); db.schema.Load() == s; {
		l := db.reload(false)
		if l.wait(ctx) != nil && !l.ended() || l.started.After(now) || db.schema.Load() != s {
			break
		}
		select {
		case <-time.After(time.Until(l.rest)):
		case <-ctx.Done():
			return false
		}
	}
	return db.schema.Load() != s
}
