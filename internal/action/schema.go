package action

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// Schema is the JSON Schema of a turn that allows these kinds of action.
//
// It keeps to what XGrammar, llguidance and llama.cpp all read alike: anyOf and
// never oneOf, and tuples closed by their length rather than by "items": false.
// It is sent with every turn and no model reads it, so its definitions go by letters.
func (h *Handles) Schema(kinds ...Kind) json.RawMessage {
	p := &printer{rules: language(h, kinds), out: make([]byte, 0, 8192)}
	p.schema(p.rules["root"])
	p.out = append(p.out[:len(p.out)-1], `,"$defs":{`...)
	for i := 0; i < len(p.reached); i++ {
		p.write(when(i > 0, ","), `"`, letter(i), `":`)
		p.schema(p.rules[p.reached[i]])
	}
	p.write("}}")
	return p.out
}

func letter(i int) string { return "abcdefghijklmnopqrstuvwxyz"[i : i+1] }

// usedOnce are the rules that have a name only for the checker's or the grammar's sake.
var usedOnce = []string{"table", "column", "metric", "receipt", "function", "aggregate", "agg_options", "window"}

var schemaTypes = map[shapeKind]string{
	isTuple: `"type":"array",`, isList: `"type":"array",`, isObject: `"type":"object",`,
}

func (p *printer) schema(s *shape) { p.typedSchema(s, schemaTypes[s.kind]) }

// typedSchema prints a schema that opens with typed, which is empty where the choice around it has said the type.
func (p *printer) typedSchema(s *shape, typed string) {
	if s.kind == isRef && slices.Contains(usedOnce, s.name) {
		p.schema(p.rules[s.name])
		return
	}
	p.write("{", typed)
	switch s.kind {
	case isRef:
		p.write(`"$ref":"#/$defs/`, letter(p.reach(s.name)), `"`)
	case isWord:
		if len(s.words) == 1 && !handleText.MatchString(s.words[0]) {
			p.write(`"const":"`, s.words[0], `"`)
		} else {
			p.write(`"enum":`)
			p.words(s.words)
		}
	case isTuple:
		n := strconv.Itoa(len(s.parts))
		p.write(`"prefixItems":[`)
		p.each(s.parts, ",", p.schema)
		p.write(`],"minItems":`, n, `,"maxItems":`, n)
	case isObject:
		p.objectSchema(s)
	case isList:
		p.listSchema(s)
	case isChoice:
		p.choiceSchema(s)
	case isInteger:
		if s.min == s.max {
			p.write(`"const":`, strconv.Itoa(s.min))
		} else {
			p.write(`"type":"integer","minimum":`, strconv.Itoa(s.min), `,"maximum":`, strconv.Itoa(s.max))
		}
	case isText:
		p.write(`"type":"string","minLength":1,"maxLength":`, strconv.Itoa(s.max))
	case isName:
		p.write(`"type":"string","pattern":"`, namePattern.String(), `"`)
	case isBool:
		p.write(`"type":"boolean"`)
	case isNull:
		p.write(`"type":"null"`)
	}
	p.write("}")
}

func (p *printer) choiceSchema(s *shape) {
	if s.parts[0] == null && s.parts[1].kind == isWord {
		p.write(`"enum":[null,"`, strings.Join(s.parts[1].words, `","`), `"]`)
		return
	}
	show := p.schema
	if !slices.ContainsFunc(s.parts, func(part *shape) bool { return part.kind != s.parts[0].kind }) {
		p.write(schemaTypes[s.parts[0].kind])
		show = func(part *shape) { p.typedSchema(part, "") }
	}
	p.write(`"anyOf":[`)
	p.each(s.parts, ",", show)
	p.write("]")
}

func (p *printer) objectSchema(s *shape) {
	p.write(`"properties":{`)
	for i, key := range s.words {
		if i > 0 {
			p.write(",")
		}
		p.write(`"`, key, `":`)
		p.schema(s.parts[i])
	}
	required := s.words
	if s.name != "" {
		required = required[1:]
	}
	p.write(`},"required":`)
	p.words(required)
	p.write(`,"additionalProperties":false`)
}

func (p *printer) listSchema(s *shape) {
	if !p.rules.possible(s.parts[0]) {
		p.write(`"maxItems":0`)
		return
	}
	p.write(`"items":`)
	p.schema(s.parts[0])
	if s.min > 0 {
		p.write(`,"minItems":`, strconv.Itoa(s.min))
	}
}

// words needs no escaping: every word is Weir's own.
func (p *printer) words(words []string) {
	p.write("[")
	for i, w := range words {
		if i > 0 {
			p.write(",")
		}
		p.write(`"`, w, `"`)
	}
	p.write("]")
}
