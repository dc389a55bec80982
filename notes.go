package weir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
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
		text, err := readProse(n.Path)
		if err != nil {
			return nil, c.ErrorAt(err, "databases", database, "notes", strconv.Itoa(i))
		}
		notes = append(notes, note{text, n.Roles})
	}
	return notes, nil
}

// readProse reads a text file, or the Markdown files under a folder, in the order of their names.
func readProse(path string) (string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		text, err := yamlfile.ReadText(path)
		return strings.TrimSpace(strings.ToValidUTF8(strings.ReplaceAll(text, "\r\n", "\n"), "\uFFFD")), err
	}
	var texts []string
	err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil, name == ".":
			return err
		case strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
			return fs.SkipDir
		case strings.HasPrefix(entry.Name(), "."), entry.IsDir(), !strings.EqualFold(filepath.Ext(name), ".md"):
			return nil
		}
		text, err := readProse(filepath.Join(path, name))
		texts = append(texts, text)
		return err
	})
	if err == nil && texts == nil {
		err = errors.New("the folder has no .md file")
	}
	return strings.Join(texts, "\n\n"), err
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
