// Package testenv gives tests their servers, tools and public data, and skips
// a test whose needs this machine does not meet.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Skip skips the test for want of something. With WEIR_TEST_NO_SKIP set, as in CI, it fails instead.
func Skip(t testing.TB, missing string) {
	t.Helper()
	if os.Getenv("WEIR_TEST_NO_SKIP") != "" {
		t.Fatalf("missing: %s", missing)
	}
	t.Skipf("missing: %s", missing)
}

// Tool finds a program on PATH.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Skip(t, name+" on PATH")
	}
	return path
}

// Root is the module's folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Shared is the path of a public data set, which lives in ../shared beside the module.
func Shared(t testing.TB, parts ...string) string {
	t.Helper()
	path := filepath.Join(Root(), "..", "shared", filepath.Join(parts...))
	if _, err := os.Stat(path); err != nil {
		Skip(t, "../shared/"+filepath.Join(parts...))
	}
	return path
}
