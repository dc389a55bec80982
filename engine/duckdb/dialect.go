package duckdb

import (
	"strconv"
	"strings"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
)

var dialect = &emit.Dialect{Name: "duckdb", Quote: `"`, MaxParams: 65535, Type: typeName, Placeholder: placeholder, Forms: common()}

func common() map[string]string {
	forms := map[string]string{
		"/(N, N)": "({0} // {1})", "/(numeric, numeric)": "", "like": `({0} LIKE {1} ESCAPE '\')`, "ilike": `({0} ILIKE {1} ESCAPE '\')`,
		"avg(I)":       "decimal_division(CAST(sum({distinct}{0}){filter}{over} AS DECIMAL(22, 0)), count({distinct}{0}){filter}{over}, 16)",
		"avg(numeric)": "decimal_division(CAST(sum({distinct}{0}){filter}{over} AS DECIMAL(38, 16)), count({distinct}{0}){filter}{over}, 16)",
		"one value":    "first({0})", "same bytes": "(encode({0}) = encode({1}))", "count()": "count(*)",
	}
	for name := range strings.SplitSeq("=,<>,<,<=,>,>=,+,-,*,||,is null,is not null,is true,is not true,is false,is not false,is distinct from,"+
		"coalesce,nullif,count,sum,min,max,round,lower,upper,right,left,split_part,now,current_date,date_trunc,row_number,rank,dense_rank,lag,lead", ",") {
		forms[name] = emit.Standard
	}
	return forms
}

var typeNames = map[core.Kind]string{
	core.Untyped: "VARCHAR", core.Bool: "BOOLEAN", core.Int2: "SMALLINT", core.Int4: "INTEGER", core.Int8: "BIGINT", core.Float4: "FLOAT", core.Float8: "DOUBLE",
	core.Text: "VARCHAR", core.Varchar: "VARCHAR", core.Char: "VARCHAR", core.JSON: "VARCHAR", core.JSONB: "VARCHAR", core.Bytes: "BLOB", core.UUID: "UUID",
	core.Date: "DATE", core.Time: "TIME", core.Timestamp: "TIMESTAMP", core.Timestamptz: "TIMESTAMPTZ", core.Interval: "INTERVAL",
}

func typeName(t core.Type, modifiers []int) string {
	name := typeNames[t.Kind]
	switch {
	case t.Def != nil:
		name = t.Def.SQL
	case t.Kind == core.Numeric && modifiers == nil:
		name = "DECIMAL(38, 16)"
	case t.Kind == core.Numeric:
		name = emit.WithModifiers("DECIMAL", modifiers)
	}
	if t.Array {
		return name + "[]"
	}
	return name
}

// placeholder reads a parameter, which is bound as text. A decimal gets the scale that it was written with.
func placeholder(sql []byte, n int, p emit.Param) []byte {
	var modifiers []int
	if p.Type.Kind == core.Numeric {
		whole, fraction, _ := strings.Cut(p.Text, ".")
		modifiers = []int{len(whole) + len(fraction), len(fraction)}
	}
	return append(sql, "CAST($"+strconv.Itoa(n)+" AS "+typeName(p.Type, modifiers)+")"...)
}
