//go:build !cgo

package sqlquery

import (
	wasm "github.com/wasilibs/go-pgquery"
	"github.com/wasilibs/go-pgquery/parser"
)

type parseError = parser.Error

var parse, scan = wasm.Parse, wasm.Scan
