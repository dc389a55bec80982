package format

import (
	"strings"

	"github.com/weir/weir/internal/core"
)

type markdown struct{}

func (m markdown) head(dst []byte, columns []core.Column) []byte {
	dst = m.row(dst, headings(columns))
	for _, c := range columns {
		if isNumber(c) {
			dst = append(dst, "| ---: "...)
		} else {
			dst = append(dst, "| --- "...)
		}
	}
	return append(dst, "|\n"...)
}

func (markdown) row(dst []byte, row []any) []byte {
	for _, cell := range row {
		dst = append(dst, "| "...)
		text := shown(cell)
		for i := range len(text) {
			// An underscore inside a word is never emphasis, and names are full of them.
			inWord := i > 0 && i+1 < len(text) && isAlphanumeric(text[i-1]) && isAlphanumeric(text[i+1])
			if strings.IndexByte("\\|<>[]*`~&", text[i]) >= 0 || text[i] == '_' && !inWord {
				dst = append(dst, '\\')
			}
			dst = append(dst, text[i])
		}
		dst = append(dst, ' ')
	}
	return append(dst, "|\n"...)
}

func (markdown) tail(dst []byte, _ *core.Result) []byte { return dst }

func isAlphanumeric(b byte) bool { return b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z' }
