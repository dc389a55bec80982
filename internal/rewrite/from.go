package rewrite

import (
	"slices"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/syntax"
)

// FullJoin writes a FULL JOIN as a LEFT JOIN, and then the right side's rows that have no partner.
var FullJoin = copying(func(q *plan.Query) {
	q.EachSource(func(s *plan.Source) {
		if s.Rel == nil && s.Join == syntax.FullJoin {
			fullJoin(q, s)
		}
	})
})

// NestedJoins makes a subquery of each join that is the right side of another.
var NestedJoins = Queries(func(q *plan.Query) {
	q.EachSource(func(s *plan.Source) {
		if s.Rel == nil && s.Right.Rel == nil {
			nest(q, s.Right)
		}
	})
})

// nest puts a subquery in the place of a join, with the columns that q reads of it.
func nest(q *plan.Query, s *plan.Source) *plan.Rel {
	own, join := relsOf(s), *s
	reader, rel := relOver(&plan.Query{From: []*plan.Source{&join}}), &plan.Rel{Outer: true}
	*s = plan.Source{Rel: rel} // it gets its query last, so that the columns in there stay
	replaceIn(q, func(e *plan.Expr) *plan.Expr {
		if e.Op != plan.Column || !own[e.Rel] {
			return nil
		}
		column := export(reader, new(*e))
		column.Rel = rel
		return column
	})
	if len(reader.Columns) == 0 {
		export(reader, truth(true))
	}
	rel.Query, rel.Columns = reader.Query, reader.Columns
	return rel
}

func fullJoin(q *plan.Query, s *plan.Source) {
	left := relsOf(s.Left)
	s.Join = syntax.LeftJoin
	rel := nest(q, s)
	matched := rel.Query
	alone := new(copier).query(matched)
	join := alone.From[0]
	alone.From = []*plan.Source{join.Right}
	alone.Where = logic(plan.Not, exists(&plan.Query{From: []*plan.Source{join.Left}, Where: join.On}))
	for i, out := range matched.Outputs {
		if left[out.Expr.Rel] {
			alone.Outputs[i].Expr = null(out.Type)
		}
	}
	rel.Query = unionAll(matched, alone)
}

func unionAll(left, right *plan.Query) *plan.Query {
	q := &plan.Query{SetOp: syntax.Union, All: true, Left: left, Right: right, Outputs: slices.Clone(left.Outputs)}
	for i := range q.Outputs {
		q.Outputs[i].Expr = nil
	}
	return q
}

// SetsInFrom moves a function that returns rows from the select list to FROM.
var SetsInFrom = Queries(func(q *plan.Query) {
	inKeys := slices.ContainsFunc(q.Keys, func(key *plan.Expr) bool { return key.Has((*plan.Expr).IsSet) })
	if inKeys {
		q = SplitRows(q, func(e *plan.Expr) bool { return e.IsSet() }).Query
	}
	if !resultsHave(q, (*plan.Expr).IsSet) {
		return
	}
	if q.Grouped {
		SplitGroups(q)
	}
	if resultsHave(q, (*plan.Expr).IsWindow) {
		SplitRows(q, (*plan.Expr).IsWindow)
	}
	var rel *plan.Rel
	q.EachResult(func(e *plan.Expr) {
		upwards(e, func(e *plan.Expr) {
			switch {
			case !e.IsSet():
				return
			case rel == nil:
				rel = &plan.Rel{Calls: []*plan.Expr{new(*e)}, Lateral: true, Columns: []catalog.Column{{Type: e.Type}}}
			case !plan.Equal(e, rel.Calls[0]):
				panic(Lacks(e.Pos, "a select list with several functions that return rows").Hintf("call them in FROM"))
			}
			*e = *plan.NewColumn(rel, 0)
		})
	})
	q.From = append(q.From, &plan.Source{Rel: rel})
})

