package store

import (
	"context"
	"time"
)

// Expire drops the results and steps of runs older than results, audit entries
// older than audit, and sessions and quotas that have lapsed. Zero keeps for ever.
func (s *Store) Expire(ctx context.Context, results, audit time.Duration) error {
	// A little in each transaction, so that a shortened retention does not hold up other writers.
	const oldRuns = `(SELECT id FROM weir_state_runs WHERE NOT expired AND created_at < $1 AND lease < $2 ORDER BY created_at, id LIMIT 100)`
	now := time.Now()
	for more := true; more; {
		err := s.write(ctx, func(tx *tx) error {
			var dropped int64
			if before := now.Add(-results).UnixMicro(); results > 0 {
				tx.exec(`DELETE FROM weir_state_steps WHERE run IN `+oldRuns, before, now.UnixMicro())
				dropped += tx.exec(`UPDATE weir_state_runs SET result = NULL, access = '', expired = TRUE WHERE id IN `+oldRuns, before, now.UnixMicro())
			}
			if audit > 0 {
				dropped += tx.exec(`DELETE FROM weir_state_audit WHERE (last_at, id) IN
					(SELECT last_at, id FROM weir_state_audit WHERE last_at < $1 ORDER BY last_at LIMIT 100)`, now.Add(-audit).UnixMicro())
			}
			if more = dropped > 0; !more {
				tx.exec(`DELETE FROM weir_state_sessions WHERE expires_at < $1`, now.UnixMicro())
				tx.exec(`DELETE FROM weir_state_quotas WHERE day < $1`, now.AddDate(0, 0, -3).Format(time.DateOnly))
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
