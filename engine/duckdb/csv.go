package duckdb

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// record is one of a file's first rows that is not blank.
type record struct {
	cells  []string
	filled int
	offset int64
}

// endMark is a staged CSV file's last row. At a quote that is never closed, DuckDB stops without a word.
const endMark = "\x1eend of the file"

var separatorLine = regexp.MustCompile(`^"?sep=(.)"?\n`)

// stageCSV finds the delimiter and the header in the file's head. DuckDB's own detection
// is not used, since it takes a file with one bad line for a single column, or skips rows.
func (s *sheet) stageCSV(in *bufio.Reader, out io.Writer) error {
	skip, _ := strconv.Atoi(s.settings.Get("skip"))
	for ; s.skipped < skip; s.skipped++ {
		if _, err := in.ReadBytes('\n'); err != nil {
			return errors.New("no line is left after those that skip leaves out")
		}
	}
	head, err := in.Peek(in.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	delimiters, start := "\t;,|", 0
	if m := separatorLine.FindSubmatch(head); m != nil {
		delimiters, start = string(m[1]), len(m[0])
	}
	if given := s.settings.Get("delimiter"); given != "" {
		delimiters = strings.Replace(given, "tab", "\t", 1)
	}
	records := s.split(head[start:], delimiters)
	if records == nil {
		return errors.New("the file is empty")
	}
	if !s.settings.Has("skip") {
		records = s.dropTitles(records)
	}
	start += int(records[0].offset)
	start += len(head[start:]) - len(bytes.TrimLeft(head[start:], "\n"))
	s.skipped += bytes.Count(head[:start], []byte{'\n'})
	s.header = s.settings.Get("header") != "false"
	for _, title := range records[0].cells {
		if !utf8.ValidString(title) {
			return notUTF8("the header")
		}
		if !s.header {
			title = ""
		}
		s.columns = append(s.columns, &column{name: norm.NFC.String(strings.Join(strings.Fields(title), " ")), forms: everyForm})
	}
	_, _ = in.Discard(start) // it was peeked
	_, err = io.Copy(out, io.MultiReader(in, strings.NewReader("\n"+endMark+"\n")))
	return err
}

// split takes the delimiter under which the most rows have the same number of cells, and more than one.
func (s *sheet) split(head []byte, delimiters string) (best []record) {
	if first, _ := utf8.DecodeRuneInString(delimiters); len(delimiters) == utf8.RuneLen(first) {
		s.delimiter = first
	}
	best, most := readRecords(head, s.delimiter), 0
	for _, delimiter := range delimiters {
		records := readRecords(head, delimiter)
		if width, agree := commonWidth(records); width > 1 && agree > most {
			s.delimiter, best, most = delimiter, records, agree
		}
	}
	return best
}

func commonWidth(records []record) (width, agree int) {
	counts := map[int]int{}
	for _, r := range records {
		n := len(r.cells)
		if counts[n]++; counts[n] > agree || counts[n] == agree && n > width {
			width, agree = n, counts[n]
		}
	}
	return width, agree
}

func readRecords(head []byte, delimiter rune) (records []record) {
	reader := csv.NewReader(bytes.NewReader(head))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = delimiter, -1, true, delimiter != '\t' && delimiter != ' '
	for len(records) < 200 {
		r := record{offset: reader.InputOffset()}
		var err error
		if r.cells, err = reader.Read(); err != nil {
			break
		}
		for _, cell := range r.cells {
			if strings.TrimSpace(cell) != "" {
				r.filled++
			}
		}
		if r.filled > 0 {
			records = append(records, r)
		}
	}
	return records
}

// dropTitles leaves out the rows at the top that are much emptier than a row of names below them.
func (s *sheet) dropTitles(records []record) []record {
	fullest := slices.MaxFunc(records, func(a, b record) int { return a.filled - b.filled }).filled
	width, _ := commonWidth(records)
	first := slices.IndexFunc(records, func(r record) bool {
		return 2*r.filled > min(fullest, width) && (r.filled > 2 || r.filled >= min(fullest, width))
	})
	isValue := func(cell string) bool { return formsOf(strings.TrimSpace(cell)) != 0 && !year.MatchString(cell) }
	if first <= 0 || slices.ContainsFunc(records[first].cells, isValue) {
		return records
	}
	s.notes = append(s.notes, fmt.Sprintf("the %d row(s) above the header %.60q are left out as a title; ?skip=0 keeps them",
		first, strings.Join(records[first].cells, string(s.delimiter))))
	return records[first:]
}

var year = regexp.MustCompile(`^\s*(19|20)\d\d\s*$`)

// checkHeader stops where the first row could as well be data: wherever a column has a type, it fits that too.
func (s *sheet) checkHeader() error {
	var fitting []string
	for _, c := range s.columns {
		if c.form == text || c.form == nested {
			continue
		}
		if !formsOf(c.name).has(c.form) {
			return nil
		}
		fitting = append(fitting, c.name)
	}
	years := len(fitting) > 1 && !slices.ContainsFunc(fitting, func(title string) bool { return !year.MatchString(title) })
	if fitting == nil || years || s.json || s.settings.Has("header") {
		return nil
	}
	return ambiguous(fmt.Sprintf("line %d may be names or data, since it has %q", s.skipped+1, fitting[0]), "header=true", "header=false")
}
