package jsonquery

import (
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
)

// hop is a filter's step through a to-many relation.
type hop struct {
	from    *table
	via     *catalog.Relation
	pos     core.Pos
	counted bool // the filter is that of a bare count
}

// doubts warns of a filter that picks parents where its author may have meant to pick their children.
func (r *reader) doubts() []core.Warning {
	for _, h := range r.hops {
		name, table := h.via.Name, r.root.Ref()
		var w *core.Error
		switch {
		case h.counted:
			w = core.Errorf(core.Ambiguous, "this counts rows of %s that have a match among %q, not the matches", table, name).
				Hintf(`to count the matches, write {"count":[%q,{"filter":{...}}]}; if this is meant, write {%q:{"some":{...}}}`, name, name)
		case h.from.joined(h.via) != nil:
			w = core.Errorf(core.Ambiguous, "this filter picks rows of %s that have a match among %q; the result still uses all their %q", table, name, name).
				Hintf(`to use only the matches, put the filter in the aggregate, as with sumIf, or query from %s; if this is meant, write {%q:{"some":{...}}}`, h.via.To.Ref(), name)
		default:
			continue
		}
		return []core.Warning{*w.At(h.pos)}
	}
	return nil
}
