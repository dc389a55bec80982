package cli

import (
	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/format"
)

func (a *app) explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "explain QUERY",
		Short: "Show the emitted SQL, parameters and output columns without running it",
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
			compiled, err := g.Compile(cmd.Context(), caller, request)
			if err != nil {
				return err
			}
			if a.format == "json" {
				return a.printJSON(compiled)
			}
			a.printf("%s\n", compiled.SQL)
			if len(compiled.Params) > 0 {
				a.printf("\nParameters:\n")
			}
			for i, p := range compiled.Params {
				a.printf("  $%d %s = %s\n", i+1, p.Type, format.Line(p.Value))
			}
			a.printf("\nColumns:\n")
			for _, c := range compiled.Columns {
				a.printf("  %s %s\n", format.Line(c.Name), c.Type)
			}
			for _, w := range compiled.Warnings {
				a.notice("warning", &w)
			}
			return nil
		},
	}
}
