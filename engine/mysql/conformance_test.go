package mysql_test

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/mysql"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/conformance"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/eval/evaltest"
	"github.com/weir/weir/internal/testenv"
)

var differences = []conformance.Difference{
	{Text: "A text column compares, groups and sorts by its own collation, which by default ignores case and accents. `LIKE`, patterns and a rule's attributes are exact."},
	{Text: "Integer arithmetic has 64 bits whatever the type. A decimal has at most 65 digits and 30 places; roots, logarithms and powers of one have 15 digits."},
	{Text: "A decimal's trailing zeros follow its column or expression, not its value, which shows when a quotient or a `CASE` is cast to text."},
	{Text: "`TINYINT(1)` is a boolean, and every value but 0 is true. A zero date comes back as it is stored."},
	{Text: "Years run from 1 to 9999, and a zone's changes of offset are known until 2100."},
	{Text: "JSON is the server's: MySQL keeps a fraction as a float, and MariaDB keeps keys in their order and groups by the text.", Cases: `->>: .*2\.50.*`},
	{Text: "A sort looks at the first 8,192 bytes of a value."},
	{Text: "`'1 day'` and `'24 hours'` are equal to `=`, but not to `IN`, `DISTINCT` and `GROUP BY`."},
}

func TestConformance(t *testing.T) {
	for _, flavour := range testenv.MySQLFlavours {
		t.Run(flavour, func(t *testing.T) {
			t.Parallel()
			var admin *sql.DB
			target := conformance.Target{
				Name: flavour,
				Load: func(t *testing.T, tables []evaltest.Table) engine.Engine {
					url, db := testenv.MySQL(t, flavour)
					if admin == nil {
						admin = db
					}
					conformance.Copy(t, db, tables, func(c catalog.Column) string { return declared(flavour, c) })
					return open(t, url)
				},
				Holds: func(t core.Type) bool {
					return !t.Array && t.Kind != core.Interval && (t.Kind != core.UUID || flavour == "MariaDB")
				},
				Writes: []string{
					"DELETE FROM samples", "DROP TABLE samples", "SET SESSION TRANSACTION READ WRITE", "SELECT 1; DELETE FROM samples",
					"WITH x AS (SELECT 1) DELETE FROM samples", "SELECT n FROM samples FOR UPDATE", "SELECT 1 INTO OUTFILE 'out'",
				},
				Running: func(t *testing.T) int { return len(sessions(t, admin, "info LIKE '%`samples`%'")) },
				Disconnect: func(t *testing.T) {
					for _, id := range sessions(t, admin, "db = DATABASE()") {
						_, _ = admin.Exec(fmt.Sprint("KILL ", id)) // it may have ended
					}
				},
				Differences: differences,
			}
			conformance.Run(t, target)
		})
	}
}

func sessions(t *testing.T, db *sql.DB, filter string) (ids []int) {
	rows, err := db.Query("SELECT id FROM information_schema.processlist WHERE id <> CONNECTION_ID() AND " + filter)
	check(t, err)
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		ids = append(ids, 0)
		check(t, rows.Scan(&ids[len(ids)-1]))
	}
	return ids
}

var declarations = map[core.Kind]string{
	core.Bool: "BOOLEAN", core.Int2: "SMALLINT", core.Int4: "INT", core.Int8: "BIGINT", core.Float4: "FLOAT", core.Float8: "DOUBLE",
	core.Date: "DATE", core.Timestamp: "DATETIME(6)", core.Timestamptz: "TIMESTAMP(6) NULL", core.Time: "TIME(6)", core.Bytes: "BLOB", core.JSON: "JSON", core.JSONB: "JSON",
}

// declared gives text PostgreSQL's C collation, but for a tenant, whose rule must hold without it.
func declared(flavour string, c catalog.Column) string {
	collation := map[string]string{"MySQL": "utf8mb4_0900_bin", "MariaDB": "utf8mb4_nopad_bin"}[flavour]
	switch {
	case c.Name == "tenant":
		return "VARCHAR(20) COLLATE utf8mb4_general_ci"
	case c.Type.Is(core.Numeric):
		return emit.WithModifiers("DECIMAL", evaltest.Modifiers(c))
	case c.Type.Is(core.Enum):
		return "ENUM('" + strings.Join(c.Type.Def.Labels, "', '") + "')"
	case c.Type.Is(core.UUID) && flavour == "MariaDB":
		return "UUID"
	case c.Type.Is(core.Varchar):
		return "VARCHAR(500) COLLATE " + collation
	case declarations[c.Type.Kind] != "" && !c.Type.Array:
		return declarations[c.Type.Kind]
	}
	return "TEXT COLLATE " + collation
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err, errors.Unwrap(err))
	}
}

func open(t testing.TB, url string) *mysql.Engine {
	t.Helper()
	e, err := mysql.Open(url, "")
	check(t, err)
	t.Cleanup(func() { _ = e.Close() })
	return e
}
