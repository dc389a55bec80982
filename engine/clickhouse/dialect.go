package clickhouse

import (
	_ "embed"
	"regexp"
	"strings"
	"sync"

	"github.com/weir/weir/engine/internal/lower"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
)

//go:embed forms.txt
var forms string

// Dialect says how SQL is printed for ClickHouse.
var Dialect = sync.OnceValue(func() *emit.Dialect {
	d := &emit.Dialect{
		Name: "clickhouse", Quote: `"`, Placeholder: placeholder, Type: typeName,
		// The planner infers filters across joins, and computes a CASE's branches for whole blocks.
		Fences:        true,
		FixedDecimals: true,
		// A server takes 1,000 fields in a URL, of which the settings are some.
		MaxParams: 900,
		Grammar: emit.Grammar{
			Backslashes: true, PlainCounts: true, Fence: " LIMIT 9223372036854775807", Values: emit.UnitedValues,
			NestSides: true, SpellDistinct: true, NoMaterialized: true, PlainFrames: true,
		},
		Forms: lower.ReadForms(forms), Choosers: choosers, Wrap: typedWord, AliasPrefix: aliasPrefix,
	}
	d.Rewrites = []rewrite.Rewrite{
		lower.Unordered, rewrite.SafeFilters, rewrite.SetsInFrom, lower.Arrays(d), rewrite.Quantifiers, lower.CommaJoins, rewrite.NestedJoins,
		lower.Laterals, memberships, lower.Correlations(d, false),
		rewrite.GroupingSets, rewrite.DistinctOn, rewrite.WithTies, rewrite.SetOpsAll, rewrite.OrderedSets,
		rewrite.TextArguments, ownAnalytics, gatherings, lower.Functions(d, 4000), rewrite.Filter, rewrite.NoLateral, rewrite.NoOuterInFrom,
		lower.Decimals{MaxDigits: 76, Quotient: 20, Wraps: true}.Rewrite(d),
		nullableArrays, ranges, arrayJoins, joinKeys, clauses, packed, reads,
		lower.Anchors(func(t core.Type) string { return map[bool]string{true: "{0}", false: "toNullable({0})"}[t.Array] }),
		lower.Outputs(func(t core.Type) string { return map[core.Type]string{core.Bytes.Type(): "base64Encode({0})"}[t] }),
	}
	return d
})

// typedWord keeps a bare 1 from being an unsigned byte, or a column's position.
func typedWord(e *plan.Expr) string {
	if e.Op == plan.Word && e.Type.IsInteger() {
		return "to" + typeNames[e.Type.Kind] + "({0})"
	}
	return ""
}

var likeAnAlias = regexp.MustCompile(`^(t+)\d+(?:\.|$)`)

// aliasPrefix avoids the names in the query's tables. ClickHouse reads t1.size as a
// column called "t1.size", or as a part of one called t1, before it tries the alias t1.
func aliasPrefix(root *plan.Query) string {
	longest := 0
	avoid := func(name string) {
		if strings.HasPrefix(name, "t") {
			if m := likeAnAlias.FindStringSubmatch(name); m != nil {
				longest = max(longest, len(m[1]))
			}
		}
	}
	root.EachQuery(func(q *plan.Query) {
		q.EachRel(func(rel *plan.Rel) {
			if rel.Table == nil {
				return
			}
			avoid(rel.Table.Schema)
			avoid(rel.Table.Name)
			for _, c := range rel.Table.Base.Columns { // the hidden ones too
				avoid(c.Name)
			}
		})
	})
	return strings.Repeat("t", longest+1)
}
