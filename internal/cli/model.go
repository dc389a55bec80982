package cli

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/weir/weir"
	"github.com/weir/weir/analyst"
	"github.com/weir/weir/model"
	"github.com/weir/weir/model/anthropic"
	"github.com/weir/weir/model/claudecode"
	"github.com/weir/weir/model/compatible"
	"github.com/weir/weir/model/gemini"
	"github.com/weir/weir/model/local"
	"github.com/weir/weir/model/ollama"
	"github.com/weir/weir/model/openai"
)

var providers = map[string]func(context.Context, model.Options, compatible.Constrain) (model.Model, error){
	"claude-code": plainProvider(claudecode.New),
	"anthropic":   plainProvider(anthropic.New),
	"openai":      plainProvider(openai.New),
	"gemini": func(ctx context.Context, o model.Options, _ compatible.Constrain) (model.Model, error) {
		return gemini.New(ctx, o)
	},
	"ollama": plainProvider(ollama.New),
	"local":  plainProvider(local.New),
	"compatible": func(_ context.Context, o model.Options, c compatible.Constrain) (model.Model, error) {
		return compatible.New(o, c)
	},
}

func plainProvider[M model.Model](open func(model.Options) (M, error)) func(context.Context, model.Options, compatible.Constrain) (model.Model, error) {
	return func(_ context.Context, o model.Options, _ compatible.Constrain) (model.Model, error) { return open(o) }
}

// openModel opens the model that c chooses, with its fallback. It sends nothing
// and starts nothing yet. Its errors are wrong usage. Call done at the end.
func openModel(ctx context.Context, config *weir.Config, c weir.ModelConfig) (m model.Model, done func(), err error) {
	if f := c.Fallback; f != nil && (f.Mode == "actions" || f.Fallback != nil) {
		return nil, nil, config.ErrorAt(errors.New("a fallback works with tools, and has no fallback of its own"), "model", "fallback")
	}
	if m, done, err = openProvider(ctx, config, c); err != nil || c.Fallback == nil {
		return m, done, err
	}
	fallback, fallbackDone, err := openProvider(ctx, config, *c.Fallback)
	if err != nil {
		return nil, nil, err
	}
	firstDone := done
	return analyst.WithFallback(m, fallback), func() { firstDone(); fallbackDone() }, nil
}

func openProvider(ctx context.Context, config *weir.Config, c weir.ModelConfig) (m model.Model, done func(), err error) {
	names := strings.Join(slices.Sorted(maps.Keys(providers)), ", ")
	constrain := compatible.Constrain(c.Constraint)
	switch {
	case c.Provider == "":
		return nil, nil, usagef("choose a model with --model PROVIDER[:NAME] or model.provider, since your data is sent to it; the providers are %s", names)
	case providers[c.Provider] == nil:
		return nil, nil, usagef("there is no model provider %q; the providers are %s", c.Provider, names)
	case !slices.Contains([]compatible.Constrain{"", compatible.Schema, compatible.Grammar, compatible.None}, constrain):
		return nil, nil, config.ErrorAt(errors.New("the constraint is schema, grammar or none"), "model", "constraint")
	case c.URL != "" && !strings.HasPrefix(c.URL, "http://") && !strings.HasPrefix(c.URL, "https://"):
		return nil, nil, usagef("the model's URL must start with http:// or https://")
	}
	if _, err := os.Stat(config.Path(c.Name)); err == nil && c.Provider == "local" {
		c.Name = config.Path(c.Name)
	}
	m, err = providers[c.Provider](ctx, model.Options{
		Name: c.Name, URL: c.URL, APIKey: c.APIKey,
		Timeout: c.Timeout, MaxTokens: c.MaxTokens, ContextSize: c.ContextSize, Temperature: c.Temperature,
	}, constrain)
	if err != nil {
		return nil, nil, usageError{err}
	}
	done = func() {}
	if closer, ok := m.(io.Closer); ok {
		done = func() { _ = closer.Close() }
	}
	toolCalls := c.Provider != "local" // many small models' templates have none
	if c.ToolCalls != nil {
		toolCalls = *c.ToolCalls
	}
	if !toolCalls || c.Provider == "claude-code" {
		m = model.Fenced(m)
	}
	return m, done, nil
}
