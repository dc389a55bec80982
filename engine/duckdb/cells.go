package duckdb

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// form is a way of writing values in a text file.
type form uint8

const (
	boolean form = iota
	pointNumber
	commaNumber
	yearFirst
	dayFirst
	monthFirst
	monthName
	zoned
	numberLike // stays text, as does all below: $5, 12%, (3.25), 1/2/24
	code       // 007, +4930123
	text
	nested // JSON
)

type forms uint16

const everyForm forms = 1<<text - 1

func (fs forms) has(f form) bool { return fs&(1<<f) != 0 }

const (
	isoClock  = `99:99(:99(\.9{1,6})?)?`
	someClock = `(,? [09]9?:99(:99)?( [AP]M)?)?`
	month     = `(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)`
)

// patterns match a cell's shape, in which every digit is 9 but for a leading zero.
var patterns = sync.OnceValue(func() (compiled [text]*regexp.Regexp) {
	number := func(point, groups string) string {
		return `[-−]?((0|9+|9{1,3}([` + groups + `' \x{a0}\x{202f}]999)+)(` + point + `9+)?|` + point + `[09]9*)([eE][-+]?9{1,3})?`
	}
	for f, pattern := range map[form]string{
		boolean:     `(?i:true|false)`,
		pointNumber: number(`\.`, ",") + `|9{1,2}(,99)+,999(\.9+)?|NaN|nan|-?(Infinity|inf)`,
		commaNumber: number(",", "."),
		yearFirst:   `9999(-99?-99?|/99?/99?)([T ]` + isoClock + `)?`,
		dayFirst:    `[09]9?(/99?/|-99?-|\.99?\.)9999` + someClock,
		monthFirst:  `[09]9?(/99?/|-99?-)9999` + someClock,
		monthName:   `([09]9?[- ]` + month + `[- ]|` + month + ` [09]9?, )9999` + someClock,
		zoned:       `9999-99-99[T ]99:99:99(\.9{1,6})?(Z| UTC|[-+]99(:?99)?)`,
		numberLike:  `[-−(]?\p{Sc}? ?[-09][9.,/ \x{a0}]*(\)|-| ?[%\p{Sc}]| \pL{1,3})?`,
		code:        `\+?[09]9*`,
	} {
		compiled[f] = regexp.MustCompile(`^(?:` + pattern + `)$`)
	}
	return compiled
})

// shapes remembers each shape's forms, since a file has millions of cells and few shapes.
type shapes map[string]forms

func formsOf(cell string) forms { return shapes{}.formsOf(cell) &^ (1<<numberLike | 1<<code) }

