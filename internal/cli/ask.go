package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/weir/weir"
	"github.com/weir/weir/analyst"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/report"
	"github.com/weir/weir/model"
)

func (a *app) askCommand() *cobra.Command {
	c := conversation{app: a}
	cmd := &cobra.Command{
		Use:   "ask [QUESTION]",
		Short: "Answer in words, with the queries behind each figure; no question starts a conversation",
		Example: `  weir ask --demo --model claude-code "Which products sold best last month?"
  weir ask --role analyst --attr tenant=3 --out report.html "Chart revenue by month"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			question, err := a.input(strings.Join(args, " "))
			if err != nil {
				return err
			}
			if len(args) > 0 && strings.TrimSpace(question) == "" {
				return usagef("the question is empty")
			}
			if info, err := os.Stat(filepath.Dir(c.out)); err != nil || !info.IsDir() {
				return usagef("--out: there is no folder %s", filepath.Dir(c.out))
			}
			g, caller, err := a.open(cmd.Context())
			if err != nil {
				return err
			}
			defer g.Close()
			newAnalyst, done, err := openAnalyst(cmd.Context(), g.Config())
			if err != nil {
				return err
			}
			defer done()
			if c.analyst, c.caller = newAnalyst(g), caller; len(args) == 0 {
				return c.converse(cmd.Context())
			}
			return c.ask(cmd.Context(), question)
		},
	}
	cmd.Flags().StringVar(&c.out, "out", "", "also write a self-contained HTML report to this `file`")
	return cmd
}

type analystMaker func(*weir.Gateway) *analyst.Analyst

// openAnalyst opens the configured model, which analysts over any gateway can share. Call done at the end.
func openAnalyst(ctx context.Context, config *weir.Config) (_ analystMaker, done func(), err error) {
	m, done, err := openModel(ctx, config, config.Model)
	return func(g *weir.Gateway) *analyst.Analyst { return analyst.New(g, m, analyst.Options{}) }, done, err
}

type conversation struct {
	*app
	analyst *analyst.Analyst
	caller  weir.Caller
	history analyst.History
	out     string
}

// converse takes a question from each line of standard input. Its status is that of the last one that went wrong.
func (c *conversation) converse(ctx context.Context) error {
	interactive := isTerminal(c.stdin)
	if interactive {
		// Here Ctrl-C ends the question, or at the prompt the conversation.
		var stop context.CancelFunc
		ctx, stop = signal.NotifyContext(context.WithoutCancel(ctx), syscall.SIGTERM)
		defer stop()
		c.notef("Ask a question. Follow-ups see the earlier ones. Ctrl-D ends.\n")
	}
	lines := bufio.NewScanner(c.stdin)
	lines.Buffer(nil, maxInput)
	var status error
	for {
		if interactive {
			c.notef("\n> ")
		}
		more, err := c.turn(ctx, lines)
		if _, reported := errors.AsType[exitStatus](err); err != nil && !reported {
			return err
		} else if reported && !interactive {
			status = err
		}
		if !more || ctx.Err() != nil {
			return status
		}
	}
}

// turn reads one line and acts on it.
func (c *conversation) turn(ctx context.Context, lines *bufio.Scanner) (more bool, err error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	read := make(chan bool, 1)
	go func() { read <- lines.Scan() }() // a read cannot be interrupted
	select {
	case <-ctx.Done():
		return false, nil
	case ok := <-read:
		if !ok {
			return false, lines.Err()
		}
	}
	switch question := strings.TrimSpace(strings.TrimPrefix(lines.Text(), "\uFEFF")); question {
	case "exit", "quit", "/exit", "/quit":
		return false, nil
	case "":
	default:
		return true, c.ask(ctx, question)
	}
	return true, nil
}

func (c *conversation) ask(ctx context.Context, question string) error {
	live := isTerminal(c.stderr)
	erase := func() {
		if live {
			_, _ = io.WriteString(c.stderr, "\r\x1b[K")
		}
	}
	answer, failure := c.analyst.Ask(ctx, c.caller, question, c.history, func(event analyst.Event) {
		erase()
		if line := report.Progress(event); line != "" && (live || c.format != "json") {
			c.notef("%s\n", line)
		} else if live && event.Kind == analyst.Thinking {
			c.notef("thinking (step %d)…", event.Step)
		}
	})
	erase()
	c.history = append(c.history, analyst.Turn{Question: question, Answer: answer})
	if err := errors.Join(c.show(answer), c.save()); err != nil {
		return err
	}
	switch {
	case failure != nil:
		e, status := describe(failure)
		if c.format != "json" {
			c.notice("error", e)
		}
		if cause, ok := errors.AsType[*model.Error](failure); ok && cause.Detail != "" {
			c.notef("the provider said: %s\n", cause.Detail)
		} else if c.verbose && e.Unwrap() != nil {
			c.notef("cause: %s\n", e.Unwrap())
		}
		return exitStatus(status)
	case answer.Status == analyst.Refused:
		return exitStatus(exitRefused)
	}
	return nil
}

func (c *conversation) show(answer *analyst.Answer) error {
	if c.format == "json" {
		return c.printJSON(answer)
	}
	if answer.Status != analyst.Failed {
		defer c.notef("\n%s: %s\n", strings.ReplaceAll(string(answer.Status), "_", " "), report.Cost(answer.Usage))
	}
	screen := report.Terminal{Width: 80}
	switch c.format {
	case "markdown":
		return report.Markdown(c.stdout, answer)
	case "csv": // the last result, with the words beside it
		if err := screen.Write(c.stderr, answer); err != nil || len(answer.Receipts) == 0 {
			return err
		}
		last := answer.Receipts[len(answer.Receipts)-1]
		return format.Write("csv", c.stdout, isTerminal(c.stdout), &weir.Result{Columns: last.Columns, Rows: last.Rows})
	}
	if f, ok := c.stdout.(*os.File); ok && isTerminal(f) {
		screen.Width, _, _ = term.GetSize(int(f.Fd())) // charts have a least width
		screen.Color = os.Getenv("NO_COLOR") == ""
		c.notef("\n")
	}
	return screen.Write(c.stdout, answer)
}

// save writes the conversation as a report. Only its owner can read it, since it holds data.
func (c *conversation) save() error {
	// A failed question must not replace a good report.
	if c.out == "" || c.history[len(c.history)-1].Answer.Status == analyst.Failed {
		return nil
	}
	var page bytes.Buffer
	if err := report.HTML(&page, c.history); err != nil {
		return err
	}
	return os.WriteFile(c.out, page.Bytes(), 0o600)
}
