package postgres

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/weir/weir/internal/catalog"
)

const viewsSQL = `
SELECT c.oid::int8, CASE WHEN c.relkind = 'v' THEN r.ev_action::text ELSE '' END,
       ARRAY(SELECT DISTINCT d.refobjid::int8 FROM pg_catalog.pg_depend d
             WHERE d.classid = 'pg_catalog.pg_rewrite'::regclass AND d.objid = r.oid AND d.refclassid = 'pg_catalog.pg_class'::regclass ORDER BY 1)
FROM ` + userRelations + `
JOIN pg_catalog.pg_rewrite r ON r.ev_class = c.oid AND r.ev_type = '1'`

// origin is the column that a view's column copies.
type origin struct{ relation, number int64 }

func (l *loader) view(row []any) {
	if r := l.relations[row[0].(int64)]; r != nil {
		r.origins, r.reads = origins(row[1].(string)), list[int64](row[2])
	}
}

var targetEntry = regexp.MustCompile(`(?s)^TARGETENTRY :expr +:resno (\d+) .* :resorigtbl ([1-9]\d*) :resorigcol ([1-9]\d*) :resjunk false$`)

// origins reads a view's stored parse tree, in which the server has noted the source of each
// output that is a bare column. Nodes are in braces, and outputs lie directly in the query.
// Should that format change, nothing matches, and every column counts as computed.
func origins(tree string) map[int64]origin {
	found := map[int64]origin{}
	var node []byte // without its children
	for i, depth := 0, 0; i < len(tree); i++ {
		switch c := tree[i]; {
		case c == '\\':
			i++
		case c == '{':
			depth++
		case c == '}':
			if depth--; depth != 1 {
				continue
			}
			if m := targetEntry.FindSubmatch(node); m != nil {
				found[number(m[1])] = origin{number(m[2]), number(m[3])}
			}
			node = node[:0]
		case depth == 2:
			node = append(node, c)
		}
	}
	return found
}

func number(digits []byte) int64 {
	n, _ := strconv.ParseInt(string(digits), 10, 64)
	return n
}

func (l *loader) traceViews() {
	for oid, r := range l.relations {
		if !r.listed || r.Kind == catalog.BaseTable {
			continue
		}
		for i, number := range r.numbers {
			source, stored := l.stored(origin{oid, number})
			r.Columns[i].Computed = !stored
			if table := l.relations[source.relation]; stored && table != r {
				if at := slices.Index(table.numbers, source.number); at >= 0 {
					r.Columns[i].Copies = &table.Columns[at]
				}
			}
		}
		seen := map[int64]bool{oid: true}
		for next := slices.Clone(r.reads); len(next) > 0; next = next[1:] {
			if source := l.relations[next[0]]; source != nil && !seen[next[0]] {
				seen[next[0]], next = true, append(next, source.reads...)
				if source.listed {
					r.Sources = append(r.Sources, source.Table)
				}
			}
		}
	}
}

// stored reports whether a column is known to lead, through any views, to a stored value, and to which.
func (l *loader) stored(column origin) (origin, bool) {
	for range 100 { // views can be made to form a circle
		r := l.relations[column.relation]
		if r == nil {
			return column, false
		}
		if r.Kind != catalog.PlainView {
			return column, !slices.Contains(r.virtual, column.number)
		}
		column = r.origins[column.number]
	}
	return column, false
}
