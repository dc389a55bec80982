package weir_test

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir"
	"github.com/weir/weir/analyst"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/postgres"
	"github.com/weir/weir/internal/testenv"
	"github.com/weir/weir/model/modeltest"
)

const writingPolicy = `roles:
  analyst:
    orders: {read: tenant_id = caller.tenant, delete: tenant_id = caller.tenant}
unattended_writes: [analyst]
`

func newWriter(t *testing.T, g *weir.Gateway, url string) *weir.Writer {
	w := must(weir.NewWriter(g, map[string]engine.Writer{"shop": must(postgres.OpenWriter(url, ""))}))
	t.Cleanup(func() { _ = w.Close() })
	return w
}

// portable checks the subset that every provider takes: no unions, references, tuples, type lists or bounds.
func portable(t *testing.T, schema map[string]any, depth int) {
	for keyword := range schema {
		if !slices.Contains([]string{"type", "description", "properties", "required", "items", "enum"}, keyword) {
			t.Errorf("keyword %s", keyword)
		}
	}
	kind, _ := schema["type"].(string)
	if kind == "" || depth == 0 && kind != "object" || depth > 3 {
		t.Errorf("type %v at depth %d", schema["type"], depth)
	}
	if kind == "array" {
		portable(t, schema["items"].(map[string]any), depth+1)
	}
	properties, _ := schema["properties"].(map[string]any)
	for _, property := range properties {
		portable(t, property.(map[string]any), depth+1)
	}
}

func TestToolDefinitionsKeepToEachProvidersRules(t *testing.T) {
	url := testenv.Postgres(t, shopSQL)
	g := newGateway(t, weir.Options{Engines: map[string]engine.Engine{"shop": openPostgres(t, url), "copy": openPostgres(t, url)}, Config: *must(loadConfig(t,
		writingPolicy+"apis:\n  billing: {url: 'https://billing.example.com', roles: [analyst], allow: [{path: /v1/invoices}]}"))})
	tools := newWriter(t, g, url).Tools(tenantOne)
	// MCP adds about 110 bytes of annotations to each.
	if size := len(weir.Anthropic.Definitions(tools)) + 110*len(tools); size >= 4000 {
		t.Errorf("every tool together takes %d bytes", size)
	}
	for provider, schemaKey := range map[weir.Provider]string{weir.Anthropic: "input_schema", weir.OpenAI: "parameters", weir.OpenAIResponses: "parameters", weir.Gemini: "parametersJsonSchema"} {
		var list []any
		must(0, json.Unmarshal(provider.Definitions(tools), &list))
		if provider == weir.Gemini {
			list = list[0].(map[string]any)["functionDeclarations"].([]any)
		}
		if len(list) != 5 {
			t.Fatal(provider, len(list))
		}
		for _, item := range list {
			d := item.(map[string]any)
			if provider == weir.OpenAI {
				d = d["function"].(map[string]any)
			}
			if !regexp.MustCompile(`^[a-z_]{1,50}$`).MatchString(d["name"].(string)) || len(d["description"].(string)) > 2000 ||
				len(must(json.Marshal(d))) > 5000 || (d["strict"] == false) != (schemaKey == "parameters") {
				t.Error(provider, d)
			}
			portable(t, d[schemaKey].(map[string]any), 0)
		}
	}
}

func TestTheAnalystCannotWrite(t *testing.T) {
	url := testenv.Postgres(t, shopSQL)
	g := shopGateway(t, url, writingPolicy)
	w := newWriter(t, g, url)
	const request = `{"op":"delete","from":"orders","where":{"id":1}}`
	script := modeltest.New(
		modeltest.Use(modeltest.Tool("write", request), modeltest.Tool("query", `{"query":`+request+`}`), modeltest.SQL("DELETE FROM orders")),
		modeltest.Say("I cannot."), modeltest.Say("I cannot."),
	)
	_, _ = analyst.New(g, script, analyst.Options{}).Ask(t.Context(), tenantOne, "Delete order 1", nil, nil)
	if len(script.Requests()) < 2 || strings.Contains(string(must(json.Marshal(script.Requests()[0].Tools))), `"write"`) {
		t.Errorf("requests: %+v", script.Requests())
	}
	expectRows(t, g, tenantOne, "SELECT count(*) FROM orders", "[[10]]")
	if reflect.TypeOf(w).Implements(reflect.TypeFor[analyst.Reader]()) {
		t.Error("a Writer can be handed to the analyst")
	}
	// The same caller can make the same write through the Writer.
	must(w.Call(t.Context(), tenantOne, "write", []byte(request), nil))
	expectRows(t, g, tenantOne, "SELECT count(*) FROM orders", "[[9]]")
}
