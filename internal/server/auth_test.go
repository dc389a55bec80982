package server

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/weir/weir"
)

// browser is a client that keeps cookies.
func (f *fixture) browser() client {
	c, web := f.anonymous(), *plainClient
	web.Jar, _ = cookiejar.New(nil)
	c.web = &web
	return c
}

func (r reply) leadsTo(want string) string {
	r.t.Helper()
	to := r.is(302).header.Get("Location")
	if want != "" && to != want {
		r.t.Errorf("%s leads to %s, want %s", r.what, to, want)
	}
	return to
}

func TestHostAndOrigin(t *testing.T) {
	s := serve(t, team+"server: {url: 'https://weir.example', hosts: [inner.example]}")
	for _, c := range []struct {
		host, origin string
		status       int
	}{
		{"", "", 200}, {"", s.url, 200}, {"localhost:1", "", 200}, {"[::1]:1", "", 200}, {"inner.example:80", "", 200},
		{"Weir.example", "https://weir.example", 200}, {"", "https://weir.example", 200},
		{"other.example", "", 403}, {"other.example", "http://other.example", 403}, {"localhost.other.example", "", 403},
		{"", "http://other.example", 403}, {"", "null", 403}, {"", "http://127.0.0.1:1", 403},
	} {
		ana := s.as("ana")
		if c.host != "" {
			ana = ana.with("Host", c.host)
		}
		if c.origin != "" {
			ana = ana.with("Origin", c.origin)
		}
		for _, got := range []reply{ana.query("SELECT 1"), ana.do("GET /")} {
			got.what = fmt.Sprint(c, got.what)
			got.is(c.status)
		}
		if c.status == 403 || c.origin == "" {
			ana.mcpQuery("SELECT 1").is(c.status)
		}
	}
}

func TestACookieStandsForItsToken(t *testing.T) {
	s := serve(t, team)
	b := s.browser()
	b.do("GET /v1/session").is(200, `{"authenticated":false,"oidc":false}`)
	b.do("POST /v1/session", `{"token":"wrong"}`).is(401)
	b.do("GET /?token=token-ana").is(200)
	b.query("SELECT 1").is(401)

	login := b.do("POST /v1/session", `{"token":"token-ana"}`).is(200, `"id":"ana"`, `"databases":["shop"]`, `"roles":["analyst","support"]`)
	cookie := login.header.Get("Set-Cookie")
	reply{t: t, text: cookie}.is(0, "HttpOnly", "SameSite=Lax", "!token-ana")
	b.with("Cookie", demoCookie+"=analyst:2").query("SELECT DISTINCT note FROM orders").is(200, "of-tenant-1.")

	s.reload(strings.Replace(team, "token-ana", "token-new", 1))
	b.query("SELECT 1").is(401)
	s.reload(team)
	b.do("DELETE /v1/session").is(204)
	s.anonymous().with("Cookie", strings.Split(cookie, ";")[0]).query("SELECT 1").is(401)
}

// everywhere is a loopback listener that claims to be on every interface.
type everywhere struct{ net.Listener }

func (everywhere) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero, Port: 8470} }

func TestWithNoAuthOnlyTheLinkWorks(t *testing.T) {
	f := newFixture(t, roles)
	if _, err := f.serve(func(o *Options) { o.Listener = everywhere{o.Listener} }); !errors.Is(err, ErrNeedsAuth) {
		t.Fatal(err)
	}
	s, err := f.serve(func(o *Options) {
		o.Local = weir.Caller{ID: "demo", Role: "analyst", Attrs: map[string]any{"tenant": 1}}
		o.Demo = &Demo{Roles: []string{"analyst", "support"}, Tenants: []Tenant{{1, "One"}, {2, "Two"}}}
	})
	must(t, err)
	_, token, _ := strings.Cut(s.URL(), "/?token=")
	s.anonymous().bearing(token).query("SELECT 1").is(200)
	b := s.browser()
	b.query("SELECT 1").is(401)
	b.do("GET /?token=guess").leadsTo("/?login=failed")
	b.do("GET /?token=" + token).leadsTo("/")
	b.query("SELECT DISTINCT note FROM orders").is(200, "of-tenant-1.")

	b.do("PUT /v1/demo", `{"role":"support","tenant":2}`).is(200, `"role":"support"`)
	b.query("SELECT DISTINCT note FROM orders").is(200, "of-tenant-2.")
	b.query("SELECT total FROM orders").is(400)
	b.do("PUT /v1/demo", `{"role":"support","tenant":3}`).is(400)
}

