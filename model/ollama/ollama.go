// Package ollama talks to Ollama over its own API, which, unlike its Chat
// Completions one, can set the size of the context.
package ollama

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/weir/weir/model"
	"github.com/weir/weir/model/internal/wire"
)

// Model is a model that Ollama serves.
type Model struct {
	options model.Options
	client  *wire.Client
}

// New makes a model. The address defaults to Ollama's usual one on this machine.
func New(options model.Options) (*Model, error) {
	options.URL = cmp.Or(options.URL, "http://127.0.0.1:11434")
	// Ollama's own default is 4,096 tokens, which a schema soon fills.
	options.ContextSize = cmp.Or(options.ContextSize, 16384)
	return &Model{options, wire.New("ollama", "the proxy's key", options)}, options.RequireName("ollama")
}

type chunk struct {
	Error   string
	Done    bool
	Reason  string `json:"done_reason"`
	Input   int    `json:"prompt_eval_count"`
	Output  int    `json:"eval_count"`
	Message struct {
		Content string
		Calls   []struct {
			Function struct {
				Name      string
				Arguments json.RawMessage
			}
		} `json:"tool_calls"`
	}
}

// Generate implements model.Model.
func (m *Model) Generate(ctx context.Context, req model.Request) (model.Reply, error) {
	var text strings.Builder
	var calls []model.Call
	var last chunk
	err := m.client.Stream(ctx, "api/chat", m.body(req), func(line []byte) (bool, error) {
		last = chunk{}
		if err := json.Unmarshal(line, &last); err != nil {
			return false, err
		}
		if last.Error != "" {
			return false, errors.New(last.Error)
		}
		text.WriteString(last.Message.Content)
		req.Emit(last.Message.Content)
		for _, c := range last.Message.Calls {
			id := fmt.Sprintf("call_%d_%d", len(req.Messages), len(calls))
			calls = append(calls, model.NewCall(id, c.Function.Name, string(c.Function.Arguments)))
		}
		return last.Done, nil
	})
	if err != nil {
		return model.Reply{}, err
	}
	stop := model.Done
	if last.Reason == "length" {
		stop = model.Truncated
	}
	usage := model.Usage{InputTokens: last.Input, OutputTokens: last.Output}
	return model.NewReply(model.Message{Text: text.String(), Calls: calls}, stop, usage), nil
}

func (m *Model) body(req model.Request) wire.Object {
	options := wire.Object{"num_ctx": m.options.ContextSize, "num_predict": m.options.Tokens(req)}
	if m.options.Temperature != nil {
		options["temperature"] = *m.options.Temperature
	}
	body := wire.Object{
		"model": m.options.Name, "options": options,
		// Left to itself, Ollama silently drops the start of a prompt that does not fit.
		"truncate": false, "shift": false,
		"messages": wire.Messages(req,
			func(c model.Call) wire.Object {
				return wire.Object{"function": wire.Object{"name": c.Name, "arguments": c.Object()}}
			},
			func(r model.Result) wire.Object {
				return wire.Object{"role": "tool", "tool_name": r.Name, "content": r.Text}
			}),
	}
	// Ollama has no tool_choice, so the only way to ask for words is to offer no tools.
	if len(req.Tools) > 0 && !req.NoCalls {
		body["tools"] = wire.Tools(req.Tools)
	}
	if req.Constraint != nil && req.Constraint.Schema != nil {
		body["format"] = req.Constraint.Schema
	}
	return body
}
