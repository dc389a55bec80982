package server

import (
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/core"
)

// hosts keeps other sites' pages from calling this server through a visitor's browser.
type hosts struct {
	names []string
	url   string // server.url as an origin, or empty
}

func newHosts(c *weir.Config) (hosts, error) {
	h := hosts{names: []string{"localhost"}}
	if name, err := os.Hostname(); err == nil {
		h.names = append(h.names, name)
	}
	for _, host := range c.Server.Hosts {
		h.names = append(h.names, hostname(host))
	}
	if c.Server.URL != "" {
		u, err := url.Parse(c.Server.URL)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || strings.Trim(u.Path, "/") != "" {
			return h, c.ErrorAt(errors.New("give a URL with no path, such as https://weir.example.com"), "server", "url")
		}
		h.names, h.url = append(h.names, u.Hostname()), u.Scheme+"://"+u.Host
	}
	return h, nil
}

func hostname(host string) string { return (&url.URL{Host: host}).Hostname() }

func (h hosts) check(r *http.Request) error {
	// DNS rebinding needs a name, so any address will do.
	name := hostname(r.Host)
	if _, err := netip.ParseAddr(name); err != nil && !slices.ContainsFunc(h.names, func(own string) bool { return strings.EqualFold(own, name) }) {
		return core.Errorf(core.Forbidden, "this server does not answer to the name %.80q", name).Hintf("the operator can set server.url or server.hosts")
	}
	if origins := r.Header["Origin"]; origins != nil {
		_, host, _ := strings.Cut(origins[0], "://")
		if !strings.EqualFold(host, r.Host) && (h.url == "" || !strings.EqualFold(origins[0], h.url)) {
			return core.Errorf(core.Forbidden, "a page of another origin may not call this server").Hintf("behind a proxy, the operator must set server.url")
		}
	}
	return nil
}

// base is the origin at which callers reach the server.
func (c *call) base() string {
	switch {
	case c.site.hosts.url != "":
		return c.site.hosts.url
	case c.r.TLS != nil:
		return "https://" + c.r.Host
	}
	return "http://" + c.r.Host
}
