package compile_test

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weir/weir/internal/compile"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/isolation"
)

func readLines(t testing.TB, name string) []string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(strings.Split(string(data), "\n"), func(line string) bool { return line == "" || strings.HasPrefix(line, "--") })
}

var endsInOrder = regexp.MustCompile(`ORDER BY (?:[^()]|\([^()]*\))*$`)

func encode(rows [][]any, ordered bool) string {
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = string(core.AppendRow(nil, row))
	}
	if !ordered {
		slices.Sort(lines)
	}
	return strings.Join(lines, "\n")
}

func TestSQLMeansWhatItMeansOnPostgres(t *testing.T) {
	pair := isolation.OnPostgres(t)
	conn, err := pgconn.Connect(t.Context(), pair.OracleURL)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(t.Context()) }()
	for _, line := range readLines(t, "language.sql") {
		sql, fails := strings.CutPrefix(line, "fails ")
		want, wantErr := pair.Oracle(sql)
		if (wantErr != nil) != fails {
			t.Errorf("%s\nPostgreSQL: %v", sql, errors.Unwrap(wantErr))
			continue
		}
		q, err := compile.SQL(pair.Env, sql)
		if err != nil {
			t.Errorf("%s\nrefused: %v", sql, err)
			continue
		}
		got, err := pair.Run(q)
		if ordered := endsInOrder.MatchString(sql); (err != nil) != fails || encode(got, ordered) != encode(want, ordered) {
			t.Errorf("%s\n%s\nerror: %v\ngot:\n%.600s\nwant:\n%.600s", sql, q.SQL, errors.Unwrap(err), encode(got, ordered), encode(want, ordered))
		}
		described, err := conn.Prepare(t.Context(), "", sql, nil)
		if err != nil {
			t.Fatal(err)
		}
		for i, field := range described.Fields {
			if c := q.Columns[i]; c.Name != field.Name || publicTypes[field.DataTypeOID] != "" && publicTypes[field.DataTypeOID] != c.Type {
				t.Errorf("%s\ncolumn %d is %v, want %q of type %d", sql, i+1, c, field.Name, field.DataTypeOID)
			}
		}
	}
}

var publicTypes = map[uint32]string{
	16: "boolean", 17: "bytes", 20: "integer", 21: "integer", 23: "integer", 25: "text", 114: "json", 700: "float", 701: "float",
	1007: "integer[]", 1009: "text[]", 1042: "text", 1043: "text", 1082: "date", 1083: "time", 1114: "timestamp", 1184: "timestamptz",
	1186: "interval", 1700: "decimal", 2950: "uuid", 3802: "json",
}

func TestJSONQueriesGiveTheRowsOfTheirSQL(t *testing.T) {
	pair := isolation.OnPostgres(t)
	for lines := readLines(t, "json.txt"); len(lines) > 0; lines = lines[2:] {
		query, sql := lines[0], lines[1]
		want, err := pair.Oracle(sql)
		if err != nil {
			t.Errorf("%s\nPostgreSQL: %v", sql, errors.Unwrap(err))
			continue
		}
		q, err := compile.JSON(pair.Env, query)
		if err != nil {
			t.Errorf("%s\nrefused: %v", query, err)
			continue
		}
		got, err := pair.Run(q)
		if ordered := strings.Contains(query, "orderBy"); err != nil || q.Warnings != nil || encode(got, ordered) != encode(want, ordered) {
			t.Errorf("%s\n%s\nerror: %v %v\ngot:\n%.600s\nwant:\n%.600s", query, q.SQL, errors.Unwrap(err), q.Warnings, encode(got, ordered), encode(want, ordered))
		}
	}
}
