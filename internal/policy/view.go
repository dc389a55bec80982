package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/weir/weir/internal/bind"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/sqlquery"
	"github.com/weir/weir/internal/syntax"
)

// View is what one role sees of a database, with the rules that go with it.
type View struct {
	*catalog.View

	database *Database
	grants   map[*catalog.Table]*grant // by Base
}

// grant is an Access to one table, read and checked.
type grant struct {
	Access
	full  *catalog.Table // in the database's Full view, which rules and masks are bound against
	rule  *syntax.Expr   // nil if every row may be read
	masks map[string]*syntax.Expr
	// equality is the bound rule, if it is the usual column = caller.NAME. Only its attribute differs between calls.
	equality *plan.Expr

	takeApart sync.Once
	rights    *Rights
}

// restricts reports whether there are rows that the role may not see.
func (g *grant) restricts() bool { return g.rule != nil || g.full.Kind == catalog.PlainView }

// Env is what a caller's query is bound against.
func (v *View) Env(engine string, params map[string]any) bind.Env {
	return bind.Env{View: v.View, Funcs: v.database.funcs, Engine: engine, Params: params}
}

// View checks a role against the database and builds its view, which is safe to
// keep and share. Its error is a *ConfigError.
func (d *Database) View(role Role) (*View, error) {
	b := viewBuilder{Database: d, grants: map[*catalog.Table]*grant{}, visible: map[*catalog.Table]*catalog.Table{}, trees: map[string]*syntax.Expr{}}
	named := maps.Clone(role)
	maps.DeleteFunc(named, func(key string, _ Access) bool { return key == "*" || strings.HasSuffix(key, "/*") })
	if err := eachEntry(d, named, b.named); err != nil {
		return nil, err
	}
	key := d.name + "/*"
	if _, ok := role[key]; !ok {
		key = "*"
	}
	fallback, hasFallback := role[key]
	var tables []*catalog.Table
	for _, t := range d.Full.Tables {
		// A view can expose what the role's other entries hide, so it must be named.
		if hasFallback && b.grants[t.Base] == nil && t.Kind == catalog.BaseTable {
			if err := b.grant(t, fallback, true); err != nil {
				return nil, err.under(key)
			}
		}
		if seen := b.visible[t]; seen != nil {
			tables = append(tables, seen)
		}
	}
	v := &View{View: catalog.NewView(tables, d.searchPath), database: d, grants: b.grants}
	for _, m := range d.Full.Metrics {
		if own := *m; b.visible[m.Table] != nil {
			own.Table = b.visible[m.Table]
			_ = v.addMetric(own) // one that needs a hidden column does not exist here
		}
	}
	return v, nil
}

type viewBuilder struct {
	*Database
	grants  map[*catalog.Table]*grant
	visible map[*catalog.Table]*catalog.Table // by the Full view's table
	trees   map[string]*syntax.Expr           // so that "*" is parsed once, not once a table
}

func (b *viewBuilder) named(t *catalog.Table, a Access) *ConfigError {
	lists := map[string][]string{"show": a.Show, "hide": a.Hide, "mask": slices.Collect(maps.Keys(a.Mask)), "immutable": a.Immutable, "write_only": a.WriteOnly}
	for key, names := range lists {
		if _, err := columnsNamed(t, names...); err != nil {
			return &ConfigError{[]string{key}, err}
		}
	}
	return b.grant(t, a, false)
}

// grant applies an entry to a table. The fallback entry gives nothing where its rule names a column that the table lacks.
func (b *viewBuilder) grant(t *catalog.Table, a Access, fallback bool) *ConfigError {
	g := &grant{Access: a, full: t}
	b.grants[t.Base] = g
	for key, rule := range map[string]*string{"read": &g.Read, "create": &g.Create, "update": &g.Update, "delete": &g.Delete} {
		if *rule == "" {
			continue
		}
		tree, err := b.read(*rule)
		var bound *plan.Expr
		if err == nil {
			bound, err = bind.Rule(b.trial(), bind.Scan(t, 0), tree)
		}
		switch {
		case err != nil && fallback && core.AsError(err).Code == core.UnknownColumn, err == nil && isBool(tree, "false"):
			*rule = ""
		case err != nil:
			return &ConfigError{[]string{key}, err}
		case key == "read" && !isBool(tree, "true"):
			if g.rule = tree; isEquality(tree, bound) {
				g.equality = bound
			}
		}
	}
	if g.Read == "" {
		return nil
	}
	return b.show(g)
}

func isEquality(tree *syntax.Expr, bound *plan.Expr) bool {
	return tree.Kind == syntax.Call && tree.Name == "=" && tree.Args[1].Kind == syntax.Column && tree.Args[1].Qualifier == "caller" &&
		bound.Calls("=") && bound.Args[0].Op == plan.Column
}

func isBool(tree *syntax.Expr, value string) bool {
	return tree.Kind == syntax.Bool && tree.Name == value
}

func (b *viewBuilder) read(text string) (tree *syntax.Expr, err error) {
	if b.trees[text] == nil {
		b.trees[text], err = sqlquery.ReadExpr(text)
	}
	return b.trees[text], err
}

func (b *viewBuilder) trial() bind.Env {
	env := b.Full.Env("", nil)
	env.Caller, env.Trial = &core.Caller{}, true
	return env
}

// show makes the table that the role sees: its visible columns, each masked one with its mask's type.
func (b *viewBuilder) show(g *grant) *ConfigError {
	t := *g.full
	t.Columns, t.Sources = nil, nil
	for _, c := range g.full.Columns {
		// To hide or mask, any case will do; to show, only the column that the name means.
		is := func(name string) bool { return strings.EqualFold(name, c.Name) }
		means := func(name string) bool { return name == c.Name || is(name) && g.full.Column(name) == nil }
		if slices.ContainsFunc(g.Hide, is) || slices.ContainsFunc(g.WriteOnly, is) || g.Show != nil && !slices.ContainsFunc(g.Show, means) {
			continue
		}
		for name, text := range g.Mask {
			if !is(name) || c.Masked && name != c.Name {
				continue
			}
			if err := b.mask(g, &c, text); err != nil {
				return &ConfigError{[]string{"mask", name}, err}
			}
		}
		t.Columns = append(t.Columns, c)
	}
	for i, c := range t.Columns {
		if currency := t.Column(c.Currency); currency == nil || currency.Masked {
			t.Columns[i].Currency = ""
		}
	}
	if t.Columns != nil {
		b.visible[g.full] = &t
	}
	return nil
}

func (b *viewBuilder) mask(g *grant, c *catalog.Column, text string) error {
	tree, err := b.read(cmp.Or(text, "NULL"))
	if err != nil {
		return err
	}
	e, err := bind.Mask(b.trial(), bind.Scan(g.full, 0), tree, c.Type)
	if err != nil {
		return err
	}
	if g.masks == nil {
		g.masks = map[string]*syntax.Expr{}
	}
	g.masks[c.Name] = tree
	*c = catalog.Column{Name: c.Name, Type: e.Type, Comment: c.Comment, Currency: c.Currency, Masked: true}
	return nil
}
