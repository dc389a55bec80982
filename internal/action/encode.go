package action

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/bind"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/syntax"
)

// Encode writes a query as an action, and issues the handles that it needs.
//
// An action has few casts, so its values take their types from their use. To be
// sure that they take the same ones, the action is read and bound again, and both
// plans are written out with every type. Where they differ, that long form is the action.
func (h *Handles) Encode(database string, env bind.Env, tree *syntax.Query) (action json.RawMessage, err error) {
	defer core.Catch(&err)
	write := func(h *Handles, tree *syntax.Query, typed, unnamed bool) []byte {
		p, err := bind.Query(env, tree)
		if err != nil {
			panic(core.AsError(err))
		}
		e := encoder{
			Handles: h, database: database, view: env.View, typed: typed, unnamed: unnamed,
			uses: map[string]int{}, aliases: map[*plan.Rel]string{}, ctes: map[*plan.CTE]string{}, names: map[*plan.Query][]string{},
		}
		return e.action(p)
	}
	for _, typed := range []bool{false, true} {
		trial := h.Fork()
		read, err := trial.Read(write(trial, tree, typed, false))
		if err != nil {
			return nil, inexpressible("this query").Hintf("%s", core.AsError(err).Message)
		}
		if _, err := bind.Query(env, read.Query); err == nil && bytes.Equal(write(trial, tree, true, true), write(trial, read.Query, true, true)) {
			return write(h, tree, typed, false), nil
		}
	}
	return nil, inexpressible("the types of this query's values")
}

func inexpressible(what string) *core.Error {
	return core.Errorf(core.Unsupported, "an action cannot express %s", what)
}

type encoder struct {
	*Handles
	database string
	view     *catalog.View
	typed    bool // give every value its type
	unnamed  bool // number the outputs, so that two plans can be compared

	uses    map[string]int // of each table's handle, and of "s" and "w"
	aliases map[*plan.Rel]string
	ctes    map[*plan.CTE]string
	names   map[*plan.Query][]string
}

// ordered is a JSON object: keys and values in turn.
type ordered []any

// encoded is a query object. Its fields stand in the contract's order.
type encoded struct {
	with, joins, outputs, setOps, orderBy  items
	from, where, groupBy, having, distinct any
	limit, offset                          int
}

func appendJSON(out []byte, v any) []byte {
	switch v := v.(type) {
	case *encoded:
		return appendJSON(out, ordered{
			"with", v.with, "from", v.from, "joins", v.joins, "where", v.where, "group_by", v.groupBy, "having", v.having,
			"select", v.outputs, "distinct", v.distinct, "set_ops", v.setOps, "order_by", v.orderBy, "page", ordered{"limit", v.limit, "offset", v.offset},
		})
	case ordered:
		out = append(out, '{')
		for i := 0; i < len(v); i += 2 {
			out = append(appendJSON(append(appendJSON(out, v[i]), ':'), v[i+1]), ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), '}')
	case items:
		out = append(out, '[')
		for _, item := range v {
			out = append(appendJSON(out, item), ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), ']')
	}
	scalar, _ := json.Marshal(v)
	return append(out, scalar...)
}

func (e *encoder) action(p *plan.Query) []byte {
	p.EachQuery(func(q *plan.Query) {
		q.EachRel(func(rel *plan.Rel) {
			if rel.Table != nil {
				e.table(rel)
			}
		})
	})
	if constant(p.Limit, 0) >= MaxPage {
		p.Limit = nil // the result says so if it is cut
	}
	return appendJSON(nil, ordered{"version", Version, "action", Query, "arguments", ordered{"query", e.query(p)}})
}

func constant(e *plan.Expr, absent int) int {
	if e == nil {
		return absent
	}
	n, err := strconv.Atoi(e.Text)
	if err != nil {
		panic(inexpressible("a LIMIT or an OFFSET that is computed"))
	}
	return n
}

func (e *encoder) next(prefix string) string {
	e.uses[prefix]++
	return prefix + strconv.Itoa(e.uses[prefix])
}

