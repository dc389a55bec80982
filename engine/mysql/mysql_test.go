package mysql_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/mysql"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/testenv"
)

func eachFlavour(t *testing.T, test func(t *testing.T, flavour string)) {
	for _, flavour := range testenv.MySQLFlavours {
		t.Run(flavour, func(t *testing.T) { test(t, flavour) })
	}
}

// answers checks each query's column types and rows, or its error's code.
func answers(t *testing.T, url string, config weir.Config, caller weir.Caller, cases map[string]string) {
	t.Helper()
	config.Limits.Timeout = 5 * time.Minute
	g, err := weir.New(t.Context(), weir.Options{Engines: map[string]engine.Engine{"db": open(t, url)}, Config: config})
	check(t, err)
	for sql, want := range cases {
		var parts []string
		r, err := g.Query(t.Context(), caller, weir.Request{SQL: sql})
		if err != nil {
			r, parts = &weir.Result{}, []string{string(core.AsError(err).Code)}
		}
		for _, c := range r.Columns {
			parts = append(parts, c.Type)
		}
		for _, row := range r.Rows {
			parts = append(parts, string(core.AppendRow(nil, row)))
		}
		if got := strings.Join(parts, " "); got != want {
			t.Errorf("%s\n got %s (%v)\nwant %s", sql, got, errors.Unwrap(err), want)
		}
	}
}

func TestATenantMatchesOnlyItself(t *testing.T) {
	eachFlavour(t, func(t *testing.T, flavour string) {
		url, _ := testenv.MySQL(t, flavour, `CREATE TABLE t (id INT, tenant VARCHAR(9) CHARACTER SET latin1, n INT, KEY (tenant));
			INSERT INTO t VALUES (1, 'acme', 1), (2, 'ACME', 7), (3, 'acme ', 7), (4, '0', 2), (5, 'acmé', 7); CREATE VIEW v AS SELECT id, tenant, n FROM t`)
		rule := weir.Access{Read: "tenant = caller.tenant"}
		config := weir.Config{Roles: map[string]weir.Role{"r": {"t": rule, "v": rule}}}
		for tenant, want := range map[any]string{"acme": "integer [1]", 0: "integer [4]", "Acme": "integer"} {
			answers(t, url, config, weir.Caller{Role: "r", Attrs: map[string]any{"tenant": tenant}}, map[string]string{
				"SELECT id FROM t": want, "SELECT id FROM t WHERE 100 / (n - 7) < 0": want, "SELECT id FROM v WHERE 100 / (n - 7) < 0": want,
			})
		}
	})
}

func TestItsOwnTypes(t *testing.T) {
	eachFlavour(t, func(t *testing.T, flavour string) {
		url, _ := testenv.MySQL(t, flavour, `SET sql_mode = '';
			CREATE TABLE Odd (huge BIGINT UNSIGNED, one BIT(1), bits BIT(9), tiny TINYINT(1), y YEAR, tags SET('a', 'b'), z INT(4) ZEROFILL, zero DATETIME,
				doc JSON, size ENUM('s', 'it''s', 'm'), price DECIMAL(6,2), name VARCHAR(9), at TIMESTAMP NULL);
			INSERT INTO Odd VALUES (18446744073709551615, 1, 257, 2, 2024, 'a,b', 7, '0000-00-00', '{"a": "tea"}', 'it''s', 0.10, 'Éa', '2025-07-01 10:00')`)
		answers(t, url, weir.Config{Timezone: "Europe/Berlin"}, weir.Caller{}, map[string]string{
			"SELECT huge, one, bits, tiny, y, tags, z::text, zero FROM odd":                                                                         `integer boolean integer boolean integer text text timestamp ["18446744073709551615",true,257,true,2024,"a,b","7","0000-00-00T00:00:00"]`,
			"SELECT doc ->> 'a', size, size < 'm', z - 8, ~huge FROM odd":                                                                           `text text boolean integer integer ["tea","it's",true,-1,0]`,
			"SELECT price + 0.20, round(1 / 3.0, 12), 7 / 2 FROM odd":                                                                               `decimal decimal integer ["0.30","0.333333333333",3]`,
			"SELECT name LIKE 'é%', name ILIKE 'é%', name || 1 FROM odd":                                                                            `boolean boolean text [false,true,"Éa1"]`,
			"SELECT at, at::timestamp FROM odd WHERE at = '2025-07-01 12:00'":                                                                       `timestamptz timestamp ["2025-07-01T12:00:00+02:00","2025-07-01T12:00:00"]`,
			"SELECT count(*) FROM odd WHERE huge = 18446744073709551615":                                                                            `integer [1]`,
			"SELECT 1 / (z - 7) FROM odd":                                                                                                           `data_error`,
			"SELECT count(c) FROM (SELECT z FROM odd UNION ALL SELECT 8) o LEFT JOIN (SELECT '7' AS c EXCEPT SELECT name FROM odd) e ON c::int = z": `integer [1]`,

			"SELECT min(k + interval '1 day') FROM odd a LEFT JOIN (SELECT b.z + 1 AS z, timestamp '2025-01-12' AS k FROM odd b LEFT JOIN odd c USING (y)) e USING (z)": `timestamp [null]`,

			"SELECT EXISTS ((VALUES (1), (7)) INTERSECT SELECT z FROM odd), EXISTS (SELECT z FROM odd OFFSET 1)": `boolean boolean [true,false]`,

			"SELECT name::int FROM odd":                        `data_error`,
			"SELECT length(repeat(name, 1000000000)) FROM odd": `too_large`,
		})
	})
}

