package write

import (
	"slices"
	"strconv"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/bind"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/policy"
)

// lasting are the terms that a row must meet once it is written: the read rule, and the
// create rule or the update rule's scope. The rest of an update rule, such as
// status = 'pending', only says which rows may change.
func (w *write) lasting() []policy.Term {
	terms := slices.Clone(w.rights.Terms["read"])
	for _, t := range w.rights.Terms[w.Op] {
		if (t.Scope || w.Op == Create) && !slices.ContainsFunc(terms, t.Is) {
			terms = append(terms, t)
		}
	}
	return terms
}

// forcedValues finds the terms of the form column = caller.NAME.
func (w *write) forcedValues() row {
	forced := row{}
	for _, t := range w.lasting() {
		if name, v, ok := w.equality(t); ok {
			forced[name] = v
		}
	}
	return forced
}

func (w *write) equality(t policy.Term) (column string, v value, ok bool) {
	if !t.Scope || len(t.Columns) != 1 {
		return "", v, false
	}
	scan := bind.Scan(w.rights.Table, 0)
	if e := w.bind(scan, t.Expr).Conjuncts()[0]; e.Calls("=") {
		for i, side := range e.Args {
			if side, other := side.Bare(), e.Args[1-i].Bare(); side.Op == plan.Column && side.Rel == scan && other.Op == plan.Value {
				return t.Columns[0], value{text: other.Text, unusual: other.Unusual}, true
			}
		}
	}
	return "", v, false
}

func (w *write) leavesScope() *core.Error {
	return core.Errorf(core.Forbidden, "a written row of %s would not satisfy this caller's rules, so nothing was written", w.seen.Ref())
}

// A rule is also tried on a row before that is written, with the new values in the place of
// its columns. That lets a preview refuse what a commit would, and keeps a forbidden row from
// meeting a constraint, whose failure could tell of other callers' rows.

// predictNew tries the terms that a new row's known values settle. With strict, it cannot be
// read back later, so they must settle every one.
func (w *write) predictNew(known row, strict bool) {
	terms := slices.DeleteFunc(w.lasting(), func(t policy.Term) bool {
		if name, v, ok := w.equality(t); ok && known[name] == v {
			return true
		}
		open := slices.ContainsFunc(t.Columns, func(name string) bool { _, ok := known[name]; return !ok })
		if open && strict {
			panic(core.Errorf(core.Forbidden, "a new row of %s must give each column that this caller's rules read", w.seen.Ref()))
		}
		return open
	})
	if len(terms) > 0 {
		scan := bind.Scan(w.rights.Table, 0)
		w.expect(1, &plan.Query{Outputs: []plan.Output{one()}, Where: substitute(w.holds(scan, terms), scan, known)}, w.leavesScope())
	}
}

// predictChanged tries the terms that read a column which the update sets.
func (w *write) predictChanged(keys []row, set row) {
	if terms := slices.DeleteFunc(w.lasting(), func(t policy.Term) bool { return !slices.ContainsFunc(t.Columns, w.sets) }); len(terms) > 0 {
		scan := bind.Scan(w.rights.Table, 0)
		w.expect(len(keys), exists(scan, len(keys), w.among(scan, w.key, keys), substitute(w.holds(scan, terms), scan, set)), w.leavesScope())
	}
}

func substitute(e *plan.Expr, scan *plan.Rel, values row) *plan.Expr {
	e.Walk(func(e *plan.Expr) {
		if e.Op == plan.Column && e.Rel == scan {
			if v, ok := values[scan.Columns[e.Col].Name]; ok {
				*e = *v.expr(e.Type)
			}
		}
	})
	return e
}

func exists(scan *plan.Rel, limit int, conditions ...*plan.Expr) *plan.Query {
	return &plan.Query{Outputs: []plan.Output{one()}, From: []*plan.Source{{Rel: scan}}, Where: plan.AllOf(conditions...), Limit: plan.NewWord(core.Int8, strconv.Itoa(limit))}
}

func (w *write) expect(rows int, q *plan.Query, otherwise *core.Error) {
	w.queue(w.statement(q), func(o engine.Outcome) {
		if len(o.Rows) != rows {
			panic(otherwise)
		}
	})
}

// checkParents makes sure that each foreign key that the caller sets points at a row that the
// caller can see. A row that is missing and one that is another's give the same error.
func (w *write) checkParents(set, known row, checked map[string]bool) {
	for i, fk := range w.rights.Table.ForeignKeys {
		given := slices.IndexFunc(fk.Columns, func(name string) bool {
			_, isSet := set[name]
			_, isForced := w.forced[name]
			return isSet && !isForced
		})
		if given < 0 || known.only(fk.Columns).hasNull() {
			continue
		}
		refusal := core.Errorf(core.Forbidden, "%s does not point at a row that this caller can see", w.ref(fk.Columns[given]))
		key := row{}
		for j, name := range fk.Columns {
			v, ok := known[name]
			if key[fk.References[j]] = v; !ok {
				panic(refusal.Hintf("give every column of its foreign key"))
			}
		}
		id := strconv.Itoa(i) + " " + key.id(fk.References)
		if checked[id] {
			continue
		}
		checked[id] = true
		rights := w.rightsOver(fk.Schema, fk.Table)
		if rights == nil {
			panic(refusal)
		}
		scan := bind.Scan(rights.Table, 0)
		w.expect(1, exists(scan, 1, w.among(scan, fk.References, []row{key}), w.holds(scan, rights.Terms["read"])), refusal)
	}
}

func (w *write) table(schema, name string) *catalog.Table {
	if t, _ := w.View.Unrestricted().Find(schema, name); t != nil && (t.Name == name || !w.Dialect.Native) {
		return t
	}
	return nil
}

func (w *write) rightsOver(schema, name string) *policy.Rights {
	if t := w.table(schema, name); t != nil {
		return w.View.Rights(t)
	}
	return nil
}
