package analyst

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/model"
)

const (
	maxCharts = 8
	maxSeries = 12
)

var chartTool = model.Tool{
	Name:        "chart",
	Description: "Draw columns of a result, where a chart helps.",
	Schema: json.RawMessage(`{"type":"object","properties":{"type":{"type":"string","enum":["bar","line","area","pie","scatter"]},` +
		`"receipt":{"type":"string","description":"A result's id"},"x":{"type":"string"},"y":{"type":"array","items":{"type":"string"}},` +
		`"series":{"type":"string","description":"A column that splits y"},"title":{"type":"string"}},"required":["type","x","y"]}`),
}

// addChart checks the chart tool's arguments and keeps the chart. With no receipt named, it draws the latest.
func (r *run) addChart(args json.RawMessage) (Chart, error) {
	var spec struct {
		Chart
		Y json.RawMessage `json:"y"` // models often write one name for the list
	}
	decoder := json.NewDecoder(strings.NewReader(string(args)))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&spec)
	chart := spec.Chart
	if err == nil && json.Unmarshal(spec.Y, &chart.Y) != nil {
		chart.Y = []string{""}
		err = json.Unmarshal(spec.Y, &chart.Y[0])
	}
	if err != nil {
		return Chart{}, core.Errorf(core.InvalidRequest, "a chart names a result and its columns, and holds no data").
			Hintf(`write {"type":"bar","receipt":"result_1","x":"column","y":["column"]}`)
	}
	if chart.Receipt == "" && len(r.receipts) > 0 {
		chart.Receipt = r.receipts[len(r.receipts)-1].ID
	}
	chart.Title, _ = shorten(chart.Title, 120)
	if _, err := chart.Plot(r.receipts); err != nil {
		return chart, err
	}
	// A title is shown as it is, so it may state no figure that nothing backs.
	if slices.ContainsFunc(r.trace(chart.Title), func(f Figure) bool { return f.Source == NoSource }) {
		chart.Title = ""
	}
	r.charts = slices.DeleteFunc(r.charts, func(c Chart) bool {
		return c.Type == chart.Type && c.Receipt == chart.Receipt && c.X == chart.X && slices.Equal(c.Y, chart.Y)
	})
	if len(r.charts) == maxCharts {
		return chart, core.Errorf(core.TooLarge, "an answer has at most %d charts", maxCharts)
	}
	r.charts = append(r.charts, chart)
	return chart, nil
}

// Plot is a chart's data, ready to draw.
type Plot struct {
	Labels []string // the X of each point
	Series []Series
}

// Series has a point for each label of its Plot. A missing one has the Value NaN and no Text.
type Series struct {
	Name   string
	Values []float64
	Texts  []string // the exact cells
}

// Plot takes the chart's data from its receipt, or says why the chart cannot be drawn.
func (c Chart) Plot(receipts []Receipt) (*Plot, error) {
	at := slices.IndexFunc(receipts, func(r Receipt) bool { return r.ID == c.Receipt })
	if at < 0 {
		return nil, core.Errorf(core.InvalidRequest, "there is no result %.80q", c.Receipt).Hintf("run the query first, and name its id")
	}
	receipt := &receipts[at]
	switch {
	case !slices.Contains([]string{"bar", "line", "area", "pie", "scatter"}, c.Type):
		return nil, core.Errorf(core.InvalidRequest, "the type is bar, line, area, pie or scatter")
	case receipt.Truncated:
		return nil, core.Errorf(core.TooLarge, "%s is only part of its data, so a chart of it would mislead", c.Receipt).Hintf("aggregate it, or add a LIMIT")
	case len(receipt.Rows) == 0:
		return nil, core.Errorf(core.InvalidRequest, "%s has no rows to draw", c.Receipt)
	case len(c.Y) == 0 || len(c.Y) > maxSeries || len(c.Y) > 1 && (c.Type == "pie" || c.Series != "") || c.Type == "pie" && c.Series != "":
		return nil, core.Errorf(core.InvalidRequest, "y names 1 to %d columns; with series, one; a pie has one and no series", maxSeries)
	}
	x, err := receipt.column(c.X, c.Type == "scatter")
	split := -1
	if err == nil && c.Series != "" {
		split, err = receipt.column(c.Series, false)
	}
	ys := make([]int, len(c.Y))
	for i := 0; i < len(ys) && err == nil; i++ {
		ys[i], err = receipt.column(c.Y[i], true)
	}
	if err != nil {
		return nil, err
	}

	plot, places := &Plot{}, map[string]int{}
	for _, row := range receipt.Rows {
		label := core.CellText(row[x])
		place, seen := places[label]
		if !seen || split < 0 || c.Type == "scatter" {
			place, plot.Labels = len(plot.Labels), append(plot.Labels, label)
			places[label] = place
		}
		for i, y := range ys {
			series := c.Y[i]
			if split >= 0 {
				series = core.CellText(row[split])
			}
			if err := plot.set(series, place, core.CellText(row[y])); err != nil {
				return nil, err
			}
		}
	}
	for i := range plot.Series {
		plot.Series[i].grow(len(plot.Labels))
	}
	if c.Type == "pie" && slices.ContainsFunc(plot.Series[0].Values, func(v float64) bool { return v < 0 }) {
		return nil, core.Errorf(core.InvalidRequest, "a pie cannot show negative values").Hintf("use a bar chart")
	}
	return plot, nil
}

func (p *Plot) set(series string, place int, text string) error {
	at := slices.IndexFunc(p.Series, func(s Series) bool { return s.Name == series })
	if at < 0 {
		if at = len(p.Series); at == maxSeries {
			return core.Errorf(core.TooLarge, "a chart has at most %d series", maxSeries)
		}
		p.Series = append(p.Series, Series{Name: series})
	}
	s := &p.Series[at]
	if s.grow(place + 1); s.Texts[place] != "" {
		return core.Errorf(core.InvalidRequest, "a series has two values for one x").Hintf("group the query by x and series")
	}
	if value, err := strconv.ParseFloat(text, 64); err == nil && !math.IsInf(value, 0) {
		s.Values[place], s.Texts[place] = value, text
	}
	return nil
}

func (s *Series) grow(points int) {
	for len(s.Values) < points {
		s.Values, s.Texts = append(s.Values, math.NaN()), append(s.Texts, "")
	}
}

func (c *Receipt) column(name string, numeric bool) (int, error) {
	names := make([]string, len(c.Columns))
	for i, column := range c.Columns {
		names[i] = column.Name
	}
	at := slices.Index(names, name)
	switch {
	case at < 0:
		return 0, core.Errorf(core.UnknownColumn, "%s has no column %.80q", c.ID, name).Hintf("its columns are %s", strings.Join(names, ", "))
	case slices.Contains(names[at+1:], name):
		return 0, core.Errorf(core.Ambiguous, "%s has two columns named %q", c.ID, name).Hintf("give them different names in the query")
	case numeric && !isNumeric(c.Columns[at]):
		return 0, core.Errorf(core.TypeMismatch, "the column %q does not hold numbers", name)
	}
	return at, nil
}
