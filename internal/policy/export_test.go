package policy

import (
	"testing"

	"github.com/weir/weir/internal/plan"
)

// RemoveGuards takes the guards of design rule 6 out until the test ends.
func RemoveGuards(t *testing.T) {
	guard = func(*plan.Query, map[*plan.Rel]*scan, Target) {}
	t.Cleanup(func() { guard = guardQuery })
}
