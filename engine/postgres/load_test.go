package postgres

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/testenv"
)

// While the faults come one after another, every call gives its own whole result or a clear error.
func TestFaultsUnderLoad(t *testing.T) {
	server := testenv.OwnPostgres(t)
	url := server.Database(t)
	proxy := testenv.NewProxy(t, url)
	e := open(t, proxy.URL)

	var right, failed atomic.Int64
	load, stop := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	for client := range 12 {
		clients.Go(func() {
			for call := 0; load.Err() == nil; call++ {
				mark := fmt.Sprint(client*1_000_000 + call)
				st := within(time.Second, statement("SELECT $1::integer FROM generate_series(1, 2000)", core.Int4))
				st.Params = []emit.Param{{Type: core.Int4.Type(), Text: mark}}
				rows, err := run(t.Context(), e, st)
				switch {
				case err == nil && rows == strings.Repeat("["+mark+"]", 2000):
					right.Add(1)
				case err != nil && strings.Contains("unavailable timeout busy", string(core.AsError(err).Code)):
					failed.Add(1)
				default:
					t.Errorf("call %s: %.60s, %v", mark, rows, err)
				}
				time.Sleep(5 * time.Millisecond)
			}
		})
	}
	defer clients.Wait()
	defer stop()
	await := func(count *atomic.Int64, more int64) {
		t.Helper()
		for goal, deadline := count.Load()+more, time.Now().Add(2*time.Minute); count.Load() < goal; time.Sleep(5 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("stuck at %d right and %d failed", right.Load(), failed.Load())
			}
		}
	}
	await(&right, 30)

	server.Stop()
	await(&failed, 12)
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	await(&right, 30)

	proxy.Hang.Store(true)
	await(&failed, 12)
	proxy.Hang.Store(false)
	await(&right, 30)

	for range 5 {
		proxy.DropAfter.Store(100_000)
		await(&right, 15)
	}
	_, err := run(t.Context(), e, within(200*time.Millisecond, statement(hourLong, core.Int8)))
	expectCode(t, err, core.Timeout)
	await(&right, 30)

	stop()
	clients.Wait()
	recovered(t, e, url)
}
