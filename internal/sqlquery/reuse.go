package sqlquery

import (
	"reflect"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/weir/weir/internal/syntax"
)

// Parsing costs several times all the rest of compiling, and programs send the same text
// again and again with other values in it. So the trees of recent shapes are kept, and
// only their literals replaced. Binding and policy still run on every call.
const (
	maxShapes    = 512
	maxShapeSize = 4 << 10
)

var shapes, _ = lru.New[string, *sync.Pool](maxShapes) // fails only for a size below 1

// template is a parsed text, with the node of each of its literals.
type template struct {
	tree  *syntax.Query
	nodes []*syntax.Expr // nil for a literal that the parser or the reader made into something else
	texts []string       // of those; the template fits only a query that has the same
}

// Reuse calls use with the tree of text, if a text of its shape was seen before. The tree
// is valid only during the call, and its places may be those of the other text.
func Reuse(text string, use func(*syntax.Query)) {
	if len(text) > maxShapeSize || syntax.CheckText(text) != nil {
		return
	}
	shape, literals, ok := lift(text)
	if !ok {
		return
	}
	pool, seen := shapes.Get(shape)
	if !seen {
		shapes.Add(shape, new(sync.Pool))
		return
	}
	t, _ := pool.Get().(*template)
	if t == nil || !t.fill(literals) {
		if t = newTemplate(text, literals); t == nil {
			return
		}
	}
	use(t.tree)
	pool.Put(t)
}

func (t *template) fill(literals []literal) bool {
	for i, l := range literals {
		if t.nodes[i] != nil {
			t.nodes[i].Name = l.text
		} else if t.texts[i] != l.text {
			return false
		}
	}
	return true
}

func newTemplate(text string, literals []literal) *template {
	tree, err := Read(text)
	if err != nil {
		return nil
	}
	found := map[literal]*syntax.Expr{}
	eachExpr(reflect.ValueOf(tree), map[*syntax.Expr]bool{}, func(e *syntax.Expr) {
		found[literal{e.Kind, int(e.Pos) - 1, e.Name}] = e
		if e.Kind == syntax.Call && e.Name == "metric" && len(e.Args) > 0 {
			delete(found, literal{syntax.String, int(e.Args[0].Pos) - 1, e.Args[0].Name}) // it also names its column
		}
	})
	t := &template{tree: tree}
	for _, l := range literals {
		t.nodes, t.texts = append(t.nodes, found[l]), append(t.texts, l.text)
	}
	return t
}

// eachExpr visits every expression in a tree once, innermost first.
func eachExpr(v reflect.Value, seen map[*syntax.Expr]bool, visit func(*syntax.Expr)) {
	switch v.Kind() {
	case reflect.Pointer:
		e, isExpr := v.Interface().(*syntax.Expr)
		if v.IsNil() || seen[e] {
			return
		}
		if eachExpr(v.Elem(), seen, visit); isExpr {
			seen[e] = true
			visit(e)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			eachExpr(v.Field(i), seen, visit)
		}
	case reflect.Slice:
		for i := range v.Len() {
			eachExpr(v.Index(i), seen, visit)
		}
	}
}

type literal struct {
	kind  syntax.Kind
	start int
	text  string
}

// lift takes the plain numbers and strings out of a text. It gives up on any text in which the
// parser might end a token elsewhere: comments, dollars, escapes, prefixes and exponents.
func lift(text string) (shape string, literals []literal, ok bool) {
	if strings.Contains(text, "--") || strings.Contains(text, "/*") || strings.ContainsAny(text, "$&") {
		return "", nil, false
	}
	var rest strings.Builder
	rest.Grow(len(text) + 8)
	literals = make([]literal, 0, 8)
	var end int
	for i := 0; i < len(text); i = end {
		l := literal{start: i}
		switch c := text[i]; {
		case c == '"' || c == '\'':
			if end = i + 2 + strings.IndexByte(text[i+1:], c); end == i+1 {
				return "", nil, false
			}
			if c == '\'' {
				l.kind, l.text = syntax.String, text[i+1:end-1]
			}
		case isDigit(c):
			if end = skip(text, i, isDigit); end+1 < len(text) && text[end] == '.' && isDigit(text[end+1]) {
				end = skip(text, end+1, isDigit)
			} else if c == '0' && end > i+1 {
				return "", nil, false
			}
			l.kind, l.text = syntax.Number, text[i:end]
		default:
			end = max(i+1, skip(text, i, isWord))
		}
		if l.kind == syntax.Null {
			rest.WriteString(text[i:end])
			continue
		}
		if i > 0 && joins(text[i-1]) || end < len(text) && joins(text[end]) {
			return "", nil, false
		}
		literals = append(literals, l)
		rest.WriteByte(0) // which no query holds
		rest.WriteByte(byte(l.kind))
	}
	return rest.String(), literals, true
}

func skip(text string, i int, over func(byte) bool) int {
	for i < len(text) && over(text[i]) {
		i++
	}
	return i
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isWord(c byte) bool {
	return isDigit(c) || c == '_' || c >= 0x80 || c|0x20 >= 'a' && c|0x20 <= 'z'
}

// joins reports whether a byte could make one token with a literal beside it.
func joins(c byte) bool { return isWord(c) || c == '.' || c == '\'' }
