// Package emit prints a plan as SQL for one dialect. No byte of a caller's reaches
// the text: values are parameters, names come from the catalog, and aliases are made here.
package emit

import (
	"cmp"
	"strconv"
	"strings"
	"sync"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/funcs"
	"github.com/weir/weir/internal/plan"
)

// Param is one bound value, in package literal's canonical text. It is never NULL.
type Param struct {
	Type core.Type
	Text string
}

// Dialect is all that differs between databases in printed SQL.
type Dialect struct {
	Name string
	// Native means that the database is PostgreSQL. It has every function as Standard,
	// makes the implicit casts itself, and reads every spelling of a literal.
	Native bool
	// Fences means that the planner cannot be trusted to keep a CASE guard, so that
	// a scan is fenced wherever something above it can fail.
	Fences bool
	// FixedDecimals means that to compare or mix two decimals is to give them one scale, which can overflow.
	FixedDecimals bool

	Quote string // around a name
	// Placeholder appends the mark for parameter n, counted from 1, with its type.
	Placeholder func(sql []byte, n int, p Param) []byte
	// Positional means that marks have no numbers, so equal values cannot share one.
	Positional bool
	MaxParams  int
	// Type names a type in a cast, or is empty if the database has no such type.
	Type func(t core.Type, modifiers []int) string

	Grammar

	// Forms says how each function is printed. One that has no entry is refused by name.
	//
	// A key is a function's name, then perhaps ":" and its date unit, then perhaps its
	// parameters: "lower", "extract:dow", "round(numeric, integer)", "/(N, N)". They may
	// be spelled as in Func.Signature, as in the table's row, or as the arguments' own
	// types; the most exact key wins. A cast's keys are "cast(from, to)", "cast(any, to)"
	// and "cast(from, any)"; with none of them it is CAST(x AS type).
	//
	// In a form, {0} is an argument, {*} all of them, {1*} all but the first, and {type}
	// the result's type. An aggregate also has {distinct}, {order}, {filter} and {over};
	// the last two follow the form unless it places them. {key} is its first sort key alone, and
	// {cond} its FILTER's condition. {query} is an expression's subquery, in brackets.
	//
	// What is not a function has a key too, listed in defaults. There an empty form refuses.
	Forms map[string]string
	// Choosers, by a function's name or "cast", pick a form where a key cannot, as when
	// it depends on a constant argument, which they may replace. "" leaves it to Forms.
	// The form stays with the call, so they see no call again once they have chosen.
	Choosers map[string]func(e *plan.Expr) (form string, err *core.Error)
	// Wrap, if set, sees every expression, and may give a form to print around it, in
	// which {0} is the expression: to convert a stored column, say, or to add a collation.
	Wrap func(e *plan.Expr) string
	// CallColumn, if set, gives the form of a table function's column, where the database
	// takes no list of column names. In it {rel} is the alias and {0} the call's argument.
	CallColumn func(rel *plan.Rel, col int) string
	// AliasPrefix, if set, chooses what stands for the t of t1, where a name in the database could be taken for an alias.
	AliasPrefix func(q *plan.Query) string
	// Rewrites change a scoped plan before it is printed, to do without what the database
	// lacks. Package rewrite has those that several need.
	Rewrites []func(q *plan.Query) *core.Error

	// InZone, if set, gives the dialect for a configured time zone, where the forms depend on that. See In.
	InZone func(zone string) *Dialect

	forms sync.Map // formKey to string
}

// In is the dialect for statements that run in a time zone.
func (d *Dialect) In(zone string) *Dialect {
	if d.InZone == nil {
		return d
	}
	return d.InZone(zone)
}

// Standard is the form of a function that a database spells as PostgreSQL does.
const Standard = "standard"

// Formed is an expression that is printed by a form of the dialect's own.
func Formed(form string, t core.Type, args ...*plan.Expr) *plan.Expr {
	return &plan.Expr{Op: plan.Call, Type: t, Func: formed, Text: form, Args: args}
}

var formed = &funcs.Func{Name: "this expression", Params: []funcs.Param{{Form: funcs.Any}}, Variadic: true, Internal: true}

// Form is the entry of Forms for a call, or "".
func (d *Dialect) Form(e *plan.Expr) string { return d.form(e.Func, e.Args) }

// HasForm reports whether the dialect can print a call. It asks the call's Chooser,
// whose refusal counts as no form.
func (d *Dialect) HasForm(e *plan.Expr) bool {
	if choose := d.Choosers[e.Func.Name]; choose != nil && e.Text == "" {
		form, err := choose(e)
		if err != nil {
			return false
		}
		e.Text = form
	}
	return e.Text != "" || d.Form(e) != ""
}

type formKey struct {
	fn          *funcs.Func
	unit        string
	first, last core.Type
}

// form finds how a call is printed, or "".
func (d *Dialect) form(fn *funcs.Func, args []*plan.Expr) string {
	if fn.Allowed {
		return Standard
	}
	if d.Native {
		return cmp.Or(d.Forms[fn.Name], Standard)
	}
	key := formKey{fn: fn}
	if len(args) > 0 {
		key.first, key.last = anonymous(args[0].Type), anonymous(args[len(args)-1].Type)
		if fn.Param(0).Form == funcs.Unit {
			key.unit = args[0].Text
		}
	}
	if form, ok := d.forms.Load(key); ok {
		return form.(string)
	}
	form := d.lookup(key)
	d.forms.Store(key, form)
	return form
}

func anonymous(t core.Type) core.Type { return core.Type{Kind: t.Kind, Array: t.Array} }

func (d *Dialect) lookup(key formKey) string {
	fn := key.fn
	actual := make([]string, len(fn.Params))
	for i, p := range fn.Params {
		actual[i] = p.String()
		if p.Form == funcs.Shared || p.Form == funcs.Any {
			if actual[i] = key.first.String(); i > 0 && i == len(actual)-1 {
				actual[i] = key.last.String()
			}
		}
	}
	for _, params := range []string{"(" + strings.Join(actual, ", ") + ")", fn.Signature()[len(fn.Name):], "(" + fn.Written + ")", ""} {
		for _, name := range []string{fn.Name + ":" + key.unit, fn.Name} {
			if form, ok := d.Forms[name+params]; ok {
				return form
			}
		}
	}
	return ""
}

func (d *Dialect) castForm(from, to core.Type) string {
	if !d.Native {
		a, b := anonymous(from).String(), anonymous(to).String()
		for _, pair := range []string{a + ", " + b, "any, " + b, a + ", any"} {
			if form, ok := d.Forms["cast("+pair+")"]; ok {
				return form
			}
		}
	}
	return "CAST({0} AS {type})"
}

// WithModifiers is a type's name with its length, or its precision and scale.
func WithModifiers(name string, modifiers []int) string {
	if modifiers == nil {
		return name
	}
	numbers := make([]string, len(modifiers))
	for i, m := range modifiers {
		numbers[i] = strconv.Itoa(m)
	}
	return name + "(" + strings.Join(numbers, ", ") + ")"
}
