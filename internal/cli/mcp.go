package cli

import (
	"github.com/spf13/cobra"

	"github.com/weir/weir"
	"github.com/weir/weir/mcp"
)

func (a *app) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve MCP over standard input and output",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.format = "table" // standard output is for the protocol alone, so errors go to standard error
			g, caller, err := a.open(cmd.Context(), recoverFiles)
			if err != nil {
				return err
			}
			defer g.Close()
			w, err := openWriter(cmd.Context(), g)
			if err != nil {
				return err
			}
			defer w.Close()
			return mcp.Serve(cmd.Context(), g, caller, a.stdin, a.stdout, mcp.Writes(func() *weir.Writer { return w }))
		},
	}
}
