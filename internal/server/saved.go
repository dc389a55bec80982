package server

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/store"
)

// params keeps each value as it was written, so that no number is rounded.
type params map[string]json.RawMessage

// arguments are the query tool's.
type arguments struct {
	SQL      string          `json:"sql,omitempty"`
	Query    json.RawMessage `json:"query,omitempty"`
	Database string          `json:"database,omitempty"`
	Params   params          `json:"params,omitempty"`
}

func (a arguments) text() []byte {
	text, _ := json.Marshal(a) // each part was read from JSON
	return text
}

// with replaces the defaults of some parameters.
func (a arguments) with(values params) (arguments, error) {
	a.Params = maps.Clone(a.Params)
	for name, value := range values {
		if _, ok := a.Params[name]; !ok {
			return a, core.Errorf(core.InvalidRequest, "the saved query has no parameter %.80q", name).Hintf("its parameters are %q", slices.Sorted(maps.Keys(a.Params)))
		}
		a.Params[name] = value
	}
	return a, nil
}

// savedQuery is the body of a PUT.
type savedQuery struct {
	arguments
	Description string   `json:"description,omitempty"`
	Chart       *chart   `json:"chart,omitempty"`
	Share       []string `json:"share,omitempty"`
}

// storedQuery is a stored format. Only CheckSaved reads Author: a run is always the viewer's.
type storedQuery struct {
	savedQuery
	Author weir.Caller `json:"author"`
}

type chart struct {
	Type   string   `json:"type"`
	Title  string   `json:"title,omitempty"`
	X      string   `json:"x"`
	Y      []string `json:"y"`
	Series string   `json:"series,omitempty"`
}

func (ch *chart) check(columns []weir.Column) error {
	if ch == nil {
		return nil
	}
	if !slices.Contains([]string{"bar", "line", "area", "pie", "scatter"}, ch.Type) || len(ch.Y) == 0 {
		return core.Errorf(core.InvalidRequest, "a chart has a type (bar, line, area, pie or scatter), an x column and a list of y columns")
	}
	names := append([]string{ch.X}, ch.Y...)
	if ch.Series != "" {
		names = append(names, ch.Series)
	}
	for _, name := range names {
		if !slices.ContainsFunc(columns, func(c weir.Column) bool { return c.Name == name }) {
			return core.Errorf(core.UnknownColumn, "the chart draws %.80q, which is not a column of the result", name)
		}
	}
	return nil
}

// itemReply is what saved queries and dashboards have in common.
type itemReply struct {
	Name    string    `json:"name"`
	Owner   string    `json:"owner"`
	Mine    bool      `json:"mine"`
	Updated time.Time `json:"updated_at"`
}

func (c *call) itemReply(item *store.Item) itemReply {
	return itemReply{item.Name, item.Owner, item.Owner == c.caller.ID, item.Updated}
}

type savedReply struct {
	itemReply
	savedQuery
	Columns []weir.Column `json:"columns,omitempty"`
	Error   *core.Error   `json:"error,omitempty"`
}

const maxName = 120 // characters

// put stores body under the path's name, shared with these roles.
func (s *Server) put(c *call, kind store.Kind, body any, share []string) (_ itemReply, err error) {
	item := &store.Item{Kind: kind, Owner: c.caller.ID, Name: c.r.PathValue("name")}
	if strings.TrimSpace(item.Name) == "" || utf8.RuneCountInString(item.Name) > maxName {
		return itemReply{}, core.Errorf(core.InvalidRequest, "a name has 1 to %d characters", maxName)
	}
	for _, role := range share {
		if _, ok := c.site.config.Roles[role]; !ok {
			return itemReply{}, core.Errorf(core.InvalidRequest, "there is no role %.80q to share with", role)
		}
	}
	if item.Body, err = json.Marshal(body); err != nil {
		return itemReply{}, err
	}
	if len(item.Body) > maxItem {
		return itemReply{}, core.Errorf(core.TooLarge, "a %s takes at most %d bytes", kind, maxItem)
	}
	err = s.Store.Put(c.r.Context(), item, slices.Compact(slices.Sorted(slices.Values(share))))
	return c.itemReply(item), err
}

