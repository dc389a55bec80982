package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/review"
)

// checkReport is what weir check found.
type checkReport struct {
	OK        bool             `json:"ok"`
	Databases []databaseReport `json:"databases"`
	Roles     []string         `json:"roles"`
	Warnings  []string         `json:"warnings"`
	Saved     *savedReport     `json:"saved,omitempty"` // where a server has a state
}

type databaseReport struct {
	Name   string `json:"name"`
	Engine string `json:"engine"`
	Tables int    `json:"tables"`
	// CanWrite lists the ways in which the read credential could write.
	CanWrite []string `json:"can_write"`
	Error    string   `json:"error,omitempty"`
	// Writes says that write_url is set.
	Writes bool `json:"writes"`
	// Visible are the tables that --role sees.
	Visible []review.Table `json:"visible,omitempty"`

	catalog *catalog.Catalog
}

func (a *app) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Verify the configuration, the connections and the credentials; with --role, show what it sees",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := a.check(cmd.Context())
			if err != nil {
				return err
			}
			if a.format == "json" {
				err = a.printJSON(report)
			} else {
				a.printCheck(report)
			}
			if err == nil && !report.OK {
				return exitStatus(exitFailed)
			}
			return err
		},
	}
}

func (a *app) check(ctx context.Context) (*checkReport, error) {
	config, err := a.config()
	if err != nil {
		return nil, err
	}
	var caller weir.Caller
	if a.role != "" {
		if caller, err = a.caller(config); err != nil {
			return nil, err
		}
	}
	engines, err := a.engines(ctx, config)
	if err != nil {
		return nil, err
	}
	defer closeEngines(engines)
	report := &checkReport{OK: true, Roles: append([]string{}, slices.Sorted(maps.Keys(config.Roles))...), Warnings: []string{}}
	read := map[string]engine.Engine{}
	for _, name := range slices.Sorted(maps.Keys(engines)) {
		db := checkDatabase(ctx, name, engines[name])
		if db.Writes = config.Databases[name].WriteURL != ""; db.Writes && db.Error == "" {
			if err := checkWriter(ctx, config.Databases[name]); err != nil {
				db.Error = "write_url: " + withCause(err)
			}
		}
		report.Databases, report.OK = append(report.Databases, db), report.OK && db.Error == ""
		read[name] = alreadyRead{engines[name], db.catalog}
	}
	g, err := weir.New(ctx, weir.Options{Config: *config, Engines: read})
	if err != nil {
		return nil, err
	}
	defer g.Close()
	if err := g.Refresh(ctx); err != nil && report.OK { // New does not wait for a slow one
		return nil, err
	}
	if config.Roles == nil {
		report.Warnings = append(report.Warnings, "no roles are configured, so every caller reads all that the credential can")
	}
	if report.OK {
		if err := a.reviewRoles(config, report); err != nil {
			return nil, err
		}
		if len(a.attrs) > 0 {
			a.tryAttributes(ctx, g, caller, report)
		}
	}
	if report.OK && hasState(config) && (config.State != "" || a.db == "" && !a.demo) {
		if report.Saved, err = a.checkSaved(ctx, g); err != nil {
			return nil, err
		}
		report.OK = len(report.Saved.Broken) == 0
	}
	return report, nil
}

func checkDatabase(ctx context.Context, name string, e engine.Engine) databaseReport {
	db := databaseReport{Name: name, Engine: e.Dialect().Name}
	var err error
	if db.catalog, err = e.Catalog(ctx); err == nil {
		db.Tables = len(db.catalog.Tables)
		db.CanWrite, err = e.Privileges(ctx)
	}
	if err != nil {
		db.Error = withCause(err)
	}
	db.CanWrite = append([]string{}, db.CanWrite...)
	return db
}

// withCause adds the database's own words. Only the operator reads them, and no query has run, so they hold no data.
func withCause(err error) string {
	e, ours := errors.AsType[*weir.Error](err)
	if !ours || e.Unwrap() == nil {
		return err.Error()
	}
	return e.Message + ": " + e.Unwrap().Error()
}

// alreadyRead is an engine whose catalog was read, or failed, a moment ago. Its owner closes it.
type alreadyRead struct {
	engine.Engine
	catalog *catalog.Catalog
}

func (e alreadyRead) Catalog(context.Context) (*catalog.Catalog, error) {
	if e.catalog == nil {
		return nil, core.Errorf(core.Unavailable, "the database cannot be reached")
	}
	return e.catalog, nil
}

func (alreadyRead) Close() error { return nil }

func (a *app) printCheck(report *checkReport) {
	for _, db := range report.Databases {
		if db.Error != "" {
			a.printf("FAIL  database %s: %s\n", db.Name, db.Error)
			continue
		}
		a.printf("ok    database %s: %s, %s\n", db.Name, db.Engine, count(db.Tables, "table"))
		if db.Writes {
			a.printf("ok    database %s: write_url connects\n", db.Name)
		}
		if len(db.CanWrite) == 0 {
			a.printf("ok    database %s: the credential cannot write\n", db.Name)
		} else {
			a.printf("warn  database %s: the credential could write (%s). Weir only reads with it, but a read-only one is safer\n", db.Name, strings.Join(db.CanWrite, "; "))
		}
	}
	if report.OK {
		a.printf("ok    configuration: %s\n", strings.TrimSpace(count(len(report.Roles), "role")+" "+strings.Join(report.Roles, ", ")))
	}
	a.printSaved(report.Saved)
	for _, warning := range report.Warnings {
		a.printf("warn  %s\n", warning)
	}
	for _, db := range report.Databases {
		if a.role != "" && report.OK {
			a.printVisible(db)
		}
	}
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
