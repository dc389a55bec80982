package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/store"
)

// keysLast is how long the issuer's keys, and a token checked against them, are trusted without asking again.
const keysLast = 15 * time.Minute

// issuer turns an identity provider's tokens into callers.
type issuer struct {
	config   weir.OIDCConfig
	roles    map[string]weir.Role
	client   *http.Client
	verified *lru.Cache[digest, verified] // a signature costs more to check than the rest of a call

	mu       sync.Mutex
	provider *oidc.Provider // nil until the issuer has been reached
	failure  error
	askAgain time.Time
}

type verified struct {
	caller weir.Caller
	until  time.Time
}

func newIssuer(c *weir.Config) (*issuer, error) {
	o := c.Auth.OIDC
	if o == nil {
		return nil, nil
	}
	problem := ""
	switch u, err := url.Parse(o.Issuer); {
	case err != nil || u.Host == "" || u.Scheme != "https" && (u.Scheme != "http" || !isLoopback(u.Hostname())):
		problem = "the issuer must be an https:// URL"
	case o.Audience == "":
		problem = "give the audience that tokens for this server carry"
	case o.RoleClaim == "" && c.Roles != nil:
		problem = "give role_claim, the claim that names a caller's role"
	}
	if problem != "" {
		return nil, c.ErrorAt(errors.New(problem), "auth", "oidc")
	}
	cache, err := lru.New[digest, verified](4096)
	client := &http.Client{Timeout: 10 * time.Second, Transport: sparing{rate.NewLimiter(1, 10)}}
	return &issuer{config: *o, roles: c.Roles, client: client, verified: cache}, err
}

func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && addr.IsLoopback()
}

// sparing bounds reads from the issuer: each token with an unknown key has its keys fetched again.
type sparing struct{ reads *rate.Limiter }

func (s sparing) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method == http.MethodGet && !s.reads.Allow() {
		return nil, errors.New("the issuer was asked too often")
	}
	return http.DefaultTransport.RoundTrip(r)
}

// discover reads the issuer's metadata when it is first needed, so the server starts while the issuer is down.
func (i *issuer) discover() (*oidc.Provider, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if time.Now().After(i.askAgain) {
		provider, err := oidc.NewProvider(oidc.ClientContext(context.Background(), i.client), i.config.Issuer)
		switch i.failure = err; {
		case err == nil:
			i.provider, i.askAgain = provider, time.Now().Add(keysLast)
		case i.provider != nil:
			i.askAgain = time.Now().Add(time.Minute) // its last keys serve meanwhile
		default:
			i.askAgain = time.Now().Add(time.Second)
		}
	}
	if i.provider == nil {
		return nil, core.Errorf(core.Unavailable, "the identity provider cannot be reached").Because(i.failure)
	}
	return i.provider, nil
}

// verify checks a JWT's signature, issuer, audience and times, and gives its claims.
func (i *issuer) verify(ctx context.Context, raw, audience string) (*oidc.IDToken, map[string]any, error) {
	provider, err := i.discover()
	if err != nil {
		return nil, nil, err
	}
	token, err := provider.Verifier(&oidc.Config{ClientID: audience}).Verify(ctx, raw)
	if _, ok := errors.AsType[*oidc.TokenExpiredError](err); ok {
		return nil, nil, core.Errorf(unauthenticated, "the token has expired")
	}
	var text json.RawMessage
	var claims map[string]any
	if err != nil || token.Claims(&text) != nil || decodeExactly(text, &claims) != nil {
		return nil, nil, core.Errorf(unauthenticated, "the token is not valid here").Hintf("check its signature, its issuer and its audience")
	}
	return token, claims, nil
}

func (i *issuer) bearer(ctx context.Context, key digest, raw string) (weir.Caller, error) {
	if known, ok := i.verified.Get(key); ok && time.Now().Before(known.until) {
		return known.caller, nil
	}
	token, claims, err := i.verify(ctx, raw, i.config.Audience)
	if err != nil {
		return weir.Caller{}, err
	}
	caller, err := i.caller(claims)
	if err == nil {
		i.verified.Add(key, verified{caller, time.Now().Add(min(time.Until(token.Expiry), keysLast))})
	}
	return caller, err
}

// caller maps verified claims. An attribute whose claim is absent stays absent, and a rule that needs it refuses.
func (i *issuer) caller(claims map[string]any) (weir.Caller, error) {
	idClaim := cmp.Or(i.config.IDClaim, "sub")
	id, _ := claim(claims, idClaim).(string)
	if id == "" || len(id) > 512 || !isName(id) {
		return weir.Caller{}, core.Errorf(unauthenticated, "the token has no usable %q claim", idClaim)
	}
	caller := weir.Caller{ID: id, Attrs: map[string]any{}}
	for attr, name := range i.config.Attrs {
		if value := claim(claims, name); value != nil {
			caller.Attrs[attr] = value
		}
	}
	if i.roles == nil {
		return caller, nil
	}
	named := claim(claims, i.config.RoleClaim)
	list, ok := named.([]any)
	if !ok {
		list = []any{named}
	}
	var roles []string
	for _, value := range list {
		role, _ := value.(string)
		if _, ok := i.roles[role]; ok {
			roles = append(roles, role)
		}
	}
	if roles == nil {
		return weir.Caller{}, core.Errorf(core.Forbidden, "the token's %q claim names no role of this server", i.config.RoleClaim)
	}
	caller.Role = slices.Min(roles)
	return caller, nil
}

// claim finds a claim by its whole name, which may be a URL, or else by a dotted path.
func claim(claims map[string]any, name string) any {
	if value, ok := claims[name]; ok {
		return value
	}
	first, rest, dotted := strings.Cut(name, ".")
	if inner, ok := claims[first].(map[string]any); ok && dotted {
		return claim(inner, rest)
	}
	return nil
}

const metadataPath = "/.well-known/oauth-protected-resource"

var errNoOIDC = core.Errorf(store.NotFound, "this server has no OIDC issuer")

// resourceMetadata is RFC 9728's document.
func resourceMetadata(c *call) error {
	if c.site.issuer == nil {
		return errNoOIDC
	}
	return c.reply(http.StatusOK, map[string]any{
		"resource":                 c.base() + strings.TrimPrefix(c.r.URL.Path, metadataPath),
		"resource_name":            "Weir",
		"authorization_servers":    []string{c.site.issuer.config.Issuer},
		"bearer_methods_supported": []string{"header"},
	})
}
