package weir

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weir/weir/internal/core"
)

// grant is what a caller was found to be allowed.
type grant struct {
	caller Caller
	role   Role
	all    bool   // no policy exists
	key    string // the role's content, if it came from a policy function
}

// scope is one database as one caller sees it.
type scope struct {
	db     *database
	schema *schema
	view   *view
}

func (g *Gateway) grant(caller Caller) (grant, error) {
	switch {
	case g.policy != nil:
		role, err := g.policy(caller)
		if refusal, ok := errors.AsType[*Error](err); ok {
			return grant{}, refusal
		} else if err != nil {
			return grant{}, core.Errorf(core.Forbidden, "this caller has no access").Because(err)
		}
		// This form sorts keys, quotes strings, and tells a nil list from an empty one.
		return grant{caller: caller, role: role, key: fmt.Sprintf("%#v", role)}, nil
	case g.config.Roles == nil && caller.Role == "":
		return grant{caller: caller, all: true}, nil
	case caller.Role == "":
		return grant{}, core.Errorf(core.Forbidden, "this caller has no role")
	}
	role, ok := g.config.Roles[caller.Role]
	if !ok {
		return grant{}, core.Errorf(core.Forbidden, "there is no role %q", caller.Role)
	}
	return grant{caller: caller, role: role}, nil
}

func (s *schema) view(gr grant) (*view, error) {
	switch {
	case gr.all:
		return s.full, nil
	case gr.key == "":
		return s.roles[gr.caller.Role], nil
	}
	if v, ok := s.custom.Get(gr.key); ok {
		return v, nil
	}
	built, err := s.policy.View(gr.role)
	if err != nil {
		return nil, core.Errorf(core.Internal, "this caller's policy does not fit the database").Because(err)
	}
	v := newView(built)
	s.custom.Add(gr.key, v)
	return v, nil
}

func (db *database) scope(ctx context.Context, gr grant) (scope, error) {
	s, err := db.current(ctx)
	if err != nil {
		return scope{}, err
	}
	view, err := s.view(gr)
	return scope{db, s, view}, err
}

// visible lists the databases that exist for a caller. Of several, those where it has no table do not.
func (g *Gateway) visible(gr grant) []*database {
	if len(g.databases) == 1 || gr.all {
		return g.databases
	}
	return slices.DeleteFunc(slices.Clone(g.databases), func(db *database) bool {
		if s := db.schema.Load(); s != nil {
			view, err := s.view(gr)
			return err == nil && len(view.Tables) == 0
		}
		for key := range gr.role {
			if name, _, prefixed := strings.Cut(key, "/"); !prefixed || name == db.name {
				return false
			}
		}
		return true
	})
}

// scopes gives the caller's view of each database that is up, and the names of
// those that are down. It fails only if none is up.
func (g *Gateway) scopes(ctx context.Context, caller Caller) (up []scope, down []string, err error) {
	gr, err := g.grant(caller)
	if err != nil {
		return nil, nil, err
	}
	visible := g.visible(gr)
	someUp := slices.ContainsFunc(visible, func(db *database) bool { return db.schema.Load() != nil })
	for _, db := range visible {
		if someUp && db.schema.Load() == nil {
			db.reload(false) // for a later call; this one does not wait
			down = append(down, db.name)
			continue
		}
		sc, failed := db.scope(ctx, gr)
		if failed != nil {
			if db.schema.Load() != nil {
				return nil, nil, failed
			}
			down, err = append(down, db.name), failed
			continue
		}
		up = append(up, sc)
	}
	if up == nil && err != nil {
		return nil, nil, err
	}
	return up, down, nil
}

// Databases names the databases that exist for a caller.
func (g *Gateway) Databases(caller Caller) []string {
	gr, err := g.grant(caller)
	if err != nil {
		return []string{}
	}
	return databaseNames(g.visible(gr))
}

func databaseNames(databases []*database) []string {
	names := make([]string, len(databases))
	for i, db := range databases {
		names[i] = db.name
	}
	return names
}

// checkTableNames finds entries that no database took as its own. Each database
// passes over those that may be another's, so a slip would otherwise go unseen.
func (g *Gateway) checkTableNames() error {
	exists := func(key string) error {
		if name, _, prefixed := strings.Cut(key, "/"); prefixed {
			if names := databaseNames(g.databases); !slices.Contains(names, name) {
				return fmt.Errorf("there is no database %q; the databases are %s", name, strings.Join(names, ", "))
			}
			return nil
		}
		if key == "*" || len(g.databases) == 1 || slices.ContainsFunc(g.databases, func(db *database) bool { return db.mayHave(key) }) {
			return nil
		}
		return fmt.Errorf("no database has a table %q", key)
	}
	c := &g.config
	for _, role := range sortedKeys(c.Roles) {
		for _, key := range sortedKeys(c.Roles[role]) {
			if err := exists(key); err != nil {
				return c.ErrorAt(err, "roles", role, key)
			}
		}
	}
	for _, key := range sortedKeys(c.Tables) {
		if err := exists(key); err != nil {
			return c.ErrorAt(err, "tables", key)
		}
	}
	for _, name := range sortedKeys(c.Metrics) {
		if err := exists(c.Metrics[name].Table); err != nil {
			return c.ErrorAt(err, "metrics", name, "table")
		}
	}
	return nil
}

func (db *database) mayHave(table string) bool {
	s := db.schema.Load()
	if s == nil || s.policy.Full.Has(table) {
		return true
	}
	_, err := s.policy.Full.Lookup(table)
	return err == nil
}
