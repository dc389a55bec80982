// Package cli is the weir command, with one file for each subcommand.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/version"
)

// app is one run of the command: its streams and common flags.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	configPath, db, database string
	demo                     bool
	role, callerID           string
	attrs                    []string
	maxSteps, maxTokens      int
	maxRows, maxBytes        int
	timeout                  time.Duration
	format                   string
	model, modelURL, mode    string
	verbose                  bool

	atEnd []func() error // see end
}

func (a *app) commands() []*cobra.Command {
	return []*cobra.Command{
		a.queryCommand(),
		a.explainCommand(),
		a.askCommand(),
		a.schemaCommand(),
		a.initCommand(),
		a.checkCommand(),
		a.evalCommand(),
		a.mcpCommand(),
		a.writeCommand(),
		a.serveCommand(),
		a.auditCommand(),
		a.actionCommand(),
	}
}

// The exit statuses.
const (
	exitFailed  = 1
	exitUsage   = 2
	exitRefused = 3
)

// usageError is wrong usage or configuration.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// exitStatus ends a command that has already said all there is to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Main runs the command and gives its exit status.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr}
	defer a.end()
	started := false
	root := &cobra.Command{
		Use:           "weir",
		Short:         "Let language models work on live data, within each caller's policy",
		Example:       `  weir query --demo "SELECT status, count(*) FROM orders GROUP BY status"`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups(), a.checkFlags(cmd)); err != nil {
				return err
			}
			started = true
			return nil
		},
	}
	a.addFlags(root)
	root.AddCommand(a.commands()...)
	root.SetArgs(protectComments(args))
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if !started {
		err = usagef("%w; see %s --help", err, cmd.CommandPath())
	}
	return a.report(err)
}

func (a *app) addFlags(root *cobra.Command) {
	f := root.PersistentFlags()
	f.StringVar(&a.configPath, "config", "", "the configuration `file` (default weir.yaml, or $WEIR_CONFIG)")
	f.StringVar(&a.db, "db", "", "a database's `URL` or path; needs no configuration")
	f.BoolVar(&a.demo, "demo", false, "use the built-in sample shop")
	f.StringVar(&a.database, "database", "", "the `name` of one of several configured databases")
	f.StringVar(&a.role, "role", "", "the caller's role")
	f.StringArrayVar(&a.attrs, "attr", nil, "a caller attribute, as `KEY=VALUE`; repeatable")
	f.StringVar(&a.callerID, "id", "", "the caller's id")
	f.IntVar(&a.maxRows, "max-rows", 0, "the most rows in a result (default 1000)")
	f.IntVar(&a.maxBytes, "max-bytes", 0, "the most bytes in a result (default 1000000)")
	f.DurationVar(&a.timeout, "timeout", 0, "the longest that a query may run (default 15s)")
	f.StringVar(&a.format, "format", "table", strings.Join(format.Names, ", "))
	f.StringVar(&a.model, "model", "", "the model, as `PROVIDER[:NAME]`")
	f.StringVar(&a.modelURL, "model-url", "", "the `URL` of the model's server")
	f.StringVar(&a.mode, "mode", "", "how the model reads: tools, or actions for a small one")
	f.IntVar(&a.maxSteps, "max-steps", 0, "the most model calls that may read, for one question (default 7)")
	f.IntVar(&a.maxTokens, "max-tokens", 0, "the most tokens in one reply of the model")
	f.BoolVar(&a.verbose, "verbose", false, "show the causes of errors, which may hold data")
}

func (a *app) checkFlags(cmd *cobra.Command) error {
	if !slices.Contains(format.Names, a.format) {
		return fmt.Errorf("--format is one of %s", strings.Join(format.Names, ", "))
	}
	for name, positive := range map[string]bool{
		"max-steps": a.maxSteps > 0, "max-tokens": a.maxTokens > 0, "max-rows": a.maxRows > 0, "max-bytes": a.maxBytes > 0, "timeout": a.timeout > 0,
	} {
		if cmd.Flags().Changed(name) && !positive {
			return fmt.Errorf("--%s must be above zero", name)
		}
	}
	// An unset shell variable must not fall back to some other database.
	for name, value := range map[string]string{"db": a.db, "config": a.configPath} {
		if cmd.Flags().Changed(name) && value == "" {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	if !slices.Contains([]string{"", "tools", "actions"}, a.mode) {
		return errors.New("--mode is tools or actions")
	}
	if a.demo && a.db != "" {
		return errors.New("give --demo or --db, not both")
	}
	return nil
}

var sqlComment = regexp.MustCompile(`^--[^=\s]*\s`)

// protectComments keeps a query that starts with a -- comment from being read as a flag.
func protectComments(args []string) []string {
	args = append([]string{}, args...)
	for i, arg := range args {
		if sqlComment.MatchString(arg) {
			args[i] = " " + arg
		}
	}
	return args
}

// describe words any error for the operator, with its exit status.
func describe(err error) (*weir.Error, int) {
	_, misused := errors.AsType[usageError](err)
	_, misconfigured := errors.AsType[*weir.ConfigError](err)
	e, ours := errors.AsType[*weir.Error](err)
	switch {
	case misconfigured && ours:
		return core.Errorf("configuration", "%s", e.Unwrap()), exitUsage
	case misconfigured:
		return core.Errorf("configuration", "%s", err), exitUsage
	case misused:
		return core.Errorf("usage", "%s", err), exitUsage
	case !ours:
		return core.Errorf(core.Internal, "%s", err), exitFailed
	case e.Code.Refusal():
		return e, exitRefused
	}
	return e, exitFailed
}

func (a *app) report(err error) int {
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	e, status := describe(err)
	if a.format == "json" {
		a.printf("%s\n", weir.ErrorJSON(e))
	} else {
		a.notice("error", e)
	}
	if a.verbose && e.Unwrap() != nil {
		a.notef("cause: %s\n", e.Unwrap())
	}
	return status
}

// notice prints an error or a warning.
func (a *app) notice(kind string, e *weir.Error) {
	place := ""
	if e.Line > 0 {
		place = fmt.Sprintf(" (line %d, column %d)", e.Line, e.Column)
	}
	a.notef("%s: %s: %s%s\n", kind, e.Code, e.Message, place)
	if e.Hint != "" {
		a.notef("hint: %s\n", e.Hint)
	}
}

// printf writes to standard output, and notef to standard error, with nothing that a terminal would obey.
func (a *app) printf(text string, args ...any) {
	_, _ = io.WriteString(a.stdout, format.Lines(fmt.Sprintf(text, args...)))
}

func (a *app) notef(text string, args ...any) {
	_, _ = io.WriteString(a.stderr, format.Lines(fmt.Sprintf(text, args...)))
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}
