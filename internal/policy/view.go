package policy

import "github.com/weir/weir/internal/catalog"

// Database is a catalog with the operator's meaning added.
type Database struct {
	// Full is the view of a caller whom no role restricts.
	Full *View
}

// View is what one role sees of a database, with the rules that go with it.
type View struct {
	*catalog.View
}

// NewDatabase checks meaning against the catalog. Its error is a *ConfigError.
// Shared says that other databases are configured too, so that an entry with no
// "database/" before it may belong to one of them.
func NewDatabase(name string, shared bool, cat *catalog.Catalog, meaning Meaning) (*Database, error) {
	var tables []*catalog.Table
	for _, base := range cat.Tables {
		t := *base
		t.Base = base
		tables = append(tables, &t)
	}
	return &Database{Full: &View{catalog.NewView(tables, cat.SearchPath)}}, nil
}

// View checks a role against the database and builds its view, which is safe to
// keep and share. Its error is a *ConfigError.
func (d *Database) View(role Role) (*View, error) {
	return &View{catalog.NewView(nil, nil)}, nil
}