const maxItem = 128 << 10

// get reads into body the item that the path and the owner parameter name.
func (s *Server) get(c *call, kind store.Kind, body any) (itemReply, error) {
	owner, err := c.param("owner")
	if err != nil {
		return itemReply{}, err
	}
	item, err := s.Store.Item(c.r.Context(), kind, c.caller, owner, c.r.PathValue("name"))
	if err != nil {
		return itemReply{}, err
	}
	return c.itemReply(item), json.Unmarshal(item.Body, body)
}

func (s *Server) deleteItem(kind store.Kind) func(*call) error {
	return func(c *call) error {
		return c.done(s.Store.Delete(c.r.Context(), kind, c.caller.ID, c.r.PathValue("name")))
	}
}

func (s *Server) putSaved(c *call) (err error) {
	var reply savedReply
	if err := c.read(&reply.savedQuery); err != nil {
		return err
	}
	if reply.Columns, err = reply.check(c.r.Context(), c.site.Gateway, c.caller); err != nil {
		return err
	}
	if reply.itemReply, err = s.put(c, store.SavedQuery, storedQuery{reply.savedQuery, c.caller}, reply.Share); err != nil {
		return err
	}
	return c.reply(http.StatusOK, reply)
}

// check compiles the query for a caller, and gives its columns.
func (q savedQuery) check(ctx context.Context, gateway *weir.Gateway, caller weir.Caller) ([]weir.Column, error) {
	compiled, err := compile(ctx, gateway, caller, q.text())
	if err != nil {
		return nil, err
	}
	return compiled.Columns, q.Chart.check(compiled.Columns)
}

func (s *Server) getSaved(c *call) (err error) {
	var reply savedReply
	if reply.itemReply, err = s.get(c, store.SavedQuery, &reply.savedQuery); err != nil {
		return err
	}
	if reply.Columns, err = reply.check(c.r.Context(), c.site.Gateway, c.caller); err != nil {
		reply.Error = core.AsError(err)
	}
	return c.reply(http.StatusOK, reply)
}

func (s *Server) listSaved(c *call) error {
	items, err := s.Store.Items(c.r.Context(), store.SavedQuery, c.caller)
	if err != nil {
		return err
	}
	replies := make([]savedReply, len(items))
	for i, item := range items {
		replies[i].itemReply = c.itemReply(item)
		if err := json.Unmarshal(item.Body, &replies[i].savedQuery); err != nil {
			return err
		}
	}
	return c.reply(http.StatusOK, map[string]any{"saved": replies})
}

func (s *Server) runSaved(c *call) error {
	var body struct {
		Params params `json:"params"`
	}
	if err := c.read(&body); err != nil {
		return err
	}
	var saved savedQuery
	if _, err := s.get(c, store.SavedQuery, &saved); err != nil {
		return err
	}
	args, err := saved.with(body.Params)
	if err != nil {
		return err
	}
	return s.sendRows(c, args.text())
}

// Broken is a saved query that does not compile for a role that it is meant for.
type Broken struct {
	Owner string      `json:"owner"`
	Name  string      `json:"name"`
	Role  string      `json:"role"`
	Err   *core.Error `json:"error"`
}

// CheckSaved compiles every saved query for its author, as they were when they
// saved it, and for each role that it is shared with. It also says how many there are.
func CheckSaved(ctx context.Context, state *store.Store, gateway *weir.Gateway) (broken []Broken, count int, err error) {
	items, err := state.AllItems(ctx, store.SavedQuery)
	for _, item := range items {
		var q storedQuery
		if err := decodeExactly(item.Body, &q); err != nil {
			return nil, 0, err
		}
		for _, role := range slices.Compact(slices.Sorted(slices.Values(append(q.Share, q.Author.Role)))) {
			caller := q.Author
			caller.Role = role
			_, err := q.check(ctx, gateway, caller)
			// Another role's rules may need attributes that the author lacks.
			if err != nil && (role == q.Author.Role || core.AsError(err).Code != core.Forbidden) {
				broken = append(broken, Broken{item.Owner, item.Name, role, core.AsError(err)})
			}
		}
	}
	return broken, len(items), err
}
