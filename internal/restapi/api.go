// Package restapi reads HTTP APIs with GET alone. As with SQL, a model's request is
// never sent: it is matched against an allow list, and a fresh URL is built from the match.
package restapi

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"
)

// Config is one entry under "apis" in weir.yaml.
type Config struct {
	URL         string            `yaml:"url"`
	Description string            `yaml:"description,omitempty"`
	Headers     map[string]string `yaml:"headers,omitempty"`
	// Docs is the path of a Markdown file that the model reads.
	Docs string `yaml:"docs,omitempty"`
	// Roles may use the API; "*" is every role. Where roles exist, an empty list admits nobody.
	Roles []string `yaml:"roles,omitempty"`
	Allow []Route  `yaml:"allow"`
}

// Route is one entry of an allow list. Its patterns are regular expressions that must match a whole value.
type Route struct {
	// Path is matched segment by segment. "{name}" or "*" stands for one segment.
	Path        string `yaml:"path"`
	Description string `yaml:"description,omitempty"`
	// Segments gives a "{name}" its pattern. The default admits an identifier of up to 64 characters.
	Segments map[string]string `yaml:"segments,omitempty"`
	// Query lists the parameters that a request may have, each with its pattern.
	Query map[string]string `yaml:"query,omitempty"`
	// Set forces a parameter or a "{name}" to caller.NAME, or to a constant.
	Set map[string]string `yaml:"set,omitempty"`
	// List names the field of the reply that holds its rows, where several could.
	List string `yaml:"list,omitempty"`
}

// Limits bound one request, with its redirects.
type Limits struct {
	Timeout  time.Duration
	MaxBytes int
}

// API is a checked Config. It is safe for concurrent use.
type API struct {
	name    string
	config  Config
	base    *url.URL
	routes  []*route
	header  http.Header
	secrets *strings.Replacer
}

// New checks a Config. Its errors hold no secret.
func New(name string, config Config) (*API, error) {
	base, err := url.Parse(config.URL)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, errors.New("url: it must look like https://host or https://host/prefix")
	}
	base.Path, base.RawPath = strings.TrimRight(base.Path, "/"), ""
	api := &API{name: name, config: config, base: base, header: http.Header{
		"Accept":     {"application/json"},
		"User-Agent": {"weir"},
	}}
	for key, value := range config.Headers {
		if strings.ContainsFunc(key+value, unicode.IsControl) {
			return nil, fmt.Errorf("headers: %q has a character that a header cannot hold, such as a line break", key)
		}
		api.header.Set(key, value)
	}
	for _, entry := range config.Allow {
		r, err := newRoute(entry)
		if err != nil {
			return nil, fmt.Errorf("allow: %q: %w", entry.Path, err)
		}
		api.routes = append(api.routes, r)
	}
	// The most literal path decides, so that "/v1/*" cannot take a request from "/v1/invoices" and its set.
	slices.SortStableFunc(api.routes, func(a, b *route) int { return a.placeholders() - b.placeholders() })
	api.secrets = redactor(base, api.header, config.Allow)
	return api, nil
}

// Admits reports whether the API's roles include this one.
func (a *API) Admits(role string) bool {
	return slices.Contains(a.config.Roles, role) || slices.Contains(a.config.Roles, "*")
}

// Describe lists what may be requested, for a prompt. It holds neither the address nor a header.
func (a *API) Describe() string {
	var b strings.Builder
	b.WriteString(strings.TrimSpace("API " + a.name + ": " + a.config.Description))
	for _, r := range a.routes {
		b.WriteString("\n  GET " + r.describe())
	}
	return b.String()
}
