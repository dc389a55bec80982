package model_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/weir/weir/model"
	"github.com/weir/weir/model/anthropic"
	"github.com/weir/weir/model/compatible"
	"github.com/weir/weir/model/gemini"
	"github.com/weir/weir/model/local"
	"github.com/weir/weir/model/ollama"
	"github.com/weir/weir/model/openai"
)

const sqlSchema = `"properties":{"sql":{"type":"string"}}`

var providers = []provider{
	{
		name: "anthropic", stream: anthropicStream,
		open:    func(_ *testing.T, o model.Options) (model.Model, error) { return anthropic.New(o) },
		sends:   []string{sqlSchema, `"cache_control"`},
		replays: []string{"SIGNATURE", `"tool_use_id":"id0"`, `"tool_choice":{"type":"none"}`},
	},
	{
		name: "openai", stream: openaiStream,
		open:    func(_ *testing.T, o model.Options) (model.Model, error) { return openai.New(o) },
		sends:   []string{sqlSchema, `"store":false`, `"strict":false`},
		replays: []string{"SIGNATURE", `"function_call_output"`, `"tool_choice":"none"`},
	},
	{
		name: "gemini", stream: geminiStream,
		open:    func(t *testing.T, o model.Options) (model.Model, error) { return gemini.New(t.Context(), o) },
		sends:   []string{sqlSchema, `"parametersJsonSchema"`},
		replays: []string{"SIGNATURE000", `"functionResponse"`, `"mode":"NONE"`},
	},
	{
		name: "compatible", stream: chatStream,
		open:    func(_ *testing.T, o model.Options) (model.Model, error) { return compatible.New(o, "") },
		sends:   []string{sqlSchema},
		replays: []string{`"tool_call_id":"id0"`, `"tool_choice":"none"`},
	},
	{
		name: "ollama", stream: ollamaStream, noRefusal: true,
		open:    func(_ *testing.T, o model.Options) (model.Model, error) { return ollama.New(o) },
		sends:   []string{sqlSchema, `"num_ctx":16384`, `"truncate":false`},
		replays: []string{`"tool_name":"query"`},
	},
	{
		name: "local", stream: inFences(chatStream), sends: []string{"run-sql"},
		open: func(_ *testing.T, o model.Options) (model.Model, error) {
			m, err := local.New(o)
			return model.Fenced(m), err
		},
	},
	{name: "claude-code", stream: inFences(anthropicStream), open: openClaudeCode, sends: []string{"run-sql"}},
}

type object = map[string]any

