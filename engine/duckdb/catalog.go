package duckdb

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
)

const (
	ours      = ` WHERE database_name = current_database()`
	tablesSQL = `SELECT schema_name, table_name, coalesce(comment, ''), false, contains(sql, ' COLLATE ') FROM duckdb_tables()` + ours +
		` UNION ALL SELECT schema_name, view_name, coalesce(comment, ''), true, true FROM duckdb_views()` + ours + ` AND NOT internal ORDER BY 1, 2`
	columnsSQL = `SELECT schema_name, table_name, column_name, data_type, coalesce(comment, ''), NOT is_nullable, coalesce(is_generated, false)
		FROM duckdb_columns()` + ours + ` AND column_name IS NOT NULL ORDER BY column_index`
	keysSQL = `SELECT schema_name, table_name, constraint_type, constraint_column_names, referenced_table, referenced_column_names
		FROM duckdb_constraints()` + ours + ` ORDER BY constraint_index`
)

// Catalog lists every table and view.
func (e *Engine) Catalog(ctx context.Context) (*catalog.Catalog, error) {
	if e.files != nil {
		return e.filesCatalog()
	}
	return e.catalog(ctx)
}

func (e *Engine) catalog(ctx context.Context) (cat *catalog.Catalog, err error) {
	err = e.session(ctx, func(c *conn) error {
		cat, err = c.catalog()
		return err
	})
	if failed, ok := errors.AsType[failure](err); ok {
		return nil, failed.translate()
	}
	return cat, err
}

func (c *conn) catalog() (*catalog.Catalog, error) {
	tables, err1 := c.rows(tablesSQL)
	columns, err2 := c.rows(columnsSQL)
	keys, err3 := c.rows(keysSQL)
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}
	cat := &catalog.Catalog{SearchPath: []string{"main"}, Timezone: "UTC"}
	named, collated, defs := map[[2]any]*catalog.Table{}, map[*catalog.Table]bool{}, typeDefs{}
	for _, row := range tables {
		t := &catalog.Table{Schema: row[0].(string), Name: row[1].(string), Comment: row[2].(string)}
		if row[3].(bool) {
			t.Kind = catalog.PlainView
		}
		cat.Tables, named[[2]any(row)], collated[t] = append(cat.Tables, t), t, row[4].(bool)
	}
	for _, row := range columns {
		if t := named[[2]any(row)]; t != nil {
			column := defs.column(row[2].(string), row[3].(string))
			column.Comment, column.NotNull, column.Generated = row[4].(string), row[5].(bool), row[6].(bool)
			column.Computed = column.Generated || t.Kind == catalog.PlainView
			// DuckDB does not say which column has a collation.
			column.Loose = collated[t] && column.Type.Kind == core.Text
			t.Columns = append(t.Columns, column)
		}
	}
	for _, row := range keys {
		switch t := named[[2]any(row)]; row[2] {
		case "PRIMARY KEY":
			t.PrimaryKey = texts(row[3])
		case "UNIQUE":
			t.Unique = append(t.Unique, texts(row[3]))
		case "FOREIGN KEY":
			t.ForeignKeys = append(t.ForeignKeys, catalog.ForeignKey{Columns: texts(row[3]), Schema: t.Schema, Table: row[4].(string), References: texts(row[5])})
		}
	}
	return cat, nil
}

func texts(list any) (out []string) {
	for _, cell := range list.([]any) {
		out = append(out, cell.(string))
	}
	return out
}

var (
	// Each of DuckDB's types counts as the narrowest of PostgreSQL's that holds it.
	kinds = map[string]core.Kind{
		"BOOLEAN": core.Bool, "TINYINT": core.Int2, "UTINYINT": core.Int2, "SMALLINT": core.Int2, "USMALLINT": core.Int4, "INTEGER": core.Int4,
		"UINTEGER": core.Int8, "BIGINT": core.Int8, "UBIGINT": core.Numeric, "HUGEINT": core.Numeric, "UHUGEINT": core.Numeric, "DECIMAL": core.Numeric,
		"FLOAT": core.Float4, "DOUBLE": core.Float8, "VARCHAR": core.Text, "BLOB": core.Bytes, "UUID": core.UUID, "ENUM": core.Enum,
		"DATE": core.Date, "TIME": core.Time, "INTERVAL": core.Interval, "TIMESTAMP WITH TIME ZONE": core.Timestamptz,
		"TIMESTAMP": core.Timestamp, "TIMESTAMP_S": core.Timestamp, "TIMESTAMP_MS": core.Timestamp, "TIMESTAMP_NS": core.Timestamp,
		"JSON": core.JSONB, "STRUCT": core.JSONB, "MAP": core.JSONB, "VARIANT": core.JSONB,
	}
	typeShape = regexp.MustCompile(`(?s)^(([^(\[]*)(?:\(.*\))?)((?:\[\d*\])*)$`)
	enumLabel = regexp.MustCompile(`'((?:[^']|'')*)'`)
)

// typeDefs has one definition for each of a catalog's enums and unknown types.
type typeDefs map[string]*core.TypeDef

func (defs typeDefs) column(name, native string) catalog.Column {
	c := catalog.Column{Name: name, Native: native}
	element, base, brackets := native, "", ""
	if m := typeShape.FindStringSubmatch(native); m != nil {
		element, base, brackets = m[1], m[2], m[3]
	}
	kind, known := kinds[base]
	switch {
	case strings.Count(brackets, "[") > 1, brackets != "" && kind == core.JSONB:
		c.Type = core.JSONB.Type()
	case !known:
		c.Type = core.Type{Kind: core.Other, Def: defs.named(strings.ToLower(native), "VARCHAR")}
	case kind == core.Enum:
		c.Type = core.Type{Kind: kind, Array: brackets != "", Def: defs.named("enum", element)}
	default:
		c.Type = core.Type{Kind: kind, Array: brackets != ""}
	}
	if c.Type.Kind == core.Numeric {
		if c.Precision = 38; base == "UBIGINT" {
			c.Precision = 20
		}
		_, _ = fmt.Sscanf(element, "DECIMAL(%d,%d)", &c.Precision, &c.Scale) // the wide integers keep the above
	}
	return c
}

func (defs typeDefs) named(name, sql string) *core.TypeDef {
	if defs[name+sql] == nil {
		def := &core.TypeDef{Name: name, SQL: sql}
		for _, m := range enumLabel.FindAllStringSubmatch(sql, -1) {
			def.Labels = append(def.Labels, strings.ReplaceAll(m[1], "''", "'"))
		}
		defs[name+sql] = def
	}
	return defs[name+sql]
}
