package action

import (
	"encoding/json"
	"strconv"
)

// Schema is the JSON Schema of a turn that allows these kinds of action.
//
// It keeps to what XGrammar, llguidance and llama.cpp all read alike: anyOf and
// never oneOf, and tuples closed by their length rather than by "items": false.
func (h *Handles) Schema(kinds ...Kind) json.RawMessage {
	p := &printer{rules: language(h, kinds), out: make([]byte, 0, 8192)}
	p.write(`{"type":"object","anyOf":[`)
	p.each(p.rules["root"].parts, ",", p.schema)
	p.write(`],"$defs":{`)
	for i := 0; i < len(p.reached); i++ {
		if i > 0 {
			p.write(",")
		}
		p.write(`"`, p.reached[i], `":`)
		p.schema(p.rules[p.reached[i]])
	}
	p.write("}}")
	return p.out
}

func (p *printer) schema(s *shape) {
	switch s.kind {
	case isRef:
		p.reach(s.name)
		p.write(`{"$ref":"#/$defs/`, s.name, `"}`)
	case isWord:
		p.write(`{"enum":`)
		p.words(s.words)
		p.write("}")
	case isTuple:
		n := strconv.Itoa(len(s.parts))
		p.write(`{"type":"array","prefixItems":[`)
		p.each(s.parts, ",", p.schema)
		p.write(`],"minItems":`, n, `,"maxItems":`, n, "}")
	case isObject:
		p.objectSchema(s)
	case isList:
		p.listSchema(s)
	case isChoice:
		p.write(`{"anyOf":[`)
		p.each(s.parts, ",", p.schema)
		p.write("]}")
	case isInteger:
		p.write(`{"type":"integer","minimum":`, strconv.Itoa(s.min), `,"maximum":`, strconv.Itoa(s.max), "}")
	case isText:
		p.write(`{"type":"string","minLength":1,"maxLength":`, strconv.Itoa(s.max), "}")
	case isName:
		p.write(`{"type":"string","pattern":"`, namePattern.String(), `"}`)
	case isBool:
		p.write(`{"type":"boolean"}`)
	case isNull:
		p.write(`{"type":"null"}`)
	}
}

func (p *printer) objectSchema(s *shape) {
	p.write(`{"type":"object","properties":{`)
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
	p.write(`,"additionalProperties":false}`)
}

func (p *printer) listSchema(s *shape) {
	if !p.rules.possible(s.parts[0]) {
		p.write(`{"type":"array","maxItems":0}`)
		return
	}
	p.write(`{"type":"array","items":`)
	p.schema(s.parts[0])
	if s.min > 0 {
		p.write(`,"minItems":`, strconv.Itoa(s.min))
	}
	p.write("}")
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