func encode(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

func data(v object) string { return "data: " + encode(v) + "\n\n" }

func event(kind string, v object) string {
	v["type"] = kind
	return "event: " + kind + "\n" + data(v)
}

func (t turn) reason(done, called, truncated, refused string) string {
	switch {
	case t.stop == model.Truncated:
		return truncated
	case t.stop == model.Refused:
		return refused
	case len(t.sql) > 0:
		return called
	}
	return done
}

// end adds a stream's closing events, unless the turn is cut.
func (t turn) end(events []string, closing ...string) []string {
	if t.cut {
		return events
	}
	return append(events, closing...)
}

func inFences(stream func(turn) []string) func(turn) []string {
	return func(t turn) []string {
		for _, sql := range t.sql {
			t.text += "\n```run-sql\n" + sql + "\n```"
		}
		t.sql = nil
		return stream(t)
	}
}

func anthropicStream(t turn) []string {
	events := []string{event("message_start", object{"message": object{
		"id": "msg", "type": "message", "role": "assistant", "model": "some-model", "content": []any{},
		"usage": object{"input_tokens": 40, "cache_read_input_tokens": 60, "output_tokens": 0},
	}})}
	index := 0
	block := func(start object, deltas ...object) {
		events = append(events, event("content_block_start", object{"index": index, "content_block": start}))
		for _, delta := range deltas {
			events = append(events, event("content_block_delta", object{"index": index, "delta": delta}))
		}
		if !t.cut || start["type"] != "text" {
			events = append(events, event("content_block_stop", object{"index": index}))
		}
		index++
	}
	block(object{"type": "thinking", "thinking": "", "signature": ""},
		object{"type": "thinking_delta", "thinking": "Hm."}, object{"type": "signature_delta", "signature": "SIGNATURE"})
	block(object{"type": "text", "text": ""}, object{"type": "text_delta", "text": t.text[:2]}, object{"type": "text_delta", "text": t.text[2:]})
	for i, sql := range t.sql {
		args := encode(object{"sql": sql})
		block(object{"type": "tool_use", "id": fmt.Sprint("id", i), "name": "query", "input": object{}},
			object{"type": "input_json_delta", "partial_json": args[:4]}, object{"type": "input_json_delta", "partial_json": args[4:]})
	}
	return t.end(events,
		event("message_delta", object{"delta": object{"stop_reason": t.reason("end_turn", "tool_use", "max_tokens", "refusal")}, "usage": object{"output_tokens": 7}}),
		event("message_stop", object{}))
}

func openaiStream(t turn) []string {
	content := object{"type": "output_text", "text": t.text}
	if t.stop == model.Refused {
		content = object{"type": "refusal", "refusal": t.text}
	}
	output := []object{
		{"type": "reasoning", "id": "rs", "summary": []any{}, "encrypted_content": "SIGNATURE"},
		{"type": "message", "id": "msg", "role": "assistant", "content": []object{content}},
	}
	for i, sql := range t.sql {
		output = append(output, object{"type": "function_call", "call_id": fmt.Sprint("id", i), "name": "query", "arguments": encode(object{"sql": sql})})
	}
	status := t.reason("completed", "completed", "incomplete", "completed")
	return t.end([]string{event("response.output_text.delta", object{"delta": t.text})},
		event("response."+status, object{"response": object{"status": status, "output": output, "usage": object{"input_tokens": 100, "output_tokens": 7}}}))
}

func geminiStream(t turn) []string {
	parts := func(parts ...object) string {
		return data(object{"candidates": []object{{"content": object{"role": "model", "parts": parts}}}})
	}
	events := []string{parts(object{"text": "Hm.", "thought": true}, object{"text": t.text})}
	for _, sql := range t.sql {
		events = append(events, parts(object{"functionCall": object{"name": "query", "args": object{"sql": sql}}, "thoughtSignature": "SIGNATURE000"}))
	}
	return t.end(events, data(object{
		"candidates":    []object{{"finishReason": t.reason("STOP", "STOP", "MAX_TOKENS", "SAFETY")}},
		"usageMetadata": object{"promptTokenCount": 100, "candidatesTokenCount": 5, "thoughtsTokenCount": 2},
	}))
}

func chatStream(t turn) []string {
	delta := func(d object) string { return data(object{"choices": []object{{"delta": d}}}) }
	events := []string{": keep-alive\n\n", delta(object{"content": t.text[:2]}), delta(object{"content": t.text[2:]})}
	for i := range t.sql {
		events = append(events, delta(object{"tool_calls": []object{{"index": i, "id": fmt.Sprint("id", i), "function": object{"name": "query", "arguments": `{"sql":`}}}}))
	}
	for i, sql := range t.sql {
		events = append(events, delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": encode(sql) + "}"}}}}))
	}
	return t.end(events,
		data(object{"choices": []object{{"delta": object{}, "finish_reason": t.reason("stop", "tool_calls", "length", "content_filter")}}}),
		data(object{"usage": object{"prompt_tokens": 100, "completion_tokens": 7}}), "data: [DONE]\n\n")
}

func ollamaStream(t turn) []string {
	events := []string{encode(object{"message": object{"content": t.text}}) + "\n"}
	for _, sql := range t.sql {
		events = append(events, encode(object{"message": object{"tool_calls": []object{{"function": object{"name": "query", "arguments": object{"sql": sql}}}}}})+"\n")
	}
	return t.end(events, encode(object{"done": true, "done_reason": t.reason("stop", "stop", "length", "stop"), "prompt_eval_count": 100, "eval_count": 7})+"\n")
}
