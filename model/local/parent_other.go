//go:build !linux

package local

import "os/exec"

// endWithParent needs Linux. Elsewhere only Close stops the server.
func endWithParent(*exec.Cmd) {}
