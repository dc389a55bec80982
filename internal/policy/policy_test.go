package policy_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/postgres"
	"github.com/weir/weir/internal/compile"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/isolation"
	"github.com/weir/weir/internal/policy"
	"github.com/weir/weir/internal/testenv"
)

func TestWithoutGuardsTheGeneratedQueriesLeak(t *testing.T) {
	policy.RemoveGuards(t)
	pair, failed, told := isolation.OnPostgres(t), 0, 0
	const queries = 500
	for seed := range uint64(queries) {
		for _, fault := range pair.Generate(seed+1, 1).Faults {
			failed++
			told += strings.Count(fault, `invalid input syntax for type integer: "leak`)
		}
	}
	if told == 0 {
		t.Fatal("no forbidden row's text came out, so the generated test proves nothing")
	}
	t.Logf("%d of %d queries failed on a forbidden row, %d of them with its text", failed, queries, told)
}

const schema = `
CREATE EXTENSION citext;
CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE docs (id int PRIMARY KEY, team int, owner citext, code char(6), label text COLLATE any_case, open boolean, "SSN" text);
INSERT INTO docs VALUES (1, 3, 'acme', 'acme', 'acme', false, 's'), (2, 4, 'ACME', 'ACME', 'ACME', false, 's'), (3, 5, 'other', 'other', 'other', true, 's');
CREATE TABLE plans (id int PRIMARY KEY, ssn text);
INSERT INTO plans VALUES (1, 's');
CREATE VIEW all_docs AS TABLE docs;
CREATE SCHEMA sales;
CREATE TABLE sales.docs (id int, team int);
INSERT INTO sales.docs VALUES (8, 3), (9, 4);`

type database struct {
	*policy.Database
	engine engine.Engine
	t      *testing.T
}

