package action

import (
	"fmt"
	"strconv"
	"strings"
)

// Grammar is the GBNF of a turn that allows these kinds of action. It accepts a
// part of what Schema does (see tighten), as compact JSON with its keys in order.
func (h *Handles) Grammar(kinds ...Kind) string {
	p := &printer{rules: tighten(language(h, kinds), h), reached: []string{"root"}}
	for i := 0; i < len(p.reached); i++ {
		p.write(ruleName(p.reached[i]), " ::= ")
		p.grammar(p.rules[p.reached[i]])
		p.write("\n")
	}
	// Neighbouring literals become one.
	return strings.ReplaceAll(string(p.out), `" "`, "")
}

func ruleName(rule string) string { return strings.ReplaceAll(rule, "_", "-") }

func (p *printer) grammar(s *shape) {
	switch s.kind {
	case isRef:
		p.reach(s.name)
		p.write(ruleName(s.name))
	case isWord:
		if len(s.words) == 1 {
			p.write(`"\"`, s.words[0], `\""`)
		} else {
			p.write(`"\"" ("`, strings.Join(s.words, `" | "`), `") "\""`)
		}
	case isTuple:
		p.write(`"[" `)
		p.each(s.parts, ` "," `, p.grammar)
		if len(s.parts) > 0 {
			p.write(" ")
		}
		p.write(`"]"`)
	case isObject:
		p.objectGrammar(s)
	case isList:
		p.listGrammar(s)
	case isChoice:
		p.write("(")
		p.each(s.parts, " | ", p.grammar)
		p.write(")")
	case isInteger:
		p.write(integerGrammar(s.min, s.max))
	case isText:
		p.write(`"\"" ([^"\\\x00-\x1F\x7F] | "\\" ["\\n]){1,`, strconv.Itoa(s.max), `} "\""`)
	case isName:
		p.write(`"\"" `, nameStart, " ", nameRest, ` "\""`)
	case isBool:
		p.write(`("true" | "false")`)
	case isNull:
		p.write(`"null"`)
	}
}

func (p *printer) objectGrammar(s *shape) {
	p.write(`"{" `)
	for i, key := range s.words {
		optional := key == s.name
		if optional {
			p.write("(")
		}
		p.write(`"\"`, key, `\":" `)
		p.grammar(s.parts[i])
		if i < len(s.words)-1 {
			p.write(` "," `)
		}
		if optional {
			p.write(")? ")
		}
	}
	p.write(` "}"`)
}

func (p *printer) listGrammar(s *shape) {
	if !p.rules.possible(s.parts[0]) {
		p.write(`"[]"`)
		return
	}
	p.write(`"[" (`)
	p.grammar(s.parts[0])
	if s.max != 1 {
		repeat := "*"
		if s.max > 0 {
			repeat = fmt.Sprintf("{%d,%d}", max(s.min-1, 0), s.max-1)
		}
		p.write(` ("," `)
		p.grammar(s.parts[0])
		p.write(")", repeat)
	}
	p.write(")")
	if s.min == 0 {
		p.write("?")
	}
	p.write(` "]"`)
}

// integerGrammar matches from low, which is 0 or 1, up to high, which is a digit followed by zeros.
func integerGrammar(low, high int) string {
	digits := strconv.Itoa(high)
	zeros := len(digits) - 1
	choices := []string{`"` + digits + `"`}
	if low == 0 {
		choices = append(choices, `"0"`)
	}
	if zeros > 0 {
		choices = append(choices, fmt.Sprintf("[1-9] [0-9]{0,%d}", zeros-1))
	}
	if digits[0] > '1' {
		choices = append(choices, fmt.Sprintf("[1-%c] [0-9]{%d}", digits[0]-1, zeros))
	}
	return "(" + strings.Join(choices, " | ") + ")"
}
