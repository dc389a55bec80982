package sqlstate

import "github.com/weir/weir/internal/core"

// writeStates are worded apart from a read's. They name no value, column or constraint, any of which may be hidden.
var writeStates = map[string]wording{
	"22":    {core.DataError, "a value does not fit its column", "check its length, range and form"},
	"23":    {core.DataError, "the write breaks a constraint of the table", ""},
	"23502": {core.DataError, "a column that needs a value has none", "give each column that is not null and has no default"},
	"23503": {core.DataError, "the write would leave a foreign key pointing at no row", "change or delete the rows that refer to these first"},
	"23505": {core.DataError, "a value that must be unique is already in use", ""},
	"23514": {core.DataError, "a value breaks a check of the table", ""},
	"25006": {core.Unavailable, "the database is read-only", ""},
	"40":    {core.Busy, "the write conflicted with other work on the database, and nothing was changed", "try again"},
	"42501": {core.Forbidden, "Weir's write credential lacks a privilege that this write needs", ""},
	"P0":    {core.DataError, "a trigger in the database refused the write", ""},
}

// WriteError rewords the error that a read would give for this SQLSTATE, where a write's differs.
func WriteError(state string, read *core.Error) *core.Error {
	w, ok := writeStates[state]
	if !ok {
		w, ok = writeStates[state[:min(2, len(state))]]
	}
	if !ok {
		return read
	}
	return core.Errorf(w.code, "%s", w.message).Hintf("%s", w.hint).Because(read.Unwrap())
}
