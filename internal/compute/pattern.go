package compute

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/weir/weir/internal/pattern"
)

var patternFuncs = map[string]Func{
	"like":  func(c *Call) any { return c.like(c.text(0), c.text(1)) },
	"ilike": func(c *Call) any { return c.like(strings.ToLower(c.text(0)), strings.ToLower(c.text(1))) },
	"similar_to_escape": func(c *Call) any {
		text, ok := pattern.Similar(c.text(0), optional(c, 1, `\`))
		need(ok, misplacedEscape)
		return text
	},
	"~(text, text)": func(c *Call) any { return c.regexp("").MatchString(c.text(0)) },
	"~*":            func(c *Call) any { return c.regexp("i").MatchString(c.text(0)) },
	"regexp_like":   func(c *Call) any { return c.regexp(optional(c, 2, "")).MatchString(c.text(0)) },
	"substring(text, text)": func(c *Call) any {
		if found := c.matches("", 1); found != nil {
			return groups(c.text(0), found[0])[0]
		}
		return nil
	},
	"regexp_match": func(c *Call) any {
		need(!strings.Contains(optional(c, 2, ""), "g"), badArgument)
		if found := c.matches(optional(c, 2, ""), 1); found != nil {
			return groups(c.text(0), found[0])
		}
		return nil
	},
	"regexp_matches": func(c *Call) any {
		return mapped(c.matches(optional(c, 2, ""), 1), func(match []int) any { return groups(c.text(0), match) })
	},
	"regexp_count(text, text)": func(c *Call) any { return int64(len(c.matches("", -1))) },
	"regexp_substr(text, text)": func(c *Call) any {
		if found := c.matches("", 1); found != nil {
			return c.text(0)[found[0][0]:found[0][1]]
		}
		return nil
	},
	"regexp_instr(text, text)": func(c *Call) any {
		if found := c.matches("", 1); found != nil {
			return int64(utf8.RuneCountInString(c.text(0)[:found[0][0]]) + 1)
		}
		return int64(0)
	},
	"regexp_replace(text, text, text)":       regexpReplace,
	"regexp_replace(text, text, text, text)": regexpReplace,
	"regexp_split_to_array":                  regexpSplit,
	"regexp_split_to_table":                  regexpSplit,
}

func (e *Env) compiled(text, flags string, translate func() string) *regexp.Regexp {
	key := [2]string{text, flags}
	if re := e.regexps[key]; re != nil {
		return re
	}
	re, err := regexp.Compile(translate())
	need(err == nil, tooLarge)
	if e.regexps == nil || len(e.regexps) > 100 {
		e.regexps = map[[2]string]*regexp.Regexp{}
	}
	// PostgreSQL takes the longest match, unless the pattern asks for the shortest.
	if !lazy.MatchString(text) {
		re.Longest()
	}
	e.regexps[key] = re
	return re
}

var lazy = regexp.MustCompile(`[^\\][*+?}]\?`)

func (e *Env) like(s, text string) bool {
	if inner := strings.Trim(text, "%"); !strings.ContainsAny(inner, `%_\`) {
		switch opens, closes := strings.HasPrefix(text, "%"), strings.HasSuffix(text, "%"); {
		case opens && closes:
			return strings.Contains(s, inner)
		case opens:
			return strings.HasSuffix(s, inner)
		case closes:
			return strings.HasPrefix(s, inner)
		}
	}
	return e.compiled(text, "like", func() string {
		re, ok := pattern.Like(text)
		need(ok, misplacedEscape)
		return re
	}).MatchString(s)
}

// regexp is the call's second argument.
func (c *Call) regexp(flags string) *regexp.Regexp {
	return c.compiled(c.text(1), "~"+flags, func() string {
		re, ok := pattern.Regexp(c.text(1), flags)
		if !ok {
			panic(lacks("this regular expression").Hintf("check its brackets, and do without back references, lookaround and flags other than g and i"))
		}
		return re
	})
}

// matches finds the first n matches, or all under the flag g. Unlike Go, PostgreSQL counts an empty one right after another.
func (c *Call) matches(flags string, n int) (all [][]int) {
	if strings.Contains(flags, "g") {
		n = -1
	}
	re, s := c.regexp(flags), c.text(0)
	found := re.FindAllStringSubmatchIndex(s, n)
	if n != -1 || !re.MatchString("") {
		return found
	}
	for i, match := range found {
		all = append(all, match)
		if end := match[1]; end > match[0] && (i+1 == len(found) || found[i+1][0] > end) {
			if strings.ContainsAny(c.text(1), `^$(\`) {
				panic(lacks("every match of a regular expression that can match nothing").Hintf("write + in place of *"))
			}
			all = append(all, []int{end, end})
		}
	}
	return all
}

// groups are the texts of a match's groups or, if it has none, of the whole.
func groups(s string, match []int) (texts []any) {
	for i := min(2, len(match)-2); i < len(match); i += 2 {
		if texts = append(texts, nil); match[i] >= 0 {
			texts[len(texts)-1] = s[match[i]:match[i+1]]
		}
	}
	return texts
}

var references = regexp.MustCompile(`\\[1-9&\\]|\$`)

func regexpReplace(c *Call) any {
	template := references.ReplaceAllStringFunc(c.text(2), func(mark string) string {
		switch mark {
		case "$":
			return "$$"
		case `\\`:
			return `\`
		case `\&`:
			return "${0}"
		}
		return "${" + mark[1:] + "}"
	})
	s, flags, done := c.text(0), optional(c, 3, ""), 0
	var out []byte
	for _, match := range c.matches(flags, 1) {
		out, done = c.regexp(flags).ExpandString(append(out, s[done:match[0]]...), template, s, match), match[1]
		need(len(out) <= MaxSize, tooLarge)
	}
	return string(out) + s[done:]
}

func regexpSplit(c *Call) any {
	s, done := c.text(0), 0
	var parts []any
	for _, match := range c.regexp(optional(c, 2, "")).FindAllStringIndex(s, -1) {
		if match[0] < len(s) && match[1] > done {
			parts, done = append(parts, s[done:match[0]]), match[1]
		}
	}
	return append(parts, s[done:])
}
