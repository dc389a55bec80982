package grain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/funcs"
	"github.com/weir/weir/internal/plan"
)

// combining are the aggregates that make a new amount out of several.
var combining = []string{"sum", "avg", "percentile_cont", "stddev_samp", "stddev_pop", "var_samp", "var_pop"}

// checkCurrency refuses to combine declared amounts unless all its rows have one currency.
func checkCurrency(q *plan.Query, call *plan.Expr, work *budget) {
	if !slices.Contains(combining, call.Func.Name) {
		return
	}
	amount := call.Args[0]
	if call.Func.Class == funcs.Ordered {
		amount = call.Options.OrderBy[0].Expr
	}
	if !amount.Has(mayBeMoney) {
		return
	}
	f := newFacts(q, work, true)
	f.fix(onePerGroup(q, call)...)
	f.assume(call.Options.Filter)
	m := mix{pos: call.Pos}
	m.follow(f, amount)
}

func mayBeMoney(e *plan.Expr) bool {
	return e.Op == plan.Key || e.Query != nil || e.Op == plan.Column && (e.Rel.Table == nil || e.Rel.Columns[e.Col].Currency != "")
}

// mix follows one aggregate's argument down to the amounts in it.
type mix struct {
	pos     core.Pos
	written string // the currency that some amount was filtered to
	amounts int    // how many were found
	lenient bool   // only count them
}

func (m *mix) follow(f *facts, e *plan.Expr) {
	f.spend(1)
	switch e = e.Bare(); {
	case !e.Type.IsNumber() && !e.Type.Is(core.Other), e.Calls("count"), e.Calls("sign"):
	case e.Op == plan.Column:
		m.column(f, column{e.Rel, e.Col})
	case e.Op == plan.Case:
		m.choice(f, e)
	case e.Op == plan.Subquery:
		m.output(f, nil, e.Query, 0)
	case (e.Calls("*") || e.Calls("/")) && f.converts(e):
	case e.Calls("/") && hasAmount(f, e.Args[1]): // a ratio has no currency
	default:
		if e.Options != nil && e.Options.Filter != nil {
			f = f.clone()
			f.assume(e.Options.Filter)
		}
		for _, arg := range e.Args {
			m.follow(f, arg)
		}
	}
}

func hasAmount(f *facts, e *plan.Expr) bool {
	probe := mix{lenient: true}
	probe.follow(f, e)
	return probe.amounts > 0
}

func (m *mix) column(f *facts, amount column) {
	if body := amount.rel.Body(); body != nil && (amount.rel.CTE == nil || !amount.rel.CTE.Recursive) {
		m.output(f, amount.rel, body, amount.col)
		return
	}
	currency, ok := currencyOf(amount)
	if !ok {
		return
	}
	if m.amounts++; m.lenient {
		return
	}
	f.conclude()
	written := f.known[currency]
	if f.has(currency) && (written == "" || m.written == "" || strings.EqualFold(written, m.written)) {
		m.written = cmp.Or(m.written, written)
		return
	}
	ref := currency.rel.Ref(currency.col)
	panic(core.Errorf(core.MixedCurrency, "%s holds amounts in several currencies, and this would combine them", amount.rel.Ref(amount.col)).
		Hintf("group by %s, or filter it to one value", ref).At(m.pos))
}

func currencyOf(amount column) (column, bool) {
	t := amount.rel.Table
	if t == nil || t.Columns[amount.col].Currency == "" {
		return column{}, false
	}
	return column{amount.rel, t.ColumnIndex(t.Columns[amount.col].Currency)}, true
}

// output follows a column into its subquery. What is known of rel's columns outside is known of their sources inside.
func (m *mix) output(f *facts, rel *plan.Rel, q *plan.Query, col int) {
	if q.Left != nil {
		m.output(f, rel, q.Left, col)
		m.output(f, rel, q.Right, col)
		return
	}
	if q.Rows != nil {
		for _, e := range q.Origins(col) {
			m.follow(f, e)
		}
		return
	}
	f.conclude()
	inner := f.clone()
	inner.enter(q)
	for i, out := range q.Outputs {
		if rel == nil || !f.has(column{rel, i}) {
			continue
		}
		// Sides in different currencies do not mix if each has a label that is grouped by.
		if inner.fix(out.Expr); out.Expr.Bare().Op == plan.Value {
			m.written = ""
		}
	}
	m.follow(inner, q.Outputs[col].Expr)
}

// choice follows each branch under its own condition. A CASE on the currency that does arithmetic is a conversion.
func (m *mix) choice(f *facts, e *plan.Expr) {
	scales := e.Has(func(e *plan.Expr) bool { return e.Calls("*") || e.Calls("/") })
	if scales && slices.ContainsFunc(columnsOf(e.Args[0]), f.isCurrency) && (len(e.Args) > 3 || hasAmount(f, e.Args[2])) {
		return
	}
	for i := 0; i+1 < len(e.Args); i += 2 {
		branch := f.clone()
		branch.assume(e.Args[i])
		m.follow(branch, e.Args[i+1])
	}
	m.follow(f, e.Args[len(e.Args)-1])
}

// converts reports whether a product has a factor that depends on the currency: a
// declared rate, an expression over the currency, or a column of a table joined on it.
func (f *facts) converts(product *plan.Expr) bool {
	return slices.ContainsFunc(product.Args, func(factor *plan.Expr) bool {
		return !hasAmount(f, factor) && slices.ContainsFunc(columnsOf(factor), func(c column) bool {
			return f.isCurrency(c) || f.traces(c, func(c column) bool { return c.rel.Columns[c.col].Rate }) ||
				slices.ContainsFunc(f.links, func(l link) bool {
					other, ok := f.asColumn(l.from)
					return l.to.rel == c.rel && !f.isCurrency(l.to) && ok && f.isCurrency(other)
				})
		})
	})
}

func (f *facts) isCurrency(c column) bool {
	return f.traces(c, func(c column) bool {
		t := c.rel.Table
		return slices.ContainsFunc(t.Columns, func(amount catalog.Column) bool { return amount.Currency == t.Columns[c.col].Name })
	})
}

// traces reports whether c is, or is a subquery's copy of, a table's column that passes a test.
func (f *facts) traces(c column, test func(column) bool) bool {
	f.spend(1)
	if c.rel.Table != nil {
		return test(c)
	}
	body := c.rel.Body()
	if body == nil || c.rel.CTE != nil && c.rel.CTE.Recursive {
		return false
	}
	return slices.ContainsFunc(body.Origins(c.col), func(e *plan.Expr) bool {
		source, ok := f.asColumn(e)
		return ok && f.traces(source, test)
	})
}
