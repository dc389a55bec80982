package report

import (
	"fmt"
	"html"
	"io"
	"strings"

	"github.com/yuin/goldmark/ast"
	tables "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/weir/weir/analyst"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/format"
)

const terminalRows = 20

// Terminal writes answers as text.
type Terminal struct {
	Width int
	Color bool
}

// The styles, as a terminal's codes for on and off.
var (
	bold    = [2]string{"1", "22"}
	faint   = [2]string{"2", "22"}
	italic  = [2]string{"3", "23"}
	warning = [2]string{"33", "39"}
)

func (t Terminal) styled(style [2]string, text string) string {
	if !t.Color {
		return text
	}
	return "\x1b[" + style[0] + "m" + text + "\x1b[" + style[1] + "m"
}

// Write writes an answer, its charts, and the reads behind it.
func (t Terminal) Write(w io.Writer, answer *analyst.Answer) error {
	var parts []string
	if source := []byte(marked(answer, markUnverified)); len(source) > 0 {
		prose := t.blocks(markdown().Parser().Parse(text.NewReader(source)), source, "\n\n")
		parts = append(parts, strings.ReplaceAll(prose, unverifiedMark, t.styled(warning, unverifiedMark)))
	}
	for _, chart := range answer.Charts {
		if plot, err := chart.Plot(answer.Receipts); err == nil {
			parts = append(parts, t.styled(bold, format.Line(title(chart)))+"\n"+t.chart(chart, plot))
		}
	}
	for _, receipt := range answer.Receipts {
		lines := []string{t.styled(faint, format.Lines(heading(receipt)+": "+receipt.Query))}
		if rows := table("table", receipt, terminalRows); rows != "" {
			lines = append(lines, indent(rows, "  "))
		}
		for _, note := range notes(receipt, terminalRows) {
			lines = append(lines, "  "+t.styled(warning, note))
		}
		parts = append(parts, strings.Join(lines, "\n"))
	}
	if parts == nil {
		return nil
	}
	_, err := io.WriteString(w, strings.Join(parts, "\n\n")+"\n")
	return err
}

func heading(receipt analyst.Receipt) string {
	if from := receipt.API + receipt.Database; from != "" {
		return receipt.ID + " from " + from
	}
	return receipt.ID
}

func (t Terminal) blocks(parent ast.Node, source []byte, between string) string {
	var parts []string
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Heading:
			parts = append(parts, t.styled(bold, t.inline(node, source)))
		case *ast.FencedCodeBlock:
			parts = append(parts, indent(string(node.Lines().Value(source)), "    "))
		case *ast.Blockquote:
			parts = append(parts, indent(t.blocks(node, source, "\n\n"), "│ "))
		case *ast.List:
			var items []string
			for item := node.FirstChild(); item != nil; item = item.NextSibling() {
				bullet := " • "
				if node.IsOrdered() {
					bullet = fmt.Sprintf("%2d. ", node.Start+len(items))
				}
				items = append(items, bullet+strings.TrimLeft(indent(t.blocks(item, source, "\n"), "    "), " "))
			}
			parts = append(parts, strings.Join(items, "\n"))
		case *tables.Table:
			parts = append(parts, grid(node, source))
		default:
			parts = append(parts, t.inline(node, source))
		}
	}
	return strings.Join(parts, between)
}

func (t Terminal) inline(parent ast.Node, source []byte) string {
	var b strings.Builder
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Text:
			if words := node.Value(source); node.IsRaw() {
				b.Write(words)
			} else { // an entity can spell a control character
				b.WriteString(format.Lines(html.UnescapeString(string(util.UnescapePunctuations(words)))))
			}
			if node.SoftLineBreak() || node.HardLineBreak() {
				b.WriteByte('\n')
			}
		case *ast.Emphasis:
			b.WriteString(t.styled([][2]string{italic, bold}[node.Level-1], t.inline(node, source)))
		default:
			b.WriteString(t.inline(node, source))
		}
	}
	return b.String()
}

// grid lays out a table of the model's as a result is.
func grid(node *tables.Table, source []byte) string {
	var receipt analyst.Receipt
	for row := node.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []any
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			words := Terminal{}.inline(cell, source)
			if row != node.FirstChild() {
				cells = append(cells, words)
			} else if node.Alignments[len(receipt.Columns)] == tables.AlignRight {
				receipt.Columns = append(receipt.Columns, core.Column{Name: words, Type: "decimal"})
			} else {
				receipt.Columns = append(receipt.Columns, core.Column{Name: words})
			}
		}
		if cells != nil {
			receipt.Rows = append(receipt.Rows, cells)
		}
	}
	return strings.TrimRight(table("table", receipt, len(receipt.Rows)), "\n")
}

// Progress is a line for an event, or empty for one that is not worth a line.
func Progress(event analyst.Event) string {
	switch {
	case event.Kind == analyst.Calling:
		return "→ " + event.Tool + " " + clip(strings.Join(strings.Fields(event.Text), " "), 160)
	case event.Kind == analyst.Repairing:
		return "! asking again: no result holds " + event.Text
	case event.Error != nil:
		return "  ✗ " + string(event.Error.Code) + ": " + event.Error.Message
	case event.Receipt != "":
		return fmt.Sprintf("  ✓ %s: %s in %d ms", event.Receipt, count(event.Rows, "row"), event.DurationMS)
	}
	return ""
}
