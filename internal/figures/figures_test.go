package figures

import (
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/internal/core"
)

var today = time.Date(2025, 6, 15, 0, 0, 0, 0, time.UTC)

func marked(answer string, evidence Evidence) string {
	var b strings.Builder
	at := 0
	for _, f := range Trace(answer, evidence) {
		form := "%s{%s}"
		if f.Basis == None {
			form = "%s<<%s>>"
		}
		fmt.Fprintf(&b, form, answer[at:f.Start], answer[f.Start:f.End])
		at = f.End
	}
	return b.String() + answer[at:]
}

func TestCases(t *testing.T) {
	data, err := os.ReadFile("testdata/cases.txt")
	if err != nil {
		t.Fatal(err)
	}
	var evidence Evidence
	var table *Table
	unmark := strings.NewReplacer("{", "", "}", "", "<<", "", ">>", "")
	for n, line := range strings.Split(string(data), "\n") {
		switch kind, rest, _ := strings.Cut(line, " "); {
		case kind == "", kind == "#":
		case kind == "=":
			evidence = Evidence{Tables: []Table{{Query: rest}}, Today: today}
			table = &evidence.Tables[0]
		case kind == "?":
			evidence.Given = append(evidence.Given, rest)
		case kind == "@":
			for field := range strings.FieldsSeq(rest) {
				name, kind, _ := strings.Cut(field, ":")
				table.Columns = append(table.Columns, core.Column{Name: name, Type: kind})
			}
		case kind == "|" && !strings.Contains(line, `\n`):
			var row []any
			for i, text := range strings.Split(rest, " | ") {
				switch table.Columns[i].Type {
				case "json", "float":
					row = append(row, json.RawMessage(text))
				default:
					row = append(row, text)
				}
			}
			table.Rows, table.Count = append(table.Rows, row), table.Count+1
		default:
			want := strings.ReplaceAll(line, `\n`, "\n")
			if got := marked(unmark.Replace(want), evidence); got != want {
				t.Errorf("line %d\n got %q\nwant %q", n+1, got, want)
			}
		}
	}
}

func one(kind string, cell any) Evidence {
	return Evidence{Today: today, Tables: []Table{{Columns: []core.Column{{Name: "v", Type: kind}}, Rows: [][]any{{cell}}, Count: 1}}}
}

func grouped(number, separator, mark string) string {
	whole, fraction, found := strings.Cut(number, ".")
	for at := len(whole) - 3; at > 0; at -= 3 {
		whole = whole[:at] + separator + whole[at:]
	}
	if found {
		whole += mark + fraction
	}
	return whole
}

// Each rounding of a value, in each style, is backed. The same with its last digit two off is not.
func TestRoundingsAndNearMisses(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		value := big.NewRat(100_000+random.Int64N(1<<(20+random.IntN(30))), 10_000)
		evidence := one("decimal", value.FloatString(4))
		style := [][2]string{{"", "."}, {",", "."}, {".", ","}, {"\u00a0", ","}, {"'", "."}}[random.IntN(5)]
		unit := []struct {
			suffix string
			power  int
		}{{"", 0}, {"", 0}, {"%", -2}, {"k", 3}, {" million", 6}}[random.IntN(5)]
		places := 1 + random.IntN(2)
		right := new(big.Rat).Quo(value, tenTo(unit.power))
		wrong := new(big.Rat).Add(right, new(big.Rat).Mul(big.NewRat(2, 1), tenTo(-places)))
		for figure, form := range map[*big.Rat]string{right: "It is {%s}.", wrong: "It is <<%s>>."} {
			text := grouped(figure.FloatString(places), style[0], style[1]) + unit.suffix
			if got := marked("It is "+text+".", evidence); got != fmt.Sprintf(form, text) {
				t.Fatalf("for %s: %s", value.FloatString(4), got)
			}
		}
	}
}

func TestTheNamedRowIsChosen(t *testing.T) {
	table := Table{Columns: []core.Column{{Name: "region", Type: "text"}, {Name: "n", Type: "integer"}}, Rows: [][]any{{"North", int64(7)}, {"South", int64(7)}}}
	got := Trace("South had 7 and North had 7.", Evidence{Tables: []Table{table}})
	if len(got) != 2 || got[0].Place != (Place{Cell, 0, 1, 1}) || got[1].Place != (Place{Cell, 0, 0, 1}) {
		t.Errorf("got %+v", got)
	}
}

func TestADoubtedFigureCannotBeSelected(t *testing.T) {
	evidence := one("decimal", "1250.5")
	evidence.Tables[0].Doubted = []string{"$1,250.50"}
	for query, want := range map[string]string{"SELECT 1250.5": "<<$1,250.50>>", "SELECT sum(total) FROM orders": "{$1,250.50}"} {
		evidence.Tables[0].Query = query
		if got := marked("$1,250.50", evidence); got != want {
			t.Errorf("%s: got %s", query, got)
		}
	}
}

func FuzzTrace(f *testing.F) {
	for _, seed := range []string{"-$1,2.3e4%", ".5 March 3–9, 2025 1 200", "1. twenty-one\n| # |\n| 1 |", "\xff9İ 1 000th", "January 0000"} {
		f.Add(seed, seed)
	}
	f.Fuzz(func(t *testing.T, answer, cell string) {
		evidence := one("text", cell)
		evidence.Given, evidence.Tables[0].Query, evidence.Tables[0].Doubted = []string{cell}, cell, []string{answer}
		at := 0
		for _, figure := range Trace(answer, evidence) {
			if figure.Start < at || figure.End <= figure.Start || figure.End > len(answer) {
				t.Fatalf("%+v after %d", figure, at)
			}
			at = figure.End
		}
	})
}
