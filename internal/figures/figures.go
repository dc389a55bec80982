// Package figures finds the numbers and dates in an answer, and the evidence for each.
//
// It shows that a figure came from the data. It cannot show that the sentence
// around the figure is true, or that the query asked the right thing.
package figures

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weir/weir/internal/core"
)

// Evidence is all that may back a figure.
type Evidence struct {
	Tables []Table
	Given  []string // the questions
	Today  time.Time
}

// Table is a result as its reader saw it.
type Table struct {
	Query   string
	Columns []core.Column
	Rows    [][]any
	Body    json.RawMessage
	// Count is the number of rows that were fetched, and Cut says that there are more.
	Count int
	Cut   bool
	// Doubted are the figures that were challenged before the query was written.
	Doubted []string
}

// Basis is the kind of evidence behind a figure.
type Basis int

// The kinds of evidence.
const (
	None  Basis = iota
	Cell        // of a Table
	Whole       // a Table's count of rows, its Body, or a bound in its Query
	Given       // a question, or today's date
)

// Place is where the evidence is.
type Place struct {
	Basis              Basis
	Table, Row, Column int
}

// Figure is the bytes from Start to End of an answer, and their evidence.
type Figure struct {
	Start, End int
	Place
}

// Trace finds an answer's figures, in order.
func Trace(answer string, evidence Evidence) []Figure {
	mentions := scan(blankLayout(answer, evidence.Tables))
	if mentions == nil {
		return nil
	}
	t := tracer{Evidence: evidence, facts: gather(evidence.Tables), given: []mention{{moments: []moment{dayOf(evidence.Today)}}}}
	for _, text := range evidence.Given {
		for _, m := range scan(text) {
			t.given = append(append(t.given, m), m.parts...)
			if m.until != nil {
				t.given = append(t.given, mention{moments: []moment{*m.until}})
			}
		}
	}
	for _, table := range evidence.Tables {
		t.literals = append(t.literals, literals(table.Query))
	}

	var figures []Figure
	for _, m := range mentions {
		found := []Figure{t.trace(m)}
		if found[0].Basis == None && m.parts != nil {
			if a, b := t.trace(m.parts[0]), t.trace(m.parts[1]); a.Basis != None && b.Basis != None {
				found = []Figure{a, b}
			}
		}
		if m.until != nil && t.trace(mention{moments: []moment{*m.until}}).Basis == None {
			found[0].Place = Place{}
		}
		figures = append(figures, found...)
	}
	return figures
}

type tracer struct {
	Evidence
	facts    *facts
	given    []mention
	literals [][]mention // of each table's query
}

// span marks a number as the extent of a search, as in "top 5" and "last 30 days".
var span = pattern(`\b(?:top|bottom|first|last|past|previous|prior|next|latest|within|between|between \S+ and)[ -]$`)

func (t *tracer) trace(m mention) Figure {
	m.prepare()
	place, quality := t.cell(m)
	isSpan := span().MatchString(m.before)
	given := slices.ContainsFunc(t.given, func(g mention) bool { return m.percent == g.percent && m.equals(g) })
	switch {
	case given && (quality != exact || isSpan):
		place = Place{Basis: Given}
	case quality == no:
		place = t.whole(m, isSpan)
	}
	if place.Basis == None && m.moments != nil {
		place = t.assembled(m)
	}
	return Figure{m.start, m.end, place}
}

// cell finds the best fact: an exact one before a rounded one, and then one whose row is named on the same line.
func (t *tracer) cell(m mention) (best Place, quality fit) {
	nearest := 0
	for i := range t.facts.list {
		x := &t.facts.list[i]
		f := m.fit(*x, t.Tables[x.Table].Query)
		if f == no || f < quality {
			continue
		}
		near := 0
		for _, label := range t.facts.labels[[2]int{x.Table, x.Row}] {
			if at := strings.LastIndex(m.before, label); at >= 0 {
				near = max(near, 2+at+len(label))
			} else if strings.Contains(m.after, label) {
				near = max(near, 1)
			}
		}
		if f > quality || near > nearest {
			best, quality, nearest = x.Place, f, near
		}
	}
	return best, quality
}

// whole finds a table that has this many rows, or whose query has this date or this bound.
// Any other number in a query is the model's own, and backs nothing.
func (t *tracer) whole(m mention, isSpan bool) Place {
	isYear := m.plain && len(m.text) == 4 && m.text >= "1900" && m.text < "2200"
	isBound := isSpan || m.tone.above || m.tone.below || strings.HasPrefix(m.after, "-day") || strings.HasPrefix(m.after, " or more")
	for i, table := range slices.Backward(t.Tables) {
		if t.counts(m, table) && (!table.Cut || isBound) || m.isHeadOf(len(table.Rows)) ||
			(m.moments != nil || isYear || isBound) && slices.ContainsFunc(t.literals[i], m.equals) {
			return Place{Basis: Whole, Table: i}
		}
	}
	return Place{}
}

var head = pattern(`\b(?:top|bottom|first)[ -]$`)

// isHeadOf reports whether the mention picks some of so many rows, as in "the top 3".
func (m mention) isHeadOf(rows int) bool {
	return m.plain && len(m.readings) > 0 && m.readings[0].rough <= float64(rows) && head().MatchString(m.before)
}

// assembled backs "March 2025" by a month's number or name in a row, with the year beside it or in the query.
func (t *tracer) assembled(m mention) Place {
	when := m.moments[0]
	if when[0] == unsaid || when[2] != unsaid {
		return Place{}
	}
	year := scan(strconv.Itoa(when[0]))[0]
	for _, x := range t.facts.list {
		isMonth := strings.Contains(x.name, "mon") && x.value != nil && x.rough == float64(when[1]) || monthNamed(x.text) == when[1]
		if !isMonth {
			continue
		}
		hasYears, sameYear := false, false
		for _, y := range t.facts.list {
			if y.Table == x.Table && y.Row == x.Row && y.value != nil && (strings.Contains(y.name, "year") || y.name == "yr") {
				hasYears, sameYear = true, sameYear || y.rough == float64(when[0])
			}
		}
		if sameYear || !hasYears && slices.ContainsFunc(t.literals[x.Table], year.equals) {
			return x.Place
		}
	}
	return Place{}
}
