package compute

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/core"
)

// Signature tells a database's one function into Go which call is meant, as "name;argument types;result type;modifiers".
func Signature(name string, args []core.Type, result core.Type, modifiers []int) string {
	anonymous := func(t core.Type) string { return core.Type{Kind: t.Kind, Array: t.Array}.String() }
	names := make([]string, len(args))
	for i, t := range args {
		names[i] = anonymous(t)
	}
	return name + ";" + strings.Join(names, ",") + ";" + anonymous(result) + ";" + strings.Trim(fmt.Sprint(modifiers), "[]")
}

// ParseSignature gives a Signature's call, without its Env and Args. An enum counts as text.
func ParseSignature(signature string) (name string, call *Call) {
	named := func(name string) core.Type {
		name, array := strings.CutSuffix(name, "[]")
		kind, known := core.KindNamed(name)
		if !known {
			kind = core.Text
		}
		return core.Type{Kind: kind, Array: array}
	}
	parts := strings.Split(signature+";;;", ";")
	call = &Call{Result: named(parts[2])}
	for name := range strings.FieldsFuncSeq(parts[1], func(r rune) bool { return r == ',' }) {
		call.Types = append(call.Types, named(name))
	}
	for text := range strings.FieldsSeq(parts[3]) {
		n, _ := strconv.Atoi(text)
		call.Modifiers = append(call.Modifiers, n)
	}
	return parts[0], call
}
