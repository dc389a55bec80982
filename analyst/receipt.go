package analyst

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/core"
)

const idPrefix = "result_"

func newReceipt(query string, result *weir.Result) *Receipt {
	return &Receipt{
		Query: query, Truncated: result.Truncated, Warnings: result.Warnings,
		Columns: append([]core.Column{}, result.Columns...), Rows: append([][]any{}, result.Rows...),
	}
}

// record gives a receipt its id and keeps it.
func (r *run) record(receipt *Receipt) {
	r.lastID++
	receipt.ID = idPrefix + strconv.Itoa(r.lastID)
	r.receipts = append(r.receipts, *receipt)
}

var receiptID = pattern(`\b` + idPrefix + `\d+\b`)

// named finds the receipts whose ids are in a query.
func (r *run) named(query string) []Receipt {
	ids := receiptID().FindAllString(strings.ToLower(query), -1)
	return slices.DeleteFunc(slices.Clone(r.receipts), func(receipt Receipt) bool { return !slices.Contains(ids, receipt.ID) })
}

// excerptBytes stops rows of very many columns from filling a prompt.
const excerptBytes = 1000

// excerpt is what a model is shown of a receipt, as text and as data. The text always says what was cut.
func (c *Receipt) excerpt(limits weir.Limits) (string, Receipt) {
	seen := *c
	seen.Rows = nil
	maxRows, maxCell, room := limits.ReceiptRows, limits.ReceiptCellChars, limits.ReceiptRows*max(excerptBytes, 10*limits.ReceiptCellChars)
	var cuts []string
	body := c.Body
	if c.API != "" {
		maxRows, maxCell, room = len(c.Rows), limits.ReceiptAPIChars/2, limits.ReceiptAPIChars
		if len(c.Rows) > 0 {
			room /= 2
		}
		if short, cut := shorten(string(body), room); cut {
			body = core.AppendString(nil, short)
			cuts = append(cuts, fmt.Sprintf("The body is cut at %d characters.", room))
		}
		room = limits.ReceiptAPIChars - utf8.RuneCount(body)
	}

	text := append(core.AppendString([]byte(`{"id":`), c.ID), ',')
	text = append(text, core.AppendHead(nil, c.Columns)[1:]...)
	shown, cellCut := 0, false
	for ; shown < min(maxRows, len(c.Rows)); shown++ {
		row := slices.Clone(c.Rows[shown])
		for i, cell := range row {
			if short, cut := shorten(core.CellText(cell), maxCell); cut && !isNumeric(c.Columns[i]) {
				row[i], cellCut = short, true
			}
		}
		line := core.AppendRow(nil, row)
		if room -= utf8.RuneCount(line) + 1; shown > 0 {
			if room < 0 {
				break
			}
			text = append(text, ',')
		}
		text, seen.Rows = append(text, line...), append(seen.Rows, row)
	}
	text = core.AppendTail(text, c.Truncated || shown < len(c.Rows), c.Warnings)
	text = text[:len(text)-1]

	switch {
	case c.Truncated:
		cuts = append(cuts, fmt.Sprintf("Showing %d rows of more than %d. The rest was not fetched, so do not total or join these.", shown, len(c.Rows)))
	case shown < len(c.Rows):
		cuts = append(cuts, fmt.Sprintf("Showing %d of %d rows. A query can read them all as the table %s.", shown, len(c.Rows), c.ID))
	}
	if cellCut {
		cuts = append(cuts, fmt.Sprintf("Cells that end in … are cut at %d characters.", maxCell))
	}
	if body != nil {
		text = append(append(text, `,"body":`...), body...)
	}
	if cuts != nil {
		text = core.AppendString(append(text, `,"cut":`...), strings.Join(cuts, " "))
	}
	seen.Body = body
	return string(text) + "}", seen
}

// shorten cuts a text, and never inside a number, which would then read as another.
func shorten(text string, chars int) (string, bool) {
	const numberBytes = "0123456789.,"
	for at := range text {
		if chars--; chars < 0 {
			if strings.IndexByte(numberBytes, text[at]) >= 0 {
				at = len(strings.TrimRight(text[:at], numberBytes))
			}
			return text[:at] + "…", true
		}
	}
	return text, false
}

func isNumeric(column core.Column) bool {
	return column.Type == "integer" || column.Type == "decimal" || column.Type == "float"
}

// plainReceipt is a Receipt without its methods.
type plainReceipt Receipt

// MarshalJSON writes the rows as a query's result has them.
func (c Receipt) MarshalJSON() ([]byte, error) {
	rows := make([]json.RawMessage, len(c.Rows))
	for i, row := range c.Rows {
		rows[i] = core.AppendRow(nil, row)
	}
	return json.Marshal(struct {
		plainReceipt
		Rows []json.RawMessage `json:"rows"`
	}{plainReceipt(c), rows})
}

// UnmarshalJSON restores each cell by its column's type, so that a stored result joins as it first did.
func (c *Receipt) UnmarshalJSON(data []byte) error {
	stored := struct {
		*plainReceipt
		Rows [][]json.RawMessage `json:"rows"`
	}{plainReceipt: (*plainReceipt)(c)}
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	c.Rows = make([][]any, len(stored.Rows))
	for i, row := range stored.Rows {
		if len(row) != len(c.Columns) {
			return fmt.Errorf("%s: a row has %d cells for %d columns", c.ID, len(row), len(c.Columns))
		}
		c.Rows[i] = make([]any, len(row))
		for j, raw := range row {
			c.Rows[i][j] = restore(raw, c.Columns[j].Type)
		}
	}
	return nil
}

func restore(raw json.RawMessage, kind string) any {
	var (
		items []json.RawMessage
		data  []byte
		flag  bool
	)
	text := string(raw)
	switch {
	case text == "null":
		return nil
	case kind == "json":
		return raw
	case json.Unmarshal(raw, &items) == nil:
		cells := make([]any, len(items))
		for i, item := range items {
			cells[i] = restore(item, strings.TrimSuffix(kind, "[]"))
		}
		return cells
	case kind == "bytes" && json.Unmarshal(raw, &data) == nil:
		return data
	case json.Unmarshal(raw, &flag) == nil:
		return flag
	}
	_ = json.Unmarshal(raw, &text) // a number keeps its own text
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && kind == "integer" {
		return n
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil && kind == "float" {
		return f
	}
	return text
}
