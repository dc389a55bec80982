package store

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/testenv"
)

// both runs a test with the location of an empty state of each kind.
func both(t *testing.T, test func(t *testing.T, location string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "odd ?#% name.db")) })
	t.Run("postgres", func(t *testing.T) { test(t, testenv.Postgres(t)) })
}

func open(t *testing.T, location string) *Store {
	t.Helper()
	s, err := Open(t.Context(), location)
	ok(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err, core.AsError(err).Unwrap())
	}
}

func wantCode(t *testing.T, err error, code core.Code) {
	t.Helper()
	if err == nil || core.AsError(err).Code != code {
		t.Fatalf("got %v, want %s", err, code)
	}
}

const today = "2999-01-01"

func TestRuns(t *testing.T) {
	both(t, func(t *testing.T, location string) {
		s, ctx := open(t, location), t.Context()
		first := &Run{Owner: "ana", Question: "how\x00 many?", Server: "a", Access: "x"}
		ok(t, s.Begin(ctx, first, Quota{Day: today}))
		ok(t, s.AddStep(ctx, first.ID, 1, []byte("one")))
		ok(t, s.AddStep(ctx, first.ID, 2, []byte("two")))
		ok(t, s.Finish(ctx, first.ID, "done", []byte("{}")))
		second := &Run{Owner: "ana", Conversation: first.Conversation, Question: "and then?", Server: "a"}
		ok(t, s.Begin(ctx, second, Quota{Day: today}))

		runs, err := s.Runs(ctx, "ana", first.Conversation)
		ok(t, err)
		if len(runs) != 2 || runs[0].Question != first.Question || string(runs[0].Result) != "{}" || runs[0].Finished.IsZero() ||
			!runs[0].Created.Equal(first.Created) || runs[1].ID != second.ID {
			t.Fatalf("%+v", runs)
		}
		if steps, _ := s.Steps(ctx, first.ID, 1); len(steps) != 1 || string(steps[0].Body) != "two" {
			t.Fatal(steps)
		}

		_, err = s.Run(ctx, "bo", first.ID)
		wantCode(t, err, NotFound)
		wantCode(t, s.Begin(ctx, &Run{Owner: "bo", Conversation: first.Conversation, Question: "?"}, Quota{Day: today}), NotFound)
		wantCode(t, s.Cancel(ctx, "bo", second.ID), NotFound)
		wantCode(t, s.DeleteConversation(ctx, "bo", first.Conversation), NotFound)
		if n, _ := s.Asked(ctx, "bo", today); n != 0 {
			t.Fatal("a refused question used the quota")
		}

		if unwanted, err := s.Renew(ctx, []string{second.ID, "gone"}); !slices.Equal(unwanted, []string{"gone"}) {
			t.Fatal(unwanted, err)
		}
		ok(t, s.Cancel(ctx, "ana", second.ID))
		if unwanted, _ := s.Renew(ctx, []string{second.ID}); len(unwanted) != 1 {
			t.Fatal(unwanted)
		}

		_, err = s.exec(ctx, `UPDATE weir_state_runs SET lease = 1`)
		ok(t, err)
		if run, _ := s.Run(ctx, "ana", second.ID); run.Status != Interrupted {
			t.Fatalf("a run whose lease lapsed is %s", run.Status)
		}

		ok(t, s.Expire(ctx, time.Hour, 0))
		if run, _ := s.Run(ctx, "ana", first.ID); run.Expired {
			t.Fatal("a fresh result expired")
		}
		ok(t, s.Expire(ctx, time.Nanosecond, 0))
		run, _ := s.Run(ctx, "ana", first.ID)
		if steps, _ := s.Steps(ctx, first.ID, 0); !run.Expired || run.Result != nil || run.Status != "done" || len(steps) > 0 {
			t.Fatalf("%+v %v", run, steps)
		}

		ok(t, s.DeleteConversation(ctx, "ana", first.Conversation))
		ok(t, s.AddStep(ctx, second.ID, 1, []byte("late")))
		_, err = s.Run(ctx, "ana", second.ID)
		wantCode(t, err, NotFound)
	})
}

func TestConversationsArePaged(t *testing.T) {
	both(t, func(t *testing.T, location string) {
		s := open(t, location)
		for i := range 5 {
			ok(t, s.Begin(t.Context(), &Run{Owner: "ana", Question: fmt.Sprint(i)}, Quota{Day: today}))
		}
		var titles string
		for cursor, more := "", true; more; more = cursor != "" {
			page, next, err := s.Conversations(t.Context(), "ana", cursor, 2)
			ok(t, err)
			for _, c := range page {
				titles += c.Title
			}
			cursor = next
		}
		if titles != "43210" {
			t.Fatal(titles)
		}
	})
}

