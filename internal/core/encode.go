package core

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// maxExact is the largest integer that a JavaScript client reads without rounding.
const maxExact = 1 << 53

// MarshalJSON writes the result in the form that docs/results.md gives.
func (r Result) MarshalJSON() ([]byte, error) { return r.AppendJSON(nil), nil }

// AppendJSON appends the whole result. To stream one, call AppendHead, then
// AppendRow with commas between, then AppendTail.
func (r Result) AppendJSON(dst []byte) []byte {
	dst = AppendHead(dst, r.Columns)
	for i, row := range r.Rows {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = AppendRow(dst, row)
	}
	return AppendTail(dst, r.Truncated, r.Warnings)
}

// AppendHead appends a result's JSON up to its first row.
func AppendHead(dst []byte, columns []Column) []byte {
	dst = append(dst, `{"columns":[`...)
	for i, c := range columns {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = AppendString(append(dst, `{"name":`...), c.Name)
		dst = AppendString(append(dst, `,"type":`...), c.Type)
		dst = append(dst, '}')
	}
	return append(dst, `],"rows":[`...)
}

// AppendTail appends a result's JSON after its last row.
func AppendTail(dst []byte, truncated bool, warnings []Warning) []byte {
	dst = strconv.AppendBool(append(dst, `],"truncated":`...), truncated)
	if len(warnings) > 0 {
		text, _ := json.Marshal(warnings) // strings and integers cannot fail
		dst = append(append(dst, `,"warnings":`...), text...)
	}
	return append(dst, '}')
}

// AppendRow appends cells as a JSON array.
func AppendRow(dst []byte, row []any) []byte {
	dst = append(dst, '[')
	for i, cell := range row {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = AppendCell(dst, cell)
	}
	return append(dst, ']')
}

// AppendCell appends one cell as JSON, on one line.
func AppendCell(dst []byte, cell any) []byte {
	switch v := cell.(type) {
	case nil:
		return append(dst, "null"...)
	case string:
		return AppendString(dst, v)
	case bool:
		return strconv.AppendBool(dst, v)
	case int64:
		if v > maxExact || v < -maxExact {
			return append(strconv.AppendInt(append(dst, '"'), v, 10), '"')
		}
		return strconv.AppendInt(dst, v, 10)
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return AppendString(dst, CellText(v))
		}
		return jsontext.AppendFloat(dst, v, 64)
	case json.RawMessage:
		compact, err := jsontext.AppendFormat(dst, v, jsontext.AllowDuplicateNames(true),
			jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))
		if err != nil { // too deep, or an engine that stores any text as JSON
			return AppendString(dst, string(v))
		}
		return compact
	case []byte:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v), '"')
	case []any:
		return AppendRow(dst, v)
	}
	return AppendString(dst, fmt.Sprint(cell))
}

// AppendString appends s as a JSON string. Bytes that are not UTF-8 become U+FFFD.
func AppendString(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s) // the error only reports that replacement
	return dst
}

// CellText is a cell as plain text: its JSON without quotes, and empty for NULL.
func CellText(cell any) string {
	switch v := cell.(type) {
	case nil:
		return ""
	case string:
		return v
	case int64:
		return strconv.FormatInt(v, 10)
	case []byte:
		return base64.StdEncoding.EncodeToString(v)
	case float64:
		switch {
		case math.IsNaN(v):
			return "NaN"
		case math.IsInf(v, 1):
			return "Infinity"
		case math.IsInf(v, -1):
			return "-Infinity"
		}
	}
	return string(AppendCell(nil, cell))
}

// WidenFloat is the cell for a 4-byte float: 0.1, and not 0.10000000149011612.
func WidenFloat(f float32) float64 {
	wide, _ := strconv.ParseFloat(strconv.FormatFloat(float64(f), 'g', -1, 32), 64)
	return wide
}
