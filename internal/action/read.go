package action

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/literal"
	"github.com/weir/weir/internal/syntax"
)

// Action is an action that has been checked against its handles.
type Action struct {
	Kind Kind
	// Text is the words to search for, the answer, or why there is none.
	Text     string
	Reason   string   // of a Return
	Receipts []string // that an Answer cites

	// Query is for the compiler, which checks its types and its grouping. A full
	// page puts no LIMIT in it: run it with a cap of MaxPage, so that a cut is told.
	Query    *syntax.Query
	Outputs  []string // the result's columns as the action names them
	Database string   // empty if the query reads no table
}

type (
	fields = map[string]any
	items  = []any
)

// Read checks an action. Its error is a *core.Error that holds no real name.
// Where the action has the right shape and is wrong in another way, its Kind comes with the error.
func (h *Handles) Read(data []byte) (a *Action, err error) {
	if err := syntax.CheckText(string(data)); err != nil {
		return nil, err
	}
	var v any
	if err := json.Unmarshal(data, &v); err != nil {
		return nil, core.Errorf(core.Syntax, "the action is not one JSON object with distinct keys").Hintf("write the action and nothing else").Because(err)
	}
	defer core.Catch(&err)
	c := checker{rules: language(h, Kinds)}
	c.check(ref("root"), v)

	args := v.(fields)["arguments"].(fields)
	a = &Action{Kind: Kind(v.(fields)["action"].(string))}
	switch a.Kind {
	case Search:
		a.Text = args["text"].(string)
	case Answer:
		a.Text, a.Receipts = args["text"].(string), each(args["receipts"], func(id string) string { return id })
	case Return:
		a.Text, a.Reason = args["detail"].(string), args["reason"].(string)
	case Query:
		r := reader{Handles: h}
		a.Query, a.Outputs = r.query(args["query"].(fields))
		a.Database = r.database
		h.nameOutputs(a.Query)
	}
	return a, nil
}

// nameOutputs gives the real name to each column of the result that is named by a handle.
func (h *Handles) nameOutputs(q *syntax.Query) {
	for q.Left != nil {
		q = q.Left
	}
	for i, item := range q.Items {
		if c := h.columns.of[item.Name]; c != nil {
			q.Items[i].Name = c.Name
		} else if r := h.relations.of[item.Name]; r != nil {
			q.Items[i].Name = r.Name
		} else if m := h.metrics.of[item.Name]; m != nil {
			q.Items[i].Name = m.Name
		}
	}
}

// each maps a checked list. An empty one gives nil, which the syntax tree takes for an absent clause.
func each[In, Out any](list any, convert func(In) Out) (out []Out) {
	for _, item := range list.(items) {
		out = append(out, convert(item.(In)))
	}
	return out
}

// reader builds the syntax tree of a query whose shape has been checked, and checks what a shape cannot say.
type reader struct {
	*Handles
	database string
	// What is in scope, innermost last.
	aliases []*alias
	ctes    []*alias
}

// alias is a table of a query, or else a CTE or a subquery with its outputs.
type alias struct {
	name    string
	table   *relation
	outputs []string
	uses    int // a subquery that uses its neighbour is lateral
}

// cteMark keeps the name of a CTE from hiding a table's.
const cteMark = "with "

func (r *reader) query(f fields) (q *syntax.Query, outputs []string) {
	defer func(ctes []*alias) { r.ctes = ctes }(r.ctes)
	with := each(f["with"], func(entry fields) *syntax.CTE {
		name := entry["as"].(string)
		body, outputs := r.query(entry["query"].(fields))
		r.ctes = append(r.ctes, &alias{name: name, outputs: outputs})
		return &syntax.CTE{Name: cteMark + name, Query: body}
	})

	outer := r.aliases
	q, outputs = r.selection(f)
	if len(f["set_ops"].(items)) == 0 {
		q.OrderBy = r.orders(f["order_by"], outputs)
	}
	r.aliases = outer
	for _, entry := range f["set_ops"].(items) {
		op, all := strings.CutSuffix(entry.(fields)["op"].(string), "_all")
		right, _ := r.query(entry.(fields)["query"].(fields))
		q = &syntax.Query{SetOp: syntax.SetOp(strings.ToUpper(op)), All: all, Left: q, Right: right}
	}
	if q.Left != nil {
		if slices.ContainsFunc(f["order_by"].(items), func(o any) bool { return o.(fields)["expr"].(items)[0] != "out" }) {
			panic(core.Errorf(core.Syntax, "with set_ops, order_by takes only outputs").Hintf(`write ["out","%s"]`, outputs[0]))
		}
		q.OrderBy = r.orders(f["order_by"], outputs)
	}
	q.With = with
	page := f["page"].(fields)
	if limit := page["limit"].(float64); limit < MaxPage {
		q.Limit = numberOf(limit)
	}
	if offset := page["offset"].(float64); offset > 0 {
		q.Offset = numberOf(offset)
	}
	return q, outputs
}

func numberOf(n float64) *syntax.Expr { return syntax.Literal(syntax.Number, strconv.Itoa(int(n))) }

