package action

import (
	"regexp"
	"slices"
	"strings"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/syntax"
)

// SQL is the action's query as a caller could have written it, with real names
// and values. It is for people, who cannot check a receipt or an audit record
// that holds handles. The action itself runs from its tree.
func (a *Action) SQL() string { return querySQL(a.Query) }

var bareName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)

func nameSQL(name string) string {
	if bareName.MatchString(name) {
		return catalog.Written(name)
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

func tableSQL(schema, name string) string {
	return when(schema != "", nameSQL(schema)+".") + nameSQL(name)
}

func joined[T any](list []T, separator string, show func(T) string) string {
	parts := make([]string, len(list))
	for i, item := range list {
		parts[i] = show(item)
	}
	return strings.Join(parts, separator)
}

// clause is empty where its body is.
func clause(before, body, after string) string {
	if body == "" {
		return ""
	}
	return before + body + after
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func listSQL(list []*syntax.Expr) string { return joined(list, ", ", exprSQL) }

func querySQL(q *syntax.Query) string {
	sql := clause("WITH ", joined(q.With, ", ", func(c *syntax.CTE) string { return nameSQL(c.Name) + " AS (" + querySQL(c.Query) + ")" }), " ")
	if q.Left != nil {
		sql += "(" + querySQL(q.Left) + ") " + string(q.SetOp) + when(q.All, " ALL") + " (" + querySQL(q.Right) + ")"
	} else {
		sql += "SELECT " + when(q.Distinct, "DISTINCT ") + clause("DISTINCT ON (", listSQL(q.DistinctOn), ") ") +
			joined(q.Items, ", ", func(item syntax.Item) string { return exprSQL(item.Expr) + " AS " + nameSQL(item.Name) }) +
			clause(" FROM ", joined(q.From, ", ", sourceSQL), "") + clause(" WHERE ", exprSQL(q.Where), "") +
			clause(" GROUP BY ", listSQL(q.GroupBy), "") + clause(" HAVING ", exprSQL(q.Having), "")
	}
	return sql + orderSQL(q.OrderBy) + clause(" LIMIT ", exprSQL(q.Limit), "") + clause(" OFFSET ", exprSQL(q.Offset), "")
}

func orderSQL(orders []syntax.Order) string {
	return clause(" ORDER BY ", joined(orders, ", ", func(o syntax.Order) string {
		return exprSQL(o.Expr) + when(o.Desc, " DESC") + when(o.NullsFirst && !o.Desc, " NULLS FIRST") + when(o.Desc && !o.NullsFirst, " NULLS LAST")
	}), "")
}

func sourceSQL(s *syntax.Source) string {
	switch {
	case s.Left != nil:
		return sourceSQL(s.Left) + " " + string(s.Join) + " " + sourceSQL(s.Right) + " ON " + exprSQL(s.On) + when(s.On == nil, "true")
	case s.Query != nil:
		return when(s.Lateral, "LATERAL ") + "(" + querySQL(s.Query) + ") " + nameSQL(s.Alias)
	}
	return tableSQL(s.Schema, s.Name) + " " + nameSQL(s.Alias)
}

// operand is an expression in brackets, unless it plainly needs none.
func operand(e *syntax.Expr) string {
	plain := e.Kind <= syntax.Column || e.Kind == syntax.Cast || e.Kind == syntax.Subquery || e.Kind == syntax.Call && !isInfix(e.Name)
	return when(!plain, "(") + exprSQL(e) + when(!plain, ")")
}

func isInfix(function string) bool {
	return wordFor(function, comparisons, tests, arithmetic, nullTests) != ""
}

func exprSQL(e *syntax.Expr) string {
	if e == nil {
		return ""
	}
	switch e.Kind {
	case syntax.Null:
		return "NULL"
	case syntax.String:
		return "'" + strings.ReplaceAll(e.Name, "'", "''") + "'"
	case syntax.Column:
		return nameSQL(e.Qualifier) + "." + nameSQL(e.Name)
	case syntax.Call:
		return callSQL(e)
	case syntax.And:
		return joined(e.Args, " AND ", operand)
	case syntax.Or:
		return joined(e.Args, " OR ", operand)
	case syntax.Not:
		return "NOT " + operand(e.Args[0])
	case syntax.Case:
		last := len(e.Args) - 1
		arms := slices.Collect(slices.Chunk(e.Args[:last], 2))
		return "CASE WHEN " + joined(arms, " WHEN ", func(arm []*syntax.Expr) string { return joined(arm, " THEN ", exprSQL) }) + " ELSE " + exprSQL(e.Args[last]) + " END"
	case syntax.Cast:
		return "CAST(" + exprSQL(e.Args[0]) + " AS " + e.Type.Name + ")"
	case syntax.In:
		return operand(e.Args[0]) + " IN (" + listSQL(e.Args[1:]) + ")"
	case syntax.Any, syntax.All:
		return operand(e.Args[0]) + " " + e.Name + when(e.Kind == syntax.Any, " ANY (") + when(e.Kind == syntax.All, " ALL (") + querySQL(e.Query) + ")"
	case syntax.Exists, syntax.Subquery:
		return when(e.Kind == syntax.Exists, "EXISTS ") + "(" + querySQL(e.Query) + ")"
	case syntax.Row, syntax.Rollup, syntax.Cube, syntax.Sets:
		return map[syntax.Kind]string{syntax.Rollup: "ROLLUP ", syntax.Cube: "CUBE ", syntax.Sets: "GROUPING SETS "}[e.Kind] + "(" + listSQL(e.Args) + ")"
	}
	return e.Name // a number or a boolean
}

func callSQL(e *syntax.Expr) string {
	switch {
	case e.Name == "-" && len(e.Args) == 1:
		return "- " + operand(e.Args[0])
	case isInfix(e.Name):
		return joined(e.Args, " "+strings.ToUpper(e.Name)+" ", operand) + when(len(e.Args) == 1, " "+strings.ToUpper(e.Name))
	case e.Name == "extract":
		return "extract(" + e.Args[0].Name + " FROM " + exprSQL(e.Args[1]) + ")"
	case e.Name == "current_date":
		return e.Name
	case e.Options == nil:
		return e.Name + "(" + listSQL(e.Args) + ")"
	}
	o := e.Options
	sql := e.Name + "(" + when(o.Distinct, "DISTINCT ") + listSQL(e.Args) + when(e.Name == "count" && e.Args == nil, "*") +
		when(o.WithinGroup, ") WITHIN GROUP (") + orderSQL(o.OrderBy) + ")" + clause(" FILTER (WHERE ", exprSQL(o.Filter), ")")
	if w := o.Over; w != nil {
		window := clause("PARTITION BY ", listSQL(w.PartitionBy), "") + orderSQL(w.OrderBy)
		if f := w.Frame; f != nil {
			window += " " + string(f.Unit) + " BETWEEN " + clause("", exprSQL(f.StartOffset), " ") + string(f.Start) + " AND " + clause("", exprSQL(f.EndOffset), " ") + string(f.End)
		}
		sql += " OVER (" + strings.TrimSpace(window) + ")"
	}
	return sql
}
