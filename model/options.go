package model

import (
	"cmp"
	"context"
	"os"
	"time"
)

// Options are what every provider takes. Zero values are the provider's defaults.
type Options struct {
	Name        string        // of the model
	URL         string        // of the server
	APIKey      string        // default: the provider's usual environment variable
	Timeout     time.Duration // for one call with its retries; default 200 s
	MaxTokens   int           // for one reply; default 8,192
	ContextSize int           // in tokens, for the providers that set it: ollama and local
	Temperature *float64
}

// Limit bounds one call in time.
func (o Options) Limit(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, cmp.Or(o.Timeout, 200*time.Second))
}

// Tokens is the cap on the reply to a request.
func (o Options) Tokens(req Request) int { return cmp.Or(req.MaxTokens, o.MaxTokens, 8192) }

// Require checks what a hosted provider cannot do without, and fills in the key from the environment.
func (o Options) Require(provider, keyName string) (Options, error) {
	o.APIKey = cmp.Or(o.APIKey, os.Getenv(keyName))
	if o.APIKey == "" {
		return o, &Error{Kind: Unauthorized, Message: "the " + provider + " model has no key", Hint: "set " + keyName + " or model.api_key"}
	}
	return o, o.RequireName(provider)
}

// RequireName checks that a model is named. Weir has no default names, since they go out of date.
func (o Options) RequireName(provider string) error {
	if o.Name == "" {
		return &Error{Kind: Missing, Message: "the " + provider + " model has no name", Hint: "use --model " + provider + ":NAME or set model.name"}
	}
	return nil
}
