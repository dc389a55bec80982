package core

// Kind is a PostgreSQL base type. Every engine's columns are described in these.
type Kind uint8

// The kinds. Numbers, and dates with times, stand in the order in which they widen.
const (
	Untyped Kind = iota // a string literal or NULL whose use has not yet given it a type
	Bool
	Int2
	Int4
	Int8
	Numeric
	Float4
	Float8
	Text
	Varchar
	Char
	Date
	Timestamp
	Timestamptz
	Time
	Interval
	UUID
	Bytes
	JSON
	JSONB
	Enum
	Other // a type that Weir does not know; its values come back as text
)

var kindNames = [...]struct{ sql, public string }{
	Untyped:     {"unknown", "text"},
	Bool:        {"boolean", "boolean"},
	Int2:        {"smallint", "integer"},
	Int4:        {"integer", "integer"},
	Int8:        {"bigint", "integer"},
	Numeric:     {"numeric", "decimal"},
	Float4:      {"real", "float"},
	Float8:      {"double precision", "float"},
	Text:        {"text", "text"},
	Varchar:     {"varchar", "text"},
	Char:        {"char", "text"},
	Date:        {"date", "date"},
	Timestamp:   {"timestamp", "timestamp"},
	Timestamptz: {"timestamptz", "timestamptz"},
	Time:        {"time", "time"},
	Interval:    {"interval", "interval"},
	UUID:        {"uuid", "uuid"},
	Bytes:       {"bytea", "bytes"},
	JSON:        {"json", "json"},
	JSONB:       {"jsonb", "json"},
	Enum:        {"enum", "text"},
	Other:       {"other", "text"},
}

var kindsByName = func() map[string]Kind {
	kinds := map[string]Kind{
		"bool": Bool, "int2": Int2, "int": Int4, "int4": Int4, "int8": Int8, "decimal": Numeric,
		"float4": Float4, "float8": Float8, "float": Float8, "bpchar": Char,
	}
	for k := Bool; k < Enum; k++ {
		kinds[k.String()] = k
	}
	return kinds
}()

// KindNamed finds a kind by a name that PostgreSQL has for it.
func KindNamed(name string) (Kind, bool) {
	k, ok := kindsByName[name]
	return k, ok
}

// String is the kind's name in PostgreSQL.
func (k Kind) String() string { return kindNames[k].sql }

// Type is the scalar type of this kind.
func (k Kind) Type() Type { return Type{Kind: k} }

// Type is the type of a column or an expression. It carries no length or scale.
// Types compare with ==, so a catalog has one TypeDef for each named type.
type Type struct {
	Kind  Kind
	Array bool
	// Def is set for Enum and Other, and for a type that acts as its Kind but has
	// operators of its own, such as citext. A domain is its base type.
	Def *TypeDef
}

// TypeDef is a type that the database names.
type TypeDef struct {
	Name   string   // as callers write it
	SQL    string   // as the engine needs it in a cast, quoted and qualified
	Labels []string // of an enum, in order
}

// Opaque are the types of PostgreSQL's that the function table names, though Weir leaves their values to the database.
var Opaque = func() map[string]Type {
	types := map[string]Type{}
	for _, name := range []string{"money", "int4range", "int8range", "numrange", "daterange", "tsrange", "tstzrange", "tsvector", "tsquery", "inet"} {
		types[name] = Type{Kind: Other, Def: &TypeDef{Name: name, SQL: `"pg_catalog"."` + name + `"`}}
	}
	return types
}()

// Is reports whether t is a scalar of kind k.
func (t Type) Is(k Kind) bool { return t.Kind == k && !t.Array }

func (t Type) within(first, last Kind) bool { return t.Kind >= first && t.Kind <= last && !t.Array }

// IsInteger reports whether t is a scalar integer.
func (t Type) IsInteger() bool { return t.within(Int2, Int8) }

// IsFloat reports whether t is a scalar binary float.
func (t Type) IsFloat() bool { return t.within(Float4, Float8) }

// IsNumber reports whether t is a scalar number.
func (t Type) IsNumber() bool { return t.within(Int2, Float8) }

// IsText reports whether t is a scalar string.
func (t Type) IsText() bool { return t.within(Text, Char) }

// IsMoment reports whether t is a date or a timestamp.
func (t Type) IsMoment() bool { return t.within(Date, Timestamptz) }

// Elem is the type of an array's elements.
func (t Type) Elem() Type {
	t.Array = false
	return t
}

// ArrayOf is the type of an array of t.
func (t Type) ArrayOf() Type {
	t.Array = true
	return t
}

// String is the type's name in PostgreSQL, for messages and descriptions.
func (t Type) String() string {
	if t.Def != nil {
		return t.Def.Name + t.brackets()
	}
	return t.Kind.String() + t.brackets()
}

// Public is the type's name in a result. It says how the values are written.
func (t Type) Public() string { return kindNames[t.Kind].public + t.brackets() }

func (t Type) brackets() string {
	if t.Array {
		return "[]"
	}
	return ""
}
