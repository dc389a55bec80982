package action_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/action"
	"github.com/weir/weir/internal/testenv"
	"github.com/weir/weir/model"
	"github.com/weir/weir/model/local"
)

// grammarTools is the folder that .ci/setup.d/41-grammars.sh fills.
func grammarTools(t *testing.T) string {
	dir := os.Getenv("WEIR_TEST_GRAMMARS")
	if dir == "" {
		testenv.Skip(t, "WEIR_TEST_GRAMMARS, from .ci/setup.d/41-grammars.sh")
	}
	return dir
}

type engineCase struct {
	Schema  string   `json:"schema"`
	Grammar string   `json:"grammar"`
	Accept  []string `json:"accept"`
	Reject  []string `json:"reject"`
}

func runEngines(t *testing.T, cases []engineCase) {
	dir := grammarTools(t)
	cmd := exec.CommandContext(t.Context(), filepath.Join(dir, "python", "bin", "python"), "testdata/engines.py", dir)
	cmd.Stdin = bytes.NewReader(must(json.Marshal(cases)))
	out, err := cmd.CombinedOutput()
	if t.Logf("%.5000s", out); err != nil {
		t.Error(err)
	}
}

var firstScan = regexp.MustCompile(`"scan":"(r\d+)"`)

// checkEngines has each engine accept the actions, and reject them with a real name or an unissued
// handle in them. Compiling a schema is slow, so it takes one action in every step unless WEIR_TEST_SLOW is set.
func checkEngines(t *testing.T, actions []*weir.EncodedAction, step int) {
	var cases []engineCase
	for i, a := range actions {
		if i%step != 0 && os.Getenv("WEIR_TEST_SLOW") == "" {
			continue
		}
		c := engineCase{Schema: string(a.Schema), Grammar: a.Grammar, Accept: []string{string(a.Action)}, Reject: []string{"SELECT 1"}}
		if m := firstScan.FindSubmatch(a.Action); m != nil {
			for _, name := range []string{a.Handles[string(m[1])].Table, "r99"} {
				c.Reject = append(c.Reject, string(bytes.Replace(a.Action, m[0], []byte(`"scan":"`+name+`"`), 1)))
			}
		}
		cases = append(cases, c)
	}
	runEngines(t, cases)
}

func TestEnginesReadEveryForm(t *testing.T) {
	actions := must(shop(t, nil).Actions(t.Context(), admin, "?", weir.ActionOptions{}))
	var all engineCase
	for _, sql := range lines("queries.sql") {
		if script := must(actions.Script(t.Context(), weir.Request{SQL: sql})); firstScan.MatchString(script) {
			all.Accept = append(all.Accept, script)
			all.Reject = append(all.Reject, firstScan.ReplaceAllString(script, `"scan":"SalesOrders"`))
		}
	}
	actions.Do(t.Context(), all.Accept[0])
	all.Accept = append(all.Accept, `{"action":"answer","arguments":{"text":"Zoë sold 5.","receipts":["result_1"]}}`)
	all.Reject = append(all.Reject, `{"action":"answer","arguments":{"text":"5","receipts":["result_2"]}}`)
	c := actions.Turn().Constraint
	all.Schema, all.Grammar = string(c.Schema), c.Grammar

	none := action.New()
	first := engineCase{
		Schema: string(none.Schema(action.Kinds...)), Grammar: none.Grammar(action.Kinds...),
		Accept: []string{`{"action":"catalog_search","arguments":{"text":"orders"}}`}, Reject: slices.Clone(all.Accept[:1]),
	}
	runEngines(t, []engineCase{all, first})
}

// The model here has random weights, so only the grammar can make its reply an action.
func TestLocalModelUnderTheGrammar(t *testing.T) {
	dir := grammarTools(t)
	t.Setenv("PATH", filepath.Join(dir, "llama", "bin"))
	t.Setenv("HOME", t.TempDir())
	t.Setenv("LLAMA_ARG_THREADS", "1")
	m := must(local.New(model.Options{Name: filepath.Join(dir, "tiny.gguf"), ContextSize: 1024}))
	defer func() { _ = m.Close() }()
	h := action.New()
	request := model.Request{Messages: []model.Message{{Role: model.User, Text: "Hello"}}, Constraint: &model.Constraint{Grammar: h.Grammar(action.Search)}}
	for range 2 { // the second time, the server has to be started again
		reply := must(m.Generate(t.Context(), request))
		if _, err := h.Read([]byte(reply.Message.Text)); err != nil || reply.Stop != model.Done {
			t.Errorf("got %+v, %v", reply, err)
		}
		_ = m.Close()
	}

	request.Constraint, request.MustCall, request.MaxTokens, request.Tools = nil, true, 12, []model.Tool{{Name: "query"}}
	if reply := must(model.Fenced(m).Generate(t.Context(), request)); reply.Message.Calls == nil && !strings.HasPrefix(reply.Message.Text, "```") {
		t.Errorf("got %+v", reply)
	}

	broken := must(local.New(model.Options{Name: "testdata/shop.sql"}))
	if _, err := broken.Generate(t.Context(), request); err == nil || !regexp.MustCompile(`could not load.*GGUF`).MatchString(err.Error()) {
		t.Errorf("got %v", err)
	}
}
