package duckdb

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/core"
)

func save(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func open(t *testing.T, location string) *Engine {
	t.Helper()
	e, err := Open(t.Context(), location)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	return e
}

// read gives a file's columns, rows and warnings, or the reason that it cannot be read.
func read(t *testing.T, location, content string) string {
	var warnings strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&warnings, nil)))
	file, _ := Split(location)
	dir := t.TempDir()
	save(t, filepath.Join(dir, file), content)
	e, err := Open(t.Context(), filepath.Join(dir, location))
	if err != nil {
		return "error: " + err.Error()
	}
	defer func() { _ = e.Close() }()
	cat, _ := e.Catalog(t.Context())
	var columns []string
	for _, c := range cat.Tables[0].Columns {
		columns = append(columns, c.Name+":"+c.Type.Public())
	}
	rows, err := run(t.Context(), e, statement("FROM t"))
	if err != nil {
		t.Fatal(errors.Unwrap(err))
	}
	return fmt.Sprint(columns, rows, " ", warnings.String())
}

func TestOneTableAsPeopleSaveIt(t *testing.T) {
	const want = `[id:integer name:text amount:decimal day:date zip:text][1,"Zoë; Jr","1250.50","2024-01-31","007"][2,null,"-3.00","2024-02-01","10115"] `
	for location, content := range map[string]string{
		"t.csv":                       "id,name,amount,day,zip\n1,Zoë; Jr,1250.50,2024-01-31,007\n2,,-3,2024-02-01,10115",
		"t.CSV":                       "\ufeffid;name;amount;day;zip;\r\n1;\"Zoë; Jr\";1.250,50;31.01.2024;007;\r\n;;;;;\r\n2;;-3;01.02.2024;10115;\r\n\r\n",
		"t.txt":                       "Sales,,,,\nExported,2024-03-01,,,\n,,,,\nid , name,amount,day,zip\r\n  \n1, Zoe\u0308; Jr ,\"1,250.50\",1/31/2024,007\r2,\"\",−3,2/1/2024,10115\n",
		"t.tsv":                       "sep=\t\nid\tname\tamount\tday\tzip\n1\tZoë; Jr\t1.25050e3\t31 Jan 2024\t007\n2\t\t-3\tFeb 1, 2024\t10115\n",
		"t.csv?encoding=windows-1252": "id|name|amount|day|zip\n1|Zo\xeb; Jr|1\xa0250,50|2024/01/31|007\n2||-3|2024/2/1|10115\n",
		"t.csv?footer=1":              "id,name,amount,day,zip\n1,Zoë; Jr,1250.50,2024-01-31,007\n2,,-3,2024-02-01,10115\nTotal,,1247.50,,\n,,,,\n",
		"t.jsonl":                     `{"id":1,"name":"Zoë; Jr","amount":1250.50,"day":"2024-01-31","zip":"007"}` + "\r\n\n" + `{"zip":"10115","id":2,"amount":-3,"day":"2024-02-01"}`,
		"t.json":                      `[{"id":1,"name":"Zoë; Jr","amount":1250.50,"day":"2024-01-31","zip":"007"}, {"id":2,"name":null,"amount":-3,"day":"2024-02-01","zip":"10115"}]`,
	} {
		if got := read(t, location, content); !strings.HasPrefix(got, want) || (got != want) != (location == "t.txt") {
			t.Errorf("%s\n got %s\nwant %s", location, got, want)
		}
	}
}

