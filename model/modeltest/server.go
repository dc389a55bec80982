package modeltest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/weir/weir/model"
)

// Serve puts a model behind a Chat Completions server until the test ends. It
// returns the URL to give as --model-url with --model compatible.
func Serve(t testing.TB, m model.Model) string {
	server := httptest.NewServer(Handler(m))
	t.Cleanup(server.Close)
	return server.URL + "/v1"
}

// Handler answers streaming Chat Completions requests from a model.
func Handler(m model.Model) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var chat chatRequest
		var reply model.Reply
		err := json.NewDecoder(r.Body).Decode(&chat)
		if err == nil {
			reply, err = m.Generate(r.Context(), chat.request())
		}
		if err != nil {
			w.WriteHeader(http.StatusBadRequest)
			_ = json.NewEncoder(w).Encode(object{"error": object{"message": err.Error()}})
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, chunk := range chunks(reply) {
			data, _ := json.Marshal(chunk)
			_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
		}
		_, _ = fmt.Fprint(w, "data: [DONE]\n\n")
	})
}

type object = map[string]any

type chatRequest struct {
	Messages []struct {
		Role, Content string
		CallID        string `json:"tool_call_id"`
		Calls         []struct {
			ID       string
			Function struct{ Name, Arguments string }
		} `json:"tool_calls"`
	}
	Tools []struct {
		Function struct {
			Name, Description string
			Parameters        json.RawMessage
		}
	}
	ToolChoice string `json:"tool_choice"`
	MaxTokens  int    `json:"max_tokens"`
	Grammar    string
	Format     struct {
		Spec struct{ Schema json.RawMessage } `json:"json_schema"`
	} `json:"response_format"`
}

func (c chatRequest) request() model.Request {
	req := model.Request{NoCalls: c.ToolChoice == "none", MaxTokens: c.MaxTokens}
	if c.Grammar != "" || c.Format.Spec.Schema != nil {
		req.Constraint = &model.Constraint{Schema: c.Format.Spec.Schema, Grammar: c.Grammar}
	}
	for _, t := range c.Tools {
		req.Tools = append(req.Tools, model.Tool{Name: t.Function.Name, Description: t.Function.Description, Schema: t.Function.Parameters})
	}
	names := map[string]string{}
	previous := ""
	for _, m := range c.Messages {
		if m.Role == "system" {
			req.System = m.Content
			continue
		}
		// Results, and the text after them, are one message of the user's.
		if previous != "tool" || m.Role == "assistant" {
			req.Messages = append(req.Messages, model.Message{Role: model.User})
		}
		previous = m.Role
		last := &req.Messages[len(req.Messages)-1]
		if m.Role == "tool" {
			last.Results = append(last.Results, model.Result{CallID: m.CallID, Name: names[m.CallID], Text: m.Content})
			continue
		}
		last.Role, last.Text = model.Role(m.Role), m.Content
		for _, call := range m.Calls {
			names[call.ID] = call.Function.Name
			last.Calls = append(last.Calls, model.NewCall(call.ID, call.Function.Name, call.Function.Arguments))
		}
	}
	return req
}

// chunks splits each call in two, as real servers do.
func chunks(reply model.Reply) []object {
	delta := func(d object) object { return object{"choices": []object{{"index": 0, "delta": d}}} }
	out := []object{delta(object{"role": "assistant", "content": reply.Message.Text})}
	for i, call := range reply.Message.Calls {
		out = append(out,
			delta(object{"tool_calls": []object{{"index": i, "id": call.ID, "type": "function", "function": object{"name": call.Name}}}}),
			delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": string(call.Args)}}}}))
	}
	finish := map[model.Stop]string{model.Done: "stop", model.Called: "tool_calls", model.Truncated: "length", model.Refused: "content_filter"}
	return append(out,
		object{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": finish[reply.Stop]}}},
		object{"choices": []object{}, "usage": object{
			"prompt_tokens": reply.Usage.InputTokens, "completion_tokens": reply.Usage.OutputTokens,
			"prompt_tokens_details": object{"cached_tokens": reply.Usage.CachedTokens},
		}})
}
