package format

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/weir/weir/internal/core"
)

// csvLayout tells NULL (nothing) from the empty string (""), as PostgreSQL does and encoding/csv cannot.
type csvLayout struct{ numbers []bool }

func (c *csvLayout) head(dst []byte, columns []core.Column) []byte {
	c.numbers = make([]bool, len(columns))
	dst = c.row(dst, headings(columns))
	for i, column := range columns {
		c.numbers[i] = isNumber(column)
	}
	return dst
}

func (c *csvLayout) row(dst []byte, row []any) []byte {
	for i, cell := range row {
		if i > 0 {
			dst = append(dst, ',')
		}
		if cell == nil {
			continue
		}
		text := core.CellText(cell)
		if c.numbers[i] && isDigits(text) {
			dst = append(dst, text...)
			continue
		}
		if looksLikeFormula(text) {
			text = "'" + text
		}
		// Some spreadsheets split at semicolons or tabs, which would start a new cell.
		if text == "" || strings.ContainsAny(text, "\",;\t\r\n") {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		dst = append(dst, text...)
	}
	return append(dst, '\n')
}

func (*csvLayout) tail(dst []byte, _ *core.Result) []byte { return dst }

// isDigits is the quick test for the usual number. SQLite can hold any text in a number's column.
func isDigits(text string) bool {
	return text != "" && strings.Trim(strings.TrimPrefix(text, "-"), "0123456789.") == ""
}

var negativeNumber = regexp.MustCompile(`^-\d+(\.\d+)?([eE][-+]?\d+)?$`)

func looksLikeFormula(text string) bool {
	if strings.HasPrefix(text, "\t") || strings.HasPrefix(text, "\r") {
		return true
	}
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }))
	return strings.ContainsRune("=+-@＝＋－＠", first) && !negativeNumber.MatchString(text)
}
