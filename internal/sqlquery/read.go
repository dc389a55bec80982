// Package sqlquery reads PostgreSQL's SELECT into the syntax tree. It converts
// the parser's nodes that it knows and refuses all others, and every field that
// it does not read; a test pins those fields, so that a newer parser cannot add
// one unseen. Mistakes travel by panic to core.Catch at the entry points.
package sqlquery

import (
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/syntax"
)

// Read reads one query.
func Read(text string) (q *syntax.Query, err error) {
	defer core.Catch(&err)
	return readQuery(statement(text)), nil
}

// ReadExpr reads one expression of the operator's: a rule, a mask or a metric.
func ReadExpr(text string) (*syntax.Expr, error) {
	q, err := Read("SELECT WHERE " + text)
	if err != nil {
		return nil, err
	}
	if q.Where == nil || q.GroupBy != nil || q.Having != nil || q.Windows != nil || q.OrderBy != nil || q.Limit != nil || q.Offset != nil {
		return nil, core.Errorf(core.Syntax, "this is not one expression")
	}
	return q.Where, nil
}

func statement(text string) *pg.Node {
	if err := syntax.CheckText(text); err != nil {
		panic(err)
	}
	// Spaces keep the offsets of all that follows a byte-order mark.
	if rest, ok := strings.CutPrefix(text, "\ufeff"); ok {
		text = "   " + rest
	}
	checkDepth(text)
	tree, err := parse(text)
	if err != nil {
		panic(syntaxError(text, err))
	}
	switch len(tree.Stmts) {
	case 0:
		panic(core.Errorf(core.Syntax, "the query is empty").Hintf("send one SELECT"))
	case 1:
		return tree.Stmts[0].Stmt
	}
	panic(core.Errorf(core.NotReadOnly, "there is more than one statement").Hintf("send one SELECT at a time").At(at(tree.Stmts[1].StmtLocation)))
}

var otherDialects = regexp.MustCompile(`(?i)\b(select\s+top|qualify|group\s+by\s+all)\b`)

func syntaxError(text string, err error) *core.Error {
	cause, ok := errors.AsType[*parseError](err)
	if !ok {
		return syntax.TooDeep().Because(err)
	}
	offset := 0
	for range cause.Cursorpos - 1 {
		_, size := utf8.DecodeRuneInString(text[offset:])
		offset += size
	}
	e := core.Errorf(core.Syntax, "%.200s", cause.Message).At(core.Pos(offset + 1))
	switch {
	case strings.ContainsAny(text, "‘’“”\u00a0"):
		return e.Hintf("the text has curly quotes or no-break spaces; use plain ' and \" and plain spaces")
	case otherDialects.MatchString(text):
		return e.Hintf("PostgreSQL has no TOP, QUALIFY or GROUP BY ALL; use LIMIT, filter a window in an outer query, and list the keys")
	case strings.ContainsAny(text, "`"):
		return e.Hintf(`the language is PostgreSQL's, which quotes names with ", not backticks`)
	}
	return e.Hintf("the language is PostgreSQL's SELECT, whatever the database")
}

func at(location int32) core.Pos { return core.Pos(max(location+1, 0)) }

func unsupported(location int32, what string) *core.Error {
	return core.Errorf(core.Unsupported, "%s is not supported", what).At(at(location))
}

// describe names a node in words: "CREATE TABLE AS" for CreateTableAsStmt.
func describe(n *pg.Node) string {
	m := n.ProtoReflect()
	field := m.WhichOneof(m.Descriptor().Oneofs().Get(0))
	if field == nil {
		return "an empty expression"
	}
	return strings.ToUpper(strings.NewReplacer("_stmt", "", "_expr", "", "_", " ").Replace(string(field.Name())))
}

func names(nodes []*pg.Node) []string {
	return each(nodes, func(n *pg.Node) string { return n.GetString_().GetSval() })
}

func each[T any](nodes []*pg.Node, read func(*pg.Node) T) []T {
	if len(nodes) == 0 {
		return nil
	}
	out := make([]T, len(nodes))
	for i, n := range nodes {
		out[i] = read(n)
	}
	return out
}
