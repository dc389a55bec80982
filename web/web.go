// Package web holds the built page. Its source is in src, and docs/page.md says how to rebuild it.
package web

import (
	"embed"
	"io/fs"
)

// ContentSecurityPolicy is the policy that the page is written and tested to work under.
const ContentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; " +
	"img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

//go:embed dist
var dist embed.FS

// Files is the page: index.html, and assets/ whose names change with their content.
// Views live in the URL's fragment, so a plain file server is enough.
var Files, _ = fs.Sub(dist, "dist")
