package mysql

import (
	"strconv"
	"strings"
	"time"

	"github.com/weir/weir/internal/iso"
)

// Sessions run in UTC, and an instant is a DATETIME in it. A fresh server knows no
// zone by name, so a conversion carries the zone's changes of offset in its own text.

// zoneMark, then a zone's name, says which configured zone a statement was printed for.
const zoneMark = "/*zone="

// The years whose changes of offset are written out.
const firstYear, lastYear = 1800, 2100

// wall is the form of what the configured zone's clocks show at an instant.
func (t target) wall(form string) string {
	return convert(form, t.zone, true) + zoneMark + t.zone + "*/"
}

// instant is the form of when they show a time: the later, if they show it twice or never.
func (t target) instant(form string) string {
	return convert(form, t.zone, false) + zoneMark + t.zone + "*/"
}

func convert(form, name string, toWall bool) string {
	zone, err := iso.Zone(name)
	if err != nil {
		return form // the engine refuses the statement's zone
	}
	const secondsTo1970 = 62167219200 // as TO_SECONDS counts
	at := time.Date(firstYear, 1, 1, 0, 0, 0, 0, zone)
	_, offset := at.Zone()
	var starts strings.Builder
	offsets := strconv.Itoa(offset)
	for {
		_, end := at.ZoneBounds()
		if end.IsZero() || end.Year() > lastYear {
			break
		}
		at = end
		_, next := at.Zone()
		if start := at.Unix() + secondsTo1970; next != offset {
			if !toWall {
				start += int64(next)
			}
			starts.WriteString("," + strconv.FormatInt(start, 10))
			offsets, offset = offsets+","+strconv.Itoa(next), next
		}
		at = at.Add(25 * time.Hour) // past its table, Go also ends a span at each new year, and may do so a day early
	}
	if starts.Len() > 0 {
		offsets = "ELT(1 + INTERVAL(TO_SECONDS(" + form + ")" + starts.String() + "), " + offsets + ") + 0"
	}
	switch {
	case offsets == "0":
		return form
	case toWall:
		return "(" + form + " + INTERVAL (" + offsets + ") SECOND)"
	}
	return "(" + form + " - INTERVAL (" + offsets + ") SECOND)"
}
