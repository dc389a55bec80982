package model_test

import (
	"strings"
	"testing"

	"github.com/weir/weir/model"
	"github.com/weir/weir/model/compatible"
	"github.com/weir/weir/model/modeltest"
)

func TestFencedDirectives(t *testing.T) {
	read := []model.Message{{Role: model.User, Results: []model.Result{{Name: "query", Text: "1 row"}}}}
	for _, c := range []struct {
		written     string
		history     []model.Message
		calls, text string
	}{
		{written: "```run-sql\r\nSELECT 1\r\n```\r\n", calls: `query{"sql":"SELECT 1"}`},
		{written: "First: ```run-sql:shop\nSELECT 1```", calls: `query{"database":"shop","sql":"SELECT 1"}`, text: "First:"},
		{written: "```source:billing\nGET /v1/invoices?status=open\n```", calls: `get_api{"api":"billing","params":{"status":"open"},"path":"/v1/invoices"}`},
		{written: "```source:billing\nGET /a?x=1&x=2\n```", calls: `get_api{"api":"billing","path":"/a?x=1\u0026x=2"}`},
		{written: "```source:billing\nDELETE /a\n```", calls: `get_api{"api":"billing","path":"DELETE /a"}`},
		{written: "```chart\n{\"type\":\"bar\"}\n```\nSales rose.", calls: `chart{"type":"bar"}`, text: "Sales rose."},
		{written: "```chart\nbar\n```", calls: `chart"bar"`},
		{written: "```SQL\nSELECT 1\n```", calls: `query{"sql":"SELECT 1"}`},
		{written: "```sql\nSELECT 1\n```", history: read, text: "```sql\nSELECT 1\n```"},
		{written: "```write\n{}\n```", text: "```write\n{}\n```"},
		{written: "```run-sql\nSELECT 1", text: "```run-sql\nSELECT 1"},
	} {
		req := model.Request{Tools: append(tools, model.Tool{Name: "get_api"}, model.Tool{Name: "chart"}), Messages: c.history}
		reply := generate(t, model.Fenced(modeltest.Say(c.written)), req)
		calls := ""
		for _, call := range reply.Message.Calls {
			calls += call.Name + string(call.Args)
		}
		if calls != c.calls || reply.Message.Text != c.text {
			t.Errorf("%q gave %s and %q", c.written, calls, reply.Message.Text)
		}
	}
}

func TestConstraintField(t *testing.T) {
	constraint := &model.Constraint{Schema: []byte(`{"type":"null"}`), Grammar: `root ::= "null"`}
	for constrain, want := range map[compatible.Constrain]string{"": string(constraint.Schema), compatible.Grammar: constraint.Grammar, compatible.None: ""} {
		script := modeltest.New(modeltest.Say("null"))
		m, err := compatible.New(model.Options{URL: modeltest.Serve(t, script)}, constrain)
		if err != nil {
			t.Fatal(err)
		}
		generate(t, m, model.Request{Constraint: constraint})
		got := ""
		if c := script.Requests()[0].Constraint; c != nil {
			got = string(c.Schema) + c.Grammar
		}
		if strings.TrimSpace(got) != want {
			t.Errorf("%q sent %q", constrain, got)
		}
	}
}
