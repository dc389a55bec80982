package postgres

import (
	"context"
	"slices"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/catalog"
)

const (
	// reset_val is the session's own zone, from before our transaction set one. Setting it gives its proper spelling.
	sessionSQL = `SELECT pg_catalog.current_schemas(false), pg_catalog.set_config(name, reset_val, true) FROM pg_catalog.pg_settings WHERE name = 'TimeZone'`

	userRelations = `pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
  AND c.relkind IN ('r', 'p', 'f', 'v', 'm') AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'`

	// Unreadable relations and partitions are read too, since views lead through them.
	relationsSQL = `
SELECT c.oid::int8, n.nspname, c.relname, c.relkind::text, coalesce(d.description, ''),
       coalesce(NOT c.relispartition AND pg_catalog.has_schema_privilege(n.oid, 'USAGE') AND pg_catalog.has_any_column_privilege(c.oid, 'SELECT'), false),
       CASE WHEN c.relispartition THEN pg_catalog.pg_partition_root(c.oid)::oid::int8 END
FROM ` + userRelations + `
LEFT JOIN pg_catalog.pg_description d ON d.objoid = c.oid AND d.classoid = 'pg_catalog.pg_class'::regclass AND d.objsubid = 0
ORDER BY n.nspname, c.relname`

	columnsSQL = `
SELECT a.attrelid::int8, a.attnum, a.attname, a.atttypid::int8, a.atttypmod, pg_catalog.format_type(a.atttypid, a.atttypmod),
       coalesce(d.description, ''), a.attnotnull AND c.relkind <> 'f', a.attgenerated = 'v', a.attgenerated <> '' OR a.attidentity = 'a',
       a.atthasdef OR a.attidentity <> '', a.attcollation IN (SELECT oid FROM pg_catalog.pg_collation WHERE NOT collisdeterministic),
       coalesce(pg_catalog.has_column_privilege(c.oid, a.attnum, 'SELECT'), false)
FROM ` + userRelations + `
JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped AND (NOT c.relispartition OR a.attgenerated = 'v')
LEFT JOIN pg_catalog.pg_description d ON d.objoid = c.oid AND d.classoid = 'pg_catalog.pg_class'::regclass AND d.objsubid = a.attnum
ORDER BY a.attrelid, a.attnum`

	// A key must hold at every moment, for every row that a scan gives, under the column's own equality.
	keysSQL = `
SELECT i.indrelid::int8, i.indisprimary, (i.indkey::int2[])[0:i.indnkeyatts - 1]
FROM pg_catalog.pg_index i JOIN pg_catalog.pg_class c ON c.oid = i.indrelid
WHERE i.indisunique AND i.indisvalid AND i.indimmediate AND i.indpred IS NULL AND i.indexprs IS NULL AND c.relkind <> 't'
  AND (c.relkind = 'p' OR c.oid NOT IN (SELECT inhparent FROM pg_catalog.pg_inherits))
  AND c.oid NOT IN (
    SELECT a.attrelid FROM pg_catalog.pg_attribute a JOIN pg_catalog.pg_collation l ON l.oid = a.attcollation AND NOT l.collisdeterministic
    WHERE a.attrelid = c.oid AND a.attnum = ANY (i.indkey) AND a.attcollation <> ALL (i.indcollation))
ORDER BY i.indisprimary DESC, i.indexrelid`

	foreignKeysSQL = `
SELECT conrelid::int8, conkey, confrelid::int8, confkey, confdeltype::text, confupdtype::text
FROM pg_catalog.pg_constraint WHERE contype = 'f' AND conparentid = 0 ORDER BY conkey, conname`
)

var (
	tableKinds = map[string]catalog.TableKind{"v": catalog.PlainView, "m": catalog.MaterializedView}
	keyActions = map[string]string{"c": "cascade", "n": "set null", "d": "set default"}
)

// relation is a table or view as the server has it, whether or not the catalog lists it.
type relation struct {
	*catalog.Table
	listed  bool
	numbers []int64 // the server's number for each of Columns
	virtual []int64
	reads   []int64          // a view's relations, or a partition's root
	origins map[int64]origin // of a view's columns that are plain copies
}

