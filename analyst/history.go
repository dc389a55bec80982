package analyst

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/model"
)

const (
	// rememberedTurns are shown to the model, the last turnsWithRows of them with their results.
	rememberedTurns = 10
	turnsWithRows   = 2
)

// inherit takes over the recent turns of a conversation and their receipts.
func (r *run) inherit(history History) {
	history = slices.DeleteFunc(slices.Clone(history), func(turn Turn) bool { return turn.Answer == nil })
	for _, turn := range history {
		for _, receipt := range turn.Answer.Receipts {
			n, _ := strconv.Atoi(strings.TrimPrefix(receipt.ID, idPrefix))
			r.lastID = max(r.lastID, n)
		}
	}
	r.history = history[max(0, len(history)-rememberedTurns):]
	for _, turn := range r.history {
		for _, receipt := range turn.Answer.Receipts {
			if !slices.ContainsFunc(r.receipts, func(kept Receipt) bool { return kept.ID == receipt.ID }) {
				r.receipts = append(r.receipts, receipt)
			}
		}
	}
	r.inherited = len(r.receipts)
}

// messages retells the earlier turns as plain text, and ends with the question. A provider's
// own form of them would be bound to a prompt that has changed since.
func (r *run) messages() []model.Message {
	var messages []model.Message
	for i, turn := range r.history {
		asked := turn.Question
		for _, receipt := range turn.Answer.Receipts {
			asked += "\n\n(Read for this, as " + receipt.ID + ": " + receipt.Query
			if i >= len(r.history)-turnsWithRows {
				excerpt, _ := receipt.excerpt(r.limits)
				asked += "\n" + excerpt
			}
			asked += ")"
		}
		messages = append(messages,
			model.Message{Role: model.User, Text: asked},
			model.Message{Role: model.Assistant, Text: cmp.Or(turn.Answer.Text, "(No answer was reached.)")})
	}
	return append(messages, model.Message{Role: model.User, Text: r.question})
}
