package sqlquery

import (
	"math/big"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weir/weir/internal/syntax"
)

var boolKinds = map[pg.BoolExprType]syntax.Kind{
	pg.BoolExprType_AND_EXPR: syntax.And, pg.BoolExprType_OR_EXPR: syntax.Or, pg.BoolExprType_NOT_EXPR: syntax.Not,
}

var boolTests = map[pg.BoolTestType]string{
	pg.BoolTestType_IS_TRUE: "is true", pg.BoolTestType_IS_NOT_TRUE: "is not true",
	pg.BoolTestType_IS_FALSE: "is false", pg.BoolTestType_IS_NOT_FALSE: "is not false",
	pg.BoolTestType_IS_UNKNOWN: "is null", pg.BoolTestType_IS_NOT_UNKNOWN: "is not null",
}

func optional(n *pg.Node) *syntax.Expr {
	if n == nil {
		return nil
	}
	return readExpr(n)
}

func node(kind syntax.Kind, location int32, args ...*syntax.Expr) *syntax.Expr {
	return &syntax.Expr{Kind: kind, Pos: at(location), Args: args}
}

func call(name string, location int32, args ...*syntax.Expr) *syntax.Expr {
	return &syntax.Expr{Kind: syntax.Call, Name: name, Pos: at(location), Args: args}
}

func readExpr(n *pg.Node) *syntax.Expr {
	switch v := n.Node.(type) {
	case *pg.Node_AConst:
		return readConstant(v.AConst)
	case *pg.Node_ColumnRef:
		return readColumn(v.ColumnRef)
	case *pg.Node_AExpr:
		return readOperator(v.AExpr)
	case *pg.Node_BoolExpr:
		return node(boolKinds[v.BoolExpr.Boolop], v.BoolExpr.Location, each(v.BoolExpr.Args, readExpr)...)
	case *pg.Node_FuncCall:
		return readCall(v.FuncCall)
	case *pg.Node_TypeCast:
		return castTo(v.TypeCast.TypeName, readExpr(v.TypeCast.Arg))
	case *pg.Node_CaseExpr:
		return readCase(v.CaseExpr)
	case *pg.Node_SubLink:
		return readSubquery(v.SubLink)
	case *pg.Node_NullTest:
		return readNullTest(v.NullTest)
	case *pg.Node_BooleanTest:
		return call(boolTests[v.BooleanTest.Booltesttype], v.BooleanTest.Location, readExpr(v.BooleanTest.Arg))
	case *pg.Node_CoalesceExpr:
		return call("coalesce", v.CoalesceExpr.Location, each(v.CoalesceExpr.Args, readExpr)...)
	case *pg.Node_MinMaxExpr:
		return call(minMaxName(v.MinMaxExpr), v.MinMaxExpr.Location, each(v.MinMaxExpr.Args, readExpr)...)
	case *pg.Node_GroupingFunc:
		return call("grouping", v.GroupingFunc.Location, each(v.GroupingFunc.Args, readExpr)...)
	case *pg.Node_SqlvalueFunction:
		return readClock(v.SqlvalueFunction)
	case *pg.Node_AArrayExpr:
		return node(syntax.Array, v.AArrayExpr.Location, each(v.AArrayExpr.Elements, readExpr)...)
	case *pg.Node_RowExpr:
		return node(syntax.Row, v.RowExpr.Location, each(v.RowExpr.Args, readExpr)...)
	case *pg.Node_AIndirection:
		return readSubscripts(v.AIndirection)
	case *pg.Node_CollateClause:
		if name := lastName(v.CollateClause.Collname); name != "C" && name != "POSIX" {
			panic(unsupported(v.CollateClause.Location, `a collation other than "C"`))
		}
		return call("collate c", v.CollateClause.Location, readExpr(v.CollateClause.Arg))
	case *pg.Node_ParamRef:
		panic(unsupported(v.ParamRef.Location, "a numbered parameter").Hintf("write the value in the query; Weir binds it for you"))
	}
	panic(unsupported(-1, describe(n)))
}