// selection reads the clauses before set_ops, and leaves their aliases in scope.
func (r *reader) selection(f fields) (q *syntax.Query, outputs []string) {
	q = &syntax.Query{From: r.from(f), Where: r.optional(f["where"]), GroupBy: r.groupBy(f["group_by"].(fields)), Having: r.optional(f["having"])}
	taken := map[string]bool{}
	q.Items = each(f["select"], func(item fields) syntax.Item {
		name := item["as"].(string)
		if taken[name] {
			panic(core.Errorf(core.Ambiguous, "two outputs are called %q", name))
		}
		outputs, taken[name] = append(outputs, name), true
		return syntax.Item{Name: name, Expr: r.expr(item["expr"].(items))}
	})
	distinct := f["distinct"].(fields)
	if q.Distinct = distinct["mode"] == "all"; distinct["mode"] == "on" {
		q.DistinctOn = each(distinct["keys"], func(key items) *syntax.Expr { return r.key(key, outputs) })
	}
	return q, outputs
}

func (r *reader) from(f fields) []*syntax.Source {
	first, ok := f["from"].(fields)
	if !ok {
		if len(f["joins"].(items)) > 0 {
			panic(core.Errorf(core.Syntax, "joins need a from"))
		}
		return nil
	}
	outer := len(r.aliases)
	source := r.source(first, outer)
	for _, entry := range f["joins"].(items) {
		join := entry.(fields)
		kind := syntax.JoinKind(strings.TrimPrefix(strings.ToUpper(join["kind"].(string))+" JOIN", "INNER "))
		source = &syntax.Source{Join: kind, Left: source, Right: r.source(join["source"].(fields), outer), On: r.optional(join["on"])}
	}
	return []*syntax.Source{source}
}

// source reads a source and puts it in scope. The first outer aliases are those of the queries around.
func (r *reader) source(f fields, outer int) *syntax.Source {
	a := &alias{name: f["as"].(string)}
	if slices.ContainsFunc(r.aliases[outer:], func(old *alias) bool { return old.name == a.name }) {
		panic(core.Errorf(core.Ambiguous, "two sources are called %q", a.name).Hintf("give each its own alias"))
	}
	s := &syntax.Source{Alias: a.name}
	switch {
	case f["scan"] != nil:
		a.table = r.relations.of[f["scan"].(string)]
		if r.database = cmp.Or(r.database, a.table.Database); r.database != a.table.Database {
			panic(core.Errorf(core.Unsupported, "%s is in another database than the query's other tables", a.table.handle).Hintf("query each alone"))
		}
		s.Schema, s.Name = a.table.Schema, a.table.Name
	case f["cte"] != nil:
		name := f["cte"].(string)
		cte := innermost(r.ctes, name)
		if cte == nil {
			panic(core.Errorf(core.UnknownTable, "with defines no %q before this place", name).Hintf("a query cannot read itself"))
		}
		s.Name, a.outputs = cteMark+name, cte.outputs
	default:
		uses := func() (n int) {
			for _, neighbour := range r.aliases[outer:] {
				n += neighbour.uses
			}
			return n
		}
		before := uses()
		s.Query, a.outputs = r.query(f["query"].(fields))
		s.Lateral = uses() > before
	}
	r.aliases = append(r.aliases, a)
	return s
}

// innermost finds the nearest of this name, or nil.
func innermost(aliases []*alias, name string) *alias {
	for _, a := range slices.Backward(aliases) {
		if a.name == name {
			return a
		}
	}
	return nil
}

func (r *reader) groupBy(f fields) []*syntax.Expr {
	keys := func(list items) []*syntax.Expr {
		return each(list, func(key items) *syntax.Expr { return r.key(key, nil) })
	}
	if f["mode"] == "sets" {
		sets := each(f["keys"], func(set items) *syntax.Expr { return syntax.New(syntax.Row, keys(set)...) })
		return []*syntax.Expr{syntax.New(syntax.Sets, sets...)}
	}
	all := keys(f["keys"].(items))
	if f["mode"] == "plain" || all == nil {
		return all
	}
	return []*syntax.Expr{syntax.New(map[any]syntax.Kind{"rollup": syntax.Rollup, "cube": syntax.Cube}[f["mode"]], all...)}
}

// key reads something to group or sort by. It may name one of these outputs.
func (r *reader) key(e items, outputs []string) *syntax.Expr {
	if e[0] == "out" {
		i := slices.Index(outputs, e[1].(string))
		if i < 0 {
			panic(core.Errorf(core.UnknownColumn, "there is no output %q to sort by here", e[1]).Hintf("write its expression, or a name from select"))
		}
		return numberOf(float64(i + 1))
	}
	// In SQL a bare number here is a position, and a bare text a mistake.
	switch key := r.expr(e); key.Kind {
	case syntax.Number:
		return syntax.NewCast(key, literal.NumberKind(key.Name).String())
	case syntax.String:
		return syntax.NewCast(key, "text")
	default:
		return key
	}
}

func (r *reader) orders(list any, outputs []string) []syntax.Order {
	return each(list, func(f fields) syntax.Order {
		desc := f["direction"] == "desc"
		return syntax.Order{Expr: r.key(f["expr"].(items), outputs), Desc: desc, NullsFirst: f["nulls"] == "first" || f["nulls"] == nil && desc}
	})
}
