package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/eval"
)

func (a *app) replayCommand() *cobra.Command {
	var reference string
	cmd := &cobra.Command{
		Use:   "replay FILE...",
		Short: "Run reference queries directly and through Weir, and compare the rows",
		Long: `Run reference queries directly and through Weir, and compare the rows.

A file holds SQL statements that end in semicolons, or JSON lines with "sql" and
perhaps "id" and "db". Roles are left out, since the direct run has none. A query that
Weir refuses is not run at all. The exit status is 1 if any is wrong or failed.`,
		Example: `  weir eval replay --db postgres://localhost/shop queries.sql
  weir eval replay --db 'postgres://localhost/{db}' cases.jsonl`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			config, err := a.config()
			if err != nil {
				return err
			}
			if a.role != "" {
				return usagef("a replay takes no --role, since the direct run has none")
			}
			config.Roles, config.Auth, config.APIs = nil, weir.AuthConfig{}, nil
			config.Limits.MaxRows, config.Limits.MaxBytes = cmp.Or(a.maxRows, 100_000), cmp.Or(a.maxBytes, 100_000_000)
			cases, err := a.replayCases(config, paths)
			if err != nil {
				return err
			}
			report := eval.NewReport()
			for _, name := range slices.Sorted(maps.Keys(cases)) {
				if err := a.replay(cmd.Context(), *config, name, reference, cases[name], report); err != nil {
					return err
				}
			}
			if a.format != "json" {
				a.printf("%s", report)
			} else if err := a.printJSON(report); err != nil {
				return err
			}
			if report.Counts[eval.Wrong]+report.Counts[eval.Failed] > 0 {
				return exitStatus(exitFailed)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&reference, "reference", "", "the `URL` of another database with the same data, for the direct run")
	return cmd
}

// replayCases reads the files, and sorts their cases by the configured database that each runs on.
func (a *app) replayCases(config *weir.Config, paths []string) (map[string][]eval.Case, error) {
	named := map[string][]eval.Case{}
	for _, path := range paths {
		cases, err := eval.ReadCases(path)
		if err != nil {
			return nil, usageError{err}
		}
		for _, c := range cases {
			if name := cmp.Or(c.Database, a.database); a.database == "" || name == a.database {
				named[name] = append(named[name], c)
			}
		}
	}
	if len(named) == 0 {
		return nil, usagef("there are no cases to run")
	}
	cases := map[string][]eval.Case{}
	for name, group := range named {
		_, configured := config.Databases[name]
		switch {
		case name != "" && strings.Contains(a.db, "{db}"):
			config.Databases[name] = weir.DatabaseConfig{URL: strings.ReplaceAll(a.db, "{db}", name)}
		case configured:
		case len(config.Databases) == 1 && len(named) == 1:
			for name = range config.Databases {
			}
		default:
			return nil, usagef("no database is known for the cases of %q; choose one with --database, configure each by its name, or put {db} in --db", name)
		}
		cases[name] = group
	}
	return cases, nil
}

func (a *app) replay(ctx context.Context, config weir.Config, name, reference string, cases []eval.Case, report *eval.Report) error {
	config.Databases = map[string]weir.DatabaseConfig{name: config.Databases[name]}
	engines, err := a.engines(ctx, &config)
	if err != nil {
		return err
	}
	defer closeEngines(engines)
	tested := engines[name]
	cat, err := tested.Catalog(ctx)
	if err != nil {
		return err
	}
	r := eval.Replayer{Reference: tested, Timezone: cmp.Or(config.Timezone, cat.Timezone, "UTC")}
	if reference != "" {
		if r.Reference, err = openEngine(ctx, strings.ReplaceAll(reference, "{db}", name), ""); err != nil {
			return usagef("--reference: %w", err)
		}
		defer func() { _ = r.Reference.Close() }()
	}
	r.AcrossEngines = r.Reference.Dialect().Name != tested.Dialect().Name || !tested.Dialect().Native
	if r.Gateway, err = weir.New(ctx, weir.Options{Config: config, Engines: engines}); err != nil {
		return err
	}
	for _, c := range cases {
		if report.Add(r.Replay(ctx, c)); ctx.Err() != nil {
			return engine.Interrupted(ctx)
		}
	}
	return nil
}
