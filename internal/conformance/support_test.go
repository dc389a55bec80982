package conformance

import (
	"os"
	"testing"
)

func TestDocsHoldWhatTheRunsFound(t *testing.T) {
	want := docs(t)
	if os.Getenv("WEIR_UPDATE") != "" {
		must(t, os.WriteFile(docsFile(), []byte(want), 0o644))
	}
	if got, err := os.ReadFile(docsFile()); err != nil || string(got) != want {
		t.Error("docs/engines.md is out of date: run WEIR_UPDATE=1 go test ./internal/conformance")
	}
}
