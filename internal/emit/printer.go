package emit

import (
	"strconv"
	"strings"
	"sync"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/plan"
)

// maxSQL bounds the text, which a form that repeats an argument could double at each level.
const maxSQL = 16 << 20

type printer struct {
	*Dialect
	sql     []byte
	alias   string
	params  []Param
	numbers numbering[Param]
	rels    numbering[*plan.Rel]
	ctes    numbering[*plan.CTE]
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Print prints a scoped plan. Errors travel by panic to the core.Catch here.
func Print(d *Dialect, q *plan.Query) (sql string, params []Param, err error) {
	defer core.Catch(&err)
	for _, rewrite := range d.Rewrites {
		if err := rewrite(q); err != nil {
			return "", nil, err
		}
	}
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	p := printer{Dialect: d, sql: (*buffer)[:0], alias: "t"}
	if d.AliasPrefix != nil {
		p.alias = d.AliasPrefix(q)
	}
	p.query(q)
	*buffer = p.sql
	return string(p.sql), p.params, nil
}

// numbering gives each distinct thing a number from 1. Most queries have so few that a map would be the slow part.
type numbering[T comparable] struct {
	first [8]T
	rest  map[T]int
	count int
}

func (n *numbering[T]) of(thing T) int {
	for i := range min(n.count, len(n.first)) {
		if n.first[i] == thing {
			return i + 1
		}
	}
	if number, ok := n.rest[thing]; ok {
		return number
	}
	if n.count++; n.count <= len(n.first) {
		n.first[n.count-1] = thing
		return n.count
	}
	if n.rest == nil {
		n.rest = map[T]int{}
	}
	n.rest[thing] = n.count
	return n.count
}

func (p *printer) text(s string) { p.sql = append(p.sql, s...) }

func (p *printer) numbered(prefix string, n int) {
	if p.sql = append(p.sql, prefix...); n < 10 {
		p.sql = append(p.sql, byte('0'+n))
	} else {
		p.sql = strconv.AppendInt(p.sql, int64(n), 10)
	}
}

func (p *printer) name(name string) {
	p.text(p.Quote)
	if p.Backslashes {
		name = strings.ReplaceAll(name, `\`, `\\`)
	}
	if strings.Contains(name, p.Quote) {
		name = strings.ReplaceAll(name, p.Quote, p.Quote+p.Quote)
	}
	p.text(name)
	p.text(p.Quote)
}

func (p *printer) qualifiedName(schema, name string) {
	if schema != "" {
		p.name(schema)
		p.text(".")
	}
	p.name(name)
}

// comma separates entry i of a list from the one before.
func (p *printer) comma(i int) {
	if i > 0 {
		p.text(", ")
	}
}

// value binds a constant. Equal values share a parameter, or GROUP BY would not know its own keys.
func (p *printer) value(e *plan.Expr) {
	if e.Unusual && !p.Native {
		panic(p.lacks(e.Pos, "this spelling of a "+e.Type.Kind.String()).Hintf("write dates as '2025-01-31', intervals as '7 days' and arrays as ARRAY[...]"))
	}
	param, n := Param{e.Type, e.Text}, len(p.params)+1
	if !p.Positional {
		n = p.numbers.of(param)
	}
	if n > p.MaxParams {
		panic(core.Errorf(core.TooLarge, "the query has more than %d values", p.MaxParams))
	}
	if n > len(p.params) {
		p.params = append(p.params, param)
	}
	p.sql = p.Placeholder(p.sql, n, param)
}

func (p *printer) lacks(pos core.Pos, what string) *core.Error {
	return core.Errorf(core.Unsupported, "%s is not supported on %s", what, p.Name).At(pos)
}
