package figures

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// A mention is a number or a date as a text writes it.
type mention struct {
	start, end int
	text       string
	// before and after are the rest of its line, in lower case and without emphasis marks.
	before, after string
	tone          tone

	readings []reading // of a number; "5m" has two
	percent  bool
	money    bool
	plain    bool     // digits alone, so it may be a count or a year
	moments  []moment // of a date; "3/4/2025" has two
	until    *moment  // the second day of "March 3–9"
	// parts are what "10 200" is if it is not one number.
	parts []mention
}

func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// scan finds a text's numbers and dates, in order. Digits inside a name, as in "Q3" or "result_1", are neither.
func scan(text string) []mention {
	var found []mention
	marks := decimalMarks(text)
	for at := 0; at < len(text); {
		c, size := utf8.DecodeRuneInString(text[at:])
		if !unicode.IsDigit(c) && !isLetter(c) {
			at += size
			continue
		}
		m, ok := scanDate(text, at)
		switch {
		case ok:
		case isDigit(c):
			m, ok = scanNumber(text, at, marks)
		case unicode.IsDigit(c): // of another script: it has no reading, so it is marked and not passed over
			m, ok = mention{start: at, end: len(text) - len(strings.TrimLeftFunc(text[at:], unicode.IsDigit))}, true
		default:
			m, ok = scanWords(text, at)
		}
		if ok {
			m.place(text)
			found = append(found, m)
			at = m.end
		} else {
			at = endOfName(text, at)
		}
	}
	return found
}

var emphasis = strings.NewReplacer("*", "", "`", "")

func (m *mention) place(text string) {
	const reach = 200
	before, after := text[max(0, m.start-reach):m.start], text[m.end:min(len(text), m.end+reach)]
	after, _, _ = strings.Cut(after, "\n")
	m.text = text[m.start:m.end]
	m.before = emphasis.Replace(strings.ToLower(before[strings.LastIndexByte(before, '\n')+1:]))
	m.after = emphasis.Replace(strings.ToLower(after))
	for i := range m.parts {
		m.parts[i].place(text)
	}
}

func isDigit(c rune) bool { return c >= '0' && c <= '9' }

// isLetter leaves out the scripts that put no space before a number.
func isLetter(c rune) bool { return unicode.IsLetter(c) && c < 0x0E00 }

var (
	uuid         = pattern(`^[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}`)
	currencyCode = pattern(`^(?:USD|EUR|GBP|JPY|CHF|CAD|AUD|INR|CNY|SEK|NOK|DKK|PLN|BRL|Rs|kr|x)\d`)
)

func endOfName(text string, at int) int {
	if id := uuid().FindString(text[at:]); id != "" {
		return at + len(id)
	}
	if code := currencyCode().FindString(text[at:]); code != "" {
		return at + len(code) - 1
	}
	return len(text) - len(strings.TrimLeftFunc(text[at:], func(c rune) bool { return isLetter(c) || isDigit(c) || c == '_' }))
}

var (
	code       = pattern("(?is)```+ *(?:run-sql|sql|postgres(?:ql)?)\\b.*?```|\\bhttps?://[^\\s)]+")
	inlineCode = pattern("`[^`\n]*[A-Za-z][^`\n]*`")
	listItem   = pattern(`^[\s>#*_-]*(?:(?i:step|rank) )?(\d{1,3})(?:[.)]|:\*)[*_]*\s+\S`)
	rankHeader = pattern(`(?i)^\s*\|[\s*]*(?:#|rank|no\.?|pos\.?|position|place)?[\s*]*\|`)
	tableRank  = pattern(`^\s*\|[\s*#]*(\d{1,3})[\s*.]*\|`)
	ranking    = pattern(`(?i)#1\b|\b(?:step|rank|ranks|ranked) #?\d{1,2}\b`)
)

// blankLayout blanks the digits of an answer that claim nothing: queries shown for display,
// addresses, and the numbers that count a list's items. Every other byte keeps its place.
func blankLayout(text string, tables []Table) string {
	blank := func(s string) string { return strings.Repeat(" ", len(s)) }
	text = ranking().ReplaceAllStringFunc(code().ReplaceAllStringFunc(text, blank), blank)
	text = inlineCode().ReplaceAllStringFunc(text, func(span string) string {
		for _, t := range tables {
			if strings.Contains(t.Query, strings.Trim(span, "`")) {
				return blank(span)
			}
		}
		return span
	})

	var b strings.Builder
	next := map[int]int{} // by where the number starts, since lists nest
	ranked := false
	for line := range strings.Lines(text) {
		ranked = strings.Contains(line, "|") && (ranked || rankHeader().MatchString(line))
		at := listItem().FindStringSubmatchIndex(line)
		if ranked {
			at = tableRank().FindStringSubmatchIndex(line)
		}
		if at != nil {
			if n, _ := strconv.Atoi(line[at[2]:at[3]]); n == 1 || n == next[at[2]] || n == next[-1] {
				next[at[2]], next[-1] = n+1, n+1
				line = line[:at[2]] + blank(line[at[2]:at[3]]) + line[at[3]:]
			}
		}
		b.WriteString(line)
	}
	return b.String()
}
