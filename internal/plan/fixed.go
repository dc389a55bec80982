package plan

import (
	"regexp"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/funcs"
)

var modestSpan = regexp.MustCompile(`^-?\d{1,4}( months -?\d{1,5} days -?\d{1,15} microseconds)?$`)

// IsFixed reports whether e is a constant that no database can fail to work out:
// a value, or a moment such as date_trunc('month', now()) - interval '7 days'.
func (e *Expr) IsFixed() bool { return e.isFixed(6) }

func (e *Expr) isFixed(depth int) bool {
	switch {
	case e.Op == Value || e.Op == Word:
		return true
	case depth == 0 || e.Modifiers != nil:
		return false
	case e.Op == Cast:
		from := e.Args[0].Type
		return (from.IsMoment() && e.Type.IsMoment() || e.Implicit && funcs.SafeCast(from, e.Type)) && e.Args[0].isFixed(depth-1)
	case e.Op != Call || !e.Type.IsMoment() || e.Func.Allowed:
		return false
	case e.Calls("date_trunc"):
		return len(e.Args) == 2 && e.Args[1].isFixed(depth-1)
	case e.Calls("+") || e.Calls("-"):
		span := e.Args[1]
		return span.Op == Value && !span.Type.Is(core.Time) && modestSpan.MatchString(span.Text) && e.Args[0].isFixed(depth-1)
	}
	return len(e.Args) == 0
}
