package mysql

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/iso"
)

// within picks the URL's database, or all but the server's own.
func within(column string) string {
	return fmt.Sprintf(" WHERE (%[1]s = DATABASE() OR DATABASE() IS NULL AND %[1]s NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema'))", column)
}

// Catalog reads the tables, views and columns that the credential may select.
func (e *Engine) Catalog(ctx context.Context) (*catalog.Catalog, error) {
	r := catalogReader{Catalog: &catalog.Catalog{}, tables: map[[2]string]*catalog.Table{}}
	steps := []struct {
		query string
		row   func(row []string)
	}{
		{"SELECT DATABASE(), @@global.time_zone, TIMESTAMPDIFF(MINUTE, UTC_TIMESTAMP(), CONVERT_TZ(UTC_TIMESTAMP(), '+00:00', @@global.time_zone))", r.server},
		{"SELECT table_schema, table_name, table_type, table_comment FROM information_schema.tables" + within("table_schema") + " AND table_type <> 'SEQUENCE' ORDER BY 1, 2", r.table},
		{`SELECT table_schema, table_name, column_name, data_type, column_type, is_nullable, column_default IS NOT NULL, extra, column_comment, numeric_precision, numeric_scale
			FROM information_schema.columns` + within("table_schema") + " AND privileges LIKE '%select%' ORDER BY ordinal_position", r.column},
		{"SELECT table_schema, table_name, index_name, seq_in_index, column_name FROM information_schema.statistics" + within("table_schema") + " AND non_unique = 0 ORDER BY 3, 4", r.key},
		{`SELECT table_schema, table_name, constraint_name, column_name, referenced_table_schema, referenced_table_name, referenced_column_name
			FROM information_schema.key_column_usage` + within("table_schema") + " AND referenced_table_name IS NOT NULL ORDER BY 3, ordinal_position", r.foreignKey},
		{"SELECT constraint_schema, table_name, constraint_name, delete_rule, update_rule FROM information_schema.referential_constraints" + within("constraint_schema"), r.actions},
	}
	for _, step := range steps {
		if err := e.each(ctx, step.query, step.row); err != nil {
			return nil, err
		}
	}
	if e.connector.maria.Load() {
		if err := e.each(ctx, "SELECT constraint_schema, table_name, check_clause FROM information_schema.check_constraints"+within("constraint_schema"), r.check); err != nil {
			return nil, err
		}
	}
	r.finish()
	return r.Catalog, nil
}

type catalogReader struct {
	*catalog.Catalog
	tables map[[2]string]*catalog.Table
}

// of is the table that a row starts with. One that came after the list of tables gets a stand-in.
func (r catalogReader) of(row []string) *catalog.Table {
	if t := r.tables[[2]string{row[0], row[1]}]; t != nil {
		return t
	}
	return &catalog.Table{}
}

// server takes the zone's name or, where the server knows only an abbreviation, its present offset.
func (r catalogReader) server(row []string) {
	if r.Timezone = "UTC"; row[0] != "" {
		r.SearchPath = row[:1]
	}
	if minutes, _ := strconv.Atoi(row[2]); minutes != 0 && minutes%60 == 0 {
		r.Timezone = fmt.Sprintf("Etc/GMT%+d", -minutes/60)
	}
	if _, err := iso.Zone(row[1]); err == nil && strings.Contains(row[1], "/") {
		r.Timezone = row[1]
	}
}

func (r catalogReader) table(row []string) {
	t := &catalog.Table{Schema: row[0], Name: row[1], Comment: row[3]}
	if row[2] == "VIEW" {
		t.Kind, t.Comment = catalog.PlainView, ""
	}
	r.tables[[2]string{row[0], row[1]}], r.Tables = t, append(r.Tables, t)
}

var kinds = map[string]core.Kind{
	"tinyint": core.Int2, "smallint": core.Int2, "year": core.Int2, "mediumint": core.Int4, "int": core.Int4, "bigint": core.Int8, "bit": core.Int8,
	"decimal": core.Numeric, "float": core.Float4, "double": core.Float8,
	"char": core.Text, "varchar": core.Text, "tinytext": core.Text, "text": core.Text, "mediumtext": core.Text, "longtext": core.Text, "set": core.Text,
	"date": core.Date, "datetime": core.Timestamp, "timestamp": core.Timestamptz, "time": core.Time, "json": core.JSONB, "uuid": core.UUID, "enum": core.Enum,
	"inet4": core.Text, "inet6": core.Text,
}

