// Package clickhouse is the engine for ClickHouse, on one node or over Distributed tables.
package clickhouse

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/internal/overhttp"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
)

// Engine reads one ClickHouse server through its HTTP interface.
type Engine struct {
	server    *overhttp.Server
	databases []string // none means all
	// profileReadOnly is set once the server has said that the user is read-only already, and so may not ask to be.
	profileReadOnly atomic.Bool
}

var _ engine.Engine = (*Engine)(nil)

// Open reads the databases at clickhouse://user:password@host:8123/name,name, and connects when it
// is first used. A password that is not empty replaces the URL's, and needs no escaping.
func Open(url, password string) (*Engine, error) {
	server, err := overhttp.Parse(url, password, 8123, 8443)
	if err != nil {
		return nil, err
	}
	if strings.HasSuffix(server.Base, ":9440") {
		return nil, errors.New("9440 is the port of ClickHouse's native protocol; give its HTTPS port, usually 8443")
	}
	if server.User == "" {
		server.User = "default"
	}
	return &Engine{server: server, databases: strings.FieldsFunc(server.Path, func(r rune) bool { return r == ',' })}, nil
}

// Dialect is ClickHouse's.
func (e *Engine) Dialect() *emit.Dialect { return Dialect() }

// Close closes the idle connections.
func (e *Engine) Close() error {
	e.server.Close()
	return nil
}

var writingGrant = regexp.MustCompile(`^GRANT (.*\b(?:ALL|INSERT|ALTER|CREATE|DROP|TRUNCATE|OPTIMIZE|SYSTEM|SOURCES|WRITE|ACCESS MANAGEMENT)\b.*) TO `)

// Privileges lists the ways in which the credential could write.
func (e *Engine) Privileges(ctx context.Context) (ways []string, err error) {
	err = e.each(ctx, "SHOW GRANTS FINAL", []core.Kind{core.Text}, func(row []any) {
		if grant := writingGrant.FindStringSubmatch(row[0].(string)); grant != nil {
			ways = append(ways, "it has been granted "+shorten(grant[1]))
		}
	})
	if e.profileReadOnly.Load() {
		return nil, err
	}
	return ways, err
}

func shorten(grant string) string {
	if on := strings.LastIndex(grant, " ON "); on > 80 {
		return grant[:strings.LastIndex(grant[:80], ",")+1] + " and more" + grant[on:]
	}
	return grant
}
