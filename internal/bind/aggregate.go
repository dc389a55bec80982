package bind

import (
	"slices"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/funcs"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/syntax"
)

// aggregate binds a call of an aggregate or a window function.
func (b *binder) aggregate(s *scope, tree *syntax.Expr, overloads []*funcs.Func) *plan.Expr {
	var given syntax.CallOptions
	if tree.Options != nil {
		given = *tree.Options
	}
	checkClauses(s.place, tree, overloads[0].Class, given)
	defer func(before place) { s.place = before }(s.place)
	if given.Over != nil {
		s.place = place{name: "a window function", aggregates: s.place.aggregates}
	} else {
		s.place = place{name: "another aggregate"}
	}

	options := b.Arena.Options()
	options.Distinct, options.OrderBy, options.Filter = given.Distinct, b.innerOrder(s, given.OrderBy), b.condition(s, given.Filter, s.place)
	args := b.arguments(s, tree)
	if given.WithinGroup {
		args = append(args, options.OrderBy[0].Expr)
	}
	e := b.fit(tree.Pos, tree.Name, overloads, args)
	if e.Options = options; given.WithinGroup {
		e.Args, options.OrderBy[0].Expr = args[:len(args)-1], args[len(args)-1]
	}
	if given.Distinct {
		checkDistinct(e)
	}
	if given.Over != nil {
		options.Over = b.window(s, given.Over)
		return e
	}
	checkLevel(s, e)
	s.query.Grouped = true
	return e
}

func checkClauses(p place, tree *syntax.Expr, class funcs.Class, given syntax.CallOptions) {
	refuse := func(format string, args ...any) *core.Error { return fail(tree.Pos, core.Grouping, format, args...) }
	switch windowed := given.Over != nil; {
	case windowed && !p.windows:
		panic(refuse("a window function cannot stand in %s", p.name).Hintf("compute it in a subquery, and use its column"))
	case !windowed && class == funcs.Window && !given.WithinGroup:
		panic(refuse("%s needs OVER (...)", tree.Name))
	case !windowed && !p.aggregates:
		panic(refuse("an aggregate cannot stand in %s", p.name).Hintf("filter groups in HAVING, or aggregate in a subquery first"))
	case given.WithinGroup != (class == funcs.Ordered), given.WithinGroup && len(given.OrderBy) != 1:
		panic(refuse("WITHIN GROUP (ORDER BY x) goes with percentile_cont, percentile_disc and mode, and with nothing else"))
	case windowed && (given.Distinct || given.OrderBy != nil || tree.Name == "grouping"):
		panic(fail(tree.Pos, core.Unsupported, "this form of %s does not work with OVER", tree.Name).Hintf("aggregate in a subquery, and join it"))
	case class == funcs.Window && given.Filter != nil:
		panic(refuse("FILTER goes only with an aggregate"))
	}
}

func checkDistinct(e *plan.Expr) {
	for _, arg := range e.Args {
		needEquality(arg.Type, arg.Pos)
	}
	for _, o := range e.Options.OrderBy {
		if !slices.ContainsFunc(e.Args, func(arg *plan.Expr) bool { return plan.Equal(arg.Bare(), o.Expr) }) {
			panic(fail(o.Expr.Pos, core.Grouping, "with DISTINCT, an aggregate can be ordered only by its arguments"))
		}
	}
}

// checkLevel refuses an aggregate over only outer columns, which SQL would hand to the outer query.
func checkLevel(s *scope, call *plan.Expr) {
	if s.depth == 0 {
		return
	}
	var inner, outer bool
	call.Walk(func(e *plan.Expr) {
		if e.Op == plan.Column {
			inner, outer = inner || e.Rel.Depth == s.depth, outer || e.Rel.Depth < s.depth
		}
	})
	if outer && !inner {
		panic(fail(call.Pos, core.Unsupported, "an aggregate in a subquery over only the outer query's columns is not supported").Hintf("compute it in a CTE, and use its column"))
	}
}

func (b *binder) window(s *scope, tree *syntax.Window) *plan.Window {
	def := inherit(s.windows, *tree)
	w := &plan.Window{OrderBy: b.innerOrder(s, def.OrderBy), Frame: def.Frame}
	for _, key := range def.PartitionBy {
		w.PartitionBy = append(w.PartitionBy, b.key(s, key))
	}
	if f := def.Frame; f != nil {
		if f.Unit == syntax.Groups && w.OrderBy == nil {
			panic(fail(def.Pos, core.Grouping, "a GROUPS frame needs ORDER BY"))
		}
		w.StartOffset, w.EndOffset = b.frameOffset(s, w, f.StartOffset), b.frameOffset(s, w, f.EndOffset)
	}
	return w
}

// inherit fills in what a window takes from the named one that it starts from.
func inherit(named []*syntax.Window, w syntax.Window) syntax.Window {
	if w.Base == "" {
		return w
	}
	i := slices.IndexFunc(named, func(n *syntax.Window) bool { return n.Name == w.Base })
	if i < 0 {
		panic(fail(w.Pos, core.Syntax, "there is no window %q", w.Base).Hintf("define it in a WINDOW clause"))
	}
	base := inherit(named[:i], *named[i])
	if w.PartitionBy != nil || w.OrderBy != nil && base.OrderBy != nil || base.Frame != nil && (w.OrderBy != nil || w.Frame != nil) {
		panic(fail(w.Pos, core.Syntax, "a window can add to %q, but not override it", w.Base))
	}
	if w.OrderBy != nil {
		base.OrderBy = w.OrderBy
	}
	if w.Frame != nil {
		base.Frame = w.Frame
	}
	return base
}

func (b *binder) frameOffset(s *scope, w *plan.Window, tree *syntax.Expr) *plan.Expr {
	if tree == nil {
		return nil
	}
	constants := &scope{depth: s.depth}
	if w.Frame.Unit != syntax.Range {
		if e := b.count(constants, tree, "a frame's offset"); e != nil {
			return e
		}
		panic(fail(tree.Pos, core.TypeMismatch, "a frame's offset cannot be NULL"))
	}
	if len(w.OrderBy) != 1 {
		panic(fail(tree.Pos, core.Grouping, "a RANGE frame with an offset needs exactly one ORDER BY key"))
	}
	e, key := b.exprAt(constants, tree, place{name: "a frame's offset"}), w.OrderBy[0].Expr.Type
	distance := core.Interval.Type()
	switch {
	case key.IsInteger():
		distance = core.Int8.Type()
	case key.IsNumber():
		distance = key
	}
	if !funcs.Implicit(e.Type, distance) || !key.IsNumber() && !key.IsMoment() && !key.Is(core.Time) && !key.Is(core.Interval) {
		panic(fail(tree.Pos, core.TypeMismatch, "a RANGE over %s cannot take an offset of %s", key, e.Type).Hintf("use an interval for dates, or count ROWS"))
	}
	return b.coerce(e, distance)
}
