package weir

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // a container often has no zone files

	"github.com/weir/weir/internal/yamlfile"
)

// Config is weir.yaml. The zero value is valid: no roles and the default limits.
type Config struct {
	Organization string `yaml:"organization"`
	// Timezone is an IANA name. The default is each database's own.
	Timezone  string                    `yaml:"timezone"`
	Databases map[string]DatabaseConfig `yaml:"databases"`
	Limits    Limits                    `yaml:"limits"`
	// Roles, unless nil, makes every call need one of them.
	Roles map[string]Role `yaml:"roles"`
	// UnattendedWrites are the roles whose models may write with no person's approval.
	UnattendedWrites []string                `yaml:"unattended_writes"`
	Tables           map[string]TableMeaning `yaml:"tables"`
	Metrics          map[string]Metric       `yaml:"metrics"`
	// Functions allows more functions, such as "public.slug(text) -> text".
	Functions []string             `yaml:"functions"`
	APIs      map[string]APIConfig `yaml:"apis"`
	Examples  []Example            `yaml:"examples"`
	Model     ModelConfig          `yaml:"model"`
	Auth      AuthConfig           `yaml:"auth"`
	Server    ServerConfig         `yaml:"server"`
	// State is a file's path, or a postgres:// URL that several servers share.
	State string `yaml:"state"`

	source *yamlfile.Source
}

// DatabaseConfig says where a database is. A Gateway reads only Notes: it is handed its engines.
type DatabaseConfig struct {
	URL string `yaml:"url"`
	// Password replaces the one in URL, and needs no escaping.
	Password      string `yaml:"password"`
	WriteURL      string `yaml:"write_url"`
	WritePassword string `yaml:"write_password"`
	Notes         []Note `yaml:"notes"`
}

// Note is a text file, or a folder of Markdown files, that tells a model about a database. In YAML a path alone will do.
type Note struct {
	Path string `yaml:"path,shorthand"`
	// Roles, unless nil, are the only ones that get the note.
	Roles []string `yaml:"roles"`
}

// Limits bound each call. A zero field takes its default.
type Limits struct {
	MaxRows         int           `yaml:"max_rows"`           // of a result; 1,000
	MaxBytes        int           `yaml:"max_bytes"`          // of a result's rows as JSON; 1,000,000
	Timeout         time.Duration `yaml:"timeout"`            // of a query; 15s
	MaxWriteRows    int           `yaml:"max_write_rows"`     // changed by one write; 100
	MaxSteps        int           `yaml:"max_steps"`          // model calls for a question; 7
	MaxCallsPerStep int           `yaml:"max_calls_per_step"` // tool calls in one step; 4
	DailyQuestions  int           `yaml:"daily_questions"`    // for each caller of a server; no limit

	// What the analyst shows a model.
	ReceiptRows      int `yaml:"receipt_rows"`       // of a result; 30
	ReceiptCellChars int `yaml:"receipt_cell_chars"` // of a cell; 40
	ReceiptAPIChars  int `yaml:"receipt_api_chars"`  // of an API's reply; 6,000
	SchemaBytes      int `yaml:"schema_bytes"`       // of the schema; 16,000
	NotesBytes       int `yaml:"notes_bytes"`        // of notes and API docs; 12,000
}

// Example is a question with the query that answers it. A model is shown the closest
// ones, and only those that compile for its caller.
type Example struct {
	Question string `yaml:"question"`
	SQL      string `yaml:"sql"`
	Database string `yaml:"database"`
	// Roles, unless nil, are the only ones that get the example.
	Roles []string `yaml:"roles"`
}

