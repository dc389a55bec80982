package mysql

import (
	"maps"
	"strings"
	"sync"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
)

// flavour is how MySQL and MariaDB differ.
type flavour struct {
	maria     bool
	name      string
	collation string // compares code points, and trailing spaces too
	settings  string
}

// Each turns off optimisations that the generated queries caught out: a filter that is pushed into
// a subquery may be lost or may pass a fence, and MySQL may read an index in the wrong order.
func flavourOf(maria bool) flavour {
	if maria {
		return flavour{true, "mariadb", "utf8mb4_nopad_bin",
			"max_recursive_iterations = 4294967295, max_statement_time = 0, max_error_count = 1024, optimizer_switch = 'condition_pushdown_for_derived=off'"}
	}
	return flavour{false, "mysql", "utf8mb4_0900_bin",
		"cte_max_recursion_depth = 4294967295, max_execution_time = 0, optimizer_switch = 'derived_condition_pushdown=off,prefer_ordering_index=off'"}
}

// target is what a dialect's forms depend on.
type target struct {
	flavour
	zone string
}

type chooser = func(e *plan.Expr) (string, *core.Error)

var dialects sync.Map // by target

func dialectFor(maria bool, zone string) *emit.Dialect {
	t := target{flavourOf(maria), zone}
	d, ok := dialects.Load(t)
	if !ok {
		d, _ = dialects.LoadOrStore(t, t.dialect())
	}
	return d.(*emit.Dialect)
}

func (t target) dialect() *emit.Dialect {
	const allRows = "9223372036854775807"
	d := &emit.Dialect{
		Name: t.name,
		// The planner puts the 3 of tenant = 3 in the place of tenant everywhere, also in a guard.
		Fences: true,
		Quote:  "`", Placeholder: placeholder, Positional: true, MaxParams: 65535, Type: t.typeName,
		Grammar: emit.Grammar{
			NullsLow: true, NoLimit: allRows, PlainCounts: true, Fence: " LIMIT " + allRows, Values: emit.UnitedValues,
			NestSides: true, NoMaterialized: true, BareCalls: true, PlainFrames: true,
		},
		Forms: map[string]string{}, Choosers: map[string]chooser{}, Wrap: wrap, CallColumn: t.seriesColumn,
		InZone: func(zone string) *emit.Dialect { return dialectFor(t.maria, zone) },
	}
	for _, forms := range []map[string]string{t.basicForms(), t.textForms(), t.timeForms(), intervalForms(), t.jsonForms(), t.castForms()} {
		maps.Copy(d.Forms, forms)
	}
	for _, choosers := range []map[string]chooser{t.basicChoosers(), t.textChoosers(), t.timeChoosers(), t.jsonChoosers()} {
		maps.Copy(d.Choosers, choosers)
	}
	d.Rewrites = []rewrite.Rewrite{
		rewrite.Unordered(func(t core.Type) bool { return t.Kind == core.JSONB }),
		rewrite.CommonFilters, rewrite.SafeFilters, rewrite.EnumOrder, rewrite.SetsInFrom, rewrite.Quantifiers, rewrite.FullJoin, rewrite.GroupingSets,
		rewrite.DistinctOn, rewrite.WithTies, rewrite.SetOpsAll, rewrite.OrderedSets, rewrite.RangesByCount(core.Type.IsInteger),
		rewrite.Exprs(foldPatterns), rewrite.Exprs(foldIntervals), rewrite.TextArguments, rewrite.Definitions(d, definitions),
		rewrite.Filter, rewrite.PlainHaving, rewrite.GroupKeys, rewrite.NullOrder, rewrite.Exprs(nestLimits), rewrite.Exprs(t.plainWindows), rewrite.Queries(widenAnchors),
		rewrite.SubqueriesBeforeCalls, rewrite.Exprs(bareTexts), rewrite.Queries(fenceConstants),
	}
	if t.maria {
		d.Rewrites = append(d.Rewrites, rewrite.NoLateral)
	} else {
		d.Rewrites = append(d.Rewrites, rewrite.Queries(fenceExcepts))
	}
	d.Rewrites = append(d.Rewrites, rewrite.Queries(noOuterInFrom))
	return d
}

var typeNames = map[core.Kind]string{
	core.Bool: "SIGNED", core.Int2: "SIGNED", core.Int4: "SIGNED", core.Int8: "SIGNED", core.Numeric: "DECIMAL(65, 30)", core.Float4: "FLOAT", core.Float8: "DOUBLE",
	core.Text: "CHAR", core.Varchar: "CHAR", core.Enum: "CHAR", core.UUID: "CHAR", core.JSON: "JSON", core.JSONB: "JSON", core.Bytes: "BINARY",
	core.Date: "DATE", core.Timestamp: "DATETIME(6)", core.Timestamptz: "DATETIME(6)", core.Time: "TIME(6)", core.Interval: "DECIMAL(45, 0)",
}

func (f flavour) typeName(t core.Type, modifiers []int) string {
	switch name := typeNames[t.Kind]; {
	case t.Array:
		return ""
	case name == "JSON" && f.maria:
		return "CHAR"
	case t.Kind == core.Numeric && modifiers != nil && modifiers[0] <= 65 && (len(modifiers) == 1 || modifiers[1] <= 30):
		return emit.WithModifiers("DECIMAL", modifiers)
	case modifiers != nil:
		return ""
	default:
		return name
	}
}

func placeholder(sql []byte, _ int, p emit.Param) []byte {
	name := typeNames[p.Type.Kind]
	switch name {
	case "", "CHAR", "JSON": // a cast would keep a text from taking the collation of the column beside it; see wrap
		return append(sql, '?')
	case typeNames[core.Time]: // MySQL would read the bare mark as a DATETIME
		return append(sql, "CAST(CONCAT(?) AS "+name+")"...)
	case typeNames[core.Numeric]:
		whole, fraction, _ := strings.Cut(strings.TrimPrefix(p.Text, "-"), ".")
		if len(whole)+len(fraction) > 65 || len(fraction) > 30 {
			panic(rewrite.Lacks(0, "a decimal of more than 65 digits, or 30 places,"))
		}
		name = emit.WithModifiers("DECIMAL", []int{len(whole) + len(fraction), len(fraction)})
	}
	return append(sql, "CAST(? AS "+name+")"...)
}

// wrap says that a text is one, or MySQL may guess that it is a number. It also converts a stored column that is not of its type.
func wrap(e *plan.Expr) string {
	if name := typeNames[e.Type.Kind]; e.Op == plan.Value && (name == "CHAR" || name == "JSON") {
		return "CONCAT({0})"
	}
	if e.Op != plan.Column || e.Rel.Table == nil {
		return ""
	}
	switch native := e.Rel.Columns[e.Col].Native; {
	case e.Type.Is(core.Bool):
		return "({0} <> 0)"
	case strings.HasPrefix(native, "bit"), strings.HasPrefix(native, "year"), strings.Contains(native, "zerofill"):
		return "({0} + 0)"
	case strings.HasPrefix(native, "set"), strings.HasPrefix(native, "inet"):
		return "CAST({0} AS CHAR)"
	}
	return ""
}
