package store

import (
	"context"
	"database/sql"
	"iter"
	"math"
	"time"
)

// Batch is a run of audit entries, stored as one row so that an entry costs
// little more than its bytes. Package audit says what is in it.
type Batch struct {
	ID          string
	First, Last time.Time
	Entries     []byte
}

// AddBatch stores a batch and sets its ID. To send the same Batch again, after
// an error that left the outcome unknown, stores it no second time.
func (s *Store) AddBatch(ctx context.Context, b *Batch) error {
	if b.ID == "" {
		b.ID = newID()
	}
	_, err := s.exec(ctx, `INSERT INTO weir_state_audit VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		b.ID, b.First.UnixMicro(), b.Last.UnixMicro(), b.Entries)
	return err
}

// Batches yields the batches that end at or after since, oldest first or newest first.
func (s *Store) Batches(ctx context.Context, since time.Time, newestFirst bool) iter.Seq2[Batch, error] {
	const size = 16
	query, at, id := `(last_at, id) > ($2, $3) ORDER BY last_at, id`, since.UnixMicro(), ""
	if newestFirst {
		query, at = `(last_at, id) < ($2, $3) AND last_at >= $4 ORDER BY last_at DESC, id DESC`, math.MaxInt64
	}
	query = `SELECT id, first_at, last_at, entries FROM weir_state_audit WHERE ` + query + ` LIMIT $1`
	return func(yield func(Batch, error) bool) {
		// Pages, so that a slow reader holds no snapshot open.
		for {
			args := []any{size, at, id}
			if newestFirst {
				args = append(args, since.UnixMicro())
			}
			page, err := list(ctx, s, scanBatch, query, args...)
			if err != nil {
				yield(Batch{}, err)
				return
			}
			for _, b := range page {
				if !yield(b, nil) {
					return
				}
				at, id = b.Last.UnixMicro(), b.ID
			}
			if len(page) < size {
				return
			}
		}
	}
}

func scanBatch(rows *sql.Rows) (b Batch, err error) {
	var first, last int64
	err = rows.Scan(&b.ID, &first, &last, &b.Entries)
	b.First, b.Last = moment(first), moment(last)
	return b, err
}
