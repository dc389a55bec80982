package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"time"
)

// NewSession stores body until it expires, and returns the secret that finds it.
func (s *Store) NewSession(ctx context.Context, body []byte, expires time.Time) (secret string, err error) {
	secret = rand.Text()
	_, err = s.exec(ctx, `INSERT INTO weir_state_sessions VALUES ($1, $2, $3)`, sessionID(secret), expires.UnixMicro(), body)
	return secret, err
}

// Session returns a live session's body, or nil.
func (s *Store) Session(ctx context.Context, secret string) ([]byte, error) {
	bodies, err := list(ctx, s, scanOne[[]byte], `SELECT body FROM weir_state_sessions WHERE id = $1 AND expires_at > $2`,
		sessionID(secret), time.Now().UnixMicro())
	if len(bodies) == 0 {
		return nil, err
	}
	return bodies[0], err
}

// EndSession deletes a session, if it exists.
func (s *Store) EndSession(ctx context.Context, secret string) error {
	_, err := s.exec(ctx, `DELETE FROM weir_state_sessions WHERE id = $1`, sessionID(secret))
	return err
}

func sessionID(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
