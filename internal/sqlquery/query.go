package sqlquery

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/syntax"
)

var setOps = map[pg.SetOperation]syntax.SetOp{
	pg.SetOperation_SETOP_UNION: syntax.Union, pg.SetOperation_SETOP_INTERSECT: syntax.Intersect, pg.SetOperation_SETOP_EXCEPT: syntax.Except,
}

var groupingKinds = map[pg.GroupingSetKind]syntax.Kind{
	pg.GroupingSetKind_GROUPING_SET_EMPTY: syntax.Row, pg.GroupingSetKind_GROUPING_SET_ROLLUP: syntax.Rollup,
	pg.GroupingSetKind_GROUPING_SET_CUBE: syntax.Cube, pg.GroupingSetKind_GROUPING_SET_SETS: syntax.Sets,
}

func notReadOnly(what string) *core.Error {
	return core.Errorf(core.NotReadOnly, "%s is not a read", what).Hintf("only a plain SELECT can run")
}

func readQuery(n *pg.Node) *syntax.Query {
	s := n.GetSelectStmt()
	if s == nil {
		panic(notReadOnly(describe(n)))
	}
	return readSelect(s)
}

func readSelect(s *pg.SelectStmt) *syntax.Query {
	switch {
	case s.IntoClause != nil:
		panic(notReadOnly("SELECT INTO"))
	case s.LockingClause != nil:
		panic(notReadOnly("a locking clause such as FOR UPDATE"))
	case s.GroupDistinct:
		panic(unsupported(-1, "GROUP BY DISTINCT"))
	}
	q := &syntax.Query{
		With:      each(s.WithClause.GetCtes(), readCTE),
		Recursive: s.WithClause.GetRecursive(),
		Items:     each(s.TargetList, readItem),
		From:      each(s.FromClause, readSource),
		Where:     optional(s.WhereClause),
		GroupBy:   each(s.GroupClause, readGroup),
		Having:    optional(s.HavingClause),
		Windows:   each(s.WindowClause, func(n *pg.Node) *syntax.Window { return readWindow(n.GetWindowDef()) }),
		Rows:      each(s.ValuesLists, func(n *pg.Node) []*syntax.Expr { return each(n.GetList().Items, readExpr) }),
		OrderBy:   readOrders(s.SortClause),
		Limit:     optional(s.LimitCount),
		Offset:    optional(s.LimitOffset),
		WithTies:  s.LimitOption == pg.LimitOption_LIMIT_OPTION_WITH_TIES,
	}
	// Plain DISTINCT is a list of one empty node.
	if q.Distinct = len(s.DistinctClause) == 1 && s.DistinctClause[0].GetNode() == nil; !q.Distinct {
		q.DistinctOn = fields(each(s.DistinctClause, readExpr)...)
	}
	if s.Larg != nil {
		q.SetOp, q.All, q.Left, q.Right = setOps[s.Op], s.All, readSelect(s.Larg), readSelect(s.Rarg)
	}
	return q
}

func readCTE(n *pg.Node) *syntax.CTE {
	c := n.GetCommonTableExpr()
	if c.SearchClause != nil || c.CycleClause != nil {
		panic(unsupported(c.Location, "SEARCH or CYCLE").Hintf("carry the path in an array column"))
	}
	return &syntax.CTE{
		Name: c.Ctename, Columns: names(c.Aliascolnames), Query: readQuery(c.Ctequery),
		Materialized: c.Ctematerialized == pg.CTEMaterialize_CTEMaterializeAlways, Pos: at(c.Location),
	}
}

func readItem(n *pg.Node) syntax.Item {
	target := n.GetResTarget()
	item := syntax.Item{Expr: readExpr(target.Val), Name: target.Name}
	if item.Name == "" && target.Val.GetColumnRef() == nil {
		item.Name, _ = outputName(target.Val)
	}
	return item
}

func readGroup(n *pg.Node) *syntax.Expr {
	set := n.GetGroupingSet()
	if set == nil {
		return readExpr(n)
	}
	return &syntax.Expr{Kind: groupingKinds[set.Kind], Args: each(set.Content, readGroup), Pos: at(set.Location)}
}

// fields takes apart the keys that are rows, as in PARTITION BY (a, b).
func fields(keys ...*syntax.Expr) (flat []*syntax.Expr) {
	for _, key := range keys {
		if key.Kind != syntax.Row {
			flat = append(flat, key)
			continue
		}
		for _, field := range key.Args {
			// Bare, a field would be taken for an output's name or position.
			flat = append(flat, syntax.NewCall("coalesce", field, syntax.New(syntax.Null)))
		}
	}
	return flat
}

func readOrders(nodes []*pg.Node) (orders []syntax.Order) {
	for _, o := range each(nodes, readOrder) {
		if o.Expr.Kind == syntax.Row {
			o.NullsFirst = o.Desc // NULLS is about the row, which is never NULL
		}
		for _, o.Expr = range fields(o.Expr) {
			orders = append(orders, o)
		}
	}
	return orders
}

func readOrder(n *pg.Node) syntax.Order {
	s := n.GetSortBy()
	if s.UseOp != nil {
		panic(unsupported(s.Location, "ORDER BY ... USING").Hintf("write ASC or DESC"))
	}
	o := syntax.Order{Expr: readExpr(s.Node), Desc: s.SortbyDir == pg.SortByDir_SORTBY_DESC}
	o.NullsFirst = s.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_FIRST || o.Desc && s.SortbyNulls != pg.SortByNulls_SORTBY_NULLS_LAST
	return o
}
