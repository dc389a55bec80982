package testenv

import (
	"net"
	"net/url"
	"sync/atomic"
	"testing"
)

// Proxy stands between a client and a test server on loopback, to count and to break their traffic.
type Proxy struct {
	// URL is the server's URL, through the proxy.
	URL string
	// Turns counts how often a client has spoken after its server did: its round trips.
	Turns atomic.Int64
	// Hang, while set, swallows all that the server sends.
	Hang atomic.Bool
	// DropAfter, if above zero, counts down the server's bytes, and cuts the connection that uses them up.
	DropAfter atomic.Int64
}

// NewProxy forwards to the host and port in a server's URL.
func NewProxy(t testing.TB, server string) *Proxy {
	t.Helper()
	u, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	target := u.Host
	u.Host = listener.Addr().String()
	p := &Proxy{URL: u.String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client, target)
		}
	}()
	return p
}

func (p *Proxy) serve(client net.Conn, target string) {
	server, err := net.Dial("tcp", target)
	if err != nil {
		_ = client.Close()
		return
	}
	var answered atomic.Bool
	go relay(client, server, func(b []byte) ([]byte, bool) {
		if answered.Swap(false) {
			p.Turns.Add(1)
		}
		return b, true
	})
	relay(server, client, func(b []byte) ([]byte, bool) {
		answered.Store(true)
		if p.Hang.Load() {
			return nil, true
		}
		return b, p.DropAfter.Load() <= 0 || p.DropAfter.Add(-int64(len(b))) > 0
	})
}

func relay(from, to net.Conn, filter func([]byte) (pass []byte, alive bool)) {
	defer func() { _, _ = from.Close(), to.Close() }()
	buf := make([]byte, 32<<10)
	for {
		n, err := from.Read(buf)
		if err != nil {
			return
		}
		pass, alive := filter(buf[:n])
		if !alive {
			return
		}
		if _, err := to.Write(pass); err != nil {
			return
		}
	}
}
