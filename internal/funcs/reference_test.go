package funcs_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/internal/funcs"
)

var update = flag.Bool("update", false, "rewrite docs/functions.md")

const preface = `# Functions and operators

These are all that a query may call, besides those that the operator [allows](language.md#more-functions). Each means
what it means in PostgreSQL; [engines](engines.md) says which database has which. This page is made from
` + "`internal/funcs/table.txt` by `go test ./internal/funcs -update`" + `.

` + "`I` is any integer, `N` any number, `S` a timestamp with or without a zone, `J` json or jsonb, `R` a range, and `T` the type that such\n" +
	"arguments share. `unit` is a constant such as `'month'`. `?` marks an optional argument and `...` a repeated one.\n"

func reference() string {
	type entry struct {
		name, doc string
		forms     []string
	}
	var groups []string
	entries := map[string][]*entry{}
	for _, f := range funcs.Builtin().All {
		if f.Internal {
			continue
		}
		if entries[f.Group] == nil {
			groups = append(groups, f.Group)
		}
		i := slices.IndexFunc(entries[f.Group], func(e *entry) bool { return e.name == f.Name })
		if i < 0 {
			i, entries[f.Group] = len(entries[f.Group]), append(entries[f.Group], &entry{name: f.Name, doc: f.Doc})
		}
		if e, form := entries[f.Group][i], "`("+f.Written+")`"; !slices.Contains(e.forms, form) {
			e.forms = append(e.forms, form)
		}
	}
	page := preface
	for _, group := range groups {
		page += "\n## " + group + "\n\n| Name | Arguments | Gives |\n|---|---|---|\n"
		for _, e := range entries[group] {
			names := append([]string{e.name}, funcs.Aliases(e.name)...)
			page += fmt.Sprintf("| `%s` | %s | %s |\n", strings.ReplaceAll(strings.Join(names, "`, `"), "|", `\|`), strings.Join(e.forms, " "), e.doc)
		}
	}
	return page
}

func TestTheReferenceIsFresh(t *testing.T) {
	const path = "../../docs/functions.md"
	if *update {
		if err := os.WriteFile(path, []byte(reference()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if page, err := os.ReadFile(path); err != nil || string(page) != reference() {
		t.Errorf("run go test ./internal/funcs -update (%v)", err)
	}
	if strings.Contains(reference(), "|  |") {
		t.Error("a function has no description")
	}
}
