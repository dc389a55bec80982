package cli

import (
	"context"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/eval"
)

func (a *app) evalExportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "export FILE...",
		Short: "Turn questions with their SQL into training records for the action language",
		Long: `Turn questions with their SQL into training records for the action language.

A file holds JSON lines with "question" and "sql". Each record is a line of chat
messages, printed only once its action has run and given the SQL's rows.`,
		Example: `  weir eval export --demo questions.jsonl > records.jsonl`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			config, err := a.config()
			if err != nil {
				return err
			}
			cases, err := a.replayCases(config, paths)
			if err != nil {
				return err
			}
			written, total := 0, 0
			for _, name := range slices.Sorted(maps.Keys(cases)) {
				n, err := a.export(cmd.Context(), *config, name, cases[name])
				if err != nil {
					return err
				}
				written, total = written+n, total+len(cases[name])
			}
			if a.notef("%d of %d cases became records\n", written, total); written == 0 {
				return exitStatus(exitFailed)
			}
			return nil
		},
	}
}

// export prints the records of one database's cases, and counts them.
func (a *app) export(ctx context.Context, config weir.Config, name string, cases []eval.Case) (written int, err error) {
	caller, err := a.caller(&config)
	if err != nil {
		return 0, err
	}
	if config.Roles == nil { // the model then sees this database alone
		config.Databases = map[string]weir.DatabaseConfig{name: config.Databases[name]}
	}
	g, err := a.gateway(ctx, weir.Options{Config: config})
	if err != nil {
		return 0, err
	}
	defer g.Close()
	for _, c := range cases {
		record, err := eval.Export(ctx, g, caller, name, c)
		switch {
		case err == nil:
			if err := a.printJSON(record); err != nil {
				return written, err
			}
			written++
		case ctx.Err() != nil, core.AsError(err).Code == core.Unavailable:
			return written, err
		default:
			a.notef("%s is left out: %s\n", c.ID, err)
		}
	}
	return written, nil
}
