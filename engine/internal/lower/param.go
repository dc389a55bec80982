package lower

import (
	"strconv"
	"time"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/iso"
	"github.com/weir/weir/internal/literal"
)

// ParamText is a value as the database holds it: an instant in UTC, a time of day as microseconds, and bytes in hexadecimal.
func ParamText(p emit.Param, timezone string) (string, error) {
	switch p.Type.Kind {
	case core.Time:
		t, err := time.Parse(time.TimeOnly, p.Text)
		return strconv.FormatInt(t.AddDate(1970, 0, 0).UnixMicro(), 10), err
	case core.Bytes:
		return p.Text[len(`\x`):], nil
	case core.Timestamptz:
		t, err := instant(p.Text, timezone)
		return t.UTC().Format(literal.TimestampLayout), err
	}
	return p.Text, nil
}

func instant(text, timezone string) (time.Time, error) {
	if t, err := time.Parse(literal.OffsetLayout, text); err == nil {
		return t, nil
	}
	zone, err := iso.Zone(timezone)
	if err != nil {
		return time.Time{}, err
	}
	wall, err := time.Parse(literal.TimestampLayout, text)
	less := func(at time.Time) time.Time {
		_, offset := at.In(zone).Zone()
		return wall.Add(-time.Duration(offset) * time.Second)
	}
	// Where the clocks change, this gives PostgreSQL's choice, which time.Date does not promise.
	return less(less(wall.Add(24 * time.Hour))), err
}