func TestTLS(t *testing.T) {
	f := newFixture(t, team+"server: {tls: {cert: cert.pem, key: key.pem}}")
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	key, _ := x509.MarshalPKCS8PrivateKey(private)
	cert := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	must(t, os.WriteFile(filepath.Join(f.dir, "cert.pem"), cert, 0o600))
	must(t, os.WriteFile(filepath.Join(f.dir, "key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	s, err := f.serve()
	must(t, err)

	c, roots := s.anonymous(), x509.NewCertPool()
	roots.AppendCertsFromPEM(cert)
	c.url, c.web = strings.TrimSuffix(s.URL(), "/"), &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	if cookie := c.do("POST /v1/session", `{"token":"token-ana"}`).is(200).header.Get("Set-Cookie"); !strings.Contains(cookie, "Secure") {
		t.Error(cookie)
	}
}

var rsaKeys = sync.OnceValue(func() (keys [2]*rsa.PrivateKey) {
	for i := range keys {
		keys[i], _ = rsa.GenerateKey(rand.Reader, 2048)
	}
	return keys
})

// provider is an OIDC issuer on loopback. It logs anybody in, with the claims in login.
type provider struct {
	*httptest.Server
	down  atomic.Bool
	key   atomic.Int32
	login atomic.Pointer[map[string]any]
}

func newProvider(t *testing.T) *provider {
	p := &provider{}
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		send := json.NewEncoder(w).Encode
		switch {
		case p.down.Load():
			w.WriteHeader(http.StatusBadGateway)
		case r.URL.Path == "/.well-known/openid-configuration":
			_ = send(map[string]any{"issuer": p.URL, "jwks_uri": p.URL + "/keys", "authorization_endpoint": p.URL + "/authorize",
				"token_endpoint": p.URL + "/token", "id_token_signing_alg_values_supported": []string{"RS256", "HS256", "none"}})
		case r.URL.Path == "/keys":
			_ = send(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: &rsaKeys()[p.key.Load()].PublicKey, Use: "sig"}}})
		case r.URL.Path == "/authorize":
			code := r.FormValue("nonce") + "." + r.FormValue("code_challenge")
			http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+url.Values{"code": {code}, "state": {r.FormValue("state")}}.Encode(), http.StatusFound)
		case r.URL.Path == "/token":
			nonce, challenge, _ := strings.Cut(r.FormValue("code"), ".")
			sum := sha256.Sum256([]byte(r.FormValue("code_verifier")))
			if id, secret, _ := r.BasicAuth(); id != "page" || secret != "s3cret" || challenge != base64.RawURLEncoding.EncodeToString(sum[:]) {
				w.WriteHeader(http.StatusBadRequest)
				return
			}
			claims := map[string]any{"aud": "page", "nonce": nonce}
			maps.Copy(claims, *p.login.Load())
			_ = send(map[string]any{"access_token": "opaque", "token_type": "Bearer", "id_token": p.sign(claims)})
		}
	}))
	t.Cleanup(p.Close)
	return p
}

func (p *provider) config() string {
	return roles + fmt.Sprintf("auth: {oidc: {issuer: %q, audience: weir, role_claim: access.roles, attrs: {tenant: org}, client_id: page, client_secret: s3cret}}", p.URL)
}

// claims are those of a good token, with changes; nil removes one.
func (p *provider) claims(changes map[string]any) []byte {
	claims := map[string]any{"iss": p.URL, "aud": "weir", "sub": "di", "exp": time.Now().Add(time.Hour).Unix(), "org": 4, "access": map[string]any{"roles": "analyst"}}
	maps.Copy(claims, changes)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	text, _ := json.Marshal(claims)
	return text
}

func (p *provider) sign(changes map[string]any) string {
	return signed(jose.RS256, rsaKeys()[p.key.Load()], p.claims(changes))
}

func signed(algorithm jose.SignatureAlgorithm, key any, claims []byte) string {
	signer, _ := jose.NewSigner(jose.SigningKey{Algorithm: algorithm, Key: key}, nil)
	signature, _ := signer.Sign(claims)
	token, _ := signature.CompactSerialize()
	return token
}

