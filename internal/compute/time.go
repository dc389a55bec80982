package compute

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/iso"
	"github.com/weir/weir/internal/literal"
)

const microsInDay = 86400e6

type interval = literal.Interval

var timeFuncs = map[string]Func{
	"now": func(c *Call) any { return c.Now.UTC().Truncate(time.Microsecond) },

	"+(date, int)":            of2(func(t time.Time, days int64) time.Time { return t.AddDate(0, 0, int(fitInteger(days, core.Int4))) }),
	"-(date, date)":           of2(func(a, b time.Time) int64 { return (a.Unix() - b.Unix()) / 86400 }),
	"+(timestamp, interval)":  func(c *Call) any { return c.add(c.Args[0].(time.Time), c.Args[1].(interval)) },
	"-(timestamp, timestamp)": of2(func(a, b time.Time) interval { return justifyHours(interval{Micros: a.UnixMicro() - b.UnixMicro()}) }),
	"+(time, interval)": of2(func(t time.Duration, i interval) time.Duration {
		return time.Duration(floorMod(t.Microseconds()+i.Micros, microsInDay)) * time.Microsecond
	}),
	"-(time, time)":         of2(func(a, b time.Duration) interval { return interval{Micros: (a - b).Microseconds()} }),
	"+(interval, interval)": of2(AddIntervals),
	"-(interval)":           of1(Negate),
	"*(interval, float)":    of2(func(i interval, by float64) interval { return stretch(i, func(n float64) float64 { return n * by }) }),
	"/(interval, float)": of2(func(i interval, by float64) interval {
		need(by != 0, divisionByZero)
		return stretch(i, func(n float64) float64 { return n / by })
	}),
	"justify_hours":             of1(justifyHours),
	"justify_days":              of1(justifyDays),
	"justify_interval":          of1(justify),
	"age(timestamp, timestamp)": func(c *Call) any { return age(c.local(0), c.local(1)) },

	"date_trunc(text, timestamp)":       func(c *Call) any { return c.truncate(c.Zone) },
	"date_trunc(text, timestamp, text)": func(c *Call) any { return c.truncate(zoneNamed(c.text(2))) },
	"date_bin": func(c *Call) any {
		width, origin := c.Args[0].(interval), c.Args[2].(time.Time).UnixMicro()
		stride := width.Days*microsInDay + width.Micros
		need(width.Months == 0 && stride > 0, badArgument)
		return time.UnixMicro(origin + floorDiv(c.Args[1].(time.Time).UnixMicro()-origin, stride)*stride).UTC()
	},
	"extract": extract,
	"timezone(text, timestamp)": func(c *Call) any {
		if c.Result.Kind == core.Timestamp {
			return wall(c.Args[1].(time.Time), zoneNamed(c.text(0)))
		}
		return instant(c.Args[1].(time.Time), zoneNamed(c.text(0)))
	},

	"make_date": func(c *Call) any { return makeDate(c.int(0), c.int(1), c.int(2)) },
	"make_time": func(c *Call) any {
		need(c.int(0) >= 0 && c.int(0) < 24 && c.int(1) >= 0 && c.int(1) < 60 && c.float(2) >= 0 && c.float(2) < 60, momentRange)
		return time.Duration((c.int(0)*60+c.int(1))*60e6+micros(c.float(2))) * time.Microsecond
	},
	"make_interval": func(c *Call) any {
		return AddIntervals(interval{Months: c.int(0)*12 + c.int(1), Days: c.int(2)*7 + c.int(3)}, interval{Micros: (c.int(4)*60+c.int(5))*60e6 + micros(c.float(6))})
	},
	"to_timestamp(float)":      of1(func(seconds float64) time.Time { return time.UnixMicro(micros(seconds)).UTC() }),
	"to_timestamp(text, text)": func(c *Call) any { return instant(scan(c.text(0), c.text(1)), c.Zone) },
	"to_date": of2(func(text, layout string) time.Time {
		t := scan(text, layout)
		return t.Add(-clock(t))
	}),
	"to_char(int, text)": formatNumber, "to_char(numeric, text)": formatNumber, "to_char(float, text)": formatNumber,
}

func micros(seconds float64) int64 {
	need(math.Abs(seconds) < 1e12, momentRange)
	whole, fraction := math.Modf(seconds)
	return int64(whole)*1e6 + int64(math.RoundToEven(fraction*1e6))
}

