// Package server is weir serve: the page, the HTTP API and MCP over HTTP, behind
// one check of host, caller and load. openapi.json describes its routes.
package server

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/audit"
	"github.com/weir/weir/internal/store"
	"github.com/weir/weir/model"
)

// Options are what a Server is made from.
type Options struct {
	Listener net.Listener
	Store    *store.Store
	Logger   *slog.Logger
	// Load reads the configuration and opens what it names, at the start and on each reload.
	// Its gateway must report to onQuery.
	Load func(ctx context.Context, onQuery func(context.Context, weir.Event)) (Backend, error)
	// Local is the caller of the printed link, where the configuration has no auth.
	Local weir.Caller
	// Demo, if set, lets Local switch among its roles and tenants.
	Demo *Demo
}

// Backend is what one reading of the configuration opens.
type Backend struct {
	Gateway *weir.Gateway
	Writer  *weir.Writer // for MCP alone; may be nil
	Model   model.Model  // nil if none is configured
	// Close closes them all, once no call uses them.
	Close func() error
}

// Server serves one listener.
type Server struct {
	Options
	linkToken string
	audit     *audit.Log
	metrics   *metrics
	runner    *runner
	mux       *http.ServeMux

	site      atomic.Pointer[site]
	reloading sync.Mutex
	retiring  sync.WaitGroup
	stopping  chan struct{}
	// complain keeps a failure that every call meets from flooding the log.
	complain rate.Sometimes
}

// New loads the configuration. After it succeeds, call Serve.
func New(ctx context.Context, options Options) (*Server, error) {
	s := &Server{Options: options, linkToken: rand.Text(), stopping: make(chan struct{}), complain: rate.Sometimes{First: 10, Interval: time.Second}}
	s.audit = audit.New(s.Store, s.Logger)
	host, _ := os.Hostname()
	s.runner = &runner{server: s, name: host + " " + s.Listener.Addr().String(), runs: map[string]*liveRun{}, byOwner: map[string]int{}}
	s.metrics = newMetrics(s)
	s.mux = s.newMux()
	first, err := s.load(ctx)
	if err != nil {
		return nil, errors.Join(err, s.audit.Close())
	}
	s.site.Store(first)
	if err := s.Store.Recover(ctx, s.runner.name); err != nil {
		s.logFailure("recover runs", err) // their leases lapse anyway
	}
	return s, nil
}

// URL is where to find the server. Where there is no auth, it logs its visitor in.
func (s *Server) URL() string {
	site := s.site.Load()
	u := url.URL{Scheme: "http", Host: s.Listener.Addr().String(), Path: "/"}
	if addr, ok := s.Listener.Addr().(*net.TCPAddr); ok && addr.IP.IsUnspecified() {
		u.Host = "localhost:" + strconv.Itoa(addr.Port)
	}
	if site.certificate != nil {
		u.Scheme = "https"
	}
	if site.byLink {
		u.RawQuery = "token=" + s.linkToken
	}
	return u.String()
}

// Reload reads the configuration and the catalogs again. Calls in progress end
// under the old ones. If it fails, nothing has changed.
func (s *Server) Reload(ctx context.Context) error {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	next, err := s.load(ctx)
	if err != nil {
		s.metrics.reloads.WithLabelValues("failed").Inc()
		s.Logger.Error("the reload failed, so the earlier configuration stays", "error", err)
		return err
	}
	s.retire(s.site.Swap(next))
	s.metrics.reloads.WithLabelValues("ok").Inc()
	s.Logger.Info("reloaded the configuration")
	return nil
}

// Serve serves, and reloads on each signal, until ctx ends. It then gives calls
// and questions time to finish, and closes all but the Store.
func (s *Server) Serve(ctx context.Context, reload <-chan os.Signal) error {
	config := s.site.Load().limits
	calls, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	web := &http.Server{
		Handler: s, BaseContext: func(net.Listener) context.Context { return calls },
		ReadHeaderTimeout: min(config.ClientTimeout, 10*time.Second), ReadTimeout: config.ClientTimeout, WriteTimeout: config.ClientTimeout,
		IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(s.Logger.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() {
		if s.site.Load().certificate == nil {
			failed <- web.Serve(s.Listener)
			return
		}
		web.TLSConfig = &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return s.site.Load().certificate, nil }}
		failed <- web.ServeTLS(s.Listener, "", "")
	}()
	var chores sync.WaitGroup
	chores.Go(func() { every(calls, time.Second, s.runner.renew) })
	chores.Go(func() { every(calls, 10*time.Minute, s.expire) })

	var err error
	for err == nil && ctx.Err() == nil {
		select {
		case <-reload:
			_ = s.Reload(ctx) // it logs how it went
		case err = <-failed:
		case <-ctx.Done():
		}
	}
	s.stop(web)
	abort()
	chores.Wait()
	s.reloading.Lock()
	defer s.reloading.Unlock()
	s.retire(s.site.Load())
	s.retiring.Wait()
	return errors.Join(err, s.audit.Close())
}

func (s *Server) stop(web *http.Server) {
	s.Logger.Info("stopping")
	close(s.stopping)
	grace := s.site.Load().limits.StopTimeout
	// The extra second lets a question that is cut short say so to those who follow it.
	ctx, cancel := context.WithTimeout(context.Background(), grace+time.Second)
	defer cancel()
	var questions sync.WaitGroup
	questions.Go(func() { s.runner.stop(grace) })
	if web.Shutdown(ctx) != nil {
		_ = web.Close()
	}
	questions.Wait()
}

func (s *Server) isStopping() bool {
	select {
	case <-s.stopping:
		return true
	default:
		return false
	}
}

func (s *Server) expire(ctx context.Context) {
	limits := s.site.Load().limits
	if err := s.Store.Expire(ctx, limits.Retention, limits.AuditRetention); err != nil {
		s.logFailure("expire old results", err)
	}
}

func (s *Server) onQuery(ctx context.Context, event weir.Event) {
	s.audit.OnQuery(ctx, event)
	s.metrics.onQuery(event)
}

// every does a chore now and after each pause, until ctx ends.
func every(ctx context.Context, pause time.Duration, chore func(context.Context)) {
	for ctx.Err() == nil {
		chore(ctx)
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}
