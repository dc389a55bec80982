package rewrite

import (
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/plan"
)

// Written is a scalar expression in PostgreSQL's SQL over copies of args, which it calls
// a, b, c and so on. It stands for a part of the expression e, whose place its errors have.
func Written(e *plan.Expr, sql string, args ...*plan.Expr) *plan.Expr {
	call := *e
	if call.Func == nil {
		call.Func = Call("coalesce", null(core.Text.Type())).Func
	}
	return new(expander).instance(sql, args, &call)
}

// Upwards changes e's parts, and then e. It does not enter a subquery.
func Upwards(e *plan.Expr, change func(e *plan.Expr)) { upwards(e, change) }

// NeverNull reports whether e is known never to be NULL.
func NeverNull(e *plan.Expr) bool { return neverNull(e) }

// Export makes e an output of rel's query, and refers to it.
func Export(rel *plan.Rel, e *plan.Expr) *plan.Expr { return export(rel, e) }

// Over makes a Rel that reads q.
func Over(q *plan.Query) *plan.Rel { return relOver(q) }
