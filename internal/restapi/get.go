package restapi

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weir/weir/internal/core"
)

const maxRedirects = 5

// client keeps no cookies, and leaves redirects to Get, which checks each.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Reply is an API's answer, with its secrets removed.
type Reply struct {
	API string
	// Request is "GET /path?a=b", without the forced parameters.
	Request string
	// Body is the whole reply. One that is not JSON becomes a JSON string.
	Body json.RawMessage
	// Table is the reply's list, or its one object, as rows. It is Truncated
	// when there is any sign that the reply is one page of several.
	Table core.Result
	// Rest is what Body holds besides Table, or nil.
	Rest json.RawMessage
}

// Get requests a path, if the allow list admits it. Parameters are strings, numbers or booleans.
func (a *API) Get(ctx context.Context, caller core.Caller, path string, params map[string]any, limits Limits) (*Reply, error) {
	path, rawQuery, _ := strings.Cut(path, "?")
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return nil, core.Errorf(core.InvalidRequest, "the path's query string is malformed").Hintf(`put parameters in "params"`)
	}
	for name, value := range params {
		text, ok := scalar(value)
		if !ok {
			return nil, core.Errorf(core.InvalidRequest, "the parameter %q must be a string, a number or a boolean", name)
		}
		query.Add(name, text)
	}
	first, err := a.resolve(caller, path, query)
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithTimeout(ctx, limits.Timeout)
	defer cancel()
	req := first
	for range maxRedirects + 1 {
		resp, body, err := a.fetch(ctx, req, limits)
		if err != nil {
			return nil, err
		}
		if resp.StatusCode/100 == 2 {
			reply := &Reply{API: a.name, Request: first.String(), Body: a.clean(body)}
			reply.Table, reply.Rest = tabulate(reply.Body, req.route.List)
			reply.Table.Truncated = partial(reply, resp, first) || partial(reply, resp, req)
			return reply, nil
		}
		if resp.StatusCode/100 != 3 {
			return nil, a.statusError(resp.StatusCode)
		}
		if req = a.follow(caller, resp); req == nil {
			return nil, core.Errorf(core.Forbidden, "the API %q redirected to an address that is not allowed", a.name)
		}
	}
	return nil, core.Errorf(core.Unavailable, "the API %q redirected more than %d times", a.name, maxRedirects)
}

func (a *API) fetch(ctx context.Context, req *request, limits Limits) (*http.Response, []byte, error) {
	query := maps.Clone(req.given)
	maps.Copy(query, a.base.Query())
	maps.Copy(query, req.forced)
	target := *a.base
	target.Path += req.path
	// Not every server reads "+" as a space.
	target.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")

	out := &http.Request{Method: http.MethodGet, URL: &target, Header: a.header.Clone(), Host: a.header.Get("Host")}
	resp, err := client.Do(out.WithContext(ctx))
	if err != nil {
		return nil, nil, a.failure(ctx, err, limits)
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode/100 != 2 {
		return resp, nil, nil
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, int64(limits.MaxBytes)+1))
	if err != nil {
		return nil, nil, a.failure(ctx, err, limits)
	}
	if len(body) > limits.MaxBytes {
		return nil, nil, core.Errorf(core.TooLarge, "the reply of the API %q is over %d bytes", a.name, limits.MaxBytes).
			Hintf("narrow the request with a parameter")
	}
	return resp, body, nil
}

// follow holds a redirect to the same allow list as a first request. It gives nil for a refusal.
func (a *API) follow(caller core.Caller, resp *http.Response) *request {
	to, err := resp.Location()
	if err != nil || to.Scheme != a.base.Scheme || !strings.EqualFold(to.Host, a.base.Host) {
		return nil
	}
	path, ok := strings.CutPrefix(to.EscapedPath(), a.base.EscapedPath()+"/")
	if !ok {
		return nil
	}
	query := to.Query()
	for name := range a.base.Query() {
		query.Del(name)
	}
	req, _ := a.resolve(caller, "/"+path, query)
	return req
}

// clean makes JSON of a body. Escapes are undone first, so that none can hide a secret.
func (a *API) clean(body []byte) json.RawMessage {
	text := strings.TrimPrefix(string(body), "\uFEFF")
	if value := jsontext.Value(text); value.Format() == nil {
		text = string(value)
	}
	text = a.secrets.Replace(text)
	if jsontext.Value(text).IsValid() {
		return json.RawMessage(text)
	}
	return quote(text)
}

func quote(text string) []byte {
	quoted, _ := jsontext.AppendQuote(nil, strings.ToValidUTF8(text, "\uFFFD"))
	return quoted
}

func (a *API) failure(ctx context.Context, err error, limits Limits) error {
	switch ctx.Err() {
	case context.DeadlineExceeded:
		return core.Errorf(core.Timeout, "the API %q did not answer within %s", a.name, limits.Timeout)
	case context.Canceled:
		return core.Errorf(core.Canceled, "the request was cancelled")
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return core.Errorf(core.Unavailable, "the API %q could not be read", a.name).Because(errors.New(a.secrets.Replace(err.Error())))
}

// statusError leaves the reply's body out: error pages often repeat the request's headers.
func (a *API) statusError(status int) error {
	code := core.DataError
	switch {
	case status == http.StatusTooManyRequests:
		code = core.Busy
	case status == http.StatusUnauthorized, status == http.StatusForbidden, status >= 500:
		code = core.Unavailable
	}
	return core.Errorf(code, "the API %q answered %d %s", a.name, status, http.StatusText(status))
}
