package compute

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weir/weir/internal/core"
)

// A JSON value is its text, and a jsonb value the text that PostgreSQL would print for it.

var jsonFuncs = map[string]Func{
	"->":  arrow,
	"->>": func(c *Call) any { return unquoted(arrow(c)) },
	"#>":  of2(descend),
	"#>>": of2(func(text string, path []any) any { return unquoted(descend(text, path)) }),
	"?":   of2(hasKey),
	"?|": of2(func(text string, keys []any) bool {
		return slices.ContainsFunc(keys, func(key any) bool { return key != nil && hasKey(text, key.(string)) })
	}),
	"?&": of2(func(text string, keys []any) bool {
		return !slices.ContainsFunc(keys, func(key any) bool { return key != nil && !hasKey(text, key.(string)) })
	}),
	"@>(json, json)": of2(func(a, b string) bool {
		if kindOf(a) == '[' && kindOf(b) != '[' && kindOf(b) != '{' {
			b = "[" + b + "]"
		}
		return contains(a, b)
	}),
}

func init() {
	for name, f := range map[string]Func{
		"to_J":                  func(c *Call) any { return c.json(c.toJSON(c.Types[0], c.Args[0])) },
		"J_build_array":         func(c *Call) any { return c.json("[" + strings.Join(c.jsonArguments(), ", ") + "]") },
		"J_build_object":        buildObject,
		"J_extract_path":        func(c *Call) any { return descend(c.text(0), c.Args[1:]) },
		"J_extract_path_text":   func(c *Call) any { return unquoted(descend(c.text(0), c.Args[1:])) },
		"J_typeof":              of1(func(text string) string { return cmp.Or(jsonKinds[kindOf(text)], "number") }),
		"J_array_length":        of1(func(text string) int64 { return int64(len(membersOf(text, '['))) }),
		"J_object_keys":         eachMember('{', func(m member) any { return m.key }),
		"J_array_elements":      eachMember('[', func(m member) any { return m.value }),
		"J_array_elements_text": eachMember('[', func(m member) any { return unquoted(m.value) }),
		"J_each":                eachMember('{', func(m member) any { return []any{m.key, m.value} }),
		"J_each_text":           eachMember('{', func(m member) any { return []any{m.key, unquoted(m.value)} }),
	} {
		table[strings.Replace(name, "J", "json", 1)], table[strings.Replace(name, "J", "jsonb", 1)] = f, f
	}
}

var jsonKinds = map[byte]string{'{': "object", '[': "array", '"': "string", 't': "boolean", 'f': "boolean", 'n': "null"}

func kindOf(text string) byte { return (strings.TrimSpace(text) + " ")[0] }

type member struct{ key, value string }

// members lists an object's fields or an array's elements.
func members(text string) (all []member) {
	kind := kindOf(text)
	if kind != '{' && kind != '[' {
		return nil
	}
	in := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true))
	_, _ = in.ReadToken()
	for in.PeekKind() != '}' && in.PeekKind() != ']' {
		var m member
		if kind == '{' {
			key, err := in.ReadToken()
			need(err == nil, badText)
			m.key = key.String()
		}
		value, err := in.ReadValue()
		need(err == nil, badText)
		m.value = string(value)
		all = append(all, m)
	}
	return all
}

func membersOf(text string, kind byte) []member {
	need(kindOf(text) == kind, badArgument)
	return members(text)
}

func eachMember(kind byte, f func(member) any) Func {
	return of1(func(text string) []any { return mapped(membersOf(text, kind), f) })
}

// child is the field of a name or the element at a position, or nil.
func child(text string, at any) any {
	all := members(text)
	if i, isPosition := at.(int64); isPosition && kindOf(text) == '[' {
		if n := int64(len(all)); i >= -n && i < n {
			return all[floorMod(i, n)].value
		}
	} else if kindOf(text) == '{' {
		for _, m := range slices.Backward(all) {
			if at == m.key {
				return m.value
			}
		}
	}
	return nil
}

// arrow takes a jsonb scalar for an array of one, as PostgreSQL does.
func arrow(c *Call) any {
	if text := c.text(0); c.Types[0].Kind == core.JSONB && kindOf(text) != '{' && kindOf(text) != '[' {
		return child("["+text+"]", c.Args[1])
	}
	return child(c.text(0), c.Args[1])
}

