package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
)

// A released migration never changes: a new format is a new file, numbered next.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

// migrations lists the scripts; the one at index i takes format i to i+1.
func migrations() (scripts []string) {
	names, _ := fs.Glob(migrationFiles, "migrations/*.sql")
	for _, name := range names {
		script, _ := migrationFiles.ReadFile(name)
		scripts = append(scripts, string(script))
	}
	return scripts
}

// migrationLock is the PostgreSQL advisory lock under which servers that start together take turns.
const migrationLock = 0x77656972

// migrate brings the state to the newest format, wholly or not at all.
func (s *Store) migrate(ctx context.Context, scripts []string) error {
	// A current state needs no write, so it opens on a full disk too.
	if found, err := list(ctx, s, scanOne[int], `SELECT version FROM weir_state_version`); err == nil && len(found) == 1 && found[0] == len(scripts) {
		return nil
	}
	err := s.write(ctx, func(tx *tx) error {
		if !s.sqlite {
			tx.exec(`SELECT pg_advisory_xact_lock($1)`, migrationLock)
		}
		tx.exec(`CREATE TABLE IF NOT EXISTS weir_state_version (version INTEGER NOT NULL)`)
		version := tx.number(`SELECT version FROM weir_state_version`)
		if version > len(scripts) {
			return fmt.Errorf("it has format %d, and this Weir knows formats up to %d: run a newer Weir", version, len(scripts))
		}
		for _, script := range scripts[version:] {
			tx.exec(script)
		}
		tx.exec(`DELETE FROM weir_state_version`)
		tx.exec(`INSERT INTO weir_state_version VALUES ($1)`, len(scripts))
		return nil
	})
	// Whoever opens the state is its operator, and needs the database's own words.
	if cause := errors.Unwrap(err); cause != nil {
		return cause
	}
	return err
}
