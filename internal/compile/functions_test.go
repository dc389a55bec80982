package compile_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weir/weir/internal/bind"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/funcs"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/testenv"
)

// Each row of the table must be a function that PostgreSQL has, with the result type that the row gives.
func TestTheFunctionTableIsTrueOfPostgres(t *testing.T) {
	conn, err := pgconn.Connect(t.Context(), testenv.Postgres(t))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(t.Context()) }()
	env := shop(t, 0).View.Env("postgres", nil)
	for _, f := range funcs.Builtin().All {
		// Those of enums need one, grouping needs keys, and any_value a newer server.
		if f.Engine != "" && f.Engine != "postgres" || strings.HasPrefix(f.Name, "enum_") || f.Name == "grouping" || f.Name == "any_value" {
			continue
		}
		query := &syntax.Query{Items: []syntax.Item{{Expr: callOf(f)}}}
		if len(f.Columns) > 1 {
			query = &syntax.Query{Items: []syntax.Item{{Expr: syntax.NewColumn("", "value")}}, From: []*syntax.Source{{Calls: []*syntax.Expr{callOf(f)}}}}
		}
		q, err := bind.Query(env, query)
		if err != nil {
			t.Errorf("%s: %v", f.Signature(), err)
			continue
		}
		sql, _, err := emit.Print(emit.Postgres, q)
		if err != nil {
			t.Fatal(err)
		}
		got, err := conn.Prepare(t.Context(), "", sql, nil)
		want, wantErr := conn.Prepare(t.Context(), "", "SELECT NULL::"+emit.Postgres.Type(q.Outputs[0].Type, nil), nil)
		if err := errors.Join(err, wantErr); err != nil || got.Fields[0].DataTypeOID != want.Fields[0].DataTypeOID {
			t.Errorf("%s does not give %s: %v", f.Signature(), q.Outputs[0].Type, err)
		}
	}
}

func callOf(f *funcs.Func) *syntax.Expr {
	call := syntax.NewCall(f.Name)
	for _, p := range f.Params {
		arg := syntax.Literal(syntax.String, "hour")
		if t := p.Type; p.Form != funcs.Unit {
			if p.Form != funcs.Fixed {
				t.Kind = core.Int4
			}
			arg = syntax.NewCast(syntax.New(syntax.Null), t.Elem().String())
			arg.Type.Array = t.Array
		}
		call.Args = append(call.Args, arg)
	}
	switch last := len(call.Args) - 1; f.Class {
	case funcs.Window:
		call.Options = &syntax.CallOptions{Over: &syntax.Window{}}
	case funcs.Ordered:
		call.Args, call.Options = call.Args[:last], &syntax.CallOptions{WithinGroup: true, OrderBy: []syntax.Order{{Expr: call.Args[last]}}}
	}
	return call
}
