package eval

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/core"
)

// Comparer says whether rows are the same. Floats may differ as the order of a sum makes them.
type Comparer struct {
	Columns []core.Column
	// AcrossEngines lets decimals differ in trailing zeros, quotients in their last digits, and JSON in its order of keys.
	AcrossEngines bool
}

// Row reports whether two rows are the same.
func (c Comparer) Row(a, b []any) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range a {
		if !c.cell(a[i], b[i], i < len(c.Columns) && strings.HasPrefix(c.Columns[i].Type, "decimal")) {
			return false
		}
	}
	return true
}

func (c Comparer) cell(a, b any, decimal bool) bool {
	switch a := a.(type) {
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, func(a, b any) bool { return c.cell(a, b, decimal) })
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, func(a, b any) bool { return c.cell(a, b, false) })
	case json.RawMessage:
		b, ok := b.(json.RawMessage)
		return ok && (core.CellText(a) == core.CellText(b) || c.AcrossEngines && c.cell(parseJSON(a), parseJSON(b), false))
	case json.Number:
		b, ok := b.(json.Number)
		return ok && sameDecimal(string(a), string(b))
	case []byte:
		b, ok := b.([]byte)
		return ok && bytes.Equal(a, b)
	case float64:
		b, ok := b.(float64)
		return ok && (a == b || math.IsNaN(a) && math.IsNaN(b) || near(a, b))
	case string:
		b, ok := b.(string)
		return ok && (a == b || decimal && c.AcrossEngines && sameDecimal(a, b))
	}
	return a == b
}

func parseJSON(text json.RawMessage) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		return string(text)
	}
	return value
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-10*min(math.Abs(a), math.Abs(b))+1e-14 }

func trimZeros(decimal string) string {
	if !strings.Contains(decimal, ".") {
		return decimal
	}
	return strings.TrimSuffix(strings.TrimRight(decimal, "0"), ".")
}

// sameDecimal takes a number with more than six places for a quotient. Any other must match to the last digit.
func sameDecimal(a, b string) bool {
	long := func(s string) bool {
		_, fraction, _ := strings.Cut(s, ".")
		return len(fraction) > 6
	}
	if a, b = trimZeros(a), trimZeros(b); a == b {
		return true
	}
	x, err1 := strconv.ParseFloat(a, 64)
	y, err2 := strconv.ParseFloat(b, 64)
	return (long(a) || long(b)) && err1 == nil && err2 == nil && near(x, y)
}

// Without lists the rows that are left once each row of others has taken one that is the same.
func (c Comparer) Without(rows, others [][]any) (left [][]any) {
	// Rows are compared only with those that have the same exact cells.
	buckets := map[string][][]any{}
	for _, row := range others {
		key := c.exactCells(row)
		buckets[key] = append(buckets[key], row)
	}
	for _, row := range rows {
		key := c.exactCells(row)
		bucket := buckets[key]
		if i := slices.IndexFunc(bucket, func(other []any) bool { return c.Row(row, other) }); i >= 0 {
			bucket[i] = bucket[0]
			buckets[key] = bucket[1:]
		} else {
			left = append(left, row)
		}
	}
	return left
}

func (c Comparer) exactCells(row []any) string {
	var key []byte
	for i, cell := range row {
		switch cell.(type) {
		case int64, bool, nil:
			key = core.AppendCell(key, cell)
		case string:
			if !c.AcrossEngines || i >= len(c.Columns) || c.Columns[i].Type != "decimal" {
				key = core.AppendCell(key, cell)
			}
		}
	}
	return string(key)
}

// Difference says how two results differ apart from their order, or is empty.
func (c Comparer) Difference(got, want [][]any) string {
	extra, missing := c.Without(got, want), c.Without(want, got)
	if extra == nil && missing == nil {
		return ""
	}
	text := fmt.Sprintf("%d rows for the reference's %d", len(got), len(want))
	if extra != nil {
		text += fmt.Sprintf("; %d not in the reference, such as %.300s", len(extra), core.AppendRow(nil, extra[0]))
	}
	if missing != nil {
		text += fmt.Sprintf("; %d missing, such as %.300s", len(missing), core.AppendRow(nil, missing[0]))
	}
	return text
}
