package trino

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/sqlstate"
)

const (
	tablesSQL = `SELECT table_schema, table_name, table_type FROM information_schema.tables WHERE table_schema IN (%s) ORDER BY 1, 2`
	// The column named comment is a hidden one.
	columnsSQL = `SELECT table_schema, table_name, column_name, data_type, is_nullable, coalesce(comment, '')
FROM information_schema.columns WHERE table_schema IN (%s) ORDER BY ordinal_position`
	commentsSQL = `SELECT schema_name, table_name, comment FROM system.metadata.table_comments
WHERE catalog_name = %s AND schema_name IN (%s) AND comment IS NOT NULL`
	// One that is stale runs its definition when it is read, as a plain view does.
	materializedSQL = `SELECT schema_name, name FROM system.metadata.materialized_views WHERE catalog_name = %s AND schema_name IN (%s)`
)

// Catalog reads the tables of the URL's schemas. Trino knows no keys, and a cluster has no time zone of its own.
func (e *Engine) Catalog(ctx context.Context) (*catalog.Catalog, error) {
	cat := &catalog.Catalog{SearchPath: e.schemas, Timezone: "UTC"}
	var schemas []string
	err := e.each(ctx, "SELECT schema_name FROM information_schema.schemata WHERE schema_name <> 'information_schema'", 1, func(row []any) {
		if name := row[0].(string); len(e.schemas) == 0 || slices.Contains(e.schemas, name) {
			schemas = append(schemas, quoteValue(name))
		}
	})
	if err == nil && len(schemas) < len(e.schemas) {
		err = sqlstate.Error("3D", nil)
	}
	if err != nil || schemas == nil {
		return cat, err
	}
	among := strings.Join(schemas, ", ")
	tables := map[[2]any]*catalog.Table{}
	err = e.each(ctx, fmt.Sprintf(tablesSQL, among), 3, func(row []any) {
		t := &catalog.Table{Schema: row[0].(string), Name: row[1].(string)}
		if row[2] == "VIEW" {
			t.Kind = catalog.PlainView
		}
		tables[[2]any(row)], cat.Tables = t, append(cat.Tables, t)
	})
	describe := func(sql string, columns int, visit func(t *catalog.Table, rest []any)) {
		if err != nil {
			return
		}
		err = e.each(ctx, sql, columns, func(row []any) {
			if t := tables[[2]any(row)]; t != nil {
				visit(t, row[2:])
			}
		})
	}
	describe(fmt.Sprintf(commentsSQL, quoteValue(e.catalog), among), 3, func(t *catalog.Table, rest []any) { t.Comment = rest[0].(string) })
	describe(fmt.Sprintf(materializedSQL, quoteValue(e.catalog), among), 2, func(t *catalog.Table, _ []any) { t.Kind = catalog.MaterializedView })
	describe(fmt.Sprintf(columnsSQL, among), 6, func(t *catalog.Table, rest []any) {
		c := columnOf(rest[1].(string))
		c.Name, c.NotNull, c.Comment, c.Computed = rest[0].(string), rest[2] == "NO", rest[3].(string), t.Kind != catalog.BaseTable
		t.Columns = append(t.Columns, c)
	})
	if err != nil {
		return nil, err
	}
	cat.Tables = slices.DeleteFunc(cat.Tables, func(t *catalog.Table) bool { return t.Columns == nil })
	return cat, nil
}
