// Package review tells the operator what a role can see, and where a view undoes its policy.
package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/policy"
)

// Table is a role's access to one table.
type Table struct {
	Name    string   `json:"name"`
	Kind    string   `json:"kind"`
	Read    string   `json:"read"`
	Create  string   `json:"create,omitempty"`
	Update  string   `json:"update,omitempty"`
	Delete  string   `json:"delete,omitempty"`
	Columns []string `json:"columns"`
	Masked  []string `json:"masked,omitempty"`
	Hidden  int      `json:"hidden,omitempty"` // how many columns
}

// Tables lists what a role sees.
func Tables(v *policy.View) []Table {
	tables := make([]Table, len(v.Tables))
	for i, t := range v.Tables {
		r := v.Rights(t)
		tables[i] = Table{Name: t.Label, Kind: t.Kind.String(), Read: r.Read, Create: r.Create, Update: r.Update, Delete: r.Delete}
		for _, c := range r.Table.Columns {
			switch seen := t.Column(c.Name); {
			case seen == nil:
				tables[i].Hidden++
			case seen.Masked:
				tables[i].Masked = append(tables[i].Masked, c.Name)
			default:
				tables[i].Columns = append(tables[i].Columns, c.Name)
			}
		}
	}
	return tables
}

// Exposures finds each granted view that shows what the role's entries for its tables keep back.
// Where the engine does not say what a view reads, it goes by the names of columns.
func Exposures(v *policy.View) (warnings []string) {
	seen := map[*catalog.Table]*catalog.Table{} // by Base
	for _, t := range v.Tables {
		seen[t.Base] = t
	}
	for _, view := range v.Tables {
		if view.Kind == catalog.BaseTable {
			continue
		}
		warn := func(format string, args ...any) {
			warnings = append(warnings, "the view "+view.Label+" "+fmt.Sprintf(format, args...))
		}
		sources := view.Base.Sources
		if sources == nil {
			sources = guessSources(v, view)
		}
		for _, source := range sources {
			table := seen[source]
			if table == nil {
				if source.Kind == catalog.BaseTable {
					warn("reads %s, which the role cannot see", source.Name)
				}
				continue
			}
			shown, unsure := exposed(view, table)
			if shown != nil {
				warn("exposes %s, which the role hides or masks", strings.Join(shown, ", "))
			}
			if unsure != nil {
				warn("has computed columns, which may expose %s", strings.Join(unsure, ", "))
			}
			if restricts(v.Rights(table), v.Rights(view)) {
				warn("exposes rows that the rule on %s keeps back; give it a rule like %q", table.Label, v.Rights(table).Read)
			}
		}
	}
	return warnings
}

// exposed lists the table's hidden and masked columns that the view shows, and those that it might.
func exposed(view, table *catalog.Table) (shown, unsure []string) {
	open := slices.DeleteFunc(slices.Clone(view.Columns), func(c catalog.Column) bool { return c.Masked })
	computed := slices.ContainsFunc(open, func(c catalog.Column) bool { return c.Copies == nil && table.Base.Column(c.Name) == nil })
	for i, c := range table.Base.Columns {
		if own := table.Column(c.Name); own != nil && !own.Masked {
			continue
		}
		switch name := table.Label + "." + c.Name; {
		case slices.ContainsFunc(open, func(o catalog.Column) bool {
			return o.Copies == &table.Base.Columns[i] || o.Copies == nil && strings.EqualFold(o.Name, c.Name)
		}):
			shown = append(shown, name)
		case computed:
			unsure = append(unsure, name)
		}
	}
	return shown, unsure
}

// restricts reports whether the table's rule is plainly tighter than the view's.
func restricts(table, view *policy.Rights) bool {
	scope := func(t policy.Term) bool { return t.Scope }
	own, over := table.Terms["read"], view.Terms["read"]
	return len(own) > 0 && len(over) == 0 || slices.ContainsFunc(own, scope) && !slices.ContainsFunc(over, scope)
}

// guessSources takes a view to read each granted table that has one of its columns, other than an id.
func guessSources(v *policy.View, view *catalog.Table) (sources []*catalog.Table) {
	for _, t := range v.Tables {
		if t.Kind == catalog.BaseTable && slices.ContainsFunc(view.Columns, func(c catalog.Column) bool {
			return !strings.HasSuffix(strings.ToLower(c.Name), "id") && t.Base.Column(c.Name) != nil
		}) {
			sources = append(sources, t.Base)
		}
	}
	return sources
}
