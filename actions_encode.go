package weir

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/weir/weir/internal/action"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/sqlquery"
)

// Handle is what a handle stands for, in real names.
type Handle = action.Meaning

// EncodedAction is a query in the action language, with the handles that it uses.
type EncodedAction struct {
	Handles map[string]Handle `json:"handles"`
	// Schema and Grammar describe the actions over these handles. RunAction does not read them.
	Schema  json.RawMessage `json:"schema"`
	Grammar string          `json:"-"`
	Action  json.RawMessage `json:"action"`
}

// EncodeAction turns a request's SQL into an action. What the language cannot express is Unsupported.
func (g *Gateway) EncodeAction(ctx context.Context, caller Caller, request Request) (_ *EncodedAction, err error) {
	defer settle(&err)
	h := action.New()
	encoded, err := g.encode(ctx, caller, h, request)
	if err != nil {
		return nil, err
	}
	return &EncodedAction{Handles: h.Meanings(), Schema: h.Schema(action.Kinds...), Grammar: h.Grammar(action.Kinds...), Action: encoded}, nil
}

func (g *Gateway) encode(ctx context.Context, caller Caller, h *action.Handles, request Request) (json.RawMessage, error) {
	// Compiling first refuses the SQL for the same reasons, and in the same words, as Query would.
	sc, _, err := g.prepare(ctx, caller, request.job())
	if err != nil {
		return nil, err
	}
	if request.SQL == "" || request.Inline != nil {
		return nil, core.Errorf(core.Unsupported, "only SQL over the database's own tables can be turned into an action")
	}
	tree, err := sqlquery.Read(request.SQL)
	if err != nil {
		return nil, err
	}
	encoded, err := h.Encode(sc.db.name, sc.view.Env(sc.db.engine.Dialect().Name, request.Params), tree)
	if err != nil {
		return nil, core.AsError(err).Locate(request.SQL)
	}
	return encoded, nil
}

// RunAction runs a warehouse_query. Its handles are bound again against the caller's view,
// so they grant nothing: one for what this caller cannot see counts as never issued.
func (g *Gateway) RunAction(ctx context.Context, caller Caller, encoded EncodedAction) (_ *Result, err error) {
	defer settle(&err)
	scopes, _, err := g.scopes(ctx, caller)
	if err != nil {
		return nil, err
	}
	h, err := action.Rebind(encoded.Handles, func(database, name string) (action.Table, bool) {
		// With one database its name does not count: --db and a configuration may call it differently.
		i := slices.IndexFunc(scopes, func(sc scope) bool { return sc.db.name == database || len(g.databases) == 1 })
		if i < 0 {
			return action.Table{}, false
		}
		t, missing := scopes[i].view.Lookup(name)
		return action.Table{Database: scopes[i].db.name, View: scopes[i].view.View.View, Table: t}, missing == nil
	})
	if err != nil {
		return nil, err
	}
	a, err := h.Read(encoded.Action)
	if err != nil {
		return nil, err
	}
	if a.Kind != action.Query {
		return nil, core.Errorf(core.InvalidRequest, "only a warehouse_query can run outside a question")
	}
	result, err := g.collect(ctx, caller, actionJob(a))
	if err != nil {
		return nil, h.Reword(a.Database, core.AsError(err))
	}
	for i, warning := range result.Warnings {
		result.Warnings[i] = *h.Reword(a.Database, &warning)
	}
	return result, nil
}
