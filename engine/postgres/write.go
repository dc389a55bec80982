package postgres

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/sqlstate"
)

// Writer writes to one PostgreSQL database.
type Writer struct{ connections *Engine }

var _ engine.Writer = (*Writer)(nil)

// OpenWriter is Open for writing, with a pool of its own.
func OpenWriter(url, password string) (*Writer, error) {
	e, err := Open(url, password)
	if err != nil {
		return nil, err
	}
	return &Writer{e}, nil
}

// NewWriter writes through the program's own pool, which Close leaves open.
func NewWriter(pool *pgxpool.Pool) *Writer { return &Writer{New(pool)} }

// Close closes the writer's own pool.
func (w *Writer) Close() error { return w.connections.Close() }

// A foreign key may reference one partition, so a table's partitions count as the table.
const dependentsSQL = `
SELECT k.oid::text, n.nspname::text, c.relname::text, a.attname::text, p.attname::text,
       CASE k.confdeltype WHEN 'c' THEN 'cascade' WHEN 'n' THEN 'set null' WHEN 'd' THEN 'set default' ELSE '' END,
       CASE k.confupdtype WHEN 'c' THEN 'cascade' WHEN 'n' THEN 'set null' WHEN 'd' THEN 'set default' ELSE '' END
FROM pg_catalog.pg_constraint k
CROSS JOIN LATERAL pg_catalog.generate_subscripts(k.conkey, 1) i
JOIN pg_catalog.pg_class c ON c.oid = coalesce(pg_catalog.pg_partition_root(k.conrelid), k.conrelid)
JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
JOIN pg_catalog.pg_attribute a ON a.attrelid = k.conrelid AND a.attnum = k.conkey[i]
JOIN pg_catalog.pg_attribute p ON p.attrelid = k.confrelid AND p.attnum = k.confkey[i]
WHERE k.contype = 'f' AND k.conparentid = 0 AND (k.confdeltype NOT IN ('a', 'r') OR k.confupdtype NOT IN ('a', 'r'))
  AND coalesce(pg_catalog.pg_partition_root(k.confrelid), k.confrelid) = pg_catalog.format('%I.%I', $1::text, $2::text)::regclass
ORDER BY k.oid, i`

var writeTraits = &engine.WriteTraits{
	Dialects:  []string{emit.Postgres.Name},
	Returning: true,
	NoValues:  "DEFAULT VALUES",
	Dependents: func(t *catalog.Table) *engine.Statement {
		text := core.Text.Type()
		return &engine.Statement{SQL: dependentsSQL, Params: []emit.Param{{Type: text, Text: t.Schema}, {Type: text, Text: t.Name}}, Types: slices.Repeat([]core.Type{text}, 7)}
	},
}

// Traits are PostgreSQL's.
func (*Writer) Traits() *engine.WriteTraits { return writeTraits }

// Transact runs work on one snapshot. A row that has changed since makes it fail with engine.ErrConflict.
func (w *Writer) Transact(ctx context.Context, settings engine.Transaction, work func(engine.Run) error) error {
	for retry := false; ; retry = true {
		conn, err := w.connections.acquire(ctx, retry)
		if err != nil {
			return err
		}
		tx := transaction{settings: settings, conn: conn.Conn().PgConn(), keep: !retry}
		err = w.connections.guard(ctx, conn, func() (bool, error) {
			err := tx.end(ctx, work(tx.run))
			return !tx.broken, err
		})
		switch {
		case err == nil, tx.committing:
			return err
		case tx.broken && ctx.Err() != nil:
			return engine.Interrupted(ctx)
		case retry || !tx.broken: // with no commit sent, a new connection can safely start again
			return err
		}
	}
}

type transaction struct {
	settings engine.Transaction
	conn     *pgconn.PgConn
	keep     bool

	begun, committing bool
	broken            bool // the connection cannot be used again
}

func (tx *transaction) end(ctx context.Context, err error) error {
	if !tx.begun || tx.broken {
		return err
	}
	if err == nil && ctx.Err() != nil {
		err = engine.Interrupted(ctx)
	}
	if err != nil || tx.settings.ReadOnly {
		tx.broken = tx.conn.Exec(context.Background(), "ROLLBACK").Close() != nil
		return err
	}
	tx.committing = true
	if err = tx.conn.Exec(context.Background(), "COMMIT").Close(); err == nil {
		return nil
	}
	// Only the server's own word says that it rolled back, as for a deferred constraint.
	if tx.broken = lost(err) || tx.conn.IsClosed(); tx.broken {
		return engine.OutcomeUnknown(err)
	}
	return translateWrite(err)
}

