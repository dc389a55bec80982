package write_test

import (
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
)

// cutter passes messages to a test's own server. It delivers the one that uses up
// its allowance, but then drops the connection, and every later one, with no reply.
func cutter(t *testing.T, target string, allowance *atomic.Int32) string {
	u := must(url.Parse(target))
	server, listener := u.Host, must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer client.Close()
				upstream := must(net.Dial("tcp", server))
				defer upstream.Close()
				go func() { _, _ = io.Copy(client, upstream) }()
				for buf := make([]byte, 1<<16); ; {
					n, err := client.Read(buf)
					if err != nil {
						return
					}
					left := allowance.Add(-1)
					if left <= 0 {
						_ = client.Close()
					}
					if left >= 0 {
						_, _ = upstream.Write(buf[:n])
					}
				}
			}()
		}
	}()
	u.Host = listener.Addr().String()
	return u.String()
}

func TestACutConnectionLeavesAllOrNothing(t *testing.T) {
	eachEngine(t, func(t *testing.T, s *shop) {
		if !strings.Contains(s.url, "://") {
			return // a file has no connection; the command's tests kill the process
		}
		var allowance atomic.Int32
		w, unknown := s.writerAt(cutter(t, s.url, &allowance)), 0
		for cut := int32(1); ; cut++ {
			allowance.Store(1 << 30)
			s.has(reply(w.Commit(t.Context(), tenant(1), []byte(withKey(fmt.Sprint("warm ", cut), create("orders", "{}"))))), `"committed":true`)
			request := withKey(fmt.Sprint(cut), create("orders", fmt.Sprintf(`[{"note":"%d"},{"note":"%[1]d","customer_id":1}]`, cut)))
			count := fmt.Sprintf("SELECT count(*) FROM orders WHERE note = '%d'", cut)
			allowance.Store(cut)
			got := reply(w.Commit(t.Context(), tenant(1), []byte(request)))
			switch rows := s.rows(count); {
			case strings.Contains(got, "outcome_unknown") && (rows == "[[0]]" || rows == "[[2]]"):
				unknown++
			case rows != map[bool]string{true: "[[2]]", false: "[[0]]"}[strings.Contains(got, `"committed":true`)]:
				t.Fatalf("cut at message %d: %s, with rows %s", cut, got, rows)
			}
			s.has(s.commit(tenant(1), request), `"affected":2,"committed":true`)
			if s.has(s.rows(count), "[[2]]"); strings.Contains(got, `"committed":true`) || t.Failed() {
				break
			}
		}
		if unknown == 0 {
			t.Error("no cut fell on the commit")
		}
	})
}
