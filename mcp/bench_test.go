package mcp_test

import (
	"bufio"
	"fmt"
	"io"
	"testing"
)

// BenchmarkQuery is a call's whole way through the server and PostgreSQL, with text that never repeats.
func BenchmarkQuery(b *testing.B) {
	g, _ := shop(b)
	for name, sql := range map[string]string{
		"1 row":     "SELECT id, note FROM orders WHERE id = 2 AND id <> %d",
		"1000 rows": "SELECT a.id, b.id, a.note, now() FROM orders a, orders b WHERE a.id <> %d LIMIT 1000",
	} {
		b.Run(name, func(b *testing.B) {
			r, w := servePipes(b, g)
			replies := bufio.NewReaderSize(r, 1<<20)
			must(io.WriteString(w, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"b","version":"1"}}}`+"\n"))
			must(replies.ReadSlice('\n'))
			b.ReportAllocs()
			for n := 1000; b.Loop(); n++ {
				must(io.WriteString(w, queryMessage(fmt.Sprintf(sql, n))+"\n"))
				must(replies.ReadSlice('\n'))
			}
		})
	}
}
