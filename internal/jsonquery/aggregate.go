package jsonquery

import (
	"math/bits"
	"slices"
	"strconv"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/funcs"
	"github.com/weir/weir/internal/syntax"
)

// aggregate is a call that must see each row of its grain once in each group.
// Where the joins repeat those rows, the query is read a second time, over an
// inner query that numbers the repeats, and the call takes only the first of each.
type aggregate struct {
	grain   *table
	filter  *syntax.Expr
	immune  bool // repeats do not change it
	repeats bool
	at      *value
}

var immune = []string{"min", "max", "bool_and", "bool_or", "every", "bit_and", "bit_or", "any_value"}

func (r *reader) aggregateCall(v *value, name string, args []value, options *syntax.CallOptions, filter *value) *syntax.Expr {
	e, outside := v.call(name), len(r.touched)
	e.Options = options
	for i := range args {
		e.Args = append(e.Args, r.argument(name, &args[i]))
	}
	if r.funcs.Named(name)[0].Class == funcs.Ordered && len(args) > 0 {
		// The column may come before the fraction or after it.
		sorted := max(0, slices.IndexFunc(e.Args, func(arg *syntax.Expr) bool { return arg.Kind != syntax.Number }))
		e.Options = &syntax.CallOptions{WithinGroup: true, OrderBy: []syntax.Order{{Expr: e.Args[sorted]}}}
		e.Args = slices.Delete(e.Args, sorted, sorted+1)
	}
	grain := r.grainOf(r.touched[outside:], v)
	if filter != nil {
		if isFilter(filter) {
			_, filter = shape(filter)
		}
		r.grain, r.countsRoot = grain, len(args) == 0
		addFilter(e, r.filter(r.root, filter))
		r.grain, r.countsRoot = nil, false
	}
	r.touched = r.touched[:outside]
	r.countOnce(e, grain, v)
	return e
}

// argument reads an aggregate's argument. count also takes a relation, and counts its rows.
func (r *reader) argument(function string, v *value) *syntax.Expr {
	path := v
	if v.kind == object && function == "count" {
		if kind, body := shape(v); kind == "col" {
			path = body
		}
	}
	if function != "count" || path.kind != text {
		return r.expr(v)
	}
	f := r.root.reach(path.text, path)
	if f.name == "" {
		f.name = f.table.key()[0]
	}
	return r.column(f, path.pos)
}

// key is columns of a joined table that are set in each of its real rows, and tell them apart if any can.
func (t *table) key() []string {
	if t.PrimaryKey != nil {
		return t.PrimaryKey
	}
	for _, key := range t.Unique {
		if !slices.ContainsFunc(key, func(name string) bool { return !t.Column(name).NotNull }) {
			return key
		}
	}
	return t.via.On
}

// grainOf finds the table that has one row for each value of an expression over these fields.
func (r *reader) grainOf(fields []field, at *value) *table {
	if len(fields) == 0 || r.root.children == nil {
		return r.root
	}
	fits := func(t *table) bool {
		return !slices.ContainsFunc(fields, func(f field) bool { return !t.determines(f.table) })
	}
	// The fields' own tables come first, then those between them.
	for _, climb := range []bool{false, true} {
		for _, f := range fields {
			for t := f.table; t != nil && (climb || t == f.table); t = t.parent {
				if fits(t) {
					return t
				}
			}
		}
	}
	panic(core.Errorf(core.FanOut, "this aggregate mixes columns of two to-many paths, whose rows do not pair up").Hintf("aggregate each path by itself").At(at.pos))
}

func addFilter(call *syntax.Expr, condition *syntax.Expr) {
	if call.Options == nil {
		call.Options = &syntax.CallOptions{}
	}
	if call.Options.Filter != nil {
		condition = syntax.New(syntax.And, call.Options.Filter, condition)
	}
	call.Options.Filter = condition
}

// aggregateCount is how many aggregates this reading of the query has met.
func (r *reader) aggregateCount() int {
	if r.inner != nil {
		return r.inner.met
	}
	return len(r.aggregates)
}

