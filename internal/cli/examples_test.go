package cli

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weir/weir/internal/testenv"
)

const tenantsSQL = "SELECT DISTINCT tenant_id FROM orders"

// runExample runs a program in a folder of examples, in a bare environment with weir on its PATH.
func runExample(t *testing.T, folder string, env []string, argv ...string) string {
	bin := t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\nWEIR_TEST_AS_COMMAND=1 exec '%s' \"$@\"\n", os.Args[0])
	if err := os.WriteFile(filepath.Join(bin, "weir"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = filepath.Join(testenv.Root(), "examples", folder), append(env, "PATH="+bin, "HOME="+t.TempDir())
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

func TestThePythonExample(t *testing.T) {
	python := os.Getenv("WEIR_TEST_EXAMPLE_PYTHON")
	if python == "" {
		testenv.Skip(t, "WEIR_TEST_EXAMPLE_PYTHON, a Python that has the example's requirements")
	}
	if got := runExample(t, "python", nil, python, "client.py", tenantsSQL); !strings.Contains(got, "'query'") || !strings.Contains(got, "\n[[2]]\n") {
		t.Error(got)
	}
}

func TestTheTypeScriptExample(t *testing.T) {
	if !exists(filepath.Join(testenv.Root(), "examples", "typescript", "node_modules")) {
		testenv.Skip(t, "npm install in examples/typescript")
	}
	// The example does not stream, so it gets a model of its own: one query, then what came of it.
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		message := `"tool_calls":[{"id":"1","type":"function","function":{"name":"query","arguments":"{\"sql\":\"` + tenantsSQL + `\"}"}}]`
		if strings.Contains(string(body), `"role":"tool"`) {
			message = fmt.Sprintf(`"content":"only tenant 2: %v"`, strings.Contains(string(body), ":[[2]]"))
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"choices":[{"message":{"role":"assistant",%s},"finish_reason":"stop"}]}`, message)
	}))
	defer model.Close()
	env := []string{"MODEL_URL=" + model.URL, "MODEL=scripted"}
	if got := runExample(t, "typescript", env, testenv.Tool(t, "node"), "agent.ts", "Which tenants?"); !strings.Contains(got, "only tenant 2: true") {
		t.Error(got)
	}
}
