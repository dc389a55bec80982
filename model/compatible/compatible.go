// Package compatible talks to any server of the Chat Completions protocol,
// such as vLLM, llama.cpp or LM Studio.
package compatible

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/weir/weir/model"
	"github.com/weir/weir/model/internal/wire"
)

// Constrain says which request field carries a model.Constraint.
type Constrain string

// The ways to send a constraint.
const (
	Schema  Constrain = "schema"  // response_format, which vLLM and most others enforce; the default
	Grammar Constrain = "grammar" // llama.cpp's own field
	None    Constrain = "none"    // for servers that reject the schema
)

const keyName = "WEIR_MODEL_KEY"

// Model is a model behind a Chat Completions server.
type Model struct {
	options   model.Options
	constrain Constrain
	client    *wire.Client
}

// New makes a model. Options.URL is what comes before /chat/completions.
// The key is never OPENAI_API_KEY, which must not go to another server unasked.
func New(options model.Options, constrain Constrain) (*Model, error) {
	if options.URL == "" {
		return nil, &model.Error{Kind: model.Missing, Message: "the compatible model has no address", Hint: "use --model-url http://HOST:PORT/v1 or set model.url"}
	}
	options.APIKey = cmp.Or(options.APIKey, os.Getenv(keyName))
	options.URL = strings.TrimSuffix(strings.TrimRight(options.URL, "/"), "/chat/completions")
	client := wire.New("compatible", keyName, options)
	if !strings.HasSuffix(options.URL, "/v1") {
		client.OrUnder = "v1/"
	}
	return &Model{options, cmp.Or(constrain, Schema), client}, nil
}

// Generate implements model.Model.
func (m *Model) Generate(ctx context.Context, req model.Request) (model.Reply, error) {
	s := stream{req: req, at: map[int]*call{}}
	if err := m.client.Stream(ctx, "chat/completions", m.body(req), s.read); err != nil {
		return model.Reply{}, err
	}
	return s.reply(), nil
}

func (m *Model) body(req model.Request) wire.Object {
	body := wire.Object{
		"model": m.options.Name, "max_tokens": m.options.Tokens(req),
		"stream": true, "stream_options": wire.Object{"include_usage": true},
		"messages": wire.Messages(req,
			func(c model.Call) wire.Object {
				return wire.Object{"id": c.ID, "type": "function", "function": wire.Object{"name": c.Name, "arguments": string(c.Object())}}
			},
			func(r model.Result) wire.Object {
				return wire.Object{"role": "tool", "tool_call_id": r.CallID, "content": r.Text}
			}),
	}
	if m.options.Temperature != nil {
		body["temperature"] = *m.options.Temperature
	}
	if len(req.Tools) > 0 {
		body["tools"] = wire.Tools(req.Tools)
		if req.NoCalls {
			body["tool_choice"] = "none"
		}
	}
	if c := req.Constraint; c != nil && m.constrain == Grammar {
		body["grammar"] = c.Grammar
	} else if c != nil && c.Schema != nil && m.constrain == Schema {
		body["response_format"] = wire.Object{"type": "json_schema", "json_schema": wire.Object{"name": "action", "schema": c.Schema}}
	}
	return body
}

type chunk struct {
	Error   any
	Choices []struct {
		Finish  string `json:"finish_reason"`
		Delta   delta
		Message *delta // in place of deltas, where the reply comes in one piece
	}
	Usage *struct {
		Input   int `json:"prompt_tokens"`
		Output  int `json:"completion_tokens"`
		Details struct {
			Cached int `json:"cached_tokens"`
		} `json:"prompt_tokens_details"`
	}
}

type delta struct {
	Content, Refusal string
	Calls            []struct {
		Index    int
		ID       string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
}

type call struct {
	id, name string
	args     strings.Builder
}

// stream puts a reply together from its chunks.
type stream struct {
	req     model.Request
	text    strings.Builder
	calls   []*call
	at      map[int]*call
	finish  string
	refused bool
	usage   model.Usage
	plain   []byte // the body so far, from a server that does not stream
}

func (s *stream) read(line []byte) (whole bool, err error) {
	data, ok := bytes.CutPrefix(line, []byte("data:"))
	if s.plain != nil || bytes.HasPrefix(line, []byte("{")) {
		s.plain = append(s.plain, line...)
		// An indented line cannot be the last.
		data, ok = s.plain, len(line) > 0 && line[0] != ' ' && line[0] != '\t' && json.Valid(s.plain)
	}
	if data = bytes.TrimSpace(data); !ok || string(data) == "[DONE]" {
		return s.finish != "", nil
	}
	var c chunk
	if err := json.Unmarshal(data, &c); err != nil {
		return false, err
	}
	if c.Error != nil {
		return false, errors.New(string(data))
	}
	if u := c.Usage; u != nil {
		s.usage = model.Usage{InputTokens: u.Input, CachedTokens: u.Details.Cached, OutputTokens: u.Output}
	}
	for _, choice := range c.Choices {
		if choice.Message != nil && s.plain != nil {
			choice.Delta, s.finish = *choice.Message, "stop"
			for i := range choice.Delta.Calls {
				choice.Delta.Calls[i].Index = i
			}
		}
		s.finish = cmp.Or(choice.Finish, s.finish)
		s.refused = s.refused || choice.Delta.Refusal != ""
		s.text.WriteString(choice.Delta.Content + choice.Delta.Refusal)
		s.req.Emit(choice.Delta.Content)
		for _, part := range choice.Delta.Calls {
			// Some servers give every call index 0, and tell them apart by id.
			current := s.at[part.Index]
			if current == nil || part.ID != "" && part.ID != current.id {
				current = &call{id: part.ID}
				s.at[part.Index], s.calls = current, append(s.calls, current)
			}
			current.name = cmp.Or(current.name, part.Function.Name)
			current.args.WriteString(part.Function.Arguments)
		}
	}
	return s.finish != "", nil
}

func (s *stream) reply() model.Reply {
	message := model.Message{Text: s.text.String()}
	for i, c := range s.calls {
		id := cmp.Or(c.id, fmt.Sprintf("call_%d_%d", len(s.req.Messages), i))
		message.Calls = append(message.Calls, model.NewCall(id, c.name, c.args.String()))
	}
	stop := model.Done
	switch {
	case s.refused || s.finish == "content_filter":
		stop = model.Refused
	case s.finish == "length":
		stop = model.Truncated
	}
	return model.NewReply(message, stop, s.usage)
}
