package clickhouse

import (
	"context"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/conformance"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/eval/evaltest"
	"github.com/weir/weir/internal/testenv"
)

func TestConformance(t *testing.T) {
	url := testenv.ClickHouse(t, "CREATE TABLE target (n Int32) ENGINE MergeTree ORDER BY n")
	target := url[strings.LastIndexByte(url, '/')+1:] + ".target"
	conformance.Run(t, conformance.Target{
		Name: "ClickHouse", Load: load,
		Writes: []string{
			"INSERT INTO " + target + " VALUES (1)", "TRUNCATE TABLE " + target, "ALTER TABLE " + target + " DELETE WHERE 1",
			"DROP TABLE " + target, "CREATE TABLE made (n Int32) ENGINE Memory",
		},
		Running: func(t *testing.T) int {
			n, _ := strconv.Atoi(testenv.ClickHouseSQL(t, url, "SELECT count() FROM system.processes WHERE Settings['readonly'] = '1'"))
			return n
		},
		Disconnect:  func(t *testing.T) { testenv.ClickHouseSQL(t, url, "DISCONNECT") },
		Differences: differences,
	})
}

var differences = []conformance.Difference{
	{Text: "Text compares and sorts by bytes."},
	{Text: "A decimal has one scale for its whole column, so its trailing zeros may differ. It has up to 76 digits, and a quotient has 20 after the point. " +
		"`sqrt`, `exp`, `ln`, `log` and `power` of decimals have 15 digits in all."},
	{Text: "An interval of 1 day and one of 24 hours are equal, but `GROUP BY` and `DISTINCT` keep them apart."},
	{Text: "NaN is unordered and equals nothing, and a float's overflow is an infinity."},
	{Text: "JSON is written in the database's own way: the text of an object has no spaces, a number may lose trailing zeros or digits past a float's, and a scalar has no element 0.", Cases: `->>?: .*`},
	{Text: "There are no keys, so `GROUP BY id` must name the table's other columns too.", Cases: `GROUP BY: .* GROUP BY t.id`},
	{Text: "A cast to `numeric(p, s)` does not check p, and two calls of `random()` in one row give one number."},
}

// relabelled gives back the kinds that ClickHouse has no column for, and that load stored as the dialect holds them.
type relabelled struct {
	*Engine
	kinds map[[2]string]core.Kind
}

func (r relabelled) Catalog(ctx context.Context) (*catalog.Catalog, error) {
	cat, err := r.Engine.Catalog(ctx)
	for i := 0; err == nil && i < len(cat.Tables); i++ {
		table := cat.Tables[i]
		for c, column := range table.Columns {
			if kind, ok := r.kinds[[2]string{table.Name, column.Name}]; ok {
				table.Columns[c].Type.Kind = kind
			}
		}
	}
	return cat, err
}

func load(t *testing.T, tables []evaltest.Table) engine.Engine {
	url := testenv.ClickHouse(t)
	kinds := map[[2]string]core.Kind{}
	for _, table := range tables {
		name := `"` + table.Name + `"`
		var columns []string
		for _, c := range table.Columns {
			columns = append(columns, `"`+c.Name+`" `+columnType(c, table.Rows))
			if kind := c.Type.Kind; kind == core.Timestamp || kind == core.Bytes || kind == core.JSON || kind == core.JSONB || kind == core.Char {
				kinds[[2]string{table.Name, c.Name}] = kind
			}
		}
		var rows strings.Builder
		for _, row := range table.Rows {
			for i, cell := range row {
				rows.WriteString(field(cell) + map[bool]string{true: "\n", false: "\t"}[i == len(row)-1])
			}
		}
		testenv.ClickHouseSQL(t, url, fmt.Sprintf("CREATE TABLE %s (%s) ENGINE MergeTree ORDER BY ()", name, strings.Join(columns, ", ")))
		if table.Rows != nil {
			testenv.ClickHouseSQL(t, url, "INSERT INTO "+name+" SETTINGS precise_float_parsing = 1 FORMAT TSV\n"+rows.String())
		}
	}
	return relabelled{open(t, url), kinds}
}

func columnType(c catalog.Column, rows [][]any) string {
	name := typeName(c.Type, nil)
	switch c.Type.Kind {
	case core.Numeric:
		name = fmt.Sprintf("Decimal(%d, %d)", c.Precision, c.Scale)
	case core.Time:
		name = "Time64(6)"
	case core.Timestamptz:
		name = "DateTime64(6, 'Asia/Tokyo')" // a column's own zone must not matter
	case core.Enum:
		name = "Enum('" + strings.Join(c.Type.Def.Labels, "', '") + "')"
	case core.Other:
		name = "String"
	}
	if !c.NotNull {
		name = "Nullable(" + name + ")"
	}
	if c.Type.IsText() && len(rows) < 1000 && len(c.Name)%2 == 0 {
		return "LowCardinality(" + name + ")"
	}
	return name
}

func field(cell any) string {
	switch v := cell.(type) {
	case nil:
		return `\N`
	case []byte:
		var text string
		for _, b := range v {
			text += `\x` + hex.EncodeToString([]byte{b})
		}
		return text
	}
	return escaper.Replace(core.CellText(cell))
}

func open(t testing.TB, url string) *Engine {
	t.Helper()
	e, err := Open(url, "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	return e
}
