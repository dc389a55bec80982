// Package claudecode runs Claude Code's command line, under the user's own
// login, as a model that can only write text. It has no tool calls: wrap it in model.Fenced.
package claudecode

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/weir/weir/model"
)

// Model runs one `claude -p` for each call.
type Model struct {
	options model.Options
	program string
}

// New makes a model. An empty Options.Name leaves the choice to Claude Code.
func New(options model.Options) (*Model, error) {
	program, err := exec.LookPath("claude")
	if err != nil {
		return nil, &model.Error{
			Kind: model.Missing, Message: "Claude Code is not on PATH",
			Hint: "run `npm install -g @anthropic-ai/claude-code`, then `claude auth login`",
		}
	}
	return &Model{options, program}, nil
}

// result is what --output-format json prints.
type result struct {
	Result  string
	IsError bool   `json:"is_error"`
	Status  int    `json:"api_error_status"`
	Stop    string `json:"stop_reason"`
	Usage   struct {
		Input   int `json:"input_tokens"`
		Written int `json:"cache_creation_input_tokens"`
		Cached  int `json:"cache_read_input_tokens"`
		Output  int `json:"output_tokens"`
	}
}

var loggedOut = regexp.MustCompile(`(?i)/login|not logged in|invalid api key|authenticat`)

// Generate implements model.Model.
func (m *Model) Generate(ctx context.Context, req model.Request) (model.Reply, error) {
	limited, cancel := m.options.Limit(ctx)
	defer cancel()
	stdout, stderr, err := m.run(limited, req)
	var r result
	if json.Unmarshal(stdout, &r) != nil {
		r = result{IsError: true, Result: stderr}
	}
	stop := model.Done
	switch {
	case r.Stop == "refusal":
		stop = model.Refused
	case r.Stop == "max_tokens" || r.IsError && strings.Contains(r.Result, "output token maximum"):
		stop = model.Truncated
	case r.IsError && loggedOut.MatchString(r.Result):
		return model.Reply{}, &model.Error{Kind: model.Unauthorized, Message: "Claude Code is not logged in", Hint: "run `claude auth login`"}
	case r.IsError && strings.Contains(r.Result, "unknown option"):
		return model.Reply{}, &model.Error{Kind: model.Missing, Message: "this Claude Code is too old to be run without tools and settings", Hint: "run `claude update`"}
	case r.IsError:
		return model.Reply{}, model.Failure{
			Provider: "claude-code", Status: r.Status, Detail: r.Result, Cause: cmp.Or(limited.Err(), err),
			Key: m.options.APIKey, KeyName: "ANTHROPIC_API_KEY",
		}.Err(ctx)
	}
	if r.IsError {
		r.Result = "" // Claude Code's words, not the model's
	}
	req.Emit(r.Result)
	u := r.Usage
	usage := model.Usage{InputTokens: u.Input + u.Written + u.Cached, CachedTokens: u.Cached, OutputTokens: u.Output}
	return model.NewReply(model.Message{Text: r.Result}, stop, usage), nil
}

// run works in an empty folder of its own, so that there is no project to read.
// Prompts go by file and by pipe, since anybody can list a process's arguments.
func (m *Model) run(ctx context.Context, req model.Request) (stdout []byte, stderr string, err error) {
	dir, err := os.MkdirTemp("", "weir-claude-")
	if err != nil {
		return nil, "", err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	system := filepath.Join(dir, "system.txt")
	if err := os.WriteFile(system, []byte(req.Prompt()), 0o600); err != nil {
		return nil, "", err
	}
	args := []string{
		"-p", "--output-format", "json", "--system-prompt-file", system, "--tools", "",
		"--strict-mcp-config", "--safe-mode", "--restricted", "--disable-slash-commands", "--no-session-persistence",
	}
	if m.options.Name != "" {
		args = append(args, "--model="+m.options.Name)
	}
	var problems bytes.Buffer
	cmd := exec.CommandContext(ctx, m.program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, m.environment(req), time.Second
	cmd.Stdin, cmd.Stderr = strings.NewReader(transcript(req.Messages)), &problems
	stdout, err = cmd.Output()
	return stdout, problems.String(), err
}

func (m *Model) environment(req model.Request) []string {
	env := append(os.Environ(),
		// Otherwise a cell that reads "@/some/file" puts that file into the prompt.
		"CLAUDE_CODE_DISABLE_ATTACHMENTS=1",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"CLAUDE_CODE_MAX_RETRIES=2",
		"CLAUDE_CODE_MAX_OUTPUT_TOKENS="+strconv.Itoa(m.options.Tokens(req)))
	if m.options.URL != "" {
		env = append(env, "ANTHROPIC_BASE_URL="+m.options.URL)
	}
	if m.options.APIKey != "" {
		env = append(env, "ANTHROPIC_API_KEY="+m.options.APIKey)
	}
	return env
}

// turnTag matches what would let a cell's text pass for a turn of the conversation.
var turnTag = regexp.MustCompile(`(?i)<(/?(?:user|assistant))`)

// transcript is the conversation as one prompt, since no session carries over between calls.
func transcript(messages []model.Message) string {
	var b strings.Builder
	for _, m := range messages {
		b.WriteString("<" + string(m.Role) + ">\n" + turnTag.ReplaceAllString(m.Text, "&lt;$1") + "\n</" + string(m.Role) + ">\n")
	}
	b.WriteString("Write the assistant's next message, without the tags.")
	return b.String()
}
