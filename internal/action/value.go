package action

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/syntax"
)

// Value is what a value handle stands for.
type Value struct {
	Type ValueType `json:"type"`
	Text string    `json:"value"`
	Note string    `json:"note,omitempty"` // where it came from, for the model
}

// ValueType is the type of a value. Text, like a quoted literal in SQL, takes the type that its use calls for.
type ValueType string

// The types of value.
const (
	Text      ValueType = "text"
	Number    ValueType = "number"
	Boolean   ValueType = "boolean"
	Date      ValueType = "date"
	Timestamp ValueType = "timestamp"
	Interval  ValueType = "interval"
)

var numberText = regexp.MustCompile(`^-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// Constants issues the values that queries need and questions do not state.
func (h *Handles) Constants() {
	for _, n := range []string{"0", "1", "2", "100"} {
		h.Value(Value{Type: Number, Text: n})
	}
	h.Value(Value{Type: Boolean, Text: "true"})
	h.Value(Value{Type: Boolean, Text: "false"})
}

// Value gives a value's handle, which is new unless an equal value has one.
func (h *Handles) Value(v Value) string {
	key := Value{Type: v.Type, Text: v.Text}
	if h.byValue[key] == "" {
		h.byValue[key] = h.values.next()
		h.values.put(h.byValue[key], v)
	}
	return h.byValue[key]
}

func (v Value) valid() bool {
	switch v.Type {
	case Number:
		return numberText.MatchString(v.Text)
	case Boolean:
		return v.Text == "true" || v.Text == "false"
	}
	return slices.Contains([]ValueType{Text, Date, Timestamp, Interval}, v.Type)
}

func (v Value) expr() *syntax.Expr {
	switch v.Type {
	case Number:
		return syntax.Literal(syntax.Number, v.Text)
	case Boolean:
		return syntax.Literal(syntax.Bool, v.Text)
	case Text:
		return syntax.Literal(syntax.String, v.Text)
	}
	return syntax.NewCast(syntax.Literal(syntax.String, v.Text), string(v.Type))
}

// shown is the value as a model reads it, in about limit bytes.
func (v Value) shown(limit int) string {
	if v.Type == Text {
		return strconv.Quote(catalog.Cut(v.Text, limit))
	}
	return catalog.Cut(v.Text, limit)
}
