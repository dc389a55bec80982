// Package static is a catalog written by hand, with no database behind it. A gateway
// over it describes tables and compiles queries to PostgreSQL's SQL, and runs nothing.
package static

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
)

// Table is a table. Declare its relations in Config.Tables, or with Column.References.
type Table struct {
	Schema      string // "public" if empty
	Name        string
	Description string
	Columns     []Column
	Key         []string
}

// Column is a column of a Table.
type Column struct {
	Name        string
	Type        string // PostgreSQL's name, with no length or scale: "bigint", "numeric", "text[]"
	Description string
	NotNull     bool
	// References names the table, in the same schema, whose one-column Key this column holds.
	References string
}

type static struct{ tables []Table }

// New makes an engine that has these tables.
func New(tables ...Table) (engine.Engine, error) {
	s := static{tables}
	_, err := s.Catalog(context.Background())
	return s, err
}

func (s static) Catalog(context.Context) (*catalog.Catalog, error) {
	keys := map[[2]string][]string{}
	for _, t := range s.tables {
		keys[[2]string{cmp.Or(t.Schema, "public"), t.Name}] = t.Key
	}
	cat := &catalog.Catalog{SearchPath: []string{"public"}, Timezone: "UTC"}
	for _, t := range s.tables {
		table := &catalog.Table{Schema: cmp.Or(t.Schema, "public"), Name: t.Name, Comment: t.Description, PrimaryKey: t.Key}
		for _, c := range t.Columns {
			name, array := strings.CutSuffix(strings.ToLower(c.Type), "[]")
			kind, ok := core.KindNamed(name)
			if !ok {
				return nil, fmt.Errorf("%s.%s: there is no type %q", t.Name, c.Name, c.Type)
			}
			table.Columns = append(table.Columns, catalog.Column{Name: c.Name, Type: core.Type{Kind: kind, Array: array}, Native: c.Type, Comment: c.Description, NotNull: c.NotNull})
			if c.References == "" {
				continue
			}
			key := keys[[2]string{table.Schema, c.References}]
			if len(key) != 1 {
				return nil, fmt.Errorf("%s.%s: there is no table %q with a key of one column", t.Name, c.Name, c.References)
			}
			table.ForeignKeys = append(table.ForeignKeys, catalog.ForeignKey{Columns: []string{c.Name}, Schema: table.Schema, Table: c.References, References: key})
		}
		for _, name := range t.Key {
			if table.Column(name) == nil {
				return nil, fmt.Errorf("%s: its key names %q, which is not one of its columns", t.Name, name)
			}
		}
		cat.Tables = append(cat.Tables, table)
	}
	return cat, nil
}

func (static) Dialect() *emit.Dialect { return emit.Postgres }

func (static) Query(context.Context, *engine.Statement, func([]any) error) error {
	return core.Errorf(core.Unsupported, "there is no database to run the query on")
}

func (static) Privileges(context.Context) ([]string, error) { return nil, nil }

func (static) Close() error { return nil }