func (e *encoder) query(p *plan.Query) (q *encoded) {
	if p.WithTies {
		panic(inexpressible("WITH TIES"))
	}
	if constant(p.Limit, 0) >= MaxPage {
		panic(inexpressible("an inner LIMIT of 200 or more").Hintf("filter on row_number()"))
	}
	var with items
	for _, cte := range p.With {
		if cte.Recursive {
			panic(inexpressible("recursion"))
		}
		body := e.query(cte.Query)
		e.ctes[cte] = e.next("w")
		with = append(with, ordered{"as", e.ctes[cte], "query", body})
	}
	names := e.outputNames(p)
	switch {
	case p.Left != nil:
		q = e.leftSide(p.Left, names)
		op := strings.ToLower(string(p.SetOp))
		if p.All {
			op += "_all"
		}
		q.setOps = append(q.setOps, ordered{"op", op, "query", e.query(p.Right)})
	case p.Rows != nil:
		q = selecting(names, e.exprs(p.Rows[0]))
		for _, row := range p.Rows[1:] {
			q.setOps = append(q.setOps, ordered{"op", "union_all", "query", selecting(names, e.exprs(row))})
		}
	default:
		q = e.selection(p, names)
	}
	q.with, q.orderBy = with, e.orders(p.OrderBy, names)
	q.limit, q.offset = constant(p.Limit, MaxPage), constant(p.Offset, 0)
	return q
}

// leftSide is a query that set_ops can follow. Its with, order_by and page would apply to the whole, so one that has any is wrapped.
func (e *encoder) leftSide(p *plan.Query, names []string) *encoded {
	q := e.query(p)
	if q.with == nil && q.orderBy == nil && q.limit == MaxPage && q.offset == 0 {
		return q
	}
	alias := e.next("s")
	var columns items
	for _, name := range names {
		columns = append(columns, items{"ref", alias, name})
	}
	outer := selecting(names, columns)
	outer.from = ordered{"query", q, "as", alias}
	return outer
}

func selecting(names []string, exprs items) *encoded {
	q := &encoded{limit: MaxPage, groupBy: ordered{"mode", "plain", "keys", items{}}, distinct: ordered{"mode", "none"}}
	for i, name := range names {
		q.outputs = append(q.outputs, ordered{"as", name, "expr", exprs[i]})
	}
	return q
}

var notInName = regexp.MustCompile(`^[^a-z]+|[^a-z0-9_]+`)

// rowsColumn is the one output of a function in FROM, which becomes a subquery.
var rowsColumn = plan.Output{Name: "value"}

// outputNames are the query's own names, made to fit the language and to differ.
func (e *encoder) outputNames(p *plan.Query) []string {
	if p.Left != nil {
		return e.outputNames(p.Left)
	}
	if names := e.names[p]; names != nil {
		return names
	}
	names, taken := make([]string, len(p.Outputs)), map[string]bool{}
	e.names[p] = names
	for i, out := range p.Outputs {
		names[i] = e.outputName(out)
		for n, base := 2, names[i]; taken[names[i]]; n++ {
			names[i] = fmt.Sprintf("%.26s_%d", base, n)
		}
		taken[names[i]] = true
	}
	return names
}

// outputName is a handle where the name is a real one, which the model must not see.
func (e *encoder) outputName(out plan.Output) string {
	if e.unnamed {
		return "n"
	}
	if out.Expr != nil {
		if x := out.Expr.Bare(); x.Op == plan.Column && x.Rel.Table != nil && x.Rel.Table.Columns[x.Col].Name == out.Name {
			return e.table(x.Rel).column(out.Name).handle
		}
	}
	for _, handle := range e.relations.handles {
		r := e.relations.of[handle]
		if c := r.column(out.Name); c != nil {
			return c.handle
		} else if m := r.metric(out.Name); m != nil {
			return m.handle
		} else if r.Name == out.Name {
			return handle
		}
	}
	if namePattern.MatchString(out.Name) {
		return out.Name
	}
	return cmp.Or(fmt.Sprintf("%.26s", notInName.ReplaceAllString(strings.Join(catalog.Words(out.Name), "_"), "")), "value")
}

