package cli

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/sqlite"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/format"
)

func (a *app) writeCommand() *cobra.Command {
	var yes bool
	var key string
	cmd := &cobra.Command{
		Use:     "write REQUEST",
		Short:   "Preview a create, update or delete; --yes commits it",
		Example: `  weir write --role support --attr tenant=3 '{"op":"update","from":"orders","data":{"status":"paid"},"where":{"id":7}}'`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := a.input(args[0])
			if err != nil {
				return err
			}
			request := withMember(withMember(text, "database", a.database), "idempotency_key", key)
			result, err := a.write(cmd.Context(), json.RawMessage(request), yes)
			if err != nil {
				return err
			}
			return a.printWrite(result)
		},
	}
	cmd.Flags().BoolVar(&yes, "yes", false, "commit the write")
	cmd.Flags().StringVar(&key, "idempotency-key", "", "a unique `text`, so that a retry is applied only once")
	return cmd
}

// withMember puts a flag's value into a request, which is refused if it has that key already.
func withMember(request, key, value string) string {
	if rest, ok := strings.CutPrefix(strings.TrimSpace(request), "{"); ok && value != "" {
		return `{"` + key + `":` + string(core.AppendString(nil, value)) + "," + rest
	}
	return request
}

func (a *app) write(ctx context.Context, request json.RawMessage, commit bool) (*weir.WriteResult, error) {
	g, caller, err := a.open(ctx, recoverFiles)
	if err != nil {
		return nil, err
	}
	defer g.Close()
	w, err := openWriter(ctx, g)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	if commit {
		return w.Commit(ctx, caller, request)
	}
	preview, err := w.Preview(ctx, caller, request)
	if err != nil {
		return nil, err
	}
	return &preview.WriteResult, nil
}

// recoverFiles comes before the gateway of a command that may write.
func recoverFiles(options *weir.Options) {
	for _, db := range options.Config.Databases {
		if sqlite.IsDatabase(db.WriteURL) {
			sqlite.Recover(db.WriteURL)
		}
	}
}

// openWriter opens each write_url of a gateway's configuration. With none, the writer refuses every write.
func openWriter(ctx context.Context, g *weir.Gateway) (w *weir.Writer, err error) {
	engines := map[string]engine.Writer{}
	defer func() {
		for _, e := range engines {
			if err != nil {
				_ = e.Close()
			}
		}
	}()
	for name, db := range g.Config().Databases {
		if db.WriteURL != "" {
			e, err := openWriteEngine(ctx, db.WriteURL, db.WritePassword)
			if err != nil {
				return nil, g.Config().ErrorAt(errors.New(err.Error()), "databases", name, "write_url")
			}
			engines[name] = e
		}
	}
	return weir.NewWriter(g, engines)
}

func (a *app) printWrite(r *weir.WriteResult) error {
	if a.format == "json" {
		return a.printJSON(r)
	}
	if changes := format.Changes(r); changes.Rows != nil {
		if err := format.Write(a.format, a.stdout, isTerminal(a.stdout), changes); err != nil {
			return err
		}
	}
	if r.Truncated {
		a.notef("truncated: only the first rows are shown\n")
	}
	switch {
	case r.Replayed:
		a.notef("already committed under this key: %s\n", format.Effect(r))
	case r.Committed:
		a.notef("committed: %s\n", format.Effect(r))
	default:
		a.notef("preview: would %s. Nothing was changed; add --yes to commit\n", format.Effect(r))
	}
	return nil
}
