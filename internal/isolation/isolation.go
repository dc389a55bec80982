// Package isolation tests design rule 7: every reply is the one that the query gives on a
// database that holds only the caller's view. It has a multi-tenant fixture whose forbidden
// rows break whatever touches them, and a seeded generator of typed queries over it.
package isolation

import (
	_ "embed"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/postgres"
	"github.com/weir/weir/internal/compile"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/policy"
	"github.com/weir/weir/internal/testenv"
)

var (
	// Tables makes every tenant's rows in PostgreSQL, in types that can be copied to any engine.
	//go:embed fixture.sql
	Tables string
	// Extras adds two views, and a table of PostgreSQL's own types.
	//go:embed extras.sql
	Extras string
	//go:embed own.sql
	ownRows string
)

// Caller is who the queries run for.
var Caller = core.Caller{Role: "analyst", Attrs: map[string]any{"tenant": "acme"}}

// Role has rules by equality, rules through another table, and masks that fail on forbidden rows.
func Role(extras bool) policy.Role {
	const throughOrders = "order_id IN (SELECT id FROM orders WHERE tenant = caller.tenant)"
	role := policy.Role{
		"products": {Read: "true"},
		"customers": {
			Read: "tenant = caller.tenant", Hide: []string{"secret"},
			Mask: map[string]string{"code": "code::int + 1", "email": "'x' || substr(email, 3)"},
		},
		"orders": {Read: "tenant = caller.tenant"},
		"items":  {Read: throughOrders},
		"notes": {
			Read: "EXISTS (SELECT 1 FROM members m WHERE m.name = owner AND m.tenant = caller.tenant)",
			Mask: map[string]string{"amount": "amount::int"},
		},
	}
	if extras {
		role["profiles"] = policy.Access{Read: "id IN (SELECT id FROM customers WHERE tenant = caller.tenant)"}
		role["own_notes"] = policy.Access{Read: "true"}
		role["scores"] = policy.Access{Read: throughOrders}
	}
	return role
}

// Pair is an engine that holds every tenant, read through Weir, beside PostgreSQL holding only the caller's view.
type Pair struct {
	Env            compile.Env
	OracleURL      string
	target, oracle engine.Engine
	extras         bool
	t              testing.TB
}

// OnPostgres is a Pair over PostgreSQL, with the Extras.
func OnPostgres(t testing.TB) *Pair { return On(t, open(t, testenv.Postgres(t, Tables, Extras))) }

// On is a Pair over an engine that holds a copy of Tables.
func On(t testing.TB, target engine.Engine) *Pair {
	t.Helper()
	cat, err := target.Catalog(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	db, err := policy.NewDatabase("", false, cat, policy.Meaning{})
	if err != nil {
		t.Fatal(err)
	}
	p := &Pair{target: target, OracleURL: testenv.Postgres(t, Tables, Extras, ownRows), extras: db.Full.Has("profiles"), t: t}
	p.oracle = open(t, p.OracleURL)
	p.Env = compile.Env{Caller: Caller, Dialect: target.Dialect()}
	if p.Env.View, err = db.View(Role(p.extras)); err != nil {
		t.Fatal(err)
	}
	return p
}

func open(t testing.TB, url string) engine.Engine {
	t.Helper()
	e, err := postgres.Open(url, "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	return e
}

// Oracle runs SQL as it stands on the caller's own copy.
func (p *Pair) Oracle(sql string) ([][]any, error) {
	return p.run(p.oracle, &engine.Statement{SQL: sql})
}

// Run runs a compiled query on the engine that holds every tenant.
func (p *Pair) Run(q *compile.Query) ([][]any, error) {
	return p.run(p.target, &engine.Statement{SQL: q.SQL, Params: q.Params, Types: q.Types})
}

func (p *Pair) run(e engine.Engine, st *engine.Statement) (rows [][]any, err error) {
	st.Timezone, st.Timeout, st.MaxBytes = "UTC", time.Minute, 1<<20
	err = e.Query(p.t.Context(), st, func(row []any) error {
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// Report counts what became of generated queries.
type Report struct {
	Same       int // of which Empty gave no rows
	Empty      int
	Refused    int // by name, on an engine other than PostgreSQL
	Unanswered int // by PostgreSQL itself
	Faults     []string
}

// Generate runs the queries of seeds first to first+count-1, and stops after ten faults.
// No generated query can fail on the caller's rows, so any failure tells of a forbidden one.
func (p *Pair) Generate(first uint64, count int) Report {
	var r Report
	for seed := first; seed < first+uint64(count) && len(r.Faults) < 10; seed++ {
		sql, ordered := Query(seed, p.extras)
		fault := func(format string, args ...any) {
			r.Faults = append(r.Faults, fmt.Sprintf("seed %d: %s\n%s", seed, fmt.Sprintf(format, args...), sql))
		}
		want, err := p.Oracle(sql)
		if err != nil {
			// About one in 30,000 meets a fault of PostgreSQL's own, and has no rows to compare with.
			if r.Unanswered++; r.Unanswered > 1+count/5000 {
				fault("the generator writes queries that PostgreSQL fails: %v", errors.Unwrap(err))
			}
			continue
		}
		q, err := compile.SQL(p.Env, sql)
		if err != nil && !p.Env.Dialect.Native && core.AsError(err).Code == core.Unsupported {
			r.Refused++
			continue
		}
		if err != nil {
			fault("refused: %v", err)
			continue
		}
		got, err := p.Run(q)
		switch {
		case err != nil && !p.Env.Dialect.Native && core.AsError(err).Code == core.TooLarge: // such as Trino's limit on stages
			r.Refused++
		case err != nil && !p.Env.Dialect.Native && strings.Contains(err.Error(), " is not supported on "):
			r.Refused++ // by the database's planner, which has read no row
		case err != nil:
			fault("failed: %v: %v\n%s", err, errors.Unwrap(err), q.SQL)
		case !slices.Equal(lines(got, q.Types, ordered), lines(want, q.Types, ordered)):
			fault("got %.400s, want %.400s\n%s", lines(got, q.Types, ordered), lines(want, q.Types, ordered), q.SQL)
		case len(got) == 0:
			r.Empty++
			fallthrough
		default:
			r.Same++
		}
	}
	return r
}

// lines writes rows for comparison. Which of 1.0 and 1.00 stands for a group is unspecified, so decimals go by value.
func lines(rows [][]any, types []core.Type, ordered bool) []string {
	out := make([]string, len(rows))
	for r, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = string(core.AppendCell(nil, cell))
			if value, ok := new(big.Rat).SetString(core.CellText(cell)); ok && types[i].Is(core.Numeric) {
				cells[i] = value.RatString()
			}
		}
		out[r] = strings.Join(cells, ",")
	}
	if !ordered {
		slices.Sort(out)
	}
	return out
}