func TestAWarningDoesNotReachTheNextQuery(t *testing.T) {
	eachFlavour(t, func(t *testing.T, flavour string) {
		url, _ := testenv.MySQL(t, flavour)
		g, err := weir.New(t.Context(), weir.Options{Engines: map[string]engine.Engine{"db": open(t, url)}, Config: weir.Config{Limits: weir.Limits{Timeout: time.Minute}}})
		check(t, err)
		for _, divisor := range []string{"0", "2", "0", "2"} {
			if _, err := g.Query(t.Context(), weir.Caller{}, weir.Request{SQL: "SELECT 4 / " + divisor}); (err != nil) != (divisor == "0") {
				t.Errorf("4 / %s gave %v", divisor, err)
			}
		}
	})
}

func TestCatalogHoldsWhatTheCredentialCanRead(t *testing.T) {
	eachFlavour(t, func(t *testing.T, flavour string) {
		url, db := testenv.MySQL(t, flavour, `CREATE TABLE p (id INT AUTO_INCREMENT PRIMARY KEY, a INT, b INT, UNIQUE (a, b)) COMMENT 'Parents';
			CREATE TABLE c (id INT PRIMARY KEY, p INT, secret INT UNIQUE, twice INT AS (p * 2), FOREIGN KEY (p) REFERENCES p (id)); CREATE TABLE hidden (x INT)`)
		user := url[strings.LastIndex(url, "/")+1:]
		_, err := db.Exec(strings.ReplaceAll(`CREATE USER U@'127.0.0.1' IDENTIFIED BY 'a@b#c/d?'; GRANT SELECT, UPDATE ON p TO U@'127.0.0.1';
			GRANT SELECT (id, p, twice) ON c TO U@'127.0.0.1'`, "U@", user+"@"))
		check(t, err)
		e, err := mysql.Open(strings.Replace(url, "root", user, 1), "a@b#c/d?")
		check(t, err)
		defer func() { _ = e.Close() }()
		cat, err := e.Catalog(t.Context())
		check(t, err)
		c, p := cat.Tables[0], cat.Tables[1]
		if got := fmt.Sprint(len(cat.Tables), len(c.Columns), c.Columns[2].Computed, p.Comment, p.Keys(), p.Columns[0].HasDefault); got != "2 3 trueParents[[id] [a b]] true" {
			t.Error(got)
		}
		if ways, err := e.Privileges(t.Context()); err != nil || len(ways) != 1 || !strings.Contains(ways[0], "UPDATE") {
			t.Error(ways, err)
		}
		if cat, err = open(t, url).Catalog(t.Context()); err != nil || fmt.Sprint(cat.Tables[0].ForeignKeys) != "[{ [p] "+user+" p [id]  }]" {
			t.Error(cat.Tables[0].ForeignKeys, err)
		}
	})
}

func TestBadURLsSayWhyAndKeepThePassword(t *testing.T) {
	for _, url := range []string{"mysql://u:a@b#secret@127.0.0.1/d", "mysql://u:secret@127.0.0.1/d?multiStatements=true", "mysql://u:secret@127.0.0.1:x/d"} {
		if _, err := mysql.Open(url, ""); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", url, err)
		}
	}
}
