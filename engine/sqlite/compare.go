package sqlite

import (
	"slices"
	"strings"

	"github.com/weir/weir/internal/catalog"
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
	case name == "<>" || source(left) == nil || !right.IsFixed():
	case left.Type.Is(core.Numeric) && t == left.Type && affinity(declaration(left).Native) == "NUMERIC":
		bound(e, "(CAST({1} AS REAL) - abs(CAST({1} AS REAL)) * 1e-14)", "(CAST({1} AS REAL) + abs(CAST({1} AS REAL)) * 1e-14)")
	case t.IsMoment() && t == left.Type && t.Kind != core.Timestamptz, t.Is(core.Timestamp) && left.Type.Is(core.Date):
		// However its time is written, a stored date starts with its day.
		bound(e, "substr({1}, 1, 10)", "(substr({1}, 1, 10) || '~')")
	case t.Is(core.Timestamptz): // an offset moves it by less than two days
		bound(e, "coalesce(date({1}, '-2 days'), substr({1}, 1, 0))", "(coalesce(date({1}, '+2 days'), substr({1}, 1, 0) || '9999') || '~')")
	}
}

// bound puts, before a comparison with a constant, limits on the stored value that it implies.
func bound(e *plan.Expr, least, most string) {
	var limits []*plan.Expr
	limit := func(form string) {
		limits = append(limits, emit.Formed(form, e.Type, stored(e.Args[0].Bare()), rewrite.Copy(e.Args[1])))
	}
	// The collation that the constant brings would rule out the column's index.
	if e.Func.Name[0] != '<' {
		limit("({0} >= (" + least + " COLLATE BINARY))")
	}
	if e.Func.Name[0] != '>' {
		limit("({0} <= (" + most + " COLLATE BINARY))")
	}
	*e = *plan.AllOf(append(limits, new(*e))...)
}

func declaration(e *plan.Expr) *catalog.Column { return &source(e).Rel.Columns[source(e).Col] }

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
	return source(e) != nil && affinity(declaration(e).Native) == "NUMERIC" && declaration(e).Scale == 0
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

// checkStored makes arithmetic fail on a text that came into a column of numbers
// after its type was settled. SQLite would take it for 0.
func checkStored(e *plan.Expr) {
	if e.Op != plan.Call || e.Text != "" || !slices.Contains([]string{"+", "-", "*", "abs", "sum", "avg"}, e.Func.Name) {
		return
	}
	for i, arg := range e.Args {
		if column := arg.Bare(); source(column) != nil && (column.Type.IsInteger() || column.Type.IsFloat()) && readForm(declaration(column)) == "" {
			// Any text or blob sorts above any number.
			e.Args[i] = emit.Formed("iif({0} >= '', pg('fail', {0}), {1})", arg.Type, rewrite.Copy(column), arg)
		}
	}
}
