package core

import (
	"encoding/json"
	"math"
	"testing"
)

func TestCells(t *testing.T) {
	for _, c := range []struct {
		cell       any
		json, text string
	}{
		{nil, `null`, ``},
		{true, `true`, `true`},
		{int64(1 << 53), `9007199254740992`, `9007199254740992`},
		{int64(-1<<53 - 1), `"-9007199254740993"`, `-9007199254740993`},
		{0.1, `0.1`, `0.1`},
		{1e21, `1e+21`, `1e+21`},
		{WidenFloat(0.1), `0.1`, `0.1`},
		{math.NaN(), `"NaN"`, `NaN`},
		{math.Inf(-1), `"-Infinity"`, `-Infinity`},
		{"a\"\n<é\xff", "\"a\\\"\\n<é\ufffd\"", "a\"\n<é\xff"},
		{[]byte{0xff, 0}, `"/wA="`, `/wA=`},
		{json.RawMessage("{\"a\":\n 1.10, \"a\": 9007199254740993}"), `{"a":1.10,"a":9007199254740993}`, `{"a":1.10,"a":9007199254740993}`},
		{json.RawMessage(`{no`), `"{no"`, `"{no"`},
		{[]any{int64(1<<53 + 1), nil, []any{}}, `["9007199254740993",null,[]]`, `["9007199254740993",null,[]]`},
	} {
		if got := string(AppendCell([]byte("x"), c.cell)); got != "x"+c.json {
			t.Errorf("JSON of %v is %s, want %s", c.cell, got[1:], c.json)
		}
		if got := CellText(c.cell); got != c.text {
			t.Errorf("text of %v is %s, want %s", c.cell, got, c.text)
		}
	}
}

func TestResultJSON(t *testing.T) {
	for want, r := range map[string]Result{
		`{"columns":[],"rows":[],"truncated":false}`: {},
		`{"columns":[{"name":"a","type":"text"},{"name":"a","type":"decimal"}],"rows":[["x","1.50"],[null,"0"]],"truncated":true,"warnings":[{"code":"fan_out","message":"m"}]}`: {
			Columns: []Column{{"a", "text"}, {"a", "decimal"}}, Rows: [][]any{{"x", "1.50"}, {nil, "0"}},
			Truncated: true, Warnings: []Warning{*Errorf(FanOut, "m")},
		},
	} {
		if got, err := json.Marshal(&r); err != nil || string(got) != want {
			t.Errorf("got %s, %v\nwant %s", got, err, want)
		}
	}
}