func (known shapes) formsOf(cell string) forms {
	if len(cell) > 64 {
		return 0
	}
	shape, leading := append(make([]byte, 0, 64), cell...), true
	for i, c := range shape {
		if isDigit(c) {
			if !leading || c != '0' {
				shape[i] = '9'
			}
			leading = false
		}
	}
	fitting, ok := known[string(shape)]
	if !ok {
		text := string(shape)
		for f, pattern := range patterns() {
			if pattern.MatchString(text) {
				fitting |= 1 << f
			}
		}
		if len(known) > 100_000 {
			clear(known)
		}
		known[text] = fitting
	}
	if fitting&(1<<yearFirst|1<<dayFirst|1<<monthFirst|1<<monthName|1<<zoned) != 0 {
		fitting &= realDates(cell, fitting)
	}
	return fitting
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// fields are the first numbers in a cell.
func fields(cell string) (n [6]int) {
	for i, at := 0, 0; i < len(cell) && at < len(n); i++ {
		if isDigit(cell[i]) {
			n[at] = n[at]*10 + int(cell[i]-'0')
		} else if i > 0 && isDigit(cell[i-1]) {
			at++
		}
	}
	return n
}

func sameEitherWay(cell string) bool { return fields(cell)[0] == fields(cell)[1] }

var monthIn = regexp.MustCompile(month)

// realDates rules out each form under which a cell's day or time does not exist.
func realDates(cell string, fitting forms) forms {
	n := fields(cell)
	if fitting.has(monthName) {
		m, _ := time.Parse("Jan", monthIn.FindString(cell))
		n = [6]int{n[0], int(m.Month()), n[1], n[2], n[3], n[4]}
	}
	if n[3] > 23 || n[4] > 59 || n[5] > 59 || cell[len(cell)-1] == 'M' && (n[3] > 12 || n[3] == 0) {
		return 0
	}
	for _, order := range [...]struct {
		forms
		year, month, day int
	}{{1<<yearFirst | 1<<zoned, n[0], n[1], n[2]}, {1<<dayFirst | 1<<monthName, n[2], n[1], n[0]}, {1 << monthFirst, n[2], n[0], n[1]}} {
		if fitting&order.forms != 0 && (order.month < 1 || order.month > 12 || order.day < 1 ||
			order.day > 28 && time.Date(order.year, time.Month(order.month), order.day, 0, 0, 0, 0, time.UTC).Day() != order.day) {
			fitting &^= order.forms
		}
	}
	return fitting
}

// digits is the room that a column's numbers need.
type digits struct {
	whole, fraction int
	dressed, float  bool // some have separators or another minus sign; some are NaN or infinite
}

func (d *digits) see(cell string, point byte) {
	whole, fraction, counted := 0, 0, false
	for i := 0; i < len(cell); i++ {
		switch c := cell[i]; {
		case isDigit(c) && counted:
			fraction++
		case isDigit(c):
			whole++
		case c == point:
			counted = true
		case c == 'e' || c == 'E':
			exponent, _ := strconv.Atoi(cell[i+1:])
			whole, fraction, i = whole+exponent, fraction-exponent, len(cell)
		case c == 'n' || c == 'N':
			d.float = true
		case c != '-':
			d.dressed = true
		}
	}
	d.whole, d.fraction = max(d.whole, whole), max(d.fraction, fraction)
}

// convert is the SQL that reads a cell in the column's form.
func (c *column) convert(cell string) string {
	if c.form != text && (c.missing > 0 || c.forms != everyForm) {
		cell = "CASE WHEN " + cell + " NOT IN ('', '" + strings.Join(missingMarks, "', '") + "') THEN " + cell + " END"
	}
	moment := "DATE"
	if c.clock {
		moment = "TIMESTAMP"
	}
	switch c.form {
	case boolean:
		return cell + "::BOOLEAN"
	case pointNumber:
		return c.digits[0].convert(cell, ",")
	case commaNumber:
		return c.digits[1].convert(cell, ".")
	case yearFirst:
		return cell + "::" + moment
	case zoned:
		return cell + "::TIMESTAMPTZ"
	case dayFirst:
		return parseDate(cell, moment, "%d %m %Y")
	case monthFirst:
		return parseDate(cell, moment, "%m %d %Y")
	case monthName:
		return parseDate(cell, moment, "%d %b %Y", "%b %d %Y")
	case nested:
		return cell + "::JSON"
	}
	return "nfc_normalize(" + cell + ")"
}

func (d digits) convert(cell, groups string) string {
	if d.dressed || groups == "." {
		cell = fmt.Sprintf("replace(translate(%s, '−%s'' \u00a0\u202f', '-'), ',', '.')", cell, groups)
	}
	switch {
	case d.float || d.fraction > maxScale:
		return cell + "::DOUBLE"
	case d.whole+d.fraction > 38:
		return cell
	case d.fraction == 0 && d.whole <= 18:
		return cell + "::BIGINT"
	case d.whole+d.fraction <= 18:
		return fmt.Sprintf("%s::DECIMAL(18, %d)", cell, d.fraction)
	}
	return fmt.Sprintf("%s::DECIMAL(38, %d)", cell, d.fraction)
}

func parseDate(cell, moment string, dates ...string) string {
	var formats []string
	for _, date := range dates {
		for _, clock := range []string{"", " %H:%M:%S", " %H:%M", " %I:%M:%S %p", " %I:%M %p"} {
			formats = append(formats, quote(date+clock))
		}
	}
	return fmt.Sprintf("strptime(translate(%s, './-,', '   '), [%s])::%s", cell, strings.Join(formats, ", "), moment)
}
