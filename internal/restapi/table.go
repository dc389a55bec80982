package restapi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weir/weir/internal/core"
)

const (
	// maxColumns and maxCells stop a reply whose keys are data from filling memory with nulls.
	maxColumns = 200
	maxCells   = 500_000
	// maxFlatten is how deep nested objects become columns. Deeper ones stay JSON.
	maxFlatten = 2
)

type member struct {
	name  string
	value jsontext.Value
}

// members lists a valid object's fields, or an array's elements, in order.
func members(v jsontext.Value) []member {
	var out []member
	dec := jsontext.NewDecoder(bytes.NewBuffer(v))
	if _, err := dec.ReadToken(); err != nil {
		return nil
	}
	for kind := dec.PeekKind(); kind != '}' && kind != ']' && kind != 0; kind = dec.PeekKind() {
		var m member
		if v.Kind() == '{' {
			name, _ := dec.ReadToken()
			m.name = name.String()
		}
		value, _ := dec.ReadValue()
		m.value = value.Clone()
		out = append(out, m)
	}
	return out
}

// tabulate makes a table of a reply's list, or else of its one object, and gives the rest of the reply beside it.
func tabulate(body json.RawMessage, field string) (core.Result, json.RawMessage) {
	list, rest := findList(jsontext.Value(body), field, maxFlatten)
	var items []member
	switch {
	case list != nil:
		items = members(list)
	case jsontext.Value(body).Kind() == '{' && !bytes.Contains(body, []byte("[{")):
		items = []member{{value: jsontext.Value(body)}}
	default:
		return core.Result{}, body
	}
	t := table{rows: len(items), index: map[string]int{}}
	for row, item := range items {
		if !t.add(row, nil, item.value) {
			return core.Result{}, body
		}
	}
	return t.result(), json.RawMessage(rest)
}

// findList looks for the rows in an envelope: under the given name, under a usual one, or in its only list of objects.
func findList(v jsontext.Value, field string, depth int) (list, rest jsontext.Value) {
	if v.Kind() == '[' {
		return v, nil
	}
	if v.Kind() != '{' || depth == 0 {
		return nil, nil
	}
	fields := members(v)
	names := []string{"data", "items", "results", "records", "rows", "value", "_embedded"}
	if field != "" {
		names = []string{field}
	}
	at := slices.IndexFunc(fields, func(m member) bool {
		return slices.Contains(names, m.name) && (m.value.Kind() == '[' || m.value.Kind() == '{')
	})
	if at < 0 {
		var lists []int
		for i, m := range fields {
			// An empty list in an object with an id is a field of that record, not the reply's rows.
			if bytes.HasPrefix(m.value, []byte("[{")) || string(m.value) == "[]" && !slices.ContainsFunc(fields, isID) && !has(m.name, "error", "warning") {
				lists = append(lists, i)
			}
		}
		if len(lists) != 1 {
			return nil, nil
		}
		at = lists[0]
	}
	if list, fields[at].value = findList(fields[at].value, "", depth-1); list == nil {
		return nil, nil
	}
	var kept [][]byte
	for _, m := range fields {
		if m.value != nil {
			kept = append(kept, slices.Concat(quote(m.name), []byte(":"), m.value))
		}
	}
	if kept == nil {
		return list, nil
	}
	return list, slices.Concat([]byte("{"), bytes.Join(kept, []byte(",")), []byte("}"))
}

func isID(m member) bool { return strings.EqualFold(m.name, "id") }

// table gathers JSON values by column, since a column's type depends on all of them.
type table struct {
	rows    int
	index   map[string]int
	names   []string
	columns [][]jsontext.Value
}

func (t *table) add(row int, path []string, v jsontext.Value) bool {
	if v.Kind() == '{' && len(path) <= maxFlatten {
		for _, m := range members(v) {
			if !t.add(row, append(path, m.name), m.value) {
				return false
			}
		}
		return true
	}
	key := strings.Join(path, "\x00")
	at, ok := t.index[key]
	if !ok {
		if at = len(t.names); at == maxColumns || (at+1)*t.rows > maxCells {
			return false
		}
		t.index[key] = at
		t.names = append(t.names, t.name(path))
		t.columns = append(t.columns, make([]jsontext.Value, t.rows))
	}
	t.columns[at][row] = v
	return true
}

// name makes a column name that needs no quotes in SQL, and that no other column has.
func (t *table) name(path []string) string {
	name := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return '_'
	}, cmp.Or(strings.Join(path, "_"), "value"))
	if unicode.IsDigit(rune(name[0])) {
		name = "_" + name
	}
	for n, stem := 2, name; slices.Contains(t.names, name); n++ {
		name = stem + "_" + strconv.Itoa(n)
	}
	return name
}

func (t *table) result() core.Result {
	result := core.Result{Columns: make([]core.Column, len(t.names)), Rows: make([][]any, t.rows)}
	for row := range result.Rows {
		result.Rows[row] = make([]any, len(t.names))
	}
	for at, values := range t.columns {
		kind := core.Untyped
		for _, v := range values {
			kind = widen(kind, kindOf(v))
		}
		result.Columns[at] = core.Column{Name: t.names[at], Type: kind.Type().Public()}
		for row, v := range values {
			result.Rows[row][at] = cell(v, kind)
		}
	}
	return result
}

// APIs write money as strings to keep it exact. Strings of digits alone stay text: they are ids and codes.
var decimal = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^-?(0|[1-9]\d*)\.\d+$`) })

func kindOf(v jsontext.Value) core.Kind {
	switch v.Kind() {
	case 't', 'f':
		return core.Bool
	case '{', '[':
		return core.JSONB
	case '0':
		if _, err := strconv.ParseInt(string(v), 10, 64); err == nil {
			return core.Int8
		}
		if !bytes.ContainsAny(v, "eE") {
			return core.Numeric
		}
		if _, err := strconv.ParseFloat(string(v), 64); err == nil {
			return core.Float8
		}
		return core.Text
	case '"':
		text := unquote(v)
		if decimal().MatchString(text) {
			return core.Numeric
		}
		if _, err := time.Parse(time.DateOnly, text); err == nil {
			return core.Date
		}
		if _, err := time.Parse(time.RFC3339, text); err == nil {
			return core.Timestamptz
		}
		return core.Text
	}
	return core.Untyped
}

func widen(a, b core.Kind) core.Kind {
	if a == b || a == core.Untyped || b == core.Untyped || a.Type().IsNumber() && b.Type().IsNumber() {
		return max(a, b)
	}
	return core.Text
}

func cell(v jsontext.Value, kind core.Kind) any {
	if v == nil || v.Kind() == 'n' {
		return nil
	}
	text := unquote(v)
	switch kind {
	case core.Bool:
		return text == "true"
	case core.Int8:
		n, _ := strconv.ParseInt(text, 10, 64)
		return n
	case core.Float8:
		f, _ := strconv.ParseFloat(text, 64)
		return f
	case core.JSONB:
		return json.RawMessage(v)
	}
	return text
}

// unquote gives a string's text, and any other value's JSON.
func unquote(v jsontext.Value) string {
	if v.Kind() == '"' {
		v, _ = jsontext.AppendUnquote(nil, v)
	}
	return string(v)
}