func readConstant(c *pg.A_Const) *syntax.Expr {
	e := node(syntax.Null, c.Location)
	switch v := c.Val.(type) {
	case nil:
	case *pg.A_Const_Ival:
		e.Kind, e.Name = syntax.Number, strconv.Itoa(int(v.Ival.Ival))
	case *pg.A_Const_Fval:
		e.Kind, e.Name = syntax.Number, strings.ReplaceAll(v.Fval.Fval, "_", "")
		if strings.ContainsAny(e.Name, "xXoObB") && len(e.Name) < 100 {
			whole, _ := new(big.Int).SetString(e.Name, 0)
			e.Name = whole.String()
		}
	case *pg.A_Const_Boolval:
		e.Kind, e.Name = syntax.Bool, strconv.FormatBool(v.Boolval.Boolval)
	case *pg.A_Const_Sval:
		e.Kind, e.Name = syntax.String, v.Sval.Sval
	default:
		panic(unsupported(c.Location, "a bit string").Hintf("cast the column to text and compare that"))
	}
	return e
}

func readColumn(c *pg.ColumnRef) *syntax.Expr {
	e, last := node(syntax.Column, c.Location), len(c.Fields)-1
	if c.Fields[last].GetAStar() != nil {
		e.Kind = syntax.Star
	}
	e.Name, e.Qualifier = lastName(c.Fields), strings.Join(names(c.Fields[:last]), ".")
	return e
}

func lastName(nodes []*pg.Node) string { return nodes[len(nodes)-1].GetString_().GetSval() }

func readCase(c *pg.CaseExpr) *syntax.Expr {
	e := node(syntax.Case, c.Location)
	if c.Arg != nil {
		e = node(syntax.CaseOf, c.Location, readExpr(c.Arg))
	}
	for _, n := range c.Args {
		when := n.GetCaseWhen()
		e.Args = append(e.Args, readExpr(when.Expr), readExpr(when.Result))
	}
	otherwise := node(syntax.Null, c.Location)
	if c.Defresult != nil {
		otherwise = readExpr(c.Defresult)
	}
	e.Args = append(e.Args, otherwise)
	return e
}

func readNullTest(t *pg.NullTest) *syntax.Expr {
	name := "is null"
	if t.Nulltesttype == pg.NullTestType_IS_NOT_NULL {
		name = "is not null"
	}
	arg := readExpr(t.Arg)
	if arg.Kind != syntax.Row || len(arg.Args) == 0 {
		return call(name, t.Location, arg)
	}
	all := node(syntax.And, t.Location)
	for _, field := range arg.Args {
		all.Args = append(all.Args, call(name, t.Location, field))
	}
	return all
}

func readSubquery(s *pg.SubLink) *syntax.Expr {
	e := node(syntax.Subquery, s.Location)
	e.Query = readQuery(s.Subselect)
	switch s.SubLinkType {
	case pg.SubLinkType_EXPR_SUBLINK:
	case pg.SubLinkType_EXISTS_SUBLINK:
		e.Kind = syntax.Exists
	case pg.SubLinkType_ARRAY_SUBLINK:
		e.Kind = syntax.Array
	case pg.SubLinkType_ANY_SUBLINK, pg.SubLinkType_ALL_SUBLINK:
		e.Kind, e.Name, e.Args = syntax.Any, "=", []*syntax.Expr{readExpr(s.Testexpr)}
		if s.OperName != nil {
			e.Name = operatorName(s.OperName, s.Location)
		}
		return quantified(e, s.SubLinkType == pg.SubLinkType_ALL_SUBLINK)
	default:
		panic(unsupported(s.Location, "this kind of subquery"))
	}
	return e
}

func readSubscripts(a *pg.A_Indirection) *syntax.Expr {
	e := readExpr(a.Arg)
	location := int32(e.Pos - 1)
	first, last := a.Indirection[0].GetAIndices(), a.Indirection[len(a.Indirection)-1].GetAIndices()
	switch {
	case first == nil || last == nil:
		panic(unsupported(location, "a field of a composite value").Hintf("use to_jsonb(x) ->> 'field'"))
	case first == last && first.IsSlice:
		return call("slice", location, e, sliceBound(first.Lidx, "array_lower", e), sliceBound(first.Uidx, "array_upper", e))
	case first == last:
		return call("subscript", location, e, readExpr(first.Uidx))
	case len(a.Indirection) > 2 || first.IsSlice || last.IsSlice:
		panic(unsupported(location, "a slice in two dimensions, or a subscript in three,"))
	}
	return call("cell", location, e, readExpr(first.Uidx), readExpr(last.Uidx))
}

func sliceBound(bound *pg.Node, absent string, array *syntax.Expr) *syntax.Expr {
	if bound != nil {
		return readExpr(bound)
	}
	one := syntax.Literal(syntax.Number, "1")
	return syntax.NewCall("coalesce", syntax.NewCall(absent, array, one), one)
}
