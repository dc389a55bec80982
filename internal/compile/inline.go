package compile

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/bind"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/syntax"
)

// Inline is a table of values that came with the request.
type Inline struct {
	Name    string
	Columns []core.Column
	Rows    [][]any // in core.Result's cell types
}

// widest is the type that holds every value of a result's type.
var widest = map[string]string{"integer": "bigint", "bytes": "bytea", "json": "jsonb"}

// withInline puts the inline tables before the query as CTEs. Those that it does not read are never printed.
func withInline(tree *syntax.Query, tables []Inline) (*syntax.Query, error) {
	if len(tables) == 0 {
		return tree, nil
	}
	out := *tree
	out.With = nil
	for _, t := range tables {
		if slices.ContainsFunc(tree.With, func(c *syntax.CTE) bool { return c.Name == t.Name }) {
			continue
		}
		cte, err := t.cte()
		if err != nil {
			return nil, err
		}
		out.With = append(out.With, cte)
	}
	out.With = append(out.With, tree.With...)
	return &out, nil
}

func (t Inline) cte() (*syntax.CTE, error) {
	cte := &syntax.CTE{Name: t.Name, Query: &syntax.Query{}}
	for _, c := range t.Columns {
		cte.Columns = append(cte.Columns, c.Name)
	}
	rows := t.Rows
	if len(rows) == 0 { // VALUES needs a row, and this one gives the columns their types
		rows, cte.Query.Limit = [][]any{make([]any, len(t.Columns))}, syntax.Literal(syntax.Number, "0")
	}
	for _, row := range rows {
		if len(row) != len(t.Columns) || len(row) == 0 {
			return nil, core.Errorf(core.InvalidRequest, "each row of %q needs one value for each of its columns", t.Name)
		}
		cells := make([]*syntax.Expr, len(row))
		for i, cell := range row {
			value, ok := constant(cell)
			if !ok {
				return nil, core.Errorf(core.InvalidRequest, "column %q of %q holds a value that cannot be sent to a database", t.Columns[i].Name, t.Name)
			}
			name, array := strings.CutSuffix(t.Columns[i].Type, "[]")
			cells[i] = syntax.NewCast(value, cmp.Or(widest[name], name))
			cells[i].Type.Array = array
		}
		cte.Query.Rows = append(cte.Query.Rows, cells)
	}
	return cte, nil
}

// constant writes a cell as untyped text, which its column's type then reads exactly.
func constant(cell any) (*syntax.Expr, bool) {
	switch v := cell.(type) {
	case []byte:
		cell = `\x` + hex.EncodeToString(v)
	case float64:
		cell = strconv.FormatFloat(v, 'g', -1, 64)
	}
	e, ok := bind.Constant(cell)
	if ok && (e.Kind == syntax.Number || e.Kind == syntax.Bool) {
		e.Kind = syntax.String
	}
	return e, ok
}
