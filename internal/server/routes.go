package server

import (
	"context"
	_ "embed"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/store"
)

//go:embed openapi.json
var openAPI []byte

// guard is what a request must pass to reach its handler.
type guard uint8

const (
	public guard = iota
	known        // a caller
	slot         // a caller, and one of their slots for as long as it runs
)

type route struct {
	pattern string
	guard   guard
	handle  func(*call) error
}

func (s *Server) routes() []route {
	routes := []route{
		{"GET /v1/session", public, s.getSession},
		{"POST /v1/session", public, s.login},
		{"DELETE /v1/session", public, s.logout},
		{"GET /auth/login", public, s.oidcLogin},
		{"GET /auth/callback", public, s.oidcCallback},
		{"GET /.well-known/oauth-protected-resource", public, resourceMetadata},
		{"GET /.well-known/oauth-protected-resource/mcp", public, resourceMetadata},

		{"GET /v1/tables", slot, listTables},
		{"POST /v1/query", slot, s.query},
		{"POST /v1/validate", slot, validate},
		{"/mcp", slot, s.serveMCP},

		// These two may last as long as a question, so they give their slot back before they wait.
		{"POST /v1/ask", slot, s.ask},
		{"GET /v1/runs/{id}/events", slot, s.runEvents},
		{"GET /v1/runs/{id}", slot, s.getRun},
		{"POST /v1/runs/{id}/cancel", known, s.cancelRun},
		{"GET /v1/conversations", slot, s.listConversations},
		{"GET /v1/conversations/{id}", slot, s.getConversation},
		{"DELETE /v1/conversations/{id}", slot, s.deleteConversation},

		{"GET /v1/saved", slot, s.listSaved},
		{"PUT /v1/saved/{name}", slot, s.putSaved},
		{"GET /v1/saved/{name}", slot, s.getSaved},
		{"DELETE /v1/saved/{name}", slot, s.deleteItem(store.SavedQuery)},
		{"POST /v1/saved/{name}/run", slot, s.runSaved},
		{"GET /v1/dashboards", slot, s.listDashboards},
		{"PUT /v1/dashboards/{name}", slot, s.putDashboard},
		{"GET /v1/dashboards/{name}", slot, s.getDashboard},
		{"DELETE /v1/dashboards/{name}", slot, s.deleteItem(store.Dashboard)},

		{"GET /healthz", public, func(c *call) error { return c.send(http.StatusOK, textType, []byte("ok\n")) }},
		{"GET /readyz", public, s.ready},
		{"GET /metrics", public, s.metrics.serve},
		{"GET /openapi.json", public, func(c *call) error { return c.send(http.StatusOK, jsonType, openAPI) }},
	}
	if s.Demo != nil {
		routes = append(routes, route{"PUT /v1/demo", known, s.switchDemo})
	}
	return routes
}

func (s *Server) newMux() *http.ServeMux {
	mux := http.NewServeMux()
	for _, route := range s.routes() {
		mux.Handle(route.pattern, s.guarded(route, route.pattern))
	}
	for _, route := range s.pageRoutes() {
		mux.Handle(route.pattern, s.guarded(route, "page"))
	}
	return mux
}

// Shared values spare each reply two allocations.
var (
	noSniff = []string{"nosniff"}
	noStore = []string{"no-store"}
)

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header["X-Content-Type-Options"], header["Cache-Control"] = noSniff, noStore
	s.mux.ServeHTTP(w, r)
}

func (s *Server) guarded(route route, label string) http.HandlerFunc {
	observe := s.metrics.forRoute(label)
	return func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		c := &call{ResponseWriter: w, r: r, site: s.enter()}
		defer c.site.leave()
		defer c.freeSlot()
		err := s.admit(c, route.guard, start)
		if err == nil {
			err = route.handle(c)
		}
		if err != nil {
			s.fail(c, label, err)
		}
		took := time.Since(start)
		observe(c.status, took)
		if c.site.limits.LogRequests {
			s.Logger.Info("request", "route", label, "status", c.status, "caller", c.caller.ID, "duration_us", took.Microseconds())
		}
	}
}

func (s *Server) admit(c *call, guard guard, start time.Time) (err error) {
	if err := c.site.hosts.check(c.r); err != nil {
		return err
	}
	if guard == public {
		return nil
	}
	if c.caller, err = s.identify(c.site, c.r); err != nil {
		return err
	}
	if c.r.ContentLength > maxBody {
		return errBodyTooLarge
	}
	if !isName(c.r.URL.Path) {
		return core.Errorf(core.InvalidRequest, "the path holds a control character, or is not UTF-8")
	}
	if guard == slot {
		// Reading the catalog again may take a query's time once more.
		c.writeBy(start.Add(queueWait + 2*c.site.config.Limits.Timeout))
		c.slot, err = c.site.limiter.acquire(c.r.Context(), c.caller.ID)
	}
	return err
}

func (s *Server) ready(c *call) error {
	if s.isStopping() {
		return errStopping
	}
	if err := errors.Join(s.audit.Err(), s.Store.Ping(c.r.Context())); err != nil {
		return err
	}
	return c.send(http.StatusOK, textType, []byte("ok\n"))
}

var errStopping = core.Errorf(core.Unavailable, "the server is stopping")

type callerKey struct{}

func (s *Server) serveMCP(c *call) error {
	if err := s.audit.Err(); err != nil {
		return err
	}
	r := c.r.WithContext(context.WithValue(c.r.Context(), callerKey{}, &c.caller))
	r.Body = http.MaxBytesReader(c.ResponseWriter, r.Body, maxBody)
	c.site.mcp.ServeHTTP(c, r)
	return nil
}

func callerOf(r *http.Request) (weir.Caller, error) {
	return *r.Context().Value(callerKey{}).(*weir.Caller), nil
}

// isName reports whether text is UTF-8 with no control character, as all that the state uses for a key must be.
func isName(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r >= 0x7f && r < 0xa0 || r == '\uFFFD' })
}
