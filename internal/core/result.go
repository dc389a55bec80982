package core

// Result is the answer to a query.
//
// A cell is nil, bool, int64, float64, string, []byte, json.RawMessage, or []any
// for an array. Decimals, integers beyond int64, dates, times, intervals and UUIDs
// are strings, in the forms that docs/results.md gives.
type Result struct {
	Columns   []Column  `json:"columns"`
	Rows      [][]any   `json:"rows"`
	Truncated bool      `json:"truncated"`
	Warnings  []Warning `json:"warnings,omitempty"`
}

// Column is one column of a result. Type is a name that Type.Public gives.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// Warning says that a result is what the query asked for, but may not be what its author meant.
type Warning = Error
