package mysql

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/pattern"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
)

// exact is a text that compares by its code points, whatever its column's collation.
func (f flavour) exact(form string) string {
	return "(CONVERT(" + form + " USING utf8mb4) COLLATE " + f.collation + ")"
}

func (f flavour) textForms() map[string]string {
	text := f.exact("{0}")
	pad := func(name string) string {
		return "IF({1} <= 0 OR CHAR_LENGTH({2}) = 0, LEFT(CONCAT({0}, LEFT({2}, 0)), GREATEST({1}, 0)), " + name + "(" + text + ", {1}, {2}))"
	}
	// The field is what the first n fields have beyond the first n - 1 and their separator.
	before := "CHAR_LENGTH(SUBSTRING_INDEX(" + text + ", {1}, {2} - SIGN({2}))) + IF(ABS({2}) > 1, CHAR_LENGTH({1}), 0)"
	through := "SUBSTRING_INDEX(" + text + ", {1}, {2})"
	field := "IF({2} > 0, SUBSTRING(" + through + ", " + before + " + 1), LEFT(" + through + ", GREATEST(CHAR_LENGTH(" + through + ") - (" + before + "), 0)))"
	return map[string]string{
		"same bytes": "(" + text + " = {1})", "collate c": text,
		"||(text, text)": "CONCAT({*})", "||(bytea, bytea)": "CONCAT({*})", "concat": "CONCAT_WS('', {*})", "concat_ws": "CONCAT_WS({*})",
		"length(text)": "CHAR_LENGTH({0})", "length(bytea)": "LENGTH({0})", "octet_length(text)": "LENGTH(" + text + ")", "octet_length(bytea)": "LENGTH({0})",
		"lower": "LOWER(" + text + ")", "upper": "UPPER(" + text + ")", "reverse": emit.Standard, "repeat": emit.Standard,
		"btrim(text)": "TRIM({0})", "ltrim(text)": "LTRIM({0})", "rtrim(text)": "RTRIM({0})",
		"lpad(text, integer, text)": pad("LPAD"), "rpad(text, integer, text)": pad("RPAD"),
		"left":                           "LEFT({0}, IF({1} < 0, GREATEST(CHAR_LENGTH({0}) + {1}, 0), {1}))",
		"right":                          "RIGHT({0}, IF({1} < 0, GREATEST(CHAR_LENGTH({0}) + {1}, 0), {1}))",
		"substr(text, integer)":          "SUBSTRING({0}, GREATEST({1}, 1))",
		"substr(text, integer, integer)": unless("{2} < 0 AND {1} IS NOT NULL AND {0} IS NOT NULL", "22011", "SUBSTRING({0}, GREATEST({1}, 1), GREATEST({2} + LEAST({1}, 1) - 1, 0))"),
		"strpos":                         "LOCATE({1}, " + text + ")",
		"replace":                        "IF({2} IS NULL, NULL, REPLACE(" + text + ", {1}, {2}))",
		"split_part": unless("{2} = 0 AND CONCAT({0}, {1}) IS NOT NULL", "22023",
			"IF(CHAR_LENGTH({1}) = 0, REPEAT({0}, ABS({2}) = 1), "+field+")"),
		"ascii":     "IF(CHAR_LENGTH({0}) = 0, 0, CAST(CONV(HEX(CONVERT(LEFT({0}, 1) USING utf32)), 16, 10) AS SIGNED))",
		"chr":       unless("{0} < 1 OR {0} > 1114111", "22023", "IF({0} IS NULL, NULL, "+f.exact("CHAR({0} USING utf32)")+")"),
		"md5(text)": "MD5(" + text + ")", "md5(bytea)": "MD5({0})", "sha256": "UNHEX(SHA2({0}, 256))",
		"to_hex(integer)": "LOWER(HEX({0} & 4294967295))", "to_hex(bigint)": "LOWER(HEX({0} | 0))",
		"like": "(" + text + " LIKE {1})",
	}
}

func (f flavour) textChoosers() map[string]chooser {
	text := f.exact("{0}")
	matches := func(flags string) chooser {
		return func(e *plan.Expr) (string, *core.Error) {
			if !e.Type.Is(core.Bool) { // the bitwise ~
				return "", nil
			}
			return "(" + text + " REGEXP {1})", translatePattern(e, flags, 2, false)
		}
	}
	return map[string]chooser{
		"~": matches(""), "~*": matches("i"), "regexp_like": matches(""),
		"substring": func(e *plan.Expr) (string, *core.Error) {
			if !e.Args[1].Type.IsText() || len(e.Args) > 2 {
				return "", nil
			}
			if source, _ := rewrite.Constant(e.Args[1]); strings.Contains(source, "(") {
				return "", rewrite.Lacks(e.Pos, "substring with a group")
			}
			return "IF(" + text + " REGEXP {1}, REGEXP_SUBSTR(" + text + ", {1}), NULL)", translatePattern(e, "", 2, true)
		},
		"regexp_replace": f.chooseReplace,
		"ltrim":          f.trim(`\A[#]+`), "rtrim": f.trim(`[#]+\z`),
		"like": func(e *plan.Expr) (string, *core.Error) {
			// The column's own LIKE finds at least as much, and can use its index.
			if source, constant := rewrite.Constant(e.Args[1]); constant && e.Args[0].Op == plan.Column && prefix.MatchString(source) {
				return "({0} LIKE {1} AND " + text + " LIKE {1})", nil
			}
			return "", nil
		},
		"encode": func(e *plan.Expr) (string, *core.Error) {
			how, _ := rewrite.Constant(e.Args[1])
			return map[string]string{"hex": "LOWER(HEX({0}))", "base64": "TO_BASE64({0})"}[how], nil
		},
		"translate": f.chooseTranslate,
	}
}

