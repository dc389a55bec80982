// Package analyst answers questions in words from a caller's data. A model reads
// through the gateway's tools for a bounded number of steps; every read leaves a
// receipt, and every figure in the answer is traced to a receipt's cell.
package analyst

import (
	"encoding/json"

	"github.com/weir/weir/internal/core"
)

// Status is how a question ended.
type Status string

// The ways in which a question ends.
const (
	Done         Status = "done"
	Refused      Status = "refused"       // it asked to change data, or the model declined
	CannotAnswer Status = "cannot_answer" // the caller's data does not hold the answer
	Failed       Status = "error"         // Answer.Error says why
)

// Answer is the outcome of a question. It holds every receipt that its charts and
// figures name, those from earlier turns of a conversation too. No list is nil.
type Answer struct {
	Status Status `json:"status"`
	// Text is Markdown that a model wrote. Show it as text, never as HTML.
	Text     string    `json:"answer"`
	Receipts []Receipt `json:"receipts"`
	Charts   []Chart   `json:"charts"`
	// Figures are the numbers and dates in Text, in order.
	Figures []Figure `json:"figures"`
	// Unverified are the figures that nothing backs, as Text spells them, each once.
	Unverified []string    `json:"unverified"`
	Usage      Usage       `json:"usage"`
	Error      *core.Error `json:"error,omitempty"`
}

// Receipt records one successful read.
type Receipt struct {
	// ID is "result_1", "result_2" and so on through a conversation. A later query
	// may name it as a table, unless it is Truncated.
	ID string `json:"id"`
	// Query is the SQL or JSON query as the model wrote it, or "GET /path?a=b".
	Query    string `json:"query"`
	Database string `json:"database,omitempty"`
	API      string `json:"api,omitempty"`

	Columns []core.Column `json:"columns"`
	Rows    [][]any       `json:"rows"`
	// Truncated says that there is more than Rows holds: a cut result, or one page of a list.
	Truncated bool           `json:"truncated"`
	Warnings  []core.Warning `json:"warnings,omitempty"`
	// Body is what an API's reply holds besides Rows, such as a total or a cursor.
	Body       json.RawMessage `json:"body,omitempty"`
	DurationMS int64           `json:"duration_ms"`
}

// Chart draws columns of a receipt. It holds no data and no code.
type Chart struct {
	Type    string `json:"type"` // bar, line, area, pie or scatter
	Title   string `json:"title,omitempty"`
	Receipt string `json:"receipt"`
	// X names the column of labels; in a scatter chart, of numbers.
	X string `json:"x"`
	// Y names columns of numbers, one for each series. A pie has one.
	Y []string `json:"y"`
	// Series, if set, names a column whose values split the one Y into series.
	Series string `json:"series,omitempty"`
}

// Source is what backs a figure.
type Source string

// What can back a figure.
const (
	FromCell     Source = "cell"       // Figure.Cell
	FromReceipt  Source = "receipt"    // Figure.Receipt's number of rows, its Body, or a filter of its query
	FromQuestion Source = "question"   // the question, an earlier one, or today's date
	NoSource     Source = "unverified" // nothing: mark it wherever it is shown
)

// Figure is a number or a date in an answer.
type Figure struct {
	Text string `json:"text"`
	// Start and End are byte offsets into the answer's UTF-8 text.
	Start  int    `json:"start"`
	End    int    `json:"end"`
	Source Source `json:"source"`
	// Receipt is set for FromCell and FromReceipt, and Cell for FromCell.
	Receipt string `json:"receipt,omitempty"`
	Cell    *Cell  `json:"cell,omitempty"`
}

// Cell is a place in a receipt's rows, counted from 0.
type Cell struct {
	Row    int `json:"row"`
	Column int `json:"column"`
}

// Usage is what a question cost.
type Usage struct {
	ModelCalls   int   `json:"model_calls"`
	Reads        int   `json:"reads"`
	InputTokens  int   `json:"input_tokens"` // cached ones too
	CachedTokens int   `json:"cached_tokens"`
	OutputTokens int   `json:"output_tokens"`
	DurationMS   int64 `json:"duration_ms"`
}

// Turn is a question and its answer.
type Turn struct {
	Question string  `json:"question"`
	Answer   *Answer `json:"answer"`
}

// History is a conversation so far, oldest turn first. It survives JSON and suits
// any model. It holds data, so pass it only with the caller that it came from.
type History []Turn

// EventKind names a kind of progress.
type EventKind string

// The kinds of progress.
const (
	Thinking  EventKind = "thinking" // a model call began
	Calling   EventKind = "call"     // a tool call began
	Returned  EventKind = "result"   // it ended, with Error if it failed
	Repairing EventKind = "repair"   // the draft had figures that nothing backs; Text lists them
)

// Event is progress on a question. Events arrive one at a time, in order.
type Event struct {
	Kind EventKind `json:"kind"`
	Step int       `json:"step"` // the model call, from 1
	// Call pairs a Returned with its Calling. It counts from 1 through the question.
	Call int    `json:"call,omitempty"`
	Tool string `json:"tool,omitempty"`
	// Text is the call in brief: the query, the path, or the words searched for.
	Text string `json:"text,omitempty"`

	Receipt    string      `json:"receipt,omitempty"` // its ID, if the call left one
	Rows       int         `json:"rows,omitempty"`
	DurationMS int64       `json:"duration_ms,omitempty"`
	Error      *core.Error `json:"error,omitempty"`
}
