package grain

import (
	"maps"
	"slices"
	"strings"

	"github.com/weir/weir/internal/plan"
)

type column struct {
	rel *plan.Rel
	col int
}

// facts is what has one value across some set of a query's rows, as far as keys and equalities show.
type facts struct {
	*budget
	currency bool // the facts are about currencies, and must hold on every row
	depth    int  // columns less deep than this belong to an outer row, and so have one value
	// known holds the constant that a column equals, or "" if it has one value that is not written.
	known  map[column]string
	rels   map[*plan.Rel]bool
	links  []link
	others []*plan.Expr // the conditions that are not equalities
	from   []*plan.Rel
}

// link says that a column has one value if an expression has.
type link struct {
	to   column
	from *plan.Expr
}

// newFacts gathers the conditions of q.
func newFacts(q *plan.Query, work *budget, currency bool) *facts {
	f := &facts{budget: work, currency: currency, depth: q.Depth, known: map[column]string{}, rels: map[*plan.Rel]bool{}}
	f.enter(q)
	return f
}

func (f *facts) enter(q *plan.Query) {
	q.EachSource(func(s *plan.Source) {
		if f.spend(1); s.Rel != nil {
			f.from = append(f.from, s.Rel)
			return
		}
		before := len(f.links)
		f.assume(s.On)
		s.EachOuterSide(func(_, kept *plan.Source) {
			kept.EachRel(func(rel *plan.Rel) {
				doubtful := func(l link) bool { return l.to.rel == rel && (f.currency || l.from.Op != plan.Column) }
				f.links = f.links[:before+len(slices.DeleteFunc(f.links[before:], doubtful))]
			})
		})
	})
	f.assume(q.Where)
}

func (f *facts) clone() *facts {
	f.spend(len(f.known) + 1)
	c := *f
	c.known, c.rels = maps.Clone(f.known), maps.Clone(f.rels)
	c.links, c.others, c.from = slices.Clip(f.links), slices.Clip(f.others), slices.Clip(f.from)
	return &c
}

// assume adds a condition, which may be nil.
func (f *facts) assume(condition *plan.Expr) {
	for _, e := range condition.Conjuncts() {
		f.spend(1)
		plainMatch := f.currency && (e.Calls("like") || e.Calls("ilike")) && e.Args[1].Op == plan.Value && !strings.ContainsAny(e.Args[1].Text, "%_")
		if !e.Calls("=") && !plainMatch {
			f.others = append(f.others, e)
			continue
		}
		for i, side := range e.Args {
			if c, ok := f.asColumn(side); ok {
				f.links = append(f.links, link{c, e.Args[1-i].Bare()})
			}
		}
	}
}

// asColumn sees through what keeps values apart. For a currency, it also sees through what only tidies a code.
func (f *facts) asColumn(e *plan.Expr) (column, bool) {
	switch e = e.Bare(); {
	case e.Op == plan.Column:
		return column{e.Rel, e.Col}, true
	case e.Op == plan.Cast && e.Type.IsText() && (e.Modifiers == nil || f.currency && e.Modifiers[0] >= 3):
	case f.currency && (e.Calls("lower") || e.Calls("upper") || e.Calls("btrim") && len(e.Args) == 1):
	case f.currency && e.Calls("coalesce") && len(e.Args) == 2 && e.Args[1].Bare().Op == plan.Value:
	default:
		return column{}, false
	}
	return f.asColumn(e.Args[0])
}

// fix says that these expressions have one value.
func (f *facts) fix(exprs ...*plan.Expr) {
	for _, e := range exprs {
		if c, ok := f.asColumn(e); ok && !f.has(c) {
			f.known[c] = ""
		}
	}
}

func (f *facts) has(c column) bool {
	_, known := f.known[c]
	return known || f.rels[c.rel] || c.rel.Depth < f.depth
}

