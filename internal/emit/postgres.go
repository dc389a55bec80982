package emit

import (
	"strconv"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/plan"
)

// Postgres prints the language as it is. It stands here, not with its engine,
// because it is also the dialect of a catalog that has no database.
var Postgres = &Dialect{
	Name:      "postgres",
	Native:    true,
	Quote:     `"`,
	MaxParams: 65535,
	Type:      postgresType,
	Placeholder: func(sql []byte, n int, p Param) []byte {
		sql = strconv.AppendInt(append(sql, '$'), int64(n), 10)
		return append(append(sql, "::"...), postgresType(p.Type, nil)...)
	},
	Forms: PostgresForms,
	Choosers: map[string]func(*plan.Expr) (string, *core.Error){
		"to_tsvector": withLanguage, "to_tsquery": withLanguage, "plainto_tsquery": withLanguage,
		"phraseto_tsquery": withLanguage, "websearch_to_tsquery": withLanguage,
	},
}

func withLanguage(e *plan.Expr) (string, *core.Error) {
	if len(e.Args) < 2 || e.Func.Allowed {
		return "", nil
	}
	return "pg_catalog." + e.Func.Name + "(CAST({0} AS regconfig), {1})", nil
}

// PostgresForms are the functions that PostgreSQL spells with keywords. They are
// what Standard means for those functions in any dialect.
var PostgresForms = map[string]string{
	"is null":                "({0} IS NULL)",
	"is not null":            "({0} IS NOT NULL)",
	"is true":                "({0} IS TRUE)",
	"is not true":            "({0} IS NOT TRUE)",
	"is false":               "({0} IS FALSE)",
	"is not false":           "({0} IS NOT FALSE)",
	"is distinct from":       "({0} IS DISTINCT FROM {1})",
	"like":                   "({0} LIKE {1})",
	"ilike":                  "({0} ILIKE {1})",
	"coalesce":               "COALESCE({*})",
	"nullif":                 "NULLIF({*})",
	"greatest":               "GREATEST({*})",
	"least":                  "LEAST({*})",
	"grouping":               "GROUPING({*})",
	"current_date":           "CURRENT_DATE",
	"localtime":              "LOCALTIME",
	"localtimestamp":         "LOCALTIMESTAMP",
	"subscript":              "({0})[{1}]",
	"cell":                   "({0})[{1}][{2}]",
	"slice":                  "({0})[{1}:{2}]",
	"collate c":              `({0} COLLATE "C")`,
	"same bytes":             `(CAST({0} AS text) COLLATE "C" = CAST({1} AS text))`,
	"@?":                     "({0} @? CAST({1} AS jsonpath))",
	"jsonb_path_exists":      "pg_catalog.jsonb_path_exists({0}, CAST({1} AS jsonpath))",
	"jsonb_path_query":       "pg_catalog.jsonb_path_query({0}, CAST({1} AS jsonpath))",
	"jsonb_path_query_first": "pg_catalog.jsonb_path_query_first({0}, CAST({1} AS jsonpath))",
	"jsonb_path_query_array": "pg_catalog.jsonb_path_query_array({0}, CAST({1} AS jsonpath))",
	"one value":              "(pg_catalog.array_agg({0}))[1]",
}

func postgresType(t core.Type, modifiers []int) string {
	name := t.Kind.String()
	switch {
	case t.Def != nil:
		name = t.Def.SQL
	case t.Kind == core.Char:
		name = "bpchar" // char alone is one character long
	}
	if name = WithModifiers(name, modifiers); t.Array {
		return name + "[]"
	}
	return name
}
