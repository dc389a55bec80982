// Package pattern reads PostgreSQL's small languages, for engines that have other
// ones: the patterns of to_char and to_date, of LIKE, and regular expressions.
package pattern

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Piece is a field of a date pattern, or the text between two.
type Piece struct {
	Field   string // in capitals, such as "YYYY" or "MON"; empty for text
	Text    string // as it was written
	Trim    bool   // by FM: no padding
	Ordinal string // "TH" or "th", if it follows
}

// widths are the digits of the fields that Weir knows. Names have none.
var widths = map[string]int{
	"YYYY": 4, "YYY": 3, "YY": 2, "Y": 1, "IYYY": 4, "Q": 1, "MM": 2, "IW": 2, "WW": 2, "W": 1, "DDD": 3, "DD": 2, "D": 1, "ID": 1,
	"HH24": 2, "HH12": 2, "HH": 2, "MI": 2, "SS": 2, "MS": 3, "US": 6, "MONTH": 0, "MON": 0, "DAY": 0, "DY": 0, "AM": 0, "PM": 0,
}

// others are the rest of PostgreSQL's fields, which must not be taken for text.
var others = []string{
	"A.D.", "A.M.", "AD", "B.C.", "BC", "CC", "FF1", "FF2", "FF3", "FF4", "FF5", "FF6", "FX", "IDDD", "IYY", "IY", "I", "J",
	"OF", "P.M.", "RM", "SSSSS", "SSSS", "TZH", "TZM", "TZ", "Y,YYY", "TM", "FM",
}

// Width is the number of digits that the field is padded to.
func (p Piece) Width() int { return widths[p.Field] }

// Date splits a pattern of to_char or to_date. It stops at a field that Weir does not know, and names it.
func Date(text string) (pieces []Piece, unknown string) {
	literal := func(s string) {
		if last := len(pieces) - 1; last >= 0 && pieces[last].Field == "" {
			pieces[last].Text += s
		} else {
			pieces = append(pieces, Piece{Text: s})
		}
	}
	for text != "" {
		if strings.HasPrefix(text, `\`) {
			return nil, "a backslash"
		}
		if quoted, ok := strings.CutPrefix(text, `"`); ok {
			if quoted, text, _ = strings.Cut(quoted, `"`); strings.Contains(quoted, `\`) {
				return nil, "a backslash"
			}
			literal(quoted)
			continue
		}
		var piece Piece
		if piece.Trim = keyword(text) == "FM"; piece.Trim {
			text = text[2:]
		}
		piece.Field = keyword(text)
		if _, known := widths[piece.Field]; !known && piece.Field != "" {
			return nil, piece.Field
		}
		if piece.Field == "" {
			_, size := utf8.DecodeRuneInString(text)
			literal(text[:size])
			text = text[size:]
			continue
		}
		piece.Text, text = text[:len(piece.Field)], text[len(piece.Field):]
		if strings.HasPrefix(text, "TH") || strings.HasPrefix(text, "th") {
			piece.Ordinal, text = text[:2], text[2:]
		}
		pieces = append(pieces, piece)
	}
	return pieces, ""
}

// keyword is the longest field that text starts with, in capitals.
func keyword(text string) string {
	for n := min(len(text), 5); n > 0; n-- {
		word := text[:n]
		upper := strings.ToUpper(word)
		_, known := widths[upper]
		titled := slices.Contains([]string{"Month", "Mon", "Day", "Dy"}, word)
		if len(upper) == n && (known || slices.Contains(others, upper)) && (word == upper || word == strings.ToLower(word) || titled) {
			return upper
		}
	}
	return ""
}
