package weir_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/testenv"
)

// With defog's eleven databases as the schemas of one, a prompt with room for
// under a third of them must still hold every table that the reference query reads.
func TestRankingKeepsTheNeededTables(t *testing.T) {
	merged := &catalog.Catalog{}
	engines := map[string]engine.Engine{}
	for _, script := range must(filepath.Glob(filepath.Join(testenv.Shared(t, "workloads", "defog", "db"), "*.sql"))) {
		name := strings.TrimSuffix(filepath.Base(script), ".sql")
		e := openPostgres(t, testenv.PostgresFiles(t, script))
		engines[name] = readAlready{e, must(e.Catalog(t.Context()))}
		for _, table := range must(e.Catalog(t.Context())).Tables {
			table.Schema = name
			for i := range table.ForeignKeys {
				table.ForeignKeys[i].Schema = name
			}
			merged.Tables = append(merged.Tables, table)
		}
	}
	apart := newGateway(t, weir.Options{Engines: engines})
	together := newGateway(t, weir.Options{Engines: map[string]engine.Engine{"all": readAlready{engines["yelp"], merged}}})
	whole := len(must(together.Schema(t.Context(), weir.Caller{}, "", 1<<30)))

	for budget, floor := range map[int]float64{whole * 3 / 10: 0.95, whole / 8: 0.80} {
		kept, total := 0, 0
		for line := range bytes.Lines(must(os.ReadFile(testenv.Shared(t, "workloads", "defog", "cases.jsonl")))) {
			var c struct{ ID, DB, Question, Instructions, SQL string }
			if err := json.Unmarshal(line, &c); err != nil {
				t.Fatal(err)
			}
			compiled, err := apart.Compile(t.Context(), weir.Caller{}, weir.Request{SQL: c.SQL, Database: c.DB})
			if err != nil {
				continue
			}
			words := strings.Fields(must(together.Schema(t.Context(), weir.Caller{}, c.Question+" "+c.Instructions, budget)))
			shown := map[string]bool{}
			for i, word := range words[1:] {
				if words[i] == "table" {
					shown[strings.ReplaceAll(word, `"`, "")] = true
				}
			}
			lost := slices.DeleteFunc(compiled.Tables, func(table string) bool {
				table = table[strings.IndexByte(table, '.')+1:]
				return shown[table] || shown[c.DB+"."+table]
			})
			if total++; len(lost) == 0 {
				kept++
			} else if floor > 0.9 {
				t.Logf("%s loses %v: %s", c.ID, lost, c.Question)
			}
		}
		t.Logf("%d of %d questions keep every table in %d of %d bytes (%d tables)", kept, total, budget, whole, len(merged.Tables))
		if total < 230 || float64(kept) < floor*float64(total) {
			t.Errorf("want %.0f%%", 100*floor)
		}
	}
}
