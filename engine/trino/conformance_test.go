package trino

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/conformance"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/eval/evaltest"
	"github.com/weir/weir/internal/testenv"
)

func TestConformance(t *testing.T) {
	url := testenv.Trino(t, "CREATE TABLE target AS SELECT 1 n")
	schema := url[strings.LastIndexByte(url, '/')+1:]
	var proxy *testenv.Proxy
	conformance.Run(t, conformance.Target{
		Name: "Trino", Generated: 300,
		Load: func(t *testing.T, tables []evaltest.Table) engine.Engine {
			url := load(t, tables)
			if proxy == nil {
				proxy = testenv.NewProxy(t, url)
				url = proxy.URL
			}
			return open(t, url)
		},
		Holds:  func(t core.Type) bool { return t.Kind != core.Interval && t.Kind != core.Enum },
		Writes: []string{"INSERT INTO " + schema + ".target VALUES 2", "DROP TABLE " + schema + ".target", "CREATE TABLE " + schema + ".made AS SELECT 1 n", "CREATE SCHEMA made"},
		Running: func(t *testing.T) int {
			return len(testenv.TrinoSQL(t, url, "SELECT 1 FROM system.runtime.queries WHERE source = 'weir' AND state NOT IN ('FINISHED', 'FAILED')"))
		},
		Disconnect:  func(*testing.T) { proxy.DropAfter.Store(1) },
		Differences: differences,
	})
}

var differences = []conformance.Difference{
	{Text: "Text compares and sorts by code points. A `char(n)` column is read without its padding."},
	{Text: "A decimal has one scale for its whole column, so its trailing zeros may differ. It has up to 38 digits, and a quotient has 16 after the point. " +
		"`sqrt`, `exp`, `ln`, `log` and `power` of decimals have 15 digits in all."},
	{Text: "An interval of 1 day and one of 24 hours are equal, but `GROUP BY` and `DISTINCT` keep them apart."},
	{Text: "NaN is unordered and equals nothing, and a float's overflow is an infinity."},
	{Text: "JSON is written in the database's own way: the text of an object has no spaces, a number may lose trailing zeros or digits past a float's, and a scalar has no element 0.", Cases: `->>?: .*`},
	{Text: "There are no keys, so `GROUP BY id` must name the table's other columns too.", Cases: `GROUP BY: .* GROUP BY t.id`},
	{Text: "A series has up to 10,000 rows, and a recursive query up to the cluster's `max_recursion_depth`, 10 by default. Past them the query fails."},
}

// load copies the tables to a new schema, and returns its URL.
func load(t *testing.T, tables []evaltest.Table) string {
	url := testenv.Trino(t)
	for _, table := range tables {
		name := quoteName(table.Name)
		// The rows travel as one JSON text, since Trino plans a long VALUES slowly.
		var columns []string
		for i, c := range table.Columns {
			text := fmt.Sprintf("r[%d]", i+1)
			value := "CAST(" + text + " AS " + typeName(c.Type, evaltest.Modifiers(c)) + ")"
			switch {
			case c.Type.Array:
				value = strings.Replace(value, text, "json_parse("+text+")", 1)
			case c.Type.Is(core.Time):
				value = "CAST(" + text + " AS time(6))"
			case c.Type.Is(core.Bytes):
				value = "from_hex(" + text + ")"
			case c.Type.Is(core.JSON), c.Type.Is(core.JSONB):
				value = "json_parse(" + text + ")"
			case c.Type.Is(core.Timestamptz): // a value's own zone must not matter
				value = "at_timezone(" + value + ", 'Asia/Tokyo')"
			case c.Type.Is(core.Enum), c.Type.Is(core.Other):
				value = text
			}
			columns = append(columns, value+" "+quoteName(c.Name))
		}
		lead := "CREATE TABLE " + name + " AS"
		batches := slices.Collect(slices.Chunk(table.Rows, 5000))
		if batches == nil {
			batches = [][][]any{nil}
		}
		for _, rows := range batches {
			texts := make([]any, len(rows))
			for r, row := range rows {
				fields := make([]any, len(row))
				for i, cell := range row {
					fields[i] = field(table.Columns[i].Type, cell)
				}
				texts[r] = fields
			}
			data := strings.ReplaceAll(core.CellText(texts), "'", "''")
			testenv.TrinoSQL(t, url, lead+" SELECT "+strings.Join(columns, ", ")+" FROM UNNEST(CAST(json_parse('"+data+"') AS array(array(varchar)))) u(r)")
			lead = "INSERT INTO " + name
		}
	}
	return url
}

func field(t core.Type, cell any) any {
	switch v := cell.(type) {
	case nil:
		return nil
	case []byte:
		return hex.EncodeToString(v)
	case string:
		if t.IsMoment() {
			return strings.Replace(v, "T", " ", 1)
		}
	}
	return core.CellText(cell)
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
