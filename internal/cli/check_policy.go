package cli

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/policy"
	"github.com/weir/weir/internal/review"
)

// reviewRoles warns of views that undo a role, and lists what --role sees. Without --role it goes through every role.
func (a *app) reviewRoles(config *weir.Config, report *checkReport) error {
	for i := range report.Databases {
		db := &report.Databases[i]
		described, err := policy.NewDatabase(db.Name, len(report.Databases) > 1, db.catalog, policy.Meaning{Tables: config.Tables, Functions: config.Functions})
		if err != nil {
			return err
		}
		for _, role := range slices.Sorted(maps.Keys(config.Roles)) {
			if a.role != "" && role != a.role {
				continue
			}
			view, err := described.View(config.Roles[role])
			if err != nil {
				return err
			}
			for _, warning := range review.Exposures(view) {
				report.Warnings = append(report.Warnings, "role "+role+": "+warning)
			}
			if a.role != "" {
				db.Visible = slices.DeleteFunc(review.Tables(view), func(t review.Table) bool { return strings.HasPrefix(t.Name, "weir_state_") })
			}
		}
	}
	return nil
}

// tryAttributes warns where the attributes given with --attr would have the role's queries refused.
func (a *app) tryAttributes(ctx context.Context, g *weir.Gateway, caller weir.Caller, report *checkReport) {
	for _, db := range report.Databases {
		for _, t := range db.Visible {
			query := append(core.AppendString([]byte(`{"from":`), t.Name), '}')
			_, err := g.Compile(ctx, caller, weir.Request{Query: query, Database: db.Name})
			if e, ok := errors.AsType[*weir.Error](err); ok && e.Code == weir.Forbidden && !slices.Contains(report.Warnings, e.Message) {
				report.Warnings = append(report.Warnings, e.Message)
			}
		}
	}
}

// checkWriter connects with a write_url, in a transaction that cannot write.
func checkWriter(ctx context.Context, db weir.DatabaseConfig) error {
	w, err := openWriteEngine(ctx, db.WriteURL, db.WritePassword)
	if err != nil {
		return err
	}
	defer w.Close()
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	return w.Transact(ctx, engine.Transaction{ReadOnly: true, Timezone: "UTC", Timeout: 15 * time.Second}, func(run engine.Run) error {
		_, err := run(engine.Ping())
		return err
	})
}

func (a *app) printVisible(db databaseReport) {
	a.printf("\nRole %s sees %d of the %s in %s\n", a.role, len(db.Visible), count(db.Tables, "table"), db.Name)
	for _, t := range db.Visible {
		a.printf("\n%s %s\n", t.Kind, t.Name)
		for _, line := range [][2]string{
			{"read", t.Read}, {"create", t.Create}, {"update", t.Update}, {"delete", t.Delete},
			{"columns", strings.Join(t.Columns, ", ")}, {"masked", strings.Join(t.Masked, ", ")},
		} {
			if line[1] != "" {
				a.printf("  %-8s %s\n", line[0], line[1])
			}
		}
		if t.Hidden > 0 {
			a.printf("  %-8s %s\n", "hidden", count(t.Hidden, "column"))
		}
	}
}
