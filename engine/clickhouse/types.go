package clickhouse

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/weir/weir/engine/internal/lower"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
)

// stored is how one of ClickHouse's types is seen: its kind, and the form that gives a value the kind's one type.
type stored struct {
	kind core.Kind
	read string
}

const (
	asText = "toString({0})"
	// Unlike toDateTime64 with a zone, CAST lets a filter use the table's index.
	asInstant = "CAST({0} AS DateTime64(6, 'UTC'))"
	asJSON    = "toJSONString({0})"
)

var storedTypes = map[string]stored{
	"Bool": {core.Bool, ""}, "Float32": {core.Float4, ""}, "Float64": {core.Float8, ""}, "BFloat16": {core.Float4, "toFloat32({0})"},
	"Int8": {core.Int4, "toInt32({0})"}, "Int16": {core.Int2, ""}, "Int32": {core.Int4, ""}, "Int64": {core.Int8, ""},
	"UInt8": {core.Int4, "toInt32({0})"}, "UInt16": {core.Int4, "toInt32({0})"}, "UInt32": {core.Int8, "toInt64({0})"}, "UInt64": {core.Int8, "toInt128({0})"},
	"Decimal": {core.Numeric, ""}, "Int128": {core.Numeric, "toDecimal256({0}, 0)"}, "UInt128": {core.Numeric, "toDecimal256({0}, 0)"},
	"String": {core.Text, ""}, "UUID": {core.UUID, ""}, "Enum8": {core.Enum, ""}, "Enum16": {core.Enum, ""},
	"Date": {core.Date, "toDate32({0})"}, "Date32": {core.Date, ""},
	"DateTime": {core.Timestamptz, asInstant}, "DateTime64": {core.Timestamptz, asInstant},
	"Time": {core.Time, "(toInt64({0}) * 1000000)"}, "Time64": {core.Time, "toInt64(toDecimal128({0}, 6) * 1000000)"},
	"Map": {core.JSONB, asJSON}, "Tuple": {core.JSONB, asJSON}, "Nested": {core.JSONB, asJSON}, "JSON": {core.JSONB, asJSON},
}

// unwrap takes off what does not change a type's values, and gives its name and what stands in its brackets.
func unwrap(native string) (name, args string, nullable bool) {
	for {
		name, args, _ = strings.Cut(native, "(")
		native = strings.TrimSuffix(args, ")")
		switch name {
		case "Nullable":
			nullable = true
		case "SimpleAggregateFunction":
			_, native, _ = strings.Cut(native, ", ")
		case "LowCardinality":
		default:
			return name, native, nullable
		}
	}
}

var enumLabel = regexp.MustCompile(`(?s)'((?:[^'\\]|\\.)*)' = -?\d+`)

// columnOf describes a column of a type. One that Weir does not know is its text.
func columnOf(native string) catalog.Column {
	name, args, nullable := unwrap(native)
	c := catalog.Column{Type: cmp.Or(storedTypes[name].kind, core.Text).Type()}
	switch name {
	case "Array":
		if c = columnOf(args); c.Type.Array || c.Type.Is(core.JSONB) {
			c = catalog.Column{Type: core.JSONB.Type()}
		} else {
			c.Type.Array = true
		}
	case "Decimal":
		_, _ = fmt.Sscanf(args, "%d, %d", &c.Precision, &c.Scale)
	case "Int128", "UInt128":
		c.Precision = 39
	case "Enum8", "Enum16":
		c.Type.Def = &core.TypeDef{Name: "enum", SQL: name + "(" + args + ")"}
		for _, label := range enumLabel.FindAllStringSubmatch(args, -1) {
			c.Type.Def.Labels = append(c.Type.Def.Labels, unescaper.Replace(label[1]))
		}
	case "Dynamic", "Variant", "Nothing":
		nullable = true
	}
	c.Native, c.NotNull = native, !nullable
	return c
}

