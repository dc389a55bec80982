package sqlquery

import (
	"regexp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weir/weir/internal/syntax"
)

var joinKinds = map[pg.JoinType]syntax.JoinKind{
	pg.JoinType_JOIN_INNER: syntax.InnerJoin, pg.JoinType_JOIN_LEFT: syntax.LeftJoin,
	pg.JoinType_JOIN_RIGHT: syntax.RightJoin, pg.JoinType_JOIN_FULL: syntax.FullJoin,
}

func readSource(n *pg.Node) *syntax.Source {
	switch node := n.Node.(type) {
	case *pg.Node_RangeVar:
		r := node.RangeVar
		if r.Catalogname != "" {
			panic(unsupported(r.Location, "a database's name before a table").Hintf("write schema.table, and choose the database in the request"))
		}
		if !r.Inh {
			panic(unsupported(r.Location, "ONLY"))
		}
		return aliased(r.Alias, &syntax.Source{Schema: r.Schemaname, Name: r.Relname, Pos: at(r.Location)})
	case *pg.Node_RangeSubselect:
		r := node.RangeSubselect
		return aliased(r.Alias, &syntax.Source{Query: readQuery(r.Subquery), Lateral: r.Lateral})
	case *pg.Node_RangeFunction:
		return readFunctions(node.RangeFunction)
	case *pg.Node_JoinExpr:
		j := node.JoinExpr
		if j.JoinUsingAlias != nil {
			panic(unsupported(-1, "an alias after USING"))
		}
		return aliased(j.Alias, &syntax.Source{
			Join: joinKinds[j.Jointype], Left: readSource(j.Larg), Right: readSource(j.Rarg),
			On: optional(j.Quals), Using: names(j.UsingClause), Natural: j.IsNatural,
		})
	case *pg.Node_RangeTableSample:
		panic(unsupported(node.RangeTableSample.Location, "TABLESAMPLE").Hintf("use ORDER BY random() with LIMIT"))
	}
	panic(unsupported(-1, describe(n)))
}

func readFunctions(r *pg.RangeFunction) *syntax.Source {
	s := &syntax.Source{Ordinality: r.Ordinality, Lateral: true}
	for _, n := range r.Functions {
		callAndColumns := n.GetList().Items
		call := readExpr(callAndColumns[0])
		if r.Coldeflist != nil || callAndColumns[1].GetNode() != nil {
			return readRecords(r, call)
		}
		s.Pos = call.Pos
		if call.Kind != syntax.Call || call.Name != "unnest" || len(call.Args) < 2 {
			s.Calls = append(s.Calls, call)
			continue
		}
		for _, array := range call.Args {
			one := *call
			one.Args = []*syntax.Expr{array}
			s.Calls = append(s.Calls, &one)
		}
	}
	return aliased(r.Alias, s)
}

var recordFunction = regexp.MustCompile(`^(jsonb?)_to_record(set)?$`)

// readRecords writes jsonb_to_recordset(x) AS t(a int, ...) as a subquery that reads each field and casts it.
func readRecords(r *pg.RangeFunction, f *syntax.Expr) *syntax.Source {
	location, parts := int32(f.Pos-1), recordFunction.FindStringSubmatch(f.Name)
	if parts == nil || f.Kind != syntax.Call || len(f.Args) != 1 || f.Options != nil || f.Qualifier != "" || r.Coldeflist == nil || r.Ordinality || r.IsRowsfrom {
		panic(unsupported(location, "this column definition list").Hintf("read the fields with ->> and cast them"))
	}
	q, record := &syntax.Query{}, syntax.NewCast(f.Args[0], parts[1])
	if parts[2] != "" {
		q.From = []*syntax.Source{{Calls: []*syntax.Expr{call(parts[1]+"_array_elements", location, record)}, Alias: " record"}}
		record = syntax.NewColumn(" record", "value")
	}
	for _, n := range r.Coldeflist {
		def := n.GetColumnDef()
		field := castTo(def.TypeName, call("->>", location, record, syntax.Literal(syntax.String, def.Colname)))
		if field.Type.Array || def.CollClause != nil {
			panic(unsupported(def.Location, "an array or a collation in a column definition list").Hintf("declare the column as jsonb"))
		}
		if strings.HasPrefix(field.Type.Name, "json") { // a JSON null is NULL here too
			get := field.Args[0]
			field.Args[0] = node(syntax.Case, location, call("is not null", location, get), call("->", location, get.Args...), node(syntax.Null, location))
		}
		q.Items = append(q.Items, syntax.Item{Name: def.Colname, Expr: field})
	}
	return aliased(r.Alias, &syntax.Source{Query: q, Lateral: true})
}

func aliased(alias *pg.Alias, s *syntax.Source) *syntax.Source {
	s.Alias, s.Columns = alias.GetAliasname(), names(alias.GetColnames())
	return s
}
