package sqlquery

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/syntax"
)

func readCall(f *pg.FuncCall) *syntax.Expr {
	e := call(lastName(f.Funcname), f.Location)
	if schema := strings.Join(names(f.Funcname[:len(f.Funcname)-1]), "."); schema != "pg_catalog" {
		e.Qualifier = schema
	}
	switch {
	case f.FuncVariadic:
		panic(unsupported(f.Location, "VARIADIC"))
	case f.AggStar && e.Name != "count":
		panic(core.Errorf(core.Syntax, "only count takes *").At(e.Pos))
	case e.Name == "make_interval":
		e.Args = intervalFields(f)
	default:
		e.Args = each(f.Args, readExpr)
	}
	if e.Name == "position" {
		e.Name = "strpos" // the parser has already swapped the arguments
	}
	if f.AggDistinct || f.AggOrder != nil || f.AggFilter != nil || f.Over != nil {
		e.Options = &syntax.CallOptions{Distinct: f.AggDistinct, OrderBy: readOrders(f.AggOrder), WithinGroup: f.AggWithinGroup, Filter: optional(f.AggFilter)}
	}
	if f.Over != nil {
		w := readWindow(f.Over)
		if w.Name != "" { // OVER name
			w.Base, w.Name = w.Name, ""
		}
		e.Options.Over = w
	}
	return e
}

// intervalFields puts make_interval's arguments in order; it is the one function whose arguments have names.
func intervalFields(f *pg.FuncCall) []*syntax.Expr {
	fields := []string{"years", "months", "weeks", "days", "hours", "mins", "secs"}
	args := slices.Repeat([]*syntax.Expr{syntax.Literal(syntax.Number, "0")}, len(fields))
	for i, n := range f.Args {
		if named := n.GetNamedArgExpr(); named != nil {
			i, n = slices.Index(fields, named.Name), named.Arg
		}
		if i < 0 || i >= len(fields) {
			panic(core.Errorf(core.TypeMismatch, "make_interval takes %s", strings.Join(fields, ", ")).At(at(f.Location)))
		}
		args[i] = readExpr(n)
	}
	return args
}

func minMaxName(m *pg.MinMaxExpr) string {
	if m.Op == pg.MinMaxOp_IS_GREATEST {
		return "greatest"
	}
	return "least"
}

func clockName(f *pg.SQLValueFunction) string {
	return strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(f.Op.String(), "SVFOP_"), "_N"))
}

var clockTypes = map[string]string{"current_timestamp": "timestamptz", "localtimestamp": "timestamp", "localtime": "time"}

func readClock(f *pg.SQLValueFunction) *syntax.Expr {
	name := clockName(f)
	e := call(strings.Replace(name, "current_timestamp", "now", 1), f.Location)
	if f.Typmod >= 0 && clockTypes[name] != "" {
		e = syntax.NewCast(e, clockTypes[name])
		e.Type.Modifiers = []int{int(f.Typmod)}
	}
	return e
}

// The parser's frame options, as parsenodes.h numbers them.
const (
	frameGiven = 1 << iota
	frameRange
	frameRows
	frameGroups
	_
	startUnboundedPreceding
	_
	_
	endUnboundedFollowing
	startCurrentRow
	endCurrentRow
	startPreceding
	endPreceding
	startFollowing
	endFollowing
	excludeCurrentRow
	excludeGroup
	excludeTies
)

var (
	frameUnits  = map[int32]syntax.FrameUnit{frameRange: syntax.Range, frameRows: syntax.Rows, frameGroups: syntax.Groups}
	frameStarts = map[int32]syntax.Bound{
		startUnboundedPreceding: syntax.UnboundedPreceding, startPreceding: syntax.Preceding,
		startCurrentRow: syntax.CurrentRow, startFollowing: syntax.Following,
	}
	frameEnds = map[int32]syntax.Bound{
		endPreceding: syntax.Preceding, endCurrentRow: syntax.CurrentRow,
		endFollowing: syntax.Following, endUnboundedFollowing: syntax.UnboundedFollowing,
	}
	frameExclusions = map[int32]syntax.Exclusion{excludeCurrentRow: syntax.ExcludeCurrentRow, excludeGroup: syntax.ExcludeGroup, excludeTies: syntax.ExcludeTies}
)

func flagged[T ~string](options int32, words map[int32]T) T {
	for bit, word := range words {
		if options&bit != 0 {
			return word
		}
	}
	return ""
}

func readWindow(d *pg.WindowDef) *syntax.Window {
	w := &syntax.Window{Name: d.Name, Base: d.Refname, PartitionBy: fields(each(d.PartitionClause, readExpr)...), OrderBy: readOrders(d.OrderClause), Pos: at(d.Location)}
	if o := d.FrameOptions; o&frameGiven != 0 {
		w.Frame = &syntax.Frame{
			Unit: flagged(o, frameUnits), Start: flagged(o, frameStarts), End: flagged(o, frameEnds), Exclude: flagged(o, frameExclusions),
			StartOffset: optional(d.StartOffset), EndOffset: optional(d.EndOffset),
		}
	}
	return w
}
