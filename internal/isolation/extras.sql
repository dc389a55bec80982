-- What only PostgreSQL has, on top of fixture.sql.
CREATE TYPE mood AS ENUM ('low', 'fine', 'high');
CREATE DOMAIN percent AS int CHECK (VALUE BETWEEN 0 AND 100);
CREATE TABLE profiles (
  id int PRIMARY KEY REFERENCES customers, mood mood, tags text[], doc jsonb, list jsonb, raw json, share percent,
  grade char(3), title varchar(20), ratio real, seen timestamptz, wait interval, token uuid, address inet, small smallint, big bigint, flag boolean);
INSERT INTO profiles SELECT id, (enum_range(NULL::mood))[1 + id % 4], ARRAY[name, region], jsonb_build_object('k', digits, 'n', id, 'o', jsonb_build_object('r', region)),
  CASE WHEN tenant = 'acme' THEN jsonb_build_array(id, 1) ELSE '"leak"' END, json_build_object('a', id), id * 4,
  left(name, 1 + id % 3), initcap(name), id / 4.0, TIMESTAMPTZ '2025-03-29 22:30+00' + id * INTERVAL '5 hours', id * INTERVAL '1 day 90 minutes',
  md5(id::text)::uuid, ('10.0.0.' || id)::inet, id, 9007199254740990 + id, nullif(id % 3, 2) = 1 FROM customers;
CREATE VIEW scores AS SELECT id, order_id, digits::int AS score FROM items;
CREATE VIEW own_notes AS SELECT id, order_id, n, digits FROM notes WHERE id IN (SELECT id FROM orders WHERE tenant = 'acme');
ANALYZE;
