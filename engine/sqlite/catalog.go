package sqlite

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
)

// A column's type is settled by this many rows at each end of its table, or by those that a view gives in this time.
const (
	sampleRows = 20_000
	viewTime   = time.Second
)

// Catalog lists the file's tables and views, but for those that cannot be read, such as a view of a dropped table.
func (e *Engine) Catalog(ctx context.Context) (*catalog.Catalog, error) {
	cat := &catalog.Catalog{Timezone: "UTC"}
	err := e.with(ctx, func(c *conn) error {
		listed, err := c.all(ctx, `SELECT l.name, l.type, l.wr, s.sql FROM pragma_table_list l JOIN sqlite_schema s ON s.name = l.name AND s.type IN ('table', 'view')
			WHERE l.schema = 'main' AND l.type <> 'shadow' AND l.name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY l.name`)
		if err != nil {
			return err
		}
		for _, row := range listed {
			t := &catalog.Table{Name: row[0].(string)}
			if row[1] == "view" {
				t.Kind = catalog.PlainView
			}
			err := c.describe(ctx, t, fmt.Sprint(row[3]), row[1] == "table" && row[2] == int64(0))
			if err == nil {
				cat.Tables = append(cat.Tables, t)
			} else if row[1] == "table" || ctx.Err() != nil {
				return err
			}
		}
		for _, t := range cat.Tables {
			if err := c.foreignKeys(ctx, cat, t); err != nil {
				return err
			}
		}
		return nil
	})
	return cat, err
}

