package postgres

import (
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/sqlstate"
)

const (
	connectionFailure = "08006"
	queryCanceled     = "57014"
	undefinedColumn   = "42703"
)

// state is the error's SQLSTATE. An error that the server did not send is a broken connection.
func state(err error) string {
	if pg, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pg.Code
	}
	return connectionFailure
}

func stateIn(err error, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(state(err), prefix) {
			return true
		}
	}
	return false
}

// lost reports whether the connection died, rather than the query failed.
func lost(err error) bool { return stateIn(err, "08", "57P") }

// outdated reports whether the fault may lie in what the connection has kept: a
// statement that is missing, or one parsed before the schema changed.
func outdated(err error, reused bool) bool {
	return stateIn(err, "26", "42P05") || reused && stateIn(err, "0A", "42", "XX")
}

func translate(err error) *core.Error {
	if state(err) == queryCanceled {
		return engine.TimedOut().Because(err)
	}
	if stateIn(err, "42P01", undefinedColumn, "42883", "42704", "42804", "3F000") {
		return sqlstate.Error(state(err), errors.Join(err, engine.ErrSchemaChanged))
	}
	return sqlstate.Error(state(err), err)
}

func connectError(err error) *core.Error {
	if stateIn(err, "28", "3D", "53300", "57") {
		return translate(err)
	}
	return core.Errorf(core.Unavailable, "the database cannot be reached").Hintf("try again shortly").Because(err)
}