func TestOIDCTokens(t *testing.T) {
	p := newProvider(t)
	p.down.Store(true)
	s := serve(t, p.config())
	try := func(token string) reply {
		return s.anonymous().bearing(token).query("SELECT DISTINCT note FROM orders")
	}
	try(p.sign(nil)).is(503, "identity provider")
	p.down.Store(false)
	eventually(t, "the issuer is reached", func() bool { return try(p.sign(nil)).status == 200 })
	s.anonymous().bearing(p.sign(nil)).mcpQuery("SELECT DISTINCT note FROM orders").is(200, "of-tenant-4.")

	type changes = map[string]any
	encode := base64.RawURLEncoding.EncodeToString
	good := strings.Split(p.sign(nil), ".")
	publicKey, _ := x509.MarshalPKIXPublicKey(&rsaKeys()[0].PublicKey)
	for name, token := range map[string]string{
		"expired":             p.sign(changes{"exp": time.Now().Add(-time.Minute).Unix()}),
		"never expires":       p.sign(changes{"exp": nil}),
		"not yet valid":       p.sign(changes{"nbf": time.Now().Add(time.Hour).Unix()}),
		"wrong audience":      p.sign(changes{"aud": "other"}),
		"the page's audience": p.sign(changes{"aud": "page"}),
		"wrong issuer":        p.sign(changes{"iss": "https://other.example"}),
		"no subject":          p.sign(changes{"sub": nil}),
		"unsigned":            encode([]byte(`{"alg":"none"}`)) + "." + good[1] + ".",
		"altered":             good[0] + "." + encode(p.claims(changes{"org": 5})) + "." + good[2],
		"another key":         signed(jose.RS256, rsaKeys()[1], p.claims(nil)),
		"a shared key":        signed(jose.HS256, publicKey, p.claims(nil)),
	} {
		got := try(token)
		got.what = name
		got.is(401, "unauthenticated")
	}
	try(p.sign(changes{"access": changes{"roles": []string{"staff", "support"}}, "org": "7"})).is(200, "of-tenant-7.")
	try(p.sign(changes{"access": changes{"roles": "admin"}})).is(403)
	try(p.sign(changes{"org": nil})).is(403)
	s.anonymous().bearing(p.sign(changes{"org": 9007199254740993})).do("GET /v1/session").is(200, `"tenant":9007199254740993`)

	// A token that was remembered as good still ends when it expires.
	brief := p.sign(changes{"exp": time.Now().Add(2 * time.Second).Unix()})
	eventually(t, "the token expires", func() bool { return try(brief).status == 401 })
	p.key.Store(1)
	eventually(t, "the issuer's new key is taken", func() bool { return try(p.sign(changes{"sub": "ed"})).status == 200 })

	challenge := s.anonymous().mcpQuery("SELECT 1").is(401).header.Get("WWW-Authenticate")
	reply{t: t, text: challenge}.is(0, `resource_metadata="`+s.url+metadataPath+`/mcp"`)
	s.anonymous().do("GET "+metadataPath+"/mcp").is(200, `"resource":"`+s.url+`/mcp"`, `"authorization_servers":["`+p.URL+`"]`)
}

func TestOIDCLogin(t *testing.T) {
	p := newProvider(t)
	s := serve(t, p.config())
	// visit goes to the issuer, and gives the request that it sends the browser back with.
	visit := func(b client, claims map[string]any) string {
		p.login.Store(&claims)
		to := b.do("GET /auth/login").leadsTo("")
		b.url = ""
		return "GET " + strings.TrimPrefix(b.do("GET "+to).leadsTo(""), s.url)
	}
	b := s.browser()
	b.do("GET /v1/session").is(200, `{"authenticated":false,"oidc":true}`)
	b.do(visit(s.browser(), nil)).leadsTo("/?login=failed")
	b.do(visit(b, nil) + "x").leadsTo("/?login=failed")
	b.do(visit(b, map[string]any{"nonce": "old"})).leadsTo("/?login=failed")
	b.do(visit(b, map[string]any{"access": nil})).leadsTo("/?login=no_role")
	b.query("SELECT 1").is(401)

	b.do(visit(b, nil)).leadsTo("/")
	b.query("SELECT DISTINCT note FROM orders").is(200, "of-tenant-4.")
	s.reload(strings.Replace(p.config(), p.URL, p.URL+"/other", 1))
	b.query("SELECT 1").is(401)
}
