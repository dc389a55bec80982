package duckdb

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/weir/weir/engine"
)

// column is what has been seen of one column of a sheet.
type column struct {
	name  string
	forms forms // that it may have

	cells, missing int
	fits           [text]int
	misfit         [text]sample // the first, for each form
	first          sample
	digits         [2]digits // read with a decimal point, and with a comma
	clock          bool      // some date has a time of day
	padded         bool      // some cell has spaces around it
	twoWays        sample    // the first cell that two forms read differently

	hopeless bool // it is text, and need not be looked at again

	form form // once settled
	note string
}

type sample struct {
	row  int
	cell string
}

func (s sample) String() string { return fmt.Sprintf("row %d has %.40q", s.row, s.cell) }

func (s *sample) keep(row int, cell string) {
	if s.row == 0 {
		*s = sample{row, strings.Clone(cell)}
	}
}

var totalLabel = regexp.MustCompile(`(?i)^((grand|overall) )?(totals?|totale|totaal|sum|summe|gesamt|gesamtsumme|gesamtergebnis):?$`)

// survey looks at every cell, since one late 007 or 1.5 changes a column's type. It counts the rows to keep.
func (s *sheet) survey(c *conn) (rows int, err error) {
	sql := "FROM " + s.source()
	keep := -1
	if footer, _ := strconv.Atoi(s.settings.Get("footer")); footer > 0 {
		if err := s.eachRow(c, sql, func([]string) { rows++ }); err != nil {
			return 0, err
		}
		keep, rows = max(rows-footer, 0), 0
	}
	shapes := shapes{}
	var label []byte
	err = s.eachRow(c, sql, func(cells []string) {
		if rows == keep {
			return
		}
		rows, label = rows+1, label[:0]
		for i, cell := range cells {
			if len(label) == 0 {
				label = append(label, cell[:min(len(cell), 20)]...)
			}
			if cell != "" {
				s.columns[i].see(rows, cell, shapes, s.json)
			}
		}
	})
	if last := string(label); err == nil && rows > 1 && !s.json && !s.settings.Has("footer") && totalLabel.MatchString(last) {
		return 0, ambiguous(fmt.Sprintf("the last row starts with %q, so it may be a total, which a sum would count twice", last), "footer=1 to leave it out", "footer=0 to keep it")
	}
	return rows, err
}

// eachRow passes each row that is not blank. Its cells are valid only during the call.
func (s *sheet) eachRow(c *conn, sql string, use func(cells []string)) error {
	cells := make([]string, len(s.columns))
	data, validity := make([]unsafe.Pointer, len(cells)), make([]unsafe.Pointer, len(cells))
	rows, ended := 0, s.json
	err := c.chunks(&engine.Statement{SQL: sql}, func(chunk mapping.DataChunk) error {
		for i := range cells {
			vector := mapping.DataChunkGetVector(chunk, mapping.IdxT(i))
			data[i], validity[i] = mapping.VectorGetData(vector), mapping.VectorGetValidity(vector)
		}
		for row := range int(mapping.DataChunkGetSize(chunk)) {
			filled := s.json
			for i := range cells {
				if cells[i] = ""; isNull(validity[i], row) {
					continue
				}
				cell := borrow(data[i], row)
				if cells[i] = cell; !s.json && cell != "" && (!isPlain(cell[0]) || !isPlain(cell[len(cell)-1])) {
					cells[i] = strings.TrimFunc(cell, func(r rune) bool { return unicode.Is(unicode.Zs, r) })
					s.columns[i].padded = s.columns[i].padded || len(cells[i]) < len(cell)
				}
				filled = filled || cells[i] != ""
			}
			if cells[0] == endMark && !s.json {
				ended = true
			} else if filled {
				rows++
				use(cells)
			}
		}
		return nil
	})
	if err == nil && !ended {
		return unclosedQuote(fmt.Sprint("a row near number ", max(rows, 1)))
	}
	return err
}

func isPlain(c byte) bool { return c > ' ' && c < utf8.RuneSelf }

// missingMarks stand for no value in a column of numbers, dates or booleans.
var missingMarks = []string{"NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", `\N`, "-"}

