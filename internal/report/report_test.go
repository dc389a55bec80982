package report

import (
	"math"
	"strings"
	"testing"

	"github.com/weir/weir/analyst"
	"github.com/weir/weir/internal/core"
)

func sample(text string, rows [][]any, kinds ...string) *analyst.Answer {
	answer := &analyst.Answer{Text: text, Receipts: []analyst.Receipt{{
		ID: "result_1", Query: "SELECT 1", Rows: rows, Columns: []core.Column{{Name: "x", Type: "decimal"}, {Name: "y", Type: "float"}},
	}}}
	for _, kind := range kinds {
		answer.Charts = append(answer.Charts, analyst.Chart{Type: kind, Receipt: "result_1", X: "x", Y: []string{"y"}})
	}
	for _, figure := range []analyst.Figure{
		{Text: "30", Source: analyst.FromCell, Receipt: "result_1", Cell: &analyst.Cell{Row: 0, Column: 1}},
		{Text: "99", Source: analyst.NoSource},
	} {
		if figure.Start = strings.Index(text, figure.Text); figure.Start >= 0 {
			figure.End = figure.Start + 2
			answer.Figures = append(answer.Figures, figure)
		}
	}
	return answer
}

func render(t *testing.T, answer *analyst.Answer) (terminal, page, md string) {
	var a, b, c strings.Builder
	for _, err := range []error{Terminal{Width: 50}.Write(&a, answer), HTML(&b, analyst.History{{Question: "<b>?", Answer: answer}}), Markdown(&c, answer)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	return a.String(), b.String(), c.String()
}

func TestTerminal(t *testing.T) {
	answer := sample("# Sales\n\n- **30** paid\n- `a_b`\n\n| k | n |\n|---|--:|\n| open | 99 |", [][]any{{"paid", 30.0}, {"void", -10.0}}, "bar")
	const want = `Sales

 • 30 paid
 • a_b

k                   n
----  ---------------
open  99 [unverified]

y by x
  paid │     ███████████████ 30
  void │█████ -10

result_1: SELECT 1
     x    y
  ----  ---
  paid   30
  void  -10
`
	terminal, page, md := render(t, answer)
	if terminal != want {
		t.Errorf("got\n%s", terminal)
	}
	for _, part := range []string{`<strong><a href="#result_1-0-1">30</a></strong>`, `id="result_1-0-1">30`, "99 [unverified]</mark>", "<title>void, y: -10</title>"} {
		if !strings.Contains(page, part) {
			t.Errorf("no %s in\n%s", part, page)
		}
	}
	if !strings.Contains(md, "| open | 99 [unverified] |") {
		t.Errorf("got\n%s", md)
	}
}

func TestTextStaysText(t *testing.T) {
	const evil = "<script>a()</script> <img src=x> ![a](http://x.test/i) [b](javascript:c) \x1b[2J &#27;[2J \"><b>"
	answer := sample(evil+"\n```30\nx\n```", [][]any{{evil, 1.0}}, "bar", "line", "pie")
	answer.Receipts[0].Query, answer.Charts[0].Title = evil, evil
	terminal, page, md := render(t, answer)
	for _, part := range []string{"<script", "<img", "<b>", `href="j`, "language-"} {
		if strings.Contains(page, part) {
			t.Errorf("%s in\n%s", part, page)
		}
	}
	if prose, _, _ := strings.Cut(md, "\n"); strings.Contains(terminal+md, "\x1b") || strings.Contains(prose, "![") || strings.Contains(prose, "<") {
		t.Errorf("got %q and %q", terminal, md)
	}
}

func TestAnyValuesCanBeDrawn(t *testing.T) {
	for _, rows := range [][][]any{
		{{"1", 0.0}},
		{{nil, nil}},
		{{"1", 5.0}, {"1", 5.0}, {nil, math.NaN()}, {"NaN", math.Inf(1)}},
		{{"2", math.MaxFloat64}, {"1", 5e-324}},
		{{"2", 1e18}, {"1", 1e18 + 128}},
	} {
		_, page, _ := render(t, sample("", rows, "bar", "line", "area", "pie", "scatter"))
		if strings.Count(page, "<svg") != 5 || strings.Contains(page, `="NaN`) || strings.Contains(page, "%!") {
			t.Errorf("%v gave\n%s", rows, page)
		}
	}
}
