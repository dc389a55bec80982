package action

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
)

// How much of each longer thing a model is shown.
const (
	commentBytes = 200
	valueBytes   = 80
	enumLabels   = 30
)

// label is a name in plain words: "Order items" for order_items and for OrderItems.
func label(name string) string {
	plain := []rune(strings.Join(catalog.Words(name), " "))
	if len(plain) == 0 {
		return "Unnamed"
	}
	plain[0] = unicode.ToUpper(plain[0])
	return catalog.Cut(string(plain), 100)
}

// codeWord matches what can only be an identifier: snake_case and camelCase.
var codeWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL\pN]*(?:_|\p{Ll}\p{Lu})[\pL\pN_]*`) })

// Plain puts labels in place of the identifiers of these tables, in an operator's comment or note.
func (h *Handles) Plain(text string) string {
	return codeWord().ReplaceAllStringFunc(text, func(name string) string {
		for _, r := range h.relations.of {
			if _, isType := r.View.Type(name); isType || r.View.Has(name) || r.column(name) != nil || r.metric(name) != nil {
				return label(name)
			}
		}
		return name
	})
}

// Size is about how many bytes NewTables spends on a table.
func Size(t *catalog.Table) int {
	size := 10 + len(t.Name) + min(len(t.Comment), commentBytes)
	for _, c := range t.Columns {
		size += 22 + len(c.Name) + min(len(c.Comment), commentBytes)
		if c.Type.Def != nil {
			size += 16 * min(len(c.Type.Def.Labels), enumLabels)
		}
	}
	return size
}

// NewTables describes the tables that were issued since it was last called, and issues their enum labels.
func (h *Handles) NewTables() string {
	var b strings.Builder
	allListed := h.listed == len(h.values.handles)
	for _, handle := range h.relations.handles[h.described:] {
		r := h.relations.of[handle]
		fmt.Fprintf(&b, "%s %s%s\n", handle, label(r.Name), h.comment(r.Comment))
		for _, c := range r.columns {
			fmt.Fprintf(&b, " %s %s (%s)%s\n", c.handle, label(c.Name), strings.Join(h.facts(c), ", "), h.comment(c.Comment))
		}
		for _, m := range r.metrics {
			fmt.Fprintf(&b, " %s %s (metric)%s\n", m.handle, label(m.Name), h.comment(m.Description))
		}
		// An older table's key to this one could not be told before.
		for _, link := range r.Relations {
			if from := h.relation(r.Database, link.To.Schema, link.To.Name); from != nil && link.Many && slices.Index(h.relations.handles, from.handle) < h.described {
				fmt.Fprintf(&b, " %s joins %s %s\n", r.column(link.From[0]).handle, from.handle, from.column(link.On[0]).handle)
			}
		}
	}
	h.described = len(h.relations.handles)
	if allListed {
		h.listed = len(h.values.handles)
	}
	return b.String()
}

func (h *Handles) comment(text string) string {
	if text == "" {
		return ""
	}
	return ": " + catalog.Shorten(h.Plain(text), commentBytes)
}

func (h *Handles) facts(c *column) []string {
	r := c.of
	facts := []string{c.Type.Public()}
	if slices.Contains(r.PrimaryKey, c.Name) {
		facts = append(facts, "key")
	}
	for _, fk := range r.ForeignKeys {
		if i, to := slices.Index(fk.Columns, c.Name), h.relation(r.Database, fk.Schema, fk.Table); i >= 0 && to != nil {
			facts = append(facts, "joins "+to.handle+" "+to.column(fk.References[i]).handle)
		}
	}
	if currency := r.column(c.Currency); currency != nil {
		facts = append(facts, "money in the currency "+currency.handle)
	}
	if c.Masked {
		facts = append(facts, "masked")
	}
	if def := c.Type.Def; def != nil {
		for _, text := range def.Labels[:min(len(def.Labels), enumLabels)] {
			facts = append(facts, h.show(Value{Type: Text, Text: text}, valueBytes))
		}
	}
	return facts
}

// show issues a value and gives it with its handle.
func (h *Handles) show(v Value, limit int) string { return h.Value(v) + " " + v.shown(limit) }

// List issues values and lists them in a line, with any others that the model has not been told of.
func (h *Handles) List(values []Value) string {
	var parts, seen []string
	add := func(v Value) {
		handle := h.Value(v)
		if slices.Contains(seen, handle) {
			return
		}
		part := handle + " " + v.shown(valueBytes)
		if v.Note != "" {
			part += " (" + v.Note + ")"
		}
		parts, seen = append(parts, part), append(seen, handle)
	}
	for _, v := range values {
		add(v)
	}
	for _, handle := range h.values.handles[h.listed:] {
		add(h.values.of[handle])
	}
	h.listed = len(h.values.handles)
	if parts == nil {
		return ""
	}
	return "Values: " + strings.Join(parts, ", ") + "\n"
}

// Reword gives an error of a query in this database with handles in place of real names.
func (h *Handles) Reword(database string, err *core.Error) *core.Error {
	out := err.Reword(func(ref core.Ref) string {
		if ref.Label != "" {
			return h.show(Value{Type: Text, Text: ref.Label}, valueBytes)
		}
		if ref.Table == "" {
			return ref.String() // a name that the action itself gave
		}
		for _, r := range h.relations.of {
			if r.Database != database || r.Label != ref.Table {
				continue
			}
			if c := r.column(ref.Column); c != nil {
				return c.handle
			} else if ref.Column == "" {
				return r.handle
			}
		}
		return "something that has no handle yet"
	})
	out.Message, out.Hint = h.Plain(out.Message), h.Plain(out.Hint)
	return out
}
