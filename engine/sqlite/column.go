package sqlite

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/compute"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/literal"
)

// SQLite lets any column hold any value. A column gets the first type, among those
// that its declaration suggests, that holds all its values.

var plain = []core.Kind{core.Int4, core.Int8, core.Float8, core.Text, core.Bytes}

// suggestions are tried in order, each as a part of the declared type.
var suggestions = []struct {
	declared *regexp.Regexp
	kinds    []core.Kind
}{
	{regexp.MustCompile(`^BOOL`), append([]core.Kind{core.Bool}, plain...)},
	{regexp.MustCompile(`^TIMESTAMPTZ|^TIMESTAMP.* WITH TIME`), append([]core.Kind{core.Timestamptz}, plain...)},
	{regexp.MustCompile(`TIMESTAMP|DATETIME`), append([]core.Kind{core.Timestamp, core.Timestamptz}, plain...)},
	{regexp.MustCompile(`^DATE`), append([]core.Kind{core.Date, core.Timestamp, core.Timestamptz}, plain...)},
	{regexp.MustCompile(`^TIME`), append([]core.Kind{core.Time}, plain...)},
	{regexp.MustCompile(`^INTERVAL`), append([]core.Kind{core.Interval}, plain...)},
	{regexp.MustCompile(`^DEC|^NUMERIC|^NUMBER|MONEY`), []core.Kind{core.Numeric, core.Text, core.Bytes}},
	{regexp.MustCompile(`^JSON`), []core.Kind{core.JSONB, core.Text, core.Bytes}},
	{regexp.MustCompile(`^UUID`), []core.Kind{core.UUID, core.Text, core.Bytes}},
	{regexp.MustCompile(`BIG ?INT|INT8|INT64`), plain[1:]},
	{regexp.MustCompile(`SMALL ?INT|INT2`), append([]core.Kind{core.Int2}, plain...)},
	{regexp.MustCompile(`INT`), plain},
	{regexp.MustCompile(`^FLOAT4`), append([]core.Kind{core.Float4}, plain[2:]...)},
	{regexp.MustCompile(`REAL|FLOA|DOUB`), plain[2:]},
	{regexp.MustCompile(`CHAR|CLOB|TEXT`), plain[3:]},
	{regexp.MustCompile(`BLOB|BINARY|BYTEA`), plain[4:]},
}

// candidates are the types that a column may have. The last holds any value.
func candidates(declared string) (kinds []core.Kind, suggested bool) {
	for _, s := range suggestions {
		if s.declared.MatchString(strings.ToUpper(declared)) {
			return s.kinds, true
		}
	}
	return plain, false
}

// affinity is how SQLite converts what is stored in a column, and what is compared with it.
func affinity(declared string) string {
	declared = strings.ToUpper(declared)
	for _, rule := range [][2]string{{"INT", "INTEGER"}, {"CHAR", "TEXT"}, {"CLOB", "TEXT"}, {"TEXT", "TEXT"}, {"BLOB", ""}, {"REAL", "REAL"}, {"FLOA", "REAL"}, {"DOUB", "REAL"}} {
		if strings.Contains(declared, rule[0]) {
			return rule[1]
		}
	}
	if declared == "" || declared == "ANY" {
		return ""
	}
	return "NUMERIC"
}

// readForm is how a stored column becomes a value of its type, or "" if it is one.
func readForm(c *catalog.Column) string {
	switch held := affinity(c.Native); {
	case c.Computed:
	case c.Type.IsInteger() && held != "TEXT" && held != "REAL", c.Type.Is(core.Float8) && held == "REAL", c.Type.IsText() && held == "TEXT", c.Type.Is(core.Bytes):
		return ""
	}
	return "pg('" + compute.Signature("read", nil, c.Type, []int{c.Scale}) + "', {0})"
}

