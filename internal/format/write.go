package format

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/write"
)

// Changes is a write's rows as one result, with each row before it above the same row after it.
func Changes(r *write.Result) *core.Result {
	changes := &core.Result{Columns: append([]core.Column{{Name: "row", Type: "text"}}, r.Columns...), Truncated: r.Truncated}
	for i := range max(len(r.Before), len(r.After)) {
		if i < len(r.Before) {
			changes.Rows = append(changes.Rows, append([]any{"before"}, r.Before[i]...))
		}
		if i < len(r.After) {
			changes.Rows = append(changes.Rows, append([]any{"after"}, r.After[i]...))
		}
	}
	return changes
}

// Effect says what a write does, as in "delete 2 rows of orders, cascading to 5 rows of order_items".
func Effect(r *write.Result) string {
	rows := func(n int, table string) string {
		if n == 1 {
			return "1 row of " + table
		}
		return fmt.Sprintf("%d rows of %s", n, table)
	}
	text := r.Op + " " + rows(r.Affected, r.Table)
	for _, table := range slices.Sorted(maps.Keys(r.Cascades)) {
		text += ", cascading to " + rows(r.Cascades[table], table)
	}
	if len(r.WriteOnly) > 0 {
		text += ", also setting " + strings.Join(r.WriteOnly, ", ")
	}
	return Line(text)
}
