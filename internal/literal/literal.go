// Package literal checks a constant against its type and writes it in one
// canonical form, so that every engine is given the same value.
package literal

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/core"
)

var (
	// ErrInvalid means that the text is not a value of the type.
	ErrInvalid = errors.New("not a value of the type")
	// ErrUnusual means that PostgreSQL may read the text, but Weir does not: 'Jan 5 2020', 'today', 'NaN'.
	ErrUnusual = errors.New("a spelling that only PostgreSQL reads")
)

// Canonical writes text as a value of type t:
//
//	bool         true, false
//	numbers      plain digits; a decimal keeps its scale
//	date         2006-01-02
//	timestamp    2006-01-02 15:04:05.999999, with +07:00 only if the text had an offset
//	time         15:04:05.999999
//	interval     1 months 2 days 3 microseconds
//	uuid         lower case, with hyphens
//	bytea        \x and hexadecimal digits
func Canonical(t core.Type, text string) (string, error) {
	trimmed := strings.TrimSpace(text)
	switch {
	case t.Array, t.Kind == core.Other:
		return "", ErrUnusual
	case t.IsText():
		return text, nil
	case t.IsNumber():
		return number(t.Kind, trimmed)
	case t.IsMoment(), t.Kind == core.Time:
		return moment(t.Kind, trimmed)
	}
	switch t.Kind {
	case core.Bool:
		return boolean(strings.ToLower(trimmed))
	case core.Interval:
		interval, err := ParseInterval(trimmed)
		return interval.String(), err
	case core.UUID:
		return uuid(text)
	case core.Bytes:
		return bytea(text)
	case core.Enum:
		return valid(text, slices.Contains(t.Def.Labels, text))
	}
	return valid(text, json.Valid([]byte(text)))
}

func valid(text string, ok bool) (string, error) {
	if !ok {
		return "", ErrInvalid
	}
	return text, nil
}

func boolean(text string) (string, error) {
	starts := func(words ...string) bool {
		return text != "" && text != "o" && slices.ContainsFunc(words, func(w string) bool { return strings.HasPrefix(w, text) })
	}
	yes := starts("true", "yes", "on", "1")
	return valid(strconv.FormatBool(yes), yes || starts("false", "no", "off", "0"))
}

func uuid(text string) (string, error) {
	raw, err := hex.DecodeString(strings.ReplaceAll(strings.Trim(text, "{}"), "-", ""))
	if err != nil || len(raw) != 16 {
		return "", ErrInvalid
	}
	s := hex.EncodeToString(raw)
	return s[:8] + "-" + s[8:12] + "-" + s[12:16] + "-" + s[16:20] + "-" + s[20:], nil
}

func bytea(text string) (string, error) {
	if digits, ok := strings.CutPrefix(text, `\x`); ok {
		raw, err := hex.DecodeString(digits)
		return valid(`\x`+hex.EncodeToString(raw), err == nil)
	}
	if strings.Contains(text, `\`) {
		return "", ErrUnusual
	}
	return `\x` + hex.EncodeToString([]byte(text)), nil
}

// Elements splits a flat array such as {a,b} whose elements need no quotes.
func Elements(text string) ([]string, bool) {
	inner, opens := strings.CutPrefix(strings.TrimSpace(text), "{")
	inner, closes := strings.CutSuffix(inner, "}")
	if !opens || !closes || strings.ContainsAny(inner, `{}"\`) {
		return nil, false
	}
	if strings.TrimSpace(inner) == "" {
		return nil, true
	}
	elements := strings.Split(inner, ",")
	for i, e := range elements {
		if elements[i] = strings.TrimSpace(e); elements[i] == "" || strings.EqualFold(elements[i], "null") {
			return nil, false
		}
	}
	return elements, true
}
