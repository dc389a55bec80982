package analyst

import (
	"github.com/weir/weir/internal/figures"
)

// trace finds the figures in a text and what backs each.
func (r *run) trace(text string) []Figure {
	traced := []Figure{}
	if text == "" {
		return traced
	}
	evidence := figures.Evidence{Given: []string{r.question}, Today: r.today}
	for _, turn := range r.history {
		evidence.Given = append(evidence.Given, turn.Question)
	}
	for i, receipt := range r.receipts {
		// A figure that matches data which the model never saw is a coincidence.
		_, seen := receipt.excerpt(r.limits)
		table := figures.Table{Query: receipt.Query, Columns: receipt.Columns, Rows: seen.Rows, Body: seen.Body, Count: len(receipt.Rows), Cut: receipt.Truncated}
		if i >= r.doubtedAt {
			table.Doubted = r.doubted
		}
		evidence.Tables = append(evidence.Tables, table)
	}
	for _, f := range figures.Trace(text, evidence) {
		figure := Figure{Text: text[f.Start:f.End], Start: f.Start, End: f.End, Source: NoSource}
		switch f.Basis {
		case figures.Cell:
			figure.Source, figure.Receipt, figure.Cell = FromCell, r.receipts[f.Table].ID, &Cell{f.Row, f.Column}
		case figures.Whole:
			figure.Source, figure.Receipt = FromReceipt, r.receipts[f.Table].ID
		case figures.Given:
			figure.Source = FromQuestion
		case figures.None:
		}
		traced = append(traced, figure)
	}
	return traced
}
