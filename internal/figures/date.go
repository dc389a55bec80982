package figures

import (
	"strconv"
	"strings"
	"time"
)

// A moment is a year, month, day, hour, minute and second, each of which may be unsaid.
type moment [6]int

const unsaid = -1

func dayOf(t time.Time) moment {
	return moment{t.Year(), int(t.Month()), t.Day(), unsaid, unsaid, unsaid}
}

// within reports whether all that m says is so of other.
func (m moment) within(other moment) bool {
	for i, part := range m {
		if part != unsaid && part != other[i] {
			return false
		}
	}
	return true
}

const (
	monthName = `(?P<name>Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t(?:ember)?)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b`
	dayNumber = `(?P<d>3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?\b`
	lastDay   = `(?P<until>3[01]|[12]\d|0?[1-9])\b`
	year      = `(?P<y>(?:1[6-9]|2[01])\d\d)`
	clock     = `(?P<h>[01]?\d|2[0-3]):(?P<min>[0-5]\d)(?::(?P<s>[0-5]\d)(?:\.\d+)?)?(?: ?(?P<half>[AaPp])\.?[Mm]\b)?`
)

var date = pattern(`^(?:` + strings.Join([]string{
	`(?P<y>\d{4})[-/](?P<m>\d\d)[-/](?P<d>\d\d)(?:[T ]` + clock + `(?:Z|[+-]\d\d(?::?\d\d)?)?|\b)`,
	year + `-(?P<m>0[1-9]|1[0-2])\b`,
	`(?P<a>\d\d?)[/.-](?P<b>\d\d?)[/.-]` + year + `\b`,
	`(?P<m>0?[1-9]|1[0-2])/` + year + `\b`,
	monthName + `\.?,? (?:of )?` + year + `\b`,
	monthName + `\.? ` + dayNumber + `(?:[-–]` + lastDay + `)?(?:,? ` + year + `\b)?`,
	dayNumber + `(?:[-–]` + lastDay + `)?\.? (?:of )?` + monthName + `(?:\.?,? ` + year + `\b)?`,
	clock + `\b`,
}, "|") + `)`)

var numberGoesOn = pattern(`^(?:[.,]\d|%)`)

func monthNamed(word string) int {
	for month := time.January; month <= time.December && len(word) >= 3; month++ {
		if name := month.String(); len(word) <= len(name) && strings.EqualFold(name[:len(word)], word) {
			return int(month)
		}
	}
	return unsaid
}

// scanDate reads the date or time of day that starts at text[at].
func scanDate(text string, at int) (mention, bool) {
	if strings.IndexByte("0123456789JFMASOND", text[at]) < 0 {
		return mention{}, false
	}
	match := date().FindStringSubmatch(text[at:min(len(text), at+64)])
	if match == nil {
		return mention{}, false
	}
	said := map[string]string{}
	for i, name := range date().SubexpNames() {
		if match[i] != "" {
			said[name] = match[i]
		}
	}
	part := func(name string) int {
		if n, err := strconv.Atoi(said[name]); err == nil {
			return n
		}
		return unsaid
	}
	m := mention{start: at, end: at + len(match[0])}
	when := moment{part("y"), max(part("m"), monthNamed(said["name"])), part("d"), part("h"), part("min"), part("s")}
	// "May 12.5%" and "in March 12 orders" give a month's figure.
	if !isDigit(rune(text[at])) && when[2] != unsaid && when[0] == unsaid &&
		(numberGoesOn().MatchString(text[m.end:]) || strings.EqualFold(text[max(0, at-3):at], "in ")) {
		return mention{}, false
	}
	if half := strings.ToLower(said["half"]); half != "" {
		if when[3] %= 12; half == "p" {
			when[3] += 12
		}
	}
	m.moments = []moment{when}
	if a, b := part("a"), part("b"); a != unsaid {
		m.moments = []moment{{when[0], a, b, unsaid, unsaid, unsaid}, {when[0], b, a, unsaid, unsaid, unsaid}}
	}
	if until := part("until"); until != unsaid {
		last := when
		last[2] = until
		m.until = &last
	}
	return m, true
}
