package server

import (
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weir/weir"
)

type discard struct{ header http.Header }

func (d discard) Header() http.Header            { return d.header }
func (discard) Write(p []byte) (int, error)      { return len(p), nil }
func (discard) WriteHeader(int)                  {}
func (discard) SetWriteDeadline(time.Time) error { return nil }

// BenchmarkOverhead is all that the server adds to a query: host, token, slot, body,
// metrics, and the audit entry up to its commit. The gateway and the socket are left out.
func BenchmarkOverhead(b *testing.B) {
	s := serve(b, team)
	const sql = "SELECT id, status, total FROM orders WHERE id = 12345"
	handler := s.guarded(route{guard: slot, handle: func(c *call) error {
		body, err := c.body()
		if err != nil {
			return err
		}
		s.onQuery(c.r.Context(), weir.Event{Caller: c.caller, Database: "shop", Request: sql, SQL: sql + sql, Tables: []string{"orders"}, Rows: 1})
		return c.send(http.StatusOK, jsonType, body)
	}}, "bench")
	r, w, body := s.as("ana").request("POST /v1/query", sql), discard{http.Header{}}, strings.NewReader(sql)
	r.Body = io.NopCloser(body)
	cpu := func() int64 {
		var usage syscall.Rusage
		must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return usage.Utime.Nano() + usage.Stime.Nano()
	}
	before := cpu()
	for n := 1; b.Loop(); n++ {
		body.Reset(sql)
		if handler(w, r); n%1000 == 0 { // a tenth of a second's calls
			must(b, s.audit.Flush(b.Context()))
		}
	}
	// The time on the clock includes waits for the disk, which no call shares.
	b.ReportMetric(float64(cpu()-before)/float64(b.N), "cpu-ns/op")
}
