package action_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/eval"
	"github.com/weir/weir/internal/testenv"
)

// TestWorkloads takes other people's queries from SQL to an action to rows, and has the grammar engines read each action.
func TestWorkloads(t *testing.T) {
	var total, same int
	var actions []*weir.EncodedAction
	for _, suite := range []string{"defog", "pgexercises", "northwind", "pagila"} {
		folder := testenv.Shared(t, "workloads", suite)
		databases := map[string]database{}
		for _, c := range must(eval.ReadCases(filepath.Join(folder, "cases.jsonl"))) {
			db, ok := databases[c.Database]
			if !ok {
				db = open(t, testenv.PostgresFiles(t, must(filepath.Glob(filepath.Join(folder, "db", c.Database+".sql*")))...), weir.Config{Timezone: "UTC"})
				databases[c.Database] = db
			}
			rows := must(db.reference(t, c.SQL))
			if len(rows) > 200 {
				continue
			}
			total++
			encoded, result, err := db.roundTrip(t, weir.Caller{}, c.SQL)
			if err != nil {
				t.Logf("%s: %v", c.ID, err)
				continue
			}
			got, want := rowTexts(result.Rows), rowTexts(rows)
			if !c.Ordered {
				slices.Sort(got)
				slices.Sort(want)
			}
			if actions = append(actions, encoded); slices.Equal(got, want) {
				same++
			} else {
				t.Errorf("%s gives other rows: %s\ngot  %.300s\nwant %.300s", c.ID, c.SQL, got, want)
			}
		}
	}
	if t.Logf("%d of %d give the reference rows", same, total); same*100 < total*95 {
		t.Error("fewer than 95% do")
	}
	t.Run("engines", func(t *testing.T) { checkEngines(t, actions, 40) })
}