// ModelConfig chooses the model that answers questions.
type ModelConfig struct {
	Provider string `yaml:"provider"`
	Name     string `yaml:"name"`
	URL      string `yaml:"url"`
	Mode     string `yaml:"mode"` // "tools" or "actions"
	APIKey   string `yaml:"api_key"`

	Timeout     time.Duration `yaml:"timeout"`      // of one call; 200s
	MaxTokens   int           `yaml:"max_tokens"`   // of one reply
	ContextSize int           `yaml:"context_size"` // for ollama and local
	Temperature *float64      `yaml:"temperature"`
	// ToolCalls, if false, has the model write fenced directives instead. It is false by default for local.
	ToolCalls *bool `yaml:"tool_calls"`
	// Constraint is how compatible sends the action language: "schema", "grammar" or "none".
	Constraint string `yaml:"constraint"`
	// Fallback gets the questions that an actions model hands back.
	Fallback *ModelConfig `yaml:"fallback"`
}

// AuthConfig says how a server knows its callers.
type AuthConfig struct {
	Tokens []TokenConfig `yaml:"tokens"`
	OIDC   *OIDCConfig   `yaml:"oidc"`
}

// TokenConfig is a bearer token and the caller that it stands for.
type TokenConfig struct {
	Token string         `yaml:"token"`
	ID    string         `yaml:"id"`
	Role  string         `yaml:"role"`
	Attrs map[string]any `yaml:"attrs"`
}

// OIDCConfig takes callers from an identity provider's tokens.
type OIDCConfig struct {
	Issuer    string            `yaml:"issuer"`
	Audience  string            `yaml:"audience"`
	RoleClaim string            `yaml:"role_claim"`
	Attrs     map[string]string `yaml:"attrs"`    // attribute: claim
	IDClaim   string            `yaml:"id_claim"` // sub
	// The page's login. ClientID defaults to Audience, and Scopes are asked for beside openid.
	ClientID     string   `yaml:"client_id"`
	ClientSecret string   `yaml:"client_secret"`
	Scopes       []string `yaml:"scopes"`
}

// ServerConfig tunes weir serve; docs/server.md has the defaults. A Gateway does not read it.
type ServerConfig struct {
	URL   string     `yaml:"url"`   // at which callers reach the server
	Hosts []string   `yaml:"hosts"` // other names that it answers to
	TLS   *TLSConfig `yaml:"tls"`

	CallsPerCaller     int           `yaml:"calls_per_caller"`
	MaxCalls           int           `yaml:"max_calls"`
	QuestionsPerCaller int           `yaml:"questions_per_caller"`
	MaxQuestions       int           `yaml:"max_questions"`
	QuestionTimeout    time.Duration `yaml:"question_timeout"`
	ClientTimeout      time.Duration `yaml:"client_timeout"`
	StopTimeout        time.Duration `yaml:"stop_timeout"`
	SessionLifetime    time.Duration `yaml:"session_lifetime"`
	Retention          time.Duration `yaml:"retention"` // of answers and their rows
	AuditRetention     time.Duration `yaml:"audit_retention"`
	LogRequests        bool          `yaml:"log_requests"`
}

// TLSConfig names a certificate chain and its key, as PEM files.
type TLSConfig struct {
	Cert string `yaml:"cert"`
	Key  string `yaml:"key"`
}

// ConfigError is a mistake in a Config, with its File and Line if it was loaded from one.
type ConfigError = yamlfile.Error

// LoadConfig reads a weir.yaml. ${VAR} takes its value from the environment, or else
// from a .env file beside it, and paths become relative to the file. Its error is a *ConfigError.
func LoadConfig(path string) (*Config, error) {
	c := &Config{}
	source, err := yamlfile.Load(path, c)
	if err != nil {
		return nil, err
	}
	c.source = source
	for _, name := range sortedKeys(c.Databases) {
		db := c.Databases[name]
		if db.URL == "" {
			return nil, c.ErrorAt(errors.New("a database needs a url"), "databases", name)
		}
		db.URL, db.WriteURL = c.Path(db.URL), c.Path(db.WriteURL)
		for i := range db.Notes {
			db.Notes[i].Path = c.Path(db.Notes[i].Path)
		}
		c.Databases[name] = db
	}
	for name, api := range c.APIs {
		api.Docs = c.Path(api.Docs)
		c.APIs[name] = api
	}
	c.State = c.Path(c.State)
	if err := c.check(); err != nil {
		return nil, err
	}
	return c, nil
}

