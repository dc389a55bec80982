package jsonquery

import (
	"slices"
	"strings"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/funcs"
	"github.com/weir/weir/internal/syntax"
)

// expr reads an entry of select or an argument. A bare string is a path.
func (r *reader) expr(v *value) *syntax.Expr {
	switch v.kind {
	case text:
		return r.column(r.root.field(v.text, v), v.pos)
	case list:
		panic(v.wrong("a list cannot stand here"))
	case object:
	default:
		return v.literal()
	}
	switch kind, body := shape(v); kind {
	case "col":
		return r.column(r.root.field(body.string(), body), body.pos)
	case "value":
		return r.operand(r.root, body)
	case "param":
		return v.call("param", body.literal())
	case "filter":
		return r.filter(r.root, body)
	case "metric":
		return r.metric(body)
	case "fn":
		var args []value
		if given := v.get("args"); given != nil {
			args = given.each()
		}
		return r.function(v, body.string(), args)
	default: // {"sum":"total"}, {"count":true}
		if body.kind == yes {
			return r.function(v, kind, nil)
		}
		return r.function(v, kind, body.each())
	}
}

// bodyKeys are the keys that hold the body of each kind of argument.
var bodyKeys = map[string][]string{"col": {"name", "col"}, "value": {"value"}, "fn": {"fn", "name"}, "filter": {"filter", "where"}}

// shape says what an object is, whether it is written {"kind":"col","name":"x"} or {"col":"x"}.
func shape(v *value) (kind string, body *value) {
	if tag := v.get("kind"); tag != nil {
		if body = v.get(bodyKeys[tag.string()]...); body == nil {
			panic(tag.wrong(`an argument is {"kind":"col","name":...}, {"kind":"value","value":...}, {"kind":"fn","fn":...,"args":[...]} or {"kind":"filter","filter":{...}}`))
		}
		kind = tag.text
	} else if i := slices.IndexFunc(v.items, func(item value) bool { return item.key != "as" && item.key != "args" }); i >= 0 {
		kind, body = v.items[i].key, &v.items[i]
	} else {
		panic(v.wrong(`this needs "col", "fn", "metric" or a function's name`))
	}
	if kind == "fn" {
		v.only("kind", body.key, "args", "as")
	} else {
		v.only("kind", body.key, "as")
	}
	return kind, body
}

// operand reads what a filter compares with. A bare string is text.
func (r *reader) operand(t *table, v *value) *syntax.Expr {
	if v.kind != object {
		return v.literal()
	}
	if v.get("fn") != nil {
		fields, aggregates := len(r.touched), r.aggregateCount()
		e := r.expr(v)
		if len(r.touched) > fields || r.aggregateCount() > aggregates {
			panic(v.wrong("a function in a filter takes only constants").Hintf(`a constant is written {"value":...}`))
		}
		return e
	}
	v.only("param", "col")
	if len(v.items) != 1 {
		panic(v.wrong(`a value, {"col":...}, {"fn":...} or {"param":...} is needed here`))
	}
	if body := &v.items[0]; body.key == "col" {
		f := t.field(body.string(), body)
		if !t.determines(f.table) {
			panic(core.Errorf(core.Grouping, "%q has many values for each row", body.text).At(body.pos))
		}
		return r.reference(f, body.pos)
	}
	return v.call("param", v.items[0].literal())
}

// column refers to a field as part of a result.
func (r *reader) column(f field, pos core.Pos) *syntax.Expr {
	r.touched = append(r.touched, f)
	return r.reference(f, pos)
}

func (r *reader) reference(f field, pos core.Pos) *syntax.Expr {
	e := &syntax.Expr{Kind: syntax.Column, Pos: pos, Qualifier: f.table.alias, Name: f.name}
	if r.inner != nil && f.table.top() == r.root {
		return r.inner.export(f.path(), e)
	}
	return e
}

func (f field) path() string {
	return strings.TrimPrefix(f.table.alias+"."+f.name, f.table.top().alias+".")
}

