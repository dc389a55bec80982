package compute

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/iso"
	"github.com/weir/weir/internal/literal"
)

// Read takes a value from package literal's canonical text. A timestamptz with no offset is in zone.
func Read(t core.Type, text string, zone *time.Location) any {
	var v any = text
	var err error
	switch t.Kind {
	case core.Bool:
		v, err = strconv.ParseBool(text)
	case core.Int2, core.Int4, core.Int8:
		v, err = strconv.ParseInt(text, 10, 64)
	case core.Numeric:
		need(!strings.ContainsAny(text, "eE"), badText)
		v, err = decimal.NewFromString(text)
	case core.Float4, core.Float8:
		v, err = strconv.ParseFloat(text, 32<<(t.Kind-core.Float4))
	case core.Date:
		v, err = time.Parse(time.DateOnly, text)
	case core.Timestamp, core.Timestamptz:
		var moment time.Time
		if moment, err = time.Parse(time.DateTime, text); err != nil {
			moment, err = time.Parse(time.DateTime+"Z07:00", text)
		} else if t.Kind == core.Timestamptz {
			moment = instant(moment, zone)
		}
		v = moment.UTC()
	case core.Time:
		var moment time.Time
		moment, err = time.Parse(time.TimeOnly, text)
		v = clock(moment)
	case core.Interval:
		var i literal.Interval
		_, err = fmt.Sscanf(text, "%d months %d days %d microseconds", &i.Months, &i.Days, &i.Micros)
		v = i
	case core.Bytes:
		v, err = hex.DecodeString(strings.TrimPrefix(text, `\x`))
	case core.JSONB:
		v = normalJSON(text)
	}
	need(err == nil, badText)
	return v
}

// Write is the canonical text of a decimal, a date, a time or an interval. An instant is in UTC, with no offset.
// Dates and times sort as their texts do.
func Write(t core.Type, v any) string {
	switch v := v.(type) {
	case decimal.Decimal:
		return v.StringFixed(scale(v))
	case time.Time:
		need(v.Year() >= 1 && v.Year() <= 9999, momentRange)
		if t.Kind == core.Date {
			return v.Format(time.DateOnly)
		}
		return v.Format(literal.TimestampLayout)
	case time.Duration:
		return iso.Time(v)
	}
	return fmt.Sprint(v)
}

// Cell is a value as core.Result holds it.
func Cell(t core.Type, v any, zone *time.Location) any {
	switch v := v.(type) {
	case []any:
		cells := make([]any, len(v))
		for i, element := range v {
			cells[i] = Cell(t.Elem(), element, zone)
		}
		return cells
	case decimal.Decimal, time.Duration:
		return Write(t, v)
	case float64:
		if t.Kind == core.Float4 { // by its shortest digits, as PostgreSQL sends it
			v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', -1, 32), 64)
		}
		return v
	case time.Time:
		switch t.Kind {
		case core.Date:
			return iso.Date(v)
		case core.Timestamp:
			return iso.Timestamp(v)
		}
		return iso.Timestamptz(v, zone)
	case literal.Interval:
		return iso.Interval(int32(v.Months), int32(v.Days), v.Micros)
	case string:
		if t.Kind == core.JSON || t.Kind == core.JSONB {
			need(json.Valid([]byte(v)), badText)
			return json.RawMessage(v)
		}
	}
	return v
}

// Compare orders two values of one type, neither NULL. Text is in the order of its bytes.
func Compare(a, b any) int {
	switch a := a.(type) {
	case bool:
		return cmp.Compare(bit(a), bit(b.(bool)))
	case int64:
		return cmp.Compare(a, b.(int64))
	case float64:
		return cmp.Compare(a, b.(float64))
	case decimal.Decimal:
		return a.Cmp(b.(decimal.Decimal))
	case []byte:
		return bytes.Compare(a, b.([]byte))
	case time.Time:
		return a.Compare(b.(time.Time))
	case time.Duration:
		return cmp.Compare(a, b.(time.Duration))
	case literal.Interval:
		days := func(i literal.Interval) int64 { return i.Months*30 + i.Days + floorDiv(i.Micros, microsInDay) }
		b := b.(literal.Interval)
		return cmp.Or(cmp.Compare(days(a), days(b)), cmp.Compare(floorMod(a.Micros, microsInDay), floorMod(b.Micros, microsInDay)))
	case []any:
		if slices.EqualFunc(a, b.([]any), same) {
			return 0
		}
		panic(lacks("the order of arrays"))
	}
	return strings.Compare(a.(string), b.(string))
}

