package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/weir/weir/internal/core"
)

// Kind says what an Item is.
type Kind string

// The kinds of item. They are stored, and they are words for messages too.
const (
	SavedQuery Kind = "saved query"
	Dashboard  Kind = "dashboard"
)

// MaxItems is the most items of one kind that one owner keeps.
const MaxItems = 2000

// Item is something that a caller saved under a name and may share with roles.
type Item struct {
	Kind        Kind
	Owner, Name string
	Body        []byte
	Updated     time.Time
}

// Put stores an item in place of any of its name, shared with exactly these roles. It sets Updated.
func (s *Store) Put(ctx context.Context, item *Item, roles []string) error {
	item.Updated = moment(time.Now().UnixMicro())
	return s.write(ctx, func(tx *tx) error {
		tx.exec(`INSERT INTO weir_state_items VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (kind, owner, name) DO UPDATE SET updated_at = $4, body = $5`,
			item.Kind, item.Owner, item.Name, item.Updated.UnixMicro(), item.Body)
		if tx.number(`SELECT count(*) FROM weir_state_items WHERE kind = $1 AND owner = $2`, item.Kind, item.Owner) > MaxItems {
			return core.Errorf(core.TooLarge, "a caller keeps at most %d of these", MaxItems).Hintf("delete a %s first", item.Kind)
		}
		tx.exec(`DELETE FROM weir_state_shares WHERE kind = $1 AND owner = $2 AND name = $3`, item.Kind, item.Owner, item.Name)
		for _, role := range roles {
			tx.exec(`INSERT INTO weir_state_shares VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, item.Kind, item.Owner, item.Name, role)
		}
		return nil
	})
}

// Delete deletes an owner's item.
func (s *Store) Delete(ctx context.Context, kind Kind, owner, name string) error {
	changed, err := s.exec(ctx, `DELETE FROM weir_state_items WHERE kind = $1 AND owner = $2 AND name = $3`, kind, owner, name)
	if err == nil && changed == 0 {
		return notFound(string(kind))
	}
	return err
}

// visibleItems are those of kind $1 that caller $2 owns or that are shared with role $3.
const visibleItems = `SELECT * FROM (
	SELECT kind, owner, name, updated_at, body FROM weir_state_items WHERE kind = $1 AND owner = $2
	UNION ALL
	SELECT kind, owner, name, updated_at, body FROM weir_state_shares JOIN weir_state_items USING (kind, owner, name)
	WHERE kind = $1 AND role = $3 AND owner <> $2) AS visible `

func scanItem(rows *sql.Rows) (*Item, error) {
	var item Item
	var updated int64
	err := rows.Scan(&item.Kind, &item.Owner, &item.Name, &updated, &item.Body)
	item.Updated = moment(updated)
	return &item, err
}

// Items lists what a caller owns or is shared, by name.
func (s *Store) Items(ctx context.Context, kind Kind, caller core.Caller) ([]*Item, error) {
	return list(ctx, s, scanItem, visibleItems+`ORDER BY name, owner`, kind, caller.ID, caller.Role)
}

// AllItems lists everybody's items, for the operator.
func (s *Store) AllItems(ctx context.Context, kind Kind) ([]*Item, error) {
	return list(ctx, s, scanItem, `SELECT kind, owner, name, updated_at, body FROM weir_state_items WHERE kind = $1 ORDER BY owner, name`, kind)
}

// Item finds what a name means to a caller. With no owner given, that is the
// caller's own item, or else the only one that is shared with them.
func (s *Store) Item(ctx context.Context, kind Kind, caller core.Caller, owner, name string) (*Item, error) {
	items, err := list(ctx, s, scanItem, visibleItems+`WHERE name = $4 AND ($5 = '' OR owner = $5) ORDER BY owner <> $2, owner LIMIT 2`,
		kind, caller.ID, caller.Role, name, owner)
	switch {
	case err != nil:
		return nil, err
	case len(items) == 0:
		return nil, notFound(string(kind))
	case len(items) > 1 && items[0].Owner != caller.ID:
		return nil, core.Errorf(core.Ambiguous, "more than one caller shares a %s of this name", kind).Hintf("name its owner, such as %q", items[0].Owner)
	}
	return items[0], nil
}
