package postgres

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/testenv"
)

func load(t testing.TB, url string) *catalog.Catalog {
	t.Helper()
	c, err := open(t, url).Catalog(t.Context())
	if err != nil {
		t.Fatal(err, errors.Unwrap(err))
	}
	return c
}

func outline(c *catalog.Catalog) string {
	var b strings.Builder
	when := func(on bool, parts ...any) {
		if on {
			b.WriteString(" " + fmt.Sprint(parts...))
		}
	}
	for _, t := range c.Tables {
		fmt.Fprintf(&b, "\n%s.%s", t.Schema, t.Name)
		when(t.Kind != catalog.BaseTable, t.Kind)
		when(t.Comment != "", "-- ", t.Comment)
		when(t.PrimaryKey != nil, "key", t.PrimaryKey)
		when(t.Unique != nil, "unique", t.Unique)
		for _, fk := range t.ForeignKeys {
			when(true, fk.Columns, "->", fk.Table, fk.References, fk.OnDelete)
		}
		for _, s := range t.Sources {
			when(true, "<", s.Name)
		}
		for _, c := range t.Columns {
			fmt.Fprintf(&b, "\n  %s %s", c.Name, c.Type)
			if def := c.Type.Def; def != nil {
				when(true, c.Type.Kind, "=", def.SQL, def.Labels)
			}
			when(c.Domain != "", "domain:", c.Domain)
			when(c.Precision > 0, c.Precision, ",", c.Scale)
			when(c.Loose, "loose")
			when(c.Computed, "computed")
			when(c.Generated, "generated")
			when(c.Comment != "", "-- ", c.Comment)
		}
	}
	return b.String()
}

