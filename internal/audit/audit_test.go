package audit

import (
	"database/sql"
	"log/slog"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/store"
)

func open(t testing.TB) (*Log, string) {
	path := filepath.Join(t.TempDir(), "weir.db")
	s, err := store.Open(t.Context(), path)
	must(t, err)
	l := New(s, slog.New(slog.DiscardHandler))
	t.Cleanup(func() { _, _ = l.Close(), s.Close() })
	return l, path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, l *Log, f Filter) (entries []Entry) {
	for e, err := range Read(t.Context(), l.store, f) {
		must(t, err)
		entries = append(entries, e)
	}
	return entries
}

func TestEveryEntryIsKeptOnceAndInOrder(t *testing.T) {
	l, _ := open(t)
	var wg sync.WaitGroup
	for caller := range 4 {
		wg.Go(func() {
			for n := range 500 {
				l.OnQuery(t.Context(), weir.Event{Caller: weir.Caller{ID: strconv.Itoa(caller)}, Request: strings.Repeat("x", 2000), Rows: n})
				if n%25 == 0 && l.Flush(t.Context()) != nil {
					t.Error("a flush failed")
				}
			}
		})
	}
	wg.Wait()
	must(t, l.Flush(t.Context()))
	for _, f := range []Filter{{Caller: "2"}, {Caller: "2", Last: 500}, {Caller: "2", Last: 501}} {
		entries := read(t, l, f)
		for n, e := range entries {
			if e.Rows != n || len(entries) != 500 {
				t.Fatalf("%+v: entry %d of %d is %d", f, n, len(entries), e.Rows)
			}
		}
	}
	if last := read(t, l, Filter{Caller: "1", Last: 2}); len(last) != 2 || last[1].Rows != 499 {
		t.Errorf("the last two: %d", len(last))
	}
	if len(read(t, l, Filter{Since: time.Now().Add(time.Second)}))+len(read(t, l, Filter{Failed: true})) > 0 || l.Backlog() != 0 {
		t.Error("something is left over")
	}
}

func TestAnEntryNeedsNoFlushAndMayHoldAnything(t *testing.T) {
	l, _ := open(t)
	caller := weir.Caller{ID: "ana", Attrs: map[string]any{"odd": math.NaN()}}
	l.Record(NewEntry(Query, caller, "a\x00\xff\n"+strings.Repeat("é", maxText), core.Errorf(core.TooLarge, "too long")))
	for l.Backlog() > 0 {
		time.Sleep(time.Millisecond)
	}
	e := read(t, l, Filter{Failed: true})[0]
	if e.Caller != "ana" || !strings.HasPrefix(e.Request, "a\x00") || !strings.HasSuffix(e.Request, "é…") {
		t.Errorf("%s: %.20q", e.Caller, e.Request)
	}
}

func TestAWriteIsStoredBeforeTheHookReturns(t *testing.T) {
	l, _ := open(t)
	for n := 1; n <= 3; n++ {
		l.OnQuery(t.Context(), weir.Event{Write: "commit"})
		if entries := read(t, l, Filter{}); len(entries) != n || entries[0].Kind != Write {
			t.Fatalf("after %d writes: %+v", n, entries)
		}
	}
}

func TestABacklogStopsWorkAndLossIsRecorded(t *testing.T) {
	l, path := open(t)
	db, err := sql.Open("sqlite3", path)
	must(t, err)
	defer func() { _ = db.Close() }()
	_, err = db.Exec(`CREATE TRIGGER refuse BEFORE INSERT ON weir_state_audit BEGIN SELECT RAISE(ABORT, 'no room'); END`)
	must(t, err)

	const total = 600
	for n := range total {
		l.Record(Entry{Request: strings.Repeat("x", maxText)})
		if n == 0 && (l.Err() != nil || l.Flush(t.Context()) == nil) {
			t.Fatal("one entry should wait, and stop nothing")
		}
	}
	if l.Err() == nil {
		t.Fatal("work goes on with no log")
	}
	_, err = db.Exec(`DROP TRIGGER refuse`)
	must(t, err)
	must(t, l.Flush(t.Context()))
	must(t, l.Err())
	entries := read(t, l, Filter{})
	if lost := entries[len(entries)-1]; lost.Kind != Lost || lost.Rows+len(entries)-1 != total {
		t.Errorf("%d entries, and the last is %s of %d", len(entries), lost.Kind, lost.Rows)
	}
}

// BenchmarkRecord includes encoding and committing.
func BenchmarkRecord(b *testing.B) {
	l, _ := open(b)
	event := weir.Event{
		Caller:  weir.Caller{ID: "ana", Role: "analyst", Attrs: map[string]any{"tenant": 3}},
		Request: "SELECT id, status, total FROM orders WHERE id = 12345", Database: "shop", Tables: []string{"orders"}, Rows: 1,
		SQL: `SELECT t1."id", t1."status", t1."total" FROM "public"."orders" t1 WHERE t1."tenant_id" = $1 AND t1."id" = $2 LIMIT $3`,
	}
	for n := 1; b.Loop(); n++ {
		if l.OnQuery(b.Context(), event); n%1000 == 0 {
			must(b, l.Flush(b.Context()))
		}
	}
}
