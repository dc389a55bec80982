// Package overhttp is what the engines that speak HTTP and JSON have in common.
//
// They use no driver. The makers' drivers read a whole block of rows before they hand
// over the first, so the byte cap could not hold, and each adds megabytes to the binary.
package overhttp

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/sqlstate"
)

// Grace is how long past its own timeout a server may stay silent.
const Grace = 2 * time.Second

// Server is a database's HTTP endpoint, and the credential for it.
type Server struct {
	Base           string // scheme, host and port
	User, Password string
	Path           string // of the configured URL, without its outer slashes
	Secure         bool

	client *http.Client
}

// Parse reads scheme://user:password@host:port/path?secure=true&sslrootcert=FILE.
// A password that is not empty replaces the URL's. No error holds any part of one.
func Parse(address, password string, port, securePort int) (*Server, error) {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Fragment != "" || strings.Contains(u.Path+u.RawQuery, "@") {
		return nil, errors.New("the database URL has no host, or a character that needs escaping, probably in its password: " +
			"write @ as %40, / as %2F, ? as %3F, # as %23 and % as %25, or give the password apart from the URL")
	}
	s := &Server{User: u.User.Username(), Password: password, Path: strings.Trim(u.Path, "/")}
	if password == "" {
		s.Password, _ = u.User.Password()
	}
	options := u.Query()
	s.Secure = u.Port() == "443" || u.Port() == strconv.Itoa(securePort) || options.Has("sslrootcert")
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	for name := range options {
		switch name {
		case "secure":
			if s.Secure, err = strconv.ParseBool(options.Get(name)); err != nil {
				return nil, errors.New("in the database URL, secure is true or false")
			}
		case "sslrootcert":
			if config.RootCAs, err = authorities(options.Get(name)); err != nil {
				return nil, err
			}
		default:
			return nil, fmt.Errorf("the database URL has the option %q; it takes only secure and sslrootcert", name)
		}
	}
	s.Base = "http://"
	if s.Secure {
		s.Base, port = "https://", securePort
	}
	if u.Port() == "" {
		u.Host = net.JoinHostPort(u.Hostname(), strconv.Itoa(port))
	}
	s.Base += u.Host
	s.client = &http.Client{
		// A redirect would take the credential and the query's values somewhere else.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DialContext: (&net.Dialer{Timeout: 10 * time.Second}).DialContext, TLSClientConfig: config, TLSHandshakeTimeout: 10 * time.Second,
			MaxIdleConnsPerHost: 32, IdleConnTimeout: time.Minute,
		},
	}
	return s, nil
}

func authorities(path string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no certificate", path)
	}
	return pool, nil
}

// Do sends a request that only reads, so it is sent again if a kept connection turns out to be dead.
func (s *Server) Do(ctx context.Context, method, target, body string, header http.Header) (*http.Response, error) {
	header["Idempotency-Key"] = nil // tells net/http so, and is not sent
	return s.Once(ctx, method, target, body, header)
}

// Once is Do for a POST that changes something, and so must never be sent again.
func (s *Server) Once(ctx context.Context, method, target, body string, header http.Header) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, s.Base+target, strings.NewReader(body))
	if err == nil {
		request.Header = header
		if s.Password != "" {
			request.SetBasicAuth(s.User, s.Password)
		}
		var response *http.Response
		if response, err = s.client.Do(request); err == nil {
			return response, nil
		}
	}
	if ctx.Err() != nil {
		return nil, engine.Interrupted(ctx)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // the URL holds the query's values
	}
	return nil, core.Errorf(core.Unavailable, "the database cannot be reached").Hintf("try again shortly").Because(err)
}

// Close closes the idle connections.
func (s *Server) Close() { s.client.CloseIdleConnections() }

// StatusError is the error for a reply that did not come from the database's query engine.
func StatusError(status int, body string) *core.Error {
	cause := fmt.Errorf("HTTP %d: %.500s", status, body)
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return sqlstate.Error("28", cause)
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return sqlstate.Error("53300", cause)
	case http.StatusRequestEntityTooLarge, http.StatusRequestURITooLong:
		return sqlstate.Error("54", cause)
	}
	return core.Errorf(core.Unavailable, "the server did not answer as the database would").
		Hintf("check that the database URL names its HTTP port, and whether it needs secure=true").Because(cause)
}

// Broken is the error for a reply that ended early or made no sense.
func Broken(ctx context.Context, cause error) error {
	switch {
	case errors.Is(cause, engine.ErrRowTooLarge):
		return engine.ErrRowTooLarge
	case ctx.Err() != nil:
		return engine.Interrupted(ctx)
	}
	return sqlstate.Error("08", cause)
}

// Bounded gives a statement a little longer than the server will.
func Bounded(ctx context.Context, st *engine.Statement) (context.Context, context.CancelFunc) {
	if st.Timeout <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, st.Timeout+Grace)
}
