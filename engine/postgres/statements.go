package postgres

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// Keeping statements parsed saves a third of the server's work on a key lookup.
// They are still planned with their values on every run.
const (
	maxKept     = 48
	maxKeptSize = 8 << 10
	keptKey     = "weir.statements"
)

// kept maps the SQL that one connection holds parsed to its name there.
type kept map[string]string

// keepStatements lets a connection keep statements if it reaches the server itself.
// A pooler invents the process id that it announces, and moves us between servers.
func keepStatements(ctx context.Context, conn *pgx.Conn) error {
	results, err := conn.PgConn().Exec(ctx, "SELECT pg_catalog.pg_backend_pid()").ReadAll()
	if err == nil && string(results[0].Rows[0][0]) == strconv.FormatUint(uint64(conn.PgConn().PID()), 10) {
		conn.PgConn().CustomData()[keptKey] = kept{}
	}
	return err
}

// batch queues statements for one write to the server.
type batch struct {
	out     *pgproto3.Frontend
	kept    kept             // nil where nothing may be kept
	parsing []pgproto3.Parse // sent, and not yet confirmed
}

func newBatch(conn *pgconn.PgConn, keep bool) batch {
	b := batch{out: conn.Frontend()}
	if keep {
		b.kept, _ = conn.CustomData()[keptKey].(kept)
	}
	for sql, name := range b.kept {
		if len(b.kept) <= maxKept {
			break
		}
		b.out.SendClose(&pgproto3.Close{ObjectType: 'S', Name: name})
		delete(b.kept, sql)
	}
	return b
}

// bind queues a statement up to its execution, and reports whether it was parsed earlier.
func (b *batch) bind(sql string, params [][]byte, formats []int16) (reused bool) {
	name, reused := b.kept[sql]
	if !reused {
		if b.kept != nil && len(sql) <= maxKeptSize {
			// Named by content, so that no mix-up can ever run another caller's statement.
			sum := sha256.Sum256([]byte(sql))
			name = "weir_" + hex.EncodeToString(sum[:16])
		}
		b.parsing = append(b.parsing, pgproto3.Parse{Name: name, Query: sql})
		b.out.SendParse(&b.parsing[len(b.parsing)-1])
	}
	b.out.SendBind(&pgproto3.Bind{PreparedStatement: name, Parameters: params, ResultFormatCodes: formats})
	return reused
}

func (b *batch) exec(sql string, params ...[]byte) {
	b.bind(sql, params, nil)
	b.out.SendExecute(&pgproto3.Execute{})
}

func (b *batch) send() error {
	b.out.SendSync(&pgproto3.Sync{})
	return b.out.Flush()
}

// parsed notes the server's confirmation of the oldest parse.
func (b *batch) parsed() {
	if len(b.parsing) == 0 {
		return
	}
	if p := b.parsing[0]; p.Name != "" {
		b.kept[p.Query] = p.Name
	}
	b.parsing = b.parsing[1:]
}
