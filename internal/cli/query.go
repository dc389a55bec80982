package cli

import (
	"cmp"
	"encoding/json"
	"io"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/format"
)

func (a *app) queryCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "query QUERY",
		Short: "Run SQL, or a JSON query; - reads standard input",
		Example: `  weir query --demo "SELECT status, count(*) FROM orders GROUP BY status"
  weir query --role analyst --attr tenant=3 --format csv --max-rows 100000 - < report.sql`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			request, err := a.request(args[0])
			if err != nil {
				return err
			}
			g, caller, err := a.open(cmd.Context(), a.allowExport)
			if err != nil {
				return err
			}
			defer g.Close()
			w, err := format.New(a.format, a.stdout, isTerminal(a.stdout))
			if err != nil {
				return err
			}
			rows := &progress{Writer: w, shown: time.Now()}
			if isTerminal(a.stderr) && !isTerminal(a.stdout) {
				rows.app = a
			}
			result, err := g.Stream(cmd.Context(), caller, request, rows)
			rows.clear()
			if rows.err != nil {
				return rows.err
			}
			if err != nil {
				if w.Fail(weir.ErrorJSON(err)) {
					return exitStatus(exitFailed)
				}
				return err
			}
			if err := w.End(result); err != nil {
				return err
			}
			a.footnotes(result, rows.count, g.Config().Limits)
			return nil
		},
	}
}

// request reads a QUERY argument.
func (a *app) request(arg string) (weir.Request, error) {
	text, err := a.input(arg)
	switch trimmed := strings.TrimSpace(text); {
	case err != nil:
		return weir.Request{}, err
	case trimmed == "":
		return weir.Request{}, core.Errorf(core.Syntax, "the query is empty")
	case trimmed[0] == '{':
		return weir.Request{Query: json.RawMessage(text), Database: a.database}, nil
	}
	return weir.Request{SQL: text, Database: a.database}, nil
}

// allowExport lets the byte and time limits, where nobody set them, grow with --max-rows.
func (a *app) allowExport(options *weir.Options) {
	if a.maxRows > 1000 {
		limits := &options.Config.Limits
		limits.MaxBytes = cmp.Or(limits.MaxBytes, min(a.maxRows, math.MaxInt/10_000)*10_000)
		limits.Timeout = cmp.Or(limits.Timeout, time.Duration(15+min(a.maxRows/10_000, 86_400))*time.Second)
	}
}

// footnotes say what the output itself cannot.
func (a *app) footnotes(result *weir.Result, rows int, limits weir.Limits) {
	if a.format == "json" {
		return
	}
	for _, w := range result.Warnings {
		a.notice("warning", &w)
	}
	switch {
	case result.Truncated && rows == limits.MaxRows:
		a.notef("truncated: only the first %d rows are shown; raise --max-rows for more\n", rows)
	case result.Truncated:
		a.notef("truncated: only the first %d rows fit in %d bytes; raise --max-bytes for more\n", rows, limits.MaxBytes)
	}
}

// progress counts rows and, if it has an app, shows the count during a long export.
type progress struct {
	*format.Writer
	app     *app
	count   int
	shown   time.Time
	visible bool
	err     error // from the output, such as a full disk
}

func (p *progress) Row(row []any) error {
	if p.count++; p.app != nil && p.count%1024 == 0 && time.Since(p.shown) > 500*time.Millisecond {
		p.clear()
		p.app.notef("%d rows", p.count)
		p.shown, p.visible = time.Now(), true
	}
	p.err = p.Writer.Row(row)
	return p.err
}

func (p *progress) clear() {
	if p.visible {
		_, _ = io.WriteString(p.app.stderr, "\r\x1b[K")
	}
}
