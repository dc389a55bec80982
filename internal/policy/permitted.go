package policy

import (
	"slices"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/plan"
)

// permitted is the condition that the present rows of rels, and the rows that they
// were made for, pass their rules. It is nil if none has a rule.
func (g *guards) permitted(rels []*plan.Rel) *plan.Expr { return g.permittedFrom(0, rels) }

// permittedFrom leaves out the Rels that are less deep than depth.
func (g *guards) permittedFrom(depth int, rels []*plan.Rel) *plan.Expr {
	if g.fences && !g.fenced {
		// From a.x = b.x AND f(a.x), such a planner infers f(b.x), so it is not enough to fence a.
		g.fenced = true
		for _, s := range g.scans {
			s.query.Fenced = s.query.Fenced || s.rule != nil
		}
	}
	var conditions []*plan.Expr
	seen := map[*plan.Rel]bool{}
	for queue := slices.Clone(rels); len(queue) > 0; queue = queue[1:] {
		rel := queue[0]
		if seen[rel] || rel.Depth < depth {
			continue
		}
		seen[rel] = true
		if flag := g.flag(rel); flag != nil && rel.Outer {
			conditions = append(conditions, plan.NewCall("is not false", new(*flag)))
		} else if flag != nil {
			conditions = append(conditions, new(*flag))
		}
		queue = append(queue, g.partners[rel]...)
		if body := rel.Body(); body != nil {
			queue = append(queue, g.outerRels(body)...)
		}
	}
	return plan.AllOf(conditions...)
}

// flag is rel's permitted column, which is added when it is first needed.
func (g *guards) flag(rel *plan.Rel) *plan.Expr {
	if flag, known := g.flags[rel]; known {
		return flag
	}
	var flag *plan.Expr
	switch s, body := g.scans[rel], rel.Body(); {
	case s != nil && !s.restricts():
	case s != nil && g.needsFence(s):
		if s.query.Fenced = true; g.native {
			addOutput(s.query, behindFence())
			flag = rel.AddColumn(core.Bool.Type())
		}
	case s != nil:
		addOutput(s.query, s.test())
		flag = rel.AddColumn(core.Bool.Type())
	case body != nil && (rel.CTE == nil || !rel.CTE.Recursive) && g.carry(body):
		flag = rel.AddColumn(core.Bool.Type())
	}
	set(&g.flags, rel, flag)
	return flag
}

// carry gives q a last output that is false on a row made from a forbidden one, and reports
// whether it needed one. It is true on every finished row, so DISTINCT and UNION do not notice.
func (g *guards) carry(q *plan.Query) bool {
	carried, known := g.carried[q]
	if known {
		return carried
	}
	switch {
	case q.Limit != nil || q.Offset != nil: // no filter moves past these
		if carried = g.native && q.IsSelect() && g.restricted(q); carried {
			addOutput(q, behindFence())
		}
	case q.Left != nil:
		left, right := g.carry(q.Left), g.carry(q.Right)
		if carried = left || right; !carried {
			break
		}
		if addOutput(q, nil); !left {
			addTrue(q.Left)
		}
		if !right {
			addTrue(q.Right)
		}
	case q.IsSelect():
		flag := g.afterGrouping(q)
		if !q.Grouped {
			flag = g.permittedFrom(q.Depth, relsIn(q))
		}
		if carried = flag != nil; carried {
			addOutput(q, flag)
		}
	}
	set(&g.carried, q, carried)
	return carried
}

// behindFence is the permitted column where no forbidden row gets out. PostgreSQL still needs the CASE:
// to estimate a bare filter, it runs it on sample values from the whole table, even behind a fence.
func behindFence() *plan.Expr { return plan.NewWord(core.Bool, "true") }

func addOutput(q *plan.Query, e *plan.Expr) {
	q.Outputs = append(q.Outputs, plan.Output{Type: core.Bool.Type(), Expr: e})
}

// addTrue pads a side of a set operation that has no rule.
func addTrue(q *plan.Query) {
	if q.IsSelect() {
		addOutput(q, plan.NewWord(core.Bool, "true"))
		return
	}
	addOutput(q, nil)
	for i := range q.Rows {
		q.Rows[i] = append(q.Rows[i], plan.NewWord(core.Bool, "true"))
	}
	if q.Left != nil {
		addTrue(q.Left)
		addTrue(q.Right)
	}
}

// restricted reports whether q's rows come from a scan that needs guards. Any that needs a fence gets it now.
func (g *guards) restricted(q *plan.Query) bool {
	if found, known := g.ruled[q]; known {
		return found
	}
	set(&g.ruled, q, false) // a recursive CTE meets itself
	found := false
	q.EachRel(func(rel *plan.Rel) {
		if s := g.scans[rel]; s != nil && s.restricts() {
			s.query.Fenced = s.query.Fenced || g.needsFence(s)
			found = found || g.native || !s.query.Fenced
		}
	})
	eachRead(q, func(inner *plan.Query) { found = g.restricted(inner) || found })
	g.ruled[q] = found
	return found
}

func relsIn(q *plan.Query) (rels []*plan.Rel) {
	q.EachRel(func(rel *plan.Rel) { rels = append(rels, rel) })
	return rels
}

// relsOf lists the Rels at a depth or outside it whose columns e reads. A Key is a finished value, and reads none.
func (g *guards) relsOf(e *plan.Expr, depth int) []*plan.Rel {
	var rels []*plan.Rel
	var visit func(e *plan.Expr)
	visit = func(e *plan.Expr) {
		if e.Op == plan.Column {
			rels = addWithin(rels, depth, e.Rel)
		}
		if e.Query != nil {
			rels = addWithin(rels, depth, g.outerRels(e.Query)...)
		}
		e.EachChild(visit)
	}
	visit(e)
	return rels
}

// outerRels lists the Rels outside q that it is run once for each row of.
func (g *guards) outerRels(q *plan.Query) []*plan.Rel {
	rels, known := g.outer[q]
	if known || q.Depth == 0 {
		return rels
	}
	set(&g.outer, q, nil) // a recursive CTE meets itself
	eachRead(q, func(inner *plan.Query) { rels = addWithin(rels, q.Depth-1, g.outerRels(inner)...) })
	q.EachExpr(func(e *plan.Expr) { rels = addWithin(rels, q.Depth-1, g.relsOf(e, q.Depth-1)...) })
	g.outer[q] = rels
	return rels
}

func addWithin(rels []*plan.Rel, depth int, more ...*plan.Rel) []*plan.Rel {
	for _, rel := range more {
		if rel.Depth <= depth && !slices.Contains(rels, rel) {
			rels = append(rels, rel)
		}
	}
	return rels
}
