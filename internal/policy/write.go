package policy

import (
	"slices"
	"strings"

	"github.com/weir/weir/internal/bind"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/syntax"
)

// Rights are a role's rules for one table, taken apart for writing.
type Rights struct {
	Access
	// Table is the table with every column. The rules are bound against it.
	Table *catalog.Table
	// Terms are the conditions that each rule is the AND of, by "read", "create", "update" and "delete".
	// An operation that is denied has no entry.
	Terms map[string][]Term
}

// Term is one condition of a rule.
type Term struct {
	Expr    *syntax.Expr
	Columns []string // of the table, that it reads
	// Scope means that it reads the caller, and so says whose the row is.
	Scope bool
}

// Is reports whether two terms are the same one, as they are in rules with the same text.
func (t Term) Is(other Term) bool { return t.Expr == other.Expr }

// Unrestricted is the view in which rules are bound.
func (v *View) Unrestricted() *View { return v.database.Full }

// RuleEnv is what a rule is bound against for one caller.
func (v *View) RuleEnv(engine string, caller core.Caller) bind.Env {
	env := v.database.Full.Env(engine, nil)
	env.Caller = &caller
	return env
}

// Allows reports whether the role has a rule for this operation on a table of its view.
func (v *View) Allows(op string, t *catalog.Table) bool {
	g := v.grants[t.Base]
	return g != nil && g.rules()[op] != ""
}

func (a Access) rules() map[string]string {
	return map[string]string{"read": a.Read, "create": a.Create, "update": a.Update, "delete": a.Delete}
}

// Rights gives the role's rights over a table of any view, or nil if it may not read it.
func (v *View) Rights(t *catalog.Table) *Rights {
	g := v.grants[t.Base]
	if g == nil || g.Read == "" {
		return nil
	}
	g.takeApart.Do(func() {
		b := viewBuilder{Database: v.database, trees: map[string]*syntax.Expr{}}
		g.rights = &Rights{Access: g.Access, Table: g.full, Terms: map[string][]Term{}}
		for op, rule := range g.rules() {
			if rule != "" {
				tree, _ := b.read(rule) // it was checked when the view was built
				g.rights.Terms[op] = v.terms(g.full, tree, b.trial())
			}
		}
	})
	return g.rights
}

func (v *View) terms(t *catalog.Table, e *syntax.Expr, trial bind.Env) []Term {
	terms := []Term{}
	if e.Kind == syntax.And {
		for _, arg := range e.Args {
			terms = append(terms, v.terms(t, arg, trial)...)
		}
	}
	if e.Kind == syntax.And || isBool(e, "true") {
		return terms
	}
	_, needsCaller := bind.Rule(v.RuleEnv("", core.Caller{}), bind.Scan(t, 0), e)
	term, scan := Term{Expr: e, Scope: needsCaller != nil}, bind.Scan(t, 0)
	must(bind.Rule(trial, scan, e)).Walk(func(e *plan.Expr) {
		if e.Op == plan.Column && e.Rel == scan && !slices.Contains(term.Columns, t.Columns[e.Col].Name) {
			term.Columns = append(term.Columns, t.Columns[e.Col].Name)
		}
	})
	return append(terms, term)
}

// Lists reports whether one of an Access's lists names a column.
func Lists(names []string, column string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, column) })
}

// WriteOnlyColumns are those that the role may set and not read. A column that is also hidden is just hidden.
func (r *Rights) WriteOnlyColumns() []*catalog.Column {
	var columns []*catalog.Column
	for i, c := range r.Table.Columns {
		if Lists(r.WriteOnly, c.Name) && !Lists(r.Hide, c.Name) {
			columns = append(columns, &r.Table.Columns[i])
		}
	}
	return columns
}
