package rewrite

import (
	"slices"
	"strconv"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/literal"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/syntax"
)

// DistinctOn keeps the rows that are first among those with the same keys.
var DistinctOn = Queries(func(q *plan.Query) {
	if q.DistinctOn == nil {
		return
	}
	SplitOrder(q)
	var keys []*plan.Expr
	for _, o := range q.DistinctOn {
		keys = append(keys, o.Expr)
	}
	q.DistinctOn = nil
	keepWhere(q, over(Call("row_number"), keys, new(copier).orders(q.OrderBy)), Int(1))
})

// WithTies keeps the rows whose rank is within the limit.
var WithTies = Queries(func(q *plan.Query) {
	if !q.WithTies {
		return
	}
	SplitOrder(q)
	last := q.Limit
	if q.Offset != nil {
		last = Call("+", last, Copy(q.Offset))
	}
	some := Call(">", Copy(q.Limit), Int(0))
	q.Limit, q.WithTies = nil, false
	keepWhere(q, over(Call("rank"), nil, new(copier).orders(q.OrderBy)), last)
	q.Where = plan.AllOf(q.Where, some)
})

// keepWhere keeps the rows of q for which a window's value is at most last.
func keepWhere(q *plan.Query, window, last *plan.Expr) {
	rel := SplitRows(q, nil)
	q.Where = Call("<=", export(rel, window), last)
}

// SetOpsAll writes INTERSECT ALL and EXCEPT ALL by numbering equal rows, which makes them distinct.
var SetOpsAll = Queries(func(q *plan.Query) {
	if q.Left == nil || !q.All || q.SetOp == syntax.Union {
		return
	}
	rel := SplitOrder(q)
	op := rel.Query
	numbered := func(side *plan.Query) *plan.Query {
		out := selectFrom(relOver(side), len(side.Outputs))
		var all []*plan.Expr
		for _, o := range out.Outputs {
			all = append(all, Copy(o.Expr))
		}
		out.Outputs = append(out.Outputs, plan.Output{Type: core.Int8.Type(), Expr: over(Call("row_number"), all, nil)})
		return out
	}
	op.Left, op.Right, op.All = numbered(op.Left), numbered(op.Right), false
	op.Outputs = append(op.Outputs, plan.Output{Type: core.Int8.Type()})
	rel.AddColumn(core.Int8.Type())
})

// NullOrder is for a database in which NULL always sorts lowest. It sorts by IS NULL first where that is not wanted.
var NullOrder = copying(func(q *plan.Query) {
	q.EachResult(func(e *plan.Expr) {
		upwards(e, func(e *plan.Expr) {
			if e.Options == nil {
				return
			}
			e.Options.OrderBy = placeNulls(q, e.Options.OrderBy)
			switch w := e.Options.Over; {
			case w == nil:
			case w.Frame == nil || w.Frame.Unit != syntax.Range || w.StartOffset == nil && w.EndOffset == nil:
				w.OrderBy = placeNulls(q, w.OrderBy)
			// Such a frame takes one key. NULLs are a group apart, so their place matters only to an unbounded end.
			case misplacesNulls(q, w.OrderBy[0]) && (w.Frame.Start == syntax.UnboundedPreceding || w.Frame.End == syntax.UnboundedFollowing):
				panic(Lacks(e.Pos, "a RANGE with an offset and an unbounded end, over a key that may be NULL,"))
			}
		})
	})
	if slices.ContainsFunc(q.OrderBy, func(o plan.Order) bool { return misplacesNulls(q, o) }) {
		if !q.IsSelect() || q.Distinct {
			SplitOrder(q)
		}
		q.OrderBy = placeNulls(q, q.OrderBy)
	}
})

func keyOf(q *plan.Query, o plan.Order) *plan.Expr {
	if o.Expr != nil {
		return o.Expr
	}
	return q.Outputs[o.Output].Expr
}

func misplacesNulls(q *plan.Query, o plan.Order) bool {
	return o.NullsFirst == o.Desc && (q.Sets != nil || !neverNull(keyOf(q, o)))
}

func placeNulls(q *plan.Query, orders []plan.Order) []plan.Order {
	var placed []plan.Order
	for _, o := range orders {
		if misplacesNulls(q, o) {
			placed = append(placed, plan.Order{Expr: Call("is null", Copy(keyOf(q, o))), Desc: o.NullsFirst, NullsFirst: !o.NullsFirst})
		}
		placed = append(placed, o)
	}
	return placed
}

// neverNull knows enough to leave ORDER BY id, and ORDER BY count(*), as an index can serve them. e may be nil.
func neverNull(e *plan.Expr) bool {
	if e == nil {
		return false
	}
	switch e = e.Bare(); e.Op {
	case plan.Value, plan.Word:
		return true
	case plan.Call:
		return e.Calls("count") || e.Calls("random") || e.Calls("row_number") || e.Calls("is null")
	case plan.Column:
		if q := e.Rel.Query; q != nil {
			return !e.Rel.Outer && q.IsSelect() && q.Sets == nil && neverNull(q.Outputs[e.Col].Expr)
		}
		return !e.Rel.Outer && e.Rel.Table != nil && e.Rel.Columns[e.Col].NotNull
	}
	return false
}

