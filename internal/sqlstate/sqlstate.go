// Package sqlstate words a database's failure for a caller, from its SQLSTATE alone.
// The database's own text may quote rows, so it never reaches a caller. An engine
// that has other codes maps them to these first.
package sqlstate

import "github.com/weir/weir/internal/core"

type wording struct {
	code          core.Code
	message, hint string
}

const (
	smaller = "filter to fewer rows, or aggregate them"
	shortly = "try again shortly"
)

var changed = wording{core.Unavailable, "the database no longer matches the catalog that Weir read", "its schema may have changed: look at the tables again and retry"}

// states holds five-character states, and two-character classes for the rest.
var states = map[string]wording{
	"08":    {core.Unavailable, "the connection to the database was lost", shortly},
	"0A":    {core.Unsupported, "the database does not support something in this query", "write it another way; a FULL JOIN, for one, needs an equality"},
	"21":    {core.DataError, "a subquery that is used as a value gave more than one row", "aggregate it, add LIMIT 1, or compare with IN"},
	"22":    {core.DataError, "a value does not suit the operation applied to it", "check the query's casts and function arguments"},
	"22001": {core.DataError, "a text is too long for its type", "cast to text"},
	"22003": {core.DataError, "a number is out of range for its type", "cast to bigint or numeric before the arithmetic"},
	"22004": {core.DataError, "NULL is not allowed in this place", "wrap the value in coalesce"},
	"22007": {core.DataError, "a text is not a valid date, time or interval", "write it as '2025-01-31' or '2025-01-31 09:00', or give to_date the matching format"},
	"22008": {core.DataError, "a date or time is out of range", "check its month and day"},
	"22009": {core.DataError, "a time zone offset is out of range", ""},
	"22011": {core.DataError, "a substring's length is negative", "wrap it in greatest(…, 0)"},
	"22012": {core.DataError, "division by zero", "divide by nullif(x, 0)"},
	"22013": {core.DataError, "a window frame's offset is negative", ""},
	"22014": {core.DataError, "ntile needs a number above zero", ""},
	"22015": {core.DataError, "an interval is out of range", ""},
	"22016": {core.DataError, "nth_value needs a number above zero", ""},
	"2201B": {core.DataError, "a regular expression is not valid", "escape ( [ + * ? with a backslash to match them as they are"},
	"2201E": {core.DataError, "a logarithm of zero or of a negative number", "use CASE WHEN x > 0 THEN … END"},
	"2201F": {core.DataError, "a power or root has no real result", "use CASE WHEN x >= 0 THEN … END"},
	"2201W": {core.DataError, "LIMIT is negative", ""},
	"2201X": {core.DataError, "OFFSET is negative", ""},
	"22021": {core.DataError, "a text has bytes that are not valid in its encoding", ""},
	"22023": {core.DataError, "a function was given an argument that it does not take", "check units and time zone names, and whether a JSON value is an object, an array or a scalar"},
	"22025": {core.DataError, "a pattern has a misplaced escape character", "write a backslash twice to match it"},
	"2202E": {core.DataError, "arrays have different dimensions, or a subscript is out of range", ""},
	"22P02": {core.DataError, "a text cannot be read as the type that it is cast to", "cast only the rows that fit, as in CASE WHEN x ~ '^[0-9]+$' THEN x::int END"},
	"22P05": {core.DataError, "a text has a character that the database's encoding lacks", ""},
	"25006": {core.NotReadOnly, "the query would change the database", ""},
	"28":    {core.Unavailable, "the database refused Weir's user name or password", ""},
	"2F":    {core.DataError, "a function in the database failed", ""},
	"38":    {core.DataError, "a function in the database failed", ""},
	"39":    {core.DataError, "a function in the database failed", ""},
	"3D":    {core.Unavailable, "the server has no database of the configured name", ""},
	"3F":    changed,
	"40":    {core.Busy, "the query conflicted with other work on the database", "try again"},
	"42":    {core.Unsupported, "the database did not accept the query", "write it another way; if the schema has just changed, look at the tables again"},
	"42501": {core.Forbidden, "Weir's database credential may not read something that this query needs", ""},
	"42703": changed,
	"42704": changed,
	"42803": {core.Grouping, "a column is neither grouped nor aggregated", "add it to GROUP BY"},
	"42804": {core.TypeMismatch, "the database found types that do not match", "add a cast"},
	"42846": {core.TypeMismatch, "the database cannot cast between these types", "cast through text"},
	"42883": {core.TypeMismatch, "the database has no such operator or function for these types", "add a cast, such as ::text; json values, for one, cannot be compared, sorted or grouped"},
	"42P01": changed,
	"42P21": {core.TypeMismatch, "two texts have collations that conflict", ""},
	"42P22": {core.TypeMismatch, "two texts have collations that conflict", ""},
	"53":    {core.DataError, "the database ran out of memory or disk for this query", smaller},
	"53300": {core.Busy, "the database has no connection to spare", shortly},
	"54":    {core.TooLarge, "the query or one of its values is past a limit of the database", smaller},
	"55":    {core.Unavailable, "a table is not ready to be read, such as a materialised view that was never refreshed", ""},
	"55P03": {core.Busy, "a table is locked by other work on the database", shortly},
	"57":    {core.Unavailable, "the database is shutting down or starting", shortly},
	"58":    {core.Unavailable, "the database could not read its storage", ""},
	"HV":    {core.Unavailable, "the server behind a foreign table failed", ""},
	"P0":    {core.DataError, "a function in the database failed", ""},
}

// Error is the caller's error for a SQLSTATE. The cause is kept for the operator.
func Error(state string, cause error) *core.Error {
	w, ok := states[state]
	if !ok {
		w, ok = states[state[:min(2, len(state))]]
	}
	if !ok {
		w = wording{core.Internal, "the database failed unexpectedly", ""}
	}
	err := core.Errorf(w.code, "%s", w.message).Because(cause)
	if w.hint != "" {
		return err.Hintf("%s", w.hint)
	}
	return err
}
