package funcs

import (
	"slices"
	"strings"
)

// Spans are the units of date_trunc, and Fields those of extract and date_part.
var (
	Spans  = []string{"microsecond", "millisecond", "second", "minute", "hour", "day", "week", "month", "quarter", "year", "decade", "century", "millennium"}
	Fields = append([]string{"dow", "isodow", "doy", "isoyear", "epoch", "julian", "timezone", "timezone_hour", "timezone_minute"}, Spans...)
)

var unitSpellings = map[string]string{
	"us": "microsecond", "usec": "microsecond", "ms": "millisecond", "msec": "millisecond", "s": "second", "sec": "second",
	"m": "minute", "min": "minute", "h": "hour", "hr": "hour", "d": "day", "w": "week", "mon": "month", "qtr": "quarter",
	"y": "year", "yr": "year", "centuries": "century", "millennia": "millennium",
}

// Units lists the units that the function takes.
func (f *Func) Units() []string {
	if f.Name == "date_trunc" {
		return Spans
	}
	return Fields
}

// UnitNamed finds the entry of units that text spells, in any case, plural or shortened.
func UnitNamed(text string, units []string) (string, bool) {
	text = strings.ToLower(text)
	for _, word := range []string{text, strings.TrimSuffix(text, "s")} {
		if full, ok := unitSpellings[word]; ok {
			word = full
		}
		if i := slices.Index(units, word); i >= 0 {
			return units[i], true
		}
	}
	return "", false
}
