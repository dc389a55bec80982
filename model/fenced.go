package model

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Fenced gives tool calls to a model that has none. The model writes fenced
// blocks, and its caller sees ordinary calls:
//
//	run-sql, run-sql:DATABASE   query, with the block as its sql
//	source:NAME                 get_api, with the block as GET /path?key=value
//	any tool's name             that tool, with the block as its JSON arguments
func Fenced(m Model) Model { return fenced{m} }

type fenced struct{ inner Model }

const fencedProvider = "fenced"

func (f fenced) Generate(ctx context.Context, req Request) (Reply, error) {
	if len(req.Tools) == 0 {
		return f.inner.Generate(ctx, req)
	}
	plain := req
	plain.Tools, plain.OnText = nil, nil
	plain.System = directiveRules(req.Tools) + "\n" + req.System
	if req.MustCall {
		plain.Constraint = &Constraint{Grammar: directiveGrammar(req.Tools)}
	}
	plain.Messages = make([]Message, len(req.Messages))
	for i, m := range req.Messages {
		plain.Messages[i] = asText(m)
	}
	reply, err := f.inner.Generate(ctx, plain)
	if err != nil {
		return reply, err
	}
	message := readDirectives(reply.Message.Text, req)
	req.Emit(message.Text)
	return NewReply(message, reply.Stop, reply.Usage), nil
}

func directiveRules(tools []Tool) string {
	var b strings.Builder
	b.WriteString("To use a tool, write its fenced block and stop. The results come in the next message. A reply with no such block is your final answer.\n")
	for _, t := range tools {
		switch t.Name {
		case "query":
			b.WriteString("\nThe query tool runs one PostgreSQL SELECT:\n```run-sql\nSELECT ...\n```\n")
			if strings.Contains(string(t.Schema), `"database"`) {
				b.WriteString("To name the database, open the block with run-sql:NAME.\n")
			}
		case "get_api":
			fmt.Fprintf(&b, "\n%s\n```source:API\nGET /path?key=value\n```\n", t.Description)
		default:
			fmt.Fprintf(&b, "\n%s\nA block opened with ```%s holds JSON that fits %s\n", t.Description, t.Name, t.Schema)
		}
	}
	return b.String()
}

// directiveGrammar allows one directive that reads. Left free, a small model makes its answer up.
func directiveGrammar(tools []Tool) string {
	starts := []string{`"sql\n" select`}
	for _, t := range tools {
		switch t.Name {
		case "query":
			starts = append(starts, `"run-sql" (":" name)? "\n" select`)
		case "get_api":
			starts = append(starts, `"source:" name "\nGET /"`)
		case "find_tables", "describe_tables":
			starts = append(starts, `"`+t.Name+`\n{"`)
		}
	}
	return "root ::= \"```\" (" + strings.Join(starts, " | ") + ") [^`]+ \"```\"\nselect ::= \"SELECT\" | \"WITH\"\nname ::= [a-zA-Z0-9_.-]+\n"
}

// asText puts a message's calls and results into its text.
func asText(m Message) Message {
	out := Message{Role: m.Role}
	if json.Unmarshal(m.Own(fencedProvider), &out.Text) == nil {
		return out
	}
	var parts []string
	for _, r := range m.Results {
		heading := "Result of "
		if r.IsError {
			heading = "Error from "
		}
		parts = append(parts, heading+r.Name+":\n"+r.Text)
	}
	if m.Text != "" {
		parts = append(parts, m.Text)
	}
	for _, c := range m.Calls {
		var args struct{ SQL, Database string }
		if _ = json.Unmarshal(c.Args, &args); c.Name == "query" && args.SQL != "" {
			parts = append(parts, "```"+strings.TrimSuffix("run-sql:"+args.Database, ":")+"\n"+args.SQL+"\n```")
		} else {
			parts = append(parts, "```"+c.Name+"\n"+string(c.Args)+"\n```")
		}
	}
	out.Text = strings.Join(parts, "\n\n")
	return out
}

var fence = regexp.MustCompile("(?ms)```+[ \t]*([\\w:.-]*)[^\n`]*\n(.*?)```+[ \t\r]*$")

// readDirectives takes the directives out of a reply. Other blocks stay in its text.
func readDirectives(text string, req Request) Message {
	var message Message
	rest := fence.ReplaceAllStringFunc(text, func(block string) string {
		match := fence.FindStringSubmatch(block)
		name, args := directive(match[1], strings.TrimSpace(match[2]), req)
		if !slices.ContainsFunc(req.Tools, func(t Tool) bool { return t.Name == name }) {
			return block
		}
		message.Calls = append(message.Calls, NewCall(fmt.Sprintf("call_%d_%d", len(req.Messages), len(message.Calls)), name, args))
		return ""
	})
	message.Text = strings.TrimSpace(rest)
	if len(message.Calls) > 0 {
		written, _ := json.Marshal(text)
		message.Opaque = &Opaque{Provider: fencedProvider, Data: written}
	}
	return message
}

func directive(label, body string, req Request) (tool, args string) {
	kind, target, _ := strings.Cut(label, ":")
	fields := map[string]any{}
	switch kind = strings.ToLower(kind); {
	// Small models label a query "sql". Before anything has been read, it cannot be meant for display.
	case kind == "run-sql", kind == "sql" && !hasRead(req.Messages):
		tool, fields["sql"] = "query", body
		if target != "" {
			fields["database"] = target
		}
	case kind == "source":
		tool, fields = "get_api", apiArgs(target, body)
	default:
		return kind, body
	}
	data, _ := json.Marshal(fields)
	return tool, string(data)
}

func hasRead(messages []Message) bool {
	return slices.ContainsFunc(messages, func(m Message) bool {
		return slices.ContainsFunc(m.Results, func(r Result) bool { return !r.IsError && r.Name == "query" })
	})
}

// apiArgs reads "GET /path?key=value". Anything else stays in the path, where the tool refuses it.
func apiArgs(api, line string) map[string]any {
	line = strings.TrimSpace(strings.TrimPrefix(line, "GET "))
	path, query, _ := strings.Cut(line, "?")
	values, err := url.ParseQuery(query)
	params := map[string]string{}
	for key, list := range values {
		if len(list) > 1 {
			err = errors.ErrUnsupported
		}
		params[key] = list[0]
	}
	if err != nil || len(params) == 0 {
		return map[string]any{"api": api, "path": line}
	}
	return map[string]any{"api": api, "path": path, "params": params}
}
