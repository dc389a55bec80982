package figures

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A reading is a value that a mention may mean. Its last written digit counts 10^exponent.
type reading struct {
	value    *big.Rat
	rough    float64
	exponent int
	decimals bool // were written, so its zeros are meant
	// strict readings are unlikely ones, which no rounding may help.
	strict bool
}

// maxDigits is beyond any figure. A longer run of digits has no reading, so nothing backs it.
const maxDigits = 80

func newReading(digits string, exponent int) reading {
	value, _ := new(big.Rat).SetString(strings.TrimLeft(digits, "0") + "0e" + strconv.Itoa(exponent-1))
	return reading{value: value, exponent: exponent, decimals: exponent < 0}
}

func (r reading) scaled(power int) reading {
	r.value, r.exponent = new(big.Rat).Mul(r.value, tenTo(power)), r.exponent+power
	return r
}

func tenTo(power int) *big.Rat { return newReading("1", power).value }

// marks says which decimal marks a text clearly uses. That settles "1,250" and "1.250".
type marks struct{ point, comma bool }

var (
	pointDecimal = pattern(`\d\.(?:\d{1,2}|\d{4,})(?:$|[^\d.]|\.\D|\.$)|\d,\d{3}[,.]\d`)
	commaDecimal = pattern(`\d,\d{1,2}(?:$|[^\d,]|,\D)|\d\.\d{3}[,.]\d`)
)

func decimalMarks(text string) marks {
	return marks{strings.Contains(text, ".") && pointDecimal().MatchString(text), strings.Contains(text, ",") && commaDecimal().MatchString(text)}
}

const gap = `[ \x{a0}\x{202f}\x{2009}]`

var (
	spacedDigits = pattern(`^(\d{1,3}(?:` + gap + `\d{3})+(?:[.,]\d+)?)(?:\D|$)`)
	digits       = pattern(`^\d+(?:[.,'’]\d+)*`)
	pointStyle   = pattern(`^(\d+|[1-9]\d{0,2}(?:,\d{3})+|\d{1,2}(?:,\d\d)+,\d{3}|\d{1,3}(?:(?:['’]|` + gap + `)\d{3})+)(?:\.(\d+))?$`)
	commaStyle   = pattern(`^(\d+|[1-9]\d{0,2}(?:(?:\.|` + gap + `)\d{3})+)(?:,(\d+))?$`)
	suffix       = pattern(`^(?:[eE]([+-]?\d{1,3})\b|` + gap + `?(%|(?i:per ?cent|percentage points?|pct|pp)\b)` +
		`|(?:` + gap + `|-)?((?i:thousand|million|billion|trillion|lakh|crore|mio|mrd|mn|mln|bn)|[kKM])\b|([mbBT]|MM)\b)`)
	nameTail = pattern(`^(?:(?:st|nd|rd|th)\b|[A-Za-z]+_?\d|_[A-Za-z\d])`)
)

var scales = map[string]int{
	"k": 3, "thousand": 3, "lakh": 5, "m": 6, "mm": 6, "mn": 6, "mln": 6, "mio": 6, "million": 6, "crore": 7,
	"b": 9, "bn": 9, "mrd": 9, "billion": 9, "t": 12, "trillion": 12,
}

func readDigits(text string, used marks) []reading {
	if len(text) > maxDigits {
		return nil
	}
	read := func(match []string) reading {
		whole := strings.Map(func(c rune) rune {
			if isDigit(c) {
				return c
			}
			return -1
		}, match[1])
		return newReading(whole+match[2], -len(match[2]))
	}
	point, comma := pointStyle().FindStringSubmatch(text), commaStyle().FindStringSubmatch(text)
	switch {
	case comma != nil && point == nil:
		return []reading{read(comma)}
	case comma != nil && used.comma && !used.point:
		return []reading{read(comma), read(point)}
	case point == nil:
		return nil
	case comma != nil && point[2] != "" && !used.point:
		thousands := read(comma)
		thousands.strict = true
		return []reading{read(point), thousands}
	}
	return []reading{read(point)}
}

// scanNumber reads the number whose first digit is at text[at].
func scanNumber(text string, at int, used marks) (mention, bool) {
	if uuid().MatchString(text[at:]) {
		return mention{}, false
	}
	match := spacedDigits().FindStringSubmatch(text[at:])
	if match == nil {
		return number(text, at, digits().FindString(text[at:min(len(text), at+2*maxDigits)]), used)
	}
	spaced := match[1]
	m, ok := number(text, at, spaced, used)
	if first, rest, found := strings.Cut(spaced, " "); found && !strings.Contains(rest, " ") {
		a, _ := number(text, at, first, used)
		b, _ := number(text, at+len(first)+1, rest, used)
		m.parts = []mention{a, b}
	}
	return m, ok
}

