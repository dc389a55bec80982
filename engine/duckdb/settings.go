package duckdb

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// settings say what a file's own bytes leave open. A key after "table." is for that table alone.
type settings struct{ url.Values }

var settingValues = map[string]struct{ pattern, help string }{
	"delimiter": {`[^"\n]|tab`, "one character, or tab"},
	"decimal":   {`point|comma`, "point or comma"},
	"dates":     {`dmy|mdy`, "dmy or mdy"},
	"header":    {`true|false`, "true or false"},
	"skip":      {`\d{1,6}`, "a number of lines"},
	"footer":    {`\d{1,6}`, "a number of rows"},
	"encoding":  {`[\w-]+`, "a name such as windows-1252"},
	"text":      {`.+`, "a column's name"},
	"memory":    {`\d+[MG]B`, "a size such as 4GB"},
}

func parseSettings(query string) (settings, error) {
	values, err := url.ParseQuery(strings.ReplaceAll(query, ";", "%3B"))
	if err != nil {
		return settings{}, fmt.Errorf("the settings after the path: %w", err)
	}
	for key, given := range values {
		allowed, ok := settingValues[key[strings.LastIndexByte(key, '.')+1:]]
		if !ok {
			return settings{}, fmt.Errorf("there is no setting %q; there are %s", key, strings.Join(slices.Sorted(maps.Keys(settingValues)), ", "))
		}
		if !regexp.MustCompile(`^(?:` + allowed.pattern + `)$`).MatchString(given[0]) {
			return settings{}, fmt.Errorf("the setting %s takes %s", key, allowed.help)
		}
	}
	return settings{values}, nil
}

func (s settings) of(table string) settings {
	own := maps.Clone(s.Values)
	for key, given := range s.Values {
		if key, ok := strings.CutPrefix(key, table+"."); ok {
			own[key] = given
		}
	}
	return settings{own}
}

// ambiguous is the error for a file that could mean two things.
func ambiguous(why string, choices ...string) error {
	return fmt.Errorf("%s; add ?%s to the path", why, strings.Join(choices, " or ?"))
}
