// Package report shows an answer: on a terminal, as Markdown, or as one HTML file.
// Whatever a model or the data wrote stays text, and each unverified figure is marked.
package report

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/util"

	"github.com/weir/weir/analyst"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/format"
)

const unverifiedMark = " [unverified]"

// markdown has no parser for links, images or HTML, so they stay text: an image's address could carry data out.
func markdown() goldmark.Markdown {
	return goldmark.New(goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewThematicBreakParser(), 1), util.Prioritized(parser.NewListParser(), 2),
			util.Prioritized(parser.NewListItemParser(), 3), util.Prioritized(parser.NewATXHeadingParser(), 4),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 5), util.Prioritized(parser.NewBlockquoteParser(), 6),
			util.Prioritized(parser.NewParagraphParser(), 7)),
		parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 1), util.Prioritized(parser.NewEmphasisParser(), 2)),
	)), goldmark.WithExtensions(extension.Table))
}

// marked gives an answer's text with each figure as mark spells it. Control characters are spelled out, so only mark can add any.
func marked(answer *analyst.Answer, mark func(i int, figure analyst.Figure) string) string {
	plain := func(text string) string { return format.Lines(strings.ReplaceAll(text, "\r\n", "\n")) }
	var b strings.Builder
	at := 0
	for i, figure := range answer.Figures {
		b.WriteString(plain(answer.Text[at:figure.Start]) + mark(i, figure))
		at = figure.End
	}
	return b.String() + plain(answer.Text[at:])
}

func markUnverified(_ int, figure analyst.Figure) string {
	if figure.Source == analyst.NoSource {
		return figure.Text + unverifiedMark
	}
	return figure.Text
}

// Markdown writes an answer and its receipts.
func Markdown(w io.Writer, answer *analyst.Answer) error {
	var b strings.Builder
	b.WriteString(strings.NewReplacer("![", "!\u200b[", "<", "&lt;").Replace(marked(answer, markUnverified)) + "\n")
	for _, receipt := range answer.Receipts {
		fmt.Fprintf(&b, "\n**%s**\n\n%s\n\n", receipt.ID, indent(format.Lines(receipt.Query), "    "))
		b.WriteString(table("markdown", receipt, len(receipt.Rows)))
		for _, note := range notes(receipt, len(receipt.Rows)) {
			b.WriteString("\n" + strings.ReplaceAll(note, "<", "&lt;") + "\n")
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func table(layout string, receipt analyst.Receipt, rows int) string {
	var b strings.Builder
	if len(receipt.Columns) > 0 {
		// A builder cannot fail.
		_ = format.Write(layout, &b, true, &core.Result{Columns: receipt.Columns, Rows: receipt.Rows[:min(rows, len(receipt.Rows))]})
	}
	return b.String()
}

// notes say what a receipt's table does not.
func notes(receipt analyst.Receipt, shown int) []string {
	var notes []string
	if len(receipt.Rows) > shown {
		notes = append(notes, fmt.Sprintf("%d of %d rows are shown.", shown, len(receipt.Rows)))
	}
	if receipt.Truncated {
		notes = append(notes, "This is only part of the data: the rest was not fetched.")
	}
	for _, warning := range receipt.Warnings {
		notes = append(notes, "Warning: "+format.Line(warning.Message))
	}
	return notes
}

// Cost says what a question took.
func Cost(u analyst.Usage) string {
	return fmt.Sprintf("%s, %s, %d tokens in (%d cached) and %d out, %s", count(u.ModelCalls, "model call"), count(u.Reads, "read"),
		u.InputTokens, u.CachedTokens, u.OutputTokens, time.Duration(u.DurationMS)*time.Millisecond)
}

func count(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return fmt.Sprintf("%d %s", n, thing)
}

func indent(text, by string) string {
	return by + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n"+by)
}
