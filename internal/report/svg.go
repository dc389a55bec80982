package report

import (
	"fmt"
	"html"
	"math"
	"strings"

	"github.com/weir/weir/analyst"
)

// The drawing area, inside a picture of 760 by 320.
const left, top, across, down = 64.0, 12.0, 660.0, 270.0

var colors = []string{"#2f7ed8", "#e8833a", "#2fa37c", "#c9508f", "#8465d1", "#c7a21d", "#30a9bf", "#d1514b", "#7c9a33", "#8a6d5a", "#5d6f9e", "#929292"}

// page builds HTML. Every string that add takes is escaped.
type page struct{ strings.Builder }

func (p *page) add(markup string, values ...any) {
	for i, value := range values {
		if text, ok := value.(string); ok {
			values[i] = html.EscapeString(text)
		}
	}
	fmt.Fprintf(p, markup, values...)
}

func (p *page) chart(chart analyst.Chart, plot *analyst.Plot) {
	p.add(`<figure><figcaption>%[1]s <a href="#%[2]s">%[2]s</a></figcaption><svg viewBox="0 0 760 320" role="img" aria-label="%[1]s">`, title(chart), chart.Receipt)
	var legend []string
	for _, s := range plot.Series {
		legend = append(legend, shortLabel(s.Name, 40))
	}
	scale := yAxis(chart, plot)
	y := func(value float64) float64 { return top + down*(1-scale.at(value)) }
	if chart.Type == "pie" {
		legend = p.pie(plot)
	} else {
		for _, tick := range scale.ticks() {
			p.add(`<path class="grid" d="M%g %.1[2]fh%[3]g"/><text x="%[4]g" y="%.1[2]f" dy="4" text-anchor="end">%[5]s</text>`, left, y(tick), across, left-8, scale.label(tick))
		}
		if chart.Type == "bar" {
			p.bars(plot, y)
		} else {
			p.points(chart, plot, y)
		}
	}
	p.add(`</svg><p class="legend">`)
	for i, name := range legend {
		p.add(`<span><i style="background:%s"></i>%s</span> `, colors[i%len(colors)], name)
	}
	p.add("</p></figure>\n")
}

func tip(plot *analyst.Plot, s analyst.Series, i int) string {
	return shortLabel(plot.Labels[i], 80) + ", " + shortLabel(s.Name, 40) + ": " + s.Texts[i]
}

func (p *page) xLabel(x float64, label string) {
	p.add(`<text x="%.1f" y="%g" text-anchor="middle">%s</text>`, x, top+down+20, label)
}

func (p *page) bars(plot *analyst.Plot, y func(float64) float64) {
	slot := across / float64(len(plot.Labels))
	width, every := 0.8*slot/float64(len(plot.Series)), int(math.Ceil(40/slot))
	for i, label := range plot.Labels {
		start := left + slot*float64(i)
		for n, s := range plot.Series {
			if value := s.Values[i]; !math.IsNaN(value) {
				p.add(`<rect x="%.1f" y="%.1f" width="%.2f" height="%.1f" fill="%s"><title>%s</title></rect>`,
					start+0.1*slot+width*float64(n), y(max(value, 0)), width, math.Abs(y(value)-y(0)), colors[n], tip(plot, s, i))
			}
		}
		if wide := max(every, int(math.Ceil(float64(7*len(shortLabel(plot.Labels[0], 10)))/slot))); i%wide == 0 {
			p.xLabel(start+slot/2, shortLabel(label, int(slot*float64(wide)/6.5)))
		}
	}
}

func (p *page) points(chart analyst.Chart, plot *analyst.Plot, y func(float64) float64) {
	places, order := xPlaces(plot)
	x := func(i int) float64 { return left + across*places[i] }
	for n, s := range plot.Series {
		var line []string
		first, last := 0, 0
		for _, i := range order {
			if !math.IsNaN(s.Values[i]) {
				if last = i; line == nil {
					first = i
				}
				line = append(line, fmt.Sprintf("%.1f,%.1f", x(i), y(s.Values[i])))
				p.add(`<circle cx="%.1f" cy="%.1f" r="3" fill="%s"><title>%s</title></circle>`, x(i), y(s.Values[i]), colors[n], tip(plot, s, i))
			}
		}
		if chart.Type == "area" {
			p.add(`<polygon points="%.1f,%.1f %s %.1f,%.1f" fill="%s" opacity=".2"/>`, x(first), y(0), strings.Join(line, " "), x(last), y(0), colors[n])
		}
		if chart.Type != "scatter" {
			p.add(`<polyline points="%s" fill="none" stroke="%s" stroke-width="2"/>`, strings.Join(line, " "), colors[n])
		}
	}
	free := 0.0
	for _, i := range order {
		if x(i) >= free {
			p.xLabel(x(i), shortLabel(plot.Labels[i], 11))
			free = x(i) + 84
		}
	}
}

// pie draws each slice as a dash along one circle, and gives the legend.
func (p *page) pie(plot *analyst.Plot) (legend []string) {
	s := plot.Series[0]
	total, from := sum(s.Values), 0.0
	for i, value := range s.Values {
		if !(value > 0) {
			continue
		}
		share := value / total * 100
		p.add(`<circle cx="380" cy="160" r="110" fill="none" stroke-width="70" pathLength="100" transform="rotate(-90 380 160)" `+
			`stroke="%s" stroke-dasharray="%.3f 100" stroke-dashoffset="%.3f"><title>%s</title></circle>`, colors[len(legend)%len(colors)], share, -from, tip(plot, s, i))
		legend, from = append(legend, fmt.Sprintf("%s %.1f%%", shortLabel(plot.Labels[i], 40), share)), from+share
	}
	return legend
}