// EnumOrder is for a database that may compare an enum as text. It sorts and compares by each label's position.
var EnumOrder = copying(func(q *plan.Query) {
	isEnum := func(o plan.Order) bool {
		return o.Expr == nil && q.Outputs[o.Output].Type.Is(core.Enum) || o.Expr != nil && o.Expr.Type.Is(core.Enum)
	}
	positions := func(orders []plan.Order) {
		for i, o := range orders {
			if isEnum(o) {
				orders[i].Expr = position(keyOf(q, o))
			}
		}
	}
	q.EachExpr(func(e *plan.Expr) {
		upwards(e, func(e *plan.Expr) {
			if e.Func == nil {
				return
			}
			switch name := e.Func.Name; {
			case e.Type.Is(core.Enum) && slices.Contains([]string{"min", "max", "greatest", "least", "percentile_disc", "mode"}, name):
				panic(Lacks(e.Pos, name+" of an enum").Hintf("cast it to text, or use ORDER BY with LIMIT 1"))
			case e.Options != nil:
				if positions(e.Options.OrderBy); e.Options.Over != nil {
					positions(e.Options.Over.OrderBy)
				}
			case !slices.Contains([]string{"<", "<=", ">", ">="}, name) || !e.Args[0].Type.Is(core.Enum):
			case e.Op == plan.Call:
				*e = *Call(name, position(e.Args[0]), position(e.Args[1]))
			default:
				panic(Lacks(e.Pos, name+" with ANY or ALL of an enum"))
			}
		})
	})
	if slices.ContainsFunc(q.OrderBy, isEnum) && (!q.IsSelect() || q.Distinct) {
		SplitOrder(q)
	}
	positions(q.OrderBy)
})

func position(enum *plan.Expr) *plan.Expr {
	e := &plan.Expr{Op: plan.Case, Type: core.Int4.Type()}
	for i, label := range enum.Type.Def.Labels {
		e.Args = append(e.Args, Call("=", Copy(enum), &plan.Expr{Op: plan.Value, Type: enum.Type, Text: label}), Int(i))
	}
	e.Args = append(e.Args, null(e.Type))
	return e
}

// Unordered refuses to sort values that the database holds in a form whose order is not PostgreSQL's.
func Unordered(test func(core.Type) bool) Rewrite {
	check := func(pos core.Pos, t core.Type) {
		if test(t) {
			panic(Lacks(pos, "the order of "+t.Public()+" values").Hintf("sort or compare by a part of the value"))
		}
	}
	return Queries(func(q *plan.Query) {
		keys := func(orders []plan.Order) {
			for _, o := range orders {
				if o.Expr != nil {
					check(o.Expr.Pos, o.Expr.Type)
				} else {
					check(0, q.Outputs[o.Output].Type)
				}
			}
		}
		keys(q.OrderBy)
		q.EachExpr(func(e *plan.Expr) {
			upwards(e, func(e *plan.Expr) {
				if e.Func != nil && slices.Contains([]string{"<", "<=", ">", ">=", "min", "max", "greatest", "least"}, e.Func.Name) {
					check(e.Pos, e.Args[0].Type)
				}
				if e.Options != nil {
					if keys(e.Options.OrderBy); e.Options.Over != nil {
						keys(e.Options.Over.OrderBy)
					}
				}
			})
		})
	})
}

// RangesByCount is for a database whose RANGE frames take offsets only over the types
// that pass the test. It counts dates and times in microseconds, and refuses the rest.
func RangesByCount(native func(core.Type) bool) Rewrite {
	return Exprs(func(e *plan.Expr) {
		if !e.IsWindow() {
			return
		}
		w := e.Options.Over
		if w.StartOffset == nil && w.EndOffset == nil || w.Frame.Unit != syntax.Range || native(w.OrderBy[0].Expr.Type) {
			return
		}
		key := w.OrderBy[0].Expr
		for _, offset := range []*plan.Expr{w.StartOffset, w.EndOffset} {
			if offset == nil {
				continue
			}
			text, constant := Constant(offset)
			i, err := literal.ParseInterval(text)
			// In a zone, a day is not always 24 hours.
			if !constant || err != nil || !offset.Type.Is(core.Interval) || i.Months != 0 || i.Days != 0 && key.Type.Is(core.Timestamptz) || key.Type.Is(core.Interval) {
				panic(Lacks(e.Pos, "this RANGE offset over a "+key.Type.Public()).Hintf("count ROWS, or order by a date and give the offset in days"))
			}
			*offset = *Value(core.Int8, strconv.FormatInt(i.Days*86400e6+i.Micros, 10))
		}
		w.OrderBy[0].Expr = Cast(Call("*", Call("extract", plan.NewWord(core.Text, "epoch"), key), Int(1e6)), core.Int8.Type())
	})
}
