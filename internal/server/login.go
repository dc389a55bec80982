package server

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/core"
)

type sessionReply struct {
	Authenticated bool              `json:"authenticated"`
	OIDC          bool              `json:"oidc"`
	Caller        *weir.Caller      `json:"caller,omitempty"`
	Organization  string            `json:"organization,omitempty"`
	Model         map[string]string `json:"model,omitempty"`
	Databases     []string          `json:"databases,omitzero"`
	Roles         []string          `json:"roles,omitzero"`
	QuestionsLeft *int              `json:"questions_left,omitempty"`
	Demo          *Demo             `json:"demo,omitempty"`
}

func (s *Server) getSession(c *call) (err error) {
	if c.caller, err = s.identify(c.site, c.r); err == nil {
		return s.replySession(c)
	} else if core.AsError(err).Code == core.Unavailable {
		return err
	}
	return c.reply(http.StatusOK, sessionReply{OIDC: c.site.issuer != nil})
}

func (s *Server) replySession(c *call) error {
	config := c.site.config
	reply := sessionReply{
		Authenticated: true, OIDC: c.site.issuer != nil, Caller: &c.caller, Organization: config.Organization,
		Databases: c.site.Gateway.Databases(c.caller), Roles: append([]string{}, slices.Sorted(maps.Keys(config.Roles))...), Demo: s.Demo,
	}
	if c.site.Model != nil {
		reply.Model = map[string]string{"provider": config.Model.Provider, "name": config.Model.Name}
	}
	if limit := config.Limits.DailyQuestions; limit > 0 {
		day, _ := c.site.today()
		if asked, err := s.Store.Asked(c.r.Context(), c.caller.ID, day); err == nil { // the page works without it
			reply.QuestionsLeft = new(max(limit-asked, 0))
		}
	}
	return c.reply(http.StatusOK, reply)
}

func (s *Server) login(c *call) error {
	var body struct {
		Token string `json:"token"`
	}
	if err := c.read(&body); err != nil {
		return err
	}
	if err := s.loginWithToken(c, strings.TrimSpace(body.Token)); err != nil {
		return err
	}
	return s.replySession(c)
}

func (s *Server) loginWithToken(c *call, token string) error {
	key := digestOf(token)
	caller, ok := c.site.tokens[key]
	if !ok {
		return errBadToken
	}
	if c.caller = caller; s.Demo != nil && c.site.byLink {
		c.caller = s.Demo.chosen(c.r, caller)
	}
	return s.beginSession(c, session{Token: key[:]})
}

func (s *Server) beginSession(c *call, proved session) error {
	body, err := json.Marshal(proved)
	if err != nil {
		return err
	}
	life := c.site.limits.SessionLifetime
	secret, err := s.Store.NewSession(c.r.Context(), body, time.Now().Add(life))
	if err == nil {
		c.setCookie(sessionCookie, secret, life)
	}
	return err
}

func (s *Server) logout(c *call) error {
	if cookie, err := c.r.Cookie(sessionCookie); err == nil {
		if err := s.Store.EndSession(c.r.Context(), cookie.Value); err != nil {
			return err
		}
	}
	c.setCookie(sessionCookie, "", -time.Second)
	return c.done(nil)
}

// setCookie sets a cookie that no script reads and no other site's request carries, but for a link that is followed.
func (c *call) setCookie(name, value string, life time.Duration) {
	http.SetCookie(c, &http.Cookie{
		Name: name, Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: strings.HasPrefix(c.base(), "https:"),
	})
}

// goHome ends a browser's login, and tells the page if it failed.
func (s *Server) goHome(c *call, err error) error {
	to := "/"
	if err != nil {
		e := core.AsError(err)
		if to += "?login=failed"; e.Code == core.Forbidden {
			to = "/?login=no_role"
		}
		s.complain.Do(func() { s.Logger.Warn("a login failed", "reason", e.Message) })
		s.logFailure("login", err)
	}
	http.Redirect(c, c.r, to, http.StatusFound)
	return nil
}

// loginCookie holds a login's state, nonce and PKCE verifier while the browser is at the issuer.
const loginCookie = "weir_login"

func (c *call) oauth() (*oauth2.Config, error) {
	i := c.site.issuer
	provider, err := i.discover()
	if err != nil {
		return nil, err
	}
	return &oauth2.Config{
		ClientID: cmp.Or(i.config.ClientID, i.config.Audience), ClientSecret: i.config.ClientSecret, Endpoint: provider.Endpoint(),
		RedirectURL: c.base() + "/auth/callback", Scopes: append([]string{oidc.ScopeOpenID}, i.config.Scopes...),
	}, nil
}

func (s *Server) oidcLogin(c *call) error {
	if c.site.issuer == nil {
		return errNoOIDC
	}
	flow, err := c.oauth()
	if err != nil {
		return s.goHome(c, err)
	}
	state, nonce, verifier := rand.Text(), rand.Text(), oauth2.GenerateVerifier()
	c.setCookie(loginCookie, state+"."+nonce+"."+verifier, 10*time.Minute)
	http.Redirect(c, c.r, flow.AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier)), http.StatusFound)
	return nil
}

func (s *Server) oidcCallback(c *call) error {
	if c.site.issuer == nil {
		return errNoOIDC
	}
	c.setCookie(loginCookie, "", -time.Second)
	return s.goHome(c, s.finishLogin(c))
}

func (s *Server) finishLogin(c *call) error {
	var begun []string
	if cookie, err := c.r.Cookie(loginCookie); err == nil {
		begun = strings.Split(cookie.Value, ".")
	}
	query, i := c.r.URL.Query(), c.site.issuer
	if len(begun) != 3 || begun[0] != query.Get("state") {
		return core.Errorf(unauthenticated, "this browser did not begin the login, or began it too long ago")
	}
	if reason := query.Get("error"); reason != "" {
		return core.Errorf(unauthenticated, "the issuer said %.40q", reason)
	}
	flow, err := c.oauth()
	if err != nil {
		return err
	}
	tokens, err := flow.Exchange(oidc.ClientContext(c.r.Context(), i.client), query.Get("code"), oauth2.VerifierOption(begun[2]))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return core.Errorf(unauthenticated, "the issuer refused the code with %.40q", refusal.ErrorCode)
	} else if err != nil {
		return core.Errorf(core.Unavailable, "the identity provider cannot be reached").Because(err)
	}
	raw, _ := tokens.Extra("id_token").(string)
	token, claims, err := i.verify(c.r.Context(), raw, flow.ClientID)
	if err != nil {
		return err
	}
	if token.Nonce != begun[1] {
		return core.Errorf(unauthenticated, "the ID token is of another login")
	}
	if _, err := i.caller(claims); err != nil {
		return err
	}
	return s.beginSession(c, session{Claims: claims})
}