func TestStoresThatOpenTogetherShareOneQuota(t *testing.T) {
	both(t, func(t *testing.T, location string) {
		var begun atomic.Int32
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(func() {
				s, err := Open(t.Context(), location)
				if err != nil {
					t.Error(err)
					return
				}
				defer func() { _ = s.Close() }()
				for range 5 {
					if err := s.Begin(t.Context(), &Run{Owner: "ana", Question: "?"}, Quota{today, 7}); err == nil {
						begun.Add(1)
					} else if core.AsError(err).Code != QuotaExceeded {
						t.Error(err)
					}
				}
			})
		}
		wg.Wait()
		if begun.Load() != 7 {
			t.Fatalf("%d questions began", begun.Load())
		}
	})
}

func TestItems(t *testing.T) {
	both(t, func(t *testing.T, location string) {
		s, ctx := open(t, location), t.Context()
		put := func(owner string, roles ...string) {
			ok(t, s.Put(ctx, &Item{Kind: SavedQuery, Owner: owner, Name: "top", Body: []byte(owner)}, roles))
		}
		find := func(id, role, owner string) string {
			item, err := s.Item(ctx, SavedQuery, core.Caller{ID: id, Role: role}, owner, "top")
			if err != nil {
				return string(core.AsError(err).Code)
			}
			return string(item.Body)
		}
		put("ana", "sales", "sales", "support")
		put("bo", "sales")
		put("cy")
		for _, c := range [][4]string{
			{"bo", "sales", "", "bo"}, {"bo", "sales", "ana", "ana"}, {"bo", "sales", "cy", "not_found"},
			{"di", "support", "", "ana"}, {"di", "sales", "", "ambiguous"}, {"di", "", "", "not_found"}, {"cy", "sales", "", "cy"},
		} {
			if got := find(c[0], c[1], c[2]); got != c[3] {
				t.Errorf("%v: got %s", c, got)
			}
		}
		if items, _ := s.Items(ctx, SavedQuery, core.Caller{ID: "bo", Role: "sales"}); len(items) != 2 {
			t.Errorf("bo sees %d", len(items))
		}
		put("ana")
		ok(t, s.Delete(ctx, SavedQuery, "bo", "top"))
		put("bo")
		if got := find("di", "sales", ""); got != "not_found" {
			t.Errorf("a share outlived its item: %s", got)
		}
		wantCode(t, s.Delete(ctx, Dashboard, "ana", "top"), NotFound)
	})
}

func TestOnlyOldAuditBatchesExpire(t *testing.T) {
	both(t, func(t *testing.T, location string) {
		s, ctx := open(t, location), t.Context()
		for days := range 110 {
			at := time.Now().AddDate(0, 0, -days)
			batch := &Batch{First: at, Last: at, Entries: []byte("{}")}
			ok(t, s.AddBatch(ctx, batch))
			if days == 0 {
				ok(t, s.AddBatch(ctx, batch)) // a retry
			}
		}
		for _, c := range []struct {
			keep time.Duration
			want int
		}{{0, 110}, {60 * time.Hour, 3}} {
			ok(t, s.Expire(ctx, 0, c.keep))
			left := 0
			for _, err := range s.Batches(ctx, time.Time{}, true) {
				ok(t, err)
				left++
			}
			if left != c.want {
				t.Errorf("keeping %s leaves %d", c.keep, left)
			}
		}
	})
}

