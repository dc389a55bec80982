package weir

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
)

// The bounds of the discovery tools' replies.
const (
	findBytes     = 8_000
	findNoteBytes = 4_000
	findMatches   = 15 // on one page of a search
	describeBytes = 24_000
	describeCount = 100
)

// found is a table and where it was found.
type found struct {
	scope *scope
	catalog.Match
}

// ranked yields the tables that match text, best first. With no text it yields all, in order.
func ranked(scopes []scope, text string) iter.Seq[found] {
	return func(yield func(found) bool) {
		if strings.TrimSpace(text) == "" {
			for i := range scopes {
				for _, t := range scopes[i].view.Tables {
					if !yield(found{&scopes[i], catalog.Match{Table: t}}) {
						return
					}
				}
			}
			return
		}
		var all []found
		for i := range scopes {
			matches := scopes[i].view.index().Search(text)
			all = slices.Grow(all, len(matches))
			for _, m := range matches {
				all = append(all, found{&scopes[i], m})
			}
		}
		if len(scopes) > 1 {
			slices.SortStableFunc(all, func(a, b found) int { return cmp.Compare(b.Score, a.Score) })
		}
		slices.Values(all)(yield)
	}
}

func countTables(scopes []scope) (n int) {
	for _, sc := range scopes {
		n += len(sc.view.Tables)
	}
	return n
}

func defineFindTables(*Gateway, grant) (Tool, bool) {
	return Tool{
		Description: `Find the tables that you can read, best match first. Start here, then call describe_tables.`,
		Schema: json.RawMessage(`{"type":"object","properties":{` +
			`"text":{"type":"string","description":"Words about the data you need; empty lists all"},` +
			`"cursor":{"type":"string","description":"The next_cursor of the previous page"}}}`),
	}, true
}

func (g *Gateway) findTables(ctx context.Context, caller Caller, args json.RawMessage) ([]byte, error) {
	var a struct {
		Text   string `json:"text"`
		Cursor string `json:"cursor"`
	}
	if err := readArguments(args, &a, `{"text":"orders by region"}`); err != nil {
		return nil, err
	}
	skip, err := strconv.Atoi(cmp.Or(a.Cursor, "0"))
	if err != nil || skip < 0 {
		return nil, core.Errorf(core.InvalidRequest, "that is not a cursor").Hintf("pass next_cursor as it came, with the same text, or leave it out")
	}
	scopes, down, err := g.scopes(ctx, caller)
	if err != nil {
		return nil, err
	}
	type entry struct {
		Database    string   `json:"database,omitempty"`
		Name        string   `json:"name"`
		Description string   `json:"description,omitempty"`
		Columns     string   `json:"columns"`
		Metrics     []string `json:"metrics,omitempty"`
	}
	var page struct {
		Tables      []jsontext.Value `json:"tables"`
		NextCursor  string           `json:"next_cursor,omitempty"`
		Hint        string           `json:"hint,omitempty"`
		Unavailable []string         `json:"unavailable_databases,omitempty"`
		Notes       string           `json:"notes,omitempty"`
	}
	page.Unavailable = down
	seen, size, searching := 0, 0, strings.TrimSpace(a.Text) != ""
	for f := range ranked(scopes, a.Text) {
		if seen++; seen <= skip {
			continue
		}
		e := entry{Name: f.Table.Label, Description: catalog.Shorten(f.Table.Comment, 200), Columns: f.Table.ColumnList(300)}
		if len(scopes)+len(down) > 1 {
			e.Database = f.scope.db.name
		}
		for _, m := range f.scope.view.MetricsOf(f.Table) {
			e.Metrics = append(e.Metrics, m.Name)
		}
		text, err := jsonv2.Marshal(e, jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return nil, err
		}
		if size += len(text) + 1; page.Tables != nil && size > findBytes || searching && len(page.Tables) == findMatches {
			page.NextCursor = strconv.Itoa(seen - 1)
			break
		}
		page.Tables = append(page.Tables, text)
	}
	if seen == 0 && searching {
		page.Hint = fmt.Sprintf("nothing matches; try other words, or empty text to list all %d tables", countTables(scopes))
	}
	if skip == 0 {
		page.Notes = catalog.Cut(strings.TrimSpace(g.Notes(caller)+"\n\n"+g.APIDocs(caller)), findNoteBytes)
	}
	return jsonv2.Marshal(page, jsontext.AllowInvalidUTF8(true))
}

func defineDescribeTables(*Gateway, grant) (Tool, bool) {
	return Tool{
		Description: `Get the columns, types, enum labels, keys, relations and metrics of some tables.`,
		Schema: json.RawMessage(`{"type":"object","properties":{` +
			`"tables":{"type":"array","items":{"type":"string"},"description":"Names from find_tables"}},"required":["tables"]}`),
	}, true
}

