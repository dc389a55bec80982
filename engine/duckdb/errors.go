package duckdb

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/sqlstate"
)

// failure is DuckDB's own text, which may quote rows.
type failure string

func (f failure) Error() string { return string(f) }

// states gives the SQLSTATE for the way in which a failure's text starts. The first match counts.
var states = []struct{ prefix, state string }{
	{"Invalid Input Error: Division by zero", "22012"},
	{"Invalid Input Error: decimal_division: division by zero", "22012"},
	{"Invalid Input Error: More than one row", "21000"},
	{"Invalid Input Error: Cannot prepare multiple statements", "25006"},
	{"Invalid Input Error", "22000"},
	{"Conversion Error", "22P02"},
	{"Syntax Error", "22025"},
	{"Out of Range Error: cannot take logarithm", "2201E"},
	{"Out of Range Error: cannot take square root", "2201F"},
	{"Out of Range Error", "22003"},
	{"Out of Memory Error", "53200"},
	{"TransactionContext Error", "25006"},
	{"Permission Error", "42501"},
	{"IO Error", "58030"},
	{"Not implemented Error", "0A000"},
	{"Binder Error", "42000"},
	{"Catalog Error", "42000"},
	{"Parser Error", "42000"},
}

// overflow is a cast that fails on a number. Go reads all other text.
var overflow = regexp.MustCompile(`^Conversion Error: [^\n]*(DECIMAL\(|out of range)`)

func (f failure) translate() *core.Error {
	if text, ok := strings.CutPrefix(string(f), "Invalid Input Error: "+carried); ok {
		if own := new(core.Error); json.NewDecoder(strings.NewReader(text)).Decode(own) == nil {
			return own.Because(f)
		}
	}
	if overflow.MatchString(string(f)) {
		return sqlstate.Error("22003", f)
	}
	for _, s := range states {
		if strings.HasPrefix(string(f), s.prefix) {
			return sqlstate.Error(s.state, f)
		}
	}
	return sqlstate.Error("XX000", f)
}
