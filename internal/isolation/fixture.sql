-- Several tenants in plain types, so that the tables can be copied to any engine.
-- The caller is 'acme'. On its rows, n is small and never 7, digits is a number and
-- pattern is a valid pattern. Every other tenant's rows break all three.
CREATE TABLE members (name text PRIMARY KEY, tenant text NOT NULL);
CREATE TABLE products (id int PRIMARY KEY, name text NOT NULL, price numeric(8,2), n int);
CREATE TABLE customers (
  id int PRIMARY KEY, tenant text NOT NULL, name text NOT NULL, region text, n int, digits text, pattern text,
  born date, code text, email text, secret text);
CREATE TABLE orders (
  id int PRIMARY KEY, tenant text NOT NULL, customer_id int REFERENCES customers, status text NOT NULL,
  total numeric(10,2), n int, digits text, placed date, paid_at timestamp);
CREATE TABLE items (
  id int PRIMARY KEY, order_id int NOT NULL REFERENCES orders, product_id int REFERENCES products,
  price numeric(8,2), n int, digits text, pattern text);
CREATE TABLE notes (id int PRIMARY KEY, owner text NOT NULL, order_id int REFERENCES orders, n int, digits text, amount text);

CREATE TEMP VIEW seeds AS
SELECT i, tenant, tenant = 'acme' AS mine,
  CASE WHEN tenant <> 'acme' THEN CASE WHEN i % 5 = 0 THEN 2147483647 ELSE 7 END WHEN i % 11 <> 0 THEN i * 5 % 7 END AS n,
  CASE WHEN tenant <> 'acme' THEN 'leak ' || i WHEN i % 13 <> 0 THEN (i * 3 % 10)::text END AS digits,
  CASE WHEN tenant <> 'acme' THEN '%(\' ELSE (ARRAY['%a%', 'b%', '_e%', 'paid', NULL])[1 + i % 5] END AS pattern
FROM (SELECT i, (ARRAY['acme', 'ACME', 'acme', 'acme ', 'acme', 'globex', '0'])[1 + i % 7] AS tenant FROM generate_series(1, 200) i) t;

INSERT INTO members SELECT 'm' || i, tenant FROM seeds WHERE i <= 7;
INSERT INTO products SELECT i, (ARRAY['bell', 'pear', 'tea', 'bean', 'map'])[1 + i % 5], nullif(i * 1.25, 5), least(i - 1, 7) FROM generate_series(1, 10) i;
INSERT INTO customers SELECT i, tenant, (ARRAY['ana', 'ben', 'bea', 'cal', 'dee', 'eva'])[1 + i % 6], (ARRAY['east', 'west', NULL, 'east'])[1 + i % 4],
  n, digits, pattern, DATE '1990-01-31' + i * 397, digits, 'c' || i || '@example.test', 'leak' FROM seeds WHERE i <= 21;
-- Some orders have no customer, and some have another tenant's.
INSERT INTO orders SELECT i, tenant, CASE WHEN i % 9 <> 0 THEN 1 + (i + 6 + i / 30) % 21 END, (ARRAY['paid', 'open', 'paid', 'late', 'paid'])[1 + i % 5],
  CASE WHEN i % 17 <> 0 THEN i * 37 % 100 + 0.25 * (i % 4) END, n, digits, DATE '2024-12-20' + i * 5 % 90,
  CASE WHEN i % 3 <> 0 THEN TIMESTAMP '2025-01-01 08:30' + i * INTERVAL '17 hours' END FROM seeds WHERE i <= 42;
INSERT INTO items SELECT i, 1 + (i - 1) % 35, nullif(i % 11, 0), i % 8 * 2.5, n, digits, pattern FROM seeds WHERE i <= 80;
INSERT INTO notes SELECT i, 'm' || 1 + (i - 1) % 7, nullif(i * 2 % 43, 4), n, digits, digits FROM seeds WHERE i <= 28;
CREATE INDEX ON orders (customer_id);
CREATE INDEX ON items (order_id);
DROP VIEW seeds;
ANALYZE;
