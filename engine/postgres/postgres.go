// Package postgres is the engine for PostgreSQL 13 and later.
package postgres

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/emit"
)

// Engine reads one PostgreSQL database.
type Engine struct {
	pool    *pgxpool.Pool
	owned   bool
	maxBody int            // the pool's own limit on a message
	leaving sync.WaitGroup // connections whose query is being cancelled
}

var _ engine.Engine = (*Engine)(nil)

// Open reads the database at a postgres:// URL, and connects when it is first used.
// A password that is not empty replaces the URL's, and needs no escaping.
func Open(url, password string) (*Engine, error) {
	config, err := poolConfig(url, password)
	if err != nil {
		return nil, err
	}
	config.AfterConnect = keepStatements
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		return nil, err
	}
	return &Engine{pool: pool, owned: true}, nil
}

// New reads through the program's own pool. It leaves nothing on a connection, and Close leaves the pool open.
func New(pool *pgxpool.Pool) *Engine {
	return &Engine{pool: pool, maxBody: pool.Config().ConnConfig.MaxProtocolMessageBodyLen}
}

// Dialect is PostgreSQL's.
func (e *Engine) Dialect() *emit.Dialect { return emit.Postgres }

// Close waits until the server has been told of every cancelled query.
func (e *Engine) Close() error {
	e.leaving.Wait()
	if e.owned {
		e.pool.Close()
	}
	return nil
}

func poolConfig(url, password string) (*pgxpool.Config, error) {
	if err := engine.CheckURL(url); err != nil {
		return nil, err
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		if parse, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
			parse.ConnString = "the database URL"
		}
		return nil, err
	}
	conn := config.ConnConfig
	if password != "" {
		conn.Password = password
	}
	conn.RuntimeParams["client_encoding"] = "UTF8"
	if conn.RuntimeParams["application_name"] == "" {
		conn.RuntimeParams["application_name"] = "weir"
	}
	if conn.ConnectTimeout == 0 {
		conn.ConnectTimeout = 10 * time.Second
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = 24 // more than the 16 that a server lets one caller hold
	}
	// A read retries on a closed connection, so only one that a firewall may have forgotten is worth a ping.
	config.ShouldPing = func(_ context.Context, p pgxpool.ShouldPingParams) bool { return p.IdleDuration > time.Minute }
	config.PingTimeout = 2 * time.Second
	return config, nil
}
