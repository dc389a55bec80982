package emit

import (
	"strings"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/funcs"
	"github.com/weir/weir/internal/plan"
)

// expr prints e so that it can stand beside any operator.
func (p *printer) expr(e *plan.Expr) {
	if p.Wrap != nil {
		if before, after, ok := strings.Cut(p.Wrap(e), "{0}"); ok {
			p.text(before)
			for part := range strings.SplitSeq(after, "{0}") {
				p.unwrapped(e)
				p.text(part)
			}
			return
		}
	}
	p.unwrapped(e)
}

func (p *printer) unwrapped(e *plan.Expr) {
	if len(p.sql) > maxSQL {
		panic(core.Errorf(core.TooLarge, "written out for %s, the query is over %d bytes", p.Name, maxSQL))
	}
	switch e.Op {
	case plan.Null:
		p.fill(p.construct("null", e.Pos), e)
	case plan.Value:
		p.value(e)
	case plan.Word:
		p.word(e)
	case plan.Column:
		p.column(e)
	case plan.Key:
		if p.Native && (e.Ref.Op == plan.And || e.Ref.Op == plan.Or) {
			// PostgreSQL's parser merges (a AND b) AND c, brackets or not, and would lose sight of the key.
			p.fill("CAST({0} AS {type})", &plan.Expr{Type: e.Type, Args: []*plan.Expr{e.Ref}})
			return
		}
		p.expr(e.Ref)
	case plan.Call:
		p.call(e)
	case plan.Cast:
		p.cast(e)
	case plan.And:
		p.bracketed(e.Args, " AND ")
	case plan.Or:
		p.bracketed(e.Args, " OR ")
	case plan.Not:
		p.fill("(NOT {0})", e)
	case plan.Case, plan.Guard:
		p.choice(e.Args)
	case plan.In:
		p.fill(p.construct("in", e.Pos), e)
	case plan.Any, plan.All:
		p.quantified(e)
	case plan.Exists:
		p.text("EXISTS ")
		p.subquery(e.Query)
	case plan.Subquery:
		p.subquery(e.Query)
	case plan.Array:
		p.array(e)
	case plan.Row:
		p.fill(p.construct("(a, b)", e.Pos), e)
	}
}

func (p *printer) list(exprs []*plan.Expr, separator string) {
	for i, e := range exprs {
		if i > 0 {
			p.text(separator)
		}
		p.expr(e)
	}
}

func (p *printer) bracketed(exprs []*plan.Expr, separator string) {
	p.text("(")
	p.list(exprs, separator)
	p.text(")")
}

func (p *printer) word(e *plan.Expr) {
	switch {
	case e.Type.Is(core.Bool):
		p.text(p.construct(e.Text, e.Pos))
	case e.Type.IsText():
		p.text("'")
		p.text(e.Text)
		p.text("'")
	default:
		p.text(e.Text)
	}
}

func (p *printer) column(e *plan.Expr) {
	if e.Rel.Calls != nil && p.CallColumn != nil {
		p.fill(p.CallColumn(e.Rel, e.Col), &plan.Expr{Pos: e.Pos, Type: e.Type, Rel: e.Rel, Args: e.Rel.Calls[0].Args})
		return
	}
	p.numbered(p.alias, p.rels.of(e.Rel))
	if t := e.Rel.Table; t != nil {
		p.text(".")
		p.name(t.Columns[e.Col].Name)
	} else {
		p.numbered(".c", e.Col+1)
	}
}

func (p *printer) cast(e *plan.Expr) {
	// Left to itself, PostgreSQL compares across types and so keeps its indexes.
	if e.Implicit && p.Native {
		p.expr(e.Args[0])
		return
	}
	form := p.chosen("cast", e)
	if form == "" {
		form = p.castForm(e.Args[0].Type, e.Type)
	}
	if form == "" {
		panic(p.lacks(e.Pos, "a cast from "+anonymous(e.Args[0].Type).String()+" to "+anonymous(e.Type).String()))
	}
	p.fill(form, e)
}

func (p *printer) choice(args []*plan.Expr) {
	p.text("CASE")
	for ; len(args) > 1; args = args[2:] {
		p.clause(" WHEN ", args[0])
		p.clause(" THEN ", args[1])
	}
	if len(args) == 1 && args[0].Op != plan.Null {
		p.clause(" ELSE ", args[0])
	}
	p.text(" END")
}

func (p *printer) quantified(e *plan.Expr) {
	left := e.Args
	if e.Query == nil {
		left = left[:1]
		p.construct("ANY(array)", e.Pos)
	} else if e.Op != plan.Any || e.Func.Name != "=" {
		p.construct("ANY(query)", e.Pos)
	}
	if p.text("("); len(left) == 1 {
		p.expr(left[0])
	} else {
		p.bracketed(left, ", ")
	}
	p.text(" ")
	switch {
	case e.Query != nil && e.Op == plan.Any && e.Func.Name == "=":
		p.text("IN ")
	case e.Func.Class != funcs.Scalar || !e.Func.IsOperator() && e.Func.Name != "like" && e.Func.Name != "ilike":
		panic(p.lacks(e.Pos, e.Func.Name+" with ANY or ALL"))
	case e.Op == plan.Any:
		p.text(e.Func.Name + " ANY ")
	default:
		p.text(e.Func.Name + " ALL ")
	}
	if e.Query != nil {
		p.subquery(e.Query)
	} else {
		// The cast keeps a subquery that gives an array from being read as rows.
		p.fill("(CAST({0} AS {type}))", &plan.Expr{Type: e.Args[1].Type, Args: e.Args[1:]})
	}
	p.text(")")
}

func (p *printer) array(e *plan.Expr) {
	key := "ARRAY[...]"
	if e.Query != nil {
		key = "ARRAY(query)"
	} else if len(e.Args) == 0 {
		key = "ARRAY[]"
	}
	p.fill(p.construct(key, e.Pos), e)
}