func (e *encoder) selection(p *plan.Query, names []string) *encoded {
	from, joins := e.from(p.From)
	var outputs items
	for _, out := range p.Outputs {
		outputs = append(outputs, e.expr(out.Expr))
	}
	q := selecting(names, outputs)
	q.from, q.joins, q.where, q.groupBy, q.having = from, joins, e.optional(p.Where), e.groupBy(p), e.optional(p.Having)
	if p.Distinct {
		q.distinct = ordered{"mode", "all"}
	}
	if p.DistinctOn != nil {
		var keys items
		for _, o := range p.DistinctOn {
			keys = append(keys, e.key(o, names))
		}
		q.distinct = ordered{"mode", "on", "keys", keys}
	}
	return q
}

func (e *encoder) groupBy(p *plan.Query) ordered {
	keys, sets := e.exprs(p.Keys), p.Sets
	aggregates := p.Having != nil || slices.ContainsFunc(p.Outputs, func(o plan.Output) bool { return o.Expr.Has((*plan.Expr).IsAggregate) })
	if p.Grouped && keys == nil && sets == nil && !aggregates {
		sets = [][]int{nil} // GROUP BY ()
	}
	if sets == nil {
		return ordered{"mode", "plain", "keys", keys}
	}
	var lists items
	for _, set := range sets {
		var list items
		for _, i := range set {
			list = append(list, keys[i])
		}
		lists = append(lists, list)
	}
	return ordered{"mode", "sets", "keys", lists}
}

// from writes FROM as one chain of joins, in which a comma is a join with no condition.
func (e *encoder) from(sources []*plan.Source) (first any, joins items) {
	var add func(s *plan.Source, leading bool)
	add = func(s *plan.Source, leading bool) {
		switch {
		case s.Rel != nil && first == nil:
			first = e.source(s.Rel)
		case s.Rel != nil:
			joins = append(joins, ordered{"kind", "inner", "source", e.source(s.Rel), "on", nil})
		case s.Right.Rel == nil, !leading && (s.Join == syntax.RightJoin || s.Join == syntax.FullJoin):
			panic(inexpressible("a join to a join").Hintf("make the inner one a subquery"))
		default:
			add(s.Left, leading)
			kind := "inner"
			if side, outer := strings.CutSuffix(string(s.Join), " JOIN"); outer {
				kind = strings.ToLower(side)
			}
			joins = append(joins, ordered{"kind", kind, "source", e.source(s.Right.Rel), "on", e.optional(s.On)})
		}
	}
	for i, s := range sources {
		add(s, i == 0)
	}
	return first, joins
}

func (e *encoder) table(rel *plan.Rel) *relation {
	return e.issue(Table{e.database, e.view, rel.Table})
}

func (e *encoder) source(rel *plan.Rel) ordered {
	var source ordered
	switch {
	case rel.Table != nil:
		handle := e.table(rel).handle
		e.aliases[rel] = aliasOf(handle, e.uses[handle])
		e.uses[handle]++
		return ordered{"scan", handle, "as", e.aliases[rel]}
	case rel.CTE != nil:
		source = ordered{"cte", e.ctes[rel.CTE]}
	case rel.Query != nil:
		source = ordered{"query", e.query(rel.Query)}
	case len(rel.Columns) == 1:
		source = ordered{"query", selecting([]string{e.outputName(rowsColumn)}, e.exprs(rel.Calls))}
	default:
		panic(inexpressible("a function in FROM with several columns"))
	}
	e.aliases[rel] = e.next("s")
	return append(source, "as", e.aliases[rel])
}

func (e *encoder) key(o plan.Order, outputs []string) items {
	if o.Expr == nil {
		return items{"out", outputs[o.Output]}
	}
	return e.expr(o.Expr)
}

func (e *encoder) orders(orders []plan.Order, outputs []string) (list items) {
	for _, o := range orders {
		var nulls any
		if o.NullsFirst != o.Desc {
			nulls = map[bool]string{true: "first", false: "last"}[o.NullsFirst]
		}
		list = append(list, ordered{"expr", e.key(o, outputs), "direction", map[bool]string{true: "desc", false: "asc"}[o.Desc], "nulls", nulls})
	}
	return list
}
