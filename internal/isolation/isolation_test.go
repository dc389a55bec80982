package isolation_test

import (
	"flag"
	"testing"

	"github.com/weir/weir/internal/isolation"
)

var (
	queries = flag.Int("queries", 2500, "how many queries to generate")
	seed    = flag.Uint64("seed", 1, "the first query's seed")
)

func TestGeneratedQueriesGiveTheCallersOwnRows(t *testing.T) {
	r := isolation.OnPostgres(t).Generate(*seed, *queries)
	for _, fault := range r.Faults {
		t.Error(fault)
	}
	t.Logf("%d queries gave the same rows; %d of them gave none; PostgreSQL itself failed %d", r.Same, r.Empty, r.Unanswered)
	if *queries >= 100 && r.Empty > r.Same/2 {
		t.Error("too many queries give no rows, which proves little")
	}
}
