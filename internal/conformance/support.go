package conformance

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/internal/testenv"
)

// support is what a run found an engine to do.
type support struct {
	outcomes  map[[2]string]*[wrong + 1]int // by group and name
	workloads [][2]string
}

func (s *support) note(group, name string, o outcome) {
	key := [2]string{group, name}
	if s.outcomes == nil {
		s.outcomes = map[[2]string]*[wrong + 1]int{}
	}
	if s.outcomes[key] == nil {
		s.outcomes[key] = new([wrong + 1]int)
	}
	s.outcomes[key][o]++
}

// grades are the words of the support table, best first.
var grades = []string{"yes", "partly", "no"}

func grade(counts *[wrong + 1]int) string {
	switch {
	case counts[refused] == 0:
		return "yes"
	case counts[same]+counts[differs] > 0:
		return "partly"
	}
	return "no"
}

// An entry is a line of an engine's file: a group, a name and a grade or a text.
type entry struct{ group, name, value string }

const (
	differencesGroup = "Differences"
	workloadsGroup   = "Workloads"
)

func (s *support) entries(target Target) (entries []entry) {
	for key, counts := range s.outcomes {
		entries = append(entries, entry{key[0], key[1], grade(counts)})
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.group+" "+a.name, b.group+" "+b.name) })
	for _, w := range s.workloads {
		entries = append(entries, entry{workloadsGroup, w[0], w[1]})
	}
	for _, d := range target.Differences {
		entries = append(entries, entry{differencesGroup, "", d.Text})
	}
	return entries
}

func supportFile(engine string) string {
	return filepath.Join(testenv.Root(), "internal", "conformance", "support", engine+".tsv")
}

func readEntries(path string) (entries []entry) {
	text, _ := os.ReadFile(path) // a new engine has none
	for line := range strings.Lines(string(text)) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n")+"\t\t", "\t", 4)
		entries = append(entries, entry{fields[0], fields[1], fields[2]})
	}
	return entries
}

// publish fails if the docs claim more than the run found, or else rewrites them if asked to.
func (s *support) publish(t *testing.T, target Target) {
	if os.Getenv("WEIR_UPDATE") == "" {
		for _, e := range readEntries(supportFile(target.Name)) {
			if counts := s.outcomes[[2]string{e.group, e.name}]; counts != nil && slices.Index(grades, grade(counts)) > slices.Index(grades, e.value) {
				t.Errorf("the support table says %q of %s, and the run %q; WEIR_UPDATE=1 rewrites it", e.value, e.name, grade(counts))
			}
		}
		return
	}
	var text strings.Builder
	for _, e := range s.entries(target) {
		fmt.Fprintf(&text, "%s\t%s\t%s\n", e.group, e.name, e.value)
	}
	must(t, os.MkdirAll(filepath.Dir(supportFile(target.Name)), 0o755))
	must(t, os.WriteFile(supportFile(target.Name), []byte(text.String()), 0o644))
	must(t, os.WriteFile(docsFile(), []byte(docs(t)), 0o644))
}

const docsMark = "<!-- The conformance suite writes all that follows. -->\n"

func docsFile() string { return filepath.Join(testenv.Root(), "docs", "engines.md") }

// docs is docs/engines.md, with its end made from every engine's file.
func docs(t *testing.T) string {
	paths, err := filepath.Glob(supportFile("*"))
	must(t, err)
	var engines []string
	var rows []entry
	values := map[entry][]string{}
	var differences strings.Builder
	for i, path := range paths {
		engines = append(engines, strings.TrimSuffix(filepath.Base(path), ".tsv"))
		fmt.Fprintf(&differences, "\n**%s**\n\n", engines[i])
		for _, e := range readEntries(path) {
			row := entry{group: e.group, name: e.name}
			if e.group == differencesGroup {
				fmt.Fprintf(&differences, "- %s\n", e.value)
				continue
			}
			if values[row] == nil {
				rows, values[row] = append(rows, row), make([]string, len(paths))
			}
			values[row][i] = e.value
		}
	}
	old, err := os.ReadFile(docsFile())
	must(t, err)
	before, _, _ := strings.Cut(string(old), docsMark)
	return before + docsMark + "\n## Differences\n" + differences.String() + "\n## Support\n" + table(engines, rows, values)
}

// table puts the names of a group that have the same grades in one row.
func table(engines []string, rows []entry, values map[entry][]string) string {
	var order []entry
	names := map[entry][]string{}
	for _, row := range rows {
		merged := entry{group: row.group, value: strings.Join(values[row], " | ")}
		if row.group == workloadsGroup {
			merged.name = row.name
		}
		if names[merged] == nil {
			order = append(order, merged)
		}
		name := strings.ReplaceAll(row.name, "|", `\|`)
		if !slices.Contains([]string{"Clauses", "Types", workloadsGroup}, row.group) {
			name = "`" + name + "`"
		}
		names[merged] = append(names[merged], name)
	}
	slices.SortStableFunc(order, func(a, b entry) int {
		return cmp.Or(strings.Compare(a.group, b.group), strings.Compare(a.name, b.name), strings.Compare(b.value, a.value))
	})
	var text strings.Builder
	for i, row := range order {
		if i == 0 || order[i-1].group != row.group {
			fmt.Fprintf(&text, "\n| %s | %s |\n|---%s|\n", row.group, strings.Join(engines, " | "), strings.Repeat("|---", len(engines)))
		}
		fmt.Fprintf(&text, "| %s | %s |\n", strings.Join(names[row], ", "), row.value)
	}
	return text.String()
}
