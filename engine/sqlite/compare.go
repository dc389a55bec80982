package sqlite

import (
	"strings"
	"time"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
)

// asStored is the type of a column that is read as SQLite holds it.
var asStored = core.Other.Type()

// compareStored lets a comparison of decimals or dates use the stored values, and so the table's indexes.
func compareStored(e *plan.Expr) {
	if e.Op != plan.Call || !e.Func.IsOperator() || !e.Func.Compares || e.Args[0].Type.Array {
		return
	}
	name, left, right := e.Func.Name, e.Args[0].Bare(), e.Args[1].Bare()
	switch t := e.Args[0].Type; {
	case t.Is(core.Numeric) && isStoredNumber(left) && isStoredNumber(right):
		*e = *emit.Formed("({0} "+name+" {1})", e.Type, storedNumber(left), storedNumber(right))
	case (t.Is(core.Date) || t.Is(core.Timestamp)) && name != "<>" && right.Op == plan.Value && !right.Unusual && source(left) != nil:
		// However its time is written, a stored date starts with its day.
		day, bounds := right.Text[:len(time.DateOnly)], []*plan.Expr{new(*e)}
		if name[0] != '<' {
			bounds = append(bounds, emit.Formed("({0} >= {1})", e.Type, stored(left), rewrite.Value(core.Text, day)))
		}
		if name[0] != '>' {
			bounds = append(bounds, emit.Formed("({0} < {1})", e.Type, stored(left), rewrite.Value(core.Text, day+"~")))
		}
		*e = *plan.AllOf(append(bounds[1:], bounds[0])...)
	}
}

// source is the table's column that e is, perhaps through a scan's subquery, or nil.
func source(e *plan.Expr) *plan.Expr {
	if e.Op != plan.Column {
		return nil
	}
	if q := e.Rel.Query; q != nil && q.IsPlain() && !q.Distinct {
		e = q.Outputs[e.Col].Expr
	}
	if e.Op != plan.Column || e.Rel.Table == nil || e.Rel.Columns[e.Col].Computed {
		return nil
	}
	return e
}

func stored(e *plan.Expr) *plan.Expr {
	raw := new(*source(e))
	if raw.Type = asStored; e.Rel.Query == nil {
		return raw
	}
	e.Rel.Query.Outputs = append(e.Rel.Query.Outputs, plan.Output{Type: asStored, Expr: raw})
	return e.Rel.AddColumn(asStored)
}

// isStoredNumber is true of an integer, a short constant, and a decimal that is stored as it is read.
func isStoredNumber(e *plan.Expr) bool {
	if e.Type.IsInteger() || e.Op == plan.Value {
		return e.Type.IsInteger() || !e.Unusual && len(strings.TrimLeft(e.Text, "-0.")) <= 15
	}
	column := source(e)
	return column != nil && affinity(column.Rel.Columns[column.Col].Native) == "NUMERIC" && column.Rel.Columns[column.Col].Scale == 0
}

func storedNumber(e *plan.Expr) *plan.Expr {
	switch {
	case e.Type.IsInteger():
		return e
	case e.Op == plan.Value:
		return rewrite.Value(core.Float8, e.Text)
	}
	return stored(e)
}
