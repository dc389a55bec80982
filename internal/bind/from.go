package bind

import (
	"cmp"
	"slices"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/funcs"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/syntax"
)

// source binds an entry of FROM. The entries before it are in s, where only a lateral one sees them.
func (b *binder) source(s *scope, tree *syntax.Source) (*plan.Source, *node) {
	b.spend(1)
	if tree.Left != nil {
		return b.join(s, tree)
	}
	tree = b.scalarAsSubquery(tree)
	n := &node{name: cmp.Or(tree.Alias, tree.Name)}
	switch {
	case tree.Query != nil:
		outer := s
		if !tree.Lateral {
			outer = &scope{parent: s.parent, depth: s.depth}
		}
		q := b.closedQuery(outer, tree.Query)
		n.rel = &plan.Rel{Query: q, Columns: outputColumns(q), Lateral: tree.Lateral}
	case tree.Calls != nil:
		n.name = cmp.Or(tree.Alias, tree.Calls[0].Name)
		n.rel = b.tableFunctions(s, tree)
	default:
		n.rel = b.table(s, tree)
		if t := n.rel.Table; t != nil && tree.Alias == "" {
			n.schema = t.Schema
		}
	}
	if tree.Sealed && len(tree.Columns) != len(n.rel.Columns) {
		panic(fail(tree.Pos, core.TypeMismatch, "the subquery has %d columns where it needs %d", len(n.rel.Columns), len(tree.Columns)))
	}
	n.rel.Name, n.rel.Depth = n.name, s.depth
	n.rel.Columns = rename(n.rel.Columns, tree.Columns, tree.Pos)
	return b.Arena.Source(n.rel), n
}

// scalarAsSubquery reads FROM lower(x) a as FROM LATERAL (SELECT lower(x) AS a) a.
func (b *binder) scalarAsSubquery(tree *syntax.Source) *syntax.Source {
	if len(tree.Calls) != 1 || tree.Ordinality {
		return tree
	}
	call := tree.Calls[0]
	if call.Kind == syntax.Call && slices.ContainsFunc(b.Funcs.Named(call.Name), func(f *funcs.Func) bool { return f.Class != funcs.Scalar }) {
		return tree
	}
	name := cmp.Or(tree.Alias, call.Name)
	return &syntax.Source{Query: &syntax.Query{Items: []syntax.Item{{Expr: call, Name: name}}}, Lateral: true, Alias: name, Columns: tree.Columns, Pos: tree.Pos}
}

func (b *binder) table(s *scope, tree *syntax.Source) *plan.Rel {
	if tree.Schema == "" {
		if c := s.cte(tree.Name); c != nil {
			return c.read(tree.Pos)
		}
	}
	t, err := b.View.Find(tree.Schema, tree.Name)
	if err != nil {
		panic(err.At(tree.Pos))
	}
	return b.Scan(t, s.depth)
}

func (b *binder) tableFunctions(s *scope, tree *syntax.Source) *plan.Rel {
	rel := &plan.Rel{Ordinality: tree.Ordinality, Lateral: true}
	for _, call := range tree.Calls {
		s.place = place{name: "FROM", sets: true}
		var e *plan.Expr
		if call.Kind == syntax.Call {
			e = b.call(s, call)
		}
		if e == nil || !e.IsSet() || slices.ContainsFunc(e.Args, func(arg *plan.Expr) bool { return arg.Has((*plan.Expr).IsSet) }) {
			panic(fail(call.Pos, core.Unsupported, "this function call is not supported in FROM").Hintf("use LATERAL (SELECT ...)"))
		}
		rel.Calls = append(rel.Calls, e)
		for _, c := range e.Func.Columns {
			rel.Columns = append(rel.Columns, catalog.Column{Name: c.Name, Type: c.Type})
		}
		if e.Func.Columns == nil {
			rel.Columns = append(rel.Columns, catalog.Column{Name: call.Name, Type: e.Type})
			if len(tree.Calls) == 1 {
				rel.Columns[0].Name = cmp.Or(tree.Alias, call.Name)
			}
		}
	}
	if tree.Ordinality {
		rel.Columns = append(rel.Columns, catalog.Column{Name: "ordinality", Type: core.Int8.Type()})
	}
	return rel
}

func (b *binder) join(s *scope, tree *syntax.Source) (*plan.Source, *node) {
	if tree.Columns != nil {
		panic(fail(tree.Pos, core.Unsupported, "column names after a join's alias are not supported").Hintf("use a subquery"))
	}
	j, n := &plan.Source{Join: tree.Join}, &node{name: tree.Alias}
	j.Left, n.left = b.source(s, tree.Left)
	s.nodes = append(s.nodes, n.left)
	j.Right, n.right = b.source(s, tree.Right)
	s.nodes = s.nodes[:len(s.nodes)-1]

	on := &scope{parent: s.parent, depth: s.depth, nodes: []*node{n.left, n.right}}
	j.On = b.condition(on, tree.On, place{name: "a join's condition"})
	using := tree.Using
	if tree.Natural {
		using = commonNames(n.left, n.right)
	}
	for _, name := range using {
		b.merge(on, j, n, name)
	}
	if j.On == nil && j.Join != syntax.InnerJoin {
		j.On = plan.NewWord(core.Bool, "true")
	}
	j.EachOuterSide(func(side, _ *plan.Source) { side.EachRel(func(rel *plan.Rel) { rel.Outer = true }) })
	return j, n
}

func commonNames(left, right *node) []string {
	var names []string
	for _, c := range columnsOf(left) {
		if _, ok := own([]*node{right}, syntax.NewColumn("", c.name)); ok {
			names = append(names, c.name)
		}
	}
	return names
}

// merge joins on one column of USING, and makes the two sides' columns one.
func (b *binder) merge(on *scope, j *plan.Source, n *node, name string) {
	b.spend(3)
	var sides [2]column
	for i := range sides {
		side := &scope{nodes: on.nodes[i : i+1]}
		c, ok := side.resolve(syntax.NewColumn("", name))
		if !ok {
			panic(side.unknownColumn(syntax.NewColumn("", name)))
		}
		sides[i] = c
	}
	both := func() []*plan.Expr { return []*plan.Expr{b.reference(sides[0], 0), b.reference(sides[1], 0)} }
	j.On = plan.AllOf(append(j.On.Conjuncts(), b.apply(0, "=", both()))...)
	values := both()
	t := b.unify(values, "USING")
	merged := values[0]
	switch j.Join {
	case syntax.RightJoin:
		merged = values[1]
	case syntax.FullJoin:
		merged = b.apply(0, "coalesce", values)
	}
	if merged.Implicit { // the printed join has no USING to make this cast
		merged = b.convert(merged.Args[0], t, nil)
	}
	n.merged = append(n.merged, column{name: sides[0].name, expr: merged})
}
