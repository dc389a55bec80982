package mcp

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/core"
)

const sessionHeader = "Mcp-Session-Id"

// Handler serves Streamable HTTP, with no state between requests. Each request goes to
// the gateway that gateway gives then, as the caller that identify finds; an error
// from identify is a 401.
//
// A request from another site's page is refused. So is one that reaches a loopback
// address under another name, as a DNS rebinding would; see [Hosts].
func Handler(gateway func() *weir.Gateway, identify func(*http.Request) (weir.Caller, error), options ...Option) http.Handler {
	return &handler{gateway: gateway, identify: identify, settings: settingsOf(options), sdk: sdk.NewStreamableHTTPHandler(
		func(r *http.Request) *sdk.Server { return r.Context().Value(serverKey{}).(*sdk.Server) },
		&sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true, PropagateRequestCancellation: true, DisableLocalhostProtection: true},
	)}
}

type serverKey struct{}

type handler struct {
	gateway  func() *weir.Gateway
	identify func(*http.Request) (weir.Caller, error)
	settings
	origins http.CrossOriginProtection
	sdk     http.Handler
	running running
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !h.hostAllowed(r) || h.origins.Check(r) != nil {
		refuse(w, http.StatusForbidden, core.Errorf(core.Forbidden, "the request's Host or Origin is not allowed"))
		return
	}
	caller, err := h.identify(r)
	if err != nil {
		if w.Header().Get("WWW-Authenticate") == "" {
			w.Header().Set("WWW-Authenticate", "Bearer")
		}
		refuse(w, http.StatusUnauthorized, core.Errorf(core.Forbidden, "the caller is not known"))
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxMessage))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		refuse(w, http.StatusRequestEntityTooLarge, core.Errorf(core.TooLarge, "the request is over %d bytes", maxMessage))
		return
	} else if err != nil {
		refuse(w, http.StatusBadRequest, core.Errorf(core.InvalidRequest, "the request could not be read"))
		return
	}
	w.Header()["Cache-Control"] = []string{"no-store"}

	// Older clients cancel with a second request. The session id that they are given
	// here stands for nothing, but it tells one client's request ids from another's.
	m, session := peek(body), r.Header.Get(sessionHeader)
	key := func(id []byte) string { return session + "\n" + string(id) + "\n" + caller.ID }
	switch {
	case m.isQuery() && headersAgree(r, m):
		ctx := r.Context()
		if session != "" {
			var end func()
			ctx, end = h.running.start(ctx, key(m.ID))
			defer end()
		}
		reply := m.answer(ctx, h.gateway(), caller)
		w.Header()["Content-Type"] = []string{"application/json"}
		w.Header()["Content-Length"] = []string{strconv.Itoa(len(reply))}
		_, _ = w.Write(reply) // if the client has gone, there is nobody to tell
		return
	case m.isCancellation():
		h.running.cancel(key(m.Params.RequestID))
	case m.Method == "initialize":
		w.Header().Set(sessionHeader, rand.Text())
	}
	r = r.WithContext(context.WithValue(r.Context(), serverKey{}, newServer(h.gateway(), caller, h.settings)))
	r.Body = io.NopCloser(bytes.NewReader(body))
	h.sdk.ServeHTTP(w, r)
}

// headersAgree reports whether the SDK would find nothing wrong with a call's headers.
func headersAgree(r *http.Request, m *message) bool {
	if r.Method != http.MethodPost || !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		return false
	}
	switch r.Header.Get("Mcp-Protocol-Version") {
	case "", "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25":
		return m.Params.Meta.Version == ""
	case stateless:
		return m.Params.Meta.Version == stateless && r.Header.Get("Mcp-Method") == m.Method && r.Header.Get("Mcp-Name") == m.Params.Name
	}
	return false
}

func (h *handler) hostAllowed(r *http.Request) bool {
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if !ok || !local.IP.IsLoopback() || slices.Contains(h.hosts, "*") {
		return true
	}
	host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	address, _ := netip.ParseAddr(host)
	return host == "localhost" || address.IsLoopback() || slices.Contains(h.hosts, host)
}

func refuse(w http.ResponseWriter, status int, err error) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(weir.ErrorJSON(err))
}
