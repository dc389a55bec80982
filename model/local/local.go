// Package local runs a model on this machine, under llama.cpp's llama-server.
package local

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"

	"github.com/weir/weir/model"
	"github.com/weir/weir/model/compatible"
)

// Model is a model under llama-server. The server starts at the first call, and again if it has died.
type Model struct {
	options model.Options
	program string
	source  []string // the flags that name the model

	running model.Model // a server that somebody else started

	mu     sync.Mutex
	server *server
}

var hubName = regexp.MustCompile(`^\w[\w.-]*/[\w.-]+(:\w+)?$`)

// New makes a model. Options.Name is a GGUF file, or a Hugging Face repository
// of GGUF files (OWNER/REPO or OWNER/REPO:QUANT), which llama-server downloads.
// With Options.URL, it uses the llama-server that runs there and starts none.
func New(options model.Options) (*Model, error) {
	options.Temperature = cmp.Or(options.Temperature, new(0.0))
	options.MaxTokens = cmp.Or(options.MaxTokens, 1024) // a small model that loses its way repeats itself to the limit
	m := &Model{options: options}
	var err error
	if options.URL != "" {
		m.running, err = compatible.New(options, compatible.Grammar)
		return m, err
	}
	if info, err := os.Stat(options.Name); err == nil && !info.IsDir() {
		m.source = []string{"--model", options.Name, "--offline"}
	} else if hubName.MatchString(options.Name) && !strings.HasSuffix(options.Name, ".gguf") {
		m.source = []string{"--hf-repo", options.Name}
	} else {
		return nil, &model.Error{
			Kind: model.Missing, Message: "the local model's file was not found", Detail: options.Name,
			Hint: "use --model local:FILE.gguf or --model local:OWNER/REPO",
		}
	}
	if m.program, err = exec.LookPath("llama-server"); err != nil {
		return nil, &model.Error{Kind: model.Missing, Message: "llama-server is not on PATH", Hint: "install llama.cpp, from Homebrew, winget or conda-forge"}
	}
	return m, nil
}

// Generate implements model.Model.
func (m *Model) Generate(ctx context.Context, req model.Request) (model.Reply, error) {
	if m.running != nil {
		return m.running.Generate(ctx, req)
	}
	s, err := m.ensure()
	if err == nil {
		err = s.wait(ctx)
	}
	if err != nil {
		return model.Reply{}, err
	}
	return s.client.Generate(ctx, req)
}

func (m *Model) ensure() (s *server, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.server == nil || m.server.exited() {
		m.server, err = start(m.program, m.source, m.options)
	}
	return m.server, err
}

// Close stops the server, if this model started one.
func (m *Model) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.server != nil {
		m.server.stop()
	}
	return nil
}
