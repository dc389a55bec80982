package duckdb

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// maxKeys bounds the columns of a file whose keys are really data.
const maxKeys = 2000

// jsonForms are what a value of each JSON kind may be. Only a string is taken for a date.
var jsonForms = map[jsontext.Kind]forms{
	'"': 1<<yearFirst | 1<<zoned, '0': 1 << pointNumber, 't': 1 << boolean, 'f': 1 << boolean, '{': 1 << nested, '[': 1 << nested, 'n': everyForm | 1<<nested,
}

// stageJSON writes each object, of a sequence or of one array, as a row. DuckDB's
// reader would take its numbers through float64.
func (s *sheet) stageJSON(in io.Reader, out *bufio.Writer) error {
	s.json = true
	decoder, positions := jsontext.NewDecoder(in), map[string]int{}
	var cells [][]byte
	for n := 1; ; {
		var err error
		switch kind := decoder.PeekKind(); {
		case kind == '{':
			if cells, err = s.readObject(decoder, positions, cells); err == nil {
				_, _ = out.Write(bytes.Join(cells, []byte{','})) // Flush reports a failure
				_, err = out.WriteString(",\n")                  // so that no row is a blank line
				n++
			}
		case kind == '[' && decoder.StackDepth() == 0, kind == ']', kind == 0:
			_, err = decoder.ReadToken()
		default:
			err = errors.New("it is not an object")
		}
		switch {
		case errors.Is(err, io.EOF) && s.columns == nil:
			return errors.New("the file is empty")
		case errors.Is(err, io.EOF):
			s.columns = append(s.columns, &column{})
			return nil
		case err != nil:
			return fmt.Errorf("record %d is not valid JSON: %w", n, err)
		}
	}
}

func (s *sheet) readObject(decoder *jsontext.Decoder, positions map[string]int, cells [][]byte) ([][]byte, error) {
	for i := range cells {
		cells[i] = cells[i][:0]
	}
	_, _ = decoder.ReadToken() // the brace that was peeked
	for {
		key, err := decoder.ReadToken()
		if err != nil || key.Kind() == '}' {
			return cells, err
		}
		i, known := positions[key.String()]
		if !known {
			if i = len(cells); i == maxKeys {
				return nil, fmt.Errorf("there are more than %d keys, and each would be a column", maxKeys)
			}
			positions[key.String()], cells = i, append(cells, nil)
			s.columns = append(s.columns, &column{name: key.String(), forms: jsonForms['n']})
		}
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		kind := value.Kind()
		if s.columns[i].forms &= jsonForms[kind]; kind == '"' {
			value, _ = jsontext.AppendUnquote(nil, value) // the decoder has checked it
		}
		if kind != 'n' {
			cells[i] = append(append(append(cells[i], '"'), bytes.ReplaceAll(value, []byte(`"`), []byte(`""`))...), '"')
		}
	}
}