func (c *column) see(row int, cell string, shapes shapes, exact bool) {
	if c.hopeless {
		return
	}
	fitting := shapes.formsOf(cell)
	if fitting == 0 && !exact && slices.Contains(missingMarks, cell) {
		c.missing++
		return
	}
	c.cells++
	c.hopeless = c.cells%1024 == 0 && c.isPlainlyText()
	c.first.keep(row, cell)
	for f := range text {
		if fitting.has(f) {
			c.fits[f]++
		} else {
			c.misfit[f].keep(row, cell)
		}
	}
	point, comma := fitting.has(pointNumber), fitting.has(commaNumber)
	if point {
		c.digits[0].see(cell, '.')
	}
	if comma {
		c.digits[1].see(cell, ',')
	}
	if point && comma && (c.digits[0].dressed || c.digits[1].dressed) && strings.ContainsAny(cell, ".,") ||
		fitting.has(dayFirst) && fitting.has(monthFirst) && !sameEitherWay(cell) {
		c.twoWays.keep(row, cell)
	}
	c.clock = c.clock || !point && strings.IndexByte(cell, ':') > 0
}

func (c *column) isPlainlyText() bool { return 2*slices.Max(c.fits[:]) < c.cells }

func (c *column) is(f form) bool { return c.cells > 0 && c.forms.has(f) && c.fits[f] == c.cells }

// settle chooses each column's form, or says what would.
func (s *sheet) settle() error {
	for _, c := range s.columns {
		if c.form = text; slices.ContainsFunc(s.settings.Values["text"], func(name string) bool { return name == "*" || strings.EqualFold(name, c.name) }) {
			c.forms, c.cells = 0, min(c.cells, 1)
			clear(c.fits[:])
		}
	}
	numbers := s.prefer(pointNumber, commaNumber, "decimal", "point", "comma")
	dates := s.prefer(dayFirst, monthFirst, "dates", "dmy", "mdy")
	for _, c := range s.columns {
		var fitting []form
		for f := range numberLike {
			if c.is(f) {
				fitting = append(fitting, f)
			}
		}
		switch {
		case c.forms == 1<<nested:
			c.form = nested
		case fitting == nil:
			c.explain(s.json)
		case len(fitting) == 1, c.twoWays.row == 0:
			c.form = fitting[0]
		case slices.Contains(fitting, numbers):
			c.form = numbers
		case slices.Contains(fitting, dates):
			c.form = dates
		case fitting[0] == dayFirst:
			return ambiguous(fmt.Sprintf("in column %q, %s, which may have the day or the month first", c.name, c.twoWays), "dates=dmy", "dates=mdy")
		case s.delimiter != ';' && !strings.Contains(c.twoWays.cell, ","):
			c.form = pointNumber // 1.234 is a thousand and more only where cells are separated by semicolons
		default:
			return ambiguous(fmt.Sprintf("in column %q, %s, which may be decimals or thousands", c.name, c.twoWays), "decimal=point", "decimal=comma")
		}
	}
	return s.checkHeader()
}

// prefer is the one of two forms that a setting names, or else that some columns need while none needs the other.
func (s *sheet) prefer(a, b form, setting, nameA, nameB string) form {
	needs := func(f, other form) bool {
		return slices.ContainsFunc(s.columns, func(c *column) bool { return c.is(f) && !c.is(other) })
	}
	switch given, needsA, needsB := s.settings.Get(setting), needs(a, b), needs(b, a); {
	case given == nameA, given == "" && needsA && !needsB:
		return a
	case given == nameB, given == "" && needsB && !needsA:
		return b
	}
	return text
}

// explain notes why a column that looks like numbers or dates stays text. Codes such as 007 need no note.
func (c *column) explain(json bool) {
	if c.cells == 0 || c.isPlainlyText() || c.fits[code] == c.cells {
		return
	}
	if json && c.fits[pointNumber] == c.cells {
		c.note = "it has numbers in quotes"
		return
	}
	best := form(slices.Index(c.fits[:numberLike], slices.Max(c.fits[:numberLike])))
	if c.note = c.misfit[best].String(); c.fits[best] == 0 {
		c.note = c.first.String()
	}
	c.note += ", which is not a plain number or date, or not written as the rest are"
}
