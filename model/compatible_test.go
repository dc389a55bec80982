package model_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/weir/weir/model"
	"github.com/weir/weir/model/compatible"
)

// plainServer gives one body at one path, whatever the request asks for.
func plainServer(t *testing.T, path, body, suffix string) model.Model {
	mux := http.NewServeMux()
	mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) })
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	m, err := compatible.New(model.Options{URL: server.URL + suffix}, "")
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestCompatibleAddresses(t *testing.T) {
	const body = `{"choices":[{"message":{"content":"Hello"},"finish_reason":"stop"}]}`
	for path, suffixes := range map[string][]string{
		"/v1/chat/completions": {"", "/", "/v1", "/v1/", "/v1/chat/completions"},
		"/chat/completions":    {"", "/chat/completions"},
	} {
		for _, suffix := range suffixes {
			if got := generate(t, plainServer(t, path, body, suffix), question("Hi")); got.Message.Text != "Hello" {
				t.Errorf("%q for %s: %+v", suffix, path, got)
			}
		}
	}
}

func TestACompatibleServerThatDoesNotStream(t *testing.T) {
	const body = `{
  "choices": [{"message": {"content": null, "tool_calls": [
    {"function": {"name": "query", "arguments": "{\"sql\":\"SELECT 1\"}"}},
    {"function": {"name": "query", "arguments": "{\"sql\":\"SELECT 2\"}"}}
  ]}}]
}

`
	calls := generate(t, plainServer(t, "/", body, ""), question("Hi")).Message.Calls
	if len(calls) != 2 || string(calls[1].Object()) != `{"sql":"SELECT 2"}` || calls[0].ID == calls[1].ID {
		t.Errorf("got %+v", calls)
	}
	for _, broken := range []string{body[:len(body)/2], `{"error":{"message":"no"}}`, `{"choices":[]}`} {
		wantFailure(t, plainServer(t, "/", broken, ""), model.Broken)
	}
}
