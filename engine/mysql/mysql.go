// Package mysql is the engine for MySQL 8.4 and MariaDB 10.11, and later.
package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/emit"
)

// Engine reads the database that its URL names or, if that names none, all of the server's.
type Engine struct {
	connector *connector
	pool      *sql.DB
	leaving   sync.WaitGroup // queries that are being killed
}

var _ engine.Engine = (*Engine)(nil)

// Open reads the database at a mysql:// URL, and connects when it is first used.
// A password that is not empty replaces the URL's, and needs no escaping.
func Open(url, password string) (*Engine, error) {
	c, err := newConnector(url, password, true)
	if err != nil {
		return nil, err
	}
	return &Engine{connector: c, pool: c.pool()}, nil
}

// Dialect is MySQL's or MariaDB's, as the server turned out to be when the catalog was read.
func (e *Engine) Dialect() *emit.Dialect { return dialectFor(e.connector.maria.Load(), "UTC") }

// Close waits until the server has been told of every cancelled query.
func (e *Engine) Close() error {
	e.leaving.Wait()
	return e.pool.Close()
}

func configure(address, password string) (*mysql.Config, error) {
	if err := engine.CheckURL(address); err != nil {
		return nil, err
	}
	u, err := url.Parse(address)
	if err != nil {
		return nil, errors.New("write the database URL as mysql://user:password@host:3306/database")
	}
	config := mysql.NewConfig()
	config.Net, config.Addr = "tcp", net.JoinHostPort(cmp.Or(u.Hostname(), "localhost"), cmp.Or(u.Port(), "3306"))
	config.User, config.DBName = u.User.Username(), strings.TrimPrefix(u.Path, "/")
	if config.Passwd, _ = u.User.Password(); password != "" {
		config.Passwd = password
	}
	config.TLSConfig, config.Timeout, config.Logger = "preferred", 10*time.Second, &mysql.NopLogger{}
	for key, values := range u.Query() {
		switch key {
		case "tls":
			config.TLSConfig = values[0]
		case "socket":
			config.Net, config.Addr = "unix", values[0]
		default:
			return nil, fmt.Errorf("a mysql:// URL takes no %q; it takes tls (true, false, skip-verify or preferred) and socket", key)
		}
	}
	return config, nil
}

var (
	grant   = regexp.MustCompile(`^GRANT (.+?) ON (\S+) TO `)
	changes = regexp.MustCompile(`\b(ALL PRIVILEGES|INSERT|UPDATE|DELETE|CREATE|DROP|ALTER|EXECUTE|TRIGGER|FILE|SUPER)\b`)
)

// Privileges lists the grants that allow a change.
func (e *Engine) Privileges(ctx context.Context) (ways []string, err error) {
	err = e.each(ctx, "SHOW GRANTS", func(row []string) {
		if m := grant.FindStringSubmatch(row[0]); m != nil && changes.MatchString(m[1]) {
			ways = append(ways, "it has "+strings.Join(changes.FindAllString(m[1], -1), ", ")+" on "+m[2])
		}
	})
	return ways, err
}
