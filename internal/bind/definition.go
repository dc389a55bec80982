package bind

import (
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/funcs"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/syntax"
)

// Definition binds the body of a function whose arguments are the columns of rel. It may aggregate them.
func Definition(rel *plan.Rel, tree *syntax.Expr) (e *plan.Expr, err error) {
	defer core.Catch(&err)
	b, s := binder{Env: Env{Funcs: funcs.Builtin()}}, scopeOf(rel)
	s.query = &plan.Query{}
	return b.settle(b.exprAt(s, tree, inResults)), nil
}
