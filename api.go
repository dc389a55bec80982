package weir

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/restapi"
)

type (
	// APIConfig is an HTTP API that may be read with GET: its URL, Headers, Docs, Roles and Allow list.
	APIConfig = restapi.Config
	// APIRule makes one Path of an API reachable, with the Query parameters that it lists and those that it Sets.
	APIRule = restapi.Route
	// APIReply is an API's answer: its Body, and the same as a Table and the Rest.
	APIReply = restapi.Reply
)

// APIRequest is one read of an API. Params are strings, numbers or booleans.
type APIRequest struct {
	API    string
	Path   string
	Params map[string]any
}

type api struct {
	*restapi.API
	name, docs string
}

func (g *Gateway) openAPIs() error {
	for _, name := range sortedKeys(g.config.APIs) {
		config := g.config.APIs[name]
		opened, err := restapi.New(name, config)
		if err != nil {
			return g.config.ErrorAt(err, "apis", name)
		}
		docs := ""
		if config.Docs != "" {
			if docs, err = readProse(config.Docs); err != nil {
				return g.config.ErrorAt(err, "apis", name, "docs")
			}
		}
		g.apis = append(g.apis, api{opened, name, docs})
	}
	return nil
}

// apisOf lists the APIs that exist for a caller.
func (g *Gateway) apisOf(caller Caller) []api {
	if g.apis == nil {
		return nil
	}
	gr, err := g.grant(caller)
	return slices.DeleteFunc(slices.Clone(g.apis), func(a api) bool { return err != nil || !gr.all && !a.Admits(caller.Role) })
}

// APIDocs is the operator's documentation of the APIs that this caller may read.
func (g *Gateway) APIDocs(caller Caller) string {
	var texts []string
	for _, a := range g.apisOf(caller) {
		if a.docs != "" {
			texts = append(texts, "Docs of the API "+a.name+":\n"+a.docs)
		}
	}
	return strings.Join(texts, "\n\n")
}

// GetAPI reads an API within its allow list and the configured limits. Its Event has the Database "api/NAME".
func (g *Gateway) GetAPI(ctx context.Context, caller Caller, request APIRequest) (reply *APIReply, err error) {
	event := Event{Caller: caller, Request: "GET " + catalog.Cut(request.Path, 4096)}
	if g.onQuery != nil {
		defer g.report(ctx, &event, time.Now(), &err)
	}
	defer settle(&err)
	apis := g.apisOf(caller)
	i := slices.IndexFunc(apis, func(a api) bool { return a.name == request.API || request.API == "" && len(apis) == 1 })
	if i < 0 {
		refusal := core.Errorf(core.Forbidden, "there is no API %.80q", request.API)
		if len(apis) > 0 {
			refusal = refusal.Hintf("the APIs are %s", strings.Join(apiNames(apis), ", "))
		}
		return nil, refusal
	}
	event.Database = "api/" + apis[i].name
	limits := restapi.Limits{Timeout: g.config.Limits.Timeout, MaxBytes: min(g.config.Limits.MaxBytes, maxRowBytes)}
	if reply, err = apis[i].Get(ctx, caller, request.Path, request.Params, limits); err != nil {
		return nil, err
	}
	if maxRows := g.config.Limits.MaxRows; len(reply.Table.Rows) > maxRows {
		reply.Table.Rows, reply.Table.Truncated = reply.Table.Rows[:maxRows], true
	}
	event.Request, event.Rows, event.Truncated = reply.Request, len(reply.Table.Rows), reply.Table.Truncated
	return reply, nil
}

func apiNames(apis []api) []string {
	names := make([]string, len(apis))
	for i, a := range apis {
		names[i] = a.name
	}
	return names
}

// routeBytes bounds one API's list of paths in the tool's description.
const routeBytes = 3000

func defineGetAPI(g *Gateway, gr grant) (Tool, bool) {
	apis := g.apisOf(gr.caller)
	if len(apis) == 0 {
		return Tool{}, false
	}
	description := "Read an HTTP API. Only these paths and parameters are allowed; <> holds a value's pattern."
	for _, a := range apis {
		description += "\n" + catalog.Cut(a.Describe(), routeBytes)
	}
	names, _ := json.Marshal(apiNames(apis)) // strings cannot fail
	return Tool{Description: description, Schema: json.RawMessage(`{"type":"object","properties":{` +
		`"api":{"type":"string","enum":` + string(names) + `},"path":{"type":"string"},` +
		`"params":{"type":"object","description":"Query parameters"}},"required":["api","path"]}`)}, true
}

// ParseAPIRequest reads the get_api tool's arguments. Its error is an *Error.
func ParseAPIRequest(args json.RawMessage) (APIRequest, error) {
	const usage = `{"api":"NAME","path":"/path","params":{"key":"value"}}`
	var a struct {
		API    string                    `json:"api"`
		Path   string                    `json:"path"`
		Params map[string]jsontext.Value `json:"params"`
	}
	if err := readArguments(args, &a, usage); err != nil {
		return APIRequest{}, err
	}
	request := APIRequest{API: a.API, Path: a.Path, Params: map[string]any{}}
	for name, raw := range a.Params {
		var value any = json.Number(raw) // not through float64, which would round an id
		if raw.Kind() != '0' {
			value = nil
			_ = json.Unmarshal(raw, &value) // it has been read once already
		}
		if value != nil {
			request.Params[name] = value
		}
	}
	return request, nil
}

func (g *Gateway) getAPITool(ctx context.Context, caller Caller, args json.RawMessage) ([]byte, error) {
	request, err := ParseAPIRequest(args)
	if err != nil {
		return nil, err
	}
	reply, err := g.GetAPI(ctx, caller, request)
	if err != nil {
		return nil, err
	}
	text := reply.Table.AppendJSON(nil)
	if reply.Rest != nil {
		text = slices.Concat(text[:len(text)-1], []byte(`,"body":`), reply.Rest, []byte("}"))
	}
	return text, nil
}
