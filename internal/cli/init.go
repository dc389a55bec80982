package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/draft"
	"github.com/weir/weir/internal/policy"
	"github.com/weir/weir/internal/restapi"
)

func (a *app) initCommand() *cobra.Command {
	var tenantColumn, openAPI string
	cmd := &cobra.Command{
		Use:     "init [URL-or-path]",
		Short:   "Write a first weir.yaml for a database, and print how to connect a client",
		Example: "  weir init --db postgres://reader@localhost/shop\n  weir init --db shop.sqlite --tenant-column store_id",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && a.db == "" {
				a.db = args[0]
			}
			if a.db == "" && openAPI == "" {
				return usagef("give the database, as in weir init --db postgres://user@host/name")
			}
			return a.initialise(cmd.Context(), tenantColumn, openAPI)
		},
	}
	cmd.Flags().StringVar(&tenantColumn, "tenant-column", "", "the `column` that says whose a row is, or none (default: guessed)")
	cmd.Flags().StringVar(&openAPI, "openapi", "", "also draft an HTTP source from this OpenAPI `file`")
	return cmd
}

// setup is what weir init writes and says.
type setup struct {
	path   string // of weir.yaml, absolute
	yaml   string
	files  map[string]string // others beside it, by name
	found  string
	grants string
	scoped bool
}

func (s *setup) sayf(format string, args ...any) { s.found += fmt.Sprintf(format, args...) + "\n" }

func (s *setup) beside(name string) string { return filepath.Join(filepath.Dir(s.path), name) }

