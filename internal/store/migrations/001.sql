-- Times are microseconds since 1970, UTC. Callers' text is BYTEA, since
-- PostgreSQL's TEXT cannot hold a NUL; SQLite keeps such a column as a blob.

CREATE TABLE weir_state_conversations (
  id         TEXT PRIMARY KEY,
  owner      TEXT NOT NULL,
  title      BYTEA NOT NULL,
  runs       INTEGER NOT NULL,
  updated_at BIGINT NOT NULL
);
CREATE INDEX weir_state_conversations_owner ON weir_state_conversations (owner, updated_at, id);

CREATE TABLE weir_state_runs (
  id           TEXT PRIMARY KEY,
  conversation TEXT NOT NULL REFERENCES weir_state_conversations ON DELETE CASCADE,
  turn         INTEGER NOT NULL,
  owner        TEXT NOT NULL,
  status       TEXT NOT NULL,
  server       TEXT NOT NULL,
  lease        BIGINT NOT NULL,
  canceled     BOOLEAN NOT NULL DEFAULT FALSE,
  expired      BOOLEAN NOT NULL DEFAULT FALSE,
  created_at   BIGINT NOT NULL,
  finished_at  BIGINT NOT NULL DEFAULT 0,
  question     BYTEA NOT NULL,
  access       TEXT NOT NULL,
  result       BYTEA,
  UNIQUE (conversation, turn)
);
CREATE INDEX weir_state_runs_running ON weir_state_runs (server) WHERE status = 'running';
CREATE INDEX weir_state_runs_kept ON weir_state_runs (created_at) WHERE NOT expired;

CREATE TABLE weir_state_steps (
  run  TEXT NOT NULL REFERENCES weir_state_runs ON DELETE CASCADE,
  seq  INTEGER NOT NULL,
  body BYTEA NOT NULL,
  PRIMARY KEY (run, seq)
);

CREATE TABLE weir_state_quotas (
  day   TEXT NOT NULL,
  owner TEXT NOT NULL,
  used  INTEGER NOT NULL,
  PRIMARY KEY (day, owner)
);

-- Saved queries and dashboards.
CREATE TABLE weir_state_items (
  kind       TEXT NOT NULL,
  owner      TEXT NOT NULL,
  name       TEXT NOT NULL,
  updated_at BIGINT NOT NULL,
  body       BYTEA NOT NULL,
  PRIMARY KEY (kind, owner, name)
);

CREATE TABLE weir_state_shares (
  kind  TEXT NOT NULL,
  owner TEXT NOT NULL,
  name  TEXT NOT NULL,
  role  TEXT NOT NULL,
  PRIMARY KEY (kind, owner, name, role),
  FOREIGN KEY (kind, owner, name) REFERENCES weir_state_items ON DELETE CASCADE
);
CREATE INDEX weir_state_shares_role ON weir_state_shares (kind, role, name);

-- The id is a hash of the cookie, so that a copy of the state logs nobody in.
CREATE TABLE weir_state_sessions (
  id         TEXT PRIMARY KEY,
  expires_at BIGINT NOT NULL,
  body       BYTEA NOT NULL
);

-- A row is a batch of entries, as lines of JSON in the order of their times.
CREATE TABLE weir_state_audit (
  id       TEXT NOT NULL,
  first_at BIGINT NOT NULL,
  last_at  BIGINT NOT NULL,
  entries  BYTEA NOT NULL,
  PRIMARY KEY (last_at, id)
);
