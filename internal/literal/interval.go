package literal

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"time"

	"github.com/weir/weir/internal/funcs"
)

// Interval keeps months, days and time apart, as PostgreSQL does.
type Interval struct{ Months, Days, Micros int64 }

func (i Interval) String() string {
	return fmt.Sprintf("%d months %d days %d microseconds", i.Months, i.Days, i.Micros)
}

const microsInDay = 86400e6

var intervalUnits = map[string]Interval{
	"millennium": {Months: 12000}, "century": {Months: 1200}, "decade": {Months: 120}, "year": {Months: 12}, "month": {Months: 1},
	"week": {Days: 7}, "day": {Days: 1},
	"hour": {Micros: 3600e6}, "minute": {Micros: 60e6}, "second": {Micros: 1e6}, "millisecond": {Micros: 1e3}, "microsecond": {Micros: 1},
}

var intervalPart = regexp.MustCompile(`^\s*(?:([+-]?\d{1,18}(?:\.\d{1,6})?)\s*([a-zA-Z]+)|([+-]?\d{1,6}):([0-5]\d)(?::([0-5]\d(?:\.\d{1,6})?))?$)`)

// ParseInterval reads amounts with units, then perhaps a clock time: '1 month 2 days 03:00'.
func ParseInterval(text string) (Interval, error) {
	var total Interval
	if text == "0" {
		return total, nil
	}
	// PostgreSQL takes a bare number for seconds, which date + '7' never means.
	if !strings.ContainsAny(text, "0123456789") || decimal.MatchString(text) {
		return total, ErrInvalid
	}
	for text != "" {
		m := intervalPart.FindStringSubmatch(text)
		if m == nil {
			return total, ErrUnusual
		}
		text = text[len(m[0]):]
		if m[1] == "" {
			d, _ := time.ParseDuration(m[3] + "h" + m[4] + "m0" + m[5] + "s")
			total.Micros += d.Microseconds()
			continue
		}
		name, _ := funcs.UnitNamed(m[2], funcs.Spans)
		unit, ok := intervalUnits[name]
		if !ok {
			return total, ErrInvalid
		}
		if !total.add(m[1], unit) {
			return total, ErrUnusual
		}
	}
	return total, nil
}

// add adds an amount of a unit, unless the sum is not exact or is beyond any real use.
func (i *Interval) add(amount string, unit Interval) bool {
	n, _ := new(big.Rat).SetString(amount)
	n.Mul(n, big.NewRat(unit.Months+unit.Days*microsInDay+unit.Micros, 1))
	if !n.IsInt() || n.Num().BitLen() > 60 {
		return false
	}
	switch whole := n.Num().Int64(); {
	case unit.Months > 0:
		i.Months += whole
	case unit.Days > 0:
		i.Days += whole / microsInDay
		i.Micros += whole % microsInDay
	default:
		i.Micros += whole
	}
	return max(i.Months, -i.Months, i.Days, -i.Days) < 1<<31 && max(i.Micros, -i.Micros) < 1<<61
}
