package bind

import (
	"slices"
	"strings"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/syntax"
)

// scope is the names that one query adds to those of the queries around it.
type scope struct {
	parent  *scope
	depth   int
	ctes    []*cte
	nodes   []*node
	windows []*syntax.Window
	query   *plan.Query
	place   place
}

// place is the clause being bound, and what may stand there.
type place struct {
	name                      string
	aggregates, windows, sets bool
}

// node is an entry of FROM as names see it: a Rel, or a join of two nodes.
type node struct {
	name, schema string
	rel          *plan.Rel
	left, right  *node
	merged       []column // by USING; each hides the two columns that it came from
}

// column is a column that a name can reach.
type column struct {
	name string
	rel  *plan.Rel
	col  int
	expr *plan.Expr // of a merged column
}

func (b *binder) reference(c column, pos core.Pos) *plan.Expr {
	var e *plan.Expr
	if c.expr != nil {
		e = clone(c.expr)
	} else {
		e = b.Arena.Column(c.rel, c.col)
	}
	e.Pos = pos
	return e
}

func (c column) ref() core.Ref {
	if c.rel == nil {
		return core.Ref{Column: c.name}
	}
	return c.rel.Ref(c.col)
}

func clone(e *plan.Expr) *plan.Expr {
	copied := *e
	copied.Args = nil
	for _, arg := range e.Args {
		copied.Args = append(copied.Args, clone(arg))
	}
	return &copied
}

// A name matches exactly if it can, and otherwise without regard to case.
var matchers = [...]func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold}

func anyName(_, _ string) bool { return true }

// find appends the node's columns that match name, in the order of SELECT *.
func (n *node) find(found []column, name string, match func(a, b string) bool) []column {
	if n.rel != nil {
		for i := range n.rel.Columns {
			// The first letter rules out most names at a glance.
			have := n.rel.Columns[i].Name
			if (name == "" || have == "" || have[0]|name[0] >= 0x80 || have[0]|0x20 == name[0]|0x20) && match(have, name) {
				found = append(found, column{name: have, rel: n.rel, col: i})
			}
		}
		return found
	}
	for _, c := range n.merged {
		if match(c.name, name) {
			found = append(found, c)
		}
	}
	sides := len(found)
	found = n.right.find(n.left.find(found, name, match), name, match)
	kept := slices.DeleteFunc(found[sides:], func(c column) bool {
		return slices.ContainsFunc(n.merged, func(m column) bool { return strings.EqualFold(m.name, c.name) })
	})
	return found[:sides+len(kept)]
}

func columnsOf(nodes ...*node) []column {
	var all []column
	for _, n := range nodes {
		all = n.find(all, "", anyName)
	}
	return all
}

// eachNamed visits the nodes in n that a qualifier can name.
func (n *node) eachNamed(visit func(*node)) {
	if n.rel != nil || n.name != "" {
		visit(n)
		return
	}
	n.left.eachNamed(visit)
	n.right.eachNamed(visit)
}

// named finds the nearest node with this name, or nil.
func (s *scope) named(name string, pos core.Pos) *node {
	for _, match := range matchers {
		for s := s; s != nil; s = s.parent {
			var found *node
			for _, top := range s.nodes {
				top.eachNamed(func(n *node) {
					if !match(n.name, name) && (n.schema == "" || len(name) <= len(n.name) || !match(n.schema+"."+n.name, name)) {
						return
					}
					if found != nil {
						panic(fail(pos, core.Ambiguous, "%q names two tables of the query", name).Hintf("give each its own alias"))
					}
					found = n
				})
			}
			if found != nil {
				return found
			}
		}
	}
	return nil
}

// qualified is named, for a name that must exist.
func (s *scope) qualified(name string, pos core.Pos) *node {
	if n := s.named(name, pos); n != nil {
		return n
	}
	err := fail(pos, core.UnknownTable, "%q is not a table or an alias here", name)
	var names []string
	for ; s != nil; s = s.parent {
		for _, top := range s.nodes {
			top.eachNamed(func(n *node) { names = append(names, n.name) })
		}
	}
	if len(names) == 0 {
		panic(err.Hintf("add it to FROM; a subquery in FROM sees its neighbours only with LATERAL"))
	}
	panic(err.Hintf("this part of the query can use: %s", strings.Join(names[:min(len(names), 12)], ", ")))
}

// lookup finds the one column of nodes that matches.
func lookup(nodes []*node, e *syntax.Expr, match func(a, b string) bool) (column, bool) {
	var space [2]column
	found := space[:0]
	for _, n := range nodes {
		found = n.find(found, e.Name, match)
	}
	switch len(found) {
	case 0:
		return column{}, false
	case 1:
		return found[0], true
	}
	err := fail(e.Pos, core.Ambiguous, "more than one column is called %s", found[0].ref())
	if a, b := found[0].rel, found[1].rel; a != nil && b != nil && a != b {
		panic(err.Hintf("put %s. or %s. before it", a.Name, b.Name))
	}
	panic(err.Hintf("give the columns different names"))
}

// own finds a column among nodes alone.
func own(nodes []*node, e *syntax.Expr) (column, bool) {
	for _, match := range matchers {
		if c, ok := lookup(nodes, e, match); ok {
			return c, true
		}
	}
	return column{}, false
}

// resolve finds the column that e names, in the nearest query that has one.
func (s *scope) resolve(e *syntax.Expr) (column, bool) {
	if e.Qualifier != "" {
		return own([]*node{s.qualified(e.Qualifier, e.Pos)}, e)
	}
	for ; s != nil; s = s.parent {
		if c, ok := own(s.nodes, e); ok {
			return c, true
		}
	}
	return column{}, false
}

// unknownColumn knows only the view, so a hidden column and a missing one read the same.
func (s *scope) unknownColumn(e *syntax.Expr) *core.Error {
	var visible []column
	if e.Qualifier != "" {
		visible = columnsOf(s.qualified(e.Qualifier, e.Pos))
	} else {
		for s := s; s != nil; s = s.parent {
			visible = append(visible, columnsOf(s.nodes...)...)
		}
	}
	err := fail(e.Pos, core.UnknownColumn, "there is no column %s", core.Ref{Column: e.Name})
	if e.Qualifier == "" && s.query != nil && slices.ContainsFunc(s.query.Outputs, func(o plan.Output) bool { return o.Name == e.Name }) {
		return err.Hintf("a name from the select list works only alone in GROUP BY or ORDER BY; repeat its expression, or use a subquery")
	}
	if near := catalog.Nearest(e.Name, visible, func(c column) string { return c.name }); near >= 0 {
		return err.Hintf("did you mean %s?", visible[near].ref())
	}
	if len(visible) == 0 {
		return err.Hintf("text goes in single quotes, and columns need a FROM")
	}
	var refs core.Refs
	for _, c := range visible[:min(len(visible), 20)] {
		refs = append(refs, c.ref())
	}
	return err.Hintf("the columns include %s; a constant text goes in single quotes", refs)
}