func descend(text string, path []any) any {
	var found any = text
	for _, step := range path {
		if found == nil || step == nil {
			return nil
		}
		if i, err := strconv.ParseInt(step.(string), 10, 32); err == nil && kindOf(found.(string)) == '[' {
			step = i
		}
		found = child(found.(string), step)
	}
	return found
}

// unquoted is a JSON value, or nil, as text.
func unquoted(v any) any {
	text, _ := v.(string)
	switch kindOf(text) {
	case 'n':
		return nil
	case '"':
		plain, err := jsontext.AppendUnquote(nil, strings.TrimSpace(text))
		need(err == nil, badText)
		return string(plain)
	}
	return v
}

func quoted(text string) string {
	out, _ := jsontext.AppendQuote(nil, text) // bad bytes are replaced
	return string(out)
}

func hasKey(text, key string) bool {
	if kindOf(text) == '{' {
		return child(text, key) != nil
	}
	return text == quoted(key) || slices.Contains(members(text), member{value: quoted(key)})
}

func contains(a, b string) bool {
	if kind := kindOf(b); kind != '{' && kind != '[' {
		return a == b || jsonKinds[kind] == "" && jsonKinds[kindOf(a)] == "" && same(Read(core.Numeric.Type(), a, nil), Read(core.Numeric.Type(), b, nil))
	}
	have := members(a)
	return kindOf(a) == kindOf(b) && !slices.ContainsFunc(members(b), func(want member) bool {
		return !slices.ContainsFunc(have, func(m member) bool { return m.key == want.key && contains(m.value, want.value) })
	})
}

// maxJSONWork bounds normalJSON, which reads a value once for each level that it is nested at.
const maxJSONWork = 8 * MaxSize

func normalJSON(text string) string {
	need(jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)), badText)
	work := 0
	return normal(strings.TrimSpace(text), &work)
}

func normal(text string, work *int) string {
	*work += len(text)
	need(*work <= maxJSONWork, tooLarge)
	switch kind := kindOf(text); kind {
	case '"':
		return quoted(unquoted(text).(string))
	case 't', 'f', 'n':
		return text
	case '[', '{':
		all := members(text)
		if kind == '{' { // the last of a name counts, and shorter names come first
			slices.Reverse(all)
			slices.SortStableFunc(all, func(a, b member) int { return cmp.Or(len(a.key)-len(b.key), strings.Compare(a.key, b.key)) })
			all = slices.CompactFunc(all, func(a, b member) bool { return a.key == b.key })
		}
		texts := make([]string, len(all))
		for i, m := range all {
			if texts[i] = normal(m.value, work); kind == '{' {
				texts[i] = quoted(m.key) + ": " + texts[i]
			}
		}
		return text[:1] + strings.Join(texts, ", ") + text[len(text)-1:]
	}
	return Write(core.Numeric.Type(), new(Env).Parse(core.Numeric.Type(), text))
}

// json is a text as the call's type.
func (c *Call) json(text string) string {
	if c.Result.Kind == core.JSONB {
		return normalJSON(text)
	}
	return text
}

func (e *Env) toJSON(t core.Type, v any) string {
	switch {
	case v == nil:
		return "null"
	case t.Array:
		var texts []string
		for _, element := range v.([]any) {
			texts = append(texts, e.toJSON(t.Elem(), element))
		}
		return "[" + strings.Join(texts, ",") + "]"
	case t.IsNumber(), t.Is(core.Bool), t.Is(core.JSON), t.Is(core.JSONB):
		return e.Text(t, v)
	case t.IsMoment():
		return quoted(Cell(t, v, e.Zone).(string))
	}
	return quoted(e.Text(t, v))
}

func (c *Call) jsonArguments() []string {
	texts := make([]string, len(c.Args))
	for i, v := range c.Args {
		texts[i] = c.toJSON(c.Types[i], v)
	}
	return texts
}

func buildObject(c *Call) any {
	need(len(c.Args)%2 == 0, badArgument)
	var fields []string
	for pair := range slices.Chunk(c.jsonArguments(), 2) {
		kind := kindOf(pair[0])
		if need(kind != 'n' && kind != '{' && kind != '[', badArgument); kind != '"' {
			pair[0] = quoted(pair[0])
		}
		fields = append(fields, pair[0]+" : "+pair[1])
	}
	return c.json("{" + strings.Join(fields, ", ") + "}")
}