func number(text string, at int, written string, used marks) (mention, bool) {
	m := mention{start: at, end: at + len(written), readings: readDigits(written, used)}
	listed := at > 1 && text[at-1] == ',' && isDigit(rune(text[at-2]))
	if first, _, found := strings.Cut(written, ","); (m.readings == nil || listed) && found && !strings.Contains(written, ".") {
		return number(text, at, first, used) // a list, as in "1,2,3"
	}
	if before := text[:at]; strings.HasSuffix(before, ".") && (at == 1 || strings.ContainsAny(before[at-2:at-1], " ($-")) {
		m.start, m.readings = at-1, readDigits("0."+written, marks{point: true})
	}
	negative := m.takePrefix(text)

	switch match := suffix().FindStringSubmatch(text[m.end:]); {
	case match == nil && nameTail().MatchString(text[m.end:]):
		return m, false
	case match == nil:
		m.plain = !m.money && !negative && m.start == at && !slices.ContainsFunc(m.readings, func(r reading) bool { return r.decimals })
	case match[2] != "":
		m.end, m.percent = m.end+len(match[0]), true
	default:
		m.end += len(match[0])
		power, err := strconv.Atoi(match[1])
		if err != nil {
			power = scales[strings.ToLower(match[3]+match[4])]
		}
		unscaled := m.readings
		m.readings = nil
		for _, r := range unscaled {
			if !r.strict {
				m.readings = append(m.readings, r.scaled(power))
			}
		}
		if match[4] == "m" && !m.money { // metres or minutes
			m.readings = append(m.readings, unscaled...)
		}
	}
	for i := 0; negative && i < len(m.readings); i++ {
		m.readings[i].value = new(big.Rat).Neg(m.readings[i].value)
	}
	return m, true
}

// takePrefix moves the start over a currency sign and a minus sign. A dash after a digit or a letter joins, as in "10-20".
func (m *mention) takePrefix(text string) (negative bool) {
	for range 2 {
		c, size := utf8.DecodeLastRuneInString(text[:m.start])
		previous, _ := utf8.DecodeLastRuneInString(text[:m.start-size])
		switch {
		case unicode.Is(unicode.Sc, c) && !m.money:
			m.money = true
		case strings.ContainsRune("-−–", c) && !negative && !isDigit(previous) && !isLetter(previous) && !strings.ContainsRune("%-)", previous):
			negative = true
		default:
			return negative
		}
		m.start -= size
	}
	return negative
}

var numberWords = func() map[string]int64 {
	words := map[string]int64{"hundred": 100, "thousand": 1e3, "million": 1e6, "billion": 1e9}
	for i, word := range strings.Fields("one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen") {
		words[word] = int64(i + 1)
	}
	for i, word := range strings.Fields("twenty thirty forty fifty sixty seventy eighty ninety") {
		words[word] = int64(10 * (i + 2))
	}
	return words
}()

// scanWords reads a number in English words. Up to ten they are mostly prose, as in "two things to note".
func scanWords(text string, at int) (mention, bool) {
	m := mention{start: at, plain: true}
	var total, group, last int64
	for range 12 {
		end := endOfName(text, at)
		n := numberWords[strings.ToLower(text[at:end])]
		if n == 0 || n >= 100 && group == 0 || n < 100 && last > 0 && last < 100 && (last < 20 || n >= 10) || n == 100 && group >= 100 {
			break
		}
		switch {
		case n > 100:
			total, group = total+group*n, 0
		case n == 100:
			group *= n
		default:
			group += n
		}
		if m.end, last, at = end, n, end; n >= 100 && strings.HasPrefix(text[at:], " and ") {
			at += len(" and")
		}
		if at == len(text) || text[at] != ' ' && text[at] != '-' {
			break
		}
		at++
	}
	if total+group <= 10 {
		return m, false
	}
	m.readings = []reading{newReading(strconv.FormatInt(total+group, 10), 0)}
	if last > 100 {
		m.readings[0].exponent = len(strconv.FormatInt(last, 10)) - 1
	}
	if match := suffix().FindStringSubmatch(text[m.end:]); match != nil && match[2] != "" {
		m.end, m.percent, m.plain = m.end+len(match[0]), true, false
	}
	return m, true
}
