package sqlquery

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weir/weir/internal/syntax"
)

// outputName is the name that PostgreSQL gives a select item with no alias.
// A firm name shows through a cast or a CASE around it.
func outputName(n *pg.Node) (name string, firm bool) {
	switch v := n.GetNode().(type) {
	case *pg.Node_ColumnRef:
		return lastName(v.ColumnRef.Fields), true
	case *pg.Node_FuncCall:
		name := lastName(v.FuncCall.Funcname)
		if name == "metric" && len(v.FuncCall.Args) > 0 {
			name = v.FuncCall.Args[0].GetAConst().GetSval().GetSval()
		}
		return name, true
	case *pg.Node_TypeCast:
		return firmOr(v.TypeCast.Arg, lastName(v.TypeCast.TypeName.Names))
	case *pg.Node_CaseExpr:
		return firmOr(v.CaseExpr.Defresult, "case")
	case *pg.Node_AIndirection:
		return outputName(v.AIndirection.Arg)
	case *pg.Node_CollateClause:
		return outputName(v.CollateClause.Arg)
	case *pg.Node_AExpr:
		if v.AExpr.Kind == pg.A_Expr_Kind_AEXPR_NULLIF {
			return "nullif", true
		}
	case *pg.Node_CoalesceExpr:
		return "coalesce", true
	case *pg.Node_MinMaxExpr:
		return minMaxName(v.MinMaxExpr), true
	case *pg.Node_SqlvalueFunction:
		return clockName(v.SqlvalueFunction), true
	case *pg.Node_GroupingFunc:
		return "grouping", true
	case *pg.Node_AArrayExpr:
		return "array", true
	case *pg.Node_SubLink:
		return subqueryName(v.SubLink)
	}
	return syntax.Unnamed, false
}

func firmOr(n *pg.Node, fallback string) (string, bool) {
	if name, firm := outputName(n); firm {
		return name, true
	}
	return fallback, false
}

func subqueryName(s *pg.SubLink) (string, bool) {
	switch s.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		return "exists", true
	case pg.SubLinkType_ARRAY_SUBLINK:
		return "array", true
	case pg.SubLinkType_EXPR_SUBLINK:
		first := s.Subselect.GetSelectStmt()
		for first.Larg != nil {
			first = first.Larg
		}
		if len(first.TargetList) > 0 {
			target := first.TargetList[0].GetResTarget()
			if target.Name != "" {
				return target.Name, true
			}
			name, _ := outputName(target.Val)
			return name, true
		}
	}
	return syntax.Unnamed, false
}
