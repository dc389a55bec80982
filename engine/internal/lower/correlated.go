package lower

import (
	"cmp"
	"slices"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
	"github.com/weir/weir/internal/syntax"
)

// Correlations writes a subquery that reads outer columns only through equalities as IN or as a join.
//
// Any other is left to the database. If that is not to be trusted, it is mended or refused: ClickHouse makes
// a join of it, in which a NULL finds no partner, no partner gives NULL, and one of several is taken silently.
func Correlations(d *emit.Dialect, trusted bool) rewrite.Rewrite {
	c := correlator{d.Forms, trusted}
	return rewrite.Queries(func(q *plan.Query) {
		late := false
		if eachCorrelated(q.EachResult, func(*plan.Expr) { late = true }); late && q.Grouped {
			c.rows(rewrite.SplitGroups(q).Query)
		}
		c.rows(q)
	})
}

type correlator struct {
	forms   map[string]string
	trusted bool
}

func eachCorrelated(clauses func(func(*plan.Expr)), visit func(*plan.Expr)) {
	clauses(func(e *plan.Expr) {
		rewrite.Upwards(e, func(e *plan.Expr) {
			if isCorrelated(e) {
				visit(e)
			}
		})
	})
}

// rows is for a query whose subqueries are each run for one of its rows, and not for a group.
func (c correlator) rows(q *plan.Query) {
	eachCorrelated(q.EachExpr, func(e *plan.Expr) {
		switch {
		case e.Op == plan.Subquery && isScalar(e.Query):
			if _, _, _, ok := equalities(new(*e.Query)); ok || !c.trusted || e.Query.Limit != nil {
				*e = *c.scalar(e)
			}
		case e.Op == plan.Exists && plainExists(e.Query):
		case !c.trusted:
			panic(TooCorrelated(e.Pos))
		}
	})
	eachCorrelated(q.EachExpr, c.asMembership)
	clauses := &plan.Query{Outputs: q.Outputs, Where: q.Where, Keys: q.Keys, DistinctOn: q.DistinctOn, OrderBy: q.OrderBy}
	if eachCorrelated(clauses.EachExpr, func(e *plan.Expr) { asJoin(q, e) }); c.trusted {
		return
	}
	eachCorrelated(q.EachExpr, checkStrict)

	// ClickHouse takes them only in WHERE and among plain outputs.
	if q.IsSelect() && slices.ContainsFunc(q.OrderBy, func(o plan.Order) bool { return cmp.Or(o.Expr, q.Outputs[o.Output].Expr).Has(isCorrelated) }) {
		q = rewrite.SplitOrder(q).Query
	}
	early := map[*plan.Expr]bool{}
	collect := func(e *plan.Expr) {
		if e.Has(isCorrelated) {
			early[e] = true
		}
	}
	for _, key := range q.Keys {
		collect(key)
	}
	q.EachResult(func(e *plan.Expr) {
		rewrite.Upwards(e, func(e *plan.Expr) {
			if e.IsAggregate() || e.IsWindow() && !q.Grouped {
				e.EachChild(collect)
			}
		})
	})
	if len(early) > 0 {
		rewrite.SplitRows(q, func(e *plan.Expr) bool { return early[e] })
	}
}

// plainExists leaves out what cannot change whether there are rows, if it can.
func plainExists(q *plan.Query) bool {
	if !q.IsSelect() || q.Offset != nil || q.Limit != nil && !isOne(q.Limit) || q.Grouped && (q.Keys == nil || q.Sets != nil) {
		return false
	}
	if q.Outputs, q.OrderBy, q.Limit, q.Distinct, q.DistinctOn = nil, nil, nil, false, nil; q.Having == nil {
		q.Grouped, q.Keys = false, nil
	}
	return true
}

// equalities takes out of a subquery's WHERE all that reads the outer query, if that
// is only inner[i] = outer[i] and conditions on the outer row alone. Otherwise it reports false.
func equalities(q *plan.Query) (inner, outer, conditions []*plan.Expr, ok bool) {
	own := func(e *plan.Expr) bool {
		return rewrite.OuterColumn(&plan.Query{With: q.With, From: q.From, Where: e}) == nil
	}
	rels := map[*plan.Rel]bool{}
	q.EachRel(func(rel *plan.Rel) { rels[rel] = true })
	foreign := func(e *plan.Expr) bool {
		alone := true
		e.Walk(func(e *plan.Expr) { alone = alone && !rels[e.Rel] && !e.IsVolatile() })
		return alone && (q.With == nil || !e.Has(func(e *plan.Expr) bool { return e.Query != nil }))
	}
	rest := *q
	rest.Where = nil
	for _, e := range q.Where.Conjuncts() {
		switch {
		case own(e):
			rest.Where = plan.AllOf(rest.Where, e)
		case foreign(e):
			conditions = append(conditions, e)
		case e.Calls("=") && own(e.Args[0]) && foreign(e.Args[1]):
			inner, outer = append(inner, e.Args[0]), append(outer, e.Args[1])
		case e.Calls("=") && own(e.Args[1]) && foreign(e.Args[0]):
			inner, outer = append(inner, e.Args[1]), append(outer, e.Args[0])
		default:
			return nil, nil, nil, false
		}
	}
	if ok = rewrite.OuterColumn(&rest) == nil; ok {
		q.Where = rest.Where
	}
	return inner, outer, conditions, ok
}

