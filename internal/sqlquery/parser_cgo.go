//go:build cgo

package sqlquery

import (
	pg "github.com/pganalyze/pg_query_go/v6"
	"github.com/pganalyze/pg_query_go/v6/parser"
)

type parseError = parser.Error

var parse, scan = pg.Parse, pg.Scan