// countOnce keeps an aggregate from seeing a row of its grain twice, or the NULLs that stand for no row.
func (r *reader) countOnce(call *syntax.Expr, grain *table, at *value) {
	if r.inner == nil {
		a := aggregate{grain: grain, at: at, immune: slices.Contains(immune, call.Name)}
		if o := call.Options; o != nil {
			a.filter, a.immune = o.Filter, a.immune || o.Distinct
		}
		r.aggregates = append(r.aggregates, a)
	} else {
		if a := &r.aggregates[r.inner.met]; a.repeats {
			addFilter(call, syntax.NewCall("=", r.inner.repeatNumber(a), syntax.Literal(syntax.Number, "1")))
		}
		r.inner.met++
	}
	skipsNulls := len(call.Args) == 1 && call.Args[0].Kind == syntax.Column && slices.Contains([]string{"count", "sum", "avg", "min", "max"}, call.Name)
	if grain != r.root && !skipsNulls {
		addFilter(call, syntax.NewCall("is not null", r.reference(field{grain, grain.via.On[0]}, 0)))
	}
}

// repeatsRows marks the aggregates whose rows the joins repeat, and reports whether there are any.
func (r *reader) repeatsRows() (found bool) {
	if r.root.children == nil {
		return false
	}
	tables := r.root.all()
	for i := range r.aggregates {
		a := &r.aggregates[i]
		multiplies := func(t *table) bool { return t.lanes&a.grain.lanes != 0 && !a.grain.determines(t) }
		a.repeats = !a.immune && (bits.OnesCount64(a.grain.lanes) > 1 || slices.ContainsFunc(tables, multiplies))
		if a.repeats && !a.grain.HasKeyIn(a.grain.key()) {
			panic(core.Errorf(core.FanOut, "the query's paths repeat the rows of %s, which has no key to count each once by", a.grain.Ref()).
				Hintf("ask for this aggregate in a query of its own").At(a.at.pos))
		}
		found = found || a.repeats
	}
	return found
}

// inner is the joined rows, with the columns that the results need.
type inner struct {
	syntax.Query
	alias string         // the first table's, which no subquery of a filter can have
	keys  []*syntax.Expr // of the groups, over the tables themselves
	met   int
}

func (in *inner) export(name string, e *syntax.Expr) *syntax.Expr {
	if !slices.ContainsFunc(in.Items, func(item syntax.Item) bool { return item.Name == name }) {
		in.Items = append(in.Items, syntax.Item{Name: name, Expr: e})
	}
	return &syntax.Expr{Kind: syntax.Column, Pos: e.Pos, Qualifier: in.alias, Name: name}
}

// repeatNumber numbers the repeats of each row of a's grain within a group, apart for those that pass its filter.
func (in *inner) repeatNumber(a *aggregate) *syntax.Expr {
	name, partition := "repeat of "+a.grain.alias, slices.Clone(in.keys)
	for _, column := range a.grain.key() {
		partition = append(partition, syntax.NewColumn(a.grain.alias, column))
	}
	if a.filter != nil {
		name, partition = name+strconv.Itoa(in.met), append(partition, a.filter)
	}
	call := syntax.NewCall("row_number")
	call.Options = &syntax.CallOptions{Over: &syntax.Window{PartitionBy: partition}}
	return in.export(name, call)
}

// settled reports whether the grouping keys pick one row of t, or of a table that determines t:
// by its primary key, or by the foreign key that leads to it.
func (r *reader) settled(t *table, keys []*syntax.Expr) bool {
	grouped := func(owner *table, columns []string) bool {
		return columns != nil && !slices.ContainsFunc(columns, func(name string) bool {
			return !slices.ContainsFunc(keys, func(key *syntax.Expr) bool { return key.Qualifier == owner.alias && key.Name == name })
		})
	}
	return slices.ContainsFunc(r.root.all(), func(owner *table) bool {
		picked := grouped(owner, owner.PrimaryKey) || owner.parent != nil && !owner.via.Many && grouped(owner.parent, owner.via.From)
		return picked && owner.determines(t) && owner.leadsTo(t)
	})
}

// leadsTo reports whether other is t or is joined through it. Where t is missing, so is other.
func (t *table) leadsTo(other *table) bool {
	return other != nil && (other == t || t.leadsTo(other.parent))
}
