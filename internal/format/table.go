package format

import (
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/weir/weir/internal/core"
)

const (
	// measuredRows set the widths. Later rows stream, and a wider cell just pushes its line out.
	measuredRows = 1000
	// maxPadding keeps one long cell from widening every line. No cell is ever cut.
	maxPadding = 60
)

type table struct {
	columns []core.Column
	waiting [][]string // the headings and the first rows
	widths  []int      // nil until those are printed
}

func (t *table) head(dst []byte, columns []core.Column) []byte {
	t.columns = columns
	return t.row(dst, headings(columns))
}

func (t *table) row(dst []byte, row []any) []byte {
	cells := make([]string, len(row))
	for i, cell := range row {
		cells[i] = shown(cell)
	}
	if t.widths != nil {
		return t.line(dst, cells)
	}
	if t.waiting = append(t.waiting, cells); len(t.waiting) > measuredRows {
		return t.tail(dst, nil)
	}
	return dst
}

func (t *table) tail(dst []byte, _ *core.Result) []byte {
	if t.widths != nil {
		return dst
	}
	t.widths = make([]int, len(t.columns))
	for _, cells := range t.waiting {
		for i, cell := range cells {
			t.widths[i] = max(t.widths[i], min(runewidth.StringWidth(cell), maxPadding))
		}
	}
	rule := make([]string, len(t.widths))
	for i, width := range t.widths {
		rule[i] = strings.Repeat("-", width)
	}
	dst = t.line(t.line(dst, t.waiting[0]), rule)
	for _, cells := range t.waiting[1:] {
		dst = t.line(dst, cells)
	}
	t.waiting = nil
	return dst
}

func (t *table) line(dst []byte, cells []string) []byte {
	for i, cell := range cells {
		if i > 0 {
			dst = append(dst, "  "...)
		}
		padding := strings.Repeat(" ", max(t.widths[i]-runewidth.StringWidth(cell), 0))
		switch {
		case isNumber(t.columns[i]):
			dst = append(append(dst, padding...), cell...)
		case i == len(cells)-1:
			dst = append(dst, cell...)
		default:
			dst = append(append(dst, cell...), padding...)
		}
	}
	return append(dst, '\n')
}
