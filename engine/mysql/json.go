package mysql

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
)

// jsonType has the connection's collation, as the words that it is compared with do.
const jsonType = "CAST(JSON_TYPE({0}) AS CHAR)"

func (f flavour) jsonForms() map[string]string {
	forms := map[string]string{}
	for _, prefix := range []string{"json", "jsonb"} {
		forms[prefix+"_typeof"] = "CASE WHEN " + jsonType + " IN ('INTEGER', 'UNSIGNED INTEGER', 'DOUBLE', 'DECIMAL') THEN 'number' ELSE LOWER(" + f.exact(jsonType) + ") END"
		forms[prefix+"_array_length"] = unless(jsonType+" <> 'ARRAY'", "22023", "JSON_LENGTH({0})")
	}
	// MariaDB would compare the text.
	for _, operator := range []string{"=", "<>", "is distinct from"} {
		forms[operator+"(jsonb, jsonb)"] = ""
	}
	return forms
}

func (f flavour) jsonChoosers() map[string]chooser {
	choosers := map[string]chooser{
		"->": f.choosePath(false), "#>": f.choosePath(false), "->>": f.choosePath(true), "#>>": f.choosePath(true),
		"?": func(e *plan.Expr) (string, *core.Error) {
			key, constant := rewrite.Constant(e.Args[1])
			if !constant {
				return "", nil
			}
			e.Args = append(e.Args, fieldPath(key))
			return "IF(" + jsonType + " = 'OBJECT', JSON_CONTAINS_PATH({0}, 'one', {2}), JSON_CONTAINS({0}, JSON_QUOTE({1})))", nil
		},
	}
	for _, prefix := range []string{"json", "jsonb"} {
		choosers[prefix+"_extract_path"], choosers[prefix+"_extract_path_text"] = f.choosePath(false), f.choosePath(true)
		choosers[prefix+"_build_object"], choosers[prefix+"_build_array"] = f.chooseBuild("JSON_OBJECT"), f.chooseBuild("JSON_ARRAY")
	}
	return choosers
}

func fieldPath(key string) *plan.Expr {
	var quoted strings.Builder
	out := json.NewEncoder(&quoted)
	out.SetEscapeHTML(false)
	_ = out.Encode(key)
	return rewrite.Value(core.Text, "$."+strings.TrimSpace(quoted.String()))
}

// choosePath follows constant keys and positions.
func (f flavour) choosePath(asText bool) chooser {
	return func(e *plan.Expr) (string, *core.Error) {
		steps, arrow := e.Args[1:], strings.HasPrefix(e.Func.Name, "-")
		if steps[0].Op == plan.Array && steps[0].Query == nil {
			steps = steps[0].Args
		}
		value := e.Args[0]
		for _, step := range steps {
			text, constant := rewrite.Constant(step)
			if !constant {
				return "", rewrite.Lacks(e.Pos, "a JSON key that is not a constant")
			}
			n, err := strconv.Atoi(text)
			position := rewrite.Value(core.Text, "$["+strconv.Itoa(n)+"]")
			if n < 0 { // MariaDB gets $[last] wrong after the first row
				position = emit.Formed("CONCAT('$[', NULLIF(GREATEST(JSON_LENGTH({0}) + {1}, -1), -1), ']')", position.Type, rewrite.Copy(value), rewrite.Value(core.Int8, strconv.Itoa(n)))
			}
			switch {
			case arrow && step.Type.IsInteger():
				otherwise := "NULL"
				if value.Type.Is(core.JSONB) && (n == 0 || n == -1) { // a scalar is also an array of one
					otherwise = "IF(" + jsonType + " = 'OBJECT', NULL, {0})"
				}
				value = emit.Formed("IF("+jsonType+" = 'ARRAY', JSON_EXTRACT({0}, {1}), "+otherwise+")", value.Type, value, position)
			case err == nil && !arrow:
				value = emit.Formed("IF("+jsonType+" = 'ARRAY', JSON_EXTRACT({0}, {1}), JSON_EXTRACT({0}, {2}))", value.Type, value, position, fieldPath(text))
			default:
				value = emit.Formed("JSON_EXTRACT({0}, {1})", value.Type, value, fieldPath(text))
			}
		}
		if e.Args = []*plan.Expr{value}; asText {
			return "IF(" + jsonType + " = 'NULL', NULL, " + f.exact("JSON_UNQUOTE({0})") + ")", nil
		}
		return "{0}", nil
	}
}

// chooseBuild takes the values that the servers write in JSON as PostgreSQL does.
func (f flavour) chooseBuild(name string) chooser {
	return func(e *plan.Expr) (string, *core.Error) {
		for i, arg := range e.Args {
			switch t := arg.Type; {
			case name == "JSON_OBJECT" && i%2 == 0 && (arg.Op != plan.Value || !t.IsText()):
				return "", rewrite.Lacks(e.Pos, e.Func.Name+" with a key that is not a constant text")
			case t.Is(core.Bool):
				e.Args[i] = emit.Formed("JSON_EXTRACT(ELT({0} + 1, 'false', 'true'), '$')", t, arg)
			case t.Is(core.JSON), t.Is(core.JSONB):
				e.Args[i] = emit.Formed("JSON_EXTRACT({0}, '$')", t, arg)
			case !t.IsNumber() && !t.IsText() && !t.Is(core.Date):
				return "", rewrite.Lacks(e.Pos, e.Func.Name+" of a "+t.Public())
			}
		}
		return name + "({*})", nil
	}
}
