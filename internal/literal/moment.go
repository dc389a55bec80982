package literal

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/internal/core"
)

// The layouts of canonical dates and times.
const (
	TimestampLayout = "2006-01-02 15:04:05.999999"
	OffsetLayout    = TimestampLayout + "-07:00"
	TimeLayout      = "15:04:05.999999"
)

const clock = `(\d\d?:[0-5]\d)(:[0-5]\d(?:\.\d{1,6})?)?`

var (
	isoMoment = regexp.MustCompile(`^(\d{4}-\d\d?-\d\d?)(?:[T ]` + clock + ` ?(?:(Z|UTC)|([+-](?:0\d|1[0-5]))(?::?([0-5]\d))?)?)?$`)
	isoTime   = regexp.MustCompile(`^` + clock + `$`)
	// A model often writes a month or a year where a whole date is needed.
	partialDate = regexp.MustCompile(`^\d{4}(-\d\d?)?$`)
	momentWords = []string{"now", "today", "tomorrow", "yesterday", "epoch", "infinity", "-infinity"}
)

func moment(kind core.Kind, text string) (string, error) {
	if kind == core.Time && isoTime.MatchString(text) {
		text = "2000-01-01 " + text
	}
	parts := isoMoment.FindStringSubmatch(text)
	if parts == nil || strings.HasPrefix(parts[2], "24") {
		if slices.Contains(momentWords, strings.ToLower(text)) || strings.ContainsAny(text, "0123456789") && !partialDate.MatchString(text) {
			return "", ErrUnusual
		}
		return "", ErrInvalid
	}
	offset := cmp.Or(parts[5], "+00") + ":" + cmp.Or(parts[6], "00")
	t, err := time.Parse("2006-1-2 15:04:05-07:00", parts[1]+" "+cmp.Or(parts[2], "0:00")+cmp.Or(parts[3], ":00")+offset)
	if err != nil || t.Year() == 0 || kind == core.Time && parts[2] == "" {
		return "", ErrInvalid
	}
	switch {
	case kind == core.Date:
		return t.Format(time.DateOnly), nil
	case kind == core.Time:
		return t.Format(TimeLayout), nil
	case kind == core.Timestamptz && parts[4]+parts[5] != "":
		return t.Format(OffsetLayout), nil
	}
	return t.Format(TimestampLayout), nil
}
