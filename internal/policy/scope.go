package policy

import (
	"github.com/weir/weir/internal/bind"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/plan"
)

// Target is what scoping must know of the database that will run the plan. See emit.Dialect.
type Target struct {
	Engine                        string
	Native, Fences, FixedDecimals bool
	Arena                         *plan.Arena // the plan's, or nil
}

// scan is one read of a table that has a rule or a mask, and the subquery that will replace it.
type scan struct {
	*grant
	env   bind.Env
	rel   *plan.Rel // the caller's
	table *plan.Rel // the subquery's
	query *plan.Query

	fenceIsCheaper bool
}

// guard is a variable so that a test can show what leaks without it.
var guard = guardQuery

// Scope turns each read of a table into a read of its permitted rows, with masks
// applied, and keeps whatever can fail from running on any other row.
func (v *View) Scope(q *plan.Query, caller core.Caller, target Target) (err error) {
	defer core.Catch(&err)
	env := v.database.Full.Env(target.Engine, nil)
	env.Caller, env.Arena = &caller, target.Arena
	scans := map[*plan.Rel]*scan{}
	q.EachQuery(func(q *plan.Query) {
		q.EachRel(func(rel *plan.Rel) {
			if rel.Table == nil {
				return
			}
			if g := v.grants[rel.Table.Base]; g != nil && (g.restricts() || g.masks != nil) {
				scans[rel] = newScan(g, env, rel)
			}
		})
	})
	if len(scans) == 0 {
		return nil
	}
	q.Walk(func(e *plan.Expr) {
		if e.Op != plan.Column {
			return
		}
		if s := scans[e.Rel]; s != nil {
			s.read(e.Col, target)
		}
	})
	guard(q, scans, target)
	for _, s := range scans {
		s.rel.Table, s.rel.Query = nil, s.query
	}
	return nil
}

func newScan(g *grant, env bind.Env, rel *plan.Rel) *scan {
	s := &scan{grant: g, env: env, rel: rel, table: env.Scan(g.full, rel.Depth+1), query: env.Arena.Query()}
	s.query.Depth, s.query.Outputs, s.query.From = rel.Depth+1, env.Arena.Outputs(len(rel.Columns)), []*plan.Source{env.Arena.Source(s.table)}
	if g.rule != nil {
		s.query.Where = s.permitted()
	}
	return s
}

// permitted binds the rule afresh, since no part of a plan is shared.
func (s *scan) permitted() *plan.Expr {
	if s.equality == nil {
		return must(bind.Rule(s.env, s.table, s.rule))
	}
	arena, trial := s.env.Arena, s.equality.Args
	e := arena.Expr(*s.equality)
	e.Args = arena.Exprs(2)
	e.Args[0], e.Args[1] = arena.Column(s.table, trial[0].Col), must(bind.Attribute(s.env, s.rule.Args[1].Name, trial[1].Type))
	return e
}

// read makes the subquery give one of the caller's columns.
func (s *scan) read(col int, target Target) {
	out := &s.query.Outputs[col]
	if out.Expr != nil {
		return
	}
	c := &s.rel.Table.Columns[col]
	if out.Type = c.Type; c.Masked {
		out.Expr = must(bind.Mask(s.env, s.table, s.masks[c.Name], c.Type))
	} else {
		out.Expr = s.env.Arena.Column(s.table, s.full.ColumnIndex(c.Name))
	}
	if s.rule == nil || !c.Masked && !c.Computed {
		return
	}
	// The planner may put this expression wherever the column is used, below the rule.
	if r := (risks{native: target.Native, fixedDecimals: target.FixedDecimals, computed: true}); r.canFail(out.Expr) {
		if target.Fences {
			s.query.Fenced = true
		} else {
			wrap(out.Expr, s.test())
		}
	}
}

// test is the rule as a value of one row: true or false, never NULL.
func (s *scan) test() *plan.Expr { return plan.NewCall("is true", correlate(s.permitted())) }

// correlate turns x IN (SELECT y ...) into EXISTS (SELECT ... AND y = x). As a value,
// the first gathers the whole subquery before it answers for even one row.
func correlate(e *plan.Expr) *plan.Expr {
	switch {
	case e.Op == plan.And || e.Op == plan.Or:
		for i, arg := range e.Args {
			e.Args[i] = correlate(arg)
		}
	case e.Op == plan.Any && e.Query != nil && e.Query.IsPlain() && len(e.Args) == 1:
		match := &plan.Expr{Op: plan.Call, Type: e.Type, Func: e.Func, Args: []*plan.Expr{e.Query.Outputs[0].Expr, e.Args[0]}}
		if e.Func.Name == "=" {
			e.Query.Where, e.Query.Outputs[0].Expr = plan.AllOf(e.Query.Where, match), nil
			return &plan.Expr{Op: plan.Exists, Type: e.Type, Query: e.Query}
		}
	}
	return e
}

// must is for rules and masks, which bound once already. Only the caller's attributes can fail
// them now, and any other message might name what the caller cannot see.
func must(e *plan.Expr, err error) *plan.Expr {
	if err == nil {
		return e
	}
	if refusal := core.AsError(err); refusal.Code == core.Forbidden {
		panic(refusal)
	}
	panic(core.Errorf(core.Forbidden, "the caller's attributes do not fit the role's rules").Because(err))
}