func open(t *testing.T) database {
	e, err := postgres.Open(testenv.Postgres(t, schema), "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	cat, err := e.Catalog(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	db, err := policy.NewDatabase("main", false, cat, policy.Meaning{})
	if err != nil {
		t.Fatal(err)
	}
	return database{db, e, t}
}

// outcome is a query's rows, or its error's code.
func (d database) outcome(role policy.Role, attr any, sql string) string {
	view, err := d.View(role)
	if err != nil {
		d.t.Fatal(err)
	}
	caller := core.Caller{ID: "acme", Attrs: map[string]any{"x": attr}}
	q, err := compile.SQL(compile.Env{View: view, Caller: caller, Dialect: d.engine.Dialect()}, sql)
	if err != nil {
		return string(core.AsError(err).Code)
	}
	var rows [][]any
	st := &engine.Statement{SQL: q.SQL, Params: q.Params, Types: q.Types, Timezone: "UTC"}
	if err := d.engine.Query(d.t.Context(), st, func(row []any) error { rows = append(rows, row); return nil }); err != nil {
		d.t.Fatal(errors.Unwrap(err), q.SQL)
	}
	return fmt.Sprint(rows)
}

func TestAttributesAreComparedExactly(t *testing.T) {
	d := open(t)
	for _, c := range []struct {
		rule string
		attr any
		want string
	}{
		{"team = caller.x", 3, "[[1]]"},
		{"team = caller.x", "3", "[[1]]"},
		{"team = caller.x", 3.0, "[[1]]"},
		{"team = caller.x", json.Number("3"), "[[1]]"},
		{"team = caller.x", nil, "forbidden"},
		{"team = caller.x", "", "forbidden"},
		{"team = caller.x", "03", "forbidden"},
		{"team = caller.x", "3 OR true", "forbidden"},
		{"team = caller.x", 3.5, "forbidden"},
		{"team = caller.x", true, "forbidden"},
		{"team = caller.x", []int{3}, "forbidden"},
		{"team = caller.x", map[string]any{}, "forbidden"},
		{"team = caller.x", int64(1<<32 + 3), "forbidden"},
		{"team = caller.y OR true", 3, "forbidden"},
		{"team = ANY (caller.x)", []any{3, "5"}, "[[1] [3]]"},
		{"team = ANY (caller.x)", "{3,4}", "forbidden"},
		{"team IN (caller.x)", []int{}, "[]"},
		{"team IN (caller.x)", []any{3, nil}, "forbidden"},
		{"team = caller.x OR open", 3, "[[1] [3]]"},
		{"caller.x OR open", false, "[[3]]"},
		{"caller.x OR open", 1, "forbidden"},
		{"'admin' = ANY (caller.x)", []string{"admin"}, "[[1] [2] [3]]"},
		{"owner = caller.x", "acme", "[[1]]"},
		{"owner = caller.id", nil, "[[1]]"},
		{"owner <> caller.x", "acme", "[[2] [3]]"},
		{"owner IN (caller.x)", []string{"ACME", "Other"}, "[[2]]"},
		{"caller.x IN (SELECT d.owner FROM docs d WHERE d.id = docs.id)", "ACME", "[[2]]"},
		{"label = caller.x", "ACME", "[[2]]"},
		{"code = caller.x", "acme", "[[1]]"},
		{"code = caller.x", "acme ", "[]"},
		{"owner = caller.x", "acme\x00", "forbidden"},
	} {
		if got := d.outcome(policy.Role{"docs": {Read: c.rule}}, c.attr, "SELECT id FROM docs ORDER BY id"); got != c.want {
			t.Errorf("%s with %#v gives %s, want %s", c.rule, c.attr, got, c.want)
		}
	}
}

func TestEntries(t *testing.T) {
	d := open(t)
	byTeam := policy.Access{Read: "team = caller.x"}
	for _, c := range []struct {
		role      policy.Role
		sql, want string
	}{
		{policy.Role{"docs": {Read: "team = 3 OR team = 4"}}, "SELECT id FROM docs WHERE id = 2", "[[2]]"},
		{policy.Role{"docs": byTeam}, "SELECT id FROM sales.docs", "unknown_table"},
		{policy.Role{"docs": byTeam, "main/sales.docs": {Read: "team = 4"}}, "SELECT a.id, b.id FROM docs a, sales.docs b", "[[1 9]]"},
		{policy.Role{"docs": byTeam}, "WITH docs AS (SELECT 3 AS team) SELECT id FROM public.docs", "[[1]]"},
		{policy.Role{"docs": byTeam}, "SELECT caller.x FROM docs", "unknown_table"},
		{policy.Role{"docs": {Read: "id IN (SELECT id FROM plans)"}}, "WITH plans AS (SELECT 2 AS id) SELECT docs.id FROM docs, plans", "[[1]]"},
		{policy.Role{"docs": {Hide: []string{"team"}}, "*": {Read: "true"}}, "SELECT id FROM public.docs", "unknown_table"},
		{policy.Role{"docs": {Read: "false"}}, "SELECT id FROM docs", "unknown_table"},
		{policy.Role{"docs": {Read: "team = caller.x", Show: []string{"id", "team"}, Hide: []string{"team"}}}, "SELECT * FROM docs", "[[1]]"},
		{policy.Role{"docs": {Read: "true", Show: []string{}}}, "SELECT count(*) FROM docs", "unknown_table"},
		{policy.Role{"docs": {Read: "true", Mask: map[string]string{"id": "0"}}}, "SELECT team FROM docs GROUP BY id", "grouping"},
		{policy.Role{"docs": {Read: "id = 1", Mask: map[string]string{"team": "null", "ssn": "length(\"SSN\")"}}}, "SELECT team + 1, ssn + 1 FROM docs", "[[<nil> 2]]"},
		{policy.Role{"*": byTeam}, "SELECT id FROM sales.docs", "[[8]]"},
		{policy.Role{"*": byTeam}, "SELECT id FROM plans", "unknown_table"},
		{policy.Role{"*": {Read: "true"}}, "SELECT id FROM all_docs", "unknown_table"},
		{policy.Role{"*": {Read: "true", Hide: []string{"ssn"}}}, `SELECT "SSN" FROM docs`, "unknown_column"},
		{policy.Role{"*": {Read: "true", Mask: map[string]string{"ssn": "'x'"}}}, "SELECT d.ssn, p.ssn FROM docs d JOIN plans p USING (id)", "[[x x]]"},
	} {
		if got := d.outcome(c.role, 3, c.sql); got != c.want {
			t.Errorf("%v: %s gives %s, want %s", c.role, c.sql, got, c.want)
		}
	}
}

func TestMistakesInARoleHaveAPath(t *testing.T) {
	d := open(t)
	for want, role := range map[string]policy.Role{
		"doc: unknown_table":           {"doc": {Read: "true"}},
		"other/docs: there is no data": {"other/docs": {Read: "true"}},
		"public.docs: \"docs\" names":  {"docs": {Read: "true"}, "public.docs": {}},
		"docs.read: unknown_column":    {"docs": {Read: "tenant = caller.x"}},
		"docs.read: type_mismatch":     {"docs": {Read: "team"}},
		"docs.read: syntax":            {"docs": {Read: "true ORDER BY 1"}},
		"docs.read: not_read_only":     {"docs": {Read: "true; SELECT 1"}},
		"docs.update: grouping":        {"docs": {Read: "true", Update: "count(*) > 1"}},
		"docs.hide: docs has no":       {"docs": {Read: "true", Hide: []string{"snn"}}},
		"docs.mask.team: unknown_func": {"docs": {Read: "true", Mask: map[string]string{"team": "hash(team)"}}},
		"*.read: syntax":               {"*": {Read: "team ="}},
	} {
		if _, err := d.View(role); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
