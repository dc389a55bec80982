package write

import (
	"maps"
	"slices"
	"strconv"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/core"
)

func (w *write) create() {
	w.report.Affected = len(w.values)
	findable := w.canFindNewRows()
	checked := map[string]bool{}
	for _, r := range w.values {
		known := maps.Clone(r)
		for _, c := range w.rights.Table.Columns {
			if _, given := r[c.Name]; !given && !c.HasDefault && !c.Generated && !c.NotNull {
				known[c.Name] = value{null: true}
			}
		}
		w.checkParents(r, known, checked)
		w.predictNew(known, !findable)
	}
	if !w.commit || !findable {
		w.showGiven()
	}
	if !w.decide(w.values) {
		return
	}
	w.keepReceipt()
	if w.traits.AppendOnly {
		w.queue(w.note(w.insert(w.values, nil)), nil)
		return
	}
	var keys []row
	for _, r := range w.values {
		var returning []string
		if findable && w.traits.Returning {
			returning = w.key
		}
		w.queue(w.note(w.insert([]row{r}, returning)), func(o engine.Outcome) {
			if o.Affected != 1 {
				panic(unexpectedCount())
			}
			keys = append(keys, w.newKey(r, o))
		})
	}
	if w.flush(); findable {
		w.readBack(keys)
	}
}

// canFindNewRows reports whether each new row can be read back, to be checked as it was stored.
func (w *write) canFindNewRows() bool {
	if w.key == nil || w.traits.AppendOnly {
		return false
	}
	first := w.rights.Table.Column(w.key[0])
	return !slices.ContainsFunc(w.values, func(r row) bool {
		return slices.ContainsFunc(w.key, func(name string) bool {
			v, given := r[name]
			if c := w.rights.Table.Column(name); given || !c.HasDefault && !c.Generated {
				return !given || v.null
			}
			return !w.traits.Returning && (len(w.key) > 1 || !first.Type.IsInteger())
		})
	})
}

func (w *write) newKey(given row, o engine.Outcome) row {
	if o.Rows != nil {
		return rowOf(w.rights.Table, w.key, o.Rows[0])
	}
	key := row{}
	for _, name := range w.key {
		v, ok := given[name]
		if key[name] = v; !ok {
			key[name] = value{text: strconv.FormatInt(o.InsertID, 10)}
		}
	}
	return key
}

// showGiven fills in After from the given values alone.
func (w *write) showGiven() {
	given := row{}
	for _, r := range w.values {
		maps.Copy(given, r)
	}
	w.report.Columns = slices.DeleteFunc(w.report.Columns, func(c core.Column) bool {
		_, ok := given[c.Name]
		return !ok || w.seen.Column(c.Name).Masked
	})
	for _, r := range w.values {
		w.cells(r, func(cells map[string]any) {
			after := make([]any, len(w.report.Columns))
			for i, c := range w.report.Columns {
				after[i] = cells[c.Name]
			}
			w.report.After = append(w.report.After, after)
		})
	}
}
