package weir

import (
	"context"
	"slices"

	"github.com/weir/weir/internal/catalog"
)

// TableInfo is a table as one caller sees it.
type TableInfo struct {
	Database    string         `json:"database"`
	Name        string         `json:"name"` // as a query writes it
	Kind        string         `json:"kind"` // "table", "view" or "materialized view"
	Description string         `json:"description,omitempty"`
	Columns     []ColumnInfo   `json:"columns"`
	PrimaryKey  []string       `json:"primary_key,omitempty"`
	Relations   []RelationInfo `json:"relations,omitempty"`
	Metrics     []MetricInfo   `json:"metrics,omitempty"`
}

// ColumnInfo is a column of a TableInfo.
type ColumnInfo struct {
	Name        string   `json:"name"`
	Type        string   `json:"type"` // by its name in PostgreSQL
	Description string   `json:"description,omitempty"`
	NotNull     bool     `json:"not_null,omitempty"`
	Masked      bool     `json:"masked,omitempty"`
	Labels      []string `json:"labels,omitempty"`   // of an enum
	Currency    string   `json:"currency,omitempty"` // the column that holds this amount's currency
}

// RelationInfo is a foreign key, in either direction, by the name that a JSON query follows.
type RelationInfo struct {
	Name       string   `json:"name"`
	Table      string   `json:"table"`
	Columns    []string `json:"columns"`
	References []string `json:"references"`
	Many       bool     `json:"many,omitempty"`
}

// MetricInfo is a named aggregate over a table.
type MetricInfo struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	SQL         string `json:"sql"`
}

// Tables lists all that the caller can see, in each database that is up.
func (g *Gateway) Tables(ctx context.Context, caller Caller) (_ []TableInfo, err error) {
	defer settle(&err)
	scopes, _, err := g.scopes(ctx, caller)
	if err != nil {
		return nil, err
	}
	tables := []TableInfo{}
	for _, sc := range scopes {
		for _, t := range sc.view.Tables {
			tables = append(tables, sc.info(t))
		}
	}
	return tables, nil
}

func (sc scope) info(t *catalog.Table) TableInfo {
	info := TableInfo{Database: sc.db.name, Name: t.Label, Kind: t.Kind.String(), Description: t.Comment, PrimaryKey: slices.Clone(t.PrimaryKey), Columns: make([]ColumnInfo, len(t.Columns))}
	for i, c := range t.Columns {
		info.Columns[i] = ColumnInfo{Name: c.Name, Type: c.Type.String(), Description: c.Comment, NotNull: c.NotNull, Masked: c.Masked, Currency: c.Currency}
		if c.Type.Def != nil {
			info.Columns[i].Labels = slices.Clone(c.Type.Def.Labels)
		}
	}
	for _, r := range t.Relations {
		info.Relations = append(info.Relations, RelationInfo{Name: r.Name, Table: r.To.Label, Columns: slices.Clone(r.From), References: slices.Clone(r.On), Many: r.Many})
	}
	for _, m := range sc.view.MetricsOf(t) {
		info.Metrics = append(info.Metrics, MetricInfo{Name: m.Name, Description: m.Description, SQL: m.SQL})
	}
	return info
}
