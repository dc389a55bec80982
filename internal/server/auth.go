package server

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/core"
)

// digest is a token's hash. To look one up takes no time that depends on a secret.
type digest [sha256.Size]byte

func digestOf(token string) digest {
	var buffer [128]byte // keeps a usual token off the heap
	return sha256.Sum256(append(buffer[:0], token...))
}

func newTokens(c *weir.Config) (map[digest]weir.Caller, error) {
	tokens := map[digest]weir.Caller{}
	for i, t := range c.Auth.Tokens {
		key := digestOf(strings.TrimSpace(t.Token))
		problem := ""
		if _, taken := tokens[key]; taken {
			problem = "an earlier entry has the same token"
		} else if strings.TrimSpace(t.Token) == "" {
			problem = "the token is empty"
		} else if t.ID == "" || !isName(t.ID) {
			problem = "a token needs an id, which its runs and saved queries belong to"
		}
		if problem != "" {
			return nil, c.ErrorAt(errors.New(problem), "auth", "tokens", strconv.Itoa(i))
		}
		tokens[key] = weir.Caller{ID: t.ID, Role: t.Role, Attrs: t.Attrs}
	}
	return tokens, nil
}

var (
	errNoToken  = core.Errorf(unauthenticated, "this needs a token").Hintf("send Authorization: Bearer TOKEN")
	errBadToken = core.Errorf(unauthenticated, "the token is not valid here")
	errNoLogin  = core.Errorf(unauthenticated, "the login has ended").Hintf("log in again")
)

const sessionCookie = "weir_session"

// identify finds who is calling. Nothing in a request but its credential has a say, except in the demo.
func (s *Server) identify(site *site, r *http.Request) (caller weir.Caller, err error) {
	if header := r.Header["Authorization"]; header != nil {
		scheme, token, _ := strings.Cut(header[0], " ")
		if !strings.EqualFold(scheme, "Bearer") {
			return caller, errNoToken
		}
		caller, err = site.bearer(r.Context(), strings.TrimSpace(token))
	} else if cookie, missing := r.Cookie(sessionCookie); missing == nil {
		caller, err = s.resume(r.Context(), site, cookie.Value)
	} else {
		return caller, errNoToken
	}
	if err == nil && s.Demo != nil && site.byLink {
		caller = s.Demo.chosen(r, caller)
	}
	return caller, err
}

func (site *site) bearer(ctx context.Context, token string) (weir.Caller, error) {
	key := digestOf(token)
	if caller, ok := site.tokens[key]; ok {
		return caller, nil
	}
	if site.issuer == nil || strings.Count(token, ".") != 2 {
		return weir.Caller{}, errBadToken
	}
	return site.issuer.bearer(ctx, key, token)
}

// session is what a login proved. It becomes a caller anew on each request, so
// that a reload which removes a token or changes a mapping holds for cookies too.
type session struct {
	Token  []byte         `json:"token,omitempty"` // its digest
	Claims map[string]any `json:"claims,omitempty"`
}

func (s *Server) resume(ctx context.Context, site *site, secret string) (weir.Caller, error) {
	body, err := s.Store.Session(ctx, secret)
	if err != nil {
		return weir.Caller{}, err
	}
	var proved session
	if body == nil || decodeExactly(body, &proved) != nil {
		return weir.Caller{}, errNoLogin
	}
	if len(proved.Token) == sha256.Size {
		if caller, ok := site.tokens[digest(proved.Token)]; ok {
			return caller, nil
		}
	} else if site.issuer != nil && proved.Claims["iss"] == site.issuer.config.Issuer {
		return site.issuer.caller(proved.Claims)
	}
	return weir.Caller{}, errNoLogin
}

// decodeExactly keeps numbers as json.Number: a tenant's id may be past 2^53.
func decodeExactly(text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// challenge is the WWW-Authenticate header, which leads an MCP client to the issuer.
func (c *call) challenge() string {
	challenge := `Bearer realm="weir"`
	if c.r.Header["Authorization"] != nil {
		challenge += `, error="invalid_token"`
	}
	if c.site.issuer != nil {
		metadata := c.base() + metadataPath
		if c.r.URL.Path == "/mcp" {
			metadata += "/mcp"
		}
		challenge += ", resource_metadata=" + strconv.Quote(metadata)
	}
	return challenge
}