// Path resolves a path against the configuration's folder. A URL stays as it is.
func (c *Config) Path(path string) string {
	if c.source == nil || path == "" || strings.Contains(path, "://") || filepath.IsAbs(path) {
		return path
	}
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return filepath.Join(filepath.Dir(c.source.File), path)
}

// ErrorAt makes err a *ConfigError at the entry that these keys and list positions lead to.
func (c *Config) ErrorAt(err error, path ...string) error { return c.source.ErrorAt(err, path...) }

// check finds the mistakes that need no database to be seen.
func (c *Config) check() error {
	if _, err := time.LoadLocation(c.Timezone); err != nil || c.Timezone == "Local" {
		return c.ErrorAt(fmt.Errorf("%q is not a time zone; use a name such as Europe/Berlin", c.Timezone), "timezone")
	}
	if l := c.Limits; min(l.MaxRows, l.MaxWriteRows, l.MaxBytes, l.MaxSteps, l.MaxCallsPerStep, l.DailyQuestions,
		l.ReceiptRows, l.ReceiptCellChars, l.ReceiptAPIChars, l.SchemaBytes, l.NotesBytes) < 0 || l.Timeout < 0 {
		return c.ErrorAt(errors.New("a limit cannot be negative"), "limits")
	}
	if m := c.Model.Mode; m != "" && m != "tools" && m != "actions" {
		return c.ErrorAt(errors.New("the mode is tools or actions"), "model", "mode")
	}
	for i, token := range c.Auth.Tokens {
		if token.Token == "" {
			return c.ErrorAt(errors.New("the token is empty"), "auth", "tokens", fmt.Sprint(i))
		}
	}
	if c.source == nil {
		return nil // in Go, a policy function may know roles that the Config does not
	}
	return c.checkRoleNames()
}

func (c *Config) checkRoleNames() error {
	var errs []error
	known := func(roles []string, path ...string) {
		for _, role := range roles {
			if _, ok := c.Roles[role]; !ok {
				errs = append(errs, c.ErrorAt(fmt.Errorf("there is no role %q", role), path...))
			}
		}
	}
	for _, name := range sortedKeys(c.Databases) {
		for i, note := range c.Databases[name].Notes {
			known(note.Roles, "databases", name, "notes", fmt.Sprint(i), "roles")
		}
	}
	for _, name := range sortedKeys(c.APIs) {
		known(slices.DeleteFunc(slices.Clone(c.APIs[name].Roles), func(role string) bool { return role == "*" }), "apis", name, "roles")
	}
	for i, example := range c.Examples {
		known(example.Roles, "examples", fmt.Sprint(i), "roles")
	}
	known(c.UnattendedWrites, "unattended_writes")
	for i, token := range c.Auth.Tokens {
		if token.Role != "" || c.Roles != nil {
			known([]string{token.Role}, "auth", "tokens", fmt.Sprint(i), "role")
		}
	}
	return errors.Join(errs...)
}

func (l Limits) withDefaults() Limits {
	l.MaxRows = cmp.Or(l.MaxRows, 1000)
	l.MaxBytes = cmp.Or(l.MaxBytes, 1_000_000)
	l.Timeout = cmp.Or(l.Timeout, 15*time.Second)
	l.ReceiptRows = cmp.Or(l.ReceiptRows, 30)
	l.ReceiptCellChars = cmp.Or(l.ReceiptCellChars, 40)
	l.ReceiptAPIChars = cmp.Or(l.ReceiptAPIChars, 6000)
	l.SchemaBytes = cmp.Or(l.SchemaBytes, 16_000)
	l.NotesBytes = cmp.Or(l.NotesBytes, 12_000)
	l.MaxWriteRows = cmp.Or(l.MaxWriteRows, 100)
	l.MaxSteps = cmp.Or(l.MaxSteps, 7)
	l.MaxCallsPerStep = cmp.Or(l.MaxCallsPerStep, 4)
	return l
}

func sortedKeys[M ~map[string]V, V any](m M) []string { return slices.Sorted(maps.Keys(m)) }
