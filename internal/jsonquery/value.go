package jsonquery

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/syntax"
)

// value is parsed JSON that keeps its order, its numbers' digits and its place.
type value struct {
	kind  jsontext.Kind
	pos   core.Pos
	key   string // under which its object holds it
	text  string // of a string or a number
	items []value
}

// The kinds, as jsontext names them.
const (
	object, list, text, number, yes, no, null jsontext.Kind = '{', '[', '"', '0', 't', 'f', 'n'
)

type parser struct {
	jsontext.Decoder
	buffer bytes.Buffer
	source string
	open   []value // the members of the objects and lists that have not ended yet
	ended  []value // the members of those that have
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

// parse reads a text into values that last until the parser's next use.
func (p *parser) parse(source string) value {
	if err := syntax.CheckText(source); err != nil {
		panic(err)
	}
	if rest, ok := strings.CutPrefix(source, "\ufeff"); ok {
		source = "   " + rest
	}
	p.source, p.open, p.ended = source, p.open[:0], p.ended[:0]
	p.buffer.Reset()
	p.buffer.WriteString(source)
	p.Reset(&p.buffer)
	var v value
	v.kind, v.pos, v.text = p.token()
	v.items = p.members(v.kind, v.pos)
	if strings.TrimSpace(source[p.InputOffset():]) != "" {
		panic(core.Errorf(core.Syntax, "there is more after the JSON query").At(core.Pos(p.InputOffset() + 1)))
	}
	return v
}

func (p *parser) token() (kind jsontext.Kind, pos core.Pos, content string) {
	start := p.InputOffset()
	token, err := p.ReadToken()
	if err != nil {
		panic(syntaxError(err))
	}
	for p.source[start] <= ' ' || p.source[start] == ',' || p.source[start] == ':' {
		start++
	}
	switch kind, content = token.Kind(), p.source[start:p.InputOffset()]; kind {
	case object, list:
		content = ""
	case text:
		if content = content[1 : len(content)-1]; strings.IndexByte(content, '\\') >= 0 {
			content = token.String()
		}
	}
	return kind, core.Pos(start + 1), content
}

// members reads the rest of an object or a list that has just begun.
func (p *parser) members(kind jsontext.Kind, pos core.Pos) []value {
	if kind != object && kind != list {
		return nil
	}
	if p.StackDepth() > syntax.MaxNesting {
		panic(syntax.TooDeep().At(pos))
	}
	first := len(p.open)
	for next, at, word := p.token(); next != '}' && next != ']'; next, at, word = p.token() {
		key := ""
		if kind == object {
			key = word
			next, _, word = p.token()
		}
		items := p.members(next, at)
		p.open = append(p.open, value{})
		item := &p.open[len(p.open)-1]
		item.kind, item.pos, item.key, item.text, item.items = next, at, key, word, items
	}
	start := len(p.ended)
	p.ended, p.open = append(p.ended, p.open[first:]...), p.open[:first]
	return slices.Clip(p.ended[start:])
}

func syntaxError(err error) *core.Error {
	cause, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok || errors.Is(err, io.ErrUnexpectedEOF) {
		return core.Errorf(core.Syntax, "the JSON query ends too soon")
	}
	return core.Errorf(core.Syntax, "the query is not valid JSON: %.100s", cause.Err).At(core.Pos(cause.ByteOffset + 1))
}

// get finds the first of these keys that an object has, or nil.
func (v *value) get(keys ...string) *value {
	for _, key := range keys {
		for i := range v.items {
			if have := v.items[i].key; len(have) == len(key) && have[0] == key[0] && have == key {
				return &v.items[i]
			}
		}
	}
	return nil
}

// only refuses an object with any other key, since to ignore one could change the answer.
func (v *value) only(keys ...string) {
	for i := range v.items {
		if item := &v.items[i]; !slices.Contains(keys, item.key) {
			panic(item.unknownKey(keys))
		}
	}
}

func (v *value) unknownKey(keys []string) *core.Error {
	err := v.wrong("unknown key %.80q", v.key)
	if near := catalog.Nearest(v.key, keys, func(key string) string { return key }); near >= 0 {
		return err.Hintf("did you mean %q?", keys[near])
	}
	return err.Hintf("the keys here are %s", strings.Join(keys, ", "))
}

// each is the members of a list, or else the value alone.
func (v *value) each() []value {
	if v.kind == list {
		return v.items
	}
	return []value{*v}
}

func (v *value) string() string {
	if v.kind != text {
		panic(v.wrong("a name in quotes is needed here"))
	}
	return v.text
}

func (v *value) wrong(format string, args ...any) *core.Error {
	return core.Errorf(core.Syntax, format, args...).At(v.pos)
}

// node makes an expression at the value's place.
func (v *value) node(kind syntax.Kind, args ...*syntax.Expr) *syntax.Expr {
	return &syntax.Expr{Kind: kind, Pos: v.pos, Args: args}
}

func (v *value) call(name string, args ...*syntax.Expr) *syntax.Expr {
	return &syntax.Expr{Kind: syntax.Call, Name: name, Pos: v.pos, Args: args}
}

var literalKinds = map[jsontext.Kind]syntax.Kind{text: syntax.String, number: syntax.Number, yes: syntax.Bool, no: syntax.Bool, null: syntax.Null}

func (v *value) literal() *syntax.Expr {
	kind, ok := literalKinds[v.kind]
	if !ok {
		panic(v.wrong("a string, a number, true, false or null is needed here"))
	}
	return &syntax.Expr{Kind: kind, Pos: v.pos, Name: v.text}
}
