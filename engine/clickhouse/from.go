package clickhouse

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/weir/weir/engine/internal/lower"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
	"github.com/weir/weir/internal/syntax"
)

// joinKeys gives a key that always matches to an outer join that has none, since ClickHouse needs one.
var joinKeys = rewrite.Queries(func(q *plan.Query) {
	q.EachSource(func(s *plan.Source) {
		if s.On == nil || s.Join == syntax.InnerJoin {
			return
		}
		isKey := func(e *plan.Expr) bool {
			return e.Calls("=") && (readsOnly(e.Args[0], s.Left) && readsOnly(e.Args[1], s.Right) || readsOnly(e.Args[0], s.Right) && readsOnly(e.Args[1], s.Left))
		}
		if !slices.ContainsFunc(s.On.Conjuncts(), isKey) {
			s.On = plan.AllOf(emit.Formed("materialize({0})", s.On.Type, s.On), emit.Formed("(materialize(ignore({0})) = materialize(ignore({1})))", s.On.Type, someColumn(s.Left), someColumn(s.Right)))
		}
	})
})

func readsOnly(e *plan.Expr, s *plan.Source) bool {
	own := map[*plan.Rel]bool{}
	s.EachRel(func(rel *plan.Rel) { own[rel] = true })
	return varies(e) && !e.Has(func(e *plan.Expr) bool { return e.Op == plan.Column && !own[e.Rel] || e.Query != nil })
}

// varies reports whether ClickHouse is sure not to find e to be a constant.
func varies(e *plan.Expr) bool {
	switch {
	case e.Op == plan.Key:
		return varies(e.Ref)
	case e.Op == plan.Column && e.Rel.Body() != nil && (e.Rel.CTE == nil || !e.Rel.CTE.Recursive):
		return slices.ContainsFunc(e.Rel.Body().Origins(e.Col), varies)
	}
	return e.Op == plan.Column || e.Options != nil || e.Op != plan.Case && slices.ContainsFunc(e.Args, varies)
}

func someColumn(s *plan.Source) *plan.Expr {
	for s.Rel == nil {
		s = s.Left
	}
	for i := range s.Rel.Columns {
		if column := plan.NewColumn(s.Rel, i); varies(column) {
			return column
		}
	}
	if q := s.Rel.Query; q != nil && q.IsSelect() && !q.Distinct {
		return rewrite.Export(s.Rel, emit.Formed("rowNumberInBlock()", core.Int8.Type()))
	}
	return plan.NewColumn(s.Rel, 0)
}

// arrayJoins writes unnest as arrayJoin: in a subquery of its own or, if it reads the entries before it, over them.
var arrayJoins = rewrite.Queries(func(q *plan.Query) {
	var lateral []*plan.Rel
	q.EachRel(func(rel *plan.Rel) {
		switch {
		case rel.Calls == nil:
		case len(rel.Calls) > 1 || !rel.Calls[0].Calls("unnest"):
			panic(rewrite.Lacks(rel.Calls[0].Pos, rel.Calls[len(rel.Calls)-1].Func.Name+" in FROM"))
		case rewrite.OuterColumn(&plan.Query{Where: rel.Calls[0]}) != nil:
			lateral = append(lateral, rel)
		default:
			rel.Query = &plan.Query{}
			for _, e := range elements(rel) {
				rel.Query.Outputs = append(rel.Query.Outputs, plan.Output{Type: e.Type, Expr: e})
			}
			rel.Calls, rel.Lateral, rel.Ordinality = nil, false, false
		}
	})
	if len(lateral) > 1 {
		panic(rewrite.Lacks(lateral[1].Calls[0].Pos, "a second function in FROM that reads the entries before it").Hintf("put the first in a subquery"))
	}
	if lateral != nil {
		arrayJoin(q, lateral[0])
	}
})

// elements are the columns of unnest. Equal calls of arrayJoin in one query make one set of rows.
func elements(rel *plan.Rel) []*plan.Expr {
	array := rel.Calls[0].Args[0]
	if !rel.Ordinality {
		return []*plan.Expr{emit.Formed("arrayJoin({0})", array.Type.Elem(), array)}
	}
	const pair = "tupleElement(arrayJoin(arrayZip({0}, arrayEnumerate({0}))), "
	return []*plan.Expr{emit.Formed(pair+"1)", array.Type.Elem(), array), emit.Formed("toInt64("+pair+"2))", core.Int8.Type(), rewrite.Copy(array))}
}

// arrayJoin moves the rest of FROM into a subquery that has rel's columns too.
func arrayJoin(q *plan.Query, rel *plan.Rel) {
	switch last := q.From[len(q.From)-1]; {
	case last.Rel == rel && len(q.From) > 1:
		q.From = q.From[:len(q.From)-1]
	case last.Rel == nil && last.Right.Rel == rel && last.Join == syntax.InnerJoin:
		q.From[len(q.From)-1], q.Where = last.Left, plan.AllOf(q.Where, last.On)
	default:
		panic(rewrite.Lacks(rel.Calls[0].Pos, "a function that returns rows in this place").Hintf("put it last in FROM, after a comma"))
	}
	// The filter waits among the outputs, where SplitRows gives it the subquery's columns.
	q.Outputs, q.Where = append(q.Outputs, plan.Output{Expr: q.Where}), nil
	rows := rewrite.SplitRows(q, func(e *plan.Expr) bool { return e.Op == plan.Column && e.Rel == rel })
	q.Where, q.Outputs = q.Outputs[len(q.Outputs)-1].Expr, q.Outputs[:len(q.Outputs)-1]
	rewrite.Export(rows, plan.NewColumn(rel, 0)) // it makes rows even if nothing reads it
	for _, out := range rows.Query.Outputs {
		if out.Expr.Rel == rel {
			*out.Expr = *rewrite.Copy(elements(rel)[out.Expr.Col])
		}
	}
}

