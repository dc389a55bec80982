package restapi

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// redactor removes an API's credentials from text, since APIs sometimes echo them. A value is
// a credential by its name or its length: "X-Region: europe" must not rewrite the data.
func redactor(base *url.URL, header http.Header, routes []Route) *strings.Replacer {
	var secrets []string
	add := func(name, value string) {
		if has(name, "accept", "content", "agent", "version") || !has(name, "auth", "key", "token", "secret", "cookie", "pass", "sig") && len(value) < 16 {
			return
		}
		// "Bearer X" and "session=X" may come back as X alone.
		bare := value[strings.LastIndexAny(strings.TrimRight(value, "="), " =")+1:]
		for _, secret := range []string{value, bare} {
			if quoted := quote(secret); len(secret) >= 4 {
				secrets = append(secrets, secret, url.QueryEscape(secret), string(quoted[1:len(quoted)-1]))
			}
		}
	}
	for name := range header {
		add(name, header.Get(name))
	}
	for name, values := range base.Query() {
		add(name, values[0])
	}
	for _, r := range routes {
		for name, value := range r.Set {
			if !strings.HasPrefix(value, "caller.") && has(name, "key", "token", "secret") {
				add(name, value)
			}
		}
	}
	if base.User != nil {
		password, _ := base.User.Password()
		add("user", base.User.Username())
		add("password", password)
		add("authorization", base64.StdEncoding.EncodeToString([]byte(base.User.Username()+":"+password)))
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range secrets {
		pairs = append(pairs, secret, "[redacted]")
	}
	return strings.NewReplacer(pairs...)
}

func has(name string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(name), word) })
}
