package action

import (
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// maxQuestionValues bounds what one question can add to a prompt.
const maxQuestionValues = 60

const (
	monthName = `(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?`
	unitName  = `(day|week|month|quarter|year)`
	yearText  = `((?:19|20)\d\d)`
	nameWord  = `\p{Lu}(?:['’]\p{Lu})?[\pL&-]+`
)

var (
	numberWords = strings.Fields("zero one two three four five six seven eight nine ten eleven twelve")
	count       = `(\d{1,4}|` + strings.Join(numberWords, "|") + `)`
)

// A finder turns a phrase of the question into values. What one finder takes, the later ones do not see.
type finder struct {
	pattern *regexp.Regexp
	values  func(match []string, today time.Time) []Value
}

func find(pattern string, values func([]string, time.Time) []Value) finder {
	return finder{regexp.MustCompile(pattern), values}
}

// finders are built at first use, so that commands with no actions do not pay for them.
var finders = sync.OnceValue(func() []finder {
	return []finder{
		find(`"([^"]+)"|“([^”]+)”|„([^“]+)“|«([^»]+)»|‘([^’]+)’|`+"`([^`]+)`"+`|(?:^|[\s(])'([^']+)'`, func(m []string, _ time.Time) []Value {
			return []Value{{Type: Text, Text: strings.Join(m[1:], "")}}
		}),
		find(`[\w.+-]+@[\w-]+(?:\.[\w-]+)+`, whole),
		find(`\b(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d)?)`, func(m []string, _ time.Time) []Value {
			return []Value{{Type: Timestamp, Text: m[1] + " " + m[2]}}
		}),
		find(`\b(\d{4})-(\d\d)-(\d\d)\b`, func(m []string, _ time.Time) []Value { return day(m[0], m[1], atoi(m[2]), m[3]) }),
		find(`(?i)\b`+monthName+` (\d\d?)(?:st|nd|rd|th)?,? `+yearText+`\b`, func(m []string, _ time.Time) []Value { return day(m[0], m[3], month(m[1]), m[2]) }),
		find(`(?i)\b(\d\d?)(?:st|nd|rd|th)? (?:of )?`+monthName+`,? `+yearText+`\b`, func(m []string, _ time.Time) []Value { return day(m[0], m[3], month(m[2]), m[1]) }),
		find(`(?i)\b`+monthName+` (?:of )?`+yearText+`\b`, func(m []string, _ time.Time) []Value {
			return period(m[0], date(atoi(m[2]), month(m[1]), 1), "month", 1)
		}),
		find(`(?i)\bQ([1-4]) (?:of )?`+yearText+`\b`, func(m []string, _ time.Time) []Value {
			return period(m[0], date(atoi(m[2]), 3*atoi(m[1])-2, 1), "quarter", 1)
		}),
		find(`(?i)\b(?:last|past|previous|(next)) `+count+` `+unitName+`s?\b`, recent),
		find(`(?i)\b(this|last|previous|next) `+unitName+`\b`, func(m []string, today time.Time) []Value {
			unit := strings.ToLower(m[2])
			steps := map[string]int{"last": -1, "previous": -1, "next": 1}[strings.ToLower(m[1])]
			return period(m[0], add(startOf(today, unit), unit, steps), unit, 1)
		}),
		find(`(?i)\b(?:yesterday|today|tomorrow)\b`, func(m []string, today time.Time) []Value {
			return period(m[0], add(today, "day", map[string]int{"yesterday": -1, "tomorrow": 1}[strings.ToLower(m[0])]), "day", 1)
		}),
		find(`(?i)\b`+count+`[ -](second|minute|hour|day|week|month|year)s?\b`, func(m []string, _ time.Time) []Value {
			n := strconv.Itoa(atoi(m[1]))
			return []Value{{Type: Interval, Text: n + " " + strings.ToLower(m[2]) + "s"}, {Type: Number, Text: n}}
		}),
		find(`\b\pL+[-_]?\d[\w-]*\b`, whole), // a code, such as SKU-12
		find(`(?i)(?:\B-)?\b(\d{1,3}(?:,\d{3})+|\d+)(\.\d+)?(%|k\b| thousand\b| million\b| billion\b)?`, number),
		find(`(?i)\b(?:`+strings.Join(numberWords, "|")+`)\b`, func(m []string, _ time.Time) []Value {
			return []Value{{Type: Number, Text: strconv.Itoa(atoi(m[0]))}}
		}),
		// A name is a run of capitalised words. A sentence's first word is capitalised anyway.
		find(`([^.?!\s]\s+)(`+nameWord+`(?: `+nameWord+`)*)`, func(m []string, _ time.Time) []Value {
			return []Value{{Type: Text, Text: m[2]}}
		}),
	}
})

// QuestionValues are the values that a question states. Ranges count from today, in the database's zone.
func QuestionValues(question string, today time.Time) []Value {
	today = date(today.Year(), int(today.Month()), today.Day())
	var values []Value
	for _, f := range finders() {
		question = f.pattern.ReplaceAllStringFunc(question, func(phrase string) string {
			if len(values) < maxQuestionValues {
				values = append(values, f.values(f.pattern.FindStringSubmatch(phrase), today)...)
			}
			return " _ "
		})
	}
	return values
}

func whole(m []string, _ time.Time) []Value { return []Value{{Type: Text, Text: m[0]}} }

func number(m []string, _ time.Time) []Value {
	digits := strings.ReplaceAll(m[1], ",", "") + m[2]
	if m[0][0] == '-' {
		digits = "-" + digits
	}
	suffix := strings.ToLower(strings.TrimSpace(m[3]))
	plain := []Value{{Type: Number, Text: digits}}
	if power, ok := map[string]string{"%": "e-2", "k": "e3", "thousand": "e3", "million": "e6", "billion": "e9"}[suffix]; ok {
		scaled, _ := new(big.Rat).SetString(digits + power)
		places, _ := scaled.FloatPrec()
		values := []Value{{Type: Number, Text: scaled.FloatString(places), Note: m[0]}}
		if suffix == "%" {
			return append(plain, values...)
		}
		return values
	}
	if year := atoi(m[0]); len(m[0]) == 4 && year >= 1900 && year < 2100 {
		return append(period(m[0], date(year, 1, 1), "year", 1), plain...)
	}
	return plain
}

// recent reads "last 7 days" as from seven days ago until the end of today.
func recent(m []string, today time.Time) []Value {
	n, unit := atoi(m[2]), strings.ToLower(m[3])
	if m[1] != "" {
		return bounds(m[0], today, add(add(today, unit, n), "day", 1))
	}
	return bounds(m[0], add(today, unit, -n), add(today, "day", 1))
}

func day(phrase, year string, month int, dayText string) []Value {
	d := date(atoi(year), month, atoi(dayText))
	if int(d.Month()) != month { // there is no such day
		return nil
	}
	return period(phrase, d, "day", 1)
}

func period(phrase string, start time.Time, unit string, n int) []Value {
	return bounds(phrase, start, add(start, unit, n))
}

func bounds(phrase string, start, after time.Time) []Value {
	return []Value{
		{Type: Date, Text: start.Format(time.DateOnly), Note: "start of " + phrase},
		{Type: Date, Text: after.Format(time.DateOnly), Note: "just after " + phrase},
	}
}

func date(year, month, day int) time.Time {
	return time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
}

var monthsIn = map[string]int{"month": 1, "quarter": 3, "year": 12}

// add counts months as PostgreSQL does: a month before 31 March is the last of February.
func add(d time.Time, unit string, n int) time.Time {
	switch unit {
	case "day":
		return d.AddDate(0, 0, n)
	case "week":
		return d.AddDate(0, 0, 7*n)
	}
	last := date(d.Year(), int(d.Month())+n*monthsIn[unit]+1, 0)
	return date(last.Year(), int(last.Month()), min(d.Day(), last.Day()))
}

func startOf(d time.Time, unit string) time.Time {
	switch unit {
	case "day":
		return d
	case "week":
		return d.AddDate(0, 0, -(int(d.Weekday())+6)%7)
	}
	return date(d.Year(), int(d.Month())-(int(d.Month())-1)%monthsIn[unit], 1)
}

func month(name string) int {
	return strings.Index("janfebmaraprmayjunjulaugsepoctnovdec", strings.ToLower(name[:3]))/3 + 1
}

// atoi reads digits or a number word that a pattern has matched.
func atoi(text string) int {
	if n := slices.Index(numberWords, strings.ToLower(text)); n >= 0 {
		return n
	}
	n, _ := strconv.Atoi(text)
	return n
}
