-- A made-up marketplace of three shops. Every value follows from a row's number, and
-- every date from the variable "today", so two runs on one day give the same rows.
BEGIN;
CREATE TEMP MACRO roll(n, salt) AS (hash(n::BIGINT * 1000 + salt) % 10000)::INT / 10000;
CREATE TEMP MACRO pick(list, r) AS list[1 + floor(r * len(list))::INT];

CREATE TABLE tenants (id INT PRIMARY KEY, name TEXT NOT NULL, currency TEXT NOT NULL);
CREATE TABLE customers (
  id INT PRIMARY KEY, tenant_id INT NOT NULL REFERENCES tenants, name TEXT NOT NULL, email TEXT NOT NULL, phone TEXT,
  region ENUM('Europe', 'North America', 'Asia Pacific', 'Latin America'), segment ENUM('consumer', 'business') NOT NULL,
  signup_date DATE NOT NULL, password_hash TEXT NOT NULL);
CREATE TABLE products (
  id INT PRIMARY KEY, tenant_id INT NOT NULL REFERENCES tenants, name TEXT NOT NULL,
  category ENUM('kitchen', 'outdoor', 'office', 'books', 'audio') NOT NULL, price DECIMAL(10, 2) NOT NULL, cost DECIMAL(10, 2) NOT NULL);
CREATE TABLE orders (
  id INT PRIMARY KEY, tenant_id INT NOT NULL REFERENCES tenants, customer_id INT REFERENCES customers,
  status ENUM('pending', 'paid', 'shipped', 'refunded', 'cancelled') NOT NULL, total DECIMAL(12, 2) NOT NULL, currency TEXT NOT NULL,
  channel ENUM('web', 'app', 'store') NOT NULL, created_at TIMESTAMPTZ NOT NULL, internal_note TEXT);
CREATE TABLE order_items (
  id INT PRIMARY KEY, order_id INT NOT NULL REFERENCES orders, product_id INT NOT NULL REFERENCES products,
  quantity INT NOT NULL, unit_price DECIMAL(10, 2) NOT NULL);
CREATE TABLE payments (
  id INT PRIMARY KEY, tenant_id INT NOT NULL REFERENCES tenants, order_id INT NOT NULL REFERENCES orders,
  method ENUM('card', 'wallet', 'transfer') NOT NULL, amount DECIMAL(12, 2) NOT NULL, currency TEXT NOT NULL, paid_at TIMESTAMPTZ NOT NULL);

COMMENT ON TABLE tenants IS 'The shops on the marketplace';
COMMENT ON TABLE customers IS 'People with an account at a shop';
COMMENT ON TABLE products IS 'What a shop sells, priced in its own currency';
COMMENT ON TABLE orders IS 'One row per checkout';
COMMENT ON TABLE order_items IS 'The lines of an order';
COMMENT ON TABLE payments IS 'Money received for an order, in the currency that the buyer paid in';
COMMENT ON COLUMN orders.customer_id IS 'NULL for a guest checkout';
COMMENT ON COLUMN orders.total IS 'The sum of its lines';
COMMENT ON COLUMN orders.currency IS 'The same for all of a shop''s orders';

INSERT INTO tenants VALUES (1, 'Acme Goods', 'USD'), (2, 'Birch & Brook', 'EUR'), (3, 'Cedar Supply', 'GBP');

-- Row i of customers, products and orders belongs to tenant 1 + (i - 1) % 3.
INSERT INTO customers
SELECT i, 1 + (i - 1) % 3, given || ' ' || family, lower(given || '.' || family) || i || pick(['@example.com', '@example.org', '@example.net'], roll(i, 3)),
  CASE WHEN roll(i, 4) < 0.7 THEN '+1 202 555 0' || (100 + i % 100) END,
  pick(['Europe', 'Europe', 'Europe', 'North America', 'North America', 'North America', 'North America', 'Asia Pacific', 'Asia Pacific', 'Latin America'], roll(i, 5)),
  CASE WHEN roll(i, 6) < 0.2 THEN 'business' ELSE 'consumer' END, getvariable('today') - (640 - i * 0.84)::INT, md5(i::TEXT)
