package lower

import (
	"slices"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
)

// Arrays writes = ANY(array) as the dialect's form, and refuses to compare arrays, since
// the databases do not take NULL for a value like any other there.
func Arrays(d *emit.Dialect) rewrite.Rewrite {
	return rewrite.Exprs(func(e *plan.Expr) {
		switch {
		case len(e.Args) == 0:
		case e.Op == plan.Array && e.Args[0].Type.Array, e.Calls("array_agg") && e.Args[0].Type.Array:
			panic(rewrite.Lacks(e.Pos, "an array of arrays"))
		case e.Args[0].Type.Array && (e.Op == plan.In || e.Func != nil && e.Func.Compares && !slices.Contains([]string{"@>", "<@", "&&"}, e.Func.Name)):
			panic(rewrite.Lacks(e.Pos, "comparing arrays").Hintf("use @>, && or = ANY"))
		case isJSON(e.Args[0].Type) && (e.Op == plan.In || e.Func != nil && e.Func.Compares):
			panic(rewrite.Lacks(e.Pos, "comparing JSON").Hintf("compare a field's text, from ->>"))
		case e.Query != nil || e.Op != plan.Any && e.Op != plan.All || e.Args[1].Op == plan.Array || e.Args[0].Type != e.Args[1].Type.Elem():
		case e.Op == plan.Any && e.Func.Name == "=":
			*e = *emit.Formed(d.Forms["in array"], e.Type, e.Args...)
		case e.Op == plan.All && e.Func.Name == "<>":
			*e = *emit.Formed("(NOT "+d.Forms["in array"]+")", e.Type, e.Args...)
		}
	})
}

func isJSON(t core.Type) bool { return t.Kind == core.JSON || t.Kind == core.JSONB }

// Unordered refuses to sort the values whose order would not be PostgreSQL's.
var Unordered = rewrite.Unordered(func(t core.Type) bool { return t.Array || isJSON(t) })
