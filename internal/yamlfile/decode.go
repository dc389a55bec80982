package yamlfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/weir/weir/internal/catalog"
)

// Aliases can repeat or contain themselves, so the walk is bounded.
const (
	maxValues = 2_000_000
	maxDepth  = 32
)

type decoder struct {
	source *Source
	env    env
	values int
	lines  []string
}

func (d *decoder) fail(n *yaml.Node, path []string, err error) error {
	return &Error{File: d.source.File, Line: n.Line, Path: strings.Join(path, "."), Err: err}
}

func isEmpty(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.Tag == "!!null" && (n.Value == "" || n.Value == "~")
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// tagged reports whether a value starts with !. YAML would drop it, and turn "! deleted" into "deleted".
func (d *decoder) tagged(n *yaml.Node) bool {
	if n.Style&yaml.TaggedStyle != 0 {
		return n.Tag != "!!str"
	}
	if n.Line < 1 || n.Line > len(d.lines) || !strings.Contains(d.lines[n.Line-1], "! ") {
		return false
	}
	line := []rune(d.lines[n.Line-1])
	return n.Column <= len(line) && line[n.Column-1] == '!'
}

// decode stores n in v. A list or map whose key is written is never nil, even with
// nothing under it: an empty "roles:" or "show:" must grant nothing, not everything.
func (d *decoder) decode(n *yaml.Node, v reflect.Value, path []string) error {
	if d.values++; d.values > maxValues || len(path) > maxDepth {
		return d.fail(n, nil, errors.New("the file is too large or too deep once its aliases are expanded"))
	}
	n = resolve(n)
	if d.tagged(n) {
		return d.fail(n, path, errors.New("a value that starts with ! needs quotes"))
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.decode(n, v.Elem(), path)
	case reflect.Struct:
		return d.decodeStruct(n, v, path)
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		return d.entries(n, path, func(key, value *yaml.Node, path []string) error {
			elem := reflect.New(v.Type().Elem()).Elem()
			err := d.decode(value, elem, path)
			v.SetMapIndex(reflect.ValueOf(key.Value).Convert(v.Type().Key()), elem)
			return err
		})
	case reflect.Slice:
		return d.decodeList(n, v, path)
	case reflect.Interface:
		if n.Kind == yaml.SequenceNode {
			var list []any
			err := d.decodeList(n, reflect.ValueOf(&list).Elem(), path)
			v.Set(reflect.ValueOf(list))
			return err
		}
	}
	if err := d.decodeScalar(n, v); err != nil {
		return d.fail(n, path, err)
	}
	return nil
}

func (d *decoder) decodeList(n *yaml.Node, v reflect.Value, path []string) error {
	if n.Kind != yaml.SequenceNode && !isEmpty(n) {
		return d.fail(n, path, errors.New("expected a list, such as [a, b]"))
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
	for i, item := range n.Content {
		if err := d.decode(item, v.Index(i), d.enter(path, strconv.Itoa(i), item)); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) decodeStruct(n *yaml.Node, v reflect.Value, path []string) error {
	var names []string
	var fields []reflect.Value
	for i := range v.NumField() {
		name, option, _ := strings.Cut(v.Type().Field(i).Tag.Get("yaml"), ",")
		if option == "shorthand" && n.Kind == yaml.ScalarNode {
			return d.decode(n, v.Field(i), path)
		}
		if name != "" && name != "-" {
			names, fields = append(names, name), append(fields, v.Field(i))
		}
	}
	return d.entries(n, path, func(key, value *yaml.Node, inner []string) error {
		if i := slices.Index(names, key.Value); i >= 0 {
			return d.decode(value, fields[i], inner)
		}
		if isEmpty(value) && n.Style == yaml.FlowStyle {
			return d.fail(key, path, errors.New("unknown key with no value; inside { }, a value that holds a comma needs quotes"))
		}
		if near := catalog.Nearest(key.Value, names, strings.Clone); near >= 0 {
			return d.fail(key, path, fmt.Errorf("unknown key %q; did you mean %q?", key.Value, names[near]))
		}
		return d.fail(key, path, fmt.Errorf("unknown key %q; the keys here are %s", key.Value, strings.Join(names, ", ")))
	})
}

// entries visits a mapping's entries, and then those that it merges in with << and does not replace.
func (d *decoder) entries(n *yaml.Node, path []string, visit func(key, value *yaml.Node, path []string) error) error {
	seen := map[string]*yaml.Node{} // the mapping that set each key
	for queue := []*yaml.Node{n}; len(queue) > 0; queue = queue[1:] {
		m := resolve(queue[0])
		if d.values++; d.values > maxValues || m.Kind != yaml.MappingNode && !isEmpty(m) {
			return d.fail(m, path, errors.New("expected keys with values, such as {key: value}"))
		}
		for pair := range slices.Chunk(m.Content, 2) {
			key, value := resolve(pair[0]), pair[1]
			switch {
			case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
				queue = append(queue, value.Content...)
			case key.Tag == "!!merge":
				queue = append(queue, value)
			case key.Kind != yaml.ScalarNode:
				return d.fail(key, path, errors.New("a key must be a name"))
			case seen[key.Value] == m:
				return d.fail(key, path, fmt.Errorf("the key %q is written twice", key.Value))
			case seen[key.Value] == nil:
				seen[key.Value] = m
				if err := visit(key, value, d.enter(path, key.Value, key)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (d *decoder) enter(path []string, name string, n *yaml.Node) []string {
	path = append(slices.Clip(path), name)
	d.source.lines[strings.Join(path, ".")] = n.Line
	return path
}

func (d *decoder) decodeScalar(n *yaml.Node, v reflect.Value) error {
	if n.Kind != yaml.ScalarNode {
		return errors.New("expected one value; text that starts with { or [, or holds \": \", needs quotes")
	}
	if isEmpty(n) {
		return nil
	}
	text, err := d.env.expand(n.Value)
	if err != nil {
		return err
	}
	switch {
	case v.Kind() == reflect.String:
		v.SetString(text)
	case v.Kind() == reflect.Interface && n.Style != 0:
		v.Set(reflect.ValueOf(text))
	case v.Kind() == reflect.Interface:
		if n.Tag != "!!null" {
			v.Set(reflect.ValueOf(plainValue(text)))
		}
	case v.Type() == reflect.TypeFor[time.Duration]():
		text, scale := strings.ReplaceAll(text, " ", ""), int64(1)
		if days, ok := strings.CutSuffix(text, "d"); ok && len(days) <= 5 {
			text, scale = days+"h", 24
		}
		duration, err := time.ParseDuration(text)
		if err != nil {
			return errors.New("expected a length of time with its unit, such as 15s, 2m or 30d")
		}
		v.SetInt(int64(duration) * scale)
	case v.CanInt():
		number, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 64)
		if err != nil {
			return errors.New("expected a whole number, such as 1000")
		}
		v.SetInt(number)
	default:
		if (&yaml.Node{Kind: yaml.ScalarNode, Value: text}).Decode(v.Addr().Interface()) != nil {
			return fmt.Errorf("expected a %s", v.Kind())
		}
	}
	return nil
}

var number = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)

// plainValue types an unquoted value without losing a character of it. YAML's own
// rules would turn the tenant 007 into 7, and 12e3 into 12000.
func plainValue(text string) any {
	switch {
	case strings.EqualFold(text, "true"), strings.EqualFold(text, "false"):
		return strings.EqualFold(text, "true")
	case !number.MatchString(text):
		return text
	}
	if i, err := strconv.ParseInt(text, 10, 64); err == nil {
		return i
	}
	return json.Number(text)
}
