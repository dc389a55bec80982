// Package version says which Weir this is.
package version

import (
	"runtime/debug"
	"sync"
)

const module = "github.com/weir/weir"

// String is the version that the go command stamped: a tag, or one made from the commit.
var String = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Version != "" {
				return m.Version
			}
		}
	}
	return "(devel)"
})
