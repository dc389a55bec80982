package weir

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/yamlfile"
)

type note struct {
	text  string
	roles []string
}

func (c *Config) readNotes(database string) ([]note, error) {
	var notes []note
	for i, n := range c.Databases[database].Notes {
		text, err := yamlfile.ReadText(n.Path)
		if err != nil {
			return nil, c.ErrorAt(err, "databases", database, "notes", strconv.Itoa(i))
		}
		text = strings.ToValidUTF8(strings.ReplaceAll(text, "\r\n", "\n"), "\uFFFD")
		notes = append(notes, note{strings.TrimSpace(text), n.Roles})
	}
	return notes, nil
}

// Notes is the text of the operator's notes that this caller may read.
func (g *Gateway) Notes(caller Caller) string {
	gr, err := g.grant(caller)
	if err != nil {
		return ""
	}
	var texts []string
	for _, db := range g.visible(gr) {
		for _, n := range db.notes {
			if n.roles == nil || slices.Contains(n.roles, caller.Role) {
				texts = append(texts, n.text)
			}
		}
	}
	return strings.Join(texts, "\n\n")
}
