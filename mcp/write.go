package mcp

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	lru "github.com/hashicorp/golang-lru/v2"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/format"
)

const (
	// approvalTime is how long a user has to answer.
	approvalTime = 15 * time.Minute
	maxApprovals = 256
	shownRows    = 20
)

// Writes offers the write tool to callers whose role may write. The user is asked to confirm
// each write; a client that cannot ask is refused, unless the role is in Config.UnattendedWrites.
// Writer is called for each request, and may give nil.
func Writes(writer func() *weir.Writer) Option {
	waiting, _ := lru.New[string, approval](maxApprovals) // fails only for a size below 1
	return func(s *settings) { s.writes = &writes{writer, waiting} }
}

type writes struct {
	writer  func() *weir.Writer
	waiting *lru.Cache[string, approval] // by a random token that the client sends back
}

// approval is a preview that a user has been asked about.
type approval struct {
	preview *weir.Preview
	writer  *weir.Writer
	asker   string // the caller and the request
	expires time.Time
}

func askerOf(caller weir.Caller, args json.RawMessage) string {
	request, _ := jsontext.AppendFormat(nil, args, jsontext.ReorderRawObjects(true)) // what is not JSON was never previewed
	return fmt.Sprintf("%#v %s", caller, request)
}

var confirmation = json.RawMessage(`{"type":"object","properties":{"confirm":{"type":"boolean","title":"Commit this write","default":true}}}`)

func (ws *writes) addTool(server *sdk.Server, caller weir.Caller) {
	w := ws.writer()
	if w == nil {
		return
	}
	if tool, ok := w.Tool(caller); ok {
		annotations := &sdk.ToolAnnotations{DestructiveHint: new(true), OpenWorldHint: new(false)}
		server.AddTool(&sdk.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.Schema, Annotations: annotations},
			func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				if request.Params.RequestState != "" {
					return textResult(weir.WriteReply(ws.answered(ctx, w, caller, request.Params))), nil
				}
				return ws.ask(ctx, w, caller, request), nil
			})
	}
}

// ask runs the tool up to the point where it needs a person, and then puts the question to the client.
func (ws *writes) ask(ctx context.Context, w *weir.Writer, caller weir.Caller, request *sdk.CallToolRequest) *sdk.CallToolResult {
	var preview *weir.Preview
	var hold weir.Approve
	if c := request.ClientCapabilities(); c != nil && c.Elicitation != nil && (c.Elicitation.Form != nil || c.Elicitation.URL == nil) {
		hold = func(_ context.Context, p *weir.Preview) (bool, error) {
			preview = p
			return false, nil
		}
	}
	text, err := w.Call(ctx, caller, "write", request.Params.Arguments, hold)
	if preview == nil {
		return textResult(text, err)
	}
	token := rand.Text()
	ws.waiting.Add(token, approval{preview, w, askerOf(caller, request.Params.Arguments), time.Now().Add(approvalTime)})
	return &sdk.CallToolResult{RequestState: token, InputRequests: sdk.InputRequestMap{
		"confirm": &sdk.ElicitParams{Mode: "form", Message: question(&preview.WriteResult), RequestedSchema: confirmation},
	}}
}

func question(r *weir.WriteResult) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Allow the assistant to %s?\n\n", format.Effect(r))
	changes := format.Changes(r)
	cut := r.Truncated || len(changes.Rows) > shownRows
	changes.Rows = changes.Rows[:min(len(changes.Rows), shownRows)]
	if _ = format.Write("table", &text, false, changes); cut { // a Builder cannot fail
		text.WriteString("(only the first rows are shown)\n")
	}
	return text.String()
}

// answered commits the preview that a token stands for, if the user agreed. A token works once.
func (ws *writes) answered(ctx context.Context, w *weir.Writer, caller weir.Caller, params *sdk.CallToolParamsRaw) (*weir.WriteResult, error) {
	a, ok := ws.waiting.Peek(params.RequestState)
	if !ok || a.asker != askerOf(caller, params.Arguments) || !ws.waiting.Remove(params.RequestState) || a.writer != w || time.Now().After(a.expires) {
		return nil, core.Errorf(core.Conflict, "this approval has been used, has expired, or is for another write").Hintf("send the write again")
	}
	answer, ok := params.InputResponses["confirm"].(*sdk.ElicitResult)
	if !ok || answer.Action != "accept" || answer.Content["confirm"] != nil && answer.Content["confirm"] != true {
		return &a.preview.WriteResult, core.Errorf(core.Forbidden, "the user did not approve the write, and nothing was changed")
	}
	return a.preview.Commit(ctx)
}
