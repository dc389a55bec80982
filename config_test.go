package weir_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/weir/weir"
)

// loadConfig writes weir.yaml and the files after it, as name and text, and loads it.
func loadConfig(t testing.TB, yaml string, files ...string) (*weir.Config, error) {
	t.Helper()
	dir := t.TempDir()
	files = append(files, "weir.yaml", yaml)
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return weir.LoadConfig(filepath.Join(dir, "weir.yaml"))
}

const wholeConfig = `organization: Acme
timezone: Europe/Berlin
databases:
  shop:
    url: ${TEST_SHOP_URL}
    password: ${TEST_PASSWORD}
    write_url: data/shop.db
    notes: [docs/shop.md, {path: docs/finance.md, roles: [analyst]}]
limits: {max_rows: 1_000, max_bytes: 1000000, timeout: 15s, max_steps: 7, max_calls_per_step: 4, daily_questions: 50}
roles:
  analyst:
    orders: &tenant
      read: tenant_id = caller.tenant
      hide: [internal_note]
    customers:
      <<: *tenant
      hide: []
      mask: {email: "'***@' || split_part(email, '@', 2)", ssn: null}
    products: {read: true}
tables:
  orders: {description: "Costs $${x}", money: {total: currency}}
metrics:
  revenue: {table: orders, sql: "sum(total) FILTER (WHERE status = 'paid')", description: Paid order value}
functions: ["public.slug(text) -> text"]
model: {provider: anthropic, name: "...", mode: tools}
auth:
  tokens: [{token: "${TEST_PASSWORD}", id: ana, role: analyst, attrs: {tenant: 9007199254740993, code: 007, text: "3", huge: 123456789012345678901, teams: [1, b], on: true, country: NO}}]
  oidc: {issuer: "https://id.example.com", audience: weir, role_claim: role, attrs: {tenant: org_id}}
state: weir.db
`

const oddPassword = `a@b#c/d?$HOME ${X} \n: {"'}`

func TestConfigAsPeopleSaveIt(t *testing.T) {
	t.Setenv("TEST_SHOP_URL", "postgres://from-environment/shop")
	env := "# secrets\nexport TEST_SHOP_URL=postgres://from-file/shop\n\nTEST_PASSWORD = " + oddPassword + "  # note\n"
	for name, save := range map[string]func(string) string{
		"plain":        strings.Clone,
		"BOM and CRLF": func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"UTF-16": func(s string) string {
			var b []byte
			for _, unit := range utf16.Encode([]rune("\ufeff" + s)) {
				b = append(b, byte(unit), byte(unit>>8))
			}
			return string(b)
		},
	} {
		t.Run(name, func(t *testing.T) {
			c, err := loadConfig(t, save(wholeConfig), ".env", save(env))
			if err != nil {
				t.Fatal(err)
			}
			shop, role := c.Databases["shop"], c.Roles["analyst"]
			for _, pair := range [][2]any{
				{shop.URL, "postgres://from-environment/shop"},
				{shop.Password, oddPassword},
				{c.Auth.Tokens[0].Token, oddPassword},
				{shop.WriteURL, filepath.Join(filepath.Dir(c.State), "data/shop.db")},
				{filepath.IsAbs(shop.Notes[0].Path), true},
				{shop.Notes[1].Roles, []string{"analyst"}},
				{c.Limits.MaxRows, 1000},
				{c.Limits.Timeout, 15 * time.Second},
				{role["products"].Read, "true"},
				{role["customers"].Read, "tenant_id = caller.tenant"},
				{role["customers"].Hide, []string{}},
				{role["customers"].Mask["ssn"], "null"},
				{c.Tables["orders"].Description, "Costs ${x}"},
				{c.Auth.Tokens[0].Attrs, map[string]any{"tenant": int64(9007199254740993), "code": "007", "text": "3",
					"huge": json.Number("123456789012345678901"), "teams": []any{int64(1), "b"}, "on": true, "country": "NO"}},
			} {
				if !reflect.DeepEqual(pair[0], pair[1]) {
					t.Errorf("got %#v, want %#v", pair[0], pair[1])
				}
			}
		})
	}
}

func TestConfigMistakesHaveTheirLine(t *testing.T) {
	for _, c := range []struct {
		yaml string
		line int
		says string
	}{
		{"limits:\n  max_row: 5", 2, `did you mean "max_rows"`},
		{"roles:\n  a:\n    orders:\n      deny: [x]", 4, `unknown key "deny"`},
		{"roles:\n  a:\n    orders: {read: true}\n    orders: {read: false}", 4, "twice"},
		{"roles:\n  a:\n    orders: {read: id IN (1, 2)}", 3, "comma"},
		{"roles:\n  a:\n    orders:\n      hide: secret", 4, "expected a list"},
		{"roles:\n  a:\n    orders:\n      read: ! deleted", 4, "quotes"},
		{"roles:\n\ta: {}", 2, "tab"},
		{"\norganization:\u00a0a", 2, "no-break space"},
		{"```yaml\nroles: {}\n```", 1, "Markdown fence"},
		{"databases:\n  a:\n    url: ${TEST_UNSET}", 3, "${TEST_UNSET} is not set"},
		{"databases:\n  a:\n    url: ${secret", 3, "${NAME}"},
		{"databases:\n  a: {url: ${HOME}}", 2, "quotes"},
		{"databases:\n  a: {password: secret}", 2, "needs a url"},
		{"limits:\n  timeout: 15", 2, "unit"},
		{"limits:\n  max_rows: secret", 2, "whole number"},
		{"\ntimezone: Berlin", 2, "time zone"},
		{"roles: {a: {}}\nauth:\n  tokens:\n    - {token: secret, role: b}", 4, `no role "b"`},
		{"auth:\n  tokens:\n    - {token: ''}", 3, "empty"},
		{"organization: a\n---\nroles: {}", 2, "second document"},
		{"auth:\n  tokens: [{token: x, attrs: {a: &a [*a]}}]", 2, "too deep"},
	} {
		_, err := loadConfig(t, c.yaml)
		e, ok := errors.AsType[*weir.ConfigError](err)
		if !ok || e.Line != c.line || !strings.Contains(e.Error(), c.says) || strings.Contains(e.Err.Error(), "secret") {
			t.Errorf("%q: got %v, want line %d and %q", c.yaml, err, c.line, c.says)
		}
	}
}

func TestAnEmptyListOrMapGrantsNothing(t *testing.T) {
	if c, err := loadConfig(t, "roles:\n  # analyst: {}\n"); err != nil || c.Roles == nil {
		t.Errorf("roles: %v, %v", c, err)
	}
	if c, err := loadConfig(t, "roles:\n  a:\n    orders:\n      show:\n"); err != nil || c.Roles["a"]["orders"].Show == nil {
		t.Errorf("show: %v, %v", c, err)
	}
}
