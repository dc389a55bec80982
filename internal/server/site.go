package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weir/weir"
	"github.com/weir/weir/mcp"
)

// site is all that follows from one reading of the configuration. A call uses
// one site from start to end, so it never mixes an old caller with a new policy.
type site struct {
	Backend
	config *weir.Config
	limits weir.ServerConfig // with defaults filled in

	byLink      bool // there is no auth, only the printed link
	tokens      map[digest]weir.Caller
	issuer      *issuer // nil without OIDC
	hosts       hosts
	certificate *tls.Certificate
	limiter     *limiter
	followers   *limiter // of the calls that wait for a run
	zone        *time.Location
	mcp         http.Handler
	grants      sync.Map // role name: []string

	users atomic.Int64
}

func (s *Server) load(ctx context.Context) (*site, error) {
	backend, err := s.Load(ctx, s.onQuery)
	if err != nil {
		return nil, err
	}
	site, err := s.newSite(backend)
	if err == nil {
		err = site.canReplace(s.site.Load())
	}
	if err != nil {
		return nil, errors.Join(err, backend.Close())
	}
	return site, nil
}

func (s *Server) newSite(backend Backend) (_ *site, err error) {
	c := backend.Gateway.Config()
	site := &site{Backend: backend, config: c, byLink: !HasAuth(c)}
	if site.limits, err = withDefaults(c); err != nil {
		return nil, err
	}
	if site.hosts, err = newHosts(c); err != nil {
		return nil, err
	}
	if site.tokens, err = newTokens(c); err != nil {
		return nil, err
	}
	if site.issuer, err = newIssuer(c); err != nil {
		return nil, err
	}
	if site.byLink {
		if addr, ok := s.Listener.Addr().(*net.TCPAddr); !ok || !addr.IP.IsLoopback() {
			return nil, ErrNeedsAuth
		}
		site.tokens[digestOf(s.linkToken)] = s.Local
	}
	if files := c.Server.TLS; files != nil {
		certificate, err := tls.LoadX509KeyPair(c.Path(files.Cert), c.Path(files.Key))
		if err != nil {
			return nil, c.ErrorAt(err, "server", "tls")
		}
		site.certificate = &certificate
	}
	site.limiter = newLimiter(site.limits.CallsPerCaller, site.limits.MaxCalls)
	site.followers = newLimiter(4*site.limits.QuestionsPerCaller, 4*site.limits.MaxQuestions)
	if site.zone, err = time.LoadLocation(c.Timezone); err != nil {
		return nil, err
	}
	site.mcp = mcp.Handler(func() *weir.Gateway { return backend.Gateway }, callerOf, mcp.Hosts("*"), mcp.Writes(func() *weir.Writer { return backend.Writer })) // hosts are checked here
	return site, nil
}

// ErrNeedsAuth is the error for an address that others can reach, with nothing to check them by.
var ErrNeedsAuth = errors.New("with no auth in its configuration the server listens on loopback only: add auth.tokens or auth.oidc, or use --addr 127.0.0.1:PORT")

// HasAuth reports whether a configuration says who may call.
func HasAuth(c *weir.Config) bool { return len(c.Auth.Tokens) > 0 || c.Auth.OIDC != nil }

func withDefaults(c *weir.Config) (weir.ServerConfig, error) {
	l := c.Server
	if min(l.CallsPerCaller, l.MaxCalls, l.QuestionsPerCaller, l.MaxQuestions) < 0 ||
		min(l.QuestionTimeout, l.ClientTimeout, l.StopTimeout, l.SessionLifetime, l.Retention, l.AuditRetention) < 0 {
		return l, c.ErrorAt(errors.New("a limit cannot be negative"), "server")
	}
	l.CallsPerCaller = cmp.Or(l.CallsPerCaller, 16)
	l.MaxCalls = cmp.Or(l.MaxCalls, 512)
	l.QuestionsPerCaller = cmp.Or(l.QuestionsPerCaller, 16)
	l.MaxQuestions = cmp.Or(l.MaxQuestions, 512)
	l.QuestionTimeout = cmp.Or(l.QuestionTimeout, 10*time.Minute)
	l.ClientTimeout = cmp.Or(l.ClientTimeout, 30*time.Second)
	l.StopTimeout = cmp.Or(l.StopTimeout, 8*time.Second)
	l.SessionLifetime = cmp.Or(l.SessionLifetime, 8*time.Hour)
	l.Retention = cmp.Or(l.Retention, 30*24*time.Hour)
	return l, nil
}

// canReplace refuses the changes that a running server cannot follow.
func (site *site) canReplace(old *site) error {
	restart := errors.New("this change needs a restart")
	switch {
	case old == nil:
		return nil
	case site.config.State != old.config.State:
		return site.config.ErrorAt(restart, "state")
	case (site.certificate == nil) != (old.certificate == nil):
		return site.config.ErrorAt(restart, "server", "tls")
	case site.byLink && !old.byLink:
		return site.config.ErrorAt(errors.New("to remove all auth needs a restart"), "auth")
	}
	return nil
}

// enter gives the present site, which stays open until leave.
func (s *Server) enter() *site {
	for {
		site := s.site.Load()
		site.users.Add(1)
		if s.site.Load() == site {
			return site
		}
		site.leave()
	}
}

func (site *site) leave() { site.users.Add(-1) }

// retire closes a site once its last user has left.
func (s *Server) retire(site *site) {
	s.retiring.Go(func() {
		for site.users.Load() > 0 {
			time.Sleep(20 * time.Millisecond)
		}
		if err := site.Close(); err != nil {
			s.logFailure("close the databases", err)
		}
	})
}
