package action

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/weir/weir/internal/core"
)

const maxDepth = 100

// checker refuses, by panic, a value that lacks a shape. It does what the schema
// does, for servers that enforce none, and says where and why.
type checker struct {
	rules rules
	path  []string
}

func (c *checker) refuse(code core.Code, format string, args ...any) *core.Error {
	at := "the action"
	if len(c.path) > 0 {
		at = strings.TrimPrefix(strings.Join(c.path, ""), ".")
	}
	return core.Errorf(code, "%s: %s", at, fmt.Sprintf(format, args...))
}

func (c *checker) under(step string, s *shape, v any) {
	if c.path = append(c.path, step); len(c.path) > maxDepth {
		panic(core.Errorf(core.TooLarge, "the action is nested more than %d deep", maxDepth))
	}
	c.check(s, v)
	c.path = c.path[:len(c.path)-1]
}

// unknown gives the refusal for a word that one of these rules lacks.
var unknown = map[string]struct {
	code core.Code
	says string
}{
	"table":     {core.UnknownTable, "is not a table handle that was issued for this question"},
	"column":    {core.UnknownColumn, "is not a column handle that was issued for this question"},
	"value":     {core.InvalidRequest, "is not a value handle that was issued for this question"},
	"metric":    {core.UnknownFunction, "is not a metric handle that was issued for this question"},
	"receipt":   {core.InvalidRequest, "is not a receipt"},
	"function":  {core.UnknownFunction, "is not a function of this language"},
	"aggregate": {core.UnknownFunction, "is not an aggregate of this language"},
}

func (c *checker) check(s *shape, v any) {
	switch s.kind {
	case isRef:
		if u, ok := unknown[s.name]; ok && !c.claims(s, v) {
			panic(c.refuse(u.code, "%s %s", shown(v), u.says))
		}
		c.check(c.rules[s.name], v)
	case isChoice:
		i := slices.IndexFunc(s.parts, func(part *shape) bool { return c.claims(part, v) })
		if i < 0 {
			panic(c.refuse(core.Syntax, "%s is not allowed here", shown(v)).Hintf("write %s", c.describe(s)))
		}
		c.check(s.parts[i], v)
	case isObject:
		c.object(s, v)
	case isTuple, isList:
		c.array(s, v)
	default:
		if n, ok := v.(float64); ok && s.kind == isInteger && n > float64(s.max) && s.min != s.max {
			panic(c.refuse(core.TooLarge, "%s is more than %d", shown(v), s.max))
		}
		if !c.claims(s, v) {
			panic(c.refuse(core.Syntax, "%s is not %s", shown(v), c.describe(s)))
		}
	}
}

func (c *checker) object(s *shape, v any) {
	fields, ok := v.(map[string]any)
	if !ok {
		panic(c.refuse(core.Syntax, "%s is not %s", shown(v), c.describe(s)))
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(s.words, key) {
			panic(c.refuse(core.Syntax, "there is no key %s", shown(key)).Hintf("the keys are %s", strings.Join(s.words, ", ")))
		}
	}
	for i, key := range s.words {
		if field, ok := fields[key]; ok {
			c.under("."+key, s.parts[i], field)
		} else if key != s.name {
			panic(c.refuse(core.Syntax, "the key %q is missing", key).Hintf("write every key, with [] or null where it is empty"))
		}
	}
}

func (c *checker) array(s *shape, v any) {
	items, ok := v.([]any)
	switch {
	case !ok:
		panic(c.refuse(core.Syntax, "%s is not a list", shown(v)))
	case s.kind == isTuple && len(items) != len(s.parts):
		panic(c.refuse(core.Syntax, "%s takes %d items, not %d", shown(v), len(s.parts), len(items)))
	case len(items) < s.min:
		panic(c.refuse(core.Syntax, "the list cannot be empty"))
	}
	for i, item := range items {
		c.under("["+strconv.Itoa(i)+"]", s.parts[min(i, len(s.parts)-1)], item)
	}
}

// claims reports whether v is meant as this shape. For a scalar that is the whole
// check; a tuple goes by its tag, and an object by its first required key.
func (c *checker) claims(s *shape, v any) bool {
	switch s.kind {
	case isRef:
		return c.claims(c.rules[s.name], v)
	case isChoice:
		return slices.ContainsFunc(s.parts, func(part *shape) bool { return c.claims(part, v) })
	}
	switch v := v.(type) {
	case nil:
		return s.kind == isNull
	case bool:
		return s.kind == isBool
	case float64:
		return s.kind == isInteger && v == math.Trunc(v) && v >= float64(s.min) && v <= float64(s.max)
	case string:
		return s.kind == isWord && slices.Contains(s.words, v) || s.kind == isName && namePattern.MatchString(v) ||
			s.kind == isText && v != "" && utf8.RuneCountInString(v) <= s.max
	case []any:
		return s.kind == isList || s.kind == isTuple && len(v) > 0 && c.claims(s.parts[0], v[0])
	case map[string]any:
		if s.kind == isObject {
			key, first := s.lead()
			field, ok := v[key]
			return ok && (first.kind != isWord || c.claims(first, field))
		}
	}
	return false
}

// lead is an object's first required key, with its shape.
func (s *shape) lead() (string, *shape) {
	i := min(len(s.name), 1)
	return s.words[i], s.parts[i]
}

func (c *checker) describe(s *shape) string {
	switch s.kind {
	case isRef:
		return c.describe(c.rules[s.name])
	case isChoice:
		parts := make([]string, len(s.parts))
		for i, part := range s.parts {
			parts[i] = c.describe(part)
		}
		return strings.Join(parts, " or ")
	case isWord:
		return `"` + strings.Join(s.words, `"|"`) + `"`
	case isTuple:
		return "[" + c.describe(s.parts[0]) + ",…]"
	case isObject:
		if key, first := s.lead(); first.kind == isWord {
			return `{"` + key + `":` + c.describe(first) + ",…}"
		}
		return "an object with " + strings.Join(s.words, ", ")
	case isInteger:
		return fmt.Sprintf("a whole number from %d to %d", s.min, s.max)
	case isText:
		return fmt.Sprintf("a text of 1 to %d characters", s.max)
	}
	return map[shapeKind]string{isList: "a list", isName: "a short lower-case name", isBool: "true or false", isNull: "null"}[s.kind]
}

// shown is the start of a value, for a message.
func shown(v any) string {
	switch v := v.(type) {
	case nil:
		return "null"
	case string:
		return fmt.Sprintf("%.40q", v)
	case []any:
		if len(v) == 0 {
			return "[]"
		}
		if tag, ok := v[0].(string); ok {
			return "[" + shown(tag) + ",…]"
		}
		return "a list"
	case map[string]any:
		return fmt.Sprintf("an object with the keys %.80q", slices.Sorted(maps.Keys(v))[:min(len(v), 4)])
	}
	return fmt.Sprint(v)
}
