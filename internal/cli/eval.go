package cli

import "github.com/spf13/cobra"

func (a *app) evalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval",
		Short: "Measure Weir on your own queries and questions",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.replayCommand(), a.evalAskCommand(), a.evalExportCommand())
	return cmd
}
