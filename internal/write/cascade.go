package write

import (
	"slices"
	"strconv"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/bind"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/policy"
	"github.com/weir/weir/internal/syntax"
)

// dependent is a foreign key seen from the table that it references: Schema and Table are the one that holds it.
type dependent catalog.ForeignKey

// dependents asks the database itself, since the catalog may be old or lack a table.
func (w *write) dependents(t *catalog.Table, into *[]dependent) {
	w.queue(w.traits.Dependents(t), func(o engine.Outcome) {
		for i, cells := range o.Rows {
			text := func(i int) string { return core.CellText(cells[i]) }
			if i == 0 || !slices.Equal(cells[:3], o.Rows[i-1][:3]) {
				*into = append(*into, dependent{Schema: text(1), Table: text(2), OnDelete: text(5), OnUpdate: text(6)})
			}
			d := &(*into)[len(*into)-1]
			d.Columns, d.References = append(d.Columns, text(3)), append(d.References, text(4))
		}
	})
}

// followed reports whether other rows change when this column does.
func followed(dependents []dependent, column string) bool {
	return slices.ContainsFunc(dependents, func(d dependent) bool { return d.OnUpdate != "" && policy.Lists(d.References, column) })
}

func cascadeRefused() *core.Error {
	return core.Errorf(core.Forbidden, "the delete would cascade to rows that this caller may not delete or change")
}

// deletion is some rows of one table that are about to go.
type deletion struct {
	table      *catalog.Table
	keys       []row
	dependents []dependent
}

// cascade follows a delete through the foreign keys that act on it. The caller must be allowed
// to do to each row what the database will. It gives the identities of those rows.
func (w *write) cascade(keys []row, dependents []dependent) (reached []string) {
	identify := func(op string, t *catalog.Table, key row) string { return op + " " + t.Label + " " + key.id(keyOf(t)) }
	gone := map[string]bool{}
	for _, key := range keys {
		gone[identify(Delete, w.rights.Table, key)] = true
	}
	for queue := []deletion{{w.rights.Table, keys, dependents}}; len(queue) > 0; queue = queue[1:] {
		for _, d := range queue[0].dependents {
			if d.OnDelete == "" {
				continue
			}
			next, op := deletion{table: w.table(d.Schema, d.Table)}, Update
			if d.OnDelete == "cascade" {
				op = Delete
			}
			if next.table == nil { // Weir cannot read it, so cannot tell what would happen there
				panic(cascadeRefused())
			}
			for _, key := range w.reach(queue[0], d, op, &next) {
				id := identify(op, next.table, key)
				if len(key) > 0 && (gone[id] || gone[identify(Delete, next.table, key)]) {
					continue
				}
				if w.report.Cascades == nil {
					w.report.Cascades = map[string]int{}
				}
				gone[id], next.keys, reached = true, append(next.keys, key), append(reached, id)
				w.report.Cascades[w.labelOf(next.table)]++
			}
			if len(keys)+len(reached) > w.MaxRows {
				panic(w.tooMany())
			}
			if next.keys == nil || next.dependents == nil {
				continue
			}
			if op == Update && slices.ContainsFunc(d.Columns, func(c string) bool { return followed(next.dependents, c) }) || op == Delete && slices.ContainsFunc(next.keys, unfindable) {
				panic(cascadeRefused())
			}
			if op == Delete {
				queue = append(queue, next)
			}
		}
	}
	slices.Sort(reached)
	return reached
}

func unfindable(key row) bool { return len(key) == 0 || key.hasNull() }

func (w *write) labelOf(t *catalog.Table) string {
	if seen, _ := w.View.Find(t.Schema, t.Name); seen != nil {
		return seen.Label
	}
	panic(cascadeRefused())
}

// reach gives the keys of the rows of next.table that refer to the parent's rows, and fills in next's dependents.
func (w *write) reach(parent deletion, d dependent, op string, next *deletion) (keys []row) {
	scan, key := bind.Scan(next.table, 0), keyOf(next.table)
	allowed := plan.NewWord(core.Bool, "false")
	rights := w.View.Rights(next.table)
	if rights != nil && rights.Terms[op] != nil && (op == Delete || !slices.ContainsFunc(d.Columns, func(name string) bool {
		return inScope(rights, Update, name) || policy.Lists(rights.Immutable, name)
	})) {
		rule := plan.AllOf(plan.NewWord(core.Bool, "true"), w.holds(scan, slices.Concat(rights.Terms["read"], rights.Terms[op])))
		allowed = plan.NewCall("is true", rule)
	}
	// Forbidden rows sort first, so that the limit never hides one.
	q := &plan.Query{
		Outputs: []plan.Output{output(allowed)}, From: []*plan.Source{{Rel: scan}}, Where: w.bind(scan, refersTo(parent, d, next.table.Name)),
		OrderBy: []plan.Order{{Output: 0}}, Limit: plan.NewWord(core.Int8, strconv.Itoa(2*w.MaxRows+1)),
	}
	if allowed.Op == plan.Word {
		q.OrderBy = nil
	}
	for _, name := range key {
		q.Outputs = append(q.Outputs, output(column(scan, name)))
	}
	w.queue(w.statement(q), func(o engine.Outcome) {
		for _, cells := range o.Rows {
			if cells[0] != true {
				panic(cascadeRefused())
			}
			keys = append(keys, rowOf(next.table, key, cells[1:]))
		}
	})
	w.dependents(next.table, &next.dependents)
	w.flush()
	return keys
}

// refersTo is true of the rows of the table called child that d ties to the parent's rows.
func refersTo(parent deletion, d dependent, child string) *syntax.Expr {
	alias := "parent of " + child
	q := &syntax.Query{
		From:  []*syntax.Source{{Schema: parent.table.Schema, Name: parent.table.Name, Alias: alias}},
		Where: syntax.New(syntax.And, matching(alias, keyOf(parent.table), parent.keys)),
	}
	// The parent's column stands first, since its collation is the one that a foreign key uses.
	for i, name := range d.Columns {
		q.Where.Args = append(q.Where.Args, syntax.NewCall("=", syntax.NewColumn(alias, d.References[i]), syntax.NewColumn(child, name)))
	}
	return &syntax.Expr{Kind: syntax.Exists, Query: q}
}