// readForm converts a stored value, or is empty if it needs nothing.
func readForm(c *catalog.Column) string {
	name, args, _ := unwrap(c.Native)
	t, known := storedTypes[name]
	switch {
	case name == "Array" && !c.Type.Array:
		return asJSON
	case name == "Array":
		if each := readForm(&catalog.Column{Native: args}); each != "" {
			return "arrayMap(v -> " + strings.ReplaceAll(each, "{0}", "v") + ", {0})"
		}
	case name == "Dynamic" || name == "Variant":
		return "if(isNull({0}), NULL, toString({0}))"
	case !known:
		t.read = asText
	case name == "DateTime64" && args[0] > '6':
		t.read = "toTimeZone({0}, 'UTC')"
	}
	// A function of a LowCardinality column runs on its whole dictionary, and so on the values of forbidden rows.
	if inner, ok := strings.CutPrefix(c.Native, "LowCardinality("); ok {
		return strings.ReplaceAll(cmp.Or(t.read, "{0}"), "{0}", "CAST({0} AS "+inner)
	}
	return t.read
}

var typeNames = map[core.Kind]string{
	core.Bool: "Bool", core.Int2: "Int16", core.Int4: "Int32", core.Int8: "Int64", core.Float4: "Float32", core.Float8: "Float64",
	core.Text: "String", core.Varchar: "String", core.Char: "String", core.Bytes: "String", core.JSON: "String", core.JSONB: "String",
	core.Date: "Date32", core.Timestamp: "DateTime64(6, 'UTC')", core.Timestamptz: "DateTime64(6, 'UTC')",
	core.Time: "Int64", core.Interval: "Decimal(38, 0)", core.UUID: "UUID",
}

func typeName(t core.Type, modifiers []int) string {
	switch {
	case t.Array:
		return "Array(Nullable(" + typeName(t.Elem(), modifiers) + "))"
	case t.Kind == core.Enum:
		return t.Def.SQL
	case t.Kind != core.Numeric:
		return typeNames[t.Kind]
	case modifiers == nil:
		return "Decimal(38, 0)"
	}
	// Only the width in memory bounds a value, and the narrowest overflows too soon.
	for _, width := range []int{18, 38} {
		if modifiers[0] <= width {
			return emit.WithModifiers("Decimal", []int{width, modifiers[1]})
		}
	}
	return emit.WithModifiers("Decimal", []int{76, modifiers[1]})
}

func placeholder(sql []byte, n int, p emit.Param) []byte {
	var modifiers []int
	if p.Type.Is(core.Numeric) {
		precision, scale := lower.Digits(p.Text)
		modifiers = []int{precision, scale}
	}
	name := typeName(p.Type, modifiers)
	switch {
	case p.Type.Array:
		name = "Array(Nullable(String))"
	case p.Type.Is(core.Bytes):
		return fmt.Appendf(sql, "unhex({p%d:String})", n)
	}
	return append(append(append(strconv.AppendInt(append(sql, "{p"...), int64(n), 10), ':'), name...), '}')
}

var (
	escaper   = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\t", `\t`, "\n", `\n`, "\r", `\r`, "\x00", `\0`)
	unescaper = strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\t`, "\t", `\n`, "\n", `\r`, "\r", `\0`, "\x00", `\b`, "\b", `\f`, "\f")
)

func quoteText(text string) string { return "'" + escaper.Replace(text) + "'" }

// paramText is a value as the server reads it, which is with backslash escapes. An array comes from packed, as JSON.
func paramText(p emit.Param, timezone string) (string, error) {
	if !p.Type.Array {
		text, err := lower.ParamText(p, timezone)
		return escaper.Replace(text), err
	}
	var members []*string
	if err := json.Unmarshal([]byte(p.Text), &members); err != nil {
		return "", err
	}
	texts := make([]string, len(members))
	for i, member := range members {
		if texts[i] = "NULL"; member != nil {
			text, err := lower.ParamText(emit.Param{Type: p.Type.Elem(), Text: *member}, timezone)
			if err != nil {
				return "", err
			}
			texts[i] = quoteText(text)
		}
	}
	return "[" + strings.Join(texts, ",") + "]", nil
}