type loader struct {
	catalog   catalog.Catalog
	types     dbTypes
	relations map[int64]*relation
}

// Catalog reads every table and column that the credential can read, in every schema.
func (e *Engine) Catalog(ctx context.Context) (*catalog.Catalog, error) {
	l := &loader{types: dbTypes{}, relations: map[int64]*relation{}}
	for _, step := range []struct {
		sql string
		add func(row []any)
	}{
		{sessionSQL, l.session}, {relationsSQL, l.relation}, {typesSQL, l.types.add}, {columnsSQL, l.column},
		{keysSQL, l.key}, {foreignKeysSQL, l.foreignKey}, {viewsSQL, l.view},
	} {
		if err := e.each(ctx, step.sql, step.add); err != nil {
			return nil, err
		}
	}
	l.traceViews()
	return &l.catalog, nil
}

// each runs one of our own queries.
func (e *Engine) each(ctx context.Context, sql string, use func(row []any)) error {
	return e.Query(ctx, &engine.Statement{SQL: sql, Timezone: "UTC", Timeout: time.Minute}, func(row []any) error {
		use(row)
		return nil
	})
}

func (l *loader) session(row []any) {
	l.catalog.SearchPath, l.catalog.Timezone = list[string](row[0]), row[1].(string)
}

func (l *loader) relation(row []any) {
	r := &relation{listed: row[5].(bool), Table: &catalog.Table{
		Schema: row[1].(string), Name: row[2].(string), Kind: tableKinds[row[3].(string)], Comment: row[4].(string),
	}}
	if root, ok := row[6].(int64); ok {
		r.reads = []int64{root}
	}
	l.relations[row[0].(int64)] = r
	if r.listed {
		l.catalog.Tables = append(l.catalog.Tables, r.Table)
	}
}

func (l *loader) column(row []any) {
	r := l.relations[row[0].(int64)]
	if r == nil {
		return
	}
	c := catalog.Column{
		Name: row[2].(string), Native: row[5].(string), Comment: row[6].(string), NotNull: row[7].(bool),
		Computed: row[8].(bool), Generated: row[9].(bool), HasDefault: row[10].(bool), Loose: row[11].(bool),
	}
	if c.Computed {
		r.virtual = append(r.virtual, row[1].(int64))
	}
	if r.listed && row[12].(bool) {
		l.types.apply(&c, row[3].(int64), row[4].(int64))
		r.Columns, r.numbers = append(r.Columns, c), append(r.numbers, row[1].(int64))
	}
}

// names finds a relation's columns by number. It gives nil unless all can be read.
func (r *relation) names(numbers any) (names []string) {
	if r == nil {
		return nil
	}
	for _, number := range list[int64](numbers) {
		i, found := slices.BinarySearch(r.numbers, number)
		if !found {
			return nil
		}
		names = append(names, r.Columns[i].Name)
	}
	return names
}

func (l *loader) key(row []any) {
	r := l.relations[row[0].(int64)]
	switch key := r.names(row[2]); {
	case key == nil:
	case row[1].(bool):
		r.PrimaryKey = key
	case !slices.ContainsFunc(r.Keys(), func(old []string) bool { return slices.Equal(old, key) }):
		r.Unique = append(r.Unique, key)
	}
}

func (l *loader) foreignKey(row []any) {
	child, parent := l.relations[row[0].(int64)], l.relations[row[2].(int64)]
	from, to := child.names(row[1]), parent.names(row[3])
	if from == nil || to == nil || !parent.HasKeyIn(to) {
		return
	}
	if !slices.ContainsFunc(child.ForeignKeys, func(old catalog.ForeignKey) bool {
		return old.Schema == parent.Schema && old.Table == parent.Name && slices.Equal(old.Columns, from) && slices.Equal(old.References, to)
	}) {
		child.ForeignKeys = append(child.ForeignKeys, catalog.ForeignKey{
			Columns: from, Schema: parent.Schema, Table: parent.Name, References: to,
			OnDelete: keyActions[row[4].(string)], OnUpdate: keyActions[row[5].(string)],
		})
	}
}