func TestWhatAFileLeavesOpen(t *testing.T) {
	long := "a,b\n" + strings.Repeat("1,1\n", 30000)
	for _, c := range [][3]string{
		{"t.csv", "d\n01/02/2024\n", `row 1 has "01/02/2024", which may have the day or the month first; add ?dates=dmy or ?dates=mdy`},
		{"t.csv?t.dates=dmy", "d\n01/02/2024 1:05 PM\n", `["2024-02-01T13:05:00"]`},
		{"t.csv", "d,e\n01/02/2024,1/13/2024\n", `["2024-01-02","2024-01-13"]`},
		{"t.csv", "a;b\n1.234;x\n", "may be decimals or thousands; add ?decimal=point or ?decimal=comma"},
		{"t.csv", "a,b\n\"1,234\",x\n", "may be decimals or thousands"},
		{"t.csv", "a,b\n1.234,x\n", `["1.234","x"]`},
		{"t.csv", "a;b\n1.234;0,5\n", `[1234,"0.5"]`},
		{"t.csv", "1,x\n2,y\n", "line 1 may be names or data"},
		{"t.csv?header=false", "1,x\n2,y\n", `[column1:integer column2:text][1,"x"][2,"y"]`},
		{"t.csv", ",2023,2024\nx,1,2\n", `[column1:text 2023:integer 2024:integer]["x",1,2]`},
		{"t.csv", "a,b\nx,1\nTotal,1\n", "may be a total"},
		{"t.csv", "Title\na,b\n1,2\n3,4\n5,6,7\n", "line 5 has more than 2 cells"},
		{"t.csv", "a,b\n1,\"x\n2,y\n", "a row near number 1 has a quote that is not closed"},
		{"t.csv", "a,b\n1,\"x\n2,\"y\"\n3,z\n", "has a quote that is not closed"},
		{"t.csv", "a,b\n1,\"x\" y\n2,z\n", "has a quote that is not closed"},
		{"t.csv", "a,b\n\"1,x\n2,z\n", "has a quote that is not closed"},
		{"t.csv", "a,b\n#1,\"x\"\n", `["#1","x"]`},
		{"t.csv", "a\ncaf\xe9\n", "line 2 is not UTF-8"},
		{"t.csv", "\xff\xfea\x00\n\x00\xe9\x00", `[a:text]["é"]`},
		{"t.csv", "", "the file is empty"},
		{"t.csv", "a,A\n", "[a:text A_2:text] "},
		{"t.csv", "a,b\n1,NA\nn/a,DE\n", `[1,"NA"][null,"DE"]`},
		{"t.csv", "a\n1\n2\n#DIV/0!\n", `column \"a\" is read as text: row 3 has`},
		{"t.jsonl", `{"a":1.5} {"a":"2.5"}`, "it has numbers in quotes"},
		{"t.csv", "a,b\n\"\",\"\"\n1,\u00a0\n", `b:text][1,null] `},
		{"t.csv", "a\n2024-02-30\n", `[a:text]`},
		{"t.csv?text=v", "v,n\n3.10,12345678901234567890\n", `[v:text n:decimal]["3.10","12345678901234567890"]`},
		{"t.csv", "a,b,c\nTRUE,NaN,2024-01-01T00:00:00Z\n", `[true,"NaN","2024-01-01T01:00:00+01:00"]`},
		{"t.csv", "a,b\n\"x\n\"\"y\",5\" disk\nshort\n", `["x\n\"y","5\" disk"]["short",null]`},
		{"t.csv", long + "1.5,007\n", `["1.0","1"]["1.5","007"]`},
		{"t.csv?date=dmy", "a\n1\n", `there is no setting "date"`},
		{"t.xlsx", "PK", "save a workbook as CSV"},
		{"t.jsonl", `{"n":0.10000000000000000001,"o":{"x":1.10},"s":" "} {} {"s":"","k":[1]}`, `["0.10000000000000000001",{"x":1.10}," ",null][null,null,null,null][null,null,"",[1]]`},
		{"t.jsonl", "{\"a\":1}\n{\"a\":2,}\n", "record 2 is not valid JSON"},
		{"t.jsonl", "{\"a\":1}\n{\"a\":2", "record 2 is not valid JSON"},
	} {
		if got := read(t, c[0], c[1]); !strings.Contains(got, c[2]) {
			t.Errorf("%s %.60q\n got %.400s\nwant %s", c[0], c[1], got, c[2])
		}
	}
}

func TestAFolderIsAllThatCanBeRead(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "it's [a]=1")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	outside := save(t, filepath.Join(dir, "..", "outside.csv"), "a\n1\n")
	parquet, database := filepath.Join(dir, "p*.parquet"), filepath.Join(dir, "..", "shop.db")
	_ = memory(t, fmt.Sprintf("COPY (SELECT 1.50 AS n) TO %s; COPY (SELECT 2 AS n) TO %s; ATTACH %s AS d; CREATE TABLE d.t AS SELECT 7 AS n; CREATE VIEW d.v AS FROM %s",
		quote(parquet), quote(filepath.Join(dir, "pp.parquet")), quote(database), quote(outside))).Close()
	save(t, filepath.Join(dir, "a.csv"), "n\n1\n")
	save(t, filepath.Join(dir, "a.jsonl"), `{"n":2}`)
	save(t, filepath.Join(dir, "broken.csv"), "")
	if err := os.Symlink(outside, filepath.Join(dir, "link.csv")); err != nil {
		t.Fatal(err)
	}
	refuses := func(e *Engine, sql string, code core.Code) {
		t.Helper()
		_, err := run(t.Context(), e, statement(sql))
		expectCode(t, err, code)
	}
	e := open(t, dir)
	expect(t, e, `FROM a_csv, a_jsonl, "p*"`, `[1,2,"1.50"]`)
	refuses(e, "FROM link", core.Unsupported)
	refuses(e, "FROM read_csv("+quote(outside)+")", core.Forbidden)
	refuses(e, "COPY (SELECT 1) TO "+quote(parquet), core.NotReadOnly)

	e = open(t, database)
	expect(t, e, "FROM t", "[7]")
	refuses(e, "FROM v", core.Forbidden)
	refuses(e, "DELETE FROM t", core.NotReadOnly)
}

func TestAChangedFileIsReadAgain(t *testing.T) {
	path := save(t, filepath.Join(t.TempDir(), "t.csv"), "n\n1\n")
	e := open(t, path)
	save(t, path, "n\n1\n2\n")
	expect(t, e, "FROM t", "[1][2]")
	save(t, path, "n\n1.500\n")
	if _, err := run(t.Context(), e, statement("FROM t")); !errors.Is(err, engine.ErrSchemaChanged) {
		t.Error(err)
	}
	if _, err := e.Catalog(t.Context()); err != nil {
		t.Error(err)
	}
	expect(t, e, "FROM t", `["1.500"]`)
}

func BenchmarkOpenCSV(b *testing.B) {
	path := filepath.Join(b.TempDir(), "t.csv")
	_ = memory(b, `COPY (SELECT i, 'customer ' || hash(i) % 100000, (hash(i) % 100000 / 100)::DECIMAL(9, 2), TIMESTAMP '2024-01-01' + to_seconds(i),
		lpad((i % 99999)::TEXT, 5, '0'), md5(i::TEXT) FROM range(1000000) r(i)) TO `+quote(path)).Close()
	info, _ := os.Stat(path)
	b.SetBytes(info.Size())
	for b.Loop() {
		e, err := Open(b.Context(), path)
		if err != nil {
			b.Fatal(err)
		}
		_ = e.Close()
	}
}
