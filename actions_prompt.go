package weir

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/internal/action"
	"github.com/weir/weir/model"
)

const (
	// actionSchemaBytes is for small models, whose contexts are short.
	actionSchemaBytes = 6000
	actionExamples    = 3

	// A search gives handles to this many tables, and looks for values in this many.
	searchTables, lookupTables = 4, 8
	lookupRows                 = 10
	glanceTime                 = 2 * time.Second
)

func (f found) table() action.Table {
	return action.Table{Database: f.scope.db.name, View: f.scope.view.View.View, Table: f.Table}
}

// Actions starts a question in the action language. It issues handles for the
// caller's tables (the best matches, if they are many) and for the question's values.
func (g *Gateway) Actions(ctx context.Context, caller Caller, question string, options ActionOptions) (_ *Actions, err error) {
	defer settle(&err)
	scopes, _, err := g.scopes(ctx, caller)
	if err != nil {
		return nil, err
	}
	s := &Actions{gateway: g, caller: caller, handles: action.New(), receipts: options.Receipts, admit: options.Admit}
	h, topic := s.handles, question+"\n"+options.Earlier
	today := cmp.Or(options.Now, time.Now())
	if len(scopes) > 0 {
		if zone, err := time.LoadLocation(scopes[0].schema.timezone); err == nil {
			today = today.In(zone)
		}
	}

	// What is the same for each question comes first, for the caches.
	h.Constants()
	constants := h.List(nil)
	issued := issueTables(h, scopes, topic, min(g.config.Limits.SchemaBytes, actionSchemaBytes))
	s.request.System = action.Rules() + "\n\n" + constants + "Tables:\n" + h.NewTables()
	if left := countTables(scopes) - len(issued); left > 0 {
		s.request.System += fmt.Sprintf("catalog_search finds %d more tables.\n", left)
	}
	s.request.Context = strings.TrimSpace(h.Plain(options.Notes) + "\nToday is " + today.Format(time.DateOnly) + ".")
	for _, e := range h.Examples() {
		s.teach(ctx, e, today)
	}
	taught := 0
	for _, e := range options.Examples {
		if taught < actionExamples && (e.Roles == nil || slices.Contains(e.Roles, caller.Role)) &&
			s.teach(ctx, action.Example{Question: e.Question, Database: e.Database, SQL: e.SQL}, today) {
			taught++
		}
	}

	glance, cancel := context.WithTimeout(ctx, glanceTime)
	defer cancel()
	stored, _ := s.lookup(glance, closestOf(issued, scopes, topic), topic, false) // catalog_search can still find them
	asked := h.NewTables() + ask(h, topic, question, stored, today)
	if options.Earlier != "" {
		asked = "Earlier:\n" + options.Earlier + "\n" + asked
	}
	s.request.Messages = append(s.request.Messages, model.Message{Role: model.User, Text: asked})
	return s, nil
}

// issueTables gives handles to every table if they all fit the budget, and else to the best matches.
func issueTables(h *action.Handles, scopes []scope, topic string, budget int) (issued []found) {
	for _, text := range []string{"", topic} {
		size := 0
		issued = nil
		for f := range ranked(scopes, text) {
			if size += action.Size(f.Table); size > budget && issued != nil {
				break
			}
			issued = append(issued, f)
		}
		if len(issued) == countTables(scopes) {
			break
		}
	}
	for _, f := range issued {
		h.Issue(f.table())
	}
	return issued
}

// closestOf gives the few of these tables that are worth a look for values.
func closestOf(tables []found, scopes []scope, topic string) (closest []found) {
	if len(tables) <= lookupTables {
		return tables
	}
	for f := range ranked(scopes, topic) {
		if len(closest) < lookupTables && slices.ContainsFunc(tables, func(t found) bool { return t.Table == f.Table }) {
			closest = append(closest, f)
		}
	}
	return closest
}

// ask words a question with its handles.
func ask(h *action.Handles, topic, question string, stored []action.Value, today time.Time) string {
	values := slices.Concat(h.Labels(topic), stored, action.QuestionValues(topic, today))
	return strings.TrimSpace("Question: " + question + "\n" + h.Mentions(question) + h.List(values))
}

// teach adds a worked example, as an earlier question with values of its own, and reports whether it could.
func (s *Actions) teach(ctx context.Context, e action.Example, today time.Time) bool {
	request := Request{SQL: e.SQL, Database: e.Database}
	if _, err := s.gateway.encode(ctx, s.caller, s.handles.Fork(), request); err != nil {
		return false
	}
	// The tables that this trial issued stay, so their enum labels must not be the example's own.
	tables := s.handles.NewTables()
	h := s.handles.Fork()
	asked := tables + ask(h, e.Question, e.Question, nil, today)
	encoded, err := s.gateway.encode(ctx, s.caller, h, request)
	if err != nil {
		return false
	}
	s.request.Messages = append(s.request.Messages,
		model.Message{Role: model.User, Text: strings.TrimSpace(asked + "\n" + h.List(nil))},
		model.Message{Role: model.Assistant, Text: string(encoded)})
	return true
}

// Script gives the action for a query that answers the question, to use in a
// training record. It adds to the next Turn any handle that the action needs and the model lacks.
func (s *Actions) Script(ctx context.Context, request Request) (_ string, err error) {
	defer settle(&err)
	encoded, err := s.gateway.encode(ctx, s.caller, s.handles, request)
	if news := s.handles.NewTables() + s.handles.List(nil); err == nil && news != "" {
		s.Tell(strings.TrimSpace(news))
	}
	return string(encoded), err
}

// search carries out a catalog_search.
func (s *Actions) search(ctx context.Context, text string) (string, error) {
	scopes, _, err := s.gateway.scopes(ctx, s.caller)
	if err != nil {
		return "", err
	}
	var tables []found
	var names []string
	for f := range ranked(scopes, text) {
		if tables, names = append(tables, f), append(names, s.handles.Issue(f.table())); len(tables) == searchTables {
			break
		}
	}
	told := s.handles.NewTables()
	if names != nil {
		told += "Best tables: " + strings.Join(names, ", ") + "\n"
	}
	// A value, such as a person's name, matches no table, so those already issued are searched too.
	for f := range ranked(scopes, "") {
		if len(tables) < lookupTables && s.handles.Has(f.table()) && !slices.ContainsFunc(tables, func(t found) bool { return t.Table == f.Table }) {
			tables = append(tables, f)
		}
	}
	limited, cancel := context.WithTimeout(ctx, s.gateway.config.Limits.Timeout)
	defer cancel()
	stored, whole := s.lookup(limited, tables, text, true)
	told = cmp.Or(told+s.handles.List(append(s.handles.Labels(text), stored...)), "Nothing was found.\n")
	if !whole {
		told += "There may be more values; search with closer words."
	}
	return strings.TrimSpace(told), nil
}

// lookup finds stored values by querying as the caller, so it sees only what the caller may.
func (s *Actions) lookup(ctx context.Context, tables []found, text string, search bool) (values []action.Value, whole bool) {
	whole = true
	for _, f := range tables {
		l := s.handles.Lookup(f.table(), text, search)
		if l == nil || ctx.Err() != nil {
			whole = whole && l == nil
			continue
		}
		result, err := s.run(ctx, Request{SQL: l.SQL, Params: l.Params, Database: f.scope.db.name, MaxRows: lookupRows}.job())
		if whole = whole && err == nil && !result.Truncated; err == nil {
			values = append(values, l.Values(result)...)
		}
	}
	return values, whole
}
