package write

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
)

// A receipt records an idempotency key in the written database, in the write's own
// transaction, so that the two are committed together or not at all.

// ReceiptsTable makes the table of receipts, on every database that has transactions.
const ReceiptsTable = `CREATE TABLE IF NOT EXISTS weir_state_writes (key_hash varchar(64) PRIMARY KEY, request_hash varchar(64) NOT NULL, ` +
	`affected bigint NOT NULL, created_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP)`

const insertReceipt = "INSERT INTO weir_state_writes (key_hash, request_hash, affected) VALUES ("

// errReplayed ends a transaction that found its own receipt.
var errReplayed = errors.New("already applied")

// prepareReceipts reports whether the table exists, after making it unless this is a preview.
func (db *Database) prepareReceipts(ctx context.Context, settings engine.Transaction) (bool, error) {
	if db.hasReceipts.Load() {
		return true, nil
	}
	exec := func(st engine.Statement) error {
		return db.Writer.Transact(ctx, settings, func(run engine.Run) error {
			_, err := run(&st)
			return err
		})
	}
	probe := engine.Statement{SQL: "SELECT affected FROM weir_state_writes WHERE 1 = 0", Types: []core.Type{core.Int8.Type()}, Timezone: settings.Timezone}
	err := exec(probe)
	if errors.Is(err, engine.ErrSchemaChanged) {
		if settings.ReadOnly {
			return false, nil
		}
		failed := exec(engine.Statement{SQL: ReceiptsTable}) // another server may be making it too
		if err = exec(probe); errors.Is(err, engine.ErrSchemaChanged) {
			return false, core.Errorf(core.Unavailable, "idempotency keys need the table weir_state_writes, which Weir could not create").
				Hintf("the operator can create it, as docs/writes.md shows").Because(failed)
		}
	}
	db.hasReceipts.Store(err == nil)
	return err == nil, err
}

func digest(text []byte) emit.Param {
	return emit.Param{Type: core.Text.Type(), Text: fmt.Sprintf("%x", sha256.Sum256(text))}
}

// keyHash keeps callers' keys apart. An attribute counts by its text, so 3 and "3" are one caller.
func (w *write) keyHash() emit.Param {
	attrs := map[string]string{}
	for name, v := range w.Caller.Attrs {
		attrs[name] = fmt.Sprint(v)
	}
	return digest(fmt.Appendf(nil, "%q %q %q %q", w.Caller.ID, w.Caller.Role, attrs, w.Key))
}

func (w *write) findReceipt() {
	p := &printer{write: w}
	p.text("SELECT request_hash, affected FROM weir_state_writes WHERE key_hash = ")
	p.param(w.keyHash())
	st := p.done()
	st.Types = []core.Type{core.Varchar.Type(), core.Int8.Type()}
	w.queue(st, func(o engine.Outcome) {
		if o.Rows == nil {
			return
		}
		if o.Rows[0][0] != digest(w.canonical()).Text {
			panic(core.Errorf(core.Conflict, "this idempotency key was used for another write").Hintf("use a new key for each write"))
		}
		w.report.Affected = int(o.Rows[0][1].(int64))
		panic(core.Errorf(core.Conflict, "the write was already applied").Because(errReplayed))
	})
}

func (w *write) keepReceipt() {
	if w.receipts {
		p := &printer{write: w}
		p.text(insertReceipt)
		each(p, []emit.Param{w.keyHash(), digest(w.canonical()), {Type: core.Int8.Type(), Text: strconv.Itoa(w.report.Affected)}}, ", ", p.param)
		p.text(")")
		w.queue(p.done(), nil)
	}
}

func isReceipt(st *engine.Statement) bool { return strings.HasPrefix(st.SQL, insertReceipt) }
