package pattern

import (
	"regexp"
	"strings"
)

// Regexp writes one of PostgreSQL's regular expressions, with its flags, in the syntax
// that RE2, PCRE, ICU and Java share. It reports false for the rest, such as a back
// reference. Where a choice could match at two lengths, PostgreSQL takes the longer,
// and those libraries by default the earlier.
func Regexp(text, flags string) (string, bool) {
	if rest, ok := strings.CutPrefix(text, "(?i)"); ok {
		text, flags = rest, flags+"i"
	}
	if strings.Trim(flags, "gic") != "" {
		return "", false
	}
	var out strings.Builder
	if out.WriteString("(?s"); strings.LastIndexByte(flags, 'i') > strings.LastIndexByte(flags, 'c') {
		out.WriteString("i")
	}
	out.WriteString(")")
	inClass := false
	for text != "" {
		token := tokens.FindString(text)
		if inClass {
			token = classTokens.FindString(text)
		}
		text = text[len(token):]
		written, ok := translate(token, inClass)
		if !ok {
			return "", false
		}
		out.WriteString(written)
		inClass = inClass && token != "]" || !inClass && token[0] == '['
	}
	_, err := regexp.Compile(out.String())
	return out.String(), err == nil && !inClass
}

var (
	tokens      = regexp.MustCompile(`(?s)^(?:\\.|\[\^?\]?|\(\?.?|\{\d+(?:,\d*)?\}|.)`)
	classTokens = regexp.MustCompile(`(?s)^(?:\\.|\[[:.=][^\]]*\]|.)`)
)

// classes are spelled out, since the libraries disagree on whether they reach beyond ASCII.
var classes = map[string]string{
	`\d`: `0-9`, `\s`: ` \t\n\r\f\x0B`, `\w`: `\p{L}\p{Nd}_`, "[:digit:]": `0-9`, "[:space:]": ` \t\n\r\f\x0B`, "[:alpha:]": `\p{L}`,
	"[:alnum:]": `\p{L}\p{Nd}`, "[:upper:]": `\p{Lu}`, "[:lower:]": `\p{Ll}`, "[:xdigit:]": `0-9A-Fa-f`, "[:blank:]": ` \t`,
}

func translate(token string, inClass bool) (string, bool) {
	escape := token[0] == '\\'
	if class, ok := classes[token]; ok && inClass {
		return class, true
	} else if ok {
		return "[" + class + "]", true
	}
	switch class, negated := classes[strings.ToLower(token)]; {
	case escape && negated:
		return "[^" + class + "]", !inClass
	case escape && len(token) == 2 && !isAlphanumeric(token[1]), token == `\n`, token == `\t`, token == `\r`:
		return token, true
	case inClass && (token == "[" || token == "&" || token == "{" || token == ":"):
		return `\` + token, true
	case inClass:
		return token, !escape && (token[0] != '[')
	case token == "$" || token == `\Z`:
		return `\z`, true
	case token == `\A`:
		return token, true
	case token == `\y`:
		return `\b`, true
	case token == "{" || token == "}" || token == "]":
		return `\` + token, true
	case token[0] == '[' && strings.HasSuffix(token, "]"):
		return token[:len(token)-1] + `\]`, true
	}
	return token, !escape && (!strings.HasPrefix(token, "(?") || token == "(?:")
}

func isAlphanumeric(c byte) bool {
	return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

// Like writes a LIKE pattern as a regular expression. It reports false if the pattern ends in its escape.
func Like(text string) (string, bool) {
	var out strings.Builder
	escaped := false
	for _, r := range text {
		switch {
		case !escaped && r == '\\':
			escaped = true
			continue
		case !escaped && r == '%':
			out.WriteString(".*")
		case !escaped && r == '_':
			out.WriteString(".")
		default:
			out.WriteString(regexp.QuoteMeta(string(r)))
		}
		escaped = false
	}
	return `(?s)\A` + out.String() + `\z`, !escaped
}

// Similar writes a SIMILAR TO pattern as one of PostgreSQL's regular expressions. The escape may be empty.
func Similar(text, escape string) (string, bool) {
	var out strings.Builder
	escaped, inClass := false, false
	for _, r := range text {
		switch c := string(r); {
		case escaped && c == `"`: // marks the part that substring takes
			return "", false
		case escaped:
			out.WriteString(`\` + c)
		case c == escape:
			escaped = true
			continue
		case inClass || c == "[":
			out.WriteString(strings.ReplaceAll(c, `\`, `\\`))
			inClass = c != "]"
		default:
			out.WriteString(similar.Replace(c))
		}
		escaped = false
	}
	return "^(?:" + out.String() + ")$", true
}

var similar = strings.NewReplacer("%", ".*", "_", ".", "(", "(?:", `\`, `\\`, ".", `\.`, "^", `\^`, "$", `\$`)
