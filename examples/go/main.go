// This program gives each of its tenants an MCP endpoint over its own connection pool.
//
//	DATABASE_URL=postgres://... API_KEY=... go run ./examples/go
package main

import (
	"context"
	"crypto/subtle"
	"errors"
	"log"
	"net/http"
	"os"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/postgres"
	"github.com/weir/weir/mcp"
)

func main() {
	ctx := context.Background()
	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	handler, err := newHandler(ctx, pool)
	if err != nil {
		log.Fatal(err)
	}
	http.Handle("/mcp", handler)
	log.Fatal(http.ListenAndServe("127.0.0.1:8080", nil))
}

func newHandler(ctx context.Context, pool *pgxpool.Pool) (http.Handler, error) {
	g, err := weir.New(ctx, weir.Options{
		Engines: map[string]engine.Engine{"shop": postgres.New(pool)},
		Policy:  policy,
		OnQuery: func(_ context.Context, e weir.Event) {
			log.Printf("%s read %d rows of %v", e.Caller.ID, e.Rows, e.Tables)
		},
	})
	return mcp.Handler(func() *weir.Gateway { return g }, identify), err
}

func policy(caller weir.Caller) (weir.Role, error) {
	orders := weir.Access{Read: "tenant_id = caller.tenant"}
	if caller.Role != "manager" {
		orders.Hide = []string{"internal_note"}
	}
	return weir.Role{"orders": orders}, nil
}

// identify stands for your own sessions or API keys.
func identify(r *http.Request) (weir.Caller, error) {
	key := os.Getenv("API_KEY")
	if key == "" || subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+key)) != 1 {
		return weir.Caller{}, errors.New("unknown key")
	}
	return weir.Caller{ID: "ana", Role: "clerk", Attrs: map[string]any{"tenant": 3}}, nil
}
