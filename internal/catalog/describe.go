package catalog

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

func (k TableKind) String() string {
	return [...]string{BaseTable: "table", PlainView: "view", MaterializedView: "materialized view"}[k]
}

// MetricsOf lists the metrics over one table.
func (v *View) MetricsOf(t *Table) []*Metric {
	var metrics []*Metric
	for _, m := range v.Metrics {
		if m.Table == t {
			metrics = append(metrics, m)
		}
	}
	return metrics
}

// detail is how much of its longer parts a description keeps.
type detail struct{ comment, labels, relations int }

// Describe is a table as a model reads it, in at most budget bytes: a line for the
// table, then one for each column, key, relation and metric. Comments and long
// lists give way before columns do.
func (v *View) Describe(t *Table, budget int) string {
	var text string
	for _, d := range []detail{{1000, 100, 60}, {80, 20, 20}, {0, 5, 5}} {
		if text = v.describe(t, d); len(text) <= budget {
			return text
		}
	}
	const cut = "  -- cut short; SELECT * with LIMIT 0 names every column\n"
	text = text[:max(budget-len(cut), 0)]
	return text[:strings.LastIndexByte(text, '\n')+1] + cut
}

func (v *View) describe(t *Table, d detail) string {
	var b strings.Builder
	endLine := func(comment string) {
		if comment != "" && d.comment > 0 {
			b.WriteString(" -- " + Shorten(comment, d.comment))
		}
		b.WriteByte('\n')
	}
	b.WriteString(t.Kind.String() + " " + t.written())
	endLine(t.Comment)
	for _, c := range t.Columns {
		b.WriteString("  " + Written(c.Name) + " " + c.Type.String())
		if def := c.Type.Def; def != nil && len(def.Labels) > 0 {
			b.WriteString(" (" + list(def.Labels, d.labels, func(l string) string { return "'" + Shorten(strings.ReplaceAll(l, "'", "''"), 200) + "'" }) + ")")
		}
		switch {
		case slices.Equal(t.PrimaryKey, []string{c.Name}):
			b.WriteString(" primary key")
		case c.NotNull:
			b.WriteString(" not null")
		}
		if slices.ContainsFunc(t.Unique, func(key []string) bool { return slices.Equal(key, []string{c.Name}) }) {
			b.WriteString(" unique")
		}
		if c.Masked {
			b.WriteString(" masked")
		}
		if c.Currency != "" {
			b.WriteString(", money in the currency of " + Written(c.Currency))
		}
		endLine(c.Comment)
	}
	if len(t.PrimaryKey) > 1 {
		fmt.Fprintf(&b, "  primary key (%s)\n", names(t.PrimaryKey))
	}
	for i, r := range t.Relations {
		if i == d.relations {
			fmt.Fprintf(&b, "  -- %d more relations\n", len(t.Relations)-i)
			break
		}
		count := "one"
		if r.Many {
			count = "many"
		}
		fmt.Fprintf(&b, "  relation %s: %s -> %s %s(%s)\n", Shorten(r.Name, 200), names(r.From), count, r.To.written(), names(r.On))
	}
	for _, m := range v.MetricsOf(t) {
		fmt.Fprintf(&b, "  metric('%s') = %s", m.Name, Shorten(m.SQL, 300))
		endLine(m.Description)
	}
	return b.String()
}

// ColumnList names the table's first columns in about budget bytes.
func (t *Table) ColumnList(budget int) string {
	n := 0
	for ; n < len(t.Columns) && budget > 0; n++ {
		budget -= len(t.Columns[n].Name) + 2
	}
	return list(t.Columns, n, func(c Column) string { return Written(c.Name) })
}

func names(columns []string) string { return list(columns, len(columns), Written) }

func list[T any](items []T, limit int, show func(T) string) string {
	var shown []string
	for _, item := range items[:min(len(items), limit)] {
		shown = append(shown, show(item))
	}
	if len(items) > limit {
		shown = append(shown, fmt.Sprintf("and %d more", len(items)-limit))
	}
	return strings.Join(shown, ", ")
}

var plainName = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

// reserved are the words that PostgreSQL does not take as a bare table or column name.
var reserved = wordSet(`all analyse analyze and any array as asc asymmetric authorization binary both case cast check collate
	collation column concurrently constraint create cross current_catalog current_date current_role current_schema current_time
	current_timestamp current_user default deferrable desc distinct do else end except false fetch for foreign freeze from full
	grant group having ilike in initially inner intersect into is isnull join lateral leading left like limit localtime
	localtimestamp natural not notnull null offset on only or order outer overlaps placing primary references returning right
	select session_user similar some symmetric system_user table tablesample then to trailing true union unique user using
	variadic verbose when where window with`)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for w := range strings.FieldsSeq(words) {
		set[w] = true
	}
	return set
}

// Written is a name as a query must write it. Case alone needs no quotes, since names match without it.
func Written(name string) string {
	if plainName.MatchString(name) && !reserved[strings.ToLower(name)] {
		return name
	}
	return `"` + strings.Map(blank, strings.ReplaceAll(name, `"`, `""`)) + `"`
}

func (t *Table) written() string {
	if t.Label == t.Name {
		return Written(t.Name)
	}
	return Written(t.Schema) + "." + Written(t.Name)
}

func blank(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}

// Shorten puts text on one line of at most limit bytes.
func Shorten(text string, limit int) string {
	return Cut(strings.Map(blank, text), limit)
}

// Cut ends text with "…" where it would pass limit bytes.
func Cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := limit - len("…")
	if end < 0 {
		return ""
	}
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + "…"
}
