package bind

import (
	"slices"
	"strings"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/funcs"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/syntax"
)

const maxArgs = 100

func (b *binder) call(s *scope, tree *syntax.Expr) *plan.Expr {
	if e := b.special(s, tree); e != nil {
		return e
	}
	overloads := b.overloads(tree)
	if class := overloads[0].Class; class != funcs.Scalar && class != funcs.Set {
		return b.aggregate(s, tree, overloads)
	}
	if tree.Options != nil {
		panic(fail(tree.Pos, core.Grouping, "%s is neither an aggregate nor a window function", tree.Name).Hintf("put OVER, FILTER or DISTINCT on the aggregate inside it"))
	}
	if overloads[0].Class == funcs.Set && !s.place.sets {
		panic(fail(tree.Pos, core.Unsupported, "%s returns rows, which this part of the query cannot take", tree.Name).Hintf("call it in FROM"))
	}
	args := b.arguments(s, tree)
	if tree.Name == "subscript" || tree.Name == "cell" || tree.Name == "slice" {
		for i, index := range args {
			if i > 0 && args[0].Type.Array && index.Type.IsNumber() && !index.Type.Is(core.Int4) {
				args[i] = b.convert(index, core.Int4.Type(), nil)
			}
		}
	}
	e := b.fit(tree.Pos, tree.Name, overloads, args)
	if e.Calls("generate_series") && !e.Func.Allowed {
		b.boundSeries(s, tree, e)
	}
	return e
}

// overloads lists the rows of the function table that a call could mean. There is at least one.
func (b *binder) overloads(tree *syntax.Expr) []*funcs.Func {
	overloads := b.Funcs.Named(tree.Name)
	absent := func(f *funcs.Func) bool {
		return f.Engine != "" && f.Engine != b.Engine || tree.Qualifier != "" && tree.Qualifier != f.Schema
	}
	if slices.ContainsFunc(overloads, absent) {
		overloads = slices.DeleteFunc(slices.Clone(overloads), absent)
	}
	if len(overloads) > 0 {
		return overloads
	}
	err := fail(tree.Pos, core.UnknownFunction, "there is no function or operator %.80s", strings.TrimPrefix(tree.Qualifier+"."+tree.Name, "."))
	if instead, ok := funcs.Instead[tree.Name]; ok {
		panic(err.Hintf("the language is PostgreSQL's; write %s", instead))
	}
	usable := slices.DeleteFunc(slices.Clone(b.Funcs.All), func(f *funcs.Func) bool { return f.Internal || absent(f) })
	if near := catalog.Nearest(tree.Name, usable, func(f *funcs.Func) string { return f.Name }); near >= 0 {
		panic(err.Hintf("did you mean %s?", usable[near].Name))
	}
	panic(err.Hintf("PostgreSQL's everyday functions and operators are allowed, and none that has an effect or tells of the server"))
}

// apply calls a scalar function of the table on bound arguments.
func (b *binder) apply(pos core.Pos, name string, args []*plan.Expr) *plan.Expr {
	return b.fit(pos, name, b.Funcs.Named(name), args)
}

// fit chooses an overload and gives the arguments its types.
func (b *binder) fit(pos core.Pos, name string, overloads []*funcs.Func, args []*plan.Expr) *plan.Expr {
	if len(args) > maxArgs && overloads[0].Param(0).Form != funcs.Shared {
		panic(fail(pos, core.TooLarge, "a function takes at most %d arguments", maxArgs))
	}
	var space [4]core.Type
	types := space[:0]
	for _, arg := range args {
		types = append(types, arg.Type)
	}
	match := overload(pos, name, overloads, types)
	for i, arg := range args {
		if match.Func.Param(i).Form == funcs.Unit && (arg.Op == plan.Value || b.Engine != "postgres") {
			args[i] = unit(match.Func, arg)
		} else {
			args[i] = b.coerce(arg, match.Arg(i, arg.Type))
		}
	}
	return b.exactly(b.Arena.Expr(plan.Expr{Op: plan.Call, Pos: pos, Type: match.Result(), Func: match.Func, Args: args}))
}

func overload(pos core.Pos, name string, overloads []*funcs.Func, types []core.Type) funcs.Match {
	match, ok := funcs.Resolve(overloads, types)
	if !ok {
		panic(noOverload(name, overloads, types).At(pos))
	}
	if match.Func.Compares {
		needEquality(match.Arg(len(types)-1, core.Type{}), pos)
	}
	return match
}

func noOverload(name string, overloads []*funcs.Func, types []core.Type) *core.Error {
	given := make([]string, len(types))
	for i, t := range types {
		// An enum's name is the database's, and an error in handles must not show it.
		if given[i] = t.Kind.String(); t.Array {
			given[i] += "[]"
		}
	}
	err := core.Errorf(core.TypeMismatch, "%s does not take (%s)", name, strings.Join(given, ", "))
	if len(overloads) == 0 || overloads[0].IsOperator() || slices.Contains(given, "enum") {
		return err.Hintf("cast a value to the type that is needed, as in x::text or x::numeric")
	}
	var signatures []string
	for _, f := range overloads[:min(len(overloads), 8)] {
		signatures = append(signatures, f.Signature())
	}
	return err.Hintf("cast the arguments to fit one of: %s", strings.Join(signatures, "; "))
}

// unit checks a date unit, which is printed as a word since engines take no parameter there.
func unit(f *funcs.Func, arg *plan.Expr) *plan.Expr {
	name, ok := funcs.UnitNamed(arg.Text, f.Units())
	if arg.Op != plan.Value || !ok {
		panic(fail(arg.Pos, core.TypeMismatch, "%s needs a constant unit", f.Name).Hintf("use one of %s", strings.Join(f.Units(), ", ")))
	}
	return plan.NewWord(core.Text, name)
}
