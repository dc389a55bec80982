// Package core holds the vocabulary that every other package shares: callers,
// errors, types and results. It imports nothing of Weir's.
package core

// Caller is who a query runs for. The host program establishes it; a model never chooses it.
type Caller struct {
	ID   string `json:"id,omitempty"`
	Role string `json:"role,omitempty"`
	// Attrs are what rules read as caller.NAME: strings, numbers, booleans, or lists of them.
	Attrs map[string]any `json:"attrs,omitempty"`
}
