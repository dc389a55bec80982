package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/audit"
	"github.com/weir/weir/internal/format"
)

func (a *app) auditCommand() *cobra.Command {
	var filter audit.Filter
	var since, state string
	cmd := &cobra.Command{
		Use:     "audit",
		Short:   "Show who asked what, what ran, and what was refused",
		Example: "  weir audit --since 24h --failed\n  weir audit --caller ana --last 0 --format csv",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if filter.Since, err = parseSince(since); err != nil {
				return err
			}
			if filter.Last < 0 {
				return usagef("--last cannot be negative")
			}
			config := &weir.Config{State: state}
			if state == "" {
				if config, err = a.config(); err != nil {
					return err
				}
			}
			if !hasState(config) {
				return usagef("there is no state at %s; weir serve makes one, as does any command once the configuration sets state", stateLocation(config))
			}
			return a.printAudit(cmd, config, filter)
		},
	}
	f := cmd.Flags()
	f.StringVar(&since, "since", "", "only from this `time` on: 24h, 2027-01-31 or 2027-01-31T09:00:00Z")
	f.StringVar(&filter.Caller, "caller", "", "only this caller's, by `id`")
	f.StringVar(&filter.Run, "run", "", "only a question and its queries, by the run's `id`")
	f.BoolVar(&filter.Failed, "failed", false, "only what was refused or failed")
	f.IntVar(&filter.Last, "last", 1000, "only so many of the latest; 0 for all")
	f.StringVar(&state, "state", "", "the state's `file` or postgres:// URL, in place of the configuration's")
	return cmd
}

func parseSince(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if ago, err := time.ParseDuration(text); err == nil {
		return time.Now().Add(-ago), nil
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if at, err := time.Parse(layout, text); err == nil {
			return at, nil
		}
	}
	return time.Time{}, usagef("write --since as 24h, 2027-01-31 (in UTC) or 2027-01-31T09:00:00+01:00")
}

// auditColumns are the log as a result. A table for people has only the first auditBrief.
var auditColumns = []weir.Column{
	{Name: "at", Type: "timestamptz"}, {Name: "caller", Type: "text"}, {Name: "role", Type: "text"}, {Name: "kind", Type: "text"},
	{Name: "outcome", Type: "text"}, {Name: "rows", Type: "integer"}, {Name: "request", Type: "text"},
	{Name: "params", Type: "text"}, {Name: "message", Type: "text"}, {Name: "attrs", Type: "json"}, {Name: "run", Type: "text"}, {Name: "database", Type: "text"},
	{Name: "tables", Type: "text"}, {Name: "sql", Type: "text"}, {Name: "truncated", Type: "boolean"}, {Name: "duration_us", Type: "integer"},
}

const auditBrief = 7

func (a *app) printAudit(cmd *cobra.Command, config *weir.Config, filter audit.Filter) error {
	state, err := a.openState(cmd.Context(), config)
	if err != nil {
		return err
	}
	out, err := format.New(a.format, a.stdout, isTerminal(a.stdout))
	if err != nil {
		return err
	}
	columns := auditColumns
	if a.format == "table" || a.format == "markdown" {
		columns = columns[:auditBrief]
	}
	if err := out.Columns(columns); err != nil {
		return err
	}
	shown := 0
	for e, err := range audit.Read(cmd.Context(), state, filter) {
		if err != nil {
			return err
		}
		attrs, err := json.Marshal(e.Attrs)
		if err != nil {
			return fmt.Errorf("the entry of %s: %w", e.At, err)
		}
		row := []any{
			e.At.Format("2006-01-02T15:04:05.000000Z07:00"), e.Caller, e.Role, e.Kind, cmp.Or(string(e.Code), "ok"), int64(e.Rows), e.Request,
			e.Params, e.Message, json.RawMessage(attrs), e.Run, e.Database, strings.Join(e.Tables, ", "), e.SQL, e.Truncated, e.Micros,
		}
		if err := out.Row(row[:len(columns)]); err != nil {
			return err
		}
		shown++
	}
	cut := filter.Last > 0 && shown == filter.Last
	if err := out.End(&weir.Result{Truncated: cut}); err != nil {
		return err
	}
	if cut && !cmd.Flags().Changed("last") {
		a.notef("These are the latest %d; --last 0 shows all.\n", shown)
	}
	return nil
}