// read converts a stored value to a type, if that loses nothing. The one modifier is a decimal's declared scale.
func read(kind core.Kind, modifiers []int, v any) (out any, ok bool) {
	var text string
	switch v := v.(type) {
	case nil:
		return nil, true
	case int64:
		switch kind {
		case core.Int2, core.Int4, core.Int8:
			return v, true
		case core.Float8:
			return float64(v), int64(float64(v)) == v
		}
		text = strconv.FormatInt(v, 10)
	case float64:
		switch kind {
		case core.Float8:
			return v, true
		case core.Float4:
			return float64(float32(v)), true
		case core.Numeric:
			return withScale(shortDecimal(v, modifiers[0]), modifiers[0]), !math.IsInf(v, 0)
		}
		text = strconv.FormatFloat(v, 'f', -1, 64)
	case []byte:
		if kind == core.Bytes || !utf8.Valid(v) {
			return v, kind == core.Bytes
		}
		text = string(v)
	case string:
		if kind >= core.Int2 && kind <= core.Float8 && kind != core.Numeric {
			return nil, false // such as '007', which must stay as it is
		}
		text = v
	}
	return readText(kind, modifiers, text)
}

func readText(kind core.Kind, modifiers []int, text string) (out any, ok bool) {
	switch kind {
	case core.Text:
		return text, true
	case core.Bytes:
		return []byte(text), true
	case core.Int2, core.Int4, core.Int8:
		return nil, false
	case core.Date, core.Timestamp, core.Timestamptz:
		return readMoment(kind, text)
	case core.Numeric:
		if plainDecimal(text) {
			return withScale(text, modifiers[0]), true
		}
	}
	defer core.Catch(new(error))
	canonical, err := literal.Canonical(kind.Type(), text)
	if err != nil {
		return nil, false
	}
	if kind == core.Numeric {
		return withScale(canonical, modifiers[0]), true
	}
	return store(kind.Type(), compute.Read(kind.Type(), canonical, time.UTC)), true
}

func plainDecimal(text string) bool {
	digits := strings.TrimPrefix(text, "-")
	return digits != "" && digits[0] != '0' && strings.Trim(digits, "0123456789") == ""
}

// shortDecimal takes 0.30000000000000004 in a column of two places for the 0.30 that it was meant to be.
func shortDecimal(f float64, scale int) string {
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if len(text) > 16 && scale > 0 {
		fixed := strconv.FormatFloat(f, 'f', scale, 64)
		if near, _ := strconv.ParseFloat(fixed, 64); math.Abs(near-f) <= 1e-15*math.Abs(f) && len(fixed) < len(text) {
			return fixed
		}
	}
	if f == 0 {
		return "0"
	}
	return text
}

func withScale(text string, scale int) string {
	_, fraction, pointed := strings.Cut(text, ".")
	if len(fraction) >= scale {
		return text
	}
	if !pointed {
		text += "."
	}
	return text + strings.Repeat("0", scale-len(fraction))
}

var (
	localLayouts = []string{time.DateTime, "2006-01-02 15:04"}
	zonedLayouts = []string{"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07", "2006-01-02 15:04:05 Z07:00", "2006-01-02 15:04:05Z0700", "2006-01-02 15:04Z07:00"}
)

// readMoment takes the ISO 8601 forms that SQLite's own functions do. Without an offset, an instant is in UTC.
func readMoment(kind core.Kind, text string) (any, bool) {
	layouts := localLayouts
	switch {
	case len(text) == len(time.DateOnly):
		layouts = []string{time.DateOnly}
	case len(text) > len(time.DateOnly) && text[10] == 'T':
		text = text[:10] + " " + text[11:]
	}
	if kind == core.Timestamptz {
		layouts = append(layouts[:len(layouts):len(layouts)], zonedLayouts...)
	}
	for _, layout := range layouts {
		t, err := time.Parse(layout, text)
		if t = t.UTC().Round(time.Microsecond); err != nil || t.Year() < 1 || t.Year() > 9999 {
			continue
		}
		if kind == core.Date {
			return text[:len(time.DateOnly)], t.UnixMicro()%86400e6 == 0
		}
		if len(text) == len(time.DateTime) && layout == time.DateTime {
			return text, true
		}
		return compute.Write(kind.Type(), t), true
	}
	return nil, false
}
