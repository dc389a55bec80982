// Package format writes results as a table, JSON, CSV or Markdown, row by row.
// In each, a cell stays text: never a terminal command, a formula or markup.
package format

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/weir/weir/internal/core"
)

// Names are the formats that New takes.
var Names = []string{"table", "json", "csv", "markdown"}

// held is how much output is kept back, so that a result within the default byte
// limit is printed whole or not at all.
const held = 1 << 20

// layout appends the parts of one format.
type layout interface {
	head(dst []byte, columns []core.Column) []byte
	row(dst []byte, row []any) []byte
	tail(dst []byte, result *core.Result) []byte
}

// Writer writes one result. Call Columns, then Row for each row, then End or Fail.
type Writer struct {
	out     io.Writer
	layout  layout
	buf     []byte
	flushed bool
	// terminal means that out is one. Then even CSV and JSON spell out control characters.
	terminal bool
}

// New makes a Writer for one of Names. CSV keeps control characters, as data, unless out is a terminal.
func New(name string, out io.Writer, terminal bool) (*Writer, error) {
	layouts := map[string]layout{"table": &table{}, "json": &jsonLayout{}, "csv": &csvLayout{}, "markdown": markdown{}}
	if layouts[name] == nil {
		return nil, fmt.Errorf("there is no format %q; use %s", name, strings.Join(Names, ", "))
	}
	return &Writer{out: out, layout: layouts[name], terminal: terminal}, nil
}

// Write writes a whole result.
func Write(name string, out io.Writer, terminal bool, result *core.Result) error {
	w, err := New(name, out, terminal)
	if err != nil {
		return err
	}
	w.buf = w.layout.head(w.buf, result.Columns)
	for _, row := range result.Rows {
		if err := w.Row(row); err != nil {
			return err
		}
	}
	return w.End(result)
}

// Columns starts the result.
func (w *Writer) Columns(columns []core.Column) error {
	w.buf = w.layout.head(w.buf, columns)
	return nil
}

// Row adds a row.
func (w *Writer) Row(row []any) error {
	if w.buf = w.layout.row(w.buf, row); len(w.buf) > held {
		return w.flush()
	}
	return nil
}

// End finishes the result. Only JSON records that it was cut, or its warnings.
func (w *Writer) End(result *core.Result) error {
	w.buf = w.layout.tail(w.buf, result)
	return w.flush()
}

// Fail drops what has not been written. JSON that is already under way is closed
// with the error in it, and only then does Fail report true.
func (w *Writer) Fail(errorJSON []byte) bool {
	if _, isJSON := w.layout.(*jsonLayout); !isJSON || !w.flushed {
		return false
	}
	w.buf = fmt.Appendf(w.buf, "],\"truncated\":true,%s\n", errorJSON[1:])
	return w.flush() == nil
}

func (w *Writer) flush() error {
	if w.terminal {
		w.buf = []byte(Lines(string(w.buf)))
	}
	_, err := w.out.Write(w.buf)
	w.buf, w.flushed = w.buf[:0], true
	return err
}

// Line spells out each character that could move a terminal's cursor, change its state or reorder its text.
func Line(text string) string { return spell(text, "") }

// Lines is Line for text whose line breaks and tabs should stay.
func Lines(text string) string { return spell(text, "\n\t") }

func spell(text, keep string) string {
	unsafe := func(r rune) bool {
		if r < 0x7f {
			return r < ' ' && !strings.ContainsRune(keep, r)
		}
		return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
	}
	if utf8.ValidString(text) && !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		switch {
		case !unsafe(r):
			b.WriteRune(r)
		case r < ' ':
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		default: // JSON may hold these raw, and this spelling keeps it valid
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	return b.String()
}

func isNumber(c core.Column) bool {
	return c.Type == "integer" || c.Type == "decimal" || c.Type == "float"
}

func headings(columns []core.Column) []any {
	row := make([]any, len(columns))
	for i, c := range columns {
		row[i] = c.Name
	}
	return row
}

// shown is a cell for a person to read.
func shown(cell any) string {
	if cell == nil {
		return "NULL"
	}
	return Line(core.CellText(cell))
}

type jsonLayout struct{ started bool }

func (*jsonLayout) head(dst []byte, columns []core.Column) []byte {
	return core.AppendHead(dst, columns)
}

func (j *jsonLayout) row(dst []byte, row []any) []byte {
	if j.started {
		dst = append(dst, ',')
	}
	j.started = true
	return core.AppendRow(dst, row)
}

func (*jsonLayout) tail(dst []byte, result *core.Result) []byte {
	return append(core.AppendTail(dst, result.Truncated, result.Warnings), '\n')
}