// asMembership writes EXISTS as IN.
func (c correlator) asMembership(e *plan.Expr) {
	if e.Op != plan.Exists || e.Query.Outputs != nil || e.Query.Grouped {
		return
	}
	found := new(*e)
	found.Query = new(*e.Query)
	inner, outer, conditions, ok := equalities(found.Query)
	if !ok || c.trusted && len(inner) > 1 { // Trino fails on a row that holds a NULL
		return
	}
	for _, key := range inner {
		found.Op, found.Args, found.Func = plan.Any, outer, rewrite.Call("=", rewrite.Int(0), rewrite.Int(0)).Func
		found.Query.Outputs = append(found.Query.Outputs, plan.Output{Type: key.Type, Expr: key})
	}
	*e = *rewrite.Call("coalesce", plan.AllOf(append(conditions, found)...), plan.NewWord(core.Bool, "false"))
}

// asJoin works out an aggregating subquery once for each value of its keys, and joins it to q.
func asJoin(q *plan.Query, e *plan.Expr) {
	if e.Op != plan.Subquery || !e.Query.Grouped || e.Query.Having != nil || e.Query.Limit != nil || !isScalar(e.Query) || q.From == nil ||
		rewrite.OuterColumn(&plan.Query{With: q.With, From: q.From, Where: e}) != nil {
		return
	}
	inner, outer, conditions, ok := equalities(e.Query)
	if !ok {
		return
	}
	groups := rewrite.Over(e.Query)
	groups.Outer, groups.Query.Keys = true, inner
	for i, key := range inner {
		conditions = append(conditions, rewrite.Call("=", outer[i], rewrite.Export(groups, &plan.Expr{Op: plan.Key, Type: key.Type, Ref: key})))
	}
	joined := &plan.Source{Join: syntax.LeftJoin, Left: chain(q.From), Right: &plan.Source{Rel: groups}, On: plan.AllOf(conditions...)}
	q.From, *e = []*plan.Source{joined}, *plan.NewColumn(groups, 0)
}

func isCorrelated(e *plan.Expr) bool { return e.Query != nil && rewrite.OuterColumn(e.Query) != nil }

func isOne(e *plan.Expr) bool {
	text, _ := rewrite.Constant(e)
	return text == "1"
}

// TooCorrelated refuses a subquery that the database cannot make a join of.
func TooCorrelated(pos core.Pos) *core.Error {
	return rewrite.Lacks(pos, "this use of an outer query's column in a subquery").Hintf("compute the subquery for all rows in a CTE, and join it")
}

var strictCalls = []string{"lower", "upper", "like", "ilike", "date_trunc", "extract", "date_part", "abs", "round", "is not null", "same bytes"}

// strictIn lists the columns and keys whose being NULL keeps e from being true.
func strictIn(e *plan.Expr) (found []*plan.Expr) {
	switch {
	case e.Op == plan.Column || e.Op == plan.Key:
		return []*plan.Expr{e}
	case e.Op == plan.Cast, e.Op == plan.Call && (e.Func.IsOperator() && !e.Type.Array || slices.Contains(strictCalls, e.Func.Name)):
		for _, arg := range e.Args {
			if !arg.Calls("is not null") {
				found = append(found, strictIn(arg)...)
			}
		}
	}
	return found
}

// checkStrict refuses a subquery that could have rows though an outer column that it reads is NULL, or that holds another.
func checkStrict(e *plan.Expr) {
	var strict []*plan.Expr
	for _, condition := range e.Query.Where.Conjuncts() {
		strict = append(strict, strictIn(condition)...)
	}
	rels, keys := map[*plan.Rel]bool{}, map[*plan.Expr]bool{}
	e.Query.EachQuery(func(q *plan.Query) {
		q.EachRel(func(rel *plan.Rel) { rels[rel] = true })
		for _, key := range q.Keys {
			keys[key] = true
		}
	})
	e.Query.Walk(func(part *plan.Expr) {
		outer := part.Op == plan.Column && !rels[part.Rel] || part.Op == plan.Key && !keys[part.Ref]
		if isCorrelated(part) || outer && !rewrite.NeverNull(part) && !slices.ContainsFunc(strict, func(s *plan.Expr) bool { return plan.Equal(s, part) }) {
			panic(TooCorrelated(part.Pos))
		}
	})
}
