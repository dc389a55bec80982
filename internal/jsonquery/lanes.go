package jsonquery

import (
	"math/bits"
	"slices"
	"strconv"

	"github.com/weir/weir/internal/syntax"
)

// layLanes keeps to-many paths that only aggregates use from multiplying each
// other. Each first row is repeated once for each such path, its lane, and a path
// joins only in its own lane: so the joined rows add up where they would have
// multiplied. It returns the number of lanes.
func (r *reader) layLanes() int {
	if r.root.children == nil {
		return 1
	}
	tables, count := r.root.all(), 0
	for _, t := range slices.Backward(tables) {
		if t.lanes == 0 && t.ownsLanes() {
			t.lanes = 1 << count
			count++
		}
		if t.parent != nil {
			t.parent.lanes |= t.lanes
		}
	}
	r.root.lanes |= 1
	for _, t := range tables[1:] {
		if !t.ownsLanes() {
			t.lanes = t.parent.lanes
		}
	}
	return count
}

func (t *table) ownsLanes() bool { return t.via.Many && !t.kept }

const laneAlias = " lane"

func laneSource(count int) *syntax.Source {
	values := &syntax.Query{}
	for lane := range count {
		values.Rows = append(values.Rows, []*syntax.Expr{syntax.Literal(syntax.Number, strconv.Itoa(lane))})
	}
	return &syntax.Source{Query: values, Alias: laneAlias, Columns: []string{"number"}}
}

// inLanes is a join key in t's lanes and NULL in the others, where a further condition would still probe every match.
func (t *table) inLanes(key *syntax.Expr) *syntax.Expr {
	if t.lanes == t.parent.lanes {
		return key
	}
	own := syntax.New(syntax.In, syntax.NewColumn(laneAlias, "number"))
	for lanes := t.lanes; lanes != 0; lanes &= lanes - 1 {
		own.Args = append(own.Args, syntax.Literal(syntax.Number, strconv.Itoa(bits.TrailingZeros64(lanes))))
	}
	return syntax.New(syntax.Case, own, key, syntax.New(syntax.Null))
}
