// Package trino is the engine for one catalog of a Trino cluster, version 418 or later.
package trino

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/internal/overhttp"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
)

// Engine reads one catalog through the coordinator's HTTP interface.
type Engine struct {
	server  *overhttp.Server
	catalog string
	schemas []string       // none means all
	leaving sync.WaitGroup // queries being cancelled, and transactions being ended
}

var _ engine.Engine = (*Engine)(nil)

// Open reads trino://user:password@host:8080/catalog/schema,schema, and connects when it is
// first used. A password that is not empty replaces the URL's, and needs no escaping.
func Open(url, password string) (*Engine, error) {
	server, err := overhttp.Parse(url, password, 8080, 8443)
	if err != nil {
		return nil, err
	}
	name, schemas, _ := strings.Cut(strings.ToLower(server.Path), "/")
	switch {
	case name == "":
		return nil, errors.New("the database URL needs a catalog, as in trino://user@host:8080/catalog/schema")
	case server.Password != "" && !server.Secure:
		return nil, errors.New("a password goes to Trino only over HTTPS: add ?secure=true to the database URL")
	case server.User == "":
		server.User = "weir"
	}
	return &Engine{server: server, catalog: name, schemas: strings.FieldsFunc(schemas, func(r rune) bool { return r == ',' })}, nil
}

// Dialect is Trino's.
func (e *Engine) Dialect() *emit.Dialect { return Dialect() }

// Close waits until the server has been told of every query and transaction that has ended.
func (e *Engine) Close() error {
	e.leaving.Wait()
	e.server.Close()
	return nil
}

// Privileges asks whether an INSERT into one table of each schema would be allowed, since most of Trino's
// access controls cannot list their rules. EXPLAIN (TYPE VALIDATE) runs nothing.
func (e *Engine) Privileges(ctx context.Context) ([]string, error) {
	cat, err := e.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	asked := map[string]bool{}
	for _, t := range cat.Tables {
		if t.Kind != catalog.BaseTable || asked[t.Schema] {
			continue
		}
		asked[t.Schema] = true
		name := quoteName(t.Schema) + "." + quoteName(t.Name)
		err := e.each(ctx, "EXPLAIN (TYPE VALIDATE) INSERT INTO "+name+" SELECT * FROM "+name, 0, func([]any) {})
		switch {
		case err != nil && !core.AsError(err).Code.Refusal():
			return nil, err
		case err == nil || core.AsError(err).Code != core.Forbidden: // such as by the read-only transaction, which is Weir's own
			return []string{"no access control was seen to keep it from adding rows to " + t.Schema + "." + t.Name}, nil
		}
	}
	return nil, nil
}
