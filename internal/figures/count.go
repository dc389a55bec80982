package figures

import (
	"slices"
	"strings"
)

var (
	word      = pattern(`\pL+`)
	phrase    = pattern(`^(?:[ -]+\pL+){1,3}`)
	phraseEnd = pattern(` (?:of|in|on|at|by|to|for|from|with|per|about|across|among|and|or|that|which|who|is|are|was|were|has|have|had)\b`)
	howMany   = pattern(`\b(?:how many|number of|count of)( .*)`)
	source    = pattern(`\b(?:from|join)\s+([\pL\d_."]+)|"from"\s*:\s*"([^"]+)|^get ([^?]+)`)
	grouping  = pattern(`\bgroup ?by\b|\bdistinct\b`)
	identity  = pattern(`^(?:id|name|title|email|\w+_name)$`)
	numberKey = pattern(`(?:^|_)(?:id|year|quarter|month|week|day|hour)$`)
	period    = pattern(`\b(?:year|quarter|month|week|day|hour)\b`)
)

// counts reports whether the mention is the number of a table's rows. It must name what a row
// stands for, since a small invented number is all too likely to equal some result's length.
func (t *tracer) counts(m mention, table Table) bool {
	// One row is what any aggregate gives, so it counts nothing.
	if !m.isCount(table.Count) || table.Count == 1 {
		return false
	}
	if table.Count == 0 {
		return true
	}
	things := nouns(m.after)
	if things == nil { // "Statuses: 3", or a bare "3" in reply to "how many statuses"
		things = word().FindAllString(neighbor().FindString(m.before), -1)
		for _, question := range t.Given {
			if match := howMany().FindStringSubmatch(strings.ToLower(question)); match != nil {
				things = append(things, nouns(match[1])...)
			}
		}
	}
	subjects := table.subjects()
	return slices.ContainsFunc(things, func(thing string) bool {
		return slices.ContainsFunc(subjects, func(subject string) bool { return stem(thing) == stem(subject) })
	})
}

// nouns gives the words of the phrase that a text opens with: "paid orders" of " paid orders from Spain".
func nouns(text string) []string {
	return word().FindAllString(phraseEnd().Split(phrase().FindString(text), 2)[0], -1)
}

// subjects are the words for one of a table's rows: its labels' names and, unless it groups them by
// something else, the tables that it reads.
func (t Table) subjects() []string {
	query := strings.ToLower(t.Query)
	names := []string{"row result record entry group"}
	whole := !grouping().MatchString(query)
	for _, column := range t.Columns {
		name := strings.ToLower(column.Name)
		if slices.Contains([]string{"integer", "decimal", "float"}, column.Type) && !numberKey().MatchString(name) {
			continue
		}
		names, whole = append(names, name), whole || identity().MatchString(name)
		if column.Type == "date" || strings.HasPrefix(column.Type, "timestamp") {
			names = append(names, period().FindString(query))
		}
	}
	if whole {
		for _, match := range source().FindAllStringSubmatch(query, -1) {
			names = append(names, match[1:]...)
		}
	}
	return word().FindAllString(strings.Join(names, " "), -1)
}

// stem is the same for a noun and its regular plural.
func stem(noun string) string { return strings.TrimRight(noun, "seiy") }
