package weir

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/policy"
	"github.com/weir/weir/internal/write"
)

const writeDescription = `Change at most %d rows. The user may have to approve: it is done only if the reply says "committed":true. Tenant columns are filled in for you. Update and delete need a filter:
{"op":"update","from":"orders","data":{"status":"paid"},"where":{"id":7}}
Allowed: %s`

const writeSchema = `{"type":"object","properties":{"op":{"type":"string","enum":["create","update","delete"]},` +
	`"from":{"type":"string"},"data":{"type":"object"},` +
	`"rows":{"type":"array","items":{"type":"object"},"description":"To create several"},"where":{"type":"object"},` +
	`"preview":{"type":"boolean","description":"Change nothing"},` +
	`"idempotency_key":{"type":"string","description":"Makes a retry safe"}%s},"required":["op","from"]}`

// writable says, for the tool's description, what may be written in a view.
func writable(v *policy.View) string {
	var entries []string
	for _, t := range v.Tables {
		ops := slices.DeleteFunc([]string{write.Create, write.Update, write.Delete}, func(op string) bool { return !v.Allows(op, t) })
		if len(ops) == 0 || t.Kind != catalog.BaseTable {
			continue
		}
		for _, c := range v.Rights(t).WriteOnlyColumns() {
			ops = append(ops, fmt.Sprintf("write-only %s %s", c.Name, c.Type))
		}
		if entries = append(entries, t.Label+" ("+strings.Join(ops, ", ")+")"); len(entries) == 50 {
			break
		}
	}
	return strings.Join(entries, "; ")
}

// Tool is the write tool, and whether this caller is offered it.
func (w *Writer) Tool(caller Caller) (Tool, bool) {
	gr, err := w.g.grant(caller)
	if err != nil {
		return Tool{}, false
	}
	var allowed []string
	visible := w.g.visible(gr)
	for _, db := range visible {
		if w.databases[db.name] == nil {
			continue
		}
		if s := db.schema.Load(); s == nil {
			// A client asks for tools once, so a database that is down for now counts by its rules.
			if slices.ContainsFunc(sortedKeys(gr.role), func(key string) bool { a := gr.role[key]; return a.Create+a.Update+a.Delete != "" }) {
				allowed = append(allowed, "what this user's rules permit")
			}
		} else if v, err := s.view(gr); err == nil && v.writable() != "" {
			allowed = append(allowed, v.writable())
		}
	}
	return Tool{
		Name:        "write",
		Description: fmt.Sprintf(writeDescription, w.g.config.Limits.MaxWriteRows, catalog.Cut(strings.Join(allowed, "; "), 500)),
		Schema:      fmt.Appendf(nil, writeSchema, databaseProperty(visible)),
	}, allowed != nil
}

// Tools are the gateway's tools, and the write tool if this caller is offered it.
func (w *Writer) Tools(caller Caller) []Tool {
	tools := w.g.Tools(caller)
	if tool, ok := w.Tool(caller); ok {
		tools = append(tools, tool)
	}
	return tools
}

// Approve asks a person whether to commit a preview. An error counts as no.
type Approve func(ctx context.Context, preview *Preview) (bool, error)

// Call is Gateway.Call with the write tool too. A write is previewed, and committed only if
// approve agrees or the caller's role is in Config.UnattendedWrites. Otherwise, as when
// approve is nil, it is refused, and the text holds the preview beside the error.
func (w *Writer) Call(ctx context.Context, caller Caller, name string, args json.RawMessage, approve Approve) (text []byte, err error) {
	if name != "write" {
		return w.g.Call(ctx, caller, name, args)
	}
	if slices.Contains(w.g.config.UnattendedWrites, caller.Role) {
		return WriteReply(w.Commit(ctx, caller, args))
	}
	preview, err := w.Preview(ctx, caller, args)
	if err != nil {
		return WriteReply(nil, err)
	}
	if request, _ := write.Parse(args); request.Preview || preview.Replayed || preview.Affected == 0 {
		return WriteReply(&preview.WriteResult, nil)
	}
	if approve == nil {
		return WriteReply(&preview.WriteResult, core.Errorf(core.Forbidden, "this write needs a person's approval, and this client cannot ask for one").
			Hintf("nothing was changed; show the user this preview"))
	}
	if approved, err := approve(ctx, preview); !approved || err != nil {
		return WriteReply(&preview.WriteResult, core.Errorf(core.Forbidden, "the write was not approved, and nothing was changed").Because(err))
	}
	return WriteReply(preview.Commit(ctx))
}

// WriteReply gives a write's outcome as Call does, for a program that commits a Preview later.
func WriteReply(result *WriteResult, err error) ([]byte, error) {
	reply := struct {
		Error *Error `json:"error,omitempty"`
		*WriteResult
	}{WriteResult: result}
	if err != nil {
		reply.Error = core.AsError(err)
	}
	text, _ := json.Marshal(reply) // plain fields cannot fail
	return text, err
}
