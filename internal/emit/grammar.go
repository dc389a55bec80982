package emit

// Grammar is how a database's clauses differ from PostgreSQL's, which are its zero value.
type Grammar struct {
	// Backslashes means that a backslash escapes inside a quoted name.
	Backslashes bool
	// NullsLow means that there is no NULLS FIRST or LAST. The plan needs rewrite.NullOrder.
	NullsLow bool

	// NoLimit is what LIMIT takes for all rows, where OFFSET cannot stand without it.
	NoLimit string
	// OffsetFirst puts OFFSET before LIMIT.
	OffsetFirst bool
	// PlainCounts means that LIMIT, OFFSET and a frame's offsets take only digits.
	// A constant is then printed from its checked value, and anything else is refused.
	PlainCounts bool
	// Fence ends a Fenced query that has no LIMIT or OFFSET. Empty is " OFFSET 0".
	Fence string

	Values Values
	// NestSides means that a side of a set operation cannot stand in brackets, only in a FROM.
	NestSides bool
	// SpellDistinct means that a set operation without ALL must say DISTINCT.
	SpellDistinct bool
	// NameCTEColumns lists a CTE's columns after its name.
	NameCTEColumns bool
	// NoMaterialized leaves that word out.
	NoMaterialized bool
	// CommaJoins means that a comma in FROM binds as tightly as JOIN.
	CommaJoins bool
	// BareCalls means that a table function is lateral without the word.
	BareCalls bool
	// PlainFrames means that a window's frame has no GROUPS and no EXCLUDE.
	PlainFrames bool
}

// Values is a way to write a table of constants.
type Values uint8

// The ways.
const (
	NamedValues    Values = iota // (VALUES ...) v(c1, c2)
	NumberedValues               // the columns are called column1, column2
	UnitedValues                 // SELECT ... UNION ALL SELECT ...
)

// defaults are the forms of what is not a function, under their keys in Dialect.Forms.
var defaults = map[string]string{
	"null":         "CAST(NULL AS {type})",
	"true":         "true",
	"false":        "false",
	"in":           "({0} IN ({1*}))",
	"(a, b)":       "ROW({*})",
	"ARRAY[...]":   "ARRAY[{*}]",
	"ARRAY[]":      "CAST(ARRAY[] AS {type})",
	"ARRAY(query)": "ARRAY{query}",
	// The last three are Standard or empty. rewrite.Quantifiers leaves only what it cannot do without.
	"ANY(query)": Standard,
	"ANY(array)": Standard,
	"ROWS FROM":  Standard,
}