// SubqueriesBeforeCalls computes the subqueries among a table function's arguments in a table of one row before it.
var SubqueriesBeforeCalls = Queries(func(q *plan.Query) {
	q.EachSource(func(s *plan.Source) {
		if s.Rel == nil || s.Rel.Calls == nil {
			return
		}
		row := relOver(&plan.Query{})
		replace(s.Rel.Calls[0], func(e *plan.Expr) *plan.Expr {
			if e.Query == nil {
				return nil
			}
			if OuterColumn(e.Query) != nil {
				panic(Lacks(e.Pos, "a subquery that reads an outer column, in a table function's arguments,"))
			}
			return export(row, new(*e))
		})
		if len(row.Columns) > 0 {
			*s = plan.Source{Join: syntax.InnerJoin, Left: &plan.Source{Rel: row}, Right: &plan.Source{Rel: s.Rel}}
		}
	})
})

// NoLateral refuses a LATERAL subquery that reads the entries before it.
var NoLateral = Queries(func(q *plan.Query) {
	q.EachRel(func(rel *plan.Rel) {
		if !rel.Lateral || rel.Query == nil {
			return
		}
		own := relsOf(q.From...)
		rel.Query.Walk(func(e *plan.Expr) {
			if e.Op == plan.Column && own[e.Rel] {
				panic(Lacks(e.Pos, "LATERAL").Hintf("use a subquery in the select list, or rank the rows with row_number()"))
			}
		})
		rel.Lateral = false
	})
})

// NoOuterInFrom refuses a subquery in FROM, or a CTE, that reads a column of a query around it.
var NoOuterInFrom = Queries(func(q *plan.Query) {
	q.EachRel(func(rel *plan.Rel) {
		if rel.Body() != nil {
			RefuseOuterColumns(rel.Body())
		}
	})
})

// RefuseOuterColumns refuses q if it reads a column of a query around it.
func RefuseOuterColumns(q *plan.Query) {
	if outer := OuterColumn(q); outer != nil {
		panic(Lacks(outer.Pos, "an outer query's column this deep in a subquery").Hintf("compute the subquery for all rows in a CTE, and join it"))
	}
}

// CommonFilters repeats outside an OR what each of its branches asks, such as the key of a join.
var CommonFilters = Queries(func(q *plan.Query) {
	for _, or := range q.Where.Conjuncts() {
		if or.Op != plan.Or {
			continue
		}
		for _, filter := range or.Args[0].Conjuncts() {
			lacks := func(branch *plan.Expr) bool {
				return !slices.ContainsFunc(branch.Conjuncts(), func(e *plan.Expr) bool { return plan.Equal(e, filter) })
			}
			if len(or.Args) > 1 && filter.Calls("=") && filter.Args[0].Op == plan.Column && filter.Args[1].Op == plan.Column && !slices.ContainsFunc(or.Args, lacks) {
				q.Where = plan.AllOf(Copy(filter), q.Where)
			}
		}
	}
})

// SafeFilters repeats inside a fence each comparison of one of its plain columns
// with constants, which cannot fail, so that the table's indexes still serve.
var SafeFilters = Queries(func(q *plan.Query) {
	for _, filter := range q.Where.Conjuncts() {
		compares := filter.Op == plan.In || filter.Op == plan.Call && filter.Func.IsOperator() && filter.Func.Compares && filter.Func.Safe
		if !compares || filter.Args[0].Op != plan.Column || slices.ContainsFunc(filter.Args[1:], isVariable) {
			continue
		}
		column := filter.Args[0]
		fence := column.Rel.Query
		if fence == nil || !fence.Fenced || column.Rel.Outer || !relsOf(q.From...)[column.Rel] {
			continue
		}
		if stored := fence.Outputs[column.Col].Expr; stored.Op == plan.Column && !stored.Rel.Columns[stored.Col].Computed {
			inner := Copy(filter)
			inner.Args[0] = Copy(stored)
			fence.Where = plan.AllOf(fence.Where, inner)
		}
	}
})

func isVariable(e *plan.Expr) bool { return !e.IsFixed() }
