package report

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/weir/weir/analyst"
	"github.com/weir/weir/internal/format"
)

func title(chart analyst.Chart) string {
	return cmp.Or(chart.Title, strings.Join(chart.Y, ", ")+" by "+chart.X)
}

func clip(text string, width int) string { return runewidth.Truncate(format.Line(text), width, "…") }

// An axis runs over round numbers.
type axis struct{ low, high, step float64 }

func newAxis(values []float64, withZero bool) axis {
	values = slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	if withZero || len(values) == 0 {
		values = append(values, 0)
	}
	low, high := max(slices.Min(values), -1e300), min(slices.Max(values), 1e300)
	rough := max(cmp.Or(high-low, math.Abs(high), 1), 1e-300, 1e-9*math.Abs(high)) / 4
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, times := range []float64{1, 2, 5, 10} {
		if step*times >= rough {
			step *= times
			break
		}
	}
	low = math.Floor(low/step) * step
	return axis{low, max(math.Ceil(high/step)*step, low+step), step}
}

// at is a value's place on the axis, from 0 to 1.
func (a axis) at(value float64) float64 { return min(max((value-a.low)/(a.high-a.low), 0), 1) }

func (a axis) ticks() []float64 {
	ticks := make([]float64, int(math.Round((a.high-a.low)/a.step))+1)
	for i := range ticks {
		ticks[i] = a.low + float64(i)*a.step
	}
	return ticks
}

func (a axis) label(value float64) string {
	if size := max(-a.low, a.high); size >= 1e15 || size < 1e-6 {
		return strconv.FormatFloat(value, 'g', 4, 64)
	}
	for i, unit := range []float64{1e9, 1e6, 1e3} {
		if a.step >= unit && value != 0 {
			return strconv.FormatFloat(value/unit, 'f', 0, 64) + "BMk"[i:i+1]
		}
	}
	return strconv.FormatFloat(value, 'f', max(0, -int(math.Floor(math.Log10(a.step)))), 64)
}

func yAxis(chart analyst.Chart, plot *analyst.Plot) axis {
	var values []float64
	for _, s := range plot.Series {
		values = append(values, s.Values...)
	}
	return newAxis(values, chart.Type == "bar" || chart.Type == "area")
}

// xPlaces gives each point's place from 0 to 1, and the points from left to right. Numbers
// and dates stand at their true distances; other labels are evenly spread. A NULL among them is left out.
func xPlaces(plot *analyst.Plot) (places []float64, order []int) {
	places = make([]float64, len(plot.Labels))
	for i, label := range plot.Labels {
		if label == "" {
			continue
		}
		x, err := strconv.ParseFloat(label, 64)
		for _, layout := range []string{time.DateOnly, "2006-01-02T15:04:05", time.RFC3339} {
			if moment, failed := time.Parse(layout, label); failed == nil {
				x, err = float64(moment.Unix()), nil
			}
		}
		if err != nil || !(math.Abs(x) < 1e300) {
			order = nil
			break
		}
		places[i], order = x, append(order, i)
	}
	if order == nil {
		for i := range places {
			places[i], order = float64(i), append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(places[a], places[b]) })
	low, high := places[order[0]], places[order[len(order)-1]]
	for _, i := range order {
		if places[i] = (places[i] - low) / (high - low); high == low {
			places[i] = 0.5
		}
	}
	return places, order
}

// shortLabel drops the midnight that date_trunc leaves on a day or a month.
func shortLabel(label string, width int) string {
	if day, _, found := strings.Cut(label, "T00:00:00"); found && len(day) == len(time.DateOnly) {
		label = day
	}
	return clip(cmp.Or(label, "NULL"), width)
}

func sum(values []float64) (total float64) {
	for _, value := range values {
		if !math.IsNaN(value) {
			total += value
		}
	}
	return total
}
