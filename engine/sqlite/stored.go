package sqlite

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/weir/weir/internal/compute"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/rewrite"
	"github.com/weir/weir/internal/sqlstate"
)

// Inside a query, a boolean is 0 or 1 and an array is a JSON array of its elements. Any
// other type that SQLite lacks is its canonical text, and an instant is in UTC. Dates
// and times sort as that text does; decimals and intervals have a collation each.

// store turns one of package compute's values into SQLite's.
func store(t core.Type, v any) any {
	switch v := v.(type) {
	case nil, int64, float64, string, []byte:
		return v
	case bool:
		if v {
			return int64(1)
		}
		return int64(0)
	case []any:
		elements := make([]any, len(v))
		for i, element := range v {
			elements[i] = store(t.Elem(), element)
		}
		return storeArray(elements)
	}
	return compute.Write(t, v)
}

func storeArray(elements []any) string {
	text := []byte{'['}
	for _, element := range elements {
		switch v := element.(type) {
		case []byte:
			panic(rewrite.Lacks(0, "an array of bytea"))
		case float64:
			check(!math.IsInf(v, 0), "22003")
			text = strconv.AppendFloat(text, v, 'e', -1, 64)
		default:
			encoded, _ := json.Marshal(v)
			text = append(text, encoded...)
		}
		text = append(text, ',')
		check(len(text) <= maxValueSize, "54000")
	}
	return string(append(bytes.TrimSuffix(text, []byte(",")), ']'))
}

func check(condition bool, state string) {
	if !condition {
		panic(sqlstate.Error(state, nil))
	}
}

// load turns SQLite's value into package compute's.
func load(t core.Type, v any) any {
	switch v := v.(type) {
	case nil:
		return nil
	case int64:
		switch {
		case t.IsInteger():
			return v
		case t.Is(core.Bool):
			return v != 0
		}
		return load(t, strconv.FormatInt(v, 10))
	case float64:
		if t.IsFloat() {
			return v
		}
		// An integer that overflows becomes a float.
		check(!t.IsInteger() || math.Abs(v) < 1<<63, "22003")
		return load(t, strconv.FormatFloat(v, 'f', -1, 64))
	case []byte:
		return load(t, string(v))
	}
	switch text := v.(string); {
	case t.Array:
		return loadArray(t.Elem(), text)
	case t.Kind == core.Bytes:
		return []byte(text)
	case t.Kind == core.JSONB:
		return text // which is in its normal form already
	default:
		return compute.Read(t, text, time.UTC)
	}
}

func loadArray(element core.Type, text string) []any {
	var elements []any
	in := json.NewDecoder(strings.NewReader(text))
	in.UseNumber()
	check(in.Decode(&elements) == nil, "22P02")
	for i, v := range elements {
		if number, ok := v.(json.Number); ok {
			v = string(number)
		}
		elements[i] = load(element, v)
	}
	return elements
}

// decimalOrder compares the digits of two canonical decimals.
func decimalOrder(a, b string) int {
	a, negative := strings.CutPrefix(a, "-")
	b, otherNegative := strings.CutPrefix(b, "-")
	wholeA, fractionA, _ := strings.Cut(a, ".")
	wholeB, fractionB, _ := strings.Cut(b, ".")
	order := 1
	if negative == otherNegative {
		order = cmp.Or(cmp.Compare(len(wholeA), len(wholeB)), strings.Compare(wholeA, wholeB),
			strings.Compare(strings.TrimRight(fractionA, "0"), strings.TrimRight(fractionB, "0")))
	}
	if negative {
		return -order
	}
	return order
}

func intervalOrder(a, b string) (order int) {
	var err error // a text that is no interval came from a table, and fails where it is used
	defer core.Catch(&err)
	return compute.Compare(load(core.Interval.Type(), a), load(core.Interval.Type(), b))
}
