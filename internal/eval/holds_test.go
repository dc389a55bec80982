package eval

import (
	"testing"

	"github.com/weir/weir/internal/core"
)

func TestHolds(t *testing.T) {
	result := func(rows ...[]any) *core.Result {
		return &core.Result{Columns: []core.Column{{Type: "decimal"}}, Rows: rows}
	}
	want := result([]any{"10.00", "a"}, []any{"0.33333333333333333333", "b"})
	for i, c := range []struct {
		got            *core.Result
		ordered, holds bool
	}{
		{result([]any{int64(10), true, "a"}, []any{1.0 / 3, true, "b"}), true, true},
		{&core.Result{Rows: [][]any{{"b", 1.0 / 3}, {"a", 10.0}}}, false, true},
		{result([]any{1.0 / 3, "b"}, []any{10.0, "a"}), true, false},
		{result([]any{1.0 / 3, "a"}, []any{10.0, "b"}), false, false},
		{result([]any{"10", "a"}, []any{"0.33", "b"}), false, false},
		{result([]any{"10"}, []any{1.0 / 3}), false, false},
		{result([]any{"10", "a"}), false, false},
	} {
		if holds(c.got, want, c.ordered) != c.holds {
			t.Errorf("case %d: want %t", i, c.holds)
		}
	}
	if holds(result([]any{"12345678.91"}), result([]any{"12345678.92"}), false) {
		t.Error("a cent was lost")
	}
}