func clock(t time.Time) time.Duration {
	return time.Duration(floorMod(t.UnixMicro(), microsInDay)) * time.Microsecond
}

func offset(t time.Time, zone *time.Location) time.Duration {
	_, seconds := t.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

// wall is what the clocks in a zone show at an instant.
func wall(t time.Time, zone *time.Location) time.Time { return t.Add(offset(t, zone)) }

// instant is when the clocks in a zone show a time: the later, if they show it twice or never.
func instant(shown time.Time, zone *time.Location) time.Time {
	if after := shown.Add(-offset(shown.Add(24*time.Hour), zone)); wall(after, zone).Equal(shown) {
		return after
	}
	return shown.Add(-offset(shown.Add(-24*time.Hour), zone))
}

// zoneNamed takes no abbreviation or offset, which PostgreSQL reads by rules of its own.
func zoneNamed(name string) *time.Location {
	if strings.EqualFold(name, "UTC") || strings.EqualFold(name, "GMT") {
		return time.UTC
	}
	zone, err := iso.Zone(name)
	if err != nil || !strings.Contains(name, "/") {
		panic(lacks("this name of a time zone").Hintf("write it as 'Europe/Berlin' or 'UTC'"))
	}
	return zone
}

// local is an argument's wall time.
func (c *Call) local(i int) time.Time {
	if c.Types[i].Kind == core.Timestamptz {
		return wall(c.Args[i].(time.Time), c.Zone)
	}
	return c.Args[i].(time.Time)
}

// add adds months and days by the calendar, and the rest by the clock.
func (c *Call) add(t time.Time, i interval) time.Time {
	zone := time.UTC
	if c.Result.Kind == core.Timestamptz {
		zone = c.Zone
	}
	need(max(i.Months, -i.Months) < 12e4 && max(i.Days, -i.Days) < 4e6 && max(i.Micros, -i.Micros) < 4e6*microsInDay, momentRange)
	if i.Months != 0 {
		t = wall(t, zone)
		first := t.AddDate(0, int(i.Months), 1-t.Day())
		t = instant(first.AddDate(0, 0, min(t.Day(), daysIn(first))-1), zone)
	}
	if i.Days != 0 {
		t = instant(wall(t, zone).AddDate(0, 0, int(i.Days)), zone)
	}
	return time.UnixMicro(t.UnixMicro() + i.Micros).UTC()
}

func daysIn(t time.Time) int { return time.Date(t.Year(), t.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day() }

func makeDate(year, month, day int64) time.Time {
	t := time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
	need(year > 0 && int64(t.Month()) == month && int64(t.Day()) == day, momentRange)
	return t
}

// AddIntervals adds each part.
func AddIntervals(a, b interval) interval {
	sum := interval{Months: a.Months + b.Months, Days: a.Days + b.Days, Micros: a.Micros + b.Micros}
	need(max(sum.Months, -sum.Months, sum.Days, -sum.Days) < 1<<31 && max(sum.Micros, -sum.Micros) < 1<<62, intervalRange)
	return sum
}

// Negate turns the sign of each part.
func Negate(i interval) interval {
	return interval{Months: -i.Months, Days: -i.Days, Micros: -i.Micros}
}

// stretch scales an interval. What is left of a month goes to the days, and of a day to the clock.
func stretch(i interval, by func(float64) float64) interval {
	round := func(f float64) float64 { return math.RoundToEven(f*1e6) / 1e6 }
	months, monthsLeft := math.Modf(by(float64(i.Months)))
	days, daysLeft := math.Modf(by(float64(i.Days)))
	moreDays, moreLeft := math.Modf(round(monthsLeft * 30))
	seconds := round((daysLeft + moreLeft) * 86400)
	carried := math.Trunc(seconds / 86400)
	total := math.RoundToEven(by(float64(i.Micros)) + (seconds-carried*86400)*1e6)
	need(math.Abs(months)+math.Abs(days) < 1<<31 && math.Abs(total) < 1<<62, intervalRange)
	return interval{Months: int64(months), Days: int64(days + moreDays + carried), Micros: int64(total)}
}

// carry moves whole units up from low, and gives both parts one sign.
func carry(high, low, size int64) (int64, int64) {
	switch high, low = high+low/size, low%size; {
	case high > 0 && low < 0:
		return high - 1, low + size
	case high < 0 && low > 0:
		return high + 1, low - size
	}
	return high, low
}

func justifyHours(i interval) interval {
	i.Days, i.Micros = carry(i.Days, i.Micros, microsInDay)
	return i
}

func justifyDays(i interval) interval {
	i.Months, i.Days = carry(i.Months, i.Days, 30)
	return i
}

func justify(i interval) interval {
	return justifyDays(justifyHours(interval{Days: i.Months*30 + i.Days, Micros: i.Micros}))
}

func age(a, b time.Time) interval {
	if a.Before(b) {
		return Negate(age(b, a))
	}
	i := interval{Months: int64(a.Year()-b.Year())*12 + int64(a.Month()-b.Month()), Days: int64(a.Day() - b.Day()), Micros: (clock(a) - clock(b)).Microseconds()}
	if i.Micros < 0 {
		i.Micros, i.Days = i.Micros+microsInDay, i.Days-1
	}
	if i.Days < 0 {
		i.Days, i.Months = i.Days+int64(daysIn(b)), i.Months-1
	}
	return i
}

var clockUnits = map[string]time.Duration{
	"microsecond": time.Microsecond, "millisecond": time.Millisecond, "second": time.Second, "minute": time.Minute, "hour": time.Hour,
}

func (c *Call) truncate(zone *time.Location) time.Time {
	unit, given := c.text(0), c.Args[1].(time.Time)
	if c.Result.Kind != core.Timestamptz {
		zone = time.UTC
	}
	t := wall(given, zone)
	if size, ok := clockUnits[unit]; ok {
		return given.Add(-(clock(t) % size))
	}
	year, month, day := t.Date()
	switch unit {
	case "day":
	case "week":
		day -= (int(t.Weekday()) + 6) % 7
	case "month":
		day = 1
	case "quarter":
		month, day = month-(month-1)%3, 1
	default:
		year, month, day = year-map[string]int{"decade": year % 10, "century": (year - 1) % 100, "millennium": (year - 1) % 1000}[unit], 1, 1
	}
	return instant(time.Date(year, month, day, 0, 0, 0, 0, time.UTC), zone)
}

func extract(c *Call) any {
	unit := c.text(0)
	var sinceMidnight int64
	switch v := c.Args[1].(type) {
	case time.Duration:
		if sinceMidnight = v.Microseconds(); unit == "epoch" {
			return decimal.New(sinceMidnight, -6)
		}
	case interval:
		if unit == "epoch" {
			return decimal.New(v.Micros, -6).Add(decimal.NewFromInt(v.Months/12*31557600 + (v.Months%12*30+v.Days)*86400))
		}
		if i := slices.Index([]string{"day", "month", "year", "decade", "century", "millennium"}, unit); i >= 0 {
			return decimal.NewFromInt([]int64{v.Days, v.Months % 12, v.Months / 12, v.Months / 120, v.Months / 1200, v.Months / 12000}[i])
		}
		sinceMidnight = v.Micros
	case time.Time:
		if unit == "epoch" && c.Types[1].Kind == core.Date {
			return decimal.NewFromInt(v.Unix())
		} else if unit == "epoch" {
			return decimal.New(v.UnixMicro(), -6)
		}
		t := c.local(1)
		if n, ok := dateField(unit, t); ok {
			return decimal.NewFromInt(int64(n))
		}
		sinceMidnight = clock(t).Microseconds()
	}
	switch unit {
	case "hour":
		return decimal.NewFromInt(sinceMidnight / 3600e6)
	case "minute":
		return decimal.NewFromInt(sinceMidnight / 60e6 % 60)
	case "second", "millisecond", "microsecond":
		return decimal.New(sinceMidnight%60e6, -int32(math.Round(math.Log10(float64(clockUnits[unit].Microseconds())))))
	}
	panic(lacks("the field " + unit + " of a " + c.Types[1].Public()))
}

func dateField(unit string, t time.Time) (int, bool) {
	switch unit {
	case "day":
		return t.Day(), true
	case "month":
		return int(t.Month()), true
	case "quarter":
		return (int(t.Month()) + 2) / 3, true
	case "year":
		return t.Year(), true
	case "decade":
		return t.Year() / 10, true
	case "century":
		return (t.Year() + 99) / 100, true
	case "millennium":
		return (t.Year() + 999) / 1000, true
	case "dow":
		return int(t.Weekday()), true
	case "isodow":
		return (int(t.Weekday())+6)%7 + 1, true
	case "doy":
		return t.YearDay(), true
	}
	year, week := t.ISOWeek()
	if unit == "week" {
		return week, true
	}
	return year, unit == "isoyear"
}
