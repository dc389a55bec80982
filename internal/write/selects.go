package write

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/bind"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/jsonquery"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/policy"
	"github.com/weir/weir/internal/syntax"
)

// selectTargets reads the rows that pass the caller's filter, the read rule and the operation's rule.
func (w *write) selectTargets() *engine.Statement {
	env := w.View.Env(w.Dialect.Name, nil)
	source := core.AppendString([]byte(`{"from":`), w.From)
	tree, _, err := jsonquery.Read(env.View, env.Funcs, string(source)+`,"where":`+string(w.Where)+`}`)
	tree = must(tree, err)
	if all, ok := settled(tree.Where); ok && all {
		panic(needsFilter())
	}
	q := must(bind.Query(env, tree))
	outputs := q.Outputs
	q.Outputs = nil
	q.Walk(func(e *plan.Expr) {
		if e.Op == plan.Column && e.Rel.Columns[e.Col].Masked {
			panic(core.Errorf(core.Forbidden, "a write's filter cannot use %s, which is masked", e.Rel.Ref(e.Col)))
		}
	})
	q.Outputs, q.Limit = outputs, plan.NewWord(core.Int8, strconv.Itoa(w.MaxRows+1))
	return w.scoped(q, w.carried(), func(scan *plan.Rel) *plan.Expr { return w.holds(scan, w.rights.Terms[w.Op]) })
}

// readBack fills in After from the written rows, and refuses the write unless each is still the caller's.
func (w *write) readBack(keys []row) {
	rel := bind.Scan(w.seen, 0)
	q := &plan.Query{From: []*plan.Source{{Rel: rel}}}
	for i, c := range rel.Columns {
		q.Outputs = append(q.Outputs, plan.Output{Type: c.Type, Expr: plan.NewColumn(rel, i)})
	}
	shown := len(q.Outputs)
	st := w.scoped(q, w.key, func(scan *plan.Rel) *plan.Expr {
		terms := slices.DeleteFunc(w.lasting(), func(t policy.Term) bool { return slices.ContainsFunc(w.rights.Terms["read"], t.Is) })
		return plan.AllOf(w.among(scan, w.key, keys), w.holds(scan, terms))
	})
	w.queue(st, func(o engine.Outcome) {
		if len(o.Rows) != len(keys) {
			panic(w.leavesScope())
		}
		place := map[string]int{}
		for i, key := range keys {
			place[key.id(w.key)] = i
		}
		placeOf := func(cells []any) int { return place[rowOf(w.rights.Table, w.key, cells[shown:]).id(w.key)] }
		slices.SortStableFunc(o.Rows, func(a, b []any) int { return cmp.Compare(placeOf(a), placeOf(b)) })
		for _, cells := range o.Rows {
			w.report.After = append(w.report.After, cells[:shown])
		}
	})
}

// scoped applies the read policy to a query of the written table. It then adds a condition
// at that table's scan, and the true values of some columns as last outputs and sort keys.
func (w *write) scoped(q *plan.Query, extra []string, condition func(scan *plan.Rel) *plan.Expr) *engine.Statement {
	var root *plan.Rel
	q.EachRel(func(rel *plan.Rel) { root = cmp.Or(root, rel) })
	d, table := w.Dialect, w.rights.Table
	if err := w.View.Scope(q, w.Caller, policy.Target{Engine: d.Name, Native: d.Native, Fences: d.Fences, FixedDecimals: d.FixedDecimals}); err != nil {
		panic(core.AsError(err))
	}
	if root.Query == nil { // it has no rule or mask, but hidden columns may be needed
		scan := bind.Scan(table, 1)
		root.Table, root.Query = nil, &plan.Query{Depth: 1, From: []*plan.Source{{Rel: scan}}}
		for _, c := range root.Columns {
			root.Query.Outputs = append(root.Query.Outputs, output(column(scan, c.Name)))
		}
	}
	inner, scan := root.Query, root.Query.From[0].Rel
	inner.Where = plan.AllOf(inner.Where, condition(scan))
	for i, name := range extra {
		inner.Outputs = append(inner.Outputs, output(column(scan, name)))
		// An approval is compared with a second reading, which must come in the same order.
		if i < len(w.key) && q.Limit != nil && (!w.commit || w.approved != nil) {
			q.OrderBy = append(q.OrderBy, plan.Order{Output: len(q.Outputs)})
		}
		q.Outputs = append(q.Outputs, output(root.AddColumn(table.Column(name).Type)))
	}
	return w.statement(q)
}

func output(e *plan.Expr) plan.Output { return plan.Output{Type: e.Type, Expr: e} }

func column(scan *plan.Rel, name string) *plan.Expr {
	return plan.NewColumn(scan, scan.Table.ColumnIndex(name))
}

func (w *write) statement(q *plan.Query) *engine.Statement {
	st := &engine.Statement{}
	for _, out := range q.Outputs {
		st.Types = append(st.Types, out.Type)
	}
	var err error
	if st.SQL, st.Params, err = emit.Print(w.Dialect, q); err != nil {
		panic(core.AsError(err))
	}
	return st
}

// bind binds one of Weir's own conditions, or the operator's, on a scan of a whole table.
func (w *write) bind(scan *plan.Rel, e *syntax.Expr) *plan.Expr {
	return must(bind.Rule(w.View.RuleEnv(w.Dialect.Name, w.Caller), scan, e))
}

// holds is the AND of terms, or nil if there are none.
func (w *write) holds(scan *plan.Rel, terms []policy.Term) *plan.Expr {
	conditions := make([]*plan.Expr, len(terms))
	for i, t := range terms {
		conditions[i] = w.bind(scan, t.Expr)
	}
	return plan.AllOf(conditions...)
}

// among is true of the rows whose columns have the values of one of rows.
func (w *write) among(scan *plan.Rel, columns []string, rows []row) *plan.Expr {
	return w.bind(scan, matching("", columns, rows))
}

func matching(alias string, columns []string, rows []row) *syntax.Expr {
	if len(columns) == 1 {
		in := syntax.New(syntax.In, syntax.NewColumn(alias, columns[0]))
		for _, r := range rows {
			in.Args = append(in.Args, syntax.Literal(syntax.String, r[columns[0]].text))
		}
		return in
	}
	either := syntax.New(syntax.Or)
	for _, r := range rows {
		all := syntax.New(syntax.And)
		for _, name := range columns {
			all.Args = append(all.Args, syntax.NewCall("=", syntax.NewColumn(alias, name), syntax.Literal(syntax.String, r[name].text)))
		}
		either.Args = append(either.Args, all)
	}
	return either
}

func rowOf(t *catalog.Table, columns []string, cells []any) row {
	r := make(row, len(columns))
	for i, name := range columns {
		r[name] = valueOf(t.Column(name).Type, cells[i])
	}
	return r
}

// cells has the database give back those of r's values that the caller may see, in the form of a result.
func (w *write) cells(r row, then func(map[string]any)) {
	names := slices.DeleteFunc(r.columns(), func(name string) bool { return w.seen.Column(name) == nil || w.seen.Column(name).Masked })
	q := &plan.Query{Outputs: []plan.Output{one()}}
	for _, name := range names {
		q.Outputs = append(q.Outputs, output(r[name].expr(w.seen.Column(name).Type)))
	}
	w.queue(w.statement(q), func(o engine.Outcome) {
		cells := map[string]any{}
		for i, name := range names {
			cells[name] = o.Rows[0][i+1]
		}
		then(cells)
	})
}

func one() plan.Output { return output(plan.NewWord(core.Int4, "1")) }
