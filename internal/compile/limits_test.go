package compile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weir/weir/internal/core"
)

func series(count int, format, separator string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = strings.ReplaceAll(strings.ReplaceAll(format, "#", fmt.Sprint(i+1)), "@", fmt.Sprint(i))
	}
	return strings.Join(parts, separator)
}

func nest(depth int, open, core, shut string) string {
	return strings.Repeat(open, depth) + core + strings.Repeat(shut, depth)
}

var largeQueries = map[string]string{
	"a list":       "SELECT id FROM orders WHERE id IN (" + series(20_000, "#", ", ") + ")",
	"alternatives": "SELECT id FROM orders WHERE " + series(3000, "(id = # AND note::int > #)", " OR "),
	"unions":       "SELECT * FROM (" + series(1500, "SELECT id, note FROM orders WHERE id = #", " UNION ALL ") + ") t WHERE note::int > 0",
	"a case":       "SELECT CASE " + series(3000, "WHEN id = # THEN 'name #'", " ") + " END FROM orders",
	"values":       "SELECT * FROM (VALUES " + series(5000, "(#, 'name #')", ", ") + ") v",
	"a sum":        "SELECT " + series(1800, "coalesce(orders.total, orders.id) * #", " + ") + " FROM orders",
	"columns":      "SELECT status, " + series(1500, "sum(total) FILTER (WHERE id = #) AS total_#", ", ") + " FROM orders GROUP BY 1",
	"ctes":         "WITH t0 AS (SELECT id, total FROM orders), " + series(1200, "t# AS (SELECT id, total + 1 AS total FROM t@ WHERE id > 0)", ", ") + " SELECT sum(total) FROM t1200",
	"joins":        "SELECT sum(o0.total) FROM orders o0 " + series(1300, "LEFT JOIN orders AS o# ON o#.id = o@.customer_id", " "),
	"a JSON list":  `{"from":"orders","where":{"id":{"in":[` + series(20_000, "#", ",") + `]}}}`,
}

func TestLargeOrdinaryQueriesAreAdmitted(t *testing.T) {
	env := shop(t, 0)
	for name, query := range largeQueries {
		if _, err := either(env, query); err != nil || len(query) < 64<<10 {
			t.Errorf("%s, %d bytes: %v", name, len(query), err)
		}
	}
}

func TestQueriesPastALimitAreRefused(t *testing.T) {
	env := shop(t, 0)
	for name, query := range map[string]string{
		"long":             "SELECT '" + strings.Repeat("x", 300_000) + "'",
		"a chain":          "SELECT " + strings.Repeat("1+", 30_000) + "1",
		"an open chain":    "SELECT (" + strings.Repeat("1+", 30_000) + "1",
		"chains in chains": "SELECT " + nest(40, "(", "1", strings.Repeat("+1", 2000)+")"),
		"casts":            "SELECT 1" + strings.Repeat("::int", 40_000),
		"tests":            "SELECT 1" + strings.Repeat(" ISNULL", 30_000),
		"negations":        "SELECT " + strings.Repeat("NOT ", 9000) + "true",
		"zones":            "SELECT a" + strings.Repeat(" AT LOCAL", 20_000),
		"ranges":           "SELECT 1" + strings.Repeat(" BETWEEN 1 AND 2 ISNULL", 10_000),
		"keywords":         "SELECT 1" + strings.Repeat("+a.or", 40_000),
		"keyword brackets": "SELECT 1" + strings.Repeat("+a.end+a.case", 15_000),
		"labels":           "SELECT 1" + strings.Repeat(strings.Repeat("+1", 3000)+"+(SELECT 1 end, 2)", 30),
		"functions":        "SELECT 1" + strings.Repeat(strings.Repeat("+1", 3000)+"+join(1)", 30),
		"unions":           "SELECT" + strings.Repeat(" UNION SELECT", 19_000),
		"joins":            "SELECT FROM a" + strings.Repeat(" CROSS JOIN a", 19_000),
		"brackets":         "SELECT " + nest(20_000, "(", "1", ")"),
		"subqueries":       nest(200, "SELECT (", "SELECT 1", ")"),
		"doubling":         "SELECT " + nest(60, "(", "true", " BETWEEN true AND true)"),
		"cubes":            "SELECT 1 FROM orders GROUP BY CUBE (" + series(20, "id + #", ", ") + ")",
		"stars":            "SELECT " + series(300, "*", ", ") + " FROM orders",
		"a series":         "SELECT * FROM generate_series(1, 100000000)",
		"long JSON":        `{"from":"` + strings.Repeat("x", 300_000) + `"}`,
		"deep JSON":        `{"from":"orders","where":` + nest(20_000, `{"NOT":`, "{}", "}") + "}",
		"a long path":      `{"from":"employees","select":["` + strings.Repeat("manager.", 20_000) + `name"]}`,
		"a long filter":    `{"from":"employees","where":{"` + strings.Repeat("employees.", 20_000) + `name":"x"}}`,
	} {
		if _, err := either(env, query); err == nil || core.AsError(err).Code != core.TooLarge {
			t.Errorf("%s: %.200v", name, err)
		}
	}
}

func TestTextThatNoReaderTakes(t *testing.T) {
	env := shop(t, 0)
	for _, query := range []string{"SELECT 1\x00; DELETE FROM orders", "SELECT '\xff'", `{"from":"orders","where":{"note":"\u0000"}}`, "", " -- nothing"} {
		if _, err := either(env, query); err == nil || core.AsError(err).Code != core.Syntax {
			t.Errorf("%q: %v", query, err)
		}
	}
	if _, err := either(env, "\ufeffSELECT 1\r\nFROM orders\r\n"); err != nil {
		t.Error(err)
	}
}
