// Package yamlfile reads a configuration file strictly: an unknown key, a repeated
// key, a value of the wrong kind and an unset ${VAR} are errors with their line.
// No error repeats a value, since it may be a secret.
package yamlfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Error is a mistake in a configuration.
type Error struct {
	File string // empty where the configuration was written in Go
	Line int    // from 1; 0 where it is not known
	Path string // such as "roles.analyst.orders.hide"
	Err  error
}

func (e *Error) Error() string {
	text := e.Err.Error()
	if e.Path != "" {
		text = e.Path + ": " + text
	}
	switch {
	case e.Line > 0:
		return fmt.Sprintf("%s, line %d: %s", e.File, e.Line, text)
	case e.File != "":
		return e.File + ": " + text
	}
	return text
}

func (e *Error) Unwrap() error { return e.Err }

// Source is a file that was read. It finds the lines of mistakes that show later.
type Source struct {
	File  string
	lines map[string]int // by path
}

// ErrorAt places err at the entry that path leads to, or at the nearest one above it. s may be nil.
func (s *Source) ErrorAt(err error, path ...string) *Error {
	e := &Error{Path: strings.Join(path, "."), Err: err}
	if s != nil {
		e.File = s.File
		for n := len(path); n > 0 && e.Line == 0; n-- {
			e.Line = s.lines[strings.Join(path[:n], ".")]
		}
	}
	return e
}

// ReadText reads a text file as UTF-8, honouring a byte-order mark.
func ReadText(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return string(data), err
}

// Load reads the file into the struct that out points at, by its yaml tags. A field
// tagged "shorthand" takes the value where a scalar stands for its whole struct.
func Load(path string, out any) (*Source, error) {
	text, err := ReadText(path)
	if err != nil {
		if e, ok := errors.AsType[*fs.PathError](err); ok {
			err = e.Err
		}
		return nil, &Error{File: path, Err: err}
	}
	if at := hardSpace.FindStringIndex(text); at != nil {
		return nil, &Error{File: path, Line: lineOf(text, at), Err: errors.New("the line has a no-break space, as text copied from a page may; retype it as a plain one")}
	}
	env, err := readEnv(filepath.Join(filepath.Dir(path), ".env"))
	if err != nil {
		return nil, err
	}
	source := &Source{File: path, lines: map[string]int{}}
	documents := yaml.NewDecoder(strings.NewReader(text))
	for first := true; ; first = false {
		var document yaml.Node
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			return source, nil
		} else if err != nil {
			return nil, syntaxError(path, text, err)
		}
		root := document.Content[0]
		if isEmpty(root) {
			continue
		}
		if !first {
			return nil, &Error{File: path, Line: document.Line, Err: errors.New("a second document starts here; remove the ---")}
		}
		d := decoder{source: source, env: env, lines: strings.Split(text, "\n")}
		if err := d.decode(root, reflect.ValueOf(out).Elem(), nil); err != nil {
			return nil, err
		}
	}
}

var syntaxPlace = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// slips are the usual causes of a file that does not parse, which the parser's own words do not name.
var slips = []struct {
	pattern *regexp.Regexp
	says    string
}{
	{regexp.MustCompile("(?m)^```"), "a Markdown fence was copied with the text; remove the ``` lines"},
	{regexp.MustCompile(`(?m)^ *\t[ \t]*[^\s#]`), "the line is indented with a tab; YAML takes only spaces"},
	{regexp.MustCompile(`(?m)^[^#\n]*[{\[][^\n]*[:,\[] *\$\{|^[^#\n]*\[\$\{`), `inside { } or [ ], put a variable in quotes: "${NAME}"`},
}

// hardSpace may parse, as a part of a key or a value, so it is looked for first.
var hardSpace = regexp.MustCompile(`(?m)^ *(?:[\w"./*-]+:|-)?\x{a0}`)

func lineOf(text string, at []int) int { return strings.Count(text[:at[0]], "\n") + 1 }

func syntaxError(path, text string, err error) *Error {
	for _, slip := range slips {
		if at := slip.pattern.FindStringIndex(text); at != nil {
			return &Error{File: path, Line: lineOf(text, at), Err: errors.New(slip.says)}
		}
	}
	e := &Error{File: path, Err: err}
	if place := syntaxPlace.FindStringSubmatch(err.Error()); place != nil {
		e.Line, _ = strconv.Atoi(place[1])
		e.Err = errors.New("not valid YAML: " + strings.TrimPrefix(err.Error(), place[0]))
	}
	return e
}
