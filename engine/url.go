package engine

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
)

var urlShape = regexp.MustCompile(`^\w+://(?:([^@/?#]*)@)?[^@?#]*(?:\?(?:\w+=[^&]*&?)*)?$`)

// CheckURL keeps a piece of a password from being taken for a host, dialled and named in an error.
func CheckURL(address string) error {
	if !strings.Contains(address, "://") {
		return nil // keyword=value form
	}
	if parts := urlShape.FindStringSubmatch(address); parts != nil {
		if _, err := url.PathUnescape(parts[1]); err == nil {
			return nil
		}
	}
	return errors.New("the database URL has a character that needs escaping, probably in its password: " +
		"write @ as %40, / as %2F, ? as %3F, # as %23 and % as %25, or give the password apart from the URL")
}
