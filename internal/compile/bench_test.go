package compile_test

import (
	"fmt"
	"testing"
)

func BenchmarkCompile(b *testing.B) {
	queries := map[string]string{
		"json": `{"from":"orders","select":[{"col":"status"},{"fn":"sum","args":[{"kind":"col","name":"total"}],"as":"revenue"}],"groupBy":["status"]}`,
		"sql":  "SELECT status, sum(total) AS revenue FROM orders WHERE created_at >= '2025-03-01T00:00:00Z' AND id <> 7 GROUP BY status",
	}
	queries["sql_of_a_new_shape"] = queries["sql"] + " -- a text with a comment is always parsed"
	for _, tables := range []int{10, 5000, 10_000} {
		env := shop(b, tables-10)
		env.Inline, env.MaxRows = nil, 1000
		for _, language := range []string{"json", "sql", "sql_of_a_new_shape"} {
			b.Run(fmt.Sprintf("%s/tables=%d", language, tables), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if _, err := either(env, queries[language]); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func BenchmarkLargeQueries(b *testing.B) {
	env := shop(b, 0)
	for name, query := range largeQueries {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(query)))
			for b.Loop() {
				if _, err := either(env, query); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
