package duckdb

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// sheet is a text file on its way to being a table. Its rows are staged as plain CSV,
// which DuckDB reads twice: for us to see every cell, and then to store them in their types.
type sheet struct {
	dataFile
	settings settings
	staged   string

	delimiter rune
	columns   []*column
	header    bool     // the staged file starts with one
	skipped   int      // lines above the staged ones
	json      bool     // a cell is as it stands: not trimmed, and empty is not NULL
	notes     []string // for the operator
}

func (c *conn) loadText(file dataFile, settings settings) error {
	staged, err := os.CreateTemp("", "weir-*.csv")
	if err != nil {
		return err
	}
	defer func() { _, _ = staged.Close(), os.Remove(staged.Name()) }()
	s := &sheet{dataFile: file, settings: settings, staged: staged.Name(), delimiter: ','}
	if err := s.stage(staged); err != nil {
		return err
	}
	rows, err := s.survey(c)
	if err != nil {
		return s.explain(err)
	}
	if err := s.settle(); err != nil {
		return err
	}
	return s.explain(s.store(c, rows))
}

func (s *sheet) stage(to io.Writer) error {
	file, err := os.Open(s.path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	var raw io.Reader = file
	if strings.EqualFold(filepath.Ext(s.path), ".gz") {
		if raw, err = gzip.NewReader(file); err != nil {
			return err
		}
	}
	charset := encoding.Nop
	if label := s.settings.Get("encoding"); label != "" {
		if charset, err = htmlindex.Get(label); err != nil {
			return fmt.Errorf("there is no encoding %q", label)
		}
	}
	in := bufio.NewReaderSize(transform.NewReader(bufio.NewReaderSize(raw, 1<<20), transform.Chain(unicode.BOMOverride(charset.NewDecoder()), newlines{})), 1<<20)
	out := bufio.NewWriterSize(to, 1<<20)
	if strings.Contains(s.format, "json") {
		err = s.stageJSON(in, out)
	} else {
		err = s.stageCSV(in, out)
	}
	return cmp.Or(err, out.Flush())
}

// newlines makes every line end a line feed, since DuckDB takes only one kind in a file.
type newlines struct{ transform.NopResetter }

func (newlines) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		line, rest, found := bytes.Cut(src[read:], []byte{'\r'})
		n := copy(dst[written:], line)
		switch written, read = written+n, read+n; {
		case n < len(line), found && written == len(dst):
			return written, read, transform.ErrShortDst
		case !found:
			return written, read, nil
		case len(rest) == 0 && !atEOF:
			return written, read, transform.ErrShortSrc
		case len(rest) == 0 || rest[0] != '\n':
			dst[written] = '\n'
			written++
		}
		read++
	}
	return written, read, nil
}

// source reads the staged rows as text columns c0, c1 and so on.
func (s *sheet) source() string {
	columns := make([]string, len(s.columns))
	for i := range columns {
		columns[i] = fmt.Sprintf("c%d: 'VARCHAR'", i)
	}
	return fmt.Sprintf(`read_csv(%s, auto_detect = false, delim = %s, quote = '"', escape = '"', header = %t, allow_quoted_nulls = %t,
		null_padding = true, parallel = false, hive_partitioning = false, buffer_size = 16000000, max_line_size = 16000000, columns = {%s})`,
		quote(literally.Replace(s.staged)), quote(string(s.delimiter)), s.header, !s.json, strings.Join(columns, ", "))
}

func (s *sheet) store(c *conn, rows int) error {
	var outputs, filled, comments []string
	used := map[string]bool{}
	for i, col := range s.columns {
		cell := fmt.Sprint("c", i)
		if col.padded {
			cell = "nullif(trim(" + cell + "), '')"
		}
		filled = append(filled, cell+" IS NOT NULL")
		if col.name == "" && col.cells+col.missing == 0 && i > 0 {
			continue
		}
		base := cmp.Or(col.name, fmt.Sprint("column", i+1))
		unique := base
		for n := 2; used[strings.ToLower(unique)]; n++ {
			unique = fmt.Sprint(base, "_", n)
		}
		used[strings.ToLower(unique)] = true
		outputs = append(outputs, col.convert(cell)+" AS "+name(unique))
		if col.note != "" {
			// A description holds no cell, since callers who may not see that row read it.
			slog.Warn(fmt.Sprintf("weir: %s: column %q is read as text: %s", filepath.Base(s.path), unique, col.note))
			comments = append(comments, "COMMENT ON COLUMN "+name(s.table)+"."+name(unique)+" IS 'Text, since not every value is a plain number or date'")
		}
	}
	for _, note := range s.notes {
		slog.Warn("weir: " + filepath.Base(s.path) + ": " + note)
	}
	sql := "CREATE TABLE " + name(s.table) + " AS SELECT " + strings.Join(outputs, ", ") + " FROM (FROM " + s.source()
	if !s.json {
		sql += " WHERE c0 IS DISTINCT FROM " + quote(endMark) + " AND (" + strings.Join(filled, " OR ") + ")"
	}
	if footer, _ := strconv.Atoi(s.settings.Get("footer")); footer > 0 {
		sql += fmt.Sprint(" LIMIT ", rows)
	}
	return c.exec(sql + "); " + strings.Join(comments, "; "))
}

var csvError = regexp.MustCompile(`CSV Error on Line: (\d+)`)

// explain words DuckDB's complaint about the staged file as one about the operator's.
func (s *sheet) explain(err error) error {
	failed, ok := errors.AsType[failure](err)
	if !ok {
		return err
	}
	text, place := string(failed), "a line"
	if m := csvError.FindStringSubmatch(text); m != nil {
		line, _ := strconv.Atoi(m[1])
		place = fmt.Sprint("line ", line+s.skipped)
	}
	switch {
	case strings.Contains(text, "Invalid unicode"):
		return notUTF8(place)
	case strings.Contains(text, "Expected Number of Columns"):
		return ambiguous(fmt.Sprintf("%s has more than %d cells: a value with %q in it lacks its quotes, or the table was mistaken", place, len(s.columns), s.delimiter), "delimiter=", "skip=LINES")
	case strings.Contains(text, "unterminated quote"), strings.Contains(text, "state machine"):
		return unclosedQuote(place)
	}
	first, _, _ := strings.Cut(text, "\n")
	return errors.New(first)
}

func unclosedQuote(place string) error {
	return fmt.Errorf(`%s has a quote that is not closed, or text after one; write a quote inside a quoted value as ""`, place)
}

func notUTF8(place string) error {
	return ambiguous(place+" is not UTF-8, so its encoding must be named", "encoding=windows-1252", "encoding=NAME")
}
