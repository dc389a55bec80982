package conformance

import (
	"database/sql"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/eval/evaltest"
)

// Copy makes and fills tables in a database that takes `names` and ? marks.
// Dates and times are given as '2025-01-31 09:00:00', in UTC.
func Copy(t *testing.T, db *sql.DB, tables []evaltest.Table, typeOf func(catalog.Column) string) {
	t.Helper()
	exec := func(query string, args ...any) {
		if _, err := db.ExecContext(t.Context(), query, args...); err != nil {
			t.Fatalf("%.300s: %v", query, err)
		}
	}
	for _, table := range tables {
		name := "`" + table.Name + "`"
		var columns []string
		for _, c := range table.Columns {
			if columns = append(columns, "`"+c.Name+"` "+typeOf(c)); c.NotNull {
				columns[len(columns)-1] += " NOT NULL"
			}
		}
		marks := ", (?" + strings.Repeat(", ?", len(columns)-1) + ")"
		if key := table.PrimaryKey; len(key) == 1 && (table.Column(key[0]).Type.IsInteger() || table.Column(key[0]).Type.Is(core.Varchar)) {
			columns = append(columns, "PRIMARY KEY (`"+key[0]+"`)")
		}
		exec("CREATE TABLE " + name + " (" + strings.Join(columns, ", ") + ")")
		for rows := range slices.Chunk(table.Rows, 30_000/len(columns)) {
			var args []any
			for _, row := range rows {
				for i, cell := range row {
					args = append(args, argument(table.Columns[i].Type, cell))
				}
			}
			exec("INSERT INTO "+name+" VALUES "+strings.Repeat(marks, len(rows))[2:], args...)
		}
		for _, c := range table.Columns {
			if len(table.Rows) > 100 && c.Type.IsInteger() && (strings.HasSuffix(c.Name, "key") || strings.HasSuffix(c.Name, "id")) {
				exec("CREATE INDEX `" + table.Name + "_" + c.Name + "` ON " + name + " (`" + c.Name + "`)")
			}
		}
	}
}

func argument(t core.Type, cell any) any {
	switch v := cell.(type) {
	case json.RawMessage, []any:
		return core.CellText(v)
	case string:
		if t.IsMoment() {
			return strings.TrimSuffix(strings.Replace(v, "T", " ", 1), "Z")
		}
	}
	return cell
}
