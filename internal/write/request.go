package write

import (
	"errors"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/syntax"
)

// The operations.
const (
	Create = "create"
	Update = "update"
	Delete = "delete"
)

// Request is a write as its author wrote it.
type Request struct {
	Op       string         `json:"op"`
	From     string         `json:"from"`
	Data     jsontext.Value `json:"data,omitzero"`
	Rows     jsontext.Value `json:"rows,omitzero"` // a list for data, since a portable schema has no union
	Where    jsontext.Value `json:"where,omitzero"`
	Database string         `json:"database,omitzero"`
	Key      string         `json:"idempotency_key,omitzero"`
	Preview  bool           `json:"preview,omitzero"`

	rows []map[string]jsontext.Value
}

const usage = `write {"op":"update","from":"orders","data":{"status":"paid"},"where":{"id":7}}`

func invalid(format string, args ...any) *core.Error {
	return core.Errorf(core.InvalidRequest, format, args...).Hintf(usage)
}

// Parse reads a write.
func Parse(text []byte) (*Request, error) {
	if err := syntax.CheckText(string(text)); err != nil {
		return nil, err
	}
	r := &Request{}
	if err := json.Unmarshal(text, r, json.RejectUnknownMembers(true)); err != nil {
		e, ok := errors.AsType[*json.SemanticError](err)
		switch {
		case ok && errors.Is(err, json.ErrUnknownName):
			return nil, invalid("a write has no key %.80q", e.JSONPointer.LastToken())
		case ok && e.JSONPointer != "":
			return nil, invalid("%.80q has the wrong type", e.JSONPointer.LastToken())
		}
		return nil, core.Errorf(core.Syntax, "a write is one JSON object, with no key twice").Hintf(usage)
	}
	for _, v := range []*jsontext.Value{&r.Data, &r.Rows, &r.Where} {
		if v.Kind() == 'n' {
			*v = nil
		}
	}
	if r.Data == nil {
		r.Data, r.Rows = r.Rows, nil
	}
	switch {
	case !slices.Contains([]string{Create, Update, Delete}, r.Op) || r.From == "":
		return nil, invalid(`a write needs "from", and "op" of create, update or delete`)
	case r.Rows != nil:
		return nil, invalid(`give "data" or "rows", not both`)
	case r.Op == Create && r.Where != nil:
		return nil, invalid(`a create has no "where"`)
	case r.Op != Create && r.Where == nil:
		return nil, needsFilter()
	case r.Op == Delete && r.Data != nil:
		return nil, invalid(`a delete has no "data"`)
	case r.Op == Delete:
		return r, nil
	}
	list := r.Data
	if list.Kind() == '{' {
		list = slices.Concat(jsontext.Value("["), list, jsontext.Value("]"))
	} else if r.Op == Update {
		list = nil
	}
	isNull := func(row map[string]jsontext.Value) bool { return row == nil }
	if json.Unmarshal(list, &r.rows) != nil || len(r.rows) == 0 || slices.ContainsFunc(r.rows, isNull) || r.Op == Update && len(r.rows[0]) == 0 {
		return nil, invalid(`"data" is an object of columns and values or, in a create, a list of them`)
	}
	return r, nil
}

func needsFilter() *core.Error {
	return core.Errorf(core.Forbidden, `an update or a delete needs a "where" that picks its rows`).Hintf(`such as {"id":7}`)
}

// canonical is the same for two requests that differ only in spacing and the order of keys.
func (r *Request) canonical() []byte {
	text, _ := json.Marshal(Request{Op: r.Op, From: r.From, Data: r.Data, Where: r.Where}) // all of it has been read as JSON
	text, _ = jsontext.AppendFormat(nil, text, jsontext.ReorderRawObjects(true))
	return text
}

// settled reports whether a filter is the same for every row, as {} and {"id":{"notIn":[]}} are, and if so its value.
func settled(e *syntax.Expr) (value, ok bool) {
	switch e.Kind {
	case syntax.Bool:
		return e.Name == "true", true
	case syntax.In:
		return false, len(e.Args) == 1
	case syntax.Not:
		value, ok = settled(e.Args[0])
		return !value, ok
	case syntax.And, syntax.Or:
		decisive, all := e.Kind == syntax.Or, true
		for _, arg := range e.Args {
			value, ok := settled(arg)
			if ok && value == decisive {
				return decisive, true
			}
			all = all && ok
		}
		return !decisive, all
	}
	return false, false
}