func (g *Gateway) describeTables(ctx context.Context, caller Caller, args json.RawMessage) ([]byte, error) {
	const usage = `{"tables":["orders","customers"]}`
	var a struct {
		Tables []string `json:"tables"`
	}
	if err := readArguments(args, &a, usage); err != nil {
		return nil, err
	}
	if len(a.Tables) == 0 || len(a.Tables) > describeCount || slices.ContainsFunc(a.Tables, func(name string) bool { return len(name) > 1000 }) {
		return nil, core.Errorf(core.InvalidRequest, "name between 1 and %d tables", describeCount).Hintf("write %s", usage)
	}
	scopes, down, err := g.scopes(ctx, caller)
	if err != nil {
		return nil, err
	}
	w := schemaWriter{budget: describeBytes, several: len(scopes)+len(down) > 1}
	var missing []*Error
	var left []string
	for _, name := range a.Tables {
		matches, err := lookup(scopes, name)
		if err != nil {
			missing = append(missing, err)
		}
		for _, f := range matches {
			if !w.add(f) {
				left = append(left, w.name(f))
			}
		}
	}
	if len(missing) == len(a.Tables) {
		return nil, missing[0]
	}
	for _, err := range missing[:min(len(missing), 10)] {
		w.text = fmt.Appendf(w.text, "-- %s\n", catalog.Shorten(err.Error(), 200))
	}
	if left != nil {
		w.text = fmt.Appendf(w.text, "-- No room for these; ask again: %s\n", catalog.Cut(strings.Join(left, ", "), 2000))
	}
	return w.text, nil
}

// lookup finds "orders", "sales.orders" or "shop/orders" in each database that has it.
func lookup(scopes []scope, name string) ([]found, *Error) {
	var matches []found
	var first *Error
	for i, sc := range scopes {
		table := strings.TrimPrefix(name, sc.db.name+"/")
		t, err := sc.view.Lookup(table)
		if err != nil && strings.Contains(table, `"`) {
			t, err = sc.view.Lookup(strings.ReplaceAll(table, `"`, ""))
		}
		if err == nil {
			matches = append(matches, found{&scopes[i], catalog.Match{Table: t}})
		}
		first = cmp.Or(first, err)
	}
	if matches == nil {
		return nil, cmp.Or(first, core.Errorf(core.UnknownTable, "there are no tables"))
	}
	return matches, nil
}

// schemaWriter describes tables until its budget is spent.
type schemaWriter struct {
	text    []byte
	budget  int
	several bool // databases
	written map[*catalog.Table]bool
}

func (w *schemaWriter) name(f found) string {
	if w.several {
		return f.scope.db.name + "/" + f.Table.Label
	}
	return f.Table.Label
}

// add describes a table once, and reports whether it had room. The first table is shortened to fit.
func (w *schemaWriter) add(f found) bool {
	if w.written[f.Table] {
		return true
	}
	text := ""
	if w.several {
		text = "-- database: " + f.scope.db.name + "\n"
	}
	text += f.scope.view.Describe(f.Table, w.budget-len(text)-1) + "\n"
	if len(w.text)+len(text) > w.budget {
		return false
	}
	if w.written == nil {
		w.written = map[*catalog.Table]bool{}
	}
	w.text, w.written[f.Table] = append(w.text, text...), true
	return true
}

// SchemaCut is in the text of a Schema that leaves tables out, and so depends on its question.
const SchemaCut = "more tables are not shown; use find_tables and describe_tables."

// Schema describes the caller's tables for a prompt, in at most budget bytes (24,000 if it is 0).
// If they all fit, the text is the same for every question, so a provider can cache it.
// Otherwise it has those that best match the question, and ends by saying how many are left out.
func (g *Gateway) Schema(ctx context.Context, caller Caller, question string, budget int) (_ string, err error) {
	defer settle(&err)
	scopes, down, err := g.scopes(ctx, caller)
	if err != nil {
		return "", err
	}
	if budget <= 0 {
		budget = describeBytes
	}
	tail := ""
	if down != nil {
		tail = "-- Databases that cannot be reached now: " + strings.Join(down, ", ") + "\n"
	}
	several, total := len(scopes)+len(down) > 1, countTables(scopes)
	w := schemaWriter{budget: budget - len(tail), several: several}
	for f := range ranked(scopes, "") {
		if !w.add(f) {
			break
		}
	}
	if len(w.written) == total {
		return string(w.text) + tail, nil
	}

	const more = "-- %d " + SchemaCut + "\n"
	w = schemaWriter{budget: budget - len(tail) - len(more) - 8, several: several}
	misses := 0 // a few wide tables should not keep out the narrow ones after them
	for _, text := range []string{question, ""} {
		for f := range ranked(scopes, text) {
			if !w.add(f) {
				if misses++; misses > 10 {
					break
				}
			}
		}
	}
	return catalog.Cut(string(w.text)+fmt.Sprintf(more, total-len(w.written))+tail, budget), nil
}