var prefix = regexp.MustCompile(`^[ -$&-\[\]^a-~]+%$`)

// translatePattern replaces a call's second argument. Its flags, if it has them, are the argument at flagsAt.
func translatePattern(e *plan.Expr, flags string, flagsAt int, extracts bool) *core.Error {
	source, ok := rewrite.Constant(e.Args[1])
	if flagsAt < len(e.Args) && ok {
		flags, ok = rewrite.Constant(e.Args[flagsAt])
	}
	translated, known := pattern.Regexp(source, flags)
	if !ok || !known {
		return rewrite.Lacks(e.Pos, "a regular expression that is not a constant, or has back references or lookaround,")
	}
	// Which text matched is the same only if there is no choice between lengths, and no match is empty.
	if extracts && (strings.Contains(source, "|") || regexp.MustCompile(translated).MatchString("")) {
		return rewrite.Lacks(e.Pos, e.Func.Name+" with |, or with a pattern that can match nothing,")
	}
	e.Args[1] = rewrite.Value(core.Text, translated)
	return nil
}

var marks = regexp.MustCompile(`\\.?|\$`)

func (f flavour) chooseReplace(e *plan.Expr) (string, *core.Error) {
	with, constant := rewrite.Constant(e.Args[2])
	flags := ""
	if len(e.Args) == 4 {
		flags, _ = rewrite.Constant(e.Args[3])
	}
	first := !strings.Contains(flags, "g")
	if !constant || first && f.maria {
		return "", rewrite.Lacks(e.Pos, "this form of regexp_replace").Hintf("give a constant replacement, and the flag 'g'")
	}
	if err := translatePattern(e, "", 3, true); err != nil {
		return "", err
	}
	group, dollar := "$", `\$`
	if f.maria {
		group, dollar = `\`, "$"
	}
	e.Args[2] = rewrite.Value(core.Text, marks.ReplaceAllStringFunc(with, func(mark string) string {
		switch {
		case mark == "$":
			return dollar
		case mark == `\&`:
			return group + "0"
		case mark >= `\1` && mark <= `\9`:
			return group + mark[1:]
		case mark == `\\`:
			return mark
		}
		return `\` + mark
	}))
	if first {
		return "REGEXP_REPLACE(" + f.exact("{0}") + ", {1}, {2}, 1, 1)", nil
	}
	return "REGEXP_REPLACE(" + f.exact("{0}") + ", {1}, {2})", nil
}

// trim takes off any of some constant characters. The servers' own TRIM would take them for one word.
func (f flavour) trim(template string) chooser {
	return func(e *plan.Expr) (string, *core.Error) {
		if len(e.Args) == 1 {
			return "", nil
		}
		characters, constant := rewrite.Constant(e.Args[1])
		if !constant || characters == "" {
			return "", nil
		}
		class := ""
		for _, r := range characters {
			class += `\x{` + strconv.FormatInt(int64(r), 16) + "}"
		}
		e.Args[1] = rewrite.Value(core.Text, strings.Replace(template, "#", class, 1))
		return "REGEXP_REPLACE(" + f.exact("{0}") + ", {1}, '')", nil
	}
}

// chooseTranslate replaces one character after another, where no replacement would be replaced again.
func (f flavour) chooseTranslate(e *plan.Expr) (string, *core.Error) {
	from, ok := rewrite.Constant(e.Args[1])
	to, constant := rewrite.Constant(e.Args[2])
	if !ok || !constant || strings.ContainsAny(to, from) || len(from) > 100 {
		return "", nil
	}
	text, others := e.Args[0], append(strings.Split(to, ""), make([]string, len(from))...)
	for i, character := range strings.Split(from, "") {
		text = rewrite.Call("replace", text, rewrite.Value(core.Text, character), rewrite.Value(core.Text, others[i]))
	}
	e.Args = []*plan.Expr{text}
	return "{0}", nil
}

// foldPatterns writes a constant SIMILAR TO pattern as a regular expression.
func foldPatterns(e *plan.Expr) {
	if !e.Calls("similar_to_escape") {
		return
	}
	text, ok := rewrite.Constant(e.Args[0])
	escape := `\`
	if len(e.Args) == 2 && ok {
		escape, ok = rewrite.Constant(e.Args[1])
	}
	if source, known := pattern.Similar(text, escape); ok && known {
		*e = *rewrite.Value(core.Text, source)
	}
}
