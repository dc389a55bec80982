package restapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/weir/weir/internal/core"
)

const (
	identifier      = `[A-Za-z0-9_.~@:-]{1,64}`
	maxRequestBytes = 4096
)

type route struct {
	Route
	segments []segment
	query    map[string]*regexp.Regexp
}

// A segment is literal text, or a placeholder with a pattern.
type segment struct {
	text    string
	pattern *regexp.Regexp
}

func (s segment) name() string { return strings.Trim(s.text, "{}") }

func newRoute(entry Route) (*route, error) {
	if !strings.HasPrefix(entry.Path, "/") || strings.ContainsAny(entry.Path, "?#") {
		return nil, errors.New(`a path starts with "/", and its parameters go under "query"`)
	}
	r := &route{Route: entry, query: map[string]*regexp.Regexp{}}
	for _, text := range strings.Split(entry.Path[1:], "/") {
		s := segment{text: text}
		if text == "*" || strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}") {
			pattern, ok := entry.Segments[s.name()]
			if !ok {
				pattern = identifier
			}
			var err error
			if s.pattern, err = whole(pattern); err != nil {
				return nil, fmt.Errorf("segments.%s: %w", s.name(), err)
			}
		} else if strings.ContainsAny(text, "*{}") {
			return nil, errors.New(`"*" and "{name}" each stand for one whole segment`)
		}
		r.segments = append(r.segments, s)
	}
	for name := range entry.Segments {
		if !r.hasPlaceholder(name) {
			return nil, fmt.Errorf("segments.%s: the path has no {%s}", name, name)
		}
	}
	for name, pattern := range entry.Query {
		var err error
		if r.query[name], err = whole(pattern); err != nil {
			return nil, fmt.Errorf("query.%s: %w", name, err)
		}
	}
	return r, nil
}

func whole(pattern string) (*regexp.Regexp, error) {
	// Alone first: "a)|(b" would compile inside the brackets, and escape the anchors.
	if _, err := regexp.Compile(pattern); err != nil {
		return nil, err
	}
	return regexp.Compile(`^(?:` + pattern + `)$`)
}

func (r *route) hasPlaceholder(name string) bool {
	return slices.ContainsFunc(r.segments, func(s segment) bool { return s.pattern != nil && s.name() == name })
}

func (r *route) placeholders() (n int) {
	for _, s := range r.segments {
		if s.pattern != nil {
			n++
		}
	}
	return n
}

func (r *route) describe() string {
	text, joiner := r.Path, "?"
	for _, name := range slices.Sorted(maps.Keys(r.Query)) {
		text += joiner + name + "=<" + r.Query[name] + ">"
		joiner = "&"
	}
	for _, s := range r.segments {
		if _, forced := r.Set[s.name()]; forced && s.pattern != nil {
			text += " (leave " + s.text + " as it is)"
		}
	}
	return strings.TrimSpace(text + " " + r.Description)
}

// A request is what the allow list made of a path and its parameters.
type request struct {
	route  *route
	path   string
	given  url.Values
	forced url.Values
}

// String leaves the forced parameters out: a constant may be a key.
func (r *request) String() string {
	return strings.TrimSuffix("GET "+r.path+"?"+r.given.Encode(), "?")
}

// resolve matches an escaped path and its parameters against the allow list.
func (a *API) resolve(caller core.Caller, path string, params url.Values) (*request, error) {
	if len(path)+len(params.Encode()) > maxRequestBytes {
		return nil, core.Errorf(core.TooLarge, "the path and parameters are over %d bytes", maxRequestBytes)
	}
	parts, ok := normalise(path)
	var (
		closest *route
		refusal error
	)
	for _, r := range a.routes {
		if !ok || !r.covers(parts) || closest != nil && r.placeholders() > closest.placeholders() {
			continue
		}
		req, err := r.build(caller, parts, params)
		if err == nil {
			return req, nil
		}
		if closest == nil {
			closest, refusal = r, err
		}
	}
	if closest != nil {
		return nil, refusal
	}
	paths := make([]string, min(len(a.routes), 30))
	for i := range paths {
		paths[i] = a.routes[i].Path
	}
	return nil, core.Errorf(core.Forbidden, "the API %q does not allow that path", a.name).
		Hintf("allowed: %s", strings.Join(paths, ", "))
}

