package iso

import (
	"testing"
	"time"
)

func TestForms(t *testing.T) {
	berlin, err := Zone("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	stJohns, _ := Zone("America/St_Johns")
	at := func(year, nanos int) time.Time { return time.Date(year, 6, 1, 9, 0, 10, nanos, time.UTC) }
	for want, got := range map[string]string{
		"2025-06-01":                   Date(at(2025, 0)),
		"-0043-06-01":                  Date(at(-43, 0)),
		"+12025-06-01":                 Date(at(12025, 0)),
		"2025-06-01T09:00:10":          Timestamp(at(2025, 0)),
		"2025-06-01T09:00:10.00012":    Timestamp(at(2025, 120000)),
		"2025-06-01T09:00:10Z":         Timestamptz(at(2025, 0), time.UTC),
		"2025-06-01T11:00:10.5+02:00":  Timestamptz(at(2025, 5e8), berlin),
		"2025-06-01T06:30:10-02:30":    Timestamptz(at(2025, 0).In(berlin), stJohns),
		"1800-06-01T09:53:38+00:53:28": Timestamptz(at(1800, 0), berlin),
		"24:00:00":                     Time(24 * time.Hour),
		"00:01:00.000000001":           Time(time.Minute + 1),
		"PT0S":                         Interval(0, 0, 0),
		"P1M2DT3H":                     Interval(1, 2, 3*3600e6),
		"P-1Y-2M3DT-100H-1M-0.5S":      Interval(-14, 3, -100*3600e6-60e6-5e5),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
