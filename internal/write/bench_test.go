package write_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/weir/weir/internal/testenv"
)

// BenchmarkOneRow sets Weir beside the same transaction written by hand with pgx, on a server
// that flushes its commits and on one that does not. "bare" is the statement alone in a
// transaction; "checked" also locks and reads the row before, and checks it after.
func BenchmarkOneRow(b *testing.B) {
	for _, fsync := range []string{"on", "off"} {
		server := servers[0]
		server.start = func(t testing.TB, sql string) string {
			pg := testenv.OwnPostgres(t)
			pg.Stop()
			pg.Durable = fsync == "on"
			must(0, pg.Start())
			return pg.Database(t, sql+"; INSERT INTO orders (tenant_id) SELECT 2 FROM generate_series(1, 50000); ANALYZE")
		}
		s, ctx, n := newShop(b, server, schema), b.Context(), 0
		if got := testenv.Psql(b, s.url, "SHOW fsync"); got != fsync {
			b.Fatal("fsync is ", got)
		}
		pool := must(pgxpool.New(ctx, s.url))
		b.Cleanup(pool.Close)
		byHand := func(statements ...string) func() {
			return func() {
				must(0, pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
					for _, sql := range statements {
						must(tx.Exec(ctx, sql, 1, fmt.Sprint(n)))
					}
					return nil
				}))
			}
		}
		const set = "UPDATE orders SET note = $2 WHERE id = 1 AND tenant_id = $1 AND status = 'pending'"
		const add = "INSERT INTO orders (tenant_id, note) VALUES ($1, $2)"
		ways := map[string]func(){
			"update": func() {
				must(s.w.Commit(ctx, tenant(1), []byte(update("orders", fmt.Sprintf(`{"note":"%d"}`, n), `{"id":1}`))))
			},
			"update-checked": byHand("SELECT *, $2::text FROM orders WHERE id = 1 AND tenant_id = $1 AND status = 'pending' FOR UPDATE", set+" RETURNING *, tenant_id = $1"),
			"update-bare":    byHand(set),
			"create":         func() { must(s.w.Commit(ctx, tenant(1), []byte(create("orders", fmt.Sprintf(`{"note":"%d"}`, n))))) },
			"create-bare":    byHand(add),
		}
		// The ways take turns, and each gives its median, so that a busy machine slows them alike.
		b.Run("fsync "+fsync, func(b *testing.B) {
			times := map[string][]time.Duration{}
			for b.Loop() {
				for name, run := range ways {
					n++
					start := time.Now()
					run()
					times[name] = append(times[name], time.Since(start))
				}
			}
			for name, all := range times {
				slices.Sort(all)
				b.ReportMetric(float64(all[len(all)/2].Microseconds()), "µs/"+name)
			}
		})
	}
}
