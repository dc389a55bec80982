package cli

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/format"
)

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema [TABLE...]",
		Short: "Describe the tables that the caller can see",
		RunE: func(cmd *cobra.Command, names []string) error {
			g, caller, err := a.open(cmd.Context())
			if err != nil {
				return err
			}
			defer g.Close()
			return a.schema(cmd.Context(), g, caller, names)
		},
	}
}

func (a *app) schema(ctx context.Context, g *weir.Gateway, caller weir.Caller, names []string) error {
	var text string
	for _, name := range names {
		args, _ := json.Marshal(map[string][]string{"tables": {name}}) // strings cannot fail
		description, err := g.Call(ctx, caller, "describe_tables", args)
		if err != nil {
			return err
		}
		text += string(description)
	}
	if a.format == "table" {
		var err error
		if len(names) == 0 {
			text, err = g.Schema(ctx, caller, "", math.MaxInt32)
		}
		a.printf("%s", text)
		return err
	}
	tables, err := g.Tables(ctx, caller)
	if err != nil {
		return err
	}
	tables = slices.DeleteFunc(tables, func(t weir.TableInfo) bool {
		return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool {
			name = strings.ToLower(strings.TrimPrefix(name, t.Database+"/"))
			return name == strings.ToLower(t.Name) || strings.HasSuffix(name, "."+strings.ToLower(t.Name))
		})
	})
	if a.format == "json" {
		return a.printJSON(map[string]any{"tables": tables})
	}
	result := &weir.Result{}
	for _, name := range []string{"database", "table", "column", "type", "description"} {
		result.Columns = append(result.Columns, weir.Column{Name: name, Type: "text"})
	}
	for _, t := range tables {
		for _, c := range t.Columns {
			result.Rows = append(result.Rows, []any{t.Database, t.Name, c.Name, c.Type, c.Description})
		}
	}
	return format.Write(a.format, a.stdout, isTerminal(a.stdout), result)
}
