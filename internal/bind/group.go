package bind

import (
	"slices"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/funcs"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/syntax"
)

func (b *binder) groupBy(s *scope, entries []*syntax.Expr) {
	if entries == nil {
		return
	}
	q := s.query
	q.Grouped = true
	s.place = place{name: "GROUP BY", sets: true}
	if !slices.ContainsFunc(entries, func(e *syntax.Expr) bool {
		return e.Kind == syntax.Row || e.Kind == syntax.Rollup || e.Kind == syntax.Cube || e.Kind == syntax.Sets
	}) {
		q.Keys = b.Arena.Exprs(len(entries))[:0]
		for _, entry := range entries {
			addKey(q, b.groupKey(s, entry))
		}
		return
	}
	sets := b.groupingSets(s, syntax.New(syntax.Row, entries...))
	if len(sets) == 1 {
		return
	}
	q.Sets = sets
	for _, key := range q.Keys {
		if key.Has(func(e *plan.Expr) bool { return e.Op == plan.Column && e.Rel.Depth < q.Depth }) {
			// PostgreSQL 15 can fail to blank such a key once a mask stands in for the column.
			panic(fail(key.Pos, core.Unsupported, "a column of an outer query is not supported in a grouping set"))
		}
	}
}

// groupingSets writes out an entry of GROUP BY as the sets of keys that it stands for.
func (b *binder) groupingSets(s *scope, entry *syntax.Expr) [][]int {
	sets := [][]int{nil}
	switch entry.Kind {
	case syntax.Row:
		for _, arg := range entry.Args {
			sets = b.product(sets, b.groupingSets(s, arg))
		}
	case syntax.Cube:
		for _, arg := range entry.Args {
			sets = b.product(sets, append(b.groupingSets(s, arg), nil))
		}
	case syntax.Rollup:
		for _, arg := range entry.Args {
			sets = append(b.product(sets[:1], b.groupingSets(s, arg)), sets...)
		}
	case syntax.Sets:
		sets = nil
		for _, arg := range entry.Args {
			sets = append(sets, b.groupingSets(s, arg)...)
		}
	default:
		sets[0] = []int{addKey(s.query, b.groupKey(s, entry))}
	}
	return sets
}

func (b *binder) product(left, right [][]int) [][]int {
	if len(left)*len(right) > maxSets {
		panic(fail(0, core.TooLarge, "the query has more than %d grouping sets", maxSets))
	}
	sets := make([][]int, 0, len(left)*len(right))
	for _, l := range left {
		for _, r := range right {
			b.spend(1 + (len(l)+len(r))/8)
			set := slices.Concat(l, r)
			slices.Sort(set)
			sets = append(sets, slices.Compact(set))
		}
	}
	return sets
}

// groupKey binds one key. A bare name is an input column before it is an output.
func (b *binder) groupKey(s *scope, tree *syntax.Expr) *plan.Expr {
	q := s.query
	if tree.Kind == syntax.Column && tree.Qualifier == "" {
		if _, isInput := own(s.nodes, tree); isInput {
			return b.key(s, tree)
		}
	}
	i, named := outputNamed(q, tree)
	if !named {
		return b.key(s, tree)
	}
	if q.Outputs[i].Type.Kind == core.Untyped {
		b.coerceOutput(q, i, core.Text.Type())
	}
	// The output is about to become a Key, which leaves its parts to this copy.
	key := b.Arena.Expr(*q.Outputs[i].Expr)
	if key.Has(func(e *plan.Expr) bool { return e.Options != nil }) {
		panic(fail(tree.Pos, core.Grouping, "GROUP BY cannot use an aggregate or a window function").Hintf("group by the other columns only"))
	}
	needEquality(key.Type, tree.Pos)
	return key
}

func addKey(q *plan.Query, key *plan.Expr) int {
	if i := keyIndex(q, key); i >= 0 {
		return i
	}
	if q.Keys = append(q.Keys, key); len(q.Keys) > maxOutputs {
		panic(fail(key.Pos, core.TooLarge, "GROUP BY has more than %d keys", maxOutputs))
	}
	return len(q.Keys) - 1
}

func keyIndex(q *plan.Query, e *plan.Expr) int {
	return slices.IndexFunc(q.Keys, func(key *plan.Expr) bool { return plan.Equal(key, e) })
}

// checkGrouping puts a Key wherever a grouped query's results use one, and refuses any other use of its columns.
func checkGrouping(q *plan.Query) {
	var visit func(e *plan.Expr)
	visit = func(e *plan.Expr) {
		switch i := keyIndex(q, e); {
		case i >= 0:
			becomeKey(e, q.Keys[i])
		case e.Op == plan.Column:
			groupedColumn(q, e)
		case e.Calls("grouping"):
			for _, arg := range e.Args {
				if visit(arg); arg.Op != plan.Key {
					panic(fail(arg.Pos, core.Grouping, "the arguments of grouping must be keys of GROUP BY"))
				}
			}
		case e.IsAggregate() && e.Func.Class == funcs.Ordered:
			for _, direct := range e.Args {
				visit(direct)
			}
		case !e.IsAggregate():
			e.EachChild(visit)
			if e.Query != nil {
				var columns []*plan.Expr
				e.Query.Walk(func(inner *plan.Expr) {
					if inner.Op == plan.Column {
						columns = append(columns, inner)
					}
				})
				for _, column := range columns {
					groupedColumn(q, column)
				}
			}
		}
	}
	q.EachResult(visit)
}

func becomeKey(e, key *plan.Expr) { *e = plan.Expr{Op: plan.Key, Pos: e.Pos, Type: e.Type, Ref: key} }

// groupedColumn admits a column that is a key, or that a grouped primary key
// determines. The latter becomes a key too: a scoped scan is a subquery, and there
// the database no longer sees the primary key.
func groupedColumn(q *plan.Query, e *plan.Expr) {
	if e.Rel.Depth != q.Depth {
		return
	}
	i := keyIndex(q, e)
	if i < 0 && !groupsByPrimaryKey(q, e.Rel) {
		ref := e.Rel.Ref(e.Col)
		panic(fail(e.Pos, core.Grouping, "%s has no single value in a group", ref).Hintf("add %s to GROUP BY, or put it inside an aggregate such as max", ref))
	}
	column := *e
	if i < 0 && !e.Type.Array && (e.Type.Kind == core.JSON || e.Type.Kind == core.Other) {
		*e = *plan.NewCall("one value", &column)
		return
	}
	if i < 0 {
		i = addKey(q, &column)
		for s := range q.Sets {
			q.Sets[s] = append(slices.Clip(q.Sets[s]), i)
		}
	}
	becomeKey(e, q.Keys[i])
}

func groupsByPrimaryKey(q *plan.Query, rel *plan.Rel) bool {
	if rel.Table == nil || len(rel.Table.PrimaryKey) == 0 {
		return false
	}
	return !slices.ContainsFunc(rel.Table.PrimaryKey, func(name string) bool {
		return !q.AlwaysGroupsBy(keyIndex(q, plan.NewColumn(rel, rel.Table.ColumnIndex(name))))
	})
}
