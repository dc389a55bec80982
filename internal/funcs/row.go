package funcs

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/weir/weir/internal/core"
)

var plainName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

var families = map[string][]string{
	"I": {"int2", "int4", "int8"},
	"N": {"int2", "int4", "int8", "numeric", "float4", "float8"},
	"S": {"timestamp", "timestamptz"},
	"J": {"json", "jsonb"},
	"R": {"int4range", "int8range", "numrange", "daterange", "tsrange", "tstzrange"},
}

var classes = map[string]Class{"aggregate": Aggregate, "ordered": Ordered, "window": Window, "set": Set}

// parseRow reads a row of the table into an overload for each member of its family and each arity.
func parseRow(row string) ([]*Func, error) {
	name, rest, _ := strings.Cut(row, "(")
	written, rest, _ := strings.Cut(rest, ")")
	rest, doc, _ := strings.Cut(rest, " | ")
	rest, arrow := strings.CutPrefix(strings.TrimSpace(rest), "->")
	words := strings.Fields(strings.ReplaceAll(rest, "double precision", "float8"))
	if !arrow || len(words) == 0 {
		return nil, errors.New("write a function as name(type, ...) -> type, then aggregate if it is one")
	}
	base := Func{Name: strings.TrimSpace(name), Written: written, Doc: doc}
	if schema, name, ok := strings.Cut(base.Name, "."); ok {
		base.Schema, base.Name = schema, name
	}
	if err := base.setFlags(words[1:]); err != nil {
		return nil, err
	}
	params := strings.FieldsFunc(written, func(r rune) bool { return r == ',' })
	letter, members := "", []string{""}
	for _, word := range append(params, words[0]) {
		if word = strings.TrimSpace(word); families[word] != nil {
			letter, members = word, families[word]
		}
	}
	var overloads []*Func
	for _, member := range members {
		expanded, err := base.expand(params, words[0], letter, member)
		if err != nil {
			return nil, err
		}
		overloads = append(overloads, expanded...)
	}
	return overloads, nil
}

func (f *Func) setFlags(flags []string) error {
	switches := map[string]*bool{"safe": &f.Safe, "volatile": &f.Volatile, "compare": &f.Compares, "internal": &f.Internal}
	for _, flag := range flags {
		if class, ok := classes[flag]; ok {
			f.Class = class
		} else if on, ok := switches[flag]; ok {
			*on = true
		} else if f.Engine, ok = strings.CutPrefix(flag, "only:"); !ok {
			return fmt.Errorf("unknown word %q; after the result type may come aggregate, window or set", flag)
		}
	}
	return nil
}

// expand fills in one member of a family, and gives an overload for each number of optional parameters.
func (f Func) expand(params []string, result, letter, member string) ([]*Func, error) {
	parse := func(word string) (Param, error) {
		if word == letter {
			word = member
		}
		return parseParam(word)
	}
	if letter == "J" {
		f.Name = strings.ReplaceAll(f.Name, letter, member)
	}
	var err error
	for column := range strings.SplitSeq(result, ",") {
		name, word, named := strings.Cut(column, ":")
		if !named {
			word = name
		}
		if f.Result, err = parse(word); err != nil {
			return nil, err
		}
		if named {
			f.Columns = append(f.Columns, Column{name, f.Result.Type})
		}
	}
	var overloads []*Func
	for _, word := range params {
		word, optional := strings.CutSuffix(strings.TrimSpace(word), "?")
		if optional {
			overloads = append(overloads, new(f))
		}
		word, f.Variadic = strings.CutSuffix(word, "...")
		param, err := parse(word)
		if err != nil {
			return nil, err
		}
		f.Params = append(f.Params, param)
	}
	return append(overloads, &f), nil
}

func parseParam(word string) (Param, error) {
	var p Param
	word, p.Type.Array = strings.CutSuffix(word, "[]")
	switch word {
	case "T":
		p.Form = Shared
	case "any":
		p.Form = Any
	case "unit":
		p.Form, p.Type.Kind = Unit, core.Text
	default:
		if t, ok := core.Opaque[word]; ok {
			p.Type.Kind, p.Type.Def = t.Kind, t.Def
			break
		}
		var ok bool
		if p.Type.Kind, ok = core.KindNamed(strings.ToLower(word)); !ok {
			return p, fmt.Errorf("unknown type %q; use a built-in type, or any", word)
		}
	}
	return p, nil
}
