package draft

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weir/weir/internal/catalog"
)

// owners weighs the words that name whose a row is. Any other word counts only where most tables have it.
var owners = map[string]int{
	"tenant": 100, "organization": 20, "organisation": 20, "org": 20, "workspace": 15, "company": 8,
	"account": 4, "team": 4, "merchant": 4, "shop": 4, "store": 3, "client": 3, "site": 3, "clinic": 3, "school": 3, "business": 3,
	"owner": 1, "user": 1, "customer": 1,
}

// stem is "tenant" for tenant_id, TenantId, tenant_uuid and tenant itself. Keyed says that it had such an ending.
func stem(column string) (word string, keyed bool) {
	word = strings.ToLower(strings.ReplaceAll(column, "_", ""))
	for _, ending := range []string{"uuid", "guid", "id", "key", "code", "slug", "ref"} {
		if rest, ok := strings.CutSuffix(word, ending); ok && rest != "" {
			return rest, true
		}
	}
	return word, false
}

// namedFor reports whether a table's name is the word or its plural.
func namedFor(t *catalog.Table, word string) bool {
	name := strings.ToLower(strings.ReplaceAll(t.Name, "_", ""))
	return slices.Contains([]string{word, word + "s", word + "es", strings.TrimSuffix(word, "y") + "ies"}, name)
}

// likelyTenants ranks the columns that may say whose a row is, by one spelling of each.
func likelyTenants(tables []*catalog.Table) []string {
	counts, spelling := map[string]int{}, map[string]string{}
	for _, t := range tables {
		for _, c := range t.Columns {
			if word, keyed := stem(c.Name); keyed || owners[word] >= 15 {
				counts[word]++
				spelling[word] = cmp.Or(spelling[word], c.Name)
			}
		}
	}
	score := func(word string) int {
		switch n := counts[word]; {
		case owners[word] >= 15, owners[word] > 0 && n > 1:
			return 2 * owners[word] * n
		case n > 1 && 2*n >= len(tables) && word != "uu" && word != "gu" && word != "external":
			return n
		}
		return 0
	}
	words := slices.DeleteFunc(slices.Sorted(maps.Keys(counts)), func(word string) bool { return score(word) == 0 })
	slices.SortStableFunc(words, func(a, b string) int { return score(b) - score(a) })
	for i, word := range words {
		words[i] = spelling[word]
	}
	return words
}

// rule is a read rule and why it was chosen.
type rule struct{ sql, why string }

// scopeRules gives a rule to each table that has the tenant column, is the table of tenants, or leads to one of those.
func scopeRules(tables []*catalog.Table, tenantColumn string) map[*catalog.Table]rule {
	word, _ := stem(tenantColumn)
	rules := map[*catalog.Table]rule{}
	direct := func(column, why string) rule { return rule{sqlName(column) + " = caller.tenant", why} }
	links := linksOf(tables)
	for _, t := range tables {
		i := slices.IndexFunc(t.Columns, func(c catalog.Column) bool { return strings.EqualFold(c.Name, tenantColumn) })
		if i < 0 {
			i = slices.IndexFunc(t.Columns, func(c catalog.Column) bool { return sameName(c.Name, tenantColumn) })
		}
		if i >= 0 {
			rules[t] = direct(t.Columns[i].Name, "")
		}
	}
	for _, t := range tables {
		for _, l := range links[t] {
			if _, has := rules[l.To]; !has && len(l.From) == 1 && sameName(l.From[0], tenantColumn) {
				rules[l.To] = direct(l.On[0], "the tenants themselves")
			}
		}
	}
	for _, t := range tables {
		if _, has := rules[t]; !has && namedFor(t, word) && len(t.PrimaryKey) == 1 {
			rules[t] = direct(t.PrimaryKey[0], "the tenants themselves")
		}
	}
	// A path of keys that are never null keeps every row, so all of those are taken first.
	for _, nullable := range []bool{false, true} {
		for found := true; found; {
			next := map[*catalog.Table]rule{}
			for _, t := range tables {
				if _, has := rules[t]; !has {
					if r, ok := through(t, links[t], rules, nullable); ok {
						next[t] = r
					}
				}
			}
			maps.Copy(rules, next)
			found = len(next) > 0
		}
	}
	return rules
}

