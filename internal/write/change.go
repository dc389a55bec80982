package write

import (
	"maps"
	"slices"
	"strings"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
)

// change is an update or a delete.
func (w *write) change() {
	table, shown := w.rights.Table, len(w.seen.Columns)
	var targets []row // their keys, and the rest of any foreign key that is set
	var dependents []dependent
	w.queue(w.target, func(o engine.Outcome) {
		if len(o.Rows) > w.MaxRows {
			panic(w.tooMany())
		}
		for _, cells := range o.Rows {
			targets, w.report.Before = append(targets, rowOf(table, w.carried(), cells[shown:])), append(w.report.Before, cells[:shown])
		}
	})
	if w.Op == Delete || slices.ContainsFunc(referenced(table), w.sets) {
		w.dependents(table, &dependents)
	}
	w.flush()
	w.report.Affected = len(targets)
	if targets == nil {
		if w.decide() {
			w.keepReceipt()
		}
		return
	}
	keys := w.keysOf(targets)
	var cascaded []string
	if w.Op == Delete {
		cascaded = w.cascade(keys, dependents)
	} else {
		w.checkUpdate(targets, keys, dependents)
	}
	if !w.decide(w.values, targets, w.report.Before, cascaded) {
		return
	}
	w.keepReceipt()
	w.queue(w.note(w.updateOrDelete(keys)), func(o engine.Outcome) {
		// A cascade within the table may reach a row before the statement does, and it then goes uncounted.
		overtaken := w.Op == Delete && slices.ContainsFunc(dependents, func(d dependent) bool { return d.OnDelete == "cascade" })
		if o.Affected != len(keys) && (!overtaken || o.Affected == 0 || o.Affected > len(keys)) {
			panic(unexpectedCount())
		}
	})
	if w.Op == Update {
		w.readBack(keys)
	}
}

// referenced are the columns that a foreign key may point at: keys and, as MySQL allows, any that one is known to.
func referenced(t *catalog.Table) []string {
	columns := slices.Concat(t.Keys()...)
	for _, r := range t.Relations {
		if r.Many {
			columns = append(columns, r.From...)
		}
	}
	return columns
}

func unexpectedCount() *core.Error {
	return core.Errorf(core.DataError, "the database would not change exactly the chosen rows, so nothing was written").
		Hintf("a trigger or a row policy may be in the way, or the table's declared key may not be unique")
}

func (w *write) sets(column string) bool {
	_, ok := w.values[0][column]
	return ok
}

// carried are the columns that the selection of targets gives after the visible ones, with their true values.
func (w *write) carried() []string {
	columns := slices.Clone(w.key)
	for _, fk := range w.rights.Table.ForeignKeys {
		if w.Op == Update && slices.ContainsFunc(fk.Columns, w.sets) {
			columns = append(columns, fk.Columns...)
		}
	}
	return columns
}

func (w *write) keysOf(targets []row) []row {
	keys, distinct := make([]row, len(targets)), map[string]bool{}
	for i, target := range targets {
		keys[i] = target.only(w.key)
		if distinct[keys[i].id(w.key)] = true; len(distinct) <= i || keys[i].hasNull() {
			panic(core.Errorf(core.Unsupported, "the filter finds a row twice, or a row that its key does not tell from others"))
		}
	}
	return keys
}

func (r row) only(columns []string) row {
	part := make(row, len(columns))
	for _, name := range columns {
		part[name] = r[name]
	}
	return part
}

func (r row) id(columns []string) string {
	texts := make([]string, len(columns))
	for i, name := range columns {
		texts[i] = r[name].text
	}
	return strings.Join(texts, "\x00")
}

func (r row) hasNull() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(r)), func(v value) bool { return v.null })
}

func (w *write) checkUpdate(targets, keys []row, dependents []dependent) {
	set := w.values[0]
	for _, name := range set.columns() {
		if followed(dependents, name) {
			panic(core.Errorf(core.Forbidden, "%s cannot be set: other rows would change with it", w.ref(name)))
		}
	}
	checked := map[string]bool{}
	for _, target := range targets {
		known := maps.Clone(target)
		maps.Copy(known, set)
		w.checkParents(set, known, checked)
	}
	w.predictChanged(keys, set)
	if w.commit {
		return
	}
	w.cells(set, func(cells map[string]any) {
		for _, before := range w.report.Before {
			after := slices.Clone(before)
			for name, cell := range cells {
				after[w.seen.ColumnIndex(name)] = cell
			}
			w.report.After = append(w.report.After, after)
		}
	})
}
