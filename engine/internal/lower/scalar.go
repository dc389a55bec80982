package lower

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/pattern"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
)

// definitions add to rewrite's.
const definitions = `
sqrt(numeric) := sqrt(a::float8)::numeric
exp(numeric) := exp(a::float8)::numeric
ln(numeric) := ln(a::float8)::numeric
log(numeric) := log(a::float8)::numeric
log(numeric, numeric) := CASE WHEN a + b IS NOT NULL THEN (ln(b::float8) / ln(a::float8))::numeric END
power(numeric, numeric) := power(a::float8, b::float8)::numeric
sum(bigint) := sum(a::numeric)
avg(real) := avg(a::float8)
same bytes := a = b
one value := min(a)
`

// domains are the arguments for which PostgreSQL fails, where these databases would give NaN or Infinity.
var domains = map[string][2]string{
	"sqrt(double precision)": {"a < 0", "2201F"}, "ln(double precision)": {"a <= 0", "2201E"}, "log(double precision)": {"a <= 0", "2201E"},
	"asin(double precision)": {"abs(a) > 1", "22003"}, "acos(double precision)": {"abs(a) > 1", "22003"},
	"exp(double precision)":                     {"a > 709.782712893384 AND a - a = 0", "22003"},
	"power(double precision, double precision)": {"a = 0 AND b < 0 OR a < 0 AND b <> floor(b)", "2201F"},
}

func (l *lowerer) number(e *plan.Expr) *plan.Expr {
	if e.Func.Group != "Numbers" {
		return nil
	}
	if domain, ok := domains[e.Func.Signature()]; ok {
		return l.checked(e, domain[0], domain[1])
	}
	switch {
	case e.Calls("/") && e.Type.IsFloat():
		if text, constant := rewrite.Constant(e.Args[1]); !constant || strings.Trim(text, "-0.") == "" {
			return l.checked(e, "b = 0 AND a IS NOT NULL", "22012")
		}
	case (e.Calls("power") || e.Calls("^")) && e.Type.Is(core.Numeric):
		if n, constant := constantWhole(e.Args[1]); constant && n >= 2 && n <= 4 {
			return l.sql("a"+strings.Repeat(" * a", int(n-1)), e.Args[0])
		}
	}
	return nil
}

func (l *lowerer) text(e *plan.Expr) *plan.Expr {
	if e.Func.Compares && e.Type.Is(core.Bool) && e.Args[0].Type.Is(core.Char) {
		return rewrite.Call(e.Func.Name, rewrite.Cast(e.Args[0], core.Text.Type()), rewrite.Cast(e.Args[1], core.Text.Type()))
	}
	if e.Calls("->>") {
		return l.primitive("json text", core.Text, l.sql("a -> b", e.Args...))
	}
	if e.Func.Group != "Text" && e.Func.Group != "Patterns" {
		return nil
	}
	switch e.Func.Signature() {
	case "substr(text, integer, integer)":
		if n, constant := constantWhole(e.Args[2]); !constant || n < 0 {
			return l.checked(e, "c < 0 AND a IS NOT NULL AND b IS NOT NULL", "22011")
		}
	case "concat(any...)":
		return l.joined(e.Args, "coalesce(a, '')", nil)
	case "concat_ws(text, any...)":
		return l.sql("substr(a, length(b) + 1)", l.joined(e.Args[1:], "coalesce(b || a, '')", e.Args[0]), e.Args[0])
	case "like(text, text)", "ilike(text, text)":
		return l.like(e)
	case "~(text, text)", "regexp_like(text, text)":
		return l.primitive("regexp", core.Bool, e.Args[0], l.anyRegexp(e.Args[1], ""))
	case "~*(text, text)":
		return l.primitive("regexp", core.Bool, e.Args[0], l.anyRegexp(e.Args[1], "i"))
	case "regexp_like(text, text, text)":
		return l.primitive("regexp", core.Bool, e.Args[0], l.regexp(e.Args[1], l.constant(e.Args[2])))
	case "regexp_substr(text, text)", "substring(text, text)":
		shape, group := l.regexp(e.Args[1], ""), 0
		if e.Calls("substring") {
			group = min(1, regexp.MustCompile(shape.Text).NumSubexp())
		}
		return l.primitive("regexp group", core.Text, e.Args[0], shape, rewrite.Int(group))
	case "regexp_replace(text, text, text)", "regexp_replace(text, text, text, text)":
		return l.replace(e.Args)
	}
	return nil
}

