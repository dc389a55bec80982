package local

import (
	"cmp"
	"context"
	"crypto/rand"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/weir/weir/model"
	"github.com/weir/weir/model/compatible"
)

// server is one llama-server process, on loopback, behind a key that only Weir knows.
type server struct {
	url    string
	client model.Model
	cmd    *exec.Cmd
	log    tail
	done   chan struct{}
}

func start(program string, source []string, options model.Options) (*server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, notStarted(err.Error())
	}
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	_ = listener.Close()

	s := &server{url: "http://127.0.0.1:" + port, done: make(chan struct{})}
	options.URL, options.APIKey = s.url+"/v1", rand.Text()
	if s.client, err = compatible.New(options, compatible.Grammar); err != nil {
		return nil, err
	}
	args := []string{"--host", "127.0.0.1", "--port", port, "--no-webui", "--no-slots", "--ctx-size", strconv.Itoa(cmp.Or(options.ContextSize, 16384))}
	s.cmd = exec.Command(program, append(args, source...)...)
	s.cmd.Env = append(os.Environ(), "LLAMA_API_KEY="+options.APIKey)
	s.cmd.Stderr, s.cmd.WaitDelay = &s.log, time.Second
	endWithParent(s.cmd)
	if err := s.cmd.Start(); err != nil {
		return nil, notStarted(err.Error())
	}
	go func() {
		_ = s.cmd.Wait()
		close(s.done)
	}()
	return s, nil
}

// wait returns once the model is loaded. It sets no limit, since a first start may be a download.
func (s *server) wait(ctx context.Context) error {
	for !s.healthy(ctx) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.done:
			return notStarted(strings.Join(strings.Fields(string(s.log)), " "))
		case <-time.After(50 * time.Millisecond):
		}
	}
	return nil
}

func (s *server) healthy(ctx context.Context) bool {
	req, _ := http.NewRequestWithContext(ctx, http.MethodGet, s.url+"/health", nil)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return false
	}
	_ = resp.Body.Close()
	return resp.StatusCode == http.StatusOK
}

func (s *server) exited() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

func (s *server) stop() {
	_ = s.cmd.Process.Kill() // it has nothing to save
	<-s.done
}

func notStarted(detail string) error {
	return &model.Error{
		Kind: model.Missing, Message: "llama-server could not load the local model", Detail: detail,
		Hint: "check that the model is in GGUF form and fits in memory",
	}
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-400):]
	return len(p), nil
}
