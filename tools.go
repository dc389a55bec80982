package weir

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/weir/weir/internal/core"
)

// Tool is a tool to offer a model. Its Schema keeps to the subset of JSON Schema that every provider takes.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage
}

// tool is one row of the tool set. No row writes.
type tool struct {
	name string
	// define gives the tool's description and schema, or false if this caller is not offered it.
	define func(g *Gateway, gr grant) (Tool, bool)
	// call checks the caller itself, and refuses one who is not offered the tool.
	call func(g *Gateway, ctx context.Context, caller Caller, args json.RawMessage) ([]byte, error)
}

var tools = []tool{
	{"find_tables", defineFindTables, (*Gateway).findTables},
	{"describe_tables", defineDescribeTables, (*Gateway).describeTables},
	{"query", defineQuery, (*Gateway).queryTool},
	{"get_api", defineGetAPI, (*Gateway).getAPITool},
}

// Tools are the tools to offer this caller's model. They only read.
func (g *Gateway) Tools(caller Caller) []Tool {
	gr, err := g.grant(caller)
	if err != nil {
		gr = grant{caller: caller} // it sees nothing, and a call says why
	}
	var offered []Tool
	for _, t := range tools {
		if definition, ok := t.define(g, gr); ok {
			definition.Name = t.name
			offered = append(offered, definition)
		}
	}
	return offered
}

// Call runs a tool with the arguments that a model wrote, and gives the text to send
// back. There is text even with an error: it is then the error as the model should see it.
func (g *Gateway) Call(ctx context.Context, caller Caller, name string, args json.RawMessage) (text []byte, err error) {
	defer func() {
		if err != nil {
			text = ErrorJSON(err)
		}
	}()
	defer settle(&err)
	if i := slices.IndexFunc(tools, func(t tool) bool { return t.name == name }); i >= 0 {
		return tools[i].call(g, ctx, caller, args)
	}
	var names []string
	for _, t := range g.Tools(caller) {
		names = append(names, t.Name)
	}
	return nil, core.Errorf(core.InvalidRequest, "there is no tool %.80q", name).Hintf("the tools are %s", strings.Join(names, ", "))
}

// ErrorJSON is {"error": {...}} for err. Of an error that is not an *Error it tells nothing.
func ErrorJSON(err error) []byte {
	text, _ := jsonv2.Marshal(map[string]*Error{"error": core.AsError(err)}, jsontext.AllowInvalidUTF8(true)) // plain fields cannot fail
	return text
}

// readArguments decodes a tool's arguments strictly; usage is an example of them.
func readArguments(args json.RawMessage, into any, usage string) error {
	if len(bytes.TrimSpace(args)) == 0 {
		return nil
	}
	err := jsonv2.Unmarshal(args, into, rejectUnknown)
	if err == nil {
		return nil
	}
	problem := "the arguments are not valid JSON"
	if e, ok := errors.AsType[*jsonv2.SemanticError](err); ok {
		switch {
		case errors.Is(err, jsonv2.ErrUnknownName):
			problem = fmt.Sprintf("there is no argument %.80q", e.JSONPointer.LastToken())
		case e.JSONPointer == "":
			problem = "the arguments must be an object"
		default:
			problem = fmt.Sprintf("the argument %.80q has the wrong type", e.JSONPointer[1:])
		}
	} else if errors.Is(err, jsontext.ErrDuplicateName) {
		problem = "a key is written twice"
	}
	return core.Errorf(core.InvalidRequest, "%s", problem).Hintf("write %s", usage)
}

var rejectUnknown = jsonv2.RejectUnknownMembers(true)

const queryDescription = `Run one read-only query. Give "sql" or "query". Rows are already limited to what this user may see, so add no tenant filter. Aggregate in the query: long results are cut, and then say "truncated":true.
sql: one PostgreSQL SELECT, whatever the database. metric('name') is a listed metric.
query: the same as JSON, with joins made for you. Example:
{"from":"orders","select":{"region":{"col":"customer.region"},"n":{"count":true},"revenue":{"sum":"total"}},"where":{"created_at":{"gte":"2025-01-01"}},"groupBy":["region"],"having":{"n":{"gt":5}},"orderBy":{"revenue":"desc"},"take":10,"skip":0}
A dotted path follows a relation. Select items: {"col":c}, {"metric":m}, or a function such as {"avg":c}, {"countDistinct":c}, {"dateTrunc":[c,"month"]}. Filters: a value, null, equals, not, gt, gte, lt, lte, in, notIn, contains, startsWith, endsWith, mode:"insensitive"; AND, OR, NOT; and some, none, every on a to-many relation, as in {"order_items":{"some":{"quantity":{"gt":1}}}}.`

// databaseProperty is the end of a schema's properties: "database", where there is a choice.
func databaseProperty(visible []*database) string {
	if len(visible) < 2 {
		return ""
	}
	names, _ := json.Marshal(databaseNames(visible)) // strings cannot fail
	return `,"database":{"type":"string","enum":` + string(names) + `}`
}

func defineQuery(g *Gateway, gr grant) (Tool, bool) {
	return Tool{Description: queryDescription, Schema: json.RawMessage(`{"type":"object","properties":{` +
		`"sql":{"type":"string","description":"A PostgreSQL SELECT"},` +
		`"query":{"type":"object","description":"A JSON query, in place of sql"}` + databaseProperty(g.visible(gr)) + `}}`)}, true
}

// ParseRequest reads the query tool's arguments. Its error is an *Error.
func ParseRequest(args json.RawMessage) (Request, error) {
	var a struct {
		SQL      string                    `json:"sql"`
		Query    jsontext.Value            `json:"query"`
		Database string                    `json:"database"`
		Params   map[string]jsontext.Value `json:"params"`
	}
	if err := readArguments(args, &a, `{"sql":"SELECT ..."} or {"query":{"from":...}}`); err != nil {
		return Request{}, err
	}
	r := Request{SQL: a.SQL, Query: json.RawMessage(a.Query), Database: a.Database}
	if len(a.Params) > 0 {
		r.Params = map[string]any{}
	}
	for name, text := range a.Params {
		var value any
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()        // float64 would round a long id
		_ = decoder.Decode(&value) // it was valid a moment ago
		r.Params[name] = value
	}
	// Models often put a JSON query, or SQL, in a string under "query", or fill both keys.
	var text string
	if a.Query.Kind() == '"' && jsonv2.Unmarshal(a.Query, &text) == nil {
		switch text = strings.TrimSpace(text); {
		case text == "", strings.HasPrefix(text, "{"):
			r.Query = json.RawMessage(text)
		case r.SQL == "":
			r.SQL, r.Query = text, nil
		}
	}
	if r.SQL != "" && string(r.Query) == "{}" {
		r.Query = nil
	}
	return r, nil
}

func (g *Gateway) queryTool(ctx context.Context, caller Caller, args json.RawMessage) ([]byte, error) {
	request, err := ParseRequest(args)
	if err != nil {
		return nil, err
	}
	text, rows := make([]byte, 0, 512), 0
	result, err := g.run(ctx, caller, request.job(), output{
		columns: func(columns []Column) error {
			text = core.AppendHead(text, columns)
			return nil
		},
		row: func(_ []any, encoded []byte) error {
			if cap(text)-len(text) <= len(encoded) {
				text = slices.Grow(text, 3*len(text)+len(encoded)) // append alone would copy a long result many times
			}
			if rows++; rows > 1 {
				text = append(text, ',')
			}
			text = append(text, encoded...)
			return nil
		},
	})
	if err != nil {
		return nil, err
	}
	return core.AppendTail(text, result.Truncated, result.Warnings), nil
}
