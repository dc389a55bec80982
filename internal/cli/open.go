package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/core"
)

// configFile is the file that the flags and the environment name.
func (a *app) configFile() string {
	return cmp.Or(a.configPath, os.Getenv("WEIR_CONFIG"), "weir.yaml")
}

// config gives the configuration that the flags ask for. With --db or --demo a file
// is read only if --config names it, and that database then replaces the file's.
func (a *app) config() (*weir.Config, error) {
	config := &weir.Config{}
	var err error
	switch {
	case a.configPath != "", a.db == "" && !a.demo:
		config, err = weir.LoadConfig(a.configFile())
		if errors.Is(err, fs.ErrNotExist) && a.configPath == "" {
			return nil, usagef("there is no %s; give --config FILE, --db URL or --demo, or run weir init", a.configFile())
		}
	case a.demo:
		config, err = demoConfig()
	}
	if err != nil {
		return nil, err
	}
	if a.db != "" || a.demo {
		if len(config.Databases) > 1 {
			return nil, usagef("the configuration has several databases, so --db and --demo cannot replace one; choose with --database")
		}
		name := "main"
		for name = range config.Databases {
		}
		config.Databases = map[string]weir.DatabaseConfig{name: {URL: a.db, Notes: config.Databases[name].Notes}}
	}
	limits := &config.Limits
	limits.MaxRows, limits.MaxBytes, limits.Timeout = cmp.Or(a.maxRows, limits.MaxRows), cmp.Or(a.maxBytes, limits.MaxBytes), cmp.Or(a.timeout, limits.Timeout)
	if a.model != "" {
		provider, name, _ := strings.Cut(a.model, ":")
		if provider != config.Model.Provider {
			config.Model = weir.ModelConfig{Mode: config.Model.Mode} // the rest was for another provider
		}
		config.Model.Provider, config.Model.Name = provider, cmp.Or(name, config.Model.Name)
	}
	config.Model.URL, config.Model.Mode = cmp.Or(a.modelURL, config.Model.URL), cmp.Or(a.mode, config.Model.Mode)
	limits.MaxSteps, config.Model.MaxTokens = cmp.Or(a.maxSteps, limits.MaxSteps), cmp.Or(a.maxTokens, config.Model.MaxTokens)
	return config, nil
}

// caller is who the flags say is calling.
func (a *app) caller(config *weir.Config) (weir.Caller, error) {
	caller := weir.Caller{Attrs: map[string]any{}}
	if a.demo && a.configPath == "" {
		demo := demoCaller()
		caller.ID, caller.Role = demo.ID, demo.Role
		maps.Copy(caller.Attrs, demo.Attrs)
	}
	caller.ID, caller.Role = cmp.Or(a.callerID, caller.ID), cmp.Or(a.role, caller.Role)
	roles := strings.Join(slices.Sorted(maps.Keys(config.Roles)), ", ")
	_, known := config.Roles[caller.Role]
	switch {
	case config.Roles == nil && caller.Role != "":
		return caller, usagef("--role was given, but no roles are configured, so nothing would be restricted")
	case config.Roles != nil && caller.Role == "":
		return caller, usagef("give --role; the roles are: %s", roles)
	case config.Roles != nil && !known:
		return caller, usagef("there is no role %q; the roles are: %s", caller.Role, roles)
	}
	given := map[string]bool{}
	for _, attr := range a.attrs {
		key, value, ok := strings.Cut(attr, "=")
		if !ok || key == "" || given[key] {
			return caller, usagef("write each attribute once, as --attr KEY=VALUE")
		}
		given[key], caller.Attrs[key] = true, attrValue(value)
	}
	return caller, nil
}

// attrValue leaves a value as text, to take the type of the column that it meets, unless it is a JSON list.
func attrValue(text string) any {
	var list []any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if strings.HasPrefix(text, "[") && json.Valid([]byte(text)) && decoder.Decode(&list) == nil {
		return list
	}
	return text
}

// engines opens each configured database. None is connected to yet.
func (a *app) engines(ctx context.Context, config *weir.Config) (map[string]engine.Engine, error) {
	if len(config.Databases) == 0 && len(config.APIs) == 0 {
		return nil, config.ErrorAt(errors.New("no database is configured"), "databases")
	}
	engines := map[string]engine.Engine{}
	for name, db := range config.Databases {
		var e engine.Engine
		var err error
		if a.demo {
			e, err = openDemo(ctx)
		} else if e, err = openEngine(ctx, db.URL, db.Password); err != nil && a.db != "" {
			err = usagef("--db: %w", err)
		} else if err != nil {
			err = config.ErrorAt(errors.New(err.Error()), "databases", name, "url")
		}
		if err != nil {
			closeEngines(engines)
			return nil, err
		}
		engines[name] = e
	}
	return engines, nil
}

func closeEngines(engines map[string]engine.Engine) {
	for _, e := range engines {
		_ = e.Close() // an earlier error is being reported
	}
}

// gateway opens the databases of options.Config and makes a gateway over them.
func (a *app) gateway(ctx context.Context, options weir.Options) (*weir.Gateway, error) {
	var err error
	if options.Engines, err = a.engines(ctx, &options.Config); err != nil {
		return nil, err
	}
	g, err := weir.New(ctx, options)
	if err != nil {
		closeEngines(options.Engines)
	}
	return g, err
}

// open gives the gateway and the caller that the flags ask for, after any adjustments to the options.
func (a *app) open(ctx context.Context, adjust ...func(*weir.Options)) (*weir.Gateway, weir.Caller, error) {
	config, err := a.config()
	if err != nil {
		return nil, weir.Caller{}, err
	}
	caller, err := a.caller(config)
	if err != nil {
		return nil, caller, err
	}
	options := weir.Options{Config: *config}
	for _, f := range adjust {
		f(&options)
	}
	if err := a.attachAudit(ctx, &options); err != nil {
		return nil, caller, err
	}
	g, err := a.gateway(ctx, options)
	return g, caller, err
}

const maxInput = 4 << 20

// input is an argument's text, or standard input for "-".
func (a *app) input(arg string) (string, error) {
	if arg != "-" {
		return arg, nil
	}
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(a.stdin, unicode.BOMOverride(transform.Nop)), maxInput+1))
	if len(data) > maxInput {
		return "", core.Errorf(core.TooLarge, "the input is over %d bytes", maxInput)
	}
	return string(data), err
}

// printJSON prints a value as one line of JSON.
func (a *app) printJSON(value any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	a.printf("%s", &text)
	return err
}
