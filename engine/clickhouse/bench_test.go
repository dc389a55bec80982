package clickhouse

import (
	"testing"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/testenv"
)

// BenchmarkQuery sets compiling, which is Weir's share, beside whole queries over a million rows.
func BenchmarkQuery(b *testing.B) {
	r := read(b, testenv.ClickHouse(b, `CREATE TABLE events ENGINE MergeTree ORDER BY (tenant, at) AS
		SELECT toLowCardinality(if(number % 2, 'a', 'b')) tenant, now() - number at, toDecimal64(number % 1000, 2) price FROM numbers(1000000)`), weir.Role{"events": ownRows})
	for name, sql := range map[string]string{
		"rows":  "SELECT * FROM events LIMIT 1000",
		"daily": "SELECT date_trunc('day', at), count(*), avg(price) FROM events WHERE at > now() - interval '7 days' GROUP BY 1 ORDER BY 1",
	} {
		b.Run(name+"/compile", func(b *testing.B) {
			for b.Loop() {
				if _, err := r.weir.Compile(b.Context(), r.caller, weir.Request{SQL: sql}); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(name+"/run", func(b *testing.B) {
			for b.Loop() {
				if _, err := r.weir.Query(b.Context(), r.caller, weir.Request{SQL: sql}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
