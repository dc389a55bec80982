package bind

import (
	"slices"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/syntax"
)

type cte struct {
	tree    *syntax.CTE
	plan    *plan.CTE
	columns []catalog.Column // nil until they are known
	done    bool
}

// with binds a WITH clause, and returns the scope that has its names.
func (b *binder) with(outer *scope, tree *syntax.Query, q *plan.Query) *scope {
	s := &scope{parent: outer, depth: q.Depth}
	for _, entry := range tree.With {
		if slices.ContainsFunc(s.ctes, func(c *cte) bool { return c.tree.Name == entry.Name }) {
			panic(fail(entry.Pos, core.Ambiguous, "WITH defines %q twice", entry.Name))
		}
		c := &cte{tree: entry, plan: &plan.CTE{Query: &plan.Query{}, Materialized: entry.Materialized}}
		if tree.Recursive && entry.Query.SetOp == syntax.Union {
			s.ctes = append(s.ctes, c)
			b.query(s, entry.Query, c.plan.Query, c)
		} else {
			b.query(s, entry.Query, c.plan.Query, nil)
			s.ctes = append(s.ctes, c)
		}
		c.open(b, c.plan.Query)
		c.done = true
		q.With = append(q.With, c.plan)
	}
	return s
}

// open gives the CTE the columns of q: its body or, while that is being bound, its first side.
func (c *cte) open(b *binder, q *plan.Query) {
	b.settleOutputs(q)
	c.columns = rename(outputColumns(q), c.tree.Columns, c.tree.Pos)
}

// cte finds the nearest CTE with this name, or nil.
func (s *scope) cte(name string) *cte {
	for _, match := range matchers {
		for s := s; s != nil; s = s.parent {
			if i := slices.IndexFunc(s.ctes, func(c *cte) bool { return match(c.tree.Name, name) }); i >= 0 {
				return s.ctes[i]
			}
		}
	}
	return nil
}

func (c *cte) read(pos core.Pos) *plan.Rel {
	if c.columns == nil {
		panic(fail(pos, core.Syntax, "%q reads itself before UNION", c.tree.Name).Hintf("write the starting rows, then UNION ALL, then the step"))
	}
	c.plan.Used = true
	c.plan.Recursive = c.plan.Recursive || !c.done
	return &plan.Rel{CTE: c.plan, Columns: c.columns}
}

func outputColumns(q *plan.Query) []catalog.Column {
	columns := make([]catalog.Column, len(q.Outputs))
	for i, out := range q.Outputs {
		columns[i].Name, columns[i].Type = out.Name, out.Type
	}
	return columns
}

func rename(columns []catalog.Column, names []string, pos core.Pos) []catalog.Column {
	if names == nil {
		return columns
	}
	if len(names) > len(columns) {
		panic(fail(pos, core.Syntax, "%d names are given for %d columns", len(names), len(columns)))
	}
	columns = slices.Clone(columns)
	for i, name := range names {
		columns[i].Name = name
	}
	return columns
}