FROM (SELECT i,
  pick(['Ada', 'Ben', 'Chloe', 'Diego', 'Elif', 'Femi', 'Grace', 'Hana', 'Ivan', 'Jonas', 'Kiran', 'Lena', 'Mateo', 'Noor', 'Omar', 'Priya', 'Rosa', 'Sven', 'Tara', 'Yuki'], roll(i, 1)) AS given,
  pick(['Adams', 'Berg', 'Costa', 'Dubois', 'Evans', 'Fischer', 'Garcia', 'Haddad', 'Ito', 'Jensen', 'Kim', 'Lopez', 'Meyer', 'Novak', 'Okafor', 'Patel', 'Rossi', 'Silva', 'Tan', 'Weber'], roll(i, 2)) AS family
  FROM range(1, 751) r(i));

INSERT INTO products
SELECT n * 3 + shop, shop, name, category, round(price * (1.1 - shop / 10)) - 0.05, price * (1.1 - shop / 10) * (0.4 + roll(n, 7) / 4)
FROM range(1, 4) s(shop), (VALUES
  (0, 'Pour-over kettle', 'kitchen', 49), (1, 'Trail backpack', 'outdoor', 89), (2, 'Dotted notebook', 'office', 14), (3, 'Wireless earbuds', 'audio', 79),
  (4, 'Weeknight cookbook', 'books', 27), (5, 'Cast-iron pan', 'kitchen', 39), (6, 'Steel bottle', 'outdoor', 24), (7, 'Desk lamp', 'office', 59),
  (8, 'Pocket speaker', 'audio', 45), (9, 'Field guide to birds', 'books', 22), (10, 'Chef''s knife', 'kitchen', 74), (11, 'Head torch', 'outdoor', 32),
  (12, 'Laptop stand', 'office', 42), (13, 'Studio headphones', 'audio', 159), (14, 'World atlas', 'books', 36), (15, 'Coffee grinder', 'kitchen', 64),
  (16, 'Two-person tent', 'outdoor', 219), (17, 'Fountain pen', 'office', 29), (18, 'Turntable', 'audio', 249), (19, 'Short stories', 'books', 12)
) p(n, name, category, price) ORDER BY 1;

CREATE TEMP TABLE lines AS
SELECT o * 3 + k AS n, o, p.id AS product, 1 + floor(3 * roll(o, 20 + k) ** 3)::INT AS quantity, p.price
FROM range(1, 4501) r(o), range(3) l(k), products p
WHERE k <= 3 * roll(o, 8) ** 2 AND p.id = 1 + (o - 1) % 3 + 3 * ((floor(20 * roll(o, 9) ** 1.6)::INT + k * 7) % 20);

-- Sales grow over eighteen months, up to last night. A buyer has always signed up before ordering.
INSERT INTO orders
SELECT o, t.id, CASE WHEN roll(o, 10) > 0.04 THEN t.id + 3 * floor(least(250, (638 - age) / 2.52 - 1) * roll(o, 11))::INT END,
  CASE WHEN roll(o, 12) < 0.05 THEN 'cancelled' WHEN roll(o, 12) < 0.09 AND age > 5 THEN 'refunded'
       WHEN age < 1 OR age < 14 AND roll(o, 12) < 0.35 THEN 'pending' WHEN roll(o, 13) < 0.4 OR age < 3 THEN 'paid' ELSE 'shipped' END,
  total, t.currency, pick(['web', 'web', 'web', 'app', 'app', 'store'], roll(o, 14)),
  make_timestamptz((epoch(getvariable('today')) - age * 86400 - 900)::BIGINT * 1000000), CASE WHEN roll(o, 15) < 0.03 THEN 'Flagged for a fraud check' END
FROM (SELECT o, sum(quantity * price) AS total, 548 * (1 - ((o - roll(o, 16)) / 4500) ** 0.75) AS age FROM lines GROUP BY o)
JOIN tenants t ON t.id = 1 + (o - 1) % 3 ORDER BY o;

INSERT INTO order_items SELECT row_number() OVER (ORDER BY n), o, product, quantity, price FROM lines;

INSERT INTO payments
SELECT row_number() OVER (ORDER BY id), tenant_id, id, pick(['card', 'card', 'card', 'wallet', 'wallet', 'transfer'], roll(id, 17)),
  total * rates[paid_in] / rates[currency], paid_in, make_timestamptz(epoch_us(created_at) + (roll(id, 18) * 600)::BIGINT * 1000000)
FROM (SELECT *, pick([currency, currency, currency, currency, 'USD', 'EUR', 'GBP'], roll(id, 19)) AS paid_in, MAP {'USD': 1, 'EUR': 0.9, 'GBP': 0.8} AS rates
      FROM orders WHERE status IN ('paid', 'shipped', 'refunded'));
COMMIT;
