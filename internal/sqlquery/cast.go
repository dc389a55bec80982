package sqlquery

import (
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weir/weir/internal/syntax"
)

// intervalUnits are the parser's masks for INTERVAL '3' DAY and its like.
var intervalUnits = map[int]string{1 << 1: "month", 1 << 2: "year", 1 << 3: "day", 1 << 10: "hour", 1 << 11: "minute", 1 << 12: "second"}

func castTo(t *pg.TypeName, arg *syntax.Expr) *syntax.Expr {
	if t.Setof || t.PctType {
		panic(unsupported(t.Location, "this kind of type"))
	}
	e := node(syntax.Cast, t.Location, arg)
	e.Type = &syntax.TypeName{Name: lastName(t.Names), Array: t.ArrayBounds != nil, Modifiers: each(t.Typmods, func(n *pg.Node) int {
		if n.GetAConst().GetIval() == nil {
			panic(unsupported(t.Location, "a type modifier that is not a whole number"))
		}
		return int(n.GetAConst().GetIval().Ival)
	})}
	// Unquoted, char reaches us as bpchar; this is PostgreSQL's one-byte internal type.
	if e.Type.Name == "char" {
		panic(unsupported(t.Location, `the type "char"`))
	}
	if e.Type.Name == "interval" && e.Type.Modifiers != nil {
		unit := intervalUnits[e.Type.Modifiers[0]]
		_, err := strconv.Atoi(strings.TrimSpace(arg.Name))
		if unit == "" || len(e.Type.Modifiers) > 1 || arg.Kind != syntax.String || err != nil {
			panic(unsupported(t.Location, "this form of interval").Hintf("put the units inside the quotes: interval '1 day 2 hours'"))
		}
		arg.Name, e.Type.Modifiers = arg.Name+" "+unit, nil
	}
	return e
}