func TestCatalog(t *testing.T) {
	url := testenv.Postgres(t, `
CREATE EXTENSION citext; CREATE SCHEMA sales; CREATE SCHEMA closed;
CREATE TYPE sales."Mood" AS ENUM ('ok', 'bad'); ALTER TYPE sales."Mood" ADD VALUE 'good' BEFORE 'ok';
CREATE DOMAIN amount AS numeric(12,2); CREATE DOMAIN price AS amount;
CREATE COLLATION nocase (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE kinds (m sales."Mood", ms sales."Mood"[], p price, ps price[], e citext, c char(2), n text COLLATE nocase, i inet,
  g int GENERATED ALWAYS AS (1) STORED);
CREATE UNIQUE INDEX ON kinds (n COLLATE "C");
CREATE TABLE a (id int PRIMARY KEY, gone int, u int, d int UNIQUE DEFERRABLE, secret text UNIQUE, UNIQUE (u) INCLUDE (d));
ALTER TABLE a DROP gone; CREATE UNIQUE INDEX ON a (d) WHERE d > 0; CREATE UNIQUE INDEX ON a (id); CREATE UNIQUE INDEX ON a (abs(d));
CREATE TABLE sales.a (id int PRIMARY KEY, a_id int REFERENCES public.a ON DELETE CASCADE) PARTITION BY HASH (id);
CREATE TABLE sales.a0 PARTITION OF sales.a FOR VALUES WITH (MODULUS 1, REMAINDER 0);
CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child (FOREIGN KEY (id) REFERENCES parent) INHERITS (parent);
CREATE TABLE closed.t (x int);
CREATE VIEW closed.v AS SELECT id, 1 / u AS ratio FROM a;
CREATE VIEW v AS WITH w AS (SELECT * FROM closed.v) SELECT w.id AS "} :resorigtbl 1 {", ratio, p.a_id, (SELECT x FROM closed.t) FROM w JOIN sales.a0 p USING (id);
CREATE VIEW unioned AS SELECT id FROM a UNION ALL SELECT 1 / u FROM a;
CREATE VIEW wrapped AS SELECT id FROM (SELECT id FROM a UNION ALL SELECT 1 / u FROM a) x;
CREATE MATERIALIZED VIEW m AS SELECT 1 / u AS ratio FROM a;
COMMENT ON VIEW v IS 'A view'; COMMENT ON COLUMN m.ratio IS 'A column';
SELECT current_database() AS db \gset
CREATE ROLE :db LOGIN; ALTER ROLE :db SET TimeZone = 'asia/tokyo'; ALTER ROLE :db SET search_path = sales, public;
GRANT USAGE ON SCHEMA sales TO :db; GRANT SELECT ON ALL TABLES IN SCHEMA public, sales, closed TO :db; REVOKE CREATE ON SCHEMA public FROM PUBLIC;
REVOKE SELECT ON a FROM :db; GRANT SELECT (id, u, d) ON a TO :db; CREATE TABLE denied (x int)`)
	user := testenv.Psql(t, url, "SELECT current_database()")
	limited := strings.Replace(url, "postgres@", user+"@", 1)
	c := load(t, limited)
	if got, want := outline(c), `
public.a key[id] unique[[u]]
  id integer
  u integer
  d integer
public.child
  id integer
public.kinds
  m Mood enum="sales"."Mood"[good ok bad]
  ms Mood[] enum="sales"."Mood"[good ok bad]
  p numeric domain:price 12,2
  ps numeric[] 12,2
  e citext text="public"."citext"[] loose
  c char loose
  n text loose
  i inet other="pg_catalog"."inet"[]
  g integer generated
public.m materialized view <a
  ratio integer -- A column
public.parent
  id integer
public.unioned view <a
  id integer computed
public.v view -- A view <a <a
  } :resorigtbl 1 { integer
  ratio integer computed
  a_id integer
  x integer computed
public.wrapped view <a
  id integer computed
sales.a key[id] [a_id]->a[id]cascade
  id integer
  a_id integer`; got != want {
		t.Errorf("got%s\nwant%s", got, want)
	}
	if got := fmt.Sprint(c.SearchPath, c.Timezone); got != "[sales public]Asia/Tokyo" {
		t.Error(got)
	}

	privileges := func(url, want string) {
		t.Helper()
		if got, err := open(t, url).Privileges(t.Context()); err != nil || strings.Join(got, "; ") != want {
			t.Errorf("got %q, %v, want %q", got, errors.Unwrap(err), want)
		}
	}
	privileges(url, "it is a superuser")
	privileges(limited, "")
	testenv.Psql(t, url, fmt.Sprintf("GRANT UPDATE (u) ON a TO %s; GRANT DELETE ON kinds TO %[1]s; GRANT CREATE ON SCHEMA sales TO %[1]s", user))
	privileges(limited, "it can create tables in sales; it can change rows in public.a and 1 more")
}

func BenchmarkCatalogOf10000Tables(b *testing.B) {
	url := testenv.Postgres(b, `SELECT format('CREATE TABLE t%s (id int PRIMARY KEY, parent_id int REFERENCES t%s, a varchar(9), b date,
		c numeric(9,2), d bool, e int8, f timestamptz, g uuid, h float8)', i, i / 2) FROM generate_series(0, 9999) i \gexec`)
	for b.Loop() {
		if n := len(load(b, url).Tables); n != 10000 {
			b.Fatal(n)
		}
	}
}

func TestAVirtualColumnIsComputed(t *testing.T) {
	url, kind, mark := testenv.Postgres(t), "STORED", ""
	if testenv.Psql(t, url, "SHOW server_version_num") >= "180000" {
		kind, mark = "VIRTUAL", " computed"
	}
	testenv.Psql(t, url, "CREATE TABLE t (n int, r int GENERATED ALWAYS AS (1 / n) "+kind+"); CREATE VIEW v AS SELECT n, r FROM t GROUP BY n, r")
	want := fmt.Sprintf("\npublic.t\n  n integer\n  r integer%s generated\npublic.v view <t\n  n integer\n  r integer%[1]s", mark)
	if got := outline(load(t, url)); got != want {
		t.Errorf("got%s\nwant%s", got, want)
	}
}
