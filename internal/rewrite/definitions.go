package rewrite

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/weir/weir/internal/bind"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/funcs"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/sqlquery"
)

//go:embed definitions.txt
var definitions string

// Definitions writes each call that the dialect has no form for in terms of others:
// by the dialect's own rows, which are laid out as definitions.txt is, or else by that
// file. It also writes out to_char of a date, and num_nulls. A call is left alone,
// and so refused by its name, unless the dialect has all that its definition needs.
func Definitions(d *emit.Dialect, own string) Rewrite {
	tables := sync.OnceValue(func() []*emit.Dialect { return []*emit.Dialect{readRows(own), readRows(definitions)} })
	return func(q *plan.Query) *core.Error {
		x := expander{dialect: d, tables: tables()}
		return Exprs(x.expand)(q)
	}
}

// readRows holds rows as a dialect's forms, to look them up by the same keys.
func readRows(text string) *emit.Dialect {
	rows := &emit.Dialect{Forms: map[string]string{}}
	for line := range strings.Lines(text) {
		if key, sql, ok := strings.Cut(strings.TrimSpace(line), " := "); ok {
			rows.Forms[key] = sql
		}
	}
	return rows
}

type expander struct {
	dialect *emit.Dialect
	tables  []*emit.Dialect
	copied  int
}

func (x *expander) expand(e *plan.Expr) {
	if e.Op != plan.Call || x.dialect.HasForm(e) {
		return
	}
	sql, args := x.definition(e)
	if sql == "" {
		return
	}
	body := x.instance(sql, args, e)
	upwards(body, x.expand)
	if !body.Has(func(e *plan.Expr) bool { return e.Op == plan.Call && !x.dialect.HasForm(e) }) {
		*e = *Cast(body, e.Type)
	}
}

func (x *expander) definition(e *plan.Expr) (sql string, args []*plan.Expr) {
	switch {
	case e.Func.Class == funcs.Window || e.Func.Class == funcs.Ordered:
		return "", nil
	case e.Calls("to_char") && e.Args[0].Type.IsMoment():
		return toChar(e)
	case e.Calls("num_nulls"), e.Calls("num_nonnulls"):
		test := map[bool]string{true: " IS NULL)::int", false: " IS NOT NULL)::int"}[e.Calls("num_nulls")]
		for i := range e.Args {
			sql += " + (" + argumentName(i) + test
		}
		return sql[3:], e.Args
	}
	for _, rows := range x.tables {
		if sql = rows.Form(e); sql != "" {
			break
		}
	}
	if len(e.Args) > 0 && e.Func.Param(0).Form == funcs.Unit {
		return strings.ReplaceAll(sql, "{unit}", e.Args[0].Text), e.Args[1:]
	}
	return sql, e.Args
}

func argumentName(i int) string {
	if i < 26 {
		return string(rune('a' + i))
	}
	return "a" + strconv.Itoa(i)
}

// instance is a definition with a call's arguments, and its clauses on each aggregate.
func (x *expander) instance(sql string, args []*plan.Expr, call *plan.Expr) *plan.Expr {
	fresh := func(do func(c *copier)) {
		c := copier{nodes: x.copied}
		do(&c)
		x.copied = c.nodes
	}
	body, used := bound(sql, plan.Types(args)), make([]bool, len(args))
	upwards(body, func(e *plan.Expr) {
		switch {
		case e.Op == plan.Column:
			if used[e.Col] && args[e.Col].Has((*plan.Expr).IsVolatile) {
				panic(Lacks(call.Pos, call.Func.Name+" of a value that changes on each call").Hintf("compute it in a subquery first"))
			}
			used[e.Col] = true
			fresh(func(c *copier) { *e = *c.expr(args[e.Col]) })
			return
		case e.Op == plan.Value && e.Type.Is(core.Int4) && e.Text[0] != '-':
			e.Op = plan.Word
		case e.Options != nil:
			// The distinct values of a * a are not those of a.
			if call.Options.Distinct && (len(args) != 1 || e.Args[0].Op != plan.Cast && !plan.Equal(e.Args[0], args[0])) {
				panic(Lacks(call.Pos, call.Func.Name+" with DISTINCT"))
			}
			fresh(func(c *copier) { e.Options = c.options(call.Options) })
		}
		e.Pos = call.Pos
	})
	return body
}

// bound binds a definition, and keeps the first few thousand.
func bound(sql string, types []core.Type) *plan.Expr {
	key := fmt.Sprint(sql, types)
	keep := len(sql) < 600 && len(types) < 8 && !slices.ContainsFunc(types, func(t core.Type) bool { return t.Def != nil })
	if body, ok := kept.Load(key); ok && keep {
		return Copy(body.(*plan.Expr))
	}
	table := &catalog.Table{Name: "arguments"}
	for i, t := range types {
		table.Columns = append(table.Columns, catalog.Column{Name: argumentName(i), Type: t})
	}
	tree, err := sqlquery.Read("SELECT " + sql)
	if err != nil {
		panic(core.AsError(err))
	}
	body, err := bind.Definition(bind.Scan(table, 0), tree.Items[0].Expr)
	if err != nil {
		panic(core.AsError(err))
	}
	if keep && keptCount.Add(1) < maxKept {
		kept.Store(key, Copy(body))
	}
	return body
}

const maxKept = 4096

var (
	kept      sync.Map
	keptCount atomic.Int64
)

// TextArguments casts to text what concat, format and || take as it comes.
var TextArguments = Exprs(func(e *plan.Expr) {
	if e.Op != plan.Call || !e.Type.Is(core.Text) || !slices.Contains([]string{"||", "concat", "concat_ws", "format", "quote_literal"}, e.Func.Name) {
		return
	}
	for i, arg := range e.Args {
		// All but || and quote_literal write a boolean as one letter.
		if e.Args[i] = Cast(arg, e.Type); arg.Type.Is(core.Bool) && e.Func.Variadic {
			e.Args[i] = Call("left", e.Args[i], Int(1))
		}
	}
	if e.Calls("||") {
		e.Func = Call("||", e.Args...).Func
	}
})
