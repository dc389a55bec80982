package server

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/core"
)

// Demo lists who the sample's visitor may be. It is the one place where a caller chooses.
type Demo struct {
	Roles   []string `json:"roles"`
	Tenants []Tenant `json:"tenants"`
}

// Tenant is one of the demo's tenants.
type Tenant struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
}

const demoCookie = "weir_demo"

func (d *Demo) as(caller weir.Caller, role string, tenant int64) (weir.Caller, bool) {
	if !slices.Contains(d.Roles, role) || !slices.ContainsFunc(d.Tenants, func(t Tenant) bool { return t.ID == tenant }) {
		return caller, false
	}
	return weir.Caller{ID: caller.ID, Role: role, Attrs: map[string]any{"tenant": tenant}}, true
}

// chosen is the caller with the role and tenant that this browser last switched to.
func (d *Demo) chosen(r *http.Request, caller weir.Caller) weir.Caller {
	if cookie, err := r.Cookie(demoCookie); err == nil {
		role, number, _ := strings.Cut(cookie.Value, ":")
		tenant, _ := strconv.ParseInt(number, 10, 64)
		caller, _ = d.as(caller, role, tenant)
	}
	return caller
}

func (s *Server) switchDemo(c *call) error {
	var body struct {
		Role   string `json:"role"`
		Tenant int64  `json:"tenant"`
	}
	if err := c.read(&body); err != nil {
		return err
	}
	var ok bool
	if c.caller, ok = s.Demo.as(c.caller, body.Role, body.Tenant); !ok {
		return core.Errorf(core.InvalidRequest, "the demo has no such role or tenant").Hintf("/v1/session lists them")
	}
	c.setCookie(demoCookie, fmt.Sprintf("%s:%d", body.Role, body.Tenant), 0)
	return s.replySession(c)
}
