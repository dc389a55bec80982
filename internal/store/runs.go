package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weir/weir/internal/core"
)

// The statuses that a run has apart from those of an answer.
const (
	Running     = "running"
	Canceled    = "canceled"
	Interrupted = "interrupted"
)

// Lease is how long a run counts as running after its server last called Renew.
const Lease = 10 * time.Second

// MaxTurns is the most questions that one conversation holds.
const MaxTurns = 200

// Run is one question and what came of it.
type Run struct {
	ID, Conversation, Owner string
	Question, Status        string
	// Server names the process that works on the run.
	Server string
	// Access records what the owner could see when they asked.
	Access            string
	Created, Finished time.Time
	// Result is the answer, as JSON. Expired says that Expire has dropped it.
	Result  []byte
	Expired bool
}

// Quota is how many questions an owner may ask on a day. A Limit of 0 is no limit.
type Quota struct {
	Day   string // 2006-01-02
	Limit int
}

// Begin stores a new run and counts it against the quota, or does neither. It
// sets the run's ID, and starts a conversation if the run names none.
func (s *Store) Begin(ctx context.Context, run *Run, quota Quota) error {
	run.ID, run.Status, run.Created = newID(), Running, time.Now().Truncate(time.Microsecond).UTC()
	now := run.Created.UnixMicro()
	return s.write(ctx, func(tx *tx) error {
		used := tx.number(`INSERT INTO weir_state_quotas AS q VALUES ($1, $2, 1)
			ON CONFLICT (day, owner) DO UPDATE SET used = q.used + 1 RETURNING used`, quota.Day, run.Owner)
		if quota.Limit > 0 && used > quota.Limit {
			return core.Errorf(QuotaExceeded, "you have asked today's %d questions", quota.Limit).Hintf("ask again tomorrow; queries still work")
		}
		if run.Conversation == "" {
			run.Conversation = newID()
			tx.exec(`INSERT INTO weir_state_conversations VALUES ($1, $2, $3, 0, $4)`, run.Conversation, run.Owner, []byte(run.Question), now)
		}
		turn := tx.number(`UPDATE weir_state_conversations SET runs = runs + 1, updated_at = $3
			WHERE id = $1 AND owner = $2 RETURNING runs`, run.Conversation, run.Owner, now)
		if turn == 0 {
			return notFound("conversation")
		}
		if turn > MaxTurns {
			return core.Errorf(core.TooLarge, "a conversation holds at most %d questions", MaxTurns).Hintf("start a new one")
		}
		tx.exec(`INSERT INTO weir_state_runs (id, conversation, turn, owner, status, server, lease, created_at, question, access)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
			run.ID, run.Conversation, turn, run.Owner, Running, run.Server, leaseEnd(), now, []byte(run.Question), run.Access)
		return nil
	})
}

// Asked is how many questions an owner has asked on a day.
func (s *Store) Asked(ctx context.Context, owner, day string) (int, error) {
	used, err := list(ctx, s, scanOne[int], `SELECT used FROM weir_state_quotas WHERE day = $1 AND owner = $2`, day, owner)
	if len(used) == 0 {
		return 0, err
	}
	return used[0], err
}

// Finish stores how a run ended.
func (s *Store) Finish(ctx context.Context, id, status string, result []byte) error {
	_, err := s.exec(ctx, `UPDATE weir_state_runs SET status = $2, result = $3, finished_at = $4, lease = 0 WHERE id = $1`,
		id, status, result, time.Now().UnixMicro())
	return err
}

// AddStep stores a run's step. Steps count from 1.
func (s *Store) AddStep(ctx context.Context, id string, seq int, body []byte) error {
	_, err := s.exec(ctx, `INSERT INTO weir_state_steps SELECT id, $2, $3 FROM weir_state_runs WHERE id = $1`, id, seq, body)
	return err
}

// Step is something that happened in a run.
type Step struct {
	Seq  int
	Body []byte
}

// Steps lists a run's steps after the given one.
func (s *Store) Steps(ctx context.Context, id string, after int) ([]Step, error) {
	return list(ctx, s, func(rows *sql.Rows) (step Step, err error) {
		err = rows.Scan(&step.Seq, &step.Body)
		return step, err
	}, `SELECT seq, body FROM weir_state_steps WHERE run = $1 AND seq > $2 ORDER BY seq`, id, after)
}

// Cancel asks whichever server works on a run to stop it.
func (s *Store) Cancel(ctx context.Context, owner, id string) error {
	changed, err := s.exec(ctx, `UPDATE weir_state_runs SET canceled = TRUE WHERE id = $1 AND owner = $2`, id, owner)
	if err == nil && changed == 0 {
		return notFound("run")
	}
	return err
}

// Renew extends the leases of runs, and lists those that nobody wants any more:
// canceled, or deleted with their conversation.
func (s *Store) Renew(ctx context.Context, ids []string) (unwanted []string, err error) {
	marks, args := make([]string, len(ids)), make([]any, len(ids))
	for i, id := range ids {
		marks[i], args[i] = "$"+strconv.Itoa(i+1), id
	}
	among := `id IN (` + strings.Join(marks, ", ") + `)`
	if _, err := s.exec(ctx, `UPDATE weir_state_runs SET lease = $`+strconv.Itoa(len(ids)+1)+` WHERE finished_at = 0 AND `+among, append(args, leaseEnd())...); err != nil {
		return nil, err
	}
	wanted, err := list(ctx, s, scanOne[string], `SELECT id FROM weir_state_runs WHERE NOT canceled AND `+among, args...)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return slices.Contains(wanted, id) }), nil
}

// Recover marks as interrupted the runs that an earlier process left, without
// waiting for their leases. On SQLite, which has one server, that is all of them.
func (s *Store) Recover(ctx context.Context, server string) error {
	_, err := s.exec(ctx, `UPDATE weir_state_runs SET status = 'interrupted', lease = 0
		WHERE status = 'running' AND (server = $1 OR $2 OR lease < $3)`, server, s.sqlite, time.Now().UnixMicro())
	return err
}

const selectRuns = `SELECT id, conversation, owner, question, status, server, lease, access, created_at, finished_at, result, expired
	FROM weir_state_runs `

func scanRun(rows *sql.Rows) (*Run, error) {
	var r Run
	var lease, created, finished int64
	err := rows.Scan(&r.ID, &r.Conversation, &r.Owner, &r.Question, &r.Status, &r.Server, &lease, &r.Access, &created, &finished, &r.Result, &r.Expired)
	r.Status, r.Created, r.Finished = statusNow(r.Status, lease), moment(created), moment(finished)
	return &r, err
}

// Run reads a run. Another owner's does not exist.
func (s *Store) Run(ctx context.Context, owner, id string) (*Run, error) {
	runs, err := list(ctx, s, scanRun, selectRuns+`WHERE id = $1 AND owner = $2`, id, owner)
	if err != nil {
		return nil, err
	}
	if len(runs) == 0 {
		return nil, notFound("run")
	}
	return runs[0], nil
}

// Runs reads a conversation's runs, oldest first.
func (s *Store) Runs(ctx context.Context, owner, conversation string) ([]*Run, error) {
	runs, err := list(ctx, s, scanRun, selectRuns+`WHERE conversation = $1 AND owner = $2 ORDER BY turn`, conversation, owner)
	if err == nil && len(runs) == 0 {
		return nil, notFound("conversation")
	}
	return runs, err
}

// Conversation sums up a series of runs.
type Conversation struct {
	ID      string    `json:"id"`
	Title   string    `json:"title"`
	Runs    int       `json:"runs"`
	Status  string    `json:"status"`
	Updated time.Time `json:"updated_at"`
}

// Conversations lists a page of an owner's conversations, latest first, and
// gives the cursor of the next page. The first page's cursor is empty.
func (s *Store) Conversations(ctx context.Context, owner, cursor string, size int) (page []Conversation, next string, err error) {
	before, beforeID := int64(math.MaxInt64), ""
	if cursor != "" {
		var at string
		at, beforeID, _ = strings.Cut(cursor, "-")
		if before, err = strconv.ParseInt(at, 10, 64); err != nil {
			return nil, "", core.Errorf(core.InvalidRequest, "the cursor is not one that this server gave")
		}
	}
	page, err = list(ctx, s, func(rows *sql.Rows) (c Conversation, err error) {
		var lease, updated int64
		err = rows.Scan(&c.ID, &c.Title, &c.Runs, &c.Status, &lease, &updated)
		c.Status, c.Updated = statusNow(c.Status, lease), moment(updated)
		return c, err
	}, `SELECT c.id, c.title, c.runs, r.status, r.lease, c.updated_at
		FROM weir_state_conversations c JOIN weir_state_runs r ON r.conversation = c.id AND r.turn = c.runs
		WHERE c.owner = $1 AND (c.updated_at, c.id) < ($2, $3) ORDER BY c.updated_at DESC, c.id DESC LIMIT $4`, owner, before, beforeID, size)
	if len(page) == size {
		last := page[size-1]
		next = strconv.FormatInt(last.Updated.UnixMicro(), 10) + "-" + last.ID
	}
	return page, next, err
}

// DeleteConversation deletes a conversation with its runs. The quota that they used stays used.
func (s *Store) DeleteConversation(ctx context.Context, owner, id string) error {
	changed, err := s.exec(ctx, `DELETE FROM weir_state_conversations WHERE id = $1 AND owner = $2`, id, owner)
	if err == nil && changed == 0 {
		return notFound("conversation")
	}
	return err
}

func statusNow(status string, lease int64) string {
	if status == Running && lease < time.Now().UnixMicro() {
		return Interrupted
	}
	return status
}

func leaseEnd() int64 { return time.Now().Add(Lease).UnixMicro() }

func newID() string { return strings.ToLower(rand.Text()) }

func moment(micros int64) time.Time {
	if micros == 0 {
		return time.Time{}
	}
	return time.UnixMicro(micros).UTC()
}
