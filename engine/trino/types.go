package trino

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/weir/weir/engine/internal/lower"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
)

// stored is how one of Trino's types is seen: its kind, and the form that gives a value the kind's one type.
type stored struct {
	kind core.Kind
	read string
}

const asJSON = "TRY_CAST({0} AS json)"

var storedTypes = map[string]stored{
	"boolean": {core.Bool, ""}, "tinyint": {core.Int2, "CAST({0} AS smallint)"}, "smallint": {core.Int2, ""}, "integer": {core.Int4, ""}, "bigint": {core.Int8, ""},
	"real": {core.Float4, ""}, "double": {core.Float8, ""}, "decimal": {core.Numeric, ""},
	"varchar": {core.Text, ""}, "char": {core.Text, "rtrim(CAST({0} AS varchar), ' ')"}, "varbinary": {core.Bytes, ""}, "uuid": {core.UUID, ""},
	"date": {core.Date, ""}, "timestamp": {core.Timestamp, ""}, "timestamp with time zone": {core.Timestamptz, ""},
	"time": {core.Time, "CAST(CAST(substr(CAST(CAST({0} AS time(6)) AS varchar), 10) AS bigint) + (hour({0}) * 3600 + minute({0}) * 60 + second({0})) * 1000000 AS bigint)"},
	"json": {core.JSONB, ""}, "map": {core.JSONB, asJSON}, "row": {core.JSONB, asJSON},
}

var typeShape = regexp.MustCompile(`^(\w+)(?:\((.*)\))?( with time zone)?$`)

func split(native string) (name, args string) {
	if m := typeShape.FindStringSubmatch(native); m != nil {
		return m[1] + m[3], m[2]
	}
	return native, ""
}

// columnOf describes a column of a type. One that Weir does not know is its text.
func columnOf(native string) catalog.Column {
	name, args := split(native)
	c := catalog.Column{Type: cmp.Or(storedTypes[name].kind, core.Text).Type()}
	switch name {
	case "array":
		if c = columnOf(args); c.Type.Array || c.Type.Is(core.JSONB) {
			c = catalog.Column{Type: core.JSONB.Type()}
		} else {
			c.Type.Array = true
		}
	case "decimal":
		_, _ = fmt.Sscanf(strings.ReplaceAll(args, " ", ""), "%d,%d", &c.Precision, &c.Scale)
	}
	c.Native = native
	return c
}

// readForm converts a stored value, or is empty if it needs nothing.
func readForm(c *catalog.Column) string {
	name, args := split(c.Native)
	t, known := storedTypes[name]
	switch {
	case name == "array" && !c.Type.Array:
		return asJSON
	case name == "array":
		if each := readForm(&catalog.Column{Native: args}); each != "" {
			return "transform({0}, v -> " + strings.ReplaceAll(each, "{0}", "v") + ")"
		}
	case !known:
		return "CAST({0} AS varchar)"
	}
	return t.read
}

var typeNames = map[core.Kind]string{
	core.Bool: "boolean", core.Int2: "smallint", core.Int4: "integer", core.Int8: "bigint", core.Float4: "real", core.Float8: "double",
	core.Text: "varchar", core.Varchar: "varchar", core.Char: "varchar", core.Bytes: "varbinary", core.JSON: "json", core.JSONB: "json",
	core.Date: "date", core.Timestamp: "timestamp(6)", core.Timestamptz: "timestamp(6) with time zone",
	core.Time: "bigint", core.Interval: "decimal(38, 0)", core.UUID: "uuid", core.Numeric: "decimal(38, 0)",
}

func typeName(t core.Type, modifiers []int) string {
	switch {
	case t.Array:
		return "array(" + typeName(t.Elem(), modifiers) + ")"
	case t.Kind == core.Numeric && modifiers != nil:
		return emit.WithModifiers("decimal", modifiers)
	}
	return typeNames[t.Kind]
}

// placeholder reads a value from its text, which Trino does once, while it plans.
func placeholder(sql []byte, _ int, p emit.Param) []byte {
	var modifiers []int
	switch p.Type.Kind {
	case core.Bytes:
		return append(sql, "from_hex(?)"...)
	case core.JSON, core.JSONB:
		return append(sql, "json_parse(?)"...)
	case core.Numeric:
		precision, scale := lower.Digits(p.Text)
		modifiers = []int{precision, scale}
	}
	return append(append(append(sql, "CAST(? AS "...), typeName(p.Type, modifiers)...), ')')
}

func paramText(p emit.Param, timezone string) (string, error) {
	text, err := lower.ParamText(p, timezone)
	if p.Type.Is(core.Timestamptz) {
		text += " UTC"
	}
	return text, err
}

// quoteValue is a string literal in which all but letters, digits and a few harmless marks stand as their numbers.
func quoteValue(text string) string {
	out := append(make([]byte, 0, len(text)+8), "U&'"...)
	for _, r := range text {
		if r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || strings.ContainsRune(" .:_%-", r) {
			out = append(out, byte(r))
		} else {
			out = append(append(out, `\+`...), strconv.FormatInt(1<<24|int64(r), 16)[1:]...)
		}
	}
	return string(append(out, '\''))
}

func quoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
