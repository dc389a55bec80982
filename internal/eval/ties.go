package eval

import (
	"context"
	"errors"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weir/weir/internal/core"
)

// maxTied bounds the rows that are read to find all that tie with a result's last.
const maxTied = 1_000_000

// ranking is a query without its LIMIT and OFFSET, and with its sort keys among its outputs.
type ranking struct {
	sql     string
	keys    []int
	offset  int
	limited bool
}

// rank takes only a query that Weir has accepted, since a deep one could crash the parser.
func rank(sql string, columns []core.Column) (r ranking, err error) {
	tree, err := pg.Parse(sql)
	if err != nil {
		return r, err
	}
	s := tree.Stmts[0].Stmt.GetSelectStmt()
	if offset := s.LimitOffset.GetAConst().GetIval(); offset != nil {
		r.offset, s.LimitOffset = int(offset.Ival), nil
	}
	r.limited = s.LimitCount != nil || r.offset > 0
	s.LimitCount, s.LimitOption = nil, pg.LimitOption_LIMIT_OPTION_DEFAULT
	width := len(columns)
	for _, item := range s.SortClause {
		key, position := item.GetSortBy().Node, -1
		if ordinal := key.GetAConst().GetIval(); ordinal != nil {
			position = int(ordinal.Ival) - 1
		} else if name := key.GetColumnRef().GetFields(); len(name) == 1 {
			position = slices.IndexFunc(columns, func(c core.Column) bool { return c.Name == name[0].GetString_().GetSval() })
		}
		if position < 0 {
			s.TargetList = append(s.TargetList, pg.MakeResTargetNodeWithNameAndVal("sort key", key, 0))
			position, width = width, width+1
		}
		r.keys = append(r.keys, position)
	}
	r.sql, err = pg.Deparse(tree)
	return r, err
}

var errDecided = errors.New("decided")

// allows reports whether each row of got is one of the rows that tie for its place.
func (r *Replayer) allows(ctx context.Context, ranked ranking, c Comparer, got [][]any) bool {
	var group [][]any // rows with equal keys, the first of which would be got[first]
	var key []any
	first, allowed := -ranked.offset, true
	settle := func() {
		within := func(i int) int { return min(max(i, 0), len(got)) }
		allowed = allowed && c.Without(got[within(first):within(first+len(group))], group) == nil
		first, group = first+len(group), nil
	}
	err := r.direct(ctx, ranked.sql, func(row []any) error {
		next := make([]any, len(ranked.keys))
		for i, position := range ranked.keys {
			if position >= len(row) {
				return errDecided
			}
			next[i] = row[position]
			if text, ok := next[i].(string); ok && (position >= len(c.Columns) || c.Columns[position].Type == "decimal") {
				next[i] = trimZeros(text) // 35 ties with 35.0
			}
		}
		if !(Comparer{}).Row(key, next) || len(group) == maxTied {
			if settle(); first >= len(got) || !allowed {
				return errDecided
			}
		}
		key, group = next, append(group, row[:len(c.Columns)])
		return nil
	})
	settle()
	return allowed && first >= len(got) && (err == nil || errors.Is(err, errDecided))
}