func (r *reader) function(v *value, name string, args []value) *syntax.Expr {
	need := func(count int, what string) {
		if len(args) != count {
			panic(core.Errorf(core.TypeMismatch, "%s takes %s", name, what).At(v.pos))
		}
	}
	switch name {
	case "countDistinct":
		need(1, "a column")
		return r.aggregateCall(v, "count", args, &syntax.CallOptions{Distinct: true}, nil)
	case "countIf":
		need(1, "a filter")
		return r.aggregateCall(v, "count", nil, nil, &args[0])
	case "sumIf":
		need(2, "a column and a filter")
		return r.aggregateCall(v, "sum", args[:1], nil, &args[1])
	case "cast":
		need(2, "a value and a type's name")
		cast := syntax.NewCast(r.expr(&args[0]), strings.ToLower(args[1].string()))
		cast.Pos = v.pos
		return cast
	case "/": // a share of two counts is not 0
		need(2, "two values")
		return v.call("/", v.call("*", r.expr(&args[0]), syntax.NewCast(syntax.Literal(syntax.Number, "1"), "numeric")), r.expr(&args[1]))
	case "dateTrunc":
		need(2, "a column and a unit")
		return r.dateTrunc(v, r.expr(&args[0]), r.unit(&args[1]))
	}
	name = strings.ToLower(name)
	overloads := r.funcs.Named(name)
	if len(overloads) > 0 && overloads[0].IsAggregate() {
		if name == "count" && len(args) > 0 && (args[0].text == "*" || defaultName(&args[0]) == "*" && args[0].get("col", "name") != nil) {
			args = args[1:]
		}
		if last := len(args) - 1; last >= 0 && isFilter(&args[last]) && (last > 0 || name == "count") {
			return r.aggregateCall(v, name, args[:last], nil, &args[last])
		}
		return r.aggregateCall(v, name, args, nil, nil)
	}
	if len(overloads) > 0 && overloads[0].Class != funcs.Scalar {
		panic(core.Errorf(core.Unsupported, "a JSON query cannot call %s", name).Hintf("use SQL for windows and for functions that return rows").At(v.pos))
	}
	e := v.call(name)
	for i := range args {
		if len(overloads) > 0 && i == 0 && len(overloads[0].Params) > 0 && overloads[0].Params[0].Form == funcs.Unit {
			e.Args = append(e.Args, r.unit(&args[i]))
		} else {
			e.Args = append(e.Args, r.expr(&args[i]))
		}
	}
	return e
}

func (r *reader) unit(v *value) *syntax.Expr {
	if v.kind == text {
		return v.literal()
	}
	return r.expr(v)
}

// dateTrunc keeps a date a date, where SQL's date_trunc would make it a moment in some zone.
func (r *reader) dateTrunc(v *value, arg, unit *syntax.Expr) *syntax.Expr {
	if arg.Kind == syntax.Column {
		if f := r.touched[len(r.touched)-1]; f.table.Column(f.name).Type.Is(core.Date) {
			return syntax.NewCast(v.call("date_trunc", unit, syntax.NewCast(arg, "timestamp")), "date")
		}
	}
	return v.call("date_trunc", unit, arg)
}

func isFilter(v *value) bool {
	kind := v.get("kind")
	return kind != nil && kind.text == "filter" && v.get("filter", "where") != nil || len(v.items) == 1 && v.items[0].key == "filter"
}

// metric expands a metric over its table: the one at the path before its name, or else the nearest.
func (r *reader) metric(v *value) *syntax.Expr {
	dot := strings.LastIndexByte(v.string(), '.')
	m, err := r.view.Metric(v.text[dot+1:])
	if err != nil {
		panic(err.At(v.pos))
	}
	t := r.root
	if dot >= 0 {
		t = t.reach(v.text[:dot], v).table
	} else if t.Table != m.Table {
		leads := func(via catalog.Relation) bool { return via.To == m.Table }
		if i := slices.IndexFunc(t.Relations, leads); i >= 0 && !slices.ContainsFunc(t.Relations[i+1:], leads) {
			t = t.join(&t.Relations[i])
		}
	}
	if t.Table != m.Table {
		panic(core.Errorf(core.UnknownTable, "the metric %q measures %s", m.Name, m.Table.Ref()).Hintf(`query from that table, or put the path to it first, as in "relation.%s"`, m.Name).At(v.pos))
	}
	return m.Expr.Copy(func(e *syntax.Expr) {
		switch overloads := r.funcs.Named(e.Name); {
		case e.Kind == syntax.Column:
			*e = *r.reference(t.field(e.Name, v), 0)
		case e.Kind == syntax.Call && len(overloads) > 0 && overloads[0].IsAggregate():
			r.countOnce(e, t, v)
		}
		e.Pos = v.pos
	})
}
