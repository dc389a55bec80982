package action

import (
	"maps"
	"regexp"
	"slices"

	"github.com/weir/weir/internal/core"
)

// Meaning is what one handle stands for, in real names. It is for programs, never for the model.
type Meaning struct {
	Database string `json:"database,omitempty"` // of a table
	Table    string `json:"table,omitempty"`
	Of       string `json:"of,omitempty"` // the handle of a column's or a metric's table
	Column   string `json:"column,omitempty"`
	Metric   string `json:"metric,omitempty"`

	Type  ValueType `json:"type,omitempty"`
	Value *string   `json:"value,omitempty"`
}

// Meanings lists every handle.
func (h *Handles) Meanings() map[string]Meaning {
	all := map[string]Meaning{}
	for handle, r := range h.relations.of {
		all[handle] = Meaning{Database: r.Database, Table: r.Label}
	}
	for handle, c := range h.columns.of {
		all[handle] = Meaning{Of: c.of.handle, Column: c.Name}
	}
	for handle, m := range h.metrics.of {
		all[handle] = Meaning{Of: m.of.handle, Metric: m.Name}
	}
	for handle, v := range h.values.of {
		all[handle] = Meaning{Type: v.Type, Value: &v.Text}
	}
	return all
}

const maxHandles = 20_000

var handleText = regexp.MustCompile(`^[rcmv][1-9]\d{0,5}$`)

// Rebind issues stored handles again, for a caller whose tables find finds. A handle
// for what that caller cannot see is left out, and so is refused like any that was never issued.
func Rebind(meanings map[string]Meaning, find func(database, table string) (Table, bool)) (*Handles, error) {
	if len(meanings) > maxHandles {
		return nil, core.Errorf(core.TooLarge, "there are more than %d handles", maxHandles)
	}
	h := New()
	// Backwards, tables (r) come before their metrics (m) and columns (c).
	for _, handle := range slices.Backward(slices.Sorted(maps.Keys(meanings))) {
		if !handleText.MatchString(handle) {
			return nil, core.Errorf(core.InvalidRequest, "%.40q is not a handle", handle).Hintf("handles look like r1, c1, m1 and v1")
		}
		m := meanings[handle]
		r := h.relations.of[m.Of]
		switch {
		case handle[0] == 'v':
			if m.Value == nil || !(Value{Type: m.Type, Text: *m.Value}).valid() {
				return nil, core.Errorf(core.InvalidRequest, "%s needs a type, and a value of that type", handle)
			}
			v := Value{Type: m.Type, Text: *m.Value}
			h.values.put(handle, v)
			h.byValue[v] = handle
		case handle[0] == 'r':
			if t, ok := find(m.Database, m.Table); ok {
				h.relations.put(handle, &relation{handle: handle, Table: t})
			}
		case r == nil:
		case handle[0] == 'c' && r.Column(m.Column) != nil:
			h.putColumn(handle, r, r.Column(m.Column))
		case handle[0] == 'm':
			if found, err := r.View.Metric(m.Metric); err == nil && found.Table == r.Table.Table {
				h.putMetric(handle, r, found)
			}
		}
	}
	return h, nil
}