// same is IS NOT DISTINCT FROM.
func same(a, b any) bool { return a == nil && b == nil || a != nil && b != nil && Compare(a, b) == 0 }

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// Parse reads text as PostgreSQL's cast from text does.
func (e *Env) Parse(t core.Type, text string) any {
	if members, ok := literal.Elements(text); ok && t.Array {
		return mapped(members, func(member string) any { return e.Parse(t.Elem(), member) })
	}
	canonical, err := literal.Canonical(t, text)
	if errors.Is(err, literal.ErrUnusual) {
		panic(lacks("this spelling of a " + t.Public()).Hintf("dates read as '2025-01-31'; give to_date the pattern of any other"))
	}
	if t.IsMoment() {
		need(err == nil, badMoment)
	}
	need(err == nil, badText)
	return Read(t, canonical, e.Zone)
}

func mapped[T any](items []T, f func(T) any) []any {
	out := make([]any, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

// Text writes a value as PostgreSQL's cast to text does.
func (e *Env) Text(t core.Type, v any) string {
	switch v := v.(type) {
	case string:
		return v
	case float64:
		return floatText(v, t.Kind)
	case []byte:
		return `\x` + hex.EncodeToString(v)
	case literal.Interval:
		return intervalText(v)
	case time.Time:
		if t.Kind == core.Timestamptz {
			return strings.TrimSuffix(strings.NewReplacer("T", " ", "Z", "+00:00").Replace(iso.Timestamptz(v, e.Zone)), ":00")
		}
	case []any:
		texts := make([]string, len(v))
		for i, element := range v {
			if texts[i] = "NULL"; element != nil {
				texts[i] = quoteElement(e.output(t.Elem(), element))
			}
		}
		return "{" + strings.Join(texts, ",") + "}"
	}
	return Write(t, v)
}

// output is Text, but for a boolean, which is one letter everywhere but in a cast.
func (e *Env) output(t core.Type, v any) string {
	if t.Is(core.Bool) {
		return e.Text(t, v)[:1]
	}
	return e.Text(t, v)
}

var elementEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func quoteElement(text string) string {
	if text == "" || strings.EqualFold(text, "null") || strings.ContainsAny(text, "{},\"\\ \t\n\r\v\f") {
		return `"` + elementEscapes.Replace(text) + `"`
	}
	return text
}

func floatText(f float64, kind core.Kind) string {
	bits, plainBelow := 64, 1e15
	if kind == core.Float4 {
		bits, plainBelow = 32, 1e6
	}
	switch size := math.Abs(f); {
	case math.IsInf(f, 0):
		return strings.TrimPrefix(strconv.FormatFloat(f, 'g', -1, 64), "+") + "inity"
	case size != 0 && (size < 1e-4 || size >= plainBelow):
		return strconv.FormatFloat(f, 'e', -1, bits)
	}
	return strconv.FormatFloat(f, 'f', -1, bits)
}

func intervalText(i literal.Interval) string {
	var parts []string
	sign := "" // what follows a negative part shows its plus
	for k, n := range []int64{i.Months / 12, i.Months % 12, i.Days} {
		if n == 0 {
			continue
		}
		if n < 0 {
			sign = ""
		}
		part := fmt.Sprintf("%s%d %s", sign, n, []string{"year", "mon", "day"}[k])
		if n != 1 {
			part += "s"
		}
		if parts, sign = append(parts, part), ""; n < 0 {
			sign = "+"
		}
	}
	if i.Micros < 0 {
		sign, i.Micros = "-", -i.Micros
	}
	if i.Micros != 0 || parts == nil {
		rest := iso.Time(time.Duration(i.Micros%3600e6) * time.Microsecond)[2:]
		parts = append(parts, fmt.Sprintf("%s%02d%s", sign, i.Micros/3600e6, rest))
	}
	return strings.Join(parts, " ")
}
