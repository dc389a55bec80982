// Package wire posts JSON and reads a reply line by line, for the providers that have no SDK.
package wire

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/weir/weir/model"
)

// maxReply is far above any reply that a token limit allows.
const maxReply = 64 << 20

// Object is a JSON object in a request.
type Object = map[string]any

// Client talks to one server. Like the makers' SDKs, it retries twice after a
// failed connection, a 429 or a 5xx, and obeys Retry-After.
type Client struct {
	// OrUnder is a prefix under which a path is tried again after a 404.
	OrUnder string

	options model.Options
	failure model.Failure
	http    *retryablehttp.Client
}

// New makes a client. The provider and the key's variable are named in its errors.
func New(provider, keyName string, options model.Options) *Client {
	client := retryablehttp.NewClient()
	client.Logger, client.ErrorHandler = nil, retryablehttp.PassthroughErrorHandler
	client.RetryMax, client.RetryWaitMin = 2, 500*time.Millisecond
	return &Client{options: options, failure: model.Failure{Provider: provider, Key: options.APIKey, KeyName: keyName}, http: client}
}

// Stream posts body and passes each line of the reply to read, which says
// whether the reply is whole so far. A reply that ends before it is whole is an error.
func (c *Client) Stream(ctx context.Context, path string, body Object, read func(line []byte) (whole bool, err error)) error {
	limited, cancel := c.options.Limit(ctx)
	defer cancel()
	failure := c.failure
	failure.Status, failure.Cause = c.stream(limited, path, body, read)
	if failure.Status == http.StatusNotFound && c.OrUnder != "" {
		failure.Status, failure.Cause = c.stream(limited, c.OrUnder+path, body, read)
	}
	if failure.Cause == nil {
		return nil
	}
	return failure.Err(ctx)
}

func (c *Client) stream(ctx context.Context, path string, body Object, read func([]byte) (bool, error)) (status int, err error) {
	resp, err := c.post(ctx, path, body)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return 0, failed.Err // the address may hold a secret
	} else if err != nil {
		return 0, err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(resp.Body, 4096))
		return resp.StatusCode, errors.New(string(text))
	}
	lines := bufio.NewScanner(io.LimitReader(resp.Body, maxReply))
	lines.Buffer(nil, maxReply)
	whole := false
	for lines.Scan() {
		if whole, err = read(lines.Bytes()); err != nil {
			return 0, errors.Join(ctx.Err(), err)
		}
	}
	if !whole {
		return 0, errors.Join(lines.Err(), io.ErrUnexpectedEOF)
	}
	return 0, nil
}

func (c *Client) post(ctx context.Context, path string, body Object) (*http.Response, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	address, err := url.JoinPath(c.options.URL, path)
	if err != nil {
		return nil, err
	}
	req, err := retryablehttp.NewRequestWithContext(ctx, http.MethodPost, address, data)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if c.options.APIKey != "" {
		req.Header.Set("Authorization", "Bearer "+c.options.APIKey)
	}
	return c.http.Do(req)
}

// Messages writes a conversation in the shape that Chat Completions and Ollama share.
func Messages(req model.Request, call func(model.Call) Object, result func(model.Result) Object) []Object {
	var out []Object
	if prompt := req.Prompt(); prompt != "" {
		out = append(out, Object{"role": "system", "content": prompt})
	}
	for _, m := range req.Messages {
		for _, r := range m.Results {
			out = append(out, result(r))
		}
		if m.Text == "" && len(m.Results) > 0 {
			continue
		}
		message := Object{"role": m.Role, "content": m.Text}
		if len(m.Calls) > 0 {
			calls := make([]Object, len(m.Calls))
			for i, c := range m.Calls {
				calls[i] = call(c)
			}
			message["tool_calls"] = calls
		}
		out = append(out, message)
	}
	return out
}

// Tools writes tools in the shape that Chat Completions and Ollama share.
func Tools(tools []model.Tool) []Object {
	out := make([]Object, len(tools))
	for i, t := range tools {
		out[i] = Object{"type": "function", "function": Object{"name": t.Name, "description": t.Description, "parameters": t.Schema}}
	}
	return out
}
