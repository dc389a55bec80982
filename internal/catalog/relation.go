package catalog

import (
	"slices"
	"strings"
)

// relate gives each visible foreign key a relation on both of its tables.
func (v *View) relate() {
	type link struct {
		child   *Table
		forward Relation
	}
	var links []link
	for _, t := range v.Tables {
		t.ForeignKeys = slices.DeleteFunc(slices.Clone(t.ForeignKeys), func(fk ForeignKey) bool {
			parent := v.exactly(fk.Schema, fk.Table)
			if parent == nil || !t.shows(fk.Columns) || !parent.shows(fk.References) {
				return true
			}
			forward := t.add(Relation{Name: forwardName(fk), To: parent, From: fk.Columns, On: fk.References})
			links = append(links, link{t, forward})
			return false
		})
	}
	between := map[[2]*Table]int{}
	for _, l := range links {
		between[[2]*Table{l.child, l.forward.To}]++
	}
	for _, l := range links {
		name := l.child.Name
		if between[[2]*Table{l.child, l.forward.To}] > 1 {
			name += "_by_" + l.forward.Name
		}
		l.forward.To.add(Relation{Name: name, To: l.child, From: l.forward.On, On: l.forward.From, Many: !l.child.HasKeyIn(l.forward.From)})
	}
}

func (v *View) exactly(schema, name string) *Table {
	for _, t := range v.byName[strings.ToLower(name)] {
		if t.Schema == schema && t.Name == name {
			return t
		}
	}
	return nil
}

// forwardName is "customer" for customer_id or CustomerId, also in (tenant_id, customer_id).
func forwardName(fk ForeignKey) string {
	if fk.Name != "" {
		return fk.Name
	}
	for i, column := range slices.Backward(fk.Columns) {
		// In a composite key, a column that both tables share is the scope, not the link.
		if len(fk.Columns) > 1 && column == fk.References[i] {
			continue
		}
		for _, suffix := range []string{"_id", "_ID", "Id", "ID"} {
			if stem, ok := strings.CutSuffix(column, suffix); ok && stem != "" {
				return stem
			}
		}
		return column
	}
	return fk.Table
}

// add keeps names apart, since a path must never follow the wrong one of two keys.
func (t *Table) add(r Relation) Relation {
	for slices.ContainsFunc(t.Relations, func(old Relation) bool { return old.Name == r.Name }) {
		r.Name += "_" + r.To.Schema + "_" + r.To.Name
	}
	t.Relations = append(t.Relations, r)
	return r
}

// HasKeyIn reports whether no two rows share values in all of these columns.
func (t *Table) HasKeyIn(columns []string) bool {
	return slices.ContainsFunc(t.Keys(), func(key []string) bool {
		return !slices.ContainsFunc(key, func(c string) bool { return !slices.Contains(columns, c) })
	})
}
