package action

import (
	"slices"
	"strings"
)

// A shape describes some JSON values. The language is written once in shapes,
// and its JSON Schema, its GBNF and its checker are all read off them.
type shape struct {
	kind     shapeKind
	name     string   // of the rule that a ref stands for; an object's optional first key; a text's pattern
	words    []string // that a word may be; an object's keys
	parts    []*shape // of a tuple, an object or a choice; a list's item
	min, max int      // of an integer; of the length of a list or a text
}

type shapeKind uint8

const (
	isRef shapeKind = iota
	isWord
	isTuple
	isObject
	isList
	isChoice
	isInteger
	isText
	isName
	isBool
	isNull
)

var (
	null    = &shape{kind: isNull}
	boolean = &shape{kind: isBool}
)

func ref(rule string) *shape         { return &shape{kind: isRef, name: rule} }
func word(words ...string) *shape    { return &shape{kind: isWord, words: words} }
func choice(parts ...*shape) *shape  { return &shape{kind: isChoice, parts: parts} }
func integer(low, high int) *shape   { return &shape{kind: isInteger, min: low, max: high} }
func text(longest int) *shape        { return &shape{kind: isText, min: 1, max: longest} }
func list(item *shape, n int) *shape { return &shape{kind: isList, parts: []*shape{item}, min: n} }
func tuple(parts ...*shape) *shape   { return &shape{kind: isTuple, parts: parts} }

// tagged is a tuple that starts with this word.
func tagged(tag string, parts ...*shape) *shape {
	return tuple(append([]*shape{word(tag)}, parts...)...)
}

// object takes keys and their shapes in turn. It is closed, and needs every key.
func object(pairs ...any) *shape {
	s := &shape{kind: isObject, words: make([]string, len(pairs)/2), parts: make([]*shape, len(pairs)/2)}
	for i := range s.words {
		s.words[i], s.parts[i] = pairs[2*i].(string), pairs[2*i+1].(*shape)
	}
	return s
}

// rules are named shapes. The one called "root" is an action.
type rules map[string]*shape

// possible reports whether any value has the shape. None has where it needs a
// kind of handle that was not issued. Printers leave those out, since grammar
// engines refuse an empty enumeration.
func (r rules) possible(s *shape) bool {
	switch s.kind {
	case isWord:
		return len(s.words) > 0
	case isRef:
		// Only the rules of handles can be empty, and none of them leads back to itself.
		rule := r[s.name]
		return rule.kind != isWord && !strings.HasPrefix(s.name, "col") || r.possible(rule)
	case isTuple, isObject:
		return !slices.ContainsFunc(s.parts, func(part *shape) bool { return !r.possible(part) })
	case isChoice:
		return slices.ContainsFunc(s.parts, r.possible)
	case isList:
		return s.min == 0 || r.possible(s.parts[0])
	}
	return true
}

// printer writes the rules that can be reached from the root.
type printer struct {
	rules   rules
	out     []byte
	reached []string
}

func (p *printer) write(parts ...string) {
	for _, part := range parts {
		p.out = append(p.out, part...)
	}
}

// reach gives the rule's place among those to print.
func (p *printer) reach(rule string) int {
	if !slices.Contains(p.reached, rule) {
		p.reached = append(p.reached, rule)
	}
	return slices.Index(p.reached, rule)
}

// each prints those of the shapes that are possible, with a separator between them.
func (p *printer) each(shapes []*shape, separator string, show func(*shape)) {
	next := ""
	for _, s := range shapes {
		if p.rules.possible(s) {
			p.write(next)
			show(s)
			next = separator
		}
	}
}
