package action

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
)

const (
	lookupColumns = 30
	// glanceRows is how much of a table is looked at unasked. Only catalog_search reads it all.
	glanceRows = 10_000
)

// phrase is text in lower case with a space around each word, so that one phrase can be found in another.
func phrase(text string) string {
	words := strings.Fields(strings.ToLower(text))
	for i, w := range words {
		words[i] = strings.TrimFunc(strings.TrimSuffix(w, "'s"), unicode.IsPunct)
	}
	return " " + strings.Join(words, " ") + " "
}

// Lookup is a query for the stored values of a table that some words mention. Run
// it as the caller, so that the policy applies, and give its result to Values.
type Lookup struct {
	SQL     string
	Params  map[string]any
	columns []*column
}

// Lookup looks for values that stand whole in text. A search also finds those that hold the text.
// It is nil for a table with no text in it.
func (h *Handles) Lookup(t Table, text string, search bool) *Lookup {
	l := &Lookup{Params: map[string]any{"phrase": phrase(text), "text": strings.ToLower(strings.TrimSpace(text))}}
	var names, tests, found []string
	for _, c := range h.issue(t).columns {
		if !c.Type.IsText() || c.Masked || len(l.columns) == lookupColumns {
			continue
		}
		name := nameSQL(c.Name)
		test := fmt.Sprintf("length(%s) BETWEEN 2 AND 200 AND (strpos(param('phrase'), ' ' || lower(%[1]s) || ' ') > 0%s)",
			name, when(search, " OR strpos(lower("+name+"), param('text')) > 0"))
		l.columns, names, tests = append(l.columns, c), append(names, name), append(tests, test)
		found = append(found, fmt.Sprintf("CASE WHEN %s THEN %s END", test, name))
	}
	if l.columns == nil {
		return nil
	}
	from := t.SQL()
	if !search {
		from = fmt.Sprintf("(SELECT %s FROM %s LIMIT %d) t", strings.Join(names, ", "), from, glanceRows)
	}
	l.SQL = fmt.Sprintf("SELECT DISTINCT %s FROM %s WHERE %s", strings.Join(found, ", "), from, strings.Join(tests, " OR "))
	return l
}

// Values are what the lookup found, in an order that does not depend on the database's.
func (l *Lookup) Values(result *core.Result) (values []Value) {
	for _, row := range result.Rows {
		for i, cell := range row {
			if text, ok := cell.(string); ok {
				values = append(values, Value{Type: Text, Text: text, Note: "in " + l.columns[i].handle})
			}
		}
	}
	slices.SortFunc(values, func(a, b Value) int { return strings.Compare(a.Note+a.Text, b.Note+b.Text) })
	return values
}

// Labels are the enum labels that text mentions.
func (h *Handles) Labels(text string) (values []Value) {
	text = phrase(text)
	for _, handle := range h.columns.handles {
		if def := h.columns.of[handle].Type.Def; def != nil {
			for _, name := range def.Labels {
				if strings.Contains(text, phrase(name)) || strings.Contains(text, phrase(label(name))) {
					values = append(values, Value{Type: Text, Text: name, Note: "in " + handle})
				}
			}
		}
	}
	return values
}

// Mentions lists the tables, columns and metrics whose labels stand in text. A small
// model cannot find a handle far up in its prompt, and can copy one from beside the question.
func (h *Handles) Mentions(text string) string {
	singular := func(text string) string {
		return strings.ReplaceAll(" "+strings.Join(catalog.Words(text), " ")+" ", "s ", " ")
	}
	text = singular(text)
	mentions := func(name string) bool { return strings.Contains(text, singular(name)) }
	var named, others []string
	for _, handle := range h.relations.handles {
		r := h.relations.of[handle]
		var parts []string
		for _, c := range r.columns {
			if mentions(c.Name) {
				parts = append(parts, c.handle+" "+label(c.Name))
			}
		}
		for _, m := range r.metrics {
			if mentions(m.Name) {
				parts = append(parts, m.handle+" "+label(m.Name))
			}
		}
		entry := handle + " " + label(r.Name) + clause(" (", strings.Join(parts, ", "), ")")
		if mentions(r.Name) {
			named = append(named, entry)
		} else if parts != nil {
			others = append(others, entry)
		}
	}
	if named == nil {
		named = others
	}
	return clause("Mentioned: ", strings.Join(named[:min(len(named), 6)], ", "), "\n")
}
