package duckdb

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/funcs"
	"github.com/weir/weir/internal/literal"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
)

var dialect = newDialect()

func newDialect() *emit.Dialect {
	d := &emit.Dialect{
		Name: "duckdb",
		// From tenant = 3 the planner learns that a guard is always true, and drops it.
		Fences:        true,
		FixedDecimals: true,
		Quote:         `"`,
		MaxParams:     65535,
		Type:          typeName,
		Placeholder:   placeholder,
		Forms:         nativeForms(),
		Choosers:      map[string]func(*plan.Expr) (string, *core.Error){"cast": chooseCast},
		Wrap:          wrap,
	}
	for _, fn := range funcs.Builtin().All {
		d.Choosers[fn.Name] = func(e *plan.Expr) (string, *core.Error) { return choose(d, e) }
	}
	d.Rewrites = []rewrite.Rewrite{
		rewrite.Queries(fenceScans), rewrite.Unordered(func(t core.Type) bool { return t.Kind == core.JSONB }),
		setsAsKeys, rewrite.Quantifiers, rewrite.WithTies,
		rewrite.TextArguments, rewrite.Exprs(unpad), rewrite.Definitions(d, definitions), rewrite.Queries(plainClauses), keepIntervalsApart, fixScales,
	}
	return d
}

// fenceScans keeps all of a query above a rule's filter, even what is safe elsewhere:
// here a comparison of two decimals can overflow. With no index to lose, it costs little.
func fenceScans(q *plan.Query) {
	q.EachRel(func(rel *plan.Rel) {
		if scan := rel.Query; scan != nil && !rel.Lateral && scan.Where != nil && len(scan.From) == 1 && scan.From[0].Rel != nil && scan.From[0].Rel.Table != nil {
			scan.Fenced = true
		}
	})
}

// unpad does without char(n), which DuckDB lacks, where such a value is at once cast to something else.
func unpad(e *plan.Expr) {
	if e.Op != plan.Cast || e.Type.Kind == core.Char {
		return
	}
	if inner := e.Args[0]; inner.Op == plan.Cast && inner.Type.Is(core.Char) {
		inner.Type, inner.Text = core.Varchar.Type(), ""
		e.Args[0] = rewrite.Call("rtrim", inner, plan.NewWord(core.Text, " "))
	}
}

// plainClauses prints a constant LIMIT in digits, as a correlated subquery needs it.
func plainClauses(q *plan.Query) {
	for _, count := range []*plan.Expr{q.Limit, q.Offset} {
		if count == nil {
			continue
		}
		if n, constant := whole(count); constant && n >= 0 {
			*count = *rewrite.Int(n)
		}
	}
	q.EachRel(func(rel *plan.Rel) {
		if rel.Ordinality && len(rel.Calls[0].Func.Columns) > 1 {
			panic(rewrite.Lacks(rel.Calls[0].Pos, rel.Calls[0].Func.Name+" WITH ORDINALITY"))
		}
	})
}

// setsAsKeys moves functions that return rows into FROM only if it must, since there they lose their order.
func setsAsKeys(root *plan.Query) *core.Error {
	needed := false
	root.EachQuery(func(q *plan.Query) {
		needed = needed || slices.ContainsFunc(q.Keys, func(key *plan.Expr) bool { return key.Has((*plan.Expr).IsSet) })
	})
	if !needed {
		return nil
	}
	return rewrite.SetsInFrom(root)
}

// keepIntervalsApart hides constant intervals from the planner where two may be equal. It
// computes equal expressions once, and 1 month equals 30 days, though they give other dates.
func keepIntervalsApart(root *plan.Query) *core.Error {
	var constants []*plan.Expr
	root.Walk(func(e *plan.Expr) {
		if e.Type.Is(core.Interval) && e.Op != plan.Null && e.Options == nil && !e.IsSet() && isConstant(e) {
			constants = append(constants, e)
		}
	})
	spellings, clash := map[int64]string{}, false
	for _, e := range constants {
		i, _ := literal.ParseInterval(e.Text)
		length := (i.Months*30+i.Days)*86400e6 + i.Micros
		other, seen := spellings[length]
		spellings[length], clash = e.Text, clash || seen && other != e.Text || e.Op != plan.Value && len(constants) > 1
	}
	for i := 0; clash && i < len(constants); i++ {
		*constants[i] = *emit.Formed("CASE WHEN random() >= 0 THEN {0} END", constants[i].Type, new(*constants[i]))
	}
	return nil
}

// JSON is held as its text, and only Go reads it: DuckDB would take its numbers through float64.
var typeNames = map[core.Kind]string{
	core.Untyped: "VARCHAR", core.Bool: "BOOLEAN", core.Int2: "SMALLINT", core.Int4: "INTEGER", core.Int8: "BIGINT", core.Float4: "FLOAT", core.Float8: "DOUBLE",
	core.Text: "VARCHAR", core.Varchar: "VARCHAR", core.JSON: "VARCHAR", core.JSONB: "VARCHAR", core.Bytes: "BLOB", core.UUID: "UUID",
	core.Date: "DATE", core.Time: "TIME", core.Timestamp: "TIMESTAMP", core.Timestamptz: "TIMESTAMP WITH TIME ZONE", core.Interval: "INTERVAL",
}

func typeName(t core.Type, modifiers []int) string {
	name := typeNames[t.Kind]
	switch {
	case t.Def != nil:
		name = t.Def.SQL
	case t.Kind == core.Numeric && modifiers != nil:
		name = emit.WithModifiers("DECIMAL", modifiers)
	}
	if t.Array && name != "" {
		return name + "[]"
	}
	return name
}

// placeholder reads a parameter, which is bound as text.
func placeholder(sql []byte, n int, p emit.Param) []byte {
	mark := "$" + strconv.Itoa(n)
	if p.Type.Kind == core.Bytes {
		return append(sql, "unhex(substr(CAST("+mark+" AS VARCHAR), 3))"...)
	}
	whole, fraction, _ := strings.Cut(p.Text, ".")
	name := typeName(p.Type, []int{min(len(whole)+len(fraction), maxDigits), len(fraction)})
	if name == "" {
		panic(rewrite.Lacks(0, "the type "+p.Type.String()))
	}
	return append(sql, "CAST("+mark+" AS "+name+")"...)
}

// wrap gives a stored column the type that the catalog says it has, and jsonb its one spelling.
func wrap(e *plan.Expr) string {
	normal := func(text string) string {
		return strings.Replace(goCall("cast", []core.Type{core.JSON.Type()}, core.JSONB.Type()), "{*}", text, 1)
	}
	if e.Op == plan.Value && e.Type.Is(core.JSONB) {
		return normal("{0}")
	}
	if e.Op != plan.Column || e.Rel.Table == nil {
		return ""
	}
	c := &e.Rel.Columns[e.Col]
	switch name := typeName(c.Type, []int{c.Precision, c.Scale}); {
	case c.Native == "JSON":
		return normal("CAST({0} AS VARCHAR)")
	case c.Type.Is(core.JSONB):
		return normal("CAST(to_json({0}) AS VARCHAR)")
	case c.Native == name, c.Native == "TIMESTAMP_NS", strings.HasPrefix(c.Native, "DECIMAL") && !c.Type.Array:
		return ""
	default:
		return "CAST({0} AS " + name + ")"
	}
}
