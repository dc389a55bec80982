package mcp_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/postgres"
	"github.com/weir/weir/internal/testenv"
	"github.com/weir/weir/mcp"
)

const setNote = `{"op":"update","from":"orders","data":{"note":"new"},"where":{"id":2}}`

// writable gives the option that offers writes, and a check of whether setNote was committed, which also undoes it.
func writable(t *testing.T) (*weir.Gateway, []mcp.Option, func() bool) {
	g, url := shop(t)
	w := must(weir.NewWriter(g, map[string]engine.Writer{"shop": must(postgres.OpenWriter(url, ""))}))
	t.Cleanup(func() { _ = w.Close() })
	return g, []mcp.Option{mcp.Writes(func() *weir.Writer { return w })}, func() bool {
		return testenv.Psql(t, url, "UPDATE orders SET note = 'old' WHERE note = 'new' RETURNING id") == "2"
	}
}

func TestAWriteNeedsTheUsersConfirmation(t *testing.T) {
	g, options, written := writable(t)
	var answer sdk.ElicitResult
	var asked string
	user := &sdk.ClientOptions{ElicitationHandler: func(_ context.Context, r *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
		asked = r.Params.Message
		return new(answer), nil
	}}
	eachClient(t, g, user, options, func(t *testing.T, s *sdk.ClientSession) {
		if list := must(s.ListTools(t.Context(), nil)); len(list.Tools) != 4 || len(must(json.Marshal(list))) >= 4000 {
			t.Error(len(list.Tools), len(must(json.Marshal(list))))
		}
		canAsk := !strings.HasSuffix(t.Name(), "http_2025-06-18") // with no session, there is no way back to the client
		for i, a := range []sdk.ElicitResult{{Action: "accept"}, {Action: "decline"}, {Action: "cancel"}, {Action: "accept", Content: map[string]any{"confirm": false}}} {
			answer, asked = a, ""
			got, want := callTool(t.Context(), s, "write", setNote), i == 0 && canAsk
			if written() != want || strings.HasPrefix(got, "false") != want || strings.Contains(asked, "update 1 row of orders") != canAsk {
				t.Errorf("%v: asked %q, got %s", a, asked, got)
			}
		}
		asked = ""
		if got := callTool(t.Context(), s, "write", `{"preview":true,`+setNote[1:]); !strings.HasPrefix(got, `false {"affected":1,"committed":false`) || asked != "" || written() {
			t.Error(got)
		}
	})
}

func TestAClientThatCannotAskIsRefusedUnlessUnattended(t *testing.T) {
	g, options, written := writable(t)
	for _, unattended := range [][]string{nil, {"analyst"}} {
		g.Config().UnattendedWrites = unattended
		eachClient(t, g, nil, options, func(t *testing.T, s *sdk.ClientSession) {
			if got, want := callTool(t.Context(), s, "write", setNote), unattended != nil; written() != want || strings.Contains(got, "cannot ask") == want {
				t.Error(got)
			}
		})
	}
}

func TestAnApprovalTokenServesOneWriteOfOneCaller(t *testing.T) {
	g, options, written := writable(t)
	address := serveHTTP(t, g, options...)
	send := func(tenant, args, more string) string {
		return post(address+"?tenant="+tenant, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"write","arguments":`+args+more+
			`,"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}}}`,
			"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", "write")
	}
	var question struct{ Result struct{ RequestState string } }
	must(0, json.Unmarshal([]byte(strings.TrimPrefix(send("1", setNote, ""), "200 ")), &question))
	const yes = `,"inputResponses":{"confirm":{"action":"accept"}}`
	token := `,"requestState":"` + question.Result.RequestState + `"`
	for i, c := range []struct {
		tenant, args, more string
		commits            bool
	}{
		{"1", setNote, yes, false},
		{"1", setNote, yes + `,"requestState":"made up"`, false},
		{"2", setNote, yes + token, false},
		{"1", strings.Replace(setNote, "2", "4", 1), yes + token, false},
		{"1", setNote, yes + token, true},
		{"1", setNote, yes + token, false},
	} {
		if got := send(c.tenant, c.args, c.more); written() != c.commits {
			t.Errorf("%d: %s", i, got)
		}
	}
}
