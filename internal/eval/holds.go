package eval

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/core"
)

// holds reports whether got has want's rows. A question does not fix the shape of its answer, so
// got may have more columns, in any order, and numbers and dates may be of other types.
func holds(got, want *core.Result, ordered bool) bool {
	if len(got.Rows) != len(want.Rows) || len(want.Rows) == 0 {
		return len(got.Rows) == len(want.Rows)
	}
	have, wanted := plainRows(got), plainRows(want)
	tries := 1000 // many equal columns would take for ever
	var extend func(chosen []int) bool
	extend = func(chosen []int) bool {
		a, b := make([][]any, len(have)), make([][]any, len(have))
		for i, row := range have {
			for _, column := range chosen {
				a[i] = append(a[i], row[column])
			}
			b[i] = wanted[i][:len(chosen)]
		}
		if tries--; tries < 0 || ordered && !slices.EqualFunc(a, b, Comparer{}.Row) || (Comparer{}).Without(a, b) != nil {
			return false
		}
		for column := range have[0] {
			if len(chosen) < len(wanted[0]) && !slices.Contains(chosen, column) && extend(append(chosen, column)) {
				return true
			}
		}
		return len(chosen) == len(wanted[0])
	}
	return extend(nil)
}

// plainRows writes each cell as text: a fraction to seven digits, which a 4-byte float keeps, and a midnight as its date.
func plainRows(result *core.Result) [][]any {
	rows := make([][]any, len(result.Rows))
	for i, row := range result.Rows {
		for j, cell := range row {
			text := core.CellText(cell)
			_, isFloat := cell.(float64)
			switch {
			case cell == nil:
				rows[i] = append(rows[i], nil)
				continue
			case isFloat || j < len(result.Columns) && result.Columns[j].Type == "decimal":
				if f, err := strconv.ParseFloat(text, 64); err == nil && strings.Contains(trimZeros(text), ".") {
					f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'e', max(6, strings.Index(text, ".")+1), 64), 64)
					text = strconv.FormatFloat(f, 'f', -1, 64)
				}
				text = trimZeros(text)
			default:
				text, _, _ = strings.Cut(text, "T00:00:00")
			}
			rows[i] = append(rows[i], text)
		}
	}
	return rows
}
