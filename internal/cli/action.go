package cli

import (
	"encoding/json"
	"os"

	"github.com/spf13/cobra"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/action"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/format"
)

func (a *app) actionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "action",
		Short:   "Turn SQL into a constrained action, and run one",
		Example: `  weir action encode --demo "SELECT count(*) FROM orders" | weir action run --demo -`,
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return usagef("use weir action encode or weir action run") },
	}
	cmd.AddCommand(a.actionEncodeCommand(), a.actionRunCommand())
	return cmd
}

func (a *app) actionEncodeCommand() *cobra.Command {
	var grammar bool
	cmd := &cobra.Command{
		Use:   "encode SQL",
		Short: "Print the handles, the schema and the action for a query; - reads standard input",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			request, err := a.request(args[0])
			if err != nil {
				return err
			}
			g, caller, err := a.open(cmd.Context())
			if err != nil {
				return err
			}
			defer g.Close()
			encoded, err := g.EncodeAction(cmd.Context(), caller, request)
			if err != nil {
				return err
			}
			if !grammar {
				return a.printJSON(encoded)
			}
			return a.printJSON(struct {
				*weir.EncodedAction
				Grammar string `json:"grammar"`
			}{encoded, encoded.Grammar})
		},
	}
	cmd.Flags().BoolVar(&grammar, "grammar", false, "add the GBNF for llama.cpp")
	return cmd
}

func (a *app) actionRunCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "run FILE",
		Short: "Run what encode printed, within the caller's view; - reads standard input",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			encoded, err := a.readAction(args[0])
			if err != nil {
				return err
			}
			g, caller, err := a.open(cmd.Context())
			if err != nil {
				return err
			}
			defer g.Close()
			result, err := g.RunAction(cmd.Context(), caller, encoded)
			if err != nil {
				return err
			}
			return a.printPage(result)
		},
	}
}

func (a *app) readAction(path string) (encoded weir.EncodedAction, err error) {
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return encoded, usageError{err}
		}
		defer func() { _ = file.Close() }()
		a.stdin = file
	}
	text, err := a.input("-")
	if err != nil {
		return encoded, err
	}
	if err := json.Unmarshal([]byte(text), &encoded); err != nil || encoded.Action == nil {
		return encoded, core.Errorf(core.Syntax, `the input is not a JSON object with "handles" and "action"`).Hintf("weir action encode prints one").Because(err)
	}
	return encoded, nil
}

func (a *app) printPage(result *weir.Result) error {
	w, err := format.New(a.format, a.stdout, isTerminal(a.stdout))
	if err != nil {
		return err
	}
	if err := w.Columns(result.Columns); err != nil {
		return err
	}
	for _, row := range result.Rows {
		if err := w.Row(row); err != nil {
			return err
		}
	}
	if err := w.End(result); err != nil || a.format == "json" {
		return err
	}
	for _, warning := range result.Warnings {
		a.notice("warning", &warning)
	}
	if result.Truncated {
		a.notef("truncated: only the first %d rows are shown; a page holds at most %d\n", len(result.Rows), action.MaxPage)
	}
	return nil
}
