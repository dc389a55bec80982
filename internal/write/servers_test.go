package write_test

import (
	"testing"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/postgres"
	"github.com/weir/weir/internal/testenv"
)

type server struct {
	name, serial, bytes, moment string
	start                       func(t testing.TB, sql string) (url string)
	open                        func(url string) (engine.Engine, error)
	openWriter                  func(url string) (engine.Writer, error)
}

var servers = []server{
	{
		"postgres", "serial PRIMARY KEY", "bytea", "timestamp", func(t testing.TB, sql string) string { return testenv.Postgres(t, sql) },
		func(url string) (engine.Engine, error) { return postgres.Open(url, "") },
		func(url string) (engine.Writer, error) { return postgres.OpenWriter(url, "") },
	},
}
