// Package eval measures Weir against reference queries.
package eval

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Case is one line of a cases.jsonl file, or one statement of an SQL file.
type Case struct {
	ID       string `json:"id"`
	Database string `json:"db"`
	Engine   string `json:"engine"` // whose dialect SQL is in
	SQL      string `json:"sql"`
	// TieAtLimit says that the query has several right results.
	TieAtLimit bool `json:"tie_at_limit"`

	Question     string   `json:"question"`
	Instructions string   `json:"instructions"`
	Alternatives []string `json:"alternatives"`
	Ordered      bool     `json:"ordered"`
}

// ReadCases reads JSON lines, or else SQL statements that end in semicolons. A case with no id is named by its line.
func ReadCases(path string) ([]Case, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	text := string(data)
	if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		return statements(filepath.Base(path), text), nil
	}
	var cases []Case
	for i, line := range strings.Split(text, "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		c := Case{ID: fmt.Sprintf("%s:%d", filepath.Base(path), i+1)}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
		if c.SQL == "" {
			return nil, fmt.Errorf(`%s:%d: the case has no "sql"`, path, i+1)
		}
		cases = append(cases, c)
	}
	return cases, nil
}

// token is a comment (the first group), the mark that opens a dollar-quoted text (the second), or any other piece of SQL.
// PostgreSQL's own scanner would give up on the whole log at its first broken statement.
var token = regexp.MustCompile(`(?s)^(?:(\s+|--[^\n]*|/\*.*?\*/)|(\$(?:[A-Za-z_]\w*)?\$)|[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|[\w$]+|.)`)

func statements(name, text string) (cases []Case) {
	start, line, counted := -1, 1, 0
	end := func(at int) {
		if start >= 0 {
			line += strings.Count(text[counted:start], "\n")
			cases = append(cases, Case{ID: fmt.Sprintf("%s:%d", name, line), SQL: strings.TrimSpace(text[start:at])})
			counted, start = start, -1
		}
	}
	for at := 0; at < len(text); {
		m := token.FindStringSubmatch(text[at:])
		if m[0] == ";" {
			end(at)
		} else if m[1] == "" && start < 0 {
			start = at
		}
		at += len(m[0])
		if closing := strings.Index(text[at:], m[2]); m[2] != "" && closing >= 0 {
			at += closing + len(m[2])
		}
	}
	end(len(text))
	return cases
}
