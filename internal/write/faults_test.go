package write_test

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
)

// cut drops a connection at each message that holds some text, before or after the server gets that message.
type cut struct {
	at        string
	delivered bool
}

// cutter passes messages to a test's own server, but for the present cut.
func cutter(t *testing.T, target string, present *atomic.Pointer[cut]) string {
	u := must(url.Parse(target))
	server, listener := u.Host, must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	relay := func(client net.Conn) {
		defer client.Close()
		upstream, err := net.Dial("tcp", server)
		if err != nil {
			return
		}
		defer upstream.Close()
		go func() { _, _ = io.Copy(client, upstream) }()
		for buf := make([]byte, 1<<16); ; {
			n, err := client.Read(buf)
			if c := present.Load(); err != nil || c != nil && bytes.Contains(buf[:n], []byte(c.at)) {
				if _ = client.Close(); err != nil || !c.delivered {
					return
				}
			}
			_, _ = upstream.Write(buf[:n])
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	if u.Host = listener.Addr().String(); u.Scheme == "mysql" {
		u.RawQuery = "tls=false"
	}
	return u.String()
}

func TestACutConnectionLeavesAllOrNothing(t *testing.T) {
	eachEngine(t, func(t *testing.T, s *shop) {
		if !strings.Contains(s.url, "://") {
			return // a file has no connection; the command's tests kill the process
		}
		var present atomic.Pointer[cut]
		w := s.writerAt(cutter(t, s.url, &present))
		s.has(reply(w.Commit(t.Context(), tenant(1), []byte(withKey("first", create("orders", "{}"))))), `"committed":true`)
		for i, c := range []cut{{"row one", false}, {"row one", true}, {"row two", false}, {"row two", true}, {"COMMIT", false}, {"COMMIT", true}} {
			request := withKey(fmt.Sprint(i), create("orders", fmt.Sprintf(`[{"note":"row one","total":%d},{"note":"row two","total":%[1]d,"customer_id":1}]`, 100+i)))
			count := fmt.Sprint("SELECT count(*) FROM orders WHERE total = ", 100+i)
			present.Store(&c)
			got := reply(w.Commit(t.Context(), tenant(1), []byte(request)))
			present.Store(nil)
			if rows := s.rows(count); rows != "[[0]]" && (rows != "[[2]]" || c != cut{"COMMIT", true}) {
				t.Errorf("%v left %s rows", c, rows)
			}
			s.has(got, map[bool]string{true: "outcome_unknown", false: "unavailable"}[c.at == "COMMIT"])
			s.has(reply(w.Commit(t.Context(), tenant(1), []byte(request))), `"affected":2,"committed":true`)
			s.has(s.rows(count), "[[2]]")
		}
	})
}
