package server

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/weir/weir"
)

// A stored answer is shown only to a caller who still holds every grant that they
// held when they asked. A grant is a hash of one thing that gives access, so a
// grant that is added hides nothing, and one that is changed counts as narrowed.

// access lists a caller's grants, to be stored with a run.
func (site *site) access(caller weir.Caller) string {
	return strings.Join(append(attrGrants(caller), site.roleGrants(caller.Role)...), " ")
}

// covers reports whether a caller holds all of the stored grants.
func (site *site) covers(caller weir.Caller, stored string) bool {
	attrs, role := attrGrants(caller), site.roleGrants(caller.Role)
	for grant := range strings.FieldsSeq(stored) {
		if _, held := slices.BinarySearch(role, grant); !held && !slices.Contains(attrs, grant) {
			return false
		}
	}
	return true
}

func attrGrants(caller weir.Caller) (grants []string) {
	for name, value := range caller.Attrs {
		grants = append(grants, grant("attr", name, value))
	}
	return grants
}

func (site *site) roleGrants(name string) []string {
	if known, ok := site.grants.Load(name); ok {
		return known.([]string)
	}
	c := site.config
	role := c.Roles[name]
	grants := []string{grant("role", name)}

	// Entries whose keys end alike may replace one another, and any of them replaces "*".
	alike := map[string]map[string]any{}
	for key, access := range role {
		table := strings.ToLower(key[strings.LastIndexAny(key, "./")+1:])
		if alike[table] == nil {
			alike[table] = map[string]any{}
		}
		alike[table][key] = []any{access.Read, access.Show, access.Hide, access.Mask, access.WriteOnly}
	}
	for table, entries := range alike {
		if table == "*" {
			grants = append(grants, grant("fallback", slices.Sorted(maps.Keys(role))))
		}
		grants = append(grants, grant("table", entries))
	}

	for database, db := range c.Databases {
		grants = append(grants, grant("database", database))
		for _, note := range db.Notes {
			if note.Roles == nil || slices.Contains(note.Roles, name) {
				grants = append(grants, grant("note", note.Path))
			}
		}
	}
	for apiName, api := range c.APIs {
		if c.Roles == nil || slices.Contains(api.Roles, name) || slices.Contains(api.Roles, "*") {
			for _, rule := range api.Allow {
				grants = append(grants, grant("api", apiName, rule.Path, rule.Query, rule.Set))
			}
		}
	}
	slices.Sort(grants)
	site.grants.Store(name, grants)
	return grants
}

// grant is part of the stored format: to change what goes into one hides every stored answer.
func grant(parts ...any) string {
	text, _ := json.Marshal(parts) // plain data, with its keys sorted
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}