func TestSessions(t *testing.T) {
	both(t, func(t *testing.T, location string) {
		s, ctx := open(t, location), t.Context()
		live, err := s.NewSession(ctx, []byte("ana"), time.Now().Add(time.Hour))
		ok(t, err)
		old, _ := s.NewSession(ctx, []byte("bo"), time.Now().Add(-time.Second))
		for secret, want := range map[string]string{live: "ana", old: "", sessionID(live): ""} {
			if got, _ := s.Session(ctx, secret); string(got) != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
		ok(t, s.EndSession(ctx, live))
		if got, _ := s.Session(ctx, live); got != nil {
			t.Error("the session outlived its end")
		}
	})
}

// What a released Weir stored must open, whole, for ever. Never edit this test's hash or its data.
func TestFormat1(t *testing.T) {
	if sum := fmt.Sprintf("%x", sha256.Sum256([]byte(migrations()[0]))); sum != "627e21a5e1d114db4af19d6216dc3113b247fa5ab1dfc78be8af157e519aee18" {
		t.Fatalf("migration 1 changed (%s): add a new one instead", sum)
	}
	rows, err := os.ReadFile("testdata/format1.sql")
	ok(t, err)
	both(t, func(t *testing.T, location string) {
		ctx, connect := t.Context(), openSQLite
		if IsURL(location) {
			connect = openPostgres
		}
		old, err := connect(location)
		ok(t, err)
		ok(t, old.migrate(ctx, migrations()[:1]))
		_, err = old.writer.ExecContext(ctx, string(rows))
		ok(t, err)
		ok(t, old.Close())

		s := open(t, location)
		runs, err := s.Runs(ctx, "ana", "c1")
		ok(t, err)
		steps, _ := s.Steps(ctx, "r1", 0)
		asked, _ := s.Asked(ctx, "ana", "2027-01-02")
		session, _ := s.Session(ctx, "secret")
		saved, err := s.Item(ctx, SavedQuery, core.Caller{ID: "bo", Role: "analyst"}, "", "by status")
		ok(t, err)
		board, err := s.Item(ctx, Dashboard, core.Caller{ID: "ana"}, "", "Sales")
		ok(t, err)
		got := fmt.Sprintln(runs[0].Question, runs[0].Status, runs[0].Created, runs[1].Status, len(steps), asked, saved.Owner, saved.Updated)
		if got != "How many orders? done 2027-01-02 00:00:00 +0000 UTC interrupted 1 2 ana 2027-01-02 00:00:00 +0000 UTC\n" {
			t.Error(got)
		}
		bodies := [][]byte{runs[0].Result, steps[0].Body, saved.Body, board.Body, session}
		for batch, err := range s.Batches(ctx, time.Time{}, false) {
			ok(t, err)
			bodies = append(bodies, batch.Entries)
		}
		if len(bodies) != 6 {
			t.Fatal("the audit log is not whole")
		}
		for _, body := range bodies {
			if len(body) == 0 || !strings.Contains(string(rows), "'"+string(body)+"'") {
				t.Errorf("%q was not stored", body)
			}
		}
	})
}

func TestMigrationsAreAllOrNothing(t *testing.T) {
	both(t, func(t *testing.T, location string) {
		s, ctx := open(t, location), t.Context()
		next := append(migrations(), `CREATE TABLE weir_state_next (n INTEGER)`)
		if s.migrate(ctx, append(next, `CREATE rubbish`)) == nil {
			t.Fatal("a bad migration passed")
		}
		ok(t, s.migrate(ctx, next))
		if _, err := Open(ctx, location); err == nil || !strings.Contains(err.Error(), "run a newer Weir") {
			t.Fatal(err)
		}
	})
}

func TestAFullFileSaysSoAndRecovers(t *testing.T) {
	s, ctx := open(t, filepath.Join(t.TempDir(), "weir.db")), t.Context()
	item := &Item{Kind: SavedQuery, Owner: "ana", Name: "big", Body: make([]byte, 1<<20)}
	_, err := s.writer.ExecContext(ctx, `PRAGMA max_page_count = 64`)
	ok(t, err)
	if err := s.Put(ctx, item, nil); err == nil || !strings.Contains(err.Error(), "is full") {
		t.Fatal(err)
	}
	_, err = s.writer.ExecContext(ctx, `PRAGMA max_page_count = 100000`)
	ok(t, err)
	ok(t, s.Put(ctx, item, nil))
}

func TestOpen(t *testing.T) {
	dir := t.TempDir()
	open(t, filepath.Join(dir, "weir.db"))
	if info, _ := os.Stat(filepath.Join(dir, "weir.db")); info.Mode().Perm() != 0o600 {
		t.Error(info.Mode())
	}
	ok(t, os.WriteFile(filepath.Join(dir, "notes"), []byte(strings.Repeat("some text\n", 99)), 0o600))
	for location, want := range map[string]string{
		filepath.Join(dir, "notes"):          "not a database",
		filepath.Join(dir, "no", "weir.db"):  "no such file",
		"postgres://u:hunter2@127.0.0.1:x/d": "percent-encoded",
	} {
		if _, err := Open(t.Context(), location); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", location, err)
		}
	}
}