var (
	label     = regexp.MustCompile(`'((?:[^']|'')*)'`)
	unescaped = strings.NewReplacer("''", "'", `\\`, `\`, `\n`, "\n", `\r`, "\r")
)

func (r catalogReader) column(row []string) {
	t, base, extra := r.of(row), row[3], strings.ToUpper(row[7])
	c := catalog.Column{Name: row[2], Native: row[4], NotNull: row[5] == "NO", Comment: row[8]}
	c.HasDefault = row[6] == "1" || strings.Contains(extra, "AUTO_INCREMENT")
	c.Generated = strings.Contains(extra, " GENERATED")
	c.Computed = t.Kind == catalog.PlainView || strings.Contains(extra, "VIRTUAL")
	kind, known := kinds[base]
	switch {
	case !known: // blobs, and shapes in the server's own format
		kind = core.Bytes
	case c.Native == "tinyint(1)" || c.Native == "bit(1)":
		kind = core.Bool
	case (base == "smallint" || base == "int") && strings.Contains(c.Native, "unsigned"):
		kind++
	case kind == core.Numeric:
		c.Precision, _ = strconv.Atoi(row[9])
		c.Scale, _ = strconv.Atoi(row[10])
	case kind == core.Enum:
		c.Type.Def = &core.TypeDef{Name: "enum", SQL: "CHAR"}
		for _, m := range label.FindAllStringSubmatch(c.Native, -1) {
			c.Type.Def.Labels = append(c.Type.Def.Labels, unescaped.Replace(m[1]))
		}
	}
	c.Type.Kind, c.Loose = kind, kind == core.Text
	t.Columns = append(t.Columns, c)
}

func (r catalogReader) key(row []string) {
	switch t := r.of(row); {
	case row[2] == "PRIMARY":
		t.PrimaryKey = append(t.PrimaryKey, row[4])
	case row[3] == "1" || t.Unique == nil:
		t.Unique = append(t.Unique, []string{row[4]})
	default:
		t.Unique[len(t.Unique)-1] = append(t.Unique[len(t.Unique)-1], row[4])
	}
}

// foreignKey keeps the constraint's name in the key until finish.
func (r catalogReader) foreignKey(row []string) {
	t := r.of(row)
	if last := len(t.ForeignKeys) - 1; last < 0 || t.ForeignKeys[last].Name != row[2] {
		t.ForeignKeys = append(t.ForeignKeys, catalog.ForeignKey{Name: row[2], Schema: row[4], Table: row[5]})
	}
	key := &t.ForeignKeys[len(t.ForeignKeys)-1]
	key.Columns, key.References = append(key.Columns, row[3]), append(key.References, row[6])
}

var actions = map[string]string{"CASCADE": "cascade", "SET NULL": "set null", "SET DEFAULT": "set default"}

func (r catalogReader) actions(row []string) {
	t := r.of(row)
	if i := slices.IndexFunc(t.ForeignKeys, func(key catalog.ForeignKey) bool { return key.Name == row[2] }); i >= 0 {
		t.ForeignKeys[i].OnDelete, t.ForeignKeys[i].OnUpdate = actions[row[3]], actions[row[4]]
	}
}

// check finds MariaDB's JSON columns, which are text with this constraint.
func (r catalogReader) check(row []string) {
	if name, ok := strings.CutPrefix(row[2], "json_valid(`"); ok {
		if c := r.of(row).Column(strings.TrimSuffix(name, "`)")); c != nil && c.Type.IsText() {
			c.Type, c.Loose = core.JSONB.Type(), false
		}
	}
}

// finish drops what has columns that the credential cannot read.
func (r catalogReader) finish() {
	r.Tables = slices.DeleteFunc(r.Tables, func(t *catalog.Table) bool { return t.Columns == nil })
	for _, t := range r.Tables {
		unknown := func(key []string) bool {
			return slices.ContainsFunc(key, func(name string) bool { return t.Column(name) == nil })
		}
		if t.Unique = slices.DeleteFunc(t.Unique, unknown); unknown(t.PrimaryKey) {
			t.PrimaryKey = nil
		}
		t.ForeignKeys = slices.DeleteFunc(t.ForeignKeys, func(key catalog.ForeignKey) bool { return unknown(key.Columns) })
		for i := range t.ForeignKeys {
			t.ForeignKeys[i].Name = ""
		}
	}
}
