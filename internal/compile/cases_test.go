package compile_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/weir/weir/internal/compile"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/policy"
)

var update = flag.Bool("update", false, "rewrite the outcomes in testdata/*.cases")

// A case is a query on one line, then its outcome on lines that start with a tab.
func TestCases(t *testing.T) {
	env := shop(t, 0)
	outcomes := map[string]func(*compile.Query) []string{
		"refusals": func(*compile.Query) []string { return []string{"accepted"} },
		"grain": func(q *compile.Query) []string {
			if q.Warnings == nil {
				return []string{"quiet"}
			}
			return describe("warning ", &q.Warnings[0])
		},
		"emitted": func(q *compile.Query) []string {
			var values []string
			for _, p := range q.Params {
				values = append(values, p.Text)
			}
			return []string{q.SQL, fmt.Sprintf("%q", values)}
		},
	}
	for name, outcome := range outcomes {
		path := "testdata/" + name + ".cases"
		want, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		for line := range strings.Lines(string(want)) {
			if line[0] == '\t' {
				continue
			}
			if got.WriteString(line); line == "\n" || line[0] == '#' {
				continue
			}
			var lines []string
			if q, err := either(env, strings.TrimSpace(line)); err != nil {
				lines = describe("", core.AsError(err))
			} else {
				lines = outcome(q)
			}
			result := "\t" + strings.Join(lines, "\n\t") + "\n"
			if got.WriteString(result); !*update && !strings.Contains(string(want), line+result) {
				t.Errorf("%s: %sgives\n%s", path, line, result)
			}
		}
		if *update {
			if err := os.WriteFile(path, []byte(got.String()), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func describe(prefix string, e *core.Error) []string {
	lines := []string{fmt.Sprintf("%s%s at %d: %s", prefix, e.Code, e.Column, e.Message)}
	if e.Hint != "" {
		lines = append(lines, e.Hint)
	}
	return lines
}

func TestHiddenAndMissingReadTheSame(t *testing.T) {
	env := shop(t, 0)
	cat := shopCatalog(0)
	cat.Tables = cat.Tables[:len(cat.Tables)-1]
	for _, table := range cat.Tables[:2] {
		table.Columns = table.Columns[:len(table.Columns)-1]
	}
	bare := env
	db, err := policy.NewDatabase("shop", false, cat, policy.Meaning{Metrics: map[string]policy.Metric{"revenue": meaning.Metrics["revenue"], "placed": meaning.Metrics["placed"]}})
	if err != nil {
		t.Fatal(err)
	}
	bare.View = db.Full
	for _, query := range []string{
		"SELECT ssn FROM customers", "SELECT sn FROM customers c", "SELECT c.ssn FROM customers c", "SELECT internal_not FROM orders",
		"SELECT 1 FROM orders ORDER BY internal_note", "SELECT 1 FROM customers a JOIN customers b USING (ssn)", "SELECT k FROM secrets",
		"SELECT k FROM secret", "SELECT * FROM public.secrets", "SELECT metric('noted') FROM orders", "SELECT * FROM orders o(a, b, c, d, e, f, g, h, i)",
		`{"from":"secrets"}`, `{"from":"orders","select":["customer.ssn"]}`, `{"from":"orders","groupBy":["internal_note"]}`,
		`{"from":"orders","select":{"x":{"sumIf":["total",{"internal_note":"x"}]}}}`,
	} {
		_, hidden := either(env, query)
		_, missing := either(bare, query)
		if hidden == nil || missing == nil || fmt.Sprint(describe("", core.AsError(hidden))) != fmt.Sprint(describe("", core.AsError(missing))) {
			t.Errorf("%s\nhidden:  %v\nmissing: %v", query, hidden, missing)
		}
	}
}