func (a *app) initialise(ctx context.Context, tenantColumn, openAPI string) error {
	path, err := filepath.Abs(a.configFile())
	if err != nil {
		return err
	}
	if exists(path) {
		return usagef("%s exists, and weir init overwrites nothing; give another with --config", a.configFile())
	}
	s := &setup{path: path, files: map[string]string{}, yaml: "# Drafted by weir init from names and keys alone. Read it through, then run: weir check --role " + draft.Role + "\n"}
	if a.db == "" {
		s.yaml += "\nroles:\n  " + draft.Role + ": {}\n"
	} else if err := a.draftDatabase(ctx, s, tenantColumn); err != nil {
		return err
	}
	if openAPI != "" {
		if err := draftAPI(s, openAPI); err != nil {
			return err
		}
	}
	s.yaml += "\nlimits: {max_rows: 1000, timeout: 15s}\n"
	for name, text := range s.files {
		if err := createFile(s.beside(name), text); err != nil {
			return err
		}
	}
	if err := createFile(path, s.yaml); err != nil {
		return err
	}
	a.printf("Wrote %s\n%s", a.configFile(), s.found)
	if s.grants != "" {
		a.printf("\nSafer still, give Weir a database user that can only read these tables, and put it in the URL:\n\n%s", s.grants)
	}
	a.printClients(s)
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// createFile writes a file that must not exist, for its owner alone if it holds secrets.
func createFile(path, text string) error {
	mode := fs.FileMode(0o644)
	if filepath.Base(path) == ".env" {
		mode = 0o600
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return usageError{err}
	}
	_, err = f.WriteString(text)
	if err = errors.Join(err, f.Close()); err != nil {
		_ = os.Remove(path) // half a policy must not be taken for a whole one
	}
	return err
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// nameFor makes a plain name from a URL's or a path's last part.
func nameFor(location, fallback string) string {
	if u, err := url.Parse(location); err == nil && schemeOf(location) != "" {
		location = u.Path
	} else if schemeOf(location) != "" {
		return fallback
	}
	name, _, _ := strings.Cut(filepath.Base(location), ".")
	return cmp.Or(strings.TrimLeft(strings.Trim(notInName.ReplaceAllString(strings.ToLower(name), "_"), "_"), "0123456789_"), fallback)
}

func (a *app) draftDatabase(ctx context.Context, s *setup, tenantColumn string) error {
	e, err := openEngine(ctx, a.db, "")
	if err != nil {
		return usagef("--db: %w", err)
	}
	defer e.Close()
	name := nameFor(a.db, "main")
	report := checkDatabase(ctx, name, e)
	if report.Error != "" {
		return errors.New(report.Error)
	}
	described, err := policy.NewDatabase(name, false, report.catalog, policy.Meaning{})
	if err != nil {
		return err
	}
	p, err := draft.Propose(described.Full.View, e.Dialect(), tenantColumn)
	if err != nil {
		return usagef("--tenant-column: %w", err)
	}
	s.yaml += fmt.Sprintf("\ndatabases:\n  %s:\n    url: %s\n    # write_url: a second credential; without it nothing can write\n\n%s", name, s.locate(name, a.db), p.YAML)
	s.grants, s.scoped = p.Grants(e.Dialect()), p.TenantColumn != ""
	if s.scoped {
		s.sayf("  The role %s reads %s, each limited to one tenant by %s.", draft.Role, count(len(p.Granted), "table"), p.TenantColumn)
	} else {
		s.sayf("  With no tenant column, the role %s reads every row of %s. To name one, use --tenant-column.", draft.Role, count(len(p.Granted), "table"))
	}
	var left []string
	for _, t := range p.Left {
		left = append(left, t.Label)
	}
	for _, line := range []struct {
		title string
		names []string
	}{{"Other likely columns for --tenant-column", p.OtherColumns}, {"Hidden", p.Hidden}, {"Masked", p.Masked}, {"Left invisible until you decide", left}} {
		if len(line.names) > 0 {
			s.sayf("  %s: %s", line.title, catalog.Shorten(strings.Join(line.names, ", "), 600))
		}
	}
	return nil
}

var holdsSecret = regexp.MustCompile(`(?i)://[^/]*:[^/]*@|[?&][^=]*(password|token|secret)[^=]*=`)

// locate is the database's url entry. A URL with a password goes to .env, so that weir.yaml can be committed.
func (s *setup) locate(name, location string) string {
	if schemeOf(location) == "" {
		absolute, _ := filepath.Abs(location) // the working folder was found a moment ago
		if relative, err := filepath.Rel(filepath.Dir(s.path), absolute); err == nil && filepath.IsLocal(relative) {
			return draft.Value(relative)
		}
		return draft.Value(absolute)
	}
	if !holdsSecret.MatchString(location) {
		return draft.Value(location)
	}
	variable := "WEIR_" + strings.ToUpper(name) + "_URL"
	if exists(s.beside(".env")) {
		s.sayf("  .env exists and was left alone: add %s=<the database's URL> to it before you go on.", variable)
	} else {
		s.files[".env"] = variable + "=" + location + "\n"
		s.sayf("  The URL holds a password, so it is in .env. Keep that out of version control.")
	}
	return "${" + variable + "}"
}

func draftAPI(s *setup, file string) error {
	document, err := os.ReadFile(file)
	if err != nil {
		return usagef("--openapi: %w", err)
	}
	api, docs, notes, err := restapi.Draft(document)
	if err != nil {
		return usagef("--openapi: %w", err)
	}
	name := nameFor(file, "api")
	api.Docs, api.Roles = name+"-api.md", []string{draft.Role}
	if exists(s.beside(api.Docs)) {
		return usagef("%s exists, and weir init overwrites nothing", api.Docs)
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(map[string]any{"apis": map[string]restapi.Config{name: api}}); err != nil {
		return err
	}
	// The document is somebody else's, so nothing in it may name one of our variables.
	s.yaml += "\n# Only these GET requests are reachable. Force a caller's own account with set: {account: caller.tenant}.\n" + strings.ReplaceAll(text.String(), "${", "$${")
	s.files[api.Docs] = docs
	s.sayf("  The API %s allows %s, described in %s.", name, count(len(api.Allow), "path"), api.Docs)
	for _, note := range notes {
		s.sayf("  %s", note)
	}
	return nil
}

var plainWord = regexp.MustCompile(`^[\w./=:@-]+$`)

func (a *app) printClients(s *setup) {
	program, err := os.Executable()
	if err != nil || strings.Contains(program, "go-build") { // go run's binary does not last
		program = "weir"
	}
	args := []string{"mcp", "--config", s.path, "--role", draft.Role}
	attrs, replace := a.attrs, ""
	if s.scoped && len(attrs) == 0 {
		attrs, replace = []string{"tenant=TENANT"}, ", with a tenant's own value for TENANT"
	}
	for _, attr := range attrs {
		args = append(args, "--attr", attr)
	}
	line := ""
	for _, word := range append([]string{program}, args...) {
		if !plainWord.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		line += " " + word
	}
	command, _ := json.Marshal(program) // strings cannot fail
	list, _ := json.Marshal(args)
	entry := fmt.Sprintf(`"command": %s, "args": %s`, command, list)
	a.printf(`
Connect a client%s.

Claude Code:
  claude mcp add weir --%s

Claude Desktop (claude_desktop_config.json) and Cursor (.cursor/mcp.json):
  {"mcpServers": {"weir": {%s}}}

VS Code (.vscode/mcp.json):
  {"servers": {"weir": {"type": "stdio", %[3]s}}}
`, replace, line, entry)
}
