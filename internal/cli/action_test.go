package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weir/weir/internal/testenv"
	"github.com/weir/weir/model/modeltest"
)

func TestActionEncodeAndRun(t *testing.T) {
	encoded := runWeir(t, "", "action", "encode", "--demo", "SELECT method, count(*) FROM payments WHERE method = 'card' GROUP BY 1")
	encoded.expect(t, 0, `"action":{"version":1,"action":"warehouse_query"`, "")
	want := runWeir(t, "", "query", "--demo", "--format", "json", "--attr", "tenant=2", "SELECT method, count(*) FROM payments WHERE method = 'card' GROUP BY 1")
	runWeir(t, encoded.stdout, "action", "run", "--demo", "--format", "json", "--attr", "tenant=2", "-").expect(t, 0, want.stdout, "")
	runWeir(t, encoded.stdout, "action", "run", "--demo", "--role", "support", "-").expect(t, 3, "", "not a table handle")

	path := filepath.Join(t.TempDir(), "action.json")
	runWeir(t, "", "action", "run", "--demo", path).expect(t, 2, "", "action.json")
	if err := os.WriteFile(path, []byte("\uFEFF"+strings.ReplaceAll(encoded.stdout, "\n", "\r\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	runWeir(t, "", "action", "run", "--demo", path).expect(t, 0, "card", "")
	runWeir(t, "SELECT 1", "action", "run", "--demo", "-").expect(t, 3, "", "weir action encode prints one")
}

func TestExportTheDemoQuestions(t *testing.T) {
	runWeir(t, "", "eval", "export", "--demo", filepath.Join(testenv.Root(), "internal", "demo", "questions.jsonl")).
		expect(t, 0, `{"role":"assistant","content":"{\"version\":1`, "100 of 100 cases")
}

func TestChoosingAModel(t *testing.T) {
	for _, name := range []string{"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "PATH"} {
		t.Setenv(name, "")
	}
	for choice, hint := range map[string]string{
		"anthropic:x": "ANTHROPIC_API_KEY", "openai:x": "OPENAI_API_KEY", "gemini:x": "GEMINI_API_KEY", "claude-code": "npm install",
		"ollama": "ollama:NAME", "compatible": "--model-url", "local:none.gguf": "not found", "local:owner/repo": "llama-server", "gpt": "the providers are",
	} {
		runWeir(t, "", "ask", "--demo", "--model", choice, "How many orders?").expect(t, 2, "", hint)
	}
}

func TestFallbackFromTheConfiguration(t *testing.T) {
	small := modeltest.New(modeltest.Say(`{"action":"catalog_search","arguments":{"text":"x"}}`),
		modeltest.Say(`{"action":"return_to_base","arguments":{"reason":"unclear","detail":"?"}}`))
	large := modeltest.New(modeltest.Say("```run-sql\nSELECT count(*) FROM tenants\n```"), modeltest.Say("There are 3 shops."))
	config := saveConfig(t, `model:
  {provider: compatible, mode: actions, url: "`+modeltest.Serve(t, small)+`",
   fallback: {provider: compatible, tool_calls: false, url: "`+modeltest.Serve(t, large)+`"}}`)
	got := runWeir(t, "", "ask", "--demo", "--config", config, "--format", "json", "How many shops are there?")
	if !strings.Contains(got.stdout, `"status":"done","answer":"There are 3 shops."`) || small.Requests()[0].Constraint.Schema == nil {
		t.Errorf("got %+v", got)
	}
}
