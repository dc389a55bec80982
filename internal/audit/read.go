package audit

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/weir/weir/internal/store"
)

// Filter chooses entries. Its zero value takes them all.
type Filter struct {
	Since  time.Time
	Caller string
	Run    string
	// Failed keeps only what was refused or failed.
	Failed bool
	// Last, if not 0, keeps only so many of the latest.
	Last int
}

func (f Filter) takes(e *Entry) bool {
	return !e.At.Before(f.Since) && (f.Caller == "" || e.Caller == f.Caller) && (f.Run == "" || e.Run == f.Run) && (!f.Failed || e.Code != "")
}

// Read yields entries, oldest first. Those of several processes may be out of order by a batch.
func Read(ctx context.Context, s *store.Store, f Filter) iter.Seq2[Entry, error] {
	if f.Last == 0 {
		return scan(ctx, s, f, false)
	}
	return func(yield func(Entry, error) bool) {
		var latest []Entry
		for e, err := range scan(ctx, s, f, true) {
			if err != nil {
				yield(Entry{}, err)
				return
			}
			if latest = append(latest, e); len(latest) == f.Last {
				break
			}
		}
		for _, e := range slices.Backward(latest) {
			if !yield(e, nil) {
				return
			}
		}
	}
}

func scan(ctx context.Context, s *store.Store, f Filter, newestFirst bool) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for batch, err := range s.Batches(ctx, f.Since, newestFirst) {
			var entries []Entry
			if err == nil {
				entries, err = decode(batch, f)
			}
			if err != nil {
				yield(Entry{}, err)
				return
			}
			if newestFirst {
				slices.Reverse(entries)
			}
			for _, e := range entries {
				if !yield(e, nil) {
					return
				}
			}
		}
	}
}

func decode(batch store.Batch, f Filter) (entries []Entry, err error) {
	decoder := json.NewDecoder(bytes.NewReader(batch.Entries))
	decoder.UseNumber() // an attribute may be an integer past 2^53
	for decoder.More() {
		var e Entry
		if err := decoder.Decode(&e); err != nil {
			return nil, fmt.Errorf("audit batch %s is damaged: %w", batch.ID, err)
		}
		if f.takes(&e) {
			entries = append(entries, e)
		}
	}
	return entries, nil
}
