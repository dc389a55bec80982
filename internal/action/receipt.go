package action

import (
	"fmt"
	"strings"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
)

// A receipt has a fixed cap, so that a small model's context holds every step.
const (
	receiptBytes = 2000
	receiptRows  = 30
	cellBytes    = 40
	// issuedRows is how many of a receipt's rows get handles for their cells.
	issuedRows = 5
)

// Receipt words a result for the model, and lets an answer cite it by id.
func (h *Handles) Receipt(id string, a *Action, result *core.Result) string {
	h.receipts = append(h.receipts, id)
	var b strings.Builder
	fmt.Fprintf(&b, "%s has %d rows", id, len(result.Rows))
	if result.Truncated {
		b.WriteString(", and the query has more than this page holds")
	}
	for _, warning := range result.Warnings[:min(len(result.Warnings), 2)] {
		b.WriteString("\nWarning: " + catalog.Cut(h.Reword(a.Database, &warning).Error(), 300))
	}
	b.WriteString("\n" + catalog.Cut(strings.Join(a.Outputs, " | "), 500) + "\n")

	const note = "%d more rows are not shown.\n"
	// The examples show only queries, and without this a small model gives up over a right result.
	const next = `If this answers the question, reply {"action":"answer",...} and state its figures.`
	for n, row := range result.Rows {
		cells := make([]string, len(row))
		size := 0
		for i, cell := range row {
			cells[i] = "null"
			if cell != nil {
				cells[i] = cellValue(cell, result.Columns[i].Type).shown(cellBytes)
			}
			size += len(cells[i]) + len(" |  (v99999)")
		}
		if n == receiptRows || b.Len()+size+len(note)+len(next)+1 > receiptBytes {
			fmt.Fprintf(&b, note, len(result.Rows)-n)
			break
		}
		for i, cell := range row {
			if cell != nil && n < issuedRows {
				cells[i] += " (" + h.Value(cellValue(cell, result.Columns[i].Type)) + ")"
			}
		}
		b.WriteString(strings.Join(cells, " | ") + "\n")
	}
	h.listed = len(h.values.handles)
	return b.String() + next
}

func cellValue(cell any, columnType string) Value {
	text := core.CellText(cell)
	types := map[string]ValueType{"integer": Number, "decimal": Number, "float": Number, "boolean": Boolean, "date": Date, "timestamp": Timestamp}
	if v := (Value{Type: types[columnType], Text: text}); v.valid() {
		return v
	}
	return Value{Type: Text, Text: text}
}
