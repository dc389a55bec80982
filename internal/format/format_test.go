package format

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/weir/weir/internal/core"
)

var sample = &core.Result{
	Columns: []core.Column{{Name: "=name", Type: "text"}, {Name: "net_total", Type: "decimal"}},
	Rows: [][]any{
		{"東京", "-12.50"},
		{"\x1b[2Ja\nb\u009b\u202e", nil},
		{"", int64(-3)},
		{" =1+1", "-2+3"},
		{`a;@b "|<i>_`, -1e-7},
	},
}

func TestFormats(t *testing.T) {
	for name, want := range map[string]string{
		"table": `=name                    net_total
-----------------------  ---------
東京                        -12.50
\x1b[2Ja\nb\u009b\u202e       NULL
                                -3
 =1+1                         -2+3
a;@b "|<i>_                  -1e-7
`,
		"csv": "'=name,net_total\n東京,-12.50\n\"\x1b[2Ja\nb\u009b\u202e\",\n\"\",-3\n' =1+1,'-2+3\n\"a;@b \"\"|<i>_\",-1e-7\n",
		"markdown": `| =name | net_total |
| --- | ---: |
| 東京 | -12.50 |
| \\x1b\[2Ja\\nb\\u009b\\u202e | NULL |
|  | -3 |
|  =1+1 | -2+3 |
| a;@b "\|\<i\>\_ | -1e-7 |
`,
	} {
		var out strings.Builder
		if err := Write(name, &out, false, sample); err != nil || out.String() != want {
			t.Errorf("%s: %v\n%s", name, err, &out)
		}
	}
}

func TestATerminalGetsNoControlCharacter(t *testing.T) {
	for _, name := range Names {
		var out strings.Builder
		if err := Write(name, &out, true, sample); err != nil || strings.ContainsAny(out.String(), "\x1b\u009b\u202e") {
			t.Errorf("%s: %v %q", name, err, &out)
		}
	}
}

func TestAFailureLeavesNothingOrValidJSON(t *testing.T) {
	for _, rows := range []int{10, 100_000} {
		var out strings.Builder
		w, _ := New("json", &out, false)
		_ = w.Columns(sample.Columns)
		for range rows {
			_ = w.Row(sample.Rows[0])
		}
		reported := w.Fail([]byte(`{"error":{"code":"timeout"}}`))
		if reported != (rows > 10) || reported != json.Valid([]byte(out.String())) || reported != strings.Contains(out.String(), "timeout") {
			t.Errorf("%d rows: %v, %d bytes", rows, reported, out.Len())
		}
	}
}