func sameName(a, b string) bool {
	return strings.EqualFold(strings.ReplaceAll(a, "_", ""), strings.ReplaceAll(b, "_", ""))
}

// link is a relation to one row. It is guessed if only the column's name suggests it.
type link struct {
	catalog.Relation
	guessed bool
}

func linksOf(tables []*catalog.Table) map[*catalog.Table][]link {
	bySingular := map[string]*catalog.Table{}
	for _, t := range tables {
		name := strings.ToLower(strings.ReplaceAll(t.Name, "_", ""))
		for _, word := range []string{name, strings.TrimSuffix(name, "s"), strings.TrimSuffix(name, "es"), strings.TrimSuffix(name, "ies") + "y"} {
			if namedFor(t, word) && len(t.PrimaryKey) == 1 {
				bySingular[t.Schema+"."+word] = t
			}
		}
	}
	links := map[*catalog.Table][]link{}
	for _, t := range tables {
		var declared []string
		for _, r := range t.Relations {
			if slices.ContainsFunc(t.ForeignKeys, func(fk catalog.ForeignKey) bool {
				return fk.Table == r.To.Name && slices.Equal(fk.Columns, r.From) && !r.Many
			}) {
				links[t], declared = append(links[t], link{Relation: r}), append(declared, r.From...)
			}
		}
		for _, c := range t.Columns {
			word, keyed := stem(c.Name)
			to := bySingular[t.Schema+"."+word]
			if !keyed || to == nil || to == t || slices.Contains(declared, c.Name) {
				continue
			}
			if key := to.Column(to.PrimaryKey[0]).Type; key == c.Type || key.IsInteger() && c.Type.IsInteger() || key.IsText() && c.Type.IsText() {
				links[t] = append(links[t], link{catalog.Relation{To: to, From: []string{c.Name}, On: to.PrimaryKey}, true})
			}
		}
	}
	return links
}

// through scopes a table by a link to one that has a rule. A parent that it is named after, as order_items is, owns it.
func through(t *catalog.Table, links []link, rules map[*catalog.Table]rule, nullable bool) (rule, bool) {
	mayBeNull := func(l link) bool {
		return slices.ContainsFunc(l.From, func(c string) bool { return !t.Column(c).NotNull })
	}
	links = slices.DeleteFunc(slices.Clone(links), func(l link) bool { return rules[l.To].sql == "" || !nullable && mayBeNull(l) })
	if len(links) == 0 {
		return rule{}, false
	}
	l := links[max(0, slices.IndexFunc(links, func(l link) bool {
		return strings.HasPrefix(strings.ToLower(t.Name), strings.TrimSuffix(strings.ToLower(l.To.Name), "s"))
	}))]
	from := sqlNames(l.From)
	if len(l.From) > 1 {
		from = "(" + from + ")"
	}
	r := rule{fmt.Sprintf("%s IN (SELECT %s FROM %s WHERE %s)", from, sqlNames(l.On), sqlTable(l.To), rules[l.To].sql), "through " + l.To.Label}
	if l.guessed {
		r.why += ", going by the column's name alone"
	}
	if mayBeNull(l) {
		r.why += "; rows where " + from + " is null are hidden"
	}
	return r, true
}

func sqlName(name string) string {
	if written := catalog.Written(name); written == name && name == strings.ToLower(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

func sqlNames(names []string) string { return joined(names, sqlName) }

func sqlTable(t *catalog.Table) string {
	if t.Label == t.Name {
		return sqlName(t.Name)
	}
	return sqlName(t.Schema) + "." + sqlName(t.Name)
}

func joined(names []string, write func(string) string) string {
	written := make([]string, len(names))
	for i, name := range names {
		written[i] = write(name)
	}
	return strings.Join(written, ", ")
}
