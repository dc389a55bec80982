// Package action is the third reader: a small JSON language in which every
// table, column and value is a handle that was issued for one question.
//
// language.go describes it once. Its JSON Schema, its GBNF and its checker come
// from that description; read.go builds the syntax tree, and encode.go goes the other way.
package action

import (
	"maps"
	"slices"
	"strconv"

	"github.com/weir/weir/internal/catalog"
)

// Table is a table of the caller's view.
type Table struct {
	Database string
	View     *catalog.View
	*catalog.Table
}

type relation struct {
	handle string
	Table
	columns []*column
	metrics []*metric
}

type column struct {
	handle string
	of     *relation
	*catalog.Column
}

type metric struct {
	handle string
	of     *relation
	*catalog.Metric
}

// register holds one kind of handle, in the order of issue.
type register[T any] struct {
	prefix  string
	handles []string
	of      map[string]T
}

// next is an unused handle. Stored ones may have gaps between them.
func (r *register[T]) next() string {
	for n := len(r.handles) + 1; ; n++ {
		handle := r.prefix + strconv.Itoa(n)
		if _, taken := r.of[handle]; !taken {
			return handle
		}
	}
}

func (r *register[T]) put(handle string, item T) {
	if r.of == nil {
		r.of = map[string]T{}
	}
	r.handles, r.of[handle] = append(r.handles, handle), item
}

// Handles are what has been issued for one question of one caller. Only what is
// in that caller's view may be issued. They are not safe for concurrent use.
type Handles struct {
	*tables
	values   register[Value]
	byValue  map[Value]string
	receipts []string
	listed   int // how many values the model has been told of
}

type tables struct {
	relations register[*relation]
	columns   register[*column]
	metrics   register[*metric]
	described int // how many relations the model has been told of
}

// New starts with no handles.
func New() *Handles {
	return &Handles{
		tables: &tables{relations: register[*relation]{prefix: "r"}, columns: register[*column]{prefix: "c"}, metrics: register[*metric]{prefix: "m"}},
		values: register[Value]{prefix: "v"}, byValue: map[Value]string{},
	}
}

// Fork gives handles for a worked example: the same tables, and values of its own from here on.
func (h *Handles) Fork() *Handles {
	fork := *h
	fork.values.handles, fork.values.of = slices.Clone(h.values.handles), maps.Clone(h.values.of)
	fork.byValue = maps.Clone(h.byValue)
	return &fork
}

// Issue gives handles to a table, its columns and its metrics, unless it has them, and returns the table's.
func (h *Handles) Issue(t Table) string { return h.issue(t).handle }

// Has reports whether a table has a handle.
func (h *Handles) Has(t Table) bool { return h.relation(t.Database, t.Schema, t.Name) != nil }

func (h *Handles) issue(t Table) *relation {
	if r := h.relation(t.Database, t.Schema, t.Name); r != nil {
		return r
	}
	r := &relation{handle: h.relations.next(), Table: t}
	h.relations.put(r.handle, r)
	for i := range t.Columns {
		h.putColumn(h.columns.next(), r, &t.Columns[i])
	}
	for _, m := range t.View.MetricsOf(t.Table) {
		h.putMetric(h.metrics.next(), r, m)
	}
	return r
}

func (h *Handles) putColumn(handle string, r *relation, c *catalog.Column) {
	r.columns = append(r.columns, &column{handle, r, c})
	h.columns.put(handle, r.columns[len(r.columns)-1])
}

func (h *Handles) putMetric(handle string, r *relation, m *catalog.Metric) {
	r.metrics = append(r.metrics, &metric{handle, r, m})
	h.metrics.put(handle, r.metrics[len(r.metrics)-1])
}

// relation goes by name, since the view may have been read again since the handle was issued.
func (h *Handles) relation(database, schema, name string) *relation {
	for _, handle := range h.relations.handles {
		if r := h.relations.of[handle]; r.Name == name && r.Schema == schema && r.Database == database {
			return r
		}
	}
	return nil
}

func (r *relation) column(name string) *column {
	if i := slices.IndexFunc(r.columns, func(c *column) bool { return c.Name == name }); i >= 0 {
		return r.columns[i]
	}
	return nil
}

func (r *relation) metric(name string) *metric {
	if i := slices.IndexFunc(r.metrics, func(m *metric) bool { return m.Name == name }); i >= 0 {
		return r.metrics[i]
	}
	return nil
}

// HasTables reports whether a query can be written.
func (h *Handles) HasTables() bool { return len(h.relations.handles) > 0 }

// Receipts are the ids that an answer may cite.
func (h *Handles) Receipts() []string { return h.receipts }
