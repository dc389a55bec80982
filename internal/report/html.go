package report

import (
	_ "embed" // for the style sheet
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/weir/weir/analyst"
	"github.com/weir/weir/internal/core"
)

//go:embed report.css
var style string

// HTML writes a conversation as one page that has no script and loads nothing.
func HTML(w io.Writer, history analyst.History) error {
	var p page
	p.add(`<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">`+
		`<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"><title>%s</title>`, clip(history[0].Question, 80))
	p.WriteString("<style>" + style + "</style>\n")
	cited, written := map[string]bool{}, map[string]bool{}
	for _, turn := range history {
		for _, figure := range turn.Answer.Figures {
			cited[anchor(figure.Receipt, figure.Cell)] = true
		}
	}
	for _, turn := range history {
		answer := turn.Answer
		p.add("<article><h1>%s</h1>\n", turn.Question)
		if answer.Error != nil {
			p.add("<p><mark>%s</mark></p>\n", answer.Error.Message)
		}
		if err := p.prose(answer); err != nil {
			return err
		}
		for _, chart := range answer.Charts {
			if plot, err := chart.Plot(answer.Receipts); err == nil {
				p.chart(chart, plot)
			}
		}
		for _, receipt := range answer.Receipts {
			if !written[receipt.ID] {
				written[receipt.ID] = true
				p.receipt(receipt, cited)
			}
		}
		p.add("<footer>%s</footer></article>\n", Cost(answer.Usage))
	}
	_, err := io.WriteString(w, p.String())
	return err
}

func anchor(receipt string, cell *analyst.Cell) string {
	if cell == nil {
		return receipt
	}
	return fmt.Sprintf("%s-%d-%d", receipt, cell.Row, cell.Column)
}

// prose renders the answer's text. Each figure passes through Markdown as a token, and comes out as a link to its cell or as a mark.
func (p *page) prose(answer *analyst.Answer) error {
	var pairs []string
	source := marked(answer, func(i int, figure analyst.Figure) string {
		var shown page
		switch {
		case figure.Source == analyst.NoSource:
			shown.add(`<mark title="No result holds this figure">%s%s</mark>`, figure.Text, unverifiedMark)
		case figure.Receipt != "":
			shown.add(`<a href="#%s">%s</a>`, anchor(figure.Receipt, figure.Cell), figure.Text)
		default:
			shown.add("%s", figure.Text)
		}
		token := fmt.Sprintf("\x02%d\x03", i)
		pairs = append(pairs, token, shown.String())
		return token
	})
	// A fence's label is the one text that Markdown puts in an attribute, and an entity could spell a token.
	source = regexp.MustCompile("(```+|~~~+)[^`\n]*").ReplaceAllString(strings.ReplaceAll(source, "&#", "&amp;#"), "$1")
	var rendered strings.Builder
	err := markdown().Convert([]byte(source), &rendered)
	p.WriteString(strings.NewReplacer(pairs...).Replace(rendered.String()))
	return err
}

func (p *page) receipt(receipt analyst.Receipt, cited map[string]bool) {
	p.add(`<h2 id="%s">%s</h2><pre>%s</pre><div class="rows"><table><tr>`, receipt.ID, heading(receipt), receipt.Query)
	for _, column := range receipt.Columns {
		p.add(`<th class="%s">%s`, column.Type, column.Name)
	}
	for r, row := range receipt.Rows {
		p.add("\n<tr>")
		for c, cell := range row {
			p.add(`<td class="%s"`, receipt.Columns[c].Type)
			if id := anchor(receipt.ID, &analyst.Cell{Row: r, Column: c}); cited[id] {
				p.add(` id="%s"`, id)
			}
			if cell == nil {
				cell = "NULL"
			}
			p.add(">%s", core.CellText(cell))
		}
	}
	p.add("</table></div>\n")
	if receipt.Body != nil {
		p.add("<pre>%s</pre>\n", string(receipt.Body))
	}
	for _, note := range notes(receipt, len(receipt.Rows)) {
		p.add("<p class=\"note\">%s</p>\n", note)
	}
}
