package figures

import (
	"bytes"
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weir/weir/internal/core"
)

// A fact is one value of the evidence.
type fact struct {
	Place
	name    string // of its column or field, in lower case
	value   *big.Rat
	rough   float64 // value, to rule most facts out quickly
	integer bool    // by its type
	percent bool    // written with "%"
	moments []moment
	text    string // in lower case, if it is prose
	words   []mention
}

// maxProse bounds what is read of one text cell.
const maxProse = 6000

type facts struct {
	list   []fact
	labels map[[2]int][]string // the text cells of each table's row
}

func gather(tables []Table) *facts {
	f := &facts{labels: map[[2]int][]string{}}
	// The latest table first: an answer is most likely about it.
	for t, table := range slices.Backward(tables) {
		from := len(f.list)
		for r, row := range table.Rows {
			for c, cell := range row {
				column := table.Columns[c]
				f.add(fact{Place: Place{Cell, t, r, c}, name: strings.ToLower(column.Name)}, cell, strings.TrimSuffix(column.Type, "[]"))
			}
		}
		if table.Body != nil {
			f.add(fact{Place: Place{Basis: Whole, Table: t}}, table.Body, "")
		}
		if retyped := table.retyped(); retyped != nil {
			f.list = f.list[:from+len(slices.DeleteFunc(f.list[from:], func(x fact) bool {
				return slices.ContainsFunc(retyped, func(m mention) bool { return m.fit(x, "") != no })
			}))]
		}
	}
	return f
}

// retyped lists the doubted figures that the query itself spells out. "SELECT 1250" proves nothing.
func (t Table) retyped() []mention {
	var retyped []mention
	for _, text := range t.Doubted {
		for _, m := range scan(text) {
			if slices.ContainsFunc(literals(t.Query), m.equals) {
				m.prepare()
				retyped = append(retyped, m)
			}
		}
	}
	return retyped
}

var intervalPart = pattern(`-?\d+(?:\.\d+)?`)

func (f *facts) add(x fact, cell any, kind string) {
	switch v := cell.(type) {
	case int64, float64:
		_, x.integer = v.(int64)
		f.addNumber(x, core.CellText(v))
	case json.Number:
		x.integer = !strings.ContainsAny(string(v), ".eE")
		f.addNumber(x, string(v))
	case []any:
		for _, item := range v {
			f.add(x, item, kind)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			x.name = strings.ToLower(key)
			f.add(x, v[key], "")
		}
	case json.RawMessage:
		var value any
		decoder := json.NewDecoder(bytes.NewReader(v))
		if decoder.UseNumber(); decoder.Decode(&value) == nil {
			f.add(x, value, "")
		}
	case string:
		switch kind {
		case "integer", "decimal":
			x.integer = kind == "integer"
			f.addNumber(x, v)
		case "interval":
			for _, part := range intervalPart().FindAllString(v, -1) {
				f.addNumber(x, part)
			}
		default:
			f.addText(x, v[:min(len(v), maxProse)])
		}
	}
}

func (f *facts) addNumber(x fact, text string) {
	var err error
	if x.rough, err = strconv.ParseFloat(text, 64); err != nil || x.rough == 0 && strings.ContainsAny(text, "eE") {
		return
	}
	if value, ok := new(big.Rat).SetString(text); ok {
		x.value = value
		f.list = append(f.list, x)
	}
}

func (f *facts) addText(x fact, text string) {
	text = strings.TrimSpace(text)
	x.text = strings.ToLower(text)
	if row := [2]int{x.Table, x.Row}; len(text) > 1 && len(text) < 80 {
		f.labels[row] = append(f.labels[row], x.text)
	}
	for _, m := range scan(text) {
		x.moments = append(x.moments, m.moments...)
		if m.readings != nil && m.text == text { // a number that was formatted, or stored, as text
			x.value, x.percent = m.readings[0].value, m.percent
			x.rough, _ = x.value.Float64()
		} else if m.readings != nil {
			x.words = append(x.words, m)
		}
	}
	f.list = append(f.list, x)
}

// literals gives a query's numbers and dates. A range that ends before April 1 is rightly told as ending on March 31.
func literals(query string) []mention {
	found := scan(strings.ReplaceAll(query, ",", " , "))
	for i, m := range found {
		if len(m.moments) == 1 && m.moments[0][0] != unsaid && m.moments[0][2] != unsaid && strings.Contains(m.before[max(0, len(m.before)-16):], "<") {
			at := m.moments[0]
			found[i].moments = append(m.moments, dayOf(time.Date(at[0], time.Month(at[1]), at[2]-1, 0, 0, 0, 0, time.UTC)))
		}
	}
	return found
}
