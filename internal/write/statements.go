package write

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/bind"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
)

// printer prints the statements that change rows. As in a read, names come from the catalog and values are bound.
type printer struct {
	*write
	sql    []byte
	params []emit.Param
}

func (p *printer) text(s string) { p.sql = append(p.sql, s...) }

func (p *printer) name(name string) {
	quote := p.Dialect.Quote
	p.text(quote + strings.ReplaceAll(name, quote, quote+quote) + quote)
}

func (p *printer) table() {
	if t := p.rights.Table; t.Schema != "" {
		p.name(t.Schema)
		p.text(".")
	}
	p.name(p.rights.Table.Name)
}

func (p *printer) param(param emit.Param) {
	p.params = append(p.params, param)
	p.sql = p.Dialect.Placeholder(p.sql, len(p.params), param)
}

func (p *printer) value(column string, v value) {
	if v.null {
		p.text("NULL")
		return
	}
	p.param(emit.Param{Type: p.rights.Table.Column(column).Type, Text: v.text})
}

// compared prints a column as a query reads it, so that a key finds the row that it was read from.
func (p *printer) compared(name string) {
	form := "{0}"
	if p.Dialect.Wrap != nil {
		form = cmp.Or(p.Dialect.Wrap(column(bind.Scan(p.rights.Table, 0), name)), form)
	}
	before, after, _ := strings.Cut(form, "{0}")
	p.text(before)
	p.name(name)
	p.text(after)
}

func each[T any](p *printer, items []T, between string, print func(T)) {
	for i, item := range items {
		if i > 0 {
			p.text(between)
		}
		print(item)
	}
}

func (p *printer) equalities(r row, between string, left func(name string)) {
	each(p, r.columns(), between, func(name string) {
		left(name)
		p.text(" = ")
		p.value(name, r[name])
	})
}

func (p *printer) done() *engine.Statement {
	if len(p.params) > p.Dialect.MaxParams {
		panic(core.Errorf(core.TooLarge, "the write has more than %d values", p.Dialect.MaxParams))
	}
	return &engine.Statement{SQL: string(p.sql), Params: p.params}
}

func (w *write) insert(rows []row, returning []string) *engine.Statement {
	p, columns := &printer{write: w}, rows[0].columns()
	if slices.ContainsFunc(rows, func(r row) bool { return !slices.Equal(r.columns(), columns) }) || columns == nil && w.traits.NoValues == "" {
		panic(core.Errorf(core.Unsupported, "on %s, each row of a create must give the same columns, and at least one", w.Dialect.Name))
	}
	p.text("INSERT" + w.traits.OrAbort + " INTO ")
	if p.table(); columns == nil {
		p.text(" " + w.traits.NoValues)
	} else {
		p.text(" (")
		each(p, columns, ", ", p.name)
		p.text(") VALUES (")
		each(p, rows, "), (", func(r row) { each(p, columns, ", ", func(name string) { p.value(name, r[name]) }) })
		p.text(")")
	}
	if returning != nil {
		p.text(" RETURNING ")
		each(p, returning, ", ", p.name)
	}
	st := p.done()
	for _, name := range returning {
		st.Types = append(st.Types, w.rights.Table.Column(name).Type)
	}
	return st
}

// updateOrDelete changes rows by key. The forced scope columns stand beside the keys as a second wall.
func (w *write) updateOrDelete(keys []row) *engine.Statement {
	p := &printer{write: w}
	if w.Op == Update {
		p.text("UPDATE" + w.traits.OrAbort + " ")
		p.table()
		p.text(" SET ")
		p.equalities(w.values[0], ", ", p.name)
	} else {
		p.text("DELETE FROM ")
		p.table()
	}
	if p.text(" WHERE ("); len(w.key) == 1 {
		p.compared(w.key[0])
		p.text(" IN (")
		each(p, keys, ", ", func(key row) { p.value(w.key[0], key[w.key[0]]) })
		p.text(")")
	} else {
		each(p, keys, " OR ", func(key row) { p.equalities(key, " AND ", p.compared) })
	}
	if p.text(")"); len(w.forced) > 0 {
		p.text(" AND ")
		p.equalities(w.forced, " AND ", p.compared)
	}
	return p.done()
}
