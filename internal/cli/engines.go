package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/clickhouse"
	"github.com/weir/weir/engine/duckdb"
	"github.com/weir/weir/engine/mysql"
	"github.com/weir/weir/engine/postgres"
	"github.com/weir/weir/engine/sqlite"
	"github.com/weir/weir/engine/trino"
)

// opener opens an engine from a URL or a path, with a password that replaces the URL's.
// It does not connect to a server, and its error holds no part of a password.
type opener func(ctx context.Context, location, password string) (engine.Engine, error)

// servers are the engines that a URL names, by its scheme.
var servers = map[string]opener{
	"mysql":      server(mysql.Open),
	"mariadb":    server(mysql.Open),
	"postgres":   server(postgres.Open),
	"postgresql": server(postgres.Open),
	"clickhouse": server(clickhouse.Open),
	"trino":      server(trino.Open),
}

// files are the engines that a path names. The first that claims a path opens it, or else DuckDB.
var files = []struct {
	claims func(path string) bool
	open   opener
}{
	{sqlite.IsDatabase, server(func(path, _ string) (*sqlite.Engine, error) { return sqlite.Open(path) })},
}

func server[E engine.Engine](open func(url, password string) (E, error)) opener {
	return func(_ context.Context, url, password string) (engine.Engine, error) { return open(url, password) }
}

var scheme = regexp.MustCompile(`^([A-Za-z][\w+.-]*)://`)

// schemeOf is a URL's scheme, or empty for a path.
func schemeOf(location string) string {
	if m := scheme.FindStringSubmatch(location); m != nil {
		return strings.ToLower(m[1])
	}
	return ""
}

// openEngine is the one place where a URL or a path becomes an engine.
func openEngine(ctx context.Context, location, password string) (engine.Engine, error) {
	location = strings.TrimSpace(location)
	schemes := strings.Join(slices.Sorted(maps.Keys(servers)), "://, ") + "://"
	if name := schemeOf(location); name != "" {
		if open := servers[name]; open != nil {
			return open(ctx, location, password)
		}
		return nil, fmt.Errorf("there is no engine for %s://; use %s or a path", name, schemes)
	}
	path, _ := duckdb.Split(location)
	if _, err := os.Stat(path); err != nil {
		if strings.ContainsAny(location, "@=") { // a mistyped URL, which may hold a password
			return nil, errors.New("it is neither a file nor a URL that starts with " + schemes)
		}
		return nil, err
	}
	for _, kind := range files {
		if kind.claims(location) {
			return kind.open(ctx, location, password)
		}
	}
	return duckdb.Open(ctx, location)
}

// openWriteEngine is openEngine for a write_url.
func openWriteEngine(_ context.Context, location, password string) (engine.Writer, error) {
	switch location = strings.TrimSpace(location); schemeOf(location) {
	case "postgres", "postgresql":
		return postgres.OpenWriter(location, password)
	case "mysql", "mariadb":
		return mysql.OpenWriter(location, password)
	case "clickhouse":
		return clickhouse.OpenWriter(location, password)
	case "":
		if sqlite.IsDatabase(location) {
			return sqlite.OpenWriter(location)
		}
	}
	return nil, errors.New("writes go to PostgreSQL, MySQL, MariaDB, ClickHouse or a SQLite file")
}
