// Package funcs is the one table of functions, operators and casts that a query
// may use, with PostgreSQL's rules for choosing among them. The rows are in table.txt.
package funcs

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/weir/weir/internal/core"
)

// Class says where a function may stand.
type Class uint8

// The classes.
const (
	Scalar Class = iota
	Aggregate
	Ordered // an aggregate whose last parameter is given by WITHIN GROUP
	Window
	Set // returns rows
)

// Func is one overload of a function or an operator.
type Func struct {
	Name     string
	Allowed  bool   // by the operator, so every dialect calls it by its name
	Schema   string // of an Allowed function, if the operator gave one
	Params   []Param
	Variadic bool // the last parameter repeats
	Result   Param
	// Columns are those of a Set function that names them.
	Columns []Column
	Class   Class

	Safe     bool // cannot fail, whatever its arguments
	Volatile bool
	Compares bool // needs a type with equality
	Internal bool
	Engine   string // the one engine that has it, if not all do

	// Written is the parameter list of the row that it came from, such as "I, I".
	Written    string
	Group, Doc string
}

// Param is the type of a parameter or a result.
type Param struct {
	Type core.Type // for Shared, only Array counts
	Form Form
}

// Form says how a Param's type is found.
type Form uint8

// The forms.
const (
	Fixed  Form = iota
	Shared      // T: the type that such arguments have in common
	Any
	Unit // a constant date unit
)

// Column is a named column of a Set function.
type Column struct {
	Name string
	Type core.Type
}

// IsAggregate reports whether the function makes one value of a group of rows.
func (f *Func) IsAggregate() bool { return f.Class == Aggregate || f.Class == Ordered }

// IsOperator reports whether the function is written as a symbol.
func (f *Func) IsOperator() bool { return strings.IndexByte("+-*/<>=~!@#%^&|?", f.Name[0]) >= 0 }

// Param is the parameter that the argument at position i meets.
func (f *Func) Param(i int) Param { return f.Params[min(i, len(f.Params)-1)] }

// Signature is the name and the parameters, such as "round(numeric, integer)".
func (f *Func) Signature() string {
	params := make([]string, len(f.Params))
	for i, p := range f.Params {
		params[i] = p.String()
	}
	if f.Variadic {
		params[len(params)-1] += "..."
	}
	return f.Name + "(" + strings.Join(params, ", ") + ")"
}

func (p Param) String() string {
	switch p.Form {
	case Any:
		return "any"
	case Unit:
		return "unit"
	case Shared:
		if p.Type.Array {
			return "T[]"
		}
		return "T"
	}
	return p.Type.String()
}

// Table holds functions by name.
type Table struct {
	All    []*Func // in the order of their rows
	byName map[string][]*Func
}

// aliases are PostgreSQL's other names for a function.
var aliases = map[string]string{
	"ceiling": "ceil", "pow": "power", "char_length": "length", "character_length": "length", "every": "bool_and",
	"stddev": "stddev_samp", "variance": "var_samp", "row_to_json": "to_json",
	"transaction_timestamp": "now", "statement_timestamp": "now",
}

//go:embed table.txt
var rows string

// Builtin is the table of functions that Weir knows.
var Builtin = sync.OnceValue(func() *Table {
	t := &Table{byName: map[string][]*Func{}}
	group := ""
	for line := range strings.Lines(rows) {
		line = strings.TrimSpace(line)
		if title, ok := strings.CutPrefix(line, "# "); ok {
			group = title
		} else if line != "" && !strings.HasPrefix(line, "//") {
			overloads, err := parseRow(line)
			if err != nil {
				panic(fmt.Sprintf("table.txt: %s: %v", line, err))
			}
			t.add(overloads, group)
		}
	}
	for alias, name := range aliases {
		t.byName[alias] = t.byName[name]
	}
	return t
})

func (t *Table) add(overloads []*Func, group string) {
	for _, f := range overloads {
		f.Group = group
		t.All = append(t.All, f)
		t.byName[f.Name] = append(slices.Clip(t.byName[f.Name]), f)
	}
}

// With returns the table and one more function, which an operator wrote as a row.
func (t *Table) With(row string) (*Table, error) {
	overloads, err := parseRow(row)
	if err != nil {
		return nil, err
	}
	for _, f := range overloads {
		if !plainName.MatchString(f.Name) {
			return nil, fmt.Errorf("%q is not the name of a function", f.Name)
		}
		f.Allowed = true
	}
	out := &Table{All: slices.Clip(t.All), byName: maps.Clone(t.byName)}
	out.add(overloads, "Allowed here")
	return out, nil
}

// Named lists the overloads of a name.
func (t *Table) Named(name string) []*Func { return t.byName[name] }

// Aliases lists PostgreSQL's other names for a built-in.
func Aliases(name string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(aliases)), func(alias string) bool { return aliases[alias] != name })
}
