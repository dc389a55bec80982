package clickhouse

import (
	"context"
	"fmt"
	"slices"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/sqlstate"
)

// Reading a queue's table would consume its messages, and a view's inner table is reached through the view.
const columnsSQL = `
SELECT t.database, t.name, t.engine, t.comment, c.name, c.type, c.comment, c.default_kind
FROM system.tables t JOIN system.columns c ON c.database = t.database AND c.table = t.name
WHERE %s AND NOT t.is_temporary AND NOT startsWith(t.name, '.inner') AND c.default_kind != 'EPHEMERAL'
  AND t.engine NOT IN ('Kafka', 'RabbitMQ', 'NATS', 'FileLog', 'S3Queue', 'AzureQueue', 'Set')
ORDER BY t.database, t.name, c.position`

// Catalog reads the tables of the URL's databases. It has no keys, since ClickHouse's are not unique.
func (e *Engine) Catalog(ctx context.Context) (*catalog.Catalog, error) {
	e.profileReadOnly.Store(false) // the profile may have changed
	cat := &catalog.Catalog{SearchPath: e.databases}
	var databases []string
	err := e.each(ctx, "SELECT name, serverTimezone(), currentDatabase() FROM system.databases", texts(3), func(row []any) {
		databases, cat.Timezone = append(databases, row[0].(string)), row[1].(string)
		if len(cat.SearchPath) == 0 {
			cat.SearchPath = []string{row[2].(string)}
		}
	})
	if err != nil {
		return nil, err
	}
	chosen := "lower(t.database) NOT IN ('system', 'information_schema')"
	for i, name := range e.databases {
		if !slices.Contains(databases, name) {
			return nil, sqlstate.Error("3D", nil)
		}
		if i == 0 {
			chosen = "false"
		}
		chosen += " OR t.database = " + quoteText(name)
	}
	var table *catalog.Table
	enums := map[string]*core.TypeDef{}
	err = e.each(ctx, fmt.Sprintf(columnsSQL, "("+chosen+")"), texts(8), func(row []any) {
		text := func(i int) string { return row[i].(string) }
		if table == nil || table.Schema != text(0) || table.Name != text(1) {
			table = &catalog.Table{Schema: text(0), Name: text(1), Kind: tableKinds[text(2)], Comment: text(3)}
			cat.Tables = append(cat.Tables, table)
		}
		c := columnOf(text(5))
		c.Name, c.Comment = text(4), text(6)
		c.Computed = table.Kind == catalog.PlainView || text(7) == "ALIAS"
		c.Generated = text(7) == "ALIAS" || text(7) == "MATERIALIZED"
		c.HasDefault = text(7) != ""
		if def := c.Type.Def; def != nil {
			if enums[def.SQL] == nil {
				enums[def.SQL] = def
			}
			c.Type.Def = enums[def.SQL]
		}
		table.Columns = append(table.Columns, c)
	})
	if err != nil {
		return nil, err
	}
	return cat, nil
}

var tableKinds = map[string]catalog.TableKind{"View": catalog.PlainView, "MaterializedView": catalog.MaterializedView}

func texts(count int) []core.Kind { return slices.Repeat([]core.Kind{core.Text}, count) }
