package server

import (
	"bytes"
	"compress/gzip"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/weir/weir/web"
)

// pageRoutes serves the page's files to anybody: they hold no data.
func (s *Server) pageRoutes() []route {
	index := pageFile("index.html")
	routes := []route{{"GET /{$}", public, func(c *call) error {
		// Only the printed link's token is taken from a URL; a lasting one would stay in histories and logs.
		if token := c.r.URL.Query().Get("token"); token != "" && c.site.byLink {
			return s.goHome(c, s.loginWithToken(c, token))
		}
		return index(c)
	}}}
	_ = fs.WalkDir(web.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			routes = append(routes, route{"GET /" + name, public, pageFile(name)})
		}
		return err
	})
	return routes
}

func pageFile(name string) func(*call) error {
	zipped := sync.OnceValue(func() []byte {
		content, _ := fs.ReadFile(web.Files, name)
		var out bytes.Buffer
		w := gzip.NewWriter(&out)
		_, _ = w.Write(content) // to memory
		_ = w.Close()
		return out.Bytes()
	})
	return func(c *call) error {
		header := c.Header()
		header.Set("Content-Security-Policy", web.ContentSecurityPolicy)
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Vary", "Accept-Encoding")
		header.Set("Cache-Control", "no-cache")
		if strings.HasPrefix(name, "assets/") {
			header.Set("Cache-Control", "public, max-age=31536000, immutable")
		}
		kind := mime.TypeByExtension(path.Ext(name))
		if !strings.HasPrefix(kind, "text/") || !strings.Contains(c.r.Header.Get("Accept-Encoding"), "gzip") {
			http.ServeFileFS(c, c.r, web.Files, name)
			return nil
		}
		header.Set("Content-Encoding", "gzip")
		return c.send(http.StatusOK, []string{kind}, zipped())
	}
}
