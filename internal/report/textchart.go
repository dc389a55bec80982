package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/weir/weir/analyst"
)

const (
	maxBars    = 40
	gridHeight = 11
)

var (
	barGlyphs = []rune("█▒░▓#=%+x~o:")
	dotGlyphs = []rune("●○◆◇■□▲△*+x#")
)

func (t Terminal) chart(chart analyst.Chart, plot *analyst.Plot) string {
	draw, glyphs := t.points, dotGlyphs
	if chart.Type == "bar" || chart.Type == "pie" {
		draw, glyphs = t.bars, barGlyphs
	}
	lines := draw(chart, plot)
	if len(plot.Series) > 1 {
		var legend []string
		for i, s := range plot.Series {
			legend = append(legend, string(glyphs[i])+" "+shortLabel(s.Name, 24))
		}
		lines = append(lines, strings.Join(legend, "  "))
	}
	return indent(strings.Join(lines, "\n"), "  ")
}

// bars draws a pie too, as bars with their shares.
func (t Terminal) bars(chart analyst.Chart, plot *analyst.Plot) []string {
	shown, labelWidth := min(len(plot.Labels), max(1, maxBars/len(plot.Series))), 0
	for _, label := range plot.Labels[:shown] {
		labelWidth = max(labelWidth, runewidth.StringWidth(shortLabel(label, 24)))
	}
	scale, room := yAxis(analyst.Chart{Type: "bar"}, plot), float64(min(max(t.Width-labelWidth-26, 10), 60))
	var lines []string
	for i, label := range plot.Labels[:shown] {
		label = shortLabel(label, 24)
		for n, s := range plot.Series {
			if math.IsNaN(s.Values[i]) && len(plot.Series) > 1 {
				continue
			}
			bar, text := "", "NULL"
			if value := s.Values[i]; !math.IsNaN(value) {
				from, to := int(math.Round(room*scale.at(min(value, 0)))), int(math.Round(room*scale.at(max(value, 0))))
				bar, text = strings.Repeat(" ", from)+strings.Repeat(string(barGlyphs[n]), to-from), s.Texts[i]
				if total := sum(s.Values); chart.Type == "pie" && total > 0 {
					text += fmt.Sprintf(" (%.1f%%)", 100*value/total)
				}
			}
			lines, label = append(lines, runewidth.FillRight(label, labelWidth)+" │"+bar+" "+text), ""
		}
	}
	if shown < len(plot.Labels) {
		lines = append(lines, fmt.Sprintf("… and %d more", len(plot.Labels)-shown))
	}
	return lines
}

func (t Terminal) points(chart analyst.Chart, plot *analyst.Plot) []string {
	scale, width := yAxis(chart, plot), min(max(t.Width-16, 20), 72)
	places, order := xPlaces(plot)
	grid := make([][]rune, gridHeight)
	for i := range grid {
		grid[i] = []rune(strings.Repeat(" ", width))
	}
	cell := func(x, y float64) *rune {
		return &grid[int(math.Round((1-scale.at(y))*(gridHeight-1)))][int(math.Round(x*float64(width-1)))]
	}
	for n, s := range plot.Series {
		previous := -1
		for _, i := range order {
			if math.IsNaN(s.Values[i]) {
				continue
			}
			if previous >= 0 && chart.Type != "scatter" {
				for x := places[previous]; x < places[i]; x += 1 / float64(width) {
					part := (x - places[previous]) / (places[i] - places[previous])
					if c := cell(x, (1-part)*s.Values[previous]+part*s.Values[i]); *c == ' ' {
						*c = '·'
					}
				}
			}
			*cell(places[i], s.Values[i]), previous = dotGlyphs[n], i
		}
	}
	lines := make([]string, gridHeight)
	for row := range grid {
		label := map[int]string{0: scale.label(scale.high), gridHeight - 1: scale.label(scale.low)}[row]
		lines[row] = strings.TrimRight(fmt.Sprintf("%10s │%s", label, string(grid[row])), " ")
	}
	first, last := shortLabel(plot.Labels[order[0]], width/2-1), shortLabel(plot.Labels[order[len(order)-1]], width/2-1)
	margin := strings.Repeat(" ", 11)
	return append(lines, margin+"└"+strings.Repeat("─", width), margin+" "+first+runewidth.FillLeft(last, width-runewidth.StringWidth(first)))
}
