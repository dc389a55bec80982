package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/weir/weir/internal/testenv"
)

func saveAs(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestReplayOnAFileAgainstPostgres(t *testing.T) {
	url := testenv.Postgres(t, "CREATE TABLE sales AS SELECT 1.5 AS amount, DATE '2024-02-01' AS day")
	sales := saveAs(t, "sales.csv", "amount;day\n1,50;01/02/2024\n")
	log := saveAs(t, "log.sql", "SELECT amount / 3, day FROM sales;\nDELETE FROM sales;")
	runWeir(t, "", "eval", "replay", "--db", url, log).expect(t, 0, "log.sql:2: refused not_read_only", "")
	runWeir(t, "", "eval", "replay", "--db", sales, "--reference", url, log).expect(t, 2, "", "add ?dates=dmy or ?dates=mdy")
	runWeir(t, "", "eval", "replay", "--db", sales+"?dates=dmy", "--reference", url, "--format", "json", log).expect(t, 0, `"exact":1`, "")
	runWeir(t, "", "eval", "replay", "--db", sales+"?dates=mdy", "--reference", url, log).expect(t, 1, "log.sql:1: wrong", "")
}