func (c *conn) all(ctx context.Context, sql string, params ...any) (rows [][]any, err error) {
	err = c.run(ctx, sql, params, 0, func(row []any) error {
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

var precision = regexp.MustCompile(`\(\s*(\d{1,3})\s*(?:,\s*(\d{1,3})\s*)?\)`)

func (c *conn) describe(ctx context.Context, t *catalog.Table, definition string, hasRowid bool) error {
	columns, err := c.all(ctx, `SELECT name, type, "notnull", dflt_value, pk, hidden FROM pragma_table_xinfo(?) WHERE hidden <> 1`, t.Name)
	if err != nil {
		return err
	}
	view := t.Kind == catalog.PlainView
	collates := view || strings.Contains(strings.ToUpper(definition), "COLLATE")
	for _, row := range columns {
		t.Columns = append(t.Columns, catalog.Column{
			Name: row[0].(string), Native: row[1].(string), NotNull: row[2] == int64(1), HasDefault: row[3] != nil,
			Generated: row[5] != int64(0), Computed: view || row[5] == int64(2),
		})
		if position := int(row[4].(int64)); position > 0 {
			t.PrimaryKey = append(t.PrimaryKey, make([]string, max(0, position-len(t.PrimaryKey)))...)
			t.PrimaryKey[position-1] = row[0].(string)
		}
	}
	if len(t.PrimaryKey) == 1 && hasRowid {
		if key := t.Column(t.PrimaryKey[0]); strings.EqualFold(key.Native, "INTEGER") {
			key.NotNull, key.HasDefault = true, true
		}
	}
	if err := c.settleTypes(ctx, t, hasRowid); err != nil {
		return err
	}
	for i := range t.Columns {
		column := &t.Columns[i]
		column.Loose = collates && column.Type.IsText()
		if m := precision.FindStringSubmatch(column.Native); m != nil && column.Type.Is(core.Numeric) {
			column.Precision, _ = strconv.Atoi(m[1])
			column.Scale, _ = strconv.Atoi(m[2])
		}
	}
	return c.uniqueKeys(ctx, t)
}

func quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func (c *conn) settleTypes(ctx context.Context, t *catalog.Table, hasRowid bool) error {
	var open []*catalog.Column
	var kinds [][]core.Kind
	var names []string
	for i := range t.Columns {
		column := &t.Columns[i]
		possible, _ := candidates(column.Native)
		if column.Type = possible[0].Type(); possible[0] < core.Text || possible[0] > core.Text && len(possible) > 1 {
			open, kinds, names = append(open, column), append(kinds, slices.Clone(possible)), append(names, quote(column.Name))
		}
	}
	if open == nil {
		return nil
	}
	seen, rows := make([]bool, len(open)), 0
	narrow := func(row []any) error {
		for i, v := range row {
			seen[i] = seen[i] || v != nil
			kinds[i] = slices.DeleteFunc(kinds[i], func(kind core.Kind) bool { return !holds(kind, v) })
		}
		rows++
		return nil
	}
	sample, limit := "SELECT "+strings.Join(names, ", ")+" FROM "+quote(t.Name), " LIMIT "+strconv.Itoa(sampleRows)
	brief := ctx
	if t.Kind == catalog.PlainView {
		var cancel context.CancelFunc
		brief, cancel = context.WithTimeout(ctx, viewTime)
		defer cancel()
	}
	err := c.run(brief, sample+limit, nil, 0, narrow)
	if err == nil && rows == sampleRows && hasRowid {
		err = c.run(ctx, sample+" ORDER BY _rowid_ DESC"+limit, nil, 0, narrow)
	}
	// A row that a computed column fails on is for a query to meet.
	if err != nil && (ctx.Err() != nil || brief.Err() == nil && core.AsError(err).Code != core.DataError) {
		return err
	}
	for i, column := range open {
		column.Type = kinds[i][0].Type()
		if _, suggested := candidates(column.Native); !suggested && !seen[i] {
			column.Type = core.Text.Type()
		}
	}
	return nil
}

func holds(kind core.Kind, v any) bool {
	if n, isInteger := v.(int64); isInteger && (kind == core.Int2 || kind == core.Int4) {
		return n == int64(int16(n)) || kind == core.Int4 && n == int64(int32(n))
	}
	if _, isBlob := v.([]byte); kind == core.Bytes || kind == core.Text && !isBlob {
		return true
	}
	_, ok := read(kind, []int{0}, v)
	return ok
}

func (c *conn) uniqueKeys(ctx context.Context, t *catalog.Table) error {
	rows, err := c.all(ctx, `SELECT i.seqno, i.name FROM pragma_index_list(?) l, pragma_index_info(l.name) i
		WHERE l."unique" AND NOT l.partial AND l.origin <> 'pk' ORDER BY l.seq, i.seqno`, t.Name)
	for _, row := range rows {
		if row[0] == int64(0) {
			t.Unique = append(t.Unique, nil)
		}
		name, _ := row[1].(string) // an expression has none
		t.Unique[len(t.Unique)-1] = append(t.Unique[len(t.Unique)-1], name)
	}
	t.Unique = slices.DeleteFunc(t.Unique, func(key []string) bool { return slices.Contains(key, "") })
	return err
}

var actions = map[any]string{"CASCADE": "cascade", "SET NULL": "set null", "SET DEFAULT": "set default"}

// foreignKeys keeps the keys that lead somewhere. SQLite checks none of their names, and matches them in any case.
func (c *conn) foreignKeys(ctx context.Context, cat *catalog.Catalog, t *catalog.Table) error {
	rows, err := c.all(ctx, `SELECT seq, "table", "from", "to", on_delete, on_update FROM pragma_foreign_key_list(?) ORDER BY id DESC, seq`, t.Name)
	for _, row := range rows {
		if row[0] == int64(0) {
			t.ForeignKeys = append(t.ForeignKeys, catalog.ForeignKey{OnDelete: actions[row[4]], OnUpdate: actions[row[5]]})
		}
		key, reference := &t.ForeignKeys[len(t.ForeignKeys)-1], ""
		if i := slices.IndexFunc(cat.Tables, func(to *catalog.Table) bool { return strings.EqualFold(to.Name, row[1].(string)) }); i >= 0 {
			to := cat.Tables[i]
			if key.Table, reference = to.Name, columnNamed(to, row[3]); row[3] == nil && len(key.Columns) < len(to.PrimaryKey) {
				reference = to.PrimaryKey[len(key.Columns)]
			}
		}
		key.Columns, key.References = append(key.Columns, columnNamed(t, row[2])), append(key.References, reference)
	}
	t.ForeignKeys = slices.DeleteFunc(t.ForeignKeys, func(key catalog.ForeignKey) bool {
		return slices.Contains(key.Columns, "") || slices.Contains(key.References, "")
	})
	return err
}

func columnNamed(t *catalog.Table, name any) string {
	for _, c := range t.Columns {
		if text, ok := name.(string); ok && strings.EqualFold(c.Name, text) {
			return c.Name
		}
	}
	return ""
}