// columnsOf lists the columns that e reads from the queries around it.
func columnsOf(e *plan.Expr) []column {
	var columns []column
	deepest := 1 << 30
	e.Walk(func(e *plan.Expr) {
		switch {
		case e.Query != nil:
			deepest = min(deepest, e.Query.Depth-1)
		case e.Op == plan.Column:
			columns = append(columns, column{e.Rel, e.Col})
		case e.Op == plan.Key:
			columns = append(columns, columnsOf(e.Ref)...)
		}
	})
	return slices.DeleteFunc(columns, func(c column) bool { return c.rel.Depth > deepest })
}

// conclude draws every conclusion: a known key gives its whole row, and a row gives what equals its columns.
func (f *facts) conclude() {
	for progress := true; progress; {
		progress = false
		f.spend(len(f.links) + len(f.from))
		for _, l := range f.links {
			if f.has(l.to) || slices.ContainsFunc(columnsOf(l.from), func(c column) bool { return !f.has(c) }) {
				continue
			}
			if f.known[l.to], progress = "", true; l.from.Op == plan.Value {
				f.known[l.to] = l.from.Text
			}
			// Drawn at once, so that a long chain of joins takes one pass.
			f.rels[l.to.rel] = l.to.rel.Table != nil && f.isOneRow(l.to.rel)
		}
		for _, rel := range f.from {
			if !f.rels[rel] && f.isOneRow(rel) {
				f.rels[rel], progress = true, true
			}
		}
	}
}

func (f *facts) isOneRow(rel *plan.Rel) bool {
	if t := rel.Table; t != nil {
		return slices.ContainsFunc(t.Keys(), func(key []string) bool {
			return !slices.ContainsFunc(key, func(name string) bool { return !f.has(column{rel, t.ColumnIndex(name)}) })
		})
	}
	q := rel.Body()
	if q == nil || q.Left != nil || q.Rows != nil {
		return q != nil && len(q.Rows) == 1
	}
	if q.Limit != nil && q.Limit.Text == "1" {
		return true
	}
	given := f.knownOutputs(rel)
	isGiven := func(e *plan.Expr) bool {
		return slices.ContainsFunc(given, func(g *plan.Expr) bool { return plan.Equal(g.Bare(), e.Bare()) })
	}
	if q.DistinctOn != nil {
		return !slices.ContainsFunc(q.DistinctOn, func(o plan.Order) bool { return o.Expr != nil || !isGiven(q.Outputs[o.Output].Expr) })
	}
	inner := newFacts(q, f.budget, false)
	inner.fix(given...)
	inner.conclude()
	varies := func(e *plan.Expr) bool {
		return !isGiven(e) && (e.Has(hasOptions) || slices.ContainsFunc(columnsOf(e), func(c column) bool { return !inner.has(c) }))
	}
	switch {
	case slices.ContainsFunc(q.Outputs, func(o plan.Output) bool { return !isGiven(o.Expr) && o.Expr.Bare().Has((*plan.Expr).IsSet) }):
		return false
	case q.Distinct && !slices.ContainsFunc(q.Outputs, func(o plan.Output) bool { return varies(o.Expr) }):
		return true
	case q.Grouped:
		return q.Sets == nil && !slices.ContainsFunc(q.Keys, varies)
	}
	return inner.loose() == nil
}

func hasOptions(e *plan.Expr) bool { return e.Options != nil }

// knownOutputs lists the expressions behind the known columns of a subquery that is a SELECT.
func (f *facts) knownOutputs(rel *plan.Rel) []*plan.Expr {
	var given []*plan.Expr
	for i, out := range rel.Body().Outputs {
		if f.has(column{rel, i}) {
			given = append(given, out.Expr)
		}
	}
	return given
}

// loose lists the Rels that may have several rows.
func (f *facts) loose() []*plan.Rel {
	var rels []*plan.Rel
	for _, rel := range f.from {
		if !f.rels[rel] {
			rels = append(rels, rel)
		}
	}
	return rels
}