// normalise decodes a path and resolves its dot segments. It fails on what servers
// read in different ways: an encoded slash, a second encoding, a ";" parameter.
func normalise(path string) (parts []string, ok bool) {
	for raw := range strings.SplitSeq(strings.TrimPrefix(path, "/"), "/") {
		part, err := url.PathUnescape(raw)
		switch {
		case err != nil, !plain(part):
			return nil, false
		case part == "..":
			if len(parts) == 0 {
				return nil, false
			}
			parts = parts[:len(parts)-1]
		case part != ".":
			parts = append(parts, part)
		}
	}
	return parts, true
}

func plain(part string) bool {
	return utf8.ValidString(part) && !strings.ContainsAny(part, `/\%;?#`) && !strings.ContainsFunc(part, unicode.IsControl)
}

// covers ignores case, as some servers do: "/v1/INVOICES" must not pass as "/v1/*".
func (r *route) covers(parts []string) bool {
	return slices.EqualFunc(r.segments, parts, func(s segment, part string) bool {
		return s.pattern != nil || strings.EqualFold(s.text, part)
	})
}

func (r *route) build(caller core.Caller, parts []string, params url.Values) (*request, error) {
	req := &request{route: r, given: url.Values{}, forced: url.Values{}}
	for name, source := range r.Set {
		value, err := forcedValue(caller, source)
		if err != nil {
			return nil, err
		}
		req.forced.Set(name, value)
	}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		for _, value := range params[name] {
			switch pattern := r.query[name]; {
			case req.forced.Has(name):
				if value != req.forced.Get(name) {
					return nil, core.Errorf(core.Forbidden, "the parameter %q is set for you", name).Hintf("leave it out")
				}
			case pattern == nil:
				return nil, core.Errorf(core.Forbidden, "the parameter %q is not allowed", name).Hintf("allowed: %s", r.describe())
			case !pattern.MatchString(value):
				return nil, core.Errorf(core.Forbidden, "that value of %q is not allowed", name).Hintf("it must match %s", r.Query[name])
			case req.given.Has(name):
				// Repeats would spell out any message in allowed values.
				return nil, core.Errorf(core.Forbidden, "the parameter %q is given twice", name).Hintf("make one request for each value")
			default:
				req.given.Set(name, value)
			}
		}
	}
	for i, s := range r.segments {
		part, allowed := parts[i], parts[i] == s.text
		if s.pattern != nil {
			if allowed = s.pattern.MatchString(part); req.forced.Has(s.name()) {
				value := req.forced.Get(s.name())
				allowed, part = part == s.text || part == value, value
			}
			// Some servers trim dots and spaces, which would drop the segment or climb out of it.
			allowed = allowed && plain(part) && strings.Trim(part, ". ") != ""
		}
		if !allowed {
			return nil, core.Errorf(core.Forbidden, "the path is not allowed at %q", s.text).Hintf("allowed: %s", r.describe())
		}
		req.path += "/" + part
	}
	maps.DeleteFunc(req.forced, func(name string, _ []string) bool { return r.hasPlaceholder(name) })
	return req, nil
}

func forcedValue(caller core.Caller, source string) (string, error) {
	name, ok := strings.CutPrefix(source, "caller.")
	if !ok {
		return source, nil
	}
	value, ok := caller.Attrs[name]
	if !ok {
		value = map[string]any{"id": caller.ID, "role": caller.Role}[name]
	}
	// Many APIs take an empty value to mean "all".
	if text, ok := scalar(value); ok && strings.TrimSpace(text) != "" {
		return text, nil
	}
	return "", core.Errorf(core.Forbidden, "this request needs the caller attribute %q, with one value", name)
}

func scalar(value any) (string, bool) {
	switch v := value.(type) {
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64), true
	case string, json.Number, bool, int, int32, int64, uint, uint32, uint64:
		return fmt.Sprint(v), true
	}
	return "", false
}
