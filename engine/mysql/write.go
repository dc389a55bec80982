package mysql

import (
	"context"
	"database/sql"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/sqlstate"
)

// Writer writes to the InnoDB tables of a MySQL or MariaDB server.
type Writer struct{ connections *Engine }

var _ engine.Writer = (*Writer)(nil)

// OpenWriter is Open for writing, with a pool of its own.
func OpenWriter(url, password string) (*Writer, error) {
	c, err := newConnector(url, password, false)
	if err != nil {
		return nil, err
	}
	return &Writer{&Engine{connector: c, pool: c.pool()}}, nil
}

// Close closes the pool.
func (w *Writer) Close() error { return w.connections.Close() }

const dependentsSQL = `
SELECT k.CONSTRAINT_NAME, k.TABLE_SCHEMA, k.TABLE_NAME, k.COLUMN_NAME, k.REFERENCED_COLUMN_NAME,
       IF(r.DELETE_RULE IN ('NO ACTION', 'RESTRICT'), '', LOWER(r.DELETE_RULE)), IF(r.UPDATE_RULE IN ('NO ACTION', 'RESTRICT'), '', LOWER(r.UPDATE_RULE))
FROM information_schema.KEY_COLUMN_USAGE k JOIN information_schema.REFERENTIAL_CONSTRAINTS r
  ON r.CONSTRAINT_SCHEMA = k.CONSTRAINT_SCHEMA AND r.TABLE_NAME = k.TABLE_NAME AND r.CONSTRAINT_NAME = k.CONSTRAINT_NAME
WHERE k.REFERENCED_TABLE_SCHEMA = ? AND k.REFERENCED_TABLE_NAME = ? ORDER BY 2, 3, 1, k.ORDINAL_POSITION`

const innoDBSQL = `SELECT ENGINE FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND ENGINE = 'InnoDB'`

func about(t *catalog.Table, query string, columns int) *engine.Statement {
	text := core.Text.Type()
	return &engine.Statement{SQL: query, Params: []emit.Param{{Type: text, Text: t.Schema}, {Type: text, Text: t.Name}}, Types: slices.Repeat([]core.Type{text}, columns)}
}

var writeTraits = &engine.WriteTraits{
	Dialects:   []string{"mysql", "mariadb"},
	NoValues:   "() VALUES ()",
	Dependents: func(t *catalog.Table) *engine.Statement { return about(t, dependentsSQL, 7) },
	Safe:       func(t *catalog.Table, _ []string) *engine.Statement { return about(t, innoDBSQL, 1) },
}

// Traits are those of MySQL and MariaDB.
func (*Writer) Traits() *engine.WriteTraits { return writeTraits }

// Transact runs work serialisably, so that each row it reads is locked. A deadlock is engine.ErrConflict.
func (w *Writer) Transact(ctx context.Context, settings engine.Transaction, work func(engine.Run) error) (result error) {
	committing := false
	err := w.connections.retrying(ctx, func(conn *sql.Conn, s *session, final *bool) (bool, error) {
		tx := &transaction{ctx: ctx, conn: conn, session: s}
		begin := []string{"SET TRANSACTION ISOLATION LEVEL SERIALIZABLE", "START TRANSACTION"}
		if settings.ReadOnly {
			begin = []string{"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", "START TRANSACTION READ ONLY"}
		}
		if err := errors.Join(s.limit(ctx, settings.Timeout), tx.exec(begin[0]), tx.exec(begin[1])); err != nil {
			return false, translate(err)
		}
		if result = work(tx.run); result != nil || settings.ReadOnly || ctx.Err() != nil {
			if result == nil && !settings.ReadOnly {
				result = engine.Interrupted(ctx)
			}
			return !tx.broken && tx.exec("ROLLBACK") == nil, result
		}
		committing, *final = true, true
		if result = tx.exec("COMMIT"); number(result) == deadlock { // as a cluster reports a conflict
			result = translateWrite(result)
		} else if result != nil {
			result = engine.OutcomeUnknown(result)
		}
		return result == nil, result
	})
	if committing {
		return result
	}
	return err
}

type transaction struct {
	ctx     context.Context
	conn    *sql.Conn
	session *session
	broken  bool
}

func (tx *transaction) exec(query string) error {
	_, err := tx.conn.ExecContext(tx.ctx, query)
	return err
}

func (tx *transaction) run(statements ...*engine.Statement) (outcomes []engine.Outcome, err error) {
	for _, st := range statements {
		var o engine.Outcome
		if st.SQL == dependentsSQL {
			err = tx.seesEveryTable(st.Params[0].Text)
		}
		switch {
		case err != nil:
		case st.Types == nil:
			o, err = tx.change(st)
		default:
			o.Rows, err = tx.rows(st)
		}
		if err != nil {
			return outcomes, translateWrite(err)
		}
		outcomes = append(outcomes, o)
	}
	return outcomes, nil
}

func (tx *transaction) rows(st *engine.Statement) (rows [][]any, err error) {
	idle, err := tx.session.read(tx.ctx, tx.conn, st, func(row []any) error {
		rows = append(rows, row)
		return nil
	})
	tx.broken = !idle
	return rows, err
}

func (tx *transaction) change(st *engine.Statement) (o engine.Outcome, err error) {
	args, _, err := arguments(st)
	if err != nil {
		return o, err
	}
	result, err := tx.conn.ExecContext(tx.ctx, st.SQL, args...)
	if err != nil {
		return o, translate(err)
	}
	// The driver has both numbers already, so neither call fails.
	affected, _ := result.RowsAffected()
	o.InsertID, _ = result.LastInsertId()
	o.Affected = int(affected)
	return o, nil
}

var describes = regexp.MustCompile(`\b(ALL PRIVILEGES|REFERENCES|INSERT|UPDATE|DELETE)\b`)

// seesEveryTable makes sure that no foreign key in a database is hidden from this user. InnoDB
// cascades into any table, while the server lists only those that the user has some right on.
func (tx *transaction) seesEveryTable(database string) error {
	grants, err := tx.rows(&engine.Statement{SQL: "SHOW GRANTS", Types: []core.Type{core.Text.Type()}, Timezone: "UTC"})
	if err != nil || slices.ContainsFunc(grants, func(row []any) bool {
		m := grant.FindStringSubmatch(core.CellText(row[0]))
		return m != nil && describes.MatchString(m[1]) && (m[2] == "*.*" || strings.ReplaceAll(m[2], `\`, "") == "`"+database+"`.*")
	}) {
		return err
	}
	return core.Errorf(core.Forbidden, "Weir's write credential cannot see every foreign key, so it cannot tell what this write would cascade to").
		Hintf("the operator can grant it REFERENCES on the whole database")
}

const deadlock = 1213

var writeStates = map[uint16]string{
	1062: "23505", 1586: "23505", 1048: "23502", 1364: "23502", 1451: "23503", 1452: "23503", 3819: "23514", 4025: "23514",
	1264: "22", 1265: "22", 1292: "22", 1366: "22", 1406: "22", 3140: "22", 1644: "P0", 1142: "42501", 1143: "42501", 1290: "25006", 1020: "40", deadlock: "40",
}

func translateWrite(err error) error {
	state, known := writeStates[number(err)]
	if !known {
		return err
	}
	if state == "40" {
		err = errors.Join(err, engine.ErrConflict)
	}
	return sqlstate.WriteError(state, sqlstate.Error(state, err))
}
