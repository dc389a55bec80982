package restapi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Draft makes an allow list and Markdown docs from the GET operations of an OpenAPI 3 or Swagger 2
// document, in JSON or YAML. A parameter of free text could carry data out, so an optional one is
// left off the list. The notes tell the operator of each such choice.
func Draft(document []byte) (config Config, docs string, notes []string, err error) {
	document = bytes.TrimPrefix(document, []byte("\uFEFF"))
	var root any
	if json.Valid(document) {
		err = json.Unmarshal(document, &root)
	} else {
		err = yaml.Unmarshal(document, &root)
	}
	if err != nil {
		return Config{}, "", nil, fmt.Errorf("the OpenAPI file is neither JSON nor YAML: %w", err)
	}
	doc := node{root, root}
	config.Description = oneLine(doc.at("info").text("title"))
	if servers := doc.list("servers"); len(servers) > 0 {
		config.URL = servers[0].text("url")
	} else if host := doc.text("host"); host != "" {
		config.URL = "https://" + host + doc.text("basePath")
	}

	var b strings.Builder
	fmt.Fprintf(&b, "# %s\n", cmp.Or(config.Description, "API"))
	for _, path := range doc.at("paths").keys() {
		item := doc.at("paths").at(path)
		get := item.at("get")
		if get.value == nil {
			continue
		}
		route, lines, routeNotes := draftRoute(path, append(item.list("parameters"), get.list("parameters")...))
		if _, err := newRoute(route); err != nil {
			notes = append(notes, fmt.Sprintf("%s is left out: %v", path, err))
			continue
		}
		config.Allow, notes = append(config.Allow, route), append(notes, routeNotes...)
		fmt.Fprintf(&b, "\n## GET %s\n%s\n%s", path, oneLine(cmp.Or(get.text("summary"), get.text("description"))), strings.Join(lines, ""))
		ok := get.at("responses").at("200")
		for _, schema := range []node{ok.at("content").at("application/json").at("schema"), ok.at("schema")} {
			if shape := schema.shape(3); shape != "" {
				fmt.Fprintf(&b, "Returns %s\n", shape)
			}
		}
	}
	if len(config.Allow) == 0 {
		return Config{}, "", nil, errors.New(`the OpenAPI file has no usable GET operation under "paths"`)
	}
	return config, b.String(), notes, nil
}

func draftRoute(path string, params []node) (route Route, lines, notes []string) {
	route = Route{Path: path, Query: map[string]string{}, Segments: map[string]string{}}
	for _, param := range params {
		name, schema := param.text("name"), param.at("schema")
		if schema.value == nil {
			schema = param
		}
		pattern := cmp.Or(schema.pattern(), schema.at("items").pattern())
		switch in := param.text("in"); {
		case in == "path":
			if pattern != "" {
				route.Segments[name] = pattern
			}
		case in != "query":
			continue
		case pattern != "":
			route.Query[name] = pattern
		case param.text("required") == "true":
			route.Query[name] = identifier
			notes = append(notes, fmt.Sprintf("%s: %q is required and admits any identifier; narrow it, or force it with set", path, name))
		default:
			notes = append(notes, fmt.Sprintf("%s: %q is free text and is left out", path, name))
			continue
		}
		if description := oneLine(param.text("description")); description != "" {
			lines = append(lines, fmt.Sprintf("- `%s`: %s\n", name, description))
		}
	}
	return route, lines, notes
}

// node is a place in a document. Every step follows local references, and a missing place is empty.
type node struct{ root, value any }

func (n node) child(key string) any {
	if object, ok := n.value.(map[any]any); ok { // YAML reads a status such as 200 as a number
		for k, value := range object {
			if fmt.Sprint(k) == key {
				return value
			}
		}
	}
	object, _ := n.value.(map[string]any)
	return object[key]
}

func (n node) resolved() node {
	for range 8 { // references may form a ring
		ref, ok := strings.CutPrefix(n.text("$ref"), "#/")
		if !ok {
			break
		}
		n.value = n.root
		for key := range strings.SplitSeq(ref, "/") {
			n.value = n.child(strings.NewReplacer("~1", "/", "~0", "~").Replace(key))
		}
	}
	return n
}

func (n node) at(key string) node { return node{n.root, n.child(key)}.resolved() }

func (n node) text(key string) string {
	text, _ := scalar(n.child(key))
	return text
}

func (n node) keys() []string {
	object, _ := n.value.(map[string]any)
	return slices.Sorted(maps.Keys(object))
}

func (n node) list(key string) []node {
	values, _ := n.child(key).([]any)
	nodes := make([]node, len(values))
	for i, value := range values {
		nodes[i] = node{n.root, value}.resolved()
	}
	return nodes
}

// pattern admits a schema's values, or is empty for free text.
func (n node) pattern() string {
	var labels []string
	for _, label := range n.list("enum") {
		if text, ok := scalar(label.value); ok {
			labels = append(labels, regexp.QuoteMeta(text))
		}
	}
	return cmp.Or(strings.Join(labels, "|"), patterns[n.text("format")], patterns[n.text("type")])
}

var patterns = map[string]string{
	"integer":   `-?\d{1,12}`,
	"number":    `-?\d{1,12}(\.\d{1,6})?`,
	"boolean":   `true|false`,
	"date":      `\d{4}-\d\d-\d\d`,
	"date-time": `\d{4}-\d\d-\d\dT[\d:]{5,8}(Z|[+-]\d\d:\d\d)?`,
	"uuid":      `[0-9a-fA-F-]{36}`,
}

// shape names a schema's fields, as in "{data: [{amount, id}], next}".
func (n node) shape(depth int) string {
	if depth == 0 {
		return ""
	}
	if items := n.at("items"); items.value != nil {
		return "[" + items.shape(depth-1) + "]"
	}
	var fields []string
	for _, part := range append(n.list("allOf"), n) {
		for _, name := range part.at("properties").keys() {
			if len(fields) < 40 {
				fields = append(fields, strings.TrimSuffix(name+": "+part.at("properties").at(name).shape(depth-1), ": "))
			}
		}
	}
	if fields == nil {
		return ""
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

func oneLine(text string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n\n")
	return strings.Join(strings.Fields(first), " ")
}
