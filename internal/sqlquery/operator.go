package sqlquery

import (
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/syntax"
)

// spelledOut are the operators that the function table has under another name.
var spelledOut = map[string]string{"~~": "like", "~~*": "ilike", "@": "abs", "|/": "sqrt", "||/": "cbrt", "^@": "starts_with"}

func operatorName(parts []*pg.Node, location int32) string {
	if len(parts) > 2 || len(parts) == 2 && names(parts)[0] != "pg_catalog" {
		panic(unsupported(location, "an operator of another schema"))
	}
	return lastName(parts)
}

// positive splits a pattern operator such as !~~ into its function and whether that is negated.
func positive(operator string) (name string, negated bool) {
	if negated = strings.HasPrefix(operator, "!~"); negated {
		operator = operator[1:]
	}
	if name, ok := spelledOut[operator]; ok {
		return name, negated
	}
	return operator, negated
}

func negate(e *syntax.Expr, negated bool) *syntax.Expr {
	if !negated {
		return e
	}
	return &syntax.Expr{Kind: syntax.Not, Pos: e.Pos, Args: []*syntax.Expr{e}}
}

// quantified finishes an Any. NOT LIKE ALL becomes NOT (LIKE ANY), and so on.
func quantified(e *syntax.Expr, all bool) *syntax.Expr {
	name, negated := positive(e.Name)
	if name == "<>" && all {
		name, negated = "=", true
	}
	if e.Name = name; all != negated {
		e.Kind = syntax.All
	}
	return negate(e, negated)
}

func readOperator(a *pg.A_Expr) *syntax.Expr {
	operator, location := operatorName(a.Name, a.Location), a.Location
	name, negated := positive(operator)
	if a.Lexpr == nil {
		return negate(call(name, location, readExpr(a.Rexpr)), negated)
	}
	left := readExpr(a.Lexpr)
	switch a.Kind {
	case pg.A_Expr_Kind_AEXPR_OP, pg.A_Expr_Kind_AEXPR_LIKE, pg.A_Expr_Kind_AEXPR_ILIKE, pg.A_Expr_Kind_AEXPR_SIMILAR:
		return negate(compare(name, location, left, readExpr(a.Rexpr)), negated)
	case pg.A_Expr_Kind_AEXPR_DISTINCT, pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		return negate(compare("is distinct from", location, left, readExpr(a.Rexpr)), a.Kind == pg.A_Expr_Kind_AEXPR_NOT_DISTINCT)
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		return call("nullif", location, left, readExpr(a.Rexpr))
	case pg.A_Expr_Kind_AEXPR_OP_ANY, pg.A_Expr_Kind_AEXPR_OP_ALL:
		e := node(syntax.Any, location, left, readExpr(a.Rexpr))
		e.Name = operator
		return quantified(e, a.Kind == pg.A_Expr_Kind_AEXPR_OP_ALL)
	}
	list := each(a.Rexpr.GetList().GetItems(), readExpr)
	negated = strings.HasPrefix(operator, "NOT") || operator == "<>"
	switch a.Kind {
	case pg.A_Expr_Kind_AEXPR_IN:
		return negate(among(location, left, list), negated)
	case pg.A_Expr_Kind_AEXPR_BETWEEN, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN:
		return negate(between(location, left, list[0], list[1]), negated)
	case pg.A_Expr_Kind_AEXPR_BETWEEN_SYM, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM:
		forward, backward := between(location, left, list[0], list[1]), between(location, left, list[1], list[0])
		return negate(node(syntax.Or, location, forward, backward), negated)
	}
	panic(unsupported(location, "this operator"))
}

func among(location int32, left *syntax.Expr, list []*syntax.Expr) *syntax.Expr {
	if left.Kind != syntax.Row {
		return node(syntax.In, location, append([]*syntax.Expr{left}, list...)...)
	}
	e := node(syntax.Or, location)
	for _, row := range list {
		e.Args = append(e.Args, compare("=", location, left, row))
	}
	return e
}

// compareWithRowOf writes (a, b) = (SELECT ...) as (SELECT (a, b) = (x, y) FROM (SELECT ...) t(x, y)).
func compareWithRowOf(name string, location int32, left *syntax.Expr, q *syntax.Query) *syntax.Expr {
	source, row := &syntax.Source{Query: q, Alias: " row", Sealed: true, Pos: at(location)}, node(syntax.Row, location)
	for i := range left.Args {
		source.Columns = append(source.Columns, " "+strconv.Itoa(i))
		row.Args = append(row.Args, syntax.NewColumn(source.Alias, source.Columns[i]))
	}
	e := node(syntax.Subquery, location)
	e.Query = &syntax.Query{Items: []syntax.Item{{Expr: compare(name, location, left, row)}}, From: []*syntax.Source{source}}
	return e
}

func between(location int32, subject, low, high *syntax.Expr) *syntax.Expr {
	if subject.Kind == syntax.Row {
		return node(syntax.And, location, compare(">=", location, subject, low), compare("<=", location, subject, high))
	}
	return node(syntax.Between, location, subject, low, high)
}

// compare applies a binary operator. A comparison of two rows is written out field by field.
func compare(name string, location int32, left, right *syntax.Expr) *syntax.Expr {
	if left.Kind == syntax.Row && right.Kind == syntax.Subquery {
		return compareWithRowOf(name, location, left, right.Query)
	}
	if left.Kind != syntax.Row || right.Kind != syntax.Row {
		return call(name, location, left, right)
	}
	if len(left.Args) != len(right.Args) || len(left.Args) == 0 || len(left.Args) > syntax.MaxNesting {
		panic(core.Errorf(core.TypeMismatch, "two rows must have the same number of fields, from 1 to %d", syntax.MaxNesting).At(at(location)))
	}
	field := func(name string, i int) *syntax.Expr { return compare(name, location, left.Args[i], right.Args[i]) }
	last := len(left.Args) - 1
	e := field(name, last)
	for i := last - 1; i >= 0; i-- {
		switch name {
		case "=":
			e = node(syntax.And, location, field(name, i), e)
		case "<>", "is distinct from":
			e = node(syntax.Or, location, field(name, i), e)
		case "<", "<=", ">", ">=":
			before, same := call(name[:1], location, left.Args[i], right.Args[i]), call("=", location, left.Args[i], right.Args[i])
			e = node(syntax.Or, location, before, node(syntax.And, location, same, e))
		default:
			panic(unsupported(location, name+" between rows"))
		}
	}
	return e
}
