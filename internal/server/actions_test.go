package server

import (
	"fmt"
	"testing"

	"github.com/weir/weir/model/modeltest"
)

func TestActionsAndTheirFallback(t *testing.T) {
	small := modeltest.New(
		modeltest.Say(`{"action":"warehouse_query","arguments":{"query":{"with":[],"from":{"scan":"r1","as":"t"},"joins":[],"where":null,`+
			`"group_by":{"mode":"plain","keys":[]},"having":null,"select":[{"as":"by_action","expr":["param","v2"]}],`+
			`"distinct":{"mode":"none"},"set_ops":[],"order_by":[],"page":{"limit":1,"offset":0}}}}`),
		modeltest.Say(`{"action":"return_to_base","arguments":{"reason":"cannot_express","detail":"No."}}`))
	p := newFixture(t, team+fmt.Sprintf("model: {provider: compatible, mode: actions, url: %q, fallback: {provider: compatible, url: %q}}\n",
		modeltest.Serve(t, small), modeltest.Serve(t, scripted))).spawn()
	p.as("ana").ask(notes).is(200, `"status":"done"`, `"name":"by_action"`, `"name":"note"`, "Here they are.")
}