// clauses puts a set operation in a subquery if it has clauses, which ClickHouse would give to its last side alone.
var clauses = rewrite.Queries(func(q *plan.Query) {
	for _, cte := range q.With {
		if cte.Used && cte.Recursive && !cte.Query.All {
			panic(rewrite.Lacks(0, "a recursive UNION without ALL"))
		}
	}
	if !q.IsSelect() && (q.With != nil || q.OrderBy != nil || q.Limit != nil || q.Offset != nil) {
		rewrite.SplitOrder(q)
	}
})

// few is the most constants that are sent one by one.
const few = 16

// packed sends a long IN list, and each column of long VALUES, as one array.
var packed = rewrite.Queries(func(q *plan.Query) {
	q.EachExpr(func(e *plan.Expr) {
		rewrite.Upwards(e, func(e *plan.Expr) {
			if e.Op == plan.In && len(e.Args) > few {
				if members := array(e.Args[1:]); members != nil {
					*e = *emit.Formed("in({0}, {1})", e.Type, e.Args[0], members)
				}
			}
		})
	})
	if len(q.Rows) <= few {
		return
	}
	var columns []*plan.Expr
	for i := range q.Outputs {
		columns = append(columns, array(q.Origins(i)))
	}
	if slices.Contains(columns, nil) {
		return
	}
	rel := rewrite.Over(&plan.Query{})
	row := rewrite.Export(rel, emit.Formed("arrayJoin(arrayZip({*}))", core.Other.Type(), columns...))
	q.Rows, q.From = nil, []*plan.Source{{Rel: rel}}
	for i, out := range q.Outputs {
		q.Outputs[i].Expr = emit.Formed("tupleElement({0}, {1})", out.Type, rewrite.Copy(row), rewrite.Int(i+1))
	}
})

// array is one value that holds all the constants, or nil if something is not one.
func array(constants []*plan.Expr) *plan.Expr {
	t, modifiers := constants[0].Type, []int{76, 0}
	texts := make([]*string, len(constants))
	for i, e := range constants {
		if e.Type.Is(core.Numeric) && e.Op == plan.Call && e.Modifiers != nil && len(e.Args) == 1 && e.Args[0].Op == plan.Value {
			e = e.Args[0] // under the cast to the list's scale
		}
		switch {
		case e.Op == plan.Null:
		case e.Op != plan.Value || e.Unusual || t.Array || t.Is(core.Bytes):
			return nil
		default:
			_, scale := lower.Digits(e.Text)
			texts[i], modifiers[1] = &e.Text, max(modifiers[1], scale)
		}
	}
	text, _ := json.Marshal(texts) // strings cannot fail
	e := emit.Formed("CAST({0} AS {type})", t.ArrayOf(), &plan.Expr{Op: plan.Value, Type: t.ArrayOf(), Text: string(text)})
	e.Modifiers = modifiers
	return e
}

// reads gives each stored column its kind's one type, except beside a constant, where the bare column keeps its index.
func reads(root *plan.Query) *core.Error {
	unsigned := false
	root.Walk(func(e *plan.Expr) {
		unsigned = unsigned || e.Op == plan.Column && e.Rel.Table != nil && strings.Contains(e.Rel.Table.Columns[e.Col].Native, "UInt64")
	})
	root.Walk(func(e *plan.Expr) {
		// A UInt64 is read as an Int128, which becomes a decimal only by way of the widest.
		if unsigned && e.Type.Is(core.Numeric) && len(e.Args) == 1 && e.Args[0].Type.Is(core.Int8) && e.Options == nil {
			e.Args[0] = emit.Formed("toDecimal256({0}, 0)", core.Other.Type(), e.Args[0])
		}
	})
	root.EachQuery(readColumns)
	return nil
}

func readColumns(q *plan.Query) {
	var visit func(e *plan.Expr)
	visit = func(e *plan.Expr) {
		if e.Op == plan.Column && e.Rel.Table != nil {
			if form := readForm(&e.Rel.Table.Columns[e.Col]); form != "" {
				*e = *emit.Formed(form, e.Type, new(*e))
			}
			return
		}
		e.EachChild(visit)
	}
	for _, e := range q.Where.Conjuncts() {
		bare := (e.Op == plan.In || e.Op == plan.Call && e.Func.IsOperator() && e.Func.Compares || e.Calls("like")) && comparesAsStored(e.Args[0]) &&
			!slices.ContainsFunc(e.Args[1:], func(arg *plan.Expr) bool { return arg.Op != plan.Value })
		if !bare {
			visit(e)
		}
	}
	q.EachExpr(func(e *plan.Expr) {
		if e != q.Where {
			visit(e)
		}
	})
}

func comparesAsStored(e *plan.Expr) bool {
	if e.Op != plan.Column || e.Rel.Table == nil {
		return false
	}
	name, _, _ := unwrap(e.Rel.Table.Columns[e.Col].Native)
	return name == "String" || e.Type.IsInteger()
}
