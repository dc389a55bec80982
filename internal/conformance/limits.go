package conformance

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/compile"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/policy"
)

// endless takes hours, and gives no row meanwhile.
const endless = `SELECT count(*) FROM samples a, samples b, samples c, samples d, samples e, samples f, samples g
	WHERE (a.n + b.n + c.n + d.n + e.n + f.n + g.n) % 1000 = 999`

// limits checks design rule 8: the engine is the second wall.
func (s *suite) limits(t *testing.T) {
	g := s.gateway(t, "UTC", weir.Limits{MaxRows: 3, MaxBytes: 100_000})
	query := func(t *testing.T, sql string) (*weir.Result, error) {
		return g.Query(t.Context(), weir.Caller{}, weir.Request{SQL: sql})
	}
	healthy := func(t *testing.T) {
		t.Helper()
		if r, err := query(t, "SELECT count(*) FROM samples"); err != nil || r.Rows[0][0] != int64(sampleCount) {
			t.Errorf("the next query gave %v, %v, %v", r, err, errors.Unwrap(err))
		}
	}
	ended := func(t *testing.T, err error, code core.Code) {
		t.Helper()
		if err == nil || core.AsError(err).Code != code {
			t.Errorf("got %v (%v), want %s", err, errors.Unwrap(err), code)
		}
		for deadline := time.Now().Add(time.Minute); s.Running != nil && s.Running(t) > 0; time.Sleep(20 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("the query still runs on the server")
			}
		}
		healthy(t)
	}

	t.Run("timeout", func(t *testing.T) {
		for _, sql := range []string{endless, "SELECT n FROM samples WHERE n = 1 UNION ALL " + endless} {
			// With no deadline on the context, only the engine's own timeout can end it.
			ended(t, s.engine.Query(t.Context(), s.statement(t, sql, 300*time.Millisecond), func([]any) error { return nil }), core.Timeout)
		}
	})
	t.Run("cancellation", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer time.AfterFunc(300*time.Millisecond, cancel).Stop()
		ended(t, s.engine.Query(ctx, s.statement(t, endless, 90*time.Second), func([]any) error { return nil }), core.Canceled)
	})
	t.Run("reader leaves", func(t *testing.T) {
		enough := core.Errorf(core.Busy, "enough")
		many := s.statement(t, "SELECT a.n + b.n + c.n + d.n FROM samples a, samples b, samples c, samples d", time.Minute)
		ended(t, s.engine.Query(t.Context(), many, func([]any) error { return enough }), core.Busy)
	})
	t.Run("row cap", func(t *testing.T) {
		for _, sql := range []string{"SELECT n FROM samples", "SELECT id FROM teams UNION ALL SELECT id FROM people", "WITH s AS (SELECT n FROM samples LIMIT 50) SELECT n FROM s"} {
			if r, err := query(t, sql); err != nil || len(r.Rows) != 3 || !r.Truncated {
				t.Errorf("%s gave %v, %v", sql, r, err)
			}
		}
	})
	t.Run("byte cap", func(t *testing.T) {
		_, err := query(t, "SELECT string_agg(repeat('x', 1000), '') FROM samples a, samples b")
		ended(t, err, core.TooLarge)
		if r, err := query(t, "SELECT repeat('x', 60000 + n) FROM samples"); err != nil || len(r.Rows) != 1 || !r.Truncated {
			t.Errorf("want one row and a cut, got the error %v", err)
		}
	})
	t.Run("writes", func(t *testing.T) {
		if len(s.Writes) == 0 {
			t.Error("the target names no writes")
		}
		for _, sql := range s.Writes {
			err := s.engine.Query(t.Context(), &engine.Statement{SQL: sql, Timezone: "UTC", Timeout: time.Minute, MaxBytes: 1000}, func([]any) error { return nil })
			if err == nil || !core.AsError(err).Code.Refusal() {
				t.Errorf("%s gave %v (%v)", sql, err, errors.Unwrap(err))
			}
			healthy(t)
		}
	})
	t.Run("reconnection", func(t *testing.T) {
		var all sync.WaitGroup
		for range 16 {
			all.Go(func() { healthy(t) })
		}
		if all.Wait(); s.Disconnect != nil {
			s.Disconnect(t)
		}
		healthy(t)
	})
}

// statement compiles a query with no row cap.
func (s *suite) statement(t *testing.T, sql string, timeout time.Duration) *engine.Statement {
	t.Helper()
	cat, err := s.engine.Catalog(t.Context())
	must(t, err)
	db, err := policy.NewDatabase("", false, cat, policy.Meaning{})
	must(t, err)
	q, err := compile.SQL(compile.Env{View: db.Full, Dialect: s.engine.Dialect()}, sql)
	must(t, err)
	return &engine.Statement{SQL: q.SQL, Params: q.Params, Types: q.Types, Timezone: "UTC", Timeout: timeout, MaxBytes: 1 << 20}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err, " ", errors.Unwrap(err))
	}
}