func (l *lowerer) joined(args []*plan.Expr, each string, separator *plan.Expr) (all *plan.Expr) {
	for _, arg := range args {
		piece := l.sql(each, slices.DeleteFunc([]*plan.Expr{arg, separator}, func(e *plan.Expr) bool { return e == nil })...)
		if all != nil {
			piece = rewrite.Call("||", all, piece)
		}
		all = piece
	}
	return all
}

func (l *lowerer) constant(e *plan.Expr) string {
	if e.Calls("similar_to_escape") {
		escape := `\`
		if len(e.Args) == 2 {
			escape = l.constant(e.Args[1])
		}
		if text, ok := pattern.Similar(l.constant(e.Args[0]), escape); ok {
			return text
		}
	}
	text, constant := rewrite.Constant(e)
	if !constant {
		panic(l.lacks(l.at.Func.Name + " with a pattern, flags or a replacement that is not a constant"))
	}
	return text
}

func (l *lowerer) regexp(e *plan.Expr, flags string) *plan.Expr {
	text, ok := pattern.Regexp(l.constant(e), flags)
	if !ok {
		panic(l.lacks("this regular expression").Hintf("leave out back references, lookaround and flags other than g and i"))
	}
	return rewrite.Value(core.Text, text)
}

// anyRegexp also takes a pattern from the data, and fails on one with a mark that the libraries read in different ways.
func (l *lowerer) anyRegexp(e *plan.Expr, flags string) *plan.Expr {
	if _, constant := rewrite.Constant(e); constant || e.Calls("similar_to_escape") {
		return l.regexp(e, flags)
	}
	return l.unless(l.matches(e, `[\\$&{]|\[.*\[|\(\?|[*+?]\+|\*\*`), "0A000", l.sql("'(?s"+flags+")' || a", e))
}

// needless finds each escape in a LIKE pattern. The databases take one only before %, _ and itself.
var needless = regexp.MustCompile(`(?s)(\\[%_\\])|\\(.)`)

func (l *lowerer) like(e *plan.Expr) *plan.Expr {
	out := new(*e)
	out.Text = l.Form(e)
	shape := l.primitive("regexp replace", core.Text, e.Args[1], rewrite.Value(core.Text, needless.String()), rewrite.Value(core.Text, l.groupMark(1)+l.groupMark(2)))
	if text, constant := rewrite.Constant(e.Args[1]); constant {
		if _, sound := pattern.Like(text); !sound {
			panic(core.Errorf(core.TypeMismatch, "a LIKE pattern cannot end in its escape character").Hintf("write a backslash twice to match it").At(e.Pos))
		}
		shape = rewrite.Value(core.Text, needless.ReplaceAllString(text, "$1$2"))
	}
	out.Args = []*plan.Expr{e.Args[0], shape}
	return out
}

// groupMark stands for a group in a replacement.
func (l *lowerer) groupMark(n int) string { return l.Forms["group mark"] + strconv.Itoa(n) }

var replacementPiece = regexp.MustCompile(`(?s)\\[1-9&\\]|.`)

func (l *lowerer) replace(args []*plan.Expr) *plan.Expr {
	flags := ""
	if len(args) == 4 {
		flags = l.constant(args[3])
	}
	shape, mark := l.regexp(args[1], flags), l.Forms["group mark"]
	groups, skipped, lead := regexp.MustCompile(shape.Text).NumSubexp(), 0, ""
	if !strings.Contains(flags, "g") { // only the first match has the start of the text before it
		shape.Text, skipped, lead = `\A((?s:.*?))(`+shape.Text+`)`, 2, l.groupMark(1)
	}
	with := replacementPiece.ReplaceAllStringFunc(l.constant(args[2]), func(piece string) string {
		switch {
		case piece == `\&`:
			return l.groupMark(skipped)
		case piece == `\\` || piece == `\`:
			return `\\`
		case piece == mark, mark == "$" && piece[0] >= '0' && piece[0] <= '9':
			return `\` + piece
		case piece[0] != '\\':
			return piece
		case int(piece[1]-'0') > groups:
			return ""
		case int(piece[1]-'0')+skipped > 9:
			panic(l.lacks("a replacement with so many groups"))
		}
		return l.groupMark(int(piece[1]-'0') + skipped)
	})
	return l.primitive("regexp replace", core.Text, args[0], shape, rewrite.Value(core.Text, lead+with))
}
