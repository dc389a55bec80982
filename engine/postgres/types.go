package postgres

import (
	"context"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
)

// firstUserOID is the lowest id of anything that PostgreSQL does not ship with.
const firstUserOID = 16384

// builtins are the types whose binary form we read, by OID.
var builtins = func() map[uint32]core.Type {
	types := map[uint32]core.Type{}
	for _, t := range []struct {
		kind          core.Kind
		scalar, array uint32
	}{
		{core.Bool, pgtype.BoolOID, pgtype.BoolArrayOID},
		{core.Int2, pgtype.Int2OID, pgtype.Int2ArrayOID},
		{core.Int4, pgtype.Int4OID, pgtype.Int4ArrayOID},
		{core.Int8, pgtype.Int8OID, pgtype.Int8ArrayOID},
		{core.Numeric, pgtype.NumericOID, pgtype.NumericArrayOID},
		{core.Float4, pgtype.Float4OID, pgtype.Float4ArrayOID},
		{core.Float8, pgtype.Float8OID, pgtype.Float8ArrayOID},
		{core.Text, pgtype.TextOID, pgtype.TextArrayOID},
		{core.Text, pgtype.NameOID, pgtype.NameArrayOID},
		{core.Varchar, pgtype.VarcharOID, pgtype.VarcharArrayOID},
		{core.Char, pgtype.BPCharOID, pgtype.BPCharArrayOID},
		{core.Date, pgtype.DateOID, pgtype.DateArrayOID},
		{core.Timestamp, pgtype.TimestampOID, pgtype.TimestampArrayOID},
		{core.Timestamptz, pgtype.TimestamptzOID, pgtype.TimestamptzArrayOID},
		{core.Time, pgtype.TimeOID, pgtype.TimeArrayOID},
		{core.Interval, pgtype.IntervalOID, pgtype.IntervalArrayOID},
		{core.UUID, pgtype.UUIDOID, pgtype.UUIDArrayOID},
		{core.Bytes, pgtype.ByteaOID, pgtype.ByteaArrayOID},
		{core.JSON, pgtype.JSONOID, pgtype.JSONArrayOID},
		{core.JSONB, pgtype.JSONBOID, pgtype.JSONBArrayOID},
	} {
		types[t.scalar], types[t.array] = t.kind.Type(), t.kind.Type().ArrayOf()
	}
	return types
}()

// An array that separates its elements with anything but a comma stays one text.
const typesSQL = `
SELECT t.oid::int8, n.nspname, t.typname, t.typbasetype::int8, t.typtypmod,
       CASE WHEN t.typinput = 'pg_catalog.array_in'::regproc AND t.typdelim = ',' THEN t.typelem::int8 ELSE 0 END,
       CASE WHEN t.typtype = 'e' THEN ARRAY(SELECT enumlabel FROM pg_catalog.pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder) END,
       t.typtype = 'b' AND t.typname = 'citext'
FROM pg_catalog.pg_type t JOIN pg_catalog.pg_namespace n ON n.oid = t.typnamespace`

// dbType is a row of pg_type.
type dbType struct {
	schema, name string
	base, elem   int64 // of a domain, and of an array
	modifier     int64 // that a domain gives its base
	labels       []string
	kind         core.Kind
	def          *core.TypeDef
}

type dbTypes map[int64]*dbType

func (ts dbTypes) add(row []any) {
	t := &dbType{schema: row[1].(string), name: row[2].(string), base: row[3].(int64), modifier: row[4].(int64), elem: row[5].(int64), kind: core.Other}
	if row[6] != nil {
		t.kind, t.labels = core.Enum, list[string](row[6])
	} else if row[7].(bool) {
		t.kind = core.Text
	}
	ts[row[0].(int64)] = t
}

// resolve finds the type behind domains, and the modifier that the nearest of them gives.
func (ts dbTypes) resolve(oid, modifier int64) (core.Type, int64) {
	if t, ok := builtins[uint32(oid)]; ok {
		return t, modifier
	}
	t := ts[oid]
	if t == nil { // made since the types were read
		return core.Type{Kind: core.Other, Def: &core.TypeDef{Name: "unknown", SQL: "pg_catalog.text"}}, modifier
	}
	if t.base != 0 {
		return ts.resolve(t.base, t.modifier)
	}
	if t.elem != 0 {
		if elem, modifier := ts.resolve(t.elem, modifier); !elem.Array {
			return elem.ArrayOf(), modifier
		}
	}
	if known, ok := core.Opaque[t.name]; ok && t.schema == "pg_catalog" {
		return known, modifier
	}
	if t.def == nil {
		t.def = &core.TypeDef{Name: t.name, SQL: pgx.Identifier{t.schema, t.name}.Sanitize(), Labels: t.labels}
	}
	return core.Type{Kind: t.kind, Def: t.def}, modifier
}

// apply gives a column all that follows from its type.
func (ts dbTypes) apply(c *catalog.Column, oid, modifier int64) {
	c.Type, modifier = ts.resolve(oid, modifier)
	if t := ts[oid]; t != nil && t.base != 0 {
		c.Domain = t.name
	}
	if c.Type.Kind == core.Numeric && modifier >= 4 {
		c.Precision, c.Scale = int(modifier-4)>>16, (int(modifier-4)&0x7ff^1024)-1024
	}
	c.Loose = c.Loose || c.Type.Kind == core.Char || c.Type.Kind == core.Text && c.Type.Def != nil
}

// describe asks the server for a statement's output types, as far as decoding needs them.
func describe(conn *pgconn.PgConn, st *engine.Statement) ([]core.Type, error) {
	ctx := context.Background() // guard watches the connection
	description, err := conn.Prepare(ctx, "", st.SQL, nil)
	if err != nil {
		return nil, err
	}
	types := make([]core.Type, len(description.Fields))
	for i, f := range description.Fields {
		var known bool
		if types[i], known = builtins[f.DataTypeOID]; known {
			continue
		}
		array := conn.ExecParams(ctx, `SELECT coalesce(nullif(e.typbasetype, 0), e.oid) FROM pg_catalog.pg_type t JOIN pg_catalog.pg_type e ON e.typarray = t.oid
			WHERE t.oid = $1::oid AND t.typdelim = ','`, [][]byte{strconv.AppendUint(nil, uint64(f.DataTypeOID), 10)}, nil, nil, []int16{pgtype.BinaryFormatCode}).Read()
		if array.Err != nil {
			return nil, array.Err
		}
		types[i] = core.Other.Type()
		for _, row := range array.Rows {
			if elem, known := builtins[be.Uint32(row[0])]; known && !elem.Array {
				types[i] = elem
			}
			types[i].Array = true
		}
	}
	return types, nil
}

func list[T any](cell any) []T {
	cells := cell.([]any)
	out := make([]T, len(cells))
	for i, c := range cells {
		out[i] = c.(T)
	}
	return out
}
