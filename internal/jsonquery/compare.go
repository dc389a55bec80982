package jsonquery

import (
	"strings"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/syntax"
)

var (
	tests       = []string{"equals", "not", "gt", "gte", "lt", "lte", "in", "notIn", "contains", "startsWith", "endsWith", "mode", "param", "col", "fn", "args"}
	comparisons = map[string]string{"equals": "=", "gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
	likeEscaper = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)
)

// test reads the conditions on one value, whose type may be unknown. Other columns are those of t.
func (r *reader) test(t *table, subject *syntax.Expr, typ core.Type, v *value, folded bool) *syntax.Expr {
	if v.kind == list {
		panic(v.wrong("a list cannot stand here").Hintf(`write {"in":[...]}`))
	}
	if v.kind != object || v.get("param", "col", "fn") != nil {
		return r.compare(t, "=", subject, v, folded)
	}
	if mode := v.get("mode"); mode != nil {
		folded = either(mode, "insensitive", "default")
	}
	var all []*syntax.Expr
	for i := range v.items {
		switch op := &v.items[i]; op.key {
		case "mode":
		case "equals", "gt", "gte", "lt", "lte":
			all = append(all, r.compare(t, comparisons[op.key], subject, op, folded))
		case "not":
			all = append(all, not(r.test(t, subject, typ, op, folded)))
		case "in":
			all = append(all, r.among(t, subject, op, folded))
		case "notIn":
			all = append(all, not(r.among(t, subject, op, folded)))
		case "contains", "startsWith", "endsWith":
			all = append(all, r.match(t, subject, typ, op, folded))
		default:
			panic(op.unknownKey(tests))
		}
	}
	if all == nil {
		panic(v.wrong("this filter tests nothing").Hintf(`give a value, or one of %s`, strings.Join(tests[:11], ", ")))
	}
	return combine(syntax.And, all)
}

func fold(e *syntax.Expr, folded bool) *syntax.Expr {
	if !folded {
		return e
	}
	return syntax.NewCall("lower", syntax.NewCast(e, "text"))
}

func (r *reader) compare(t *table, operator string, subject *syntax.Expr, v *value, folded bool) *syntax.Expr {
	if v.kind != null {
		return v.call(operator, fold(subject, folded), fold(r.operand(t, v), folded))
	}
	if operator != "=" {
		panic(v.wrong("nothing is greater or less than null"))
	}
	return v.call("is null", subject)
}

func (r *reader) among(t *table, subject *syntax.Expr, v *value, folded bool) *syntax.Expr {
	in := v.node(syntax.In, fold(subject, folded))
	either := []*syntax.Expr{in}
	for _, member := range v.each() {
		if member.kind == null { // in SQL it would match nothing, and make notIn match nothing
			either = append(either, member.call("is null", subject))
		} else {
			in.Args = append(in.Args, fold(r.operand(t, &member), folded))
		}
	}
	return combine(syntax.Or, either)
}

func (r *reader) match(t *table, subject *syntax.Expr, typ core.Type, v *value, folded bool) *syntax.Expr {
	part := r.operand(t, v)
	if typ.Array && v.key == "contains" && !folded {
		return &syntax.Expr{Kind: syntax.Any, Name: "=", Pos: v.pos, Args: []*syntax.Expr{part, subject}}
	}
	if typ.Is(core.Enum) || typ.Is(core.UUID) || typ.Is(core.Char) {
		subject = syntax.NewCast(subject, "text")
	}
	before, after, function := "%", "%", "like"
	switch v.key {
	case "startsWith":
		before = ""
	case "endsWith":
		after = ""
	}
	if folded {
		function = "ilike"
	}
	word := func(text string) *syntax.Expr { return syntax.Literal(syntax.String, text) }
	if v.kind != object {
		return v.call(function, subject, word(before+likeEscaper.Replace(v.string())+after))
	}
	for _, special := range []string{`\`, "%", "_"} {
		part = v.call("replace", part, word(special), word(`\`+special))
	}
	return v.call(function, subject, v.call("||", v.call("||", word(before), part), word(after)))
}
