package compute

import (
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/weir/weir/internal/core"
)

var textFuncs = map[string]Func{
	"||(bytea, bytea)": of2(func(a, b []byte) []byte { return slices.Concat(a, b) }),
	"concat":           func(c *Call) any { return strings.Join(c.texts(0), "") },
	"concat_ws": func(c *Call) any {
		if c.Args[0] == nil {
			return nil
		}
		return strings.Join(c.texts(1), c.text(0))
	},
	"replace": func(c *Call) any {
		s, old, with := c.text(0), c.text(1), c.text(2)
		if old == "" {
			return s
		}
		need(len(s)+strings.Count(s, old)*len(with) <= MaxSize, tooLarge)
		return strings.ReplaceAll(s, old, with)
	},
	"format":  format,
	"lower":   of1(strings.ToLower),
	"upper":   of1(strings.ToUpper),
	"initcap": of1(initcap),
	"lpad":    func(c *Call) any { return pad(c.text(0), c.int(1), optional(c, 2, " "), true) },
	"rpad":    func(c *Call) any { return pad(c.text(0), c.int(1), optional(c, 2, " "), false) },
	"left":    of2(left),
	"right": of2(func(s string, n int64) string {
		if n == 0 {
			return ""
		}
		return s[len(left(s, -n)):]
	}),
	"substr": func(c *Call) any {
		s, start, count := c.text(0), c.int(1), optional(c, 2, int64(1<<40))
		need(count >= 0, negativeLength)
		s = left(s, max(start+count-1, 0))
		return s[len(left(s, max(start-1, 0))):]
	},
	"translate": translate,
	"split_part": func(c *Call) any {
		fields, n := split(c.text(0), c.text(1)), c.int(2)
		if need(n != 0, badArgument); n < 0 {
			n += int64(len(fields)) + 1
		}
		if n < 1 || n > int64(len(fields)) {
			return ""
		}
		return fields[n-1]
	},
	"reverse": of1(func(s string) string {
		runes := []rune(s)
		slices.Reverse(runes)
		return string(runes)
	}),
	"repeat": of2(func(s string, n int64) string {
		need(n <= MaxSize/int64(max(len(s), 1)), tooLarge)
		return strings.Repeat(s, int(max(n, 0)))
	}),
	"ascii": of1(func(s string) int64 {
		r, size := utf8.DecodeRuneInString(s)
		return int64(r) * int64(min(size, 1))
	}),
	"chr": of1(func(n int64) string {
		need(n > 0 && n <= unicode.MaxRune && utf8.ValidRune(rune(n)), badArgument)
		return string(rune(n))
	}),
	"md5(text)":  of1(func(s string) string { return md5Hex([]byte(s)) }),
	"md5(bytea)": of1(md5Hex),
	"sha256":     of1(func(b []byte) []byte { sum := sha256.Sum256(b); return sum[:] }),
	"encode": of2(func(b []byte, how string) string {
		if isHex(how) {
			return hex.EncodeToString(b)
		}
		var text []byte
		for line := range slices.Chunk(b, 57) {
			if text = base64.StdEncoding.AppendEncode(text, line); len(line) == 57 {
				text = append(text, '\n')
			}
		}
		return string(text)
	}),
	"decode": of2(func(s, how string) []byte {
		decode := base64.StdEncoding.DecodeString
		if isHex(how) {
			decode = hex.DecodeString
		}
		b, err := decode(strings.Join(strings.Fields(s), ""))
		need(err == nil, badArgument)
		return b
	}),
	"convert_to": of2(func(s, encoding string) []byte { needUTF8(encoding); return []byte(s) }),
	"convert_from": of2(func(b []byte, encoding string) string {
		needUTF8(encoding)
		need(utf8.Valid(b) && !slices.Contains(b, 0), badEncoding)
		return string(b)
	}),
	"to_hex": func(c *Call) any {
		if c.Types[0].Kind == core.Int4 {
			return strconv.FormatUint(uint64(uint32(c.int(0))), 16)
		}
		return strconv.FormatUint(uint64(c.int(0)), 16)
	},
	"quote_literal": func(c *Call) any {
		text := "'" + strings.ReplaceAll(c.Text(c.Types[0], c.Args[0]), "'", "''") + "'"
		if strings.Contains(text, `\`) {
			return "E" + strings.ReplaceAll(text, `\`, `\\`)
		}
		return text
	},
}

// texts are the arguments from one on that are not NULL.
func (c *Call) texts(from int) (texts []string) {
	for i := from; i < len(c.Args); i++ {
		if c.Args[i] != nil {
			texts = append(texts, c.output(c.Types[i], c.Args[i]))
		}
	}
	return texts
}

func format(c *Call) any {
	if c.Args[0] == nil {
		return nil
	}
	var out strings.Builder
	for rest, next := c.text(0), 1; rest != ""; {
		before, after, found := strings.Cut(rest, "%")
		out.WriteString(before)
		switch {
		case !found:
			return out.String()
		case strings.HasPrefix(after, "%"):
			out.WriteByte('%')
		case strings.HasPrefix(after, "s"):
			if need(next < len(c.Args), badArgument); c.Args[next] != nil {
				out.WriteString(c.output(c.Types[next], c.Args[next]))
			}
			next++
		default:
			panic(lacks("format with marks other than %s"))
		}
		rest = after[1:]
	}
	return out.String()
}

func initcap(s string) string {
	inWord := false
	return strings.Map(func(r rune) rune {
		change := unicode.ToUpper
		if inWord {
			change = unicode.ToLower
		}
		inWord = unicode.IsLetter(r) || unicode.IsDigit(r)
		return change(r)
	}, s)
}

// left is the first n characters, or all but the last -n.
func left(s string, n int64) string {
	if n < 0 {
		n = max(n+int64(utf8.RuneCountInString(s)), 0)
	}
	for i := range s {
		if n--; n < 0 {
			return s[:i]
		}
	}
	return s
}

func pad(s string, length int64, fill string, before bool) string {
	need(length <= MaxSize/4, tooLarge)
	missing := length - int64(utf8.RuneCountInString(s))
	if missing <= 0 || fill == "" {
		return left(s, max(length, 0))
	}
	padding := left(strings.Repeat(fill, int(missing)/utf8.RuneCountInString(fill)+1), missing)
	if before {
		return padding + s
	}
	return s + padding
}

func translate(c *Call) any {
	from, to := []rune(c.text(1)), []rune(c.text(2))
	becomes := map[rune]rune{}
	for i, r := range slices.Backward(from) {
		if becomes[r] = -1; i < len(to) {
			becomes[r] = to[i]
		}
	}
	return strings.Map(func(r rune) rune {
		if other, ok := becomes[r]; ok {
			return other
		}
		return r
	}, c.text(0))
}

// split leaves the text whole where the separator is empty.
func split(s, separator string) []string {
	if separator == "" {
		return []string{s}
	}
	return strings.Split(s, separator)
}

func md5Hex(b []byte) string {
	sum := md5.Sum(b)
	return hex.EncodeToString(sum[:])
}

func isHex(how string) bool {
	if !strings.EqualFold(how, "hex") && !strings.EqualFold(how, "base64") {
		panic(lacks("an encoding other than 'hex' and 'base64'"))
	}
	return strings.EqualFold(how, "hex")
}

func needUTF8(encoding string) {
	if !strings.EqualFold(strings.ReplaceAll(encoding, "-", ""), "utf8") {
		panic(lacks("an encoding other than 'UTF8'"))
	}
}
