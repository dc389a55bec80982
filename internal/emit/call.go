package emit

import (
	"slices"
	"strings"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/funcs"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/syntax"
)

func (p *printer) call(e *plan.Expr) {
	form := p.chosen(e.Func.Name, e)
	if form == "" {
		form = p.form(e.Func, e.Args)
	}
	if form == Standard && !p.Native && PostgresForms[e.Func.Name] != "" {
		form = PostgresForms[e.Func.Name]
	}
	switch form {
	case "":
		panic(p.lacks(e.Pos, e.Func.Signature()))
	case Standard:
		p.standard(e)
	default:
		p.fill(form, e)
	}
	if e.Options != nil && e.Options.Filter != nil && !strings.Contains(form, "{filter}") && !strings.Contains(form, "{cond}") {
		p.fill("{filter}", e)
	}
	if e.IsWindow() && !strings.Contains(form, "{over}") {
		p.fill("{over}", e)
	}
}

func (p *printer) chosen(name string, e *plan.Expr) string {
	choose := p.Choosers[name]
	if choose == nil || e.Text != "" {
		return e.Text
	}
	form, err := choose(e)
	if err != nil {
		panic(err.At(e.Pos))
	}
	e.Text = form
	return form
}

// construct is the form of a key of defaults.
func (p *printer) construct(key string, pos core.Pos) string {
	form, ok := p.Forms[key]
	if !ok {
		return defaults[key]
	}
	if form == "" {
		panic(p.lacks(pos, key))
	}
	return form
}

func (p *printer) standard(e *plan.Expr) {
	fn := e.Func
	if fn.IsOperator() {
		if p.text("("); len(e.Args) == 2 {
			p.expr(e.Args[0])
			p.text(" ")
		}
		p.text(fn.Name)
		p.clause(" ", e.Args[len(e.Args)-1])
		p.text(")")
		return
	}
	switch {
	case fn.Allowed && (p.Native || fn.Schema != ""):
		p.qualifiedName(fn.Schema, fn.Name)
	case p.Native && !slices.ContainsFunc(e.Args, hasOwnFunctions):
		// No function that somebody put on the search path can stand in for a built-in.
		p.text("pg_catalog.")
		fallthrough
	default:
		p.text(fn.Name)
	}
	switch {
	case e.Options == nil, len(e.Args) > 0 && !e.Options.Distinct && e.Options.OrderBy == nil:
		p.bracketed(e.Args, ", ")
	case fn.Class == funcs.Ordered:
		p.fill("({*}) WITHIN GROUP ({order})", e)
	case fn.Class == funcs.Aggregate && len(e.Args) == 0:
		p.text("(*)")
	default:
		p.fill("({distinct}{*}{order})", e)
	}
}

// hasOwnFunctions is true of citext, whose replace, strpos and max are not those of text.
func hasOwnFunctions(e *plan.Expr) bool {
	t := e.Bare().Type
	return t.IsText() && t.Def != nil
}

// fill prints a form, with e's parts at its marks.
func (p *printer) fill(form string, e *plan.Expr) {
	if !p.Native {
		p.checkRepeats(form, e)
	}
	for {
		before, rest, found := strings.Cut(form, "{")
		if p.text(before); !found {
			return
		}
		mark, after, _ := strings.Cut(rest, "}")
		if !p.part(mark, e) {
			p.text("{") // a brace of the SQL's own
			after = rest
		}
		form = after
	}
}

// checkRepeats refuses a form that would draw a random number twice where the query drew it once.
func (p *printer) checkRepeats(form string, e *plan.Expr) {
	for i, arg := range e.Args[:min(len(e.Args), 7)] {
		uses := strings.Count(form, "{"+string(rune('0'+i))+"}") + strings.Count(form, "{*}")
		if uses > 1 && arg.Has((*plan.Expr).IsVolatile) {
			panic(p.lacks(e.Pos, "a value that changes on each call, in this place,").Hintf("compute it in a subquery first"))
		}
	}
}

func (p *printer) part(mark string, e *plan.Expr) bool {
	switch mark {
	case "0", "1", "2", "3", "4", "5", "6":
		p.expr(e.Args[mark[0]-'0'])
	case "*":
		p.list(e.Args, ", ")
	case "1*":
		p.list(e.Args[1:], ", ")
	case "type":
		name := p.Type(e.Type, e.Modifiers)
		if name == "" {
			panic(p.lacks(e.Pos, "the type "+anonymous(e.Type).String()))
		}
		p.text(name)
	case "query":
		p.subquery(e.Query)
	case "rel":
		p.numbered(p.alias, p.rels.of(e.Rel))
	case "key":
		p.expr(e.Options.OrderBy[0].Expr)
	case "cond":
		p.expr(e.Options.Filter)
	case "distinct":
		if e.Options.Distinct {
			p.text("DISTINCT ")
		}
	case "order":
		p.orderBy(" ORDER BY ", e.Options.OrderBy)
	case "filter":
		if e.Options.Filter != nil {
			p.clause(" FILTER (WHERE ", e.Options.Filter)
			p.text(")")
		}
	case "over":
		if e.Options.Over != nil {
			p.window(e.Options.Over)
		}
	default:
		return false
	}
	return true
}

func (p *printer) window(w *plan.Window) {
	p.text(" OVER (")
	order := "ORDER BY "
	if w.PartitionBy != nil {
		p.text("PARTITION BY ")
		p.list(w.PartitionBy, ", ")
		order = " ORDER BY "
	}
	p.orderBy(order, w.OrderBy)
	if f := w.Frame; f != nil {
		if p.PlainFrames && (f.Unit == syntax.Groups || f.Exclude != "") {
			panic(p.lacks(0, "a frame with GROUPS or EXCLUDE"))
		}
		p.text(" " + string(f.Unit))
		p.bound(" BETWEEN ", w.StartOffset, f.Start)
		p.bound(" AND ", w.EndOffset, f.End)
		if f.Exclude != "" {
			p.text(" " + string(f.Exclude))
		}
	}
	p.text(")")
}

func (p *printer) bound(keyword string, offset *plan.Expr, bound syntax.Bound) {
	if p.text(keyword); offset != nil {
		p.count("", offset)
		p.text(" ")
	}
	p.text(string(bound))
}