func (tx *transaction) run(statements ...*engine.Statement) ([]engine.Outcome, error) {
	b := newBatch(tx.conn, tx.keep)
	skip := 0
	if !tx.begun {
		begin := "BEGIN ISOLATION LEVEL REPEATABLE READ"
		if tx.settings.ReadOnly {
			begin += " READ ONLY"
		}
		b.exec(begin)
		// Most of a write's statements go by key, and planning each anew would cost more than running it.
		b.exec(strings.Replace(settingsFor(tx.conn), "force_custom_plan", "auto", 1), millis(tx.settings.Timeout), millis(tx.settings.Timeout/2), []byte(tx.settings.Timezone))
		tx.begun, skip = true, 2
	}
	reused, longest := false, 0
	for _, st := range statements {
		params := make([][]byte, len(st.Params))
		for i, p := range st.Params {
			params[i] = []byte(p.Text)
		}
		reused, longest = b.bind(st.SQL, params, formats(st.Types)) || reused, max(longest, st.MaxBytes)
		if st.Types != nil {
			b.out.SendDescribe(&pgproto3.Describe{ObjectType: 'P'})
		}
		b.out.SendExecute(&pgproto3.Execute{})
	}
	b.out.SetMaxBodyLen(longest + framing)
	outcomes, err := tx.exchange(&b, statements, skip)
	if err == nil {
		return outcomes, nil
	}
	if errors.Is(err, engine.ErrRowTooLarge) || errors.Is(err, engine.ErrSchemaChanged) {
		return outcomes, err
	}
	tx.broken = tx.broken || lost(err) || b.kept != nil && outdated(err, reused) && !stateIn(err, "42501")
	return outcomes, translateWrite(err)
}

// exchange sends a batch and reads its replies, of which the first skip are Weir's own.
func (tx *transaction) exchange(b *batch, statements []*engine.Statement, skip int) (outcomes []engine.Outcome, failure error) {
	// The server answers early statements while later ones are on their way, so a long
	// batch is sent while replies are read, lest both sides wait on full buffers.
	tx.broken = true
	if len(statements) < 4 {
		if err := b.send(); err != nil {
			return nil, err
		}
	} else {
		sent := make(chan error, 1)
		go func() { sent <- b.send() }()
		defer func() {
			if tx.broken {
				_ = tx.conn.Conn().Close()
			}
			<-sent // if it failed, so did the reading
		}()
	}
	var rows *decoder
	var outcome engine.Outcome
	for {
		msg, err := tx.conn.ReceiveMessage(context.Background())
		if _, ok := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); ok {
			return outcomes, engine.ErrRowTooLarge
		} else if err != nil {
			return outcomes, err
		}
		switch msg := msg.(type) {
		case *pgproto3.RowDescription:
			st := statements[len(outcomes)]
			rows = newDecoder(msg.Fields, st.Types, st)
		case *pgproto3.DataRow:
			if rows != nil {
				row, err := rows.decode(msg.Values)
				if err != nil {
					return outcomes, err
				}
				outcome.Rows = append(outcome.Rows, row)
			}
		case *pgproto3.CommandComplete:
			if skip--; skip < 0 {
				outcome.Affected = int(pgconn.NewCommandTag(string(msg.CommandTag)).RowsAffected())
				outcomes, outcome, rows = append(outcomes, outcome), engine.Outcome{}, nil
			}
		case *pgproto3.ParseComplete:
			b.parsed()
		case *pgproto3.ErrorResponse:
			failure = pgconn.ErrorResponseToPgError(msg)
		case *pgproto3.ReadyForQuery:
			tx.broken = false
			return outcomes, failure
		}
	}
}

func translateWrite(err error) *core.Error {
	if stateIn(err, "40") {
		err = errors.Join(err, engine.ErrConflict)
	}
	return sqlstate.WriteError(state(err), translate(err))
}
