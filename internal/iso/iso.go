// Package iso writes dates, times and intervals as ISO 8601, in the forms that
// every engine's results share.
package iso

import (
	"bytes"
	"strconv"
	"sync"
	"time"
	_ "time/tzdata" // a host may have no zone files
)

// The ends of time, as PostgreSQL spells them.
const (
	Infinity    = "infinity"
	NegInfinity = "-infinity"
)

var zones sync.Map

// Zone finds a time zone by its IANA name, and remembers it.
func Zone(name string) (*time.Location, error) {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	if err == nil {
		zones.Store(name, zone)
	}
	return zone, err
}

// Date is t's day in t's own zone: 2025-06-01.
func Date(t time.Time) string { return string(appendDate(make([]byte, 0, 16), t)) }

// Timestamp is t's wall time in t's own zone: 2025-06-01T09:00:00.5.
func Timestamp(t time.Time) string { return string(appendTimestamp(make([]byte, 0, 48), t)) }

// Timestamptz is the instant t as seen in zone: 2025-06-01T09:00:00+02:00, with Z for an offset of zero.
func Timestamptz(t time.Time, zone *time.Location) string {
	_, offset := t.In(zone).Zone()
	dst := appendTimestamp(make([]byte, 0, 48), t.UTC().Add(time.Duration(offset)*time.Second))
	if offset == 0 {
		return string(append(dst, 'Z'))
	}
	sign := byte('+')
	if offset < 0 {
		sign, offset = '-', -offset
	}
	dst = two(append(two(append(dst, sign), offset/3600), ':'), offset/60%60)
	if offset%60 != 0 { // local mean time, before zones were whole minutes
		dst = two(append(dst, ':'), offset%60)
	}
	return string(dst)
}

// Time is a time of day, from 00:00:00 to 24:00:00.
func Time(sinceMidnight time.Duration) string {
	s := int(sinceMidnight / time.Second)
	return string(appendClock(make([]byte, 0, 24), s/3600, s/60%60, s%60, int(sinceMidnight%time.Second)))
}

// Interval keeps months, days and time apart, and signs each part: P1Y2M-3DT4H5M6.5S.
func Interval(months, days int32, micros int64) string {
	if months == 0 && days == 0 && micros == 0 {
		return "PT0S"
	}
	dst := append(make([]byte, 0, 48), 'P')
	part := func(n int64, unit byte) {
		if n != 0 {
			dst = append(strconv.AppendInt(dst, n, 10), unit)
		}
	}
	part(int64(months/12), 'Y')
	part(int64(months%12), 'M')
	part(int64(days), 'D')
	if micros != 0 {
		dst = append(dst, 'T')
	}
	part(micros/3600e6, 'H')
	part(micros/60e6%60, 'M')
	if micros %= 60e6; micros != 0 {
		if micros < 0 {
			dst, micros = append(dst, '-'), -micros
		}
		dst = append(appendFraction(strconv.AppendInt(dst, micros/1e6, 10), int(micros%1e6)*1000), 'S')
	}
	return string(dst)
}

// appendDate counts years as ISO 8601 does: 1 BC is 0000, and a sign marks any year outside 0000 to 9999.
func appendDate(dst []byte, t time.Time) []byte {
	year, month, day := t.Date()
	switch {
	case year < 0:
		dst, year = append(dst, '-'), -year
	case year > 9999:
		dst = append(dst, '+')
	}
	if year > 9999 {
		dst = strconv.AppendInt(dst, int64(year/10000), 10)
	}
	dst = two(two(dst, year/100%100), year%100)
	return two(append(two(append(dst, '-'), int(month)), '-'), day)
}

func appendTimestamp(dst []byte, t time.Time) []byte {
	hour, minute, second := t.Clock()
	return appendClock(append(appendDate(dst, t), 'T'), hour, minute, second, t.Nanosecond())
}

func appendClock(dst []byte, hour, minute, second, nanos int) []byte {
	return appendFraction(two(append(two(append(two(dst, hour), ':'), minute), ':'), second), nanos)
}

func appendFraction(dst []byte, nanos int) []byte {
	if nanos == 0 {
		return dst
	}
	point := len(dst)
	dst = strconv.AppendInt(dst, 1e9+int64(nanos), 10)
	dst[point] = '.'
	return bytes.TrimRight(dst, "0")
}

func two(dst []byte, n int) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }
