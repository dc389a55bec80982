-- Each line runs through Weir on every tenant's rows, and as it stands on the caller's own copy.
-- The rows, in order where the query ends with ORDER BY, and the column names must be the same.
-- A line that starts with "fails" must fail on both.

-- Select lists and names
SELECT * FROM customers
SELECT c.*, o.* FROM customers c JOIN orders o ON o.customer_id = c.id
SELECT o.id, c.id FROM orders o JOIN customers c ON c.id = o.customer_id
SELECT public.orders.id, orders.total FROM public.orders
SELECT 1, 'a', NULL, true, 1.50, 1e3, .5, 9007199254740995, 99999999999999999999, -2147483648
SELECT id + 1, id::text, 1::text, CASE WHEN n > 1 THEN 1 END, CASE WHEN n > 1 THEN 1 ELSE n END, coalesce(n, 0), nullif(n, 1), greatest(n, 2), ARRAY[id], (SELECT max(id) FROM orders), EXISTS (SELECT 1), trim(status), position('a' IN status), DATE '2025-01-01' FROM orders
SELECT x, status FROM orders o(x) WHERE x < 9
TABLE products
/* a comment */ SELECT replace(status, 'x', 'y') AS comment FROM orders WHERE status <> 'please delete; thanks';
SELECT 5--2
SELECT 'Hugh Grant', '%gift set%', E'it\'s', $$a'b$$, U&'\00e9', 'a' IS NULL FROM (SELECT 1) t(a) WHERE false UNION SELECT 'a', 'b', 'c', 'd', 'e', true
SELECT "Mixed Case", "a""b" FROM (SELECT id AS "Mixed Case", n AS "a""b" FROM orders) t

-- What parameters break
SELECT id / 10, count(*) FROM orders GROUP BY id / 10
SELECT DISTINCT id / 10 FROM orders ORDER BY id / 10
SELECT DISTINCT ON (id / 10) id FROM orders ORDER BY id / 10, id DESC
SELECT string_agg(DISTINCT status || 'x', ',' ORDER BY status || 'x') FROM orders
SELECT status, id FROM orders ORDER BY 1, 2 DESC
SELECT 'abcdef'::varchar(3) = 'abc', 'abcdef' = 'abc'::varchar(3), 1.005::numeric(5,2), 1.005 = 1.01::numeric(5,2)
SELECT id FROM profiles WHERE title = 'Benxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx' OR doc ->> 'k' = '6'
SELECT 'all' AS label, true AS yes, NULL AS nothing, count(*) FROM orders GROUP BY 1, 2, 3

-- Joins, and policy at the scan
SELECT o.id, i.id FROM orders o LEFT JOIN items i ON i.order_id = o.id
SELECT o.id, c.name FROM orders o LEFT JOIN customers c ON c.id = o.customer_id
SELECT o.id, c.name FROM orders o RIGHT JOIN customers c ON c.id = o.customer_id
SELECT o.id, c.name FROM orders o FULL JOIN customers c ON c.id = o.customer_id
SELECT c.name, sum(o.total) FROM orders o JOIN customers c ON c.id = o.customer_id GROUP BY 1
SELECT * FROM orders JOIN customers USING (id)
SELECT * FROM orders FULL JOIN customers USING (n, id)
SELECT id, orders.id, items.id FROM orders RIGHT JOIN items USING (id)
SELECT * FROM customers NATURAL JOIN (SELECT id, 'leak' AS secret FROM orders) o
SELECT * FROM products NATURAL LEFT JOIN (SELECT 1::bigint AS id) t
SELECT * FROM orders a JOIN items b USING (id) JOIN notes c USING (id)
SELECT j.status FROM (orders o JOIN (SELECT id AS k FROM customers) c ON c.k = o.customer_id) j
SELECT count(*) FROM orders o, customers c CROSS JOIN products p
SELECT o.id, p.id FROM orders o LEFT JOIN (items i JOIN products p ON p.id = i.product_id) ON i.order_id = o.id
SELECT c.id, l.total FROM customers c LEFT JOIN LATERAL (SELECT total FROM orders WHERE customer_id = c.id ORDER BY id DESC LIMIT 1) l ON true
SELECT count(*) FROM orders a FULL JOIN products b ON true
SELECT id FROM orders WHERE id = 7 OR id = 8 OR true

-- Nothing that can fail runs on a forbidden row
SELECT count(*) FROM notes WHERE digits::int > 0
SELECT count(*) FROM (SELECT * FROM items) i WHERE digits::int > 0
SELECT count(*) FROM items WHERE 1 / (n - 7) < 1
SELECT count(*) FROM items WHERE 'x(y' LIKE pattern OR 'a' ~ pattern
SELECT count(*) FROM items WHERE digits LIKE 'leak\'
SELECT count(*) FROM items WHERE n = 7 AND digits LIKE 'l%\'
SELECT count(*) FROM (SELECT * FROM orders LIMIT 1000) o WHERE digits LIKE 'l%\'
SELECT count(*) FROM own_notes WHERE digits LIKE 'l%\'
SELECT count(*) FROM items i WHERE (SELECT id FROM products p WHERE p.n = i.n) > 0
SELECT count(*) FROM orders WHERE n BETWEEN 7 AND 7 AND id > (SELECT id FROM products)
WITH c AS (SELECT (SELECT id FROM products) AS v) SELECT count(*) FROM orders, c WHERE n BETWEEN 7 AND 7 AND orders.id > c.v
SELECT count(*) FROM notes WHERE amount > 2
SELECT count(*) FROM scores WHERE score > 2
SELECT count(*) FROM own_notes WHERE digits::int > 2 AND id > 3
SELECT x FROM (SELECT digits::int AS x FROM items) t WHERE x > 2
SELECT * FROM (SELECT digits, count(*) FROM items GROUP BY 1) t WHERE digits::int > 2
SELECT digits FROM items GROUP BY digits HAVING digits::int > 2
SELECT * FROM (SELECT DISTINCT digits FROM items UNION ALL SELECT digits FROM notes UNION ALL VALUES ('1')) t WHERE digits::int > 2
SELECT * FROM (SELECT digits, count(*) OVER (PARTITION BY digits) FROM items) t WHERE digits::int > 2
SELECT count(*) FROM items i JOIN products p ON p.id = i.digits::int
SELECT count(*) FROM items i LEFT JOIN products p ON p.id = i.n + 0 * i.id / 1 + 1 AND i.n < 7 WHERE i.n IS NOT NULL AND 1 / coalesce(p.id, 0) >= 0
SELECT count(*) FROM items i, LATERAL (SELECT 1 / count(*) AS v FROM products p WHERE p.n = i.n AND p.n < 7 OR i.n IS NULL) l
SELECT p.id, e FROM profiles p, jsonb_array_elements(p.list) e

-- Masks and whole rows
SELECT email AS x, upper(email), code FROM customers WHERE email LIKE 'x%' AND code > 3
SELECT to_jsonb(c), row_to_json(c)::jsonb, to_json(c.*)::jsonb FROM customers c
SELECT o.id, to_jsonb(c) FROM orders o LEFT JOIN customers c ON c.id = o.customer_id
SELECT count(c), count(c.*), count(DISTINCT c), count(DISTINCT (o.status, o.n)) FROM orders o LEFT JOIN customers c ON c.id = o.customer_id
SELECT jsonb_agg(t ORDER BY id) FROM (SELECT id, status FROM orders) t
SELECT row_to_json(o)::text, to_json(p)::text, p IS NULL, o IS NOT NULL FROM orders o LEFT JOIN profiles p ON p.id = o.id
SELECT json_agg(c ORDER BY o.id)::text FROM orders o LEFT JOIN customers c ON c.id = o.customer_id
SELECT array_to_json(array_agg(t ORDER BY id))::text FROM (SELECT id, status AS "a""b" FROM orders) t

-- Grouping
SELECT id, status, total FROM orders GROUP BY id
SELECT c.*, count(o.id) FROM customers c LEFT JOIN orders o ON o.customer_id = c.id GROUP BY c.id
SELECT id, raw::text, raw ->> 'a', address, tags FROM profiles GROUP BY id
SELECT c.id, (SELECT count(*) FROM products p WHERE p.n = c.n) FROM customers c GROUP BY c.id
SELECT status AS n, count(*) FROM orders GROUP BY n, status
SELECT date_trunc('month', placed) AS month, sum(total) FROM orders GROUP BY month ORDER BY month
SELECT date_trunc('month', placed) AS placed, count(*) FROM orders GROUP BY placed
SELECT status, n, grouping(status, n), count(*) FROM orders GROUP BY CUBE (status, n)
SELECT status, n + 1, sum(total) FROM orders GROUP BY ROLLUP (status, n + 1) HAVING count(*) > 1
SELECT id, status, n, count(*) FROM orders GROUP BY id, GROUPING SETS ((n), ())
SELECT status, n, count(*) FROM orders GROUP BY GROUPING SETS ((status, n), status, (), ()), ()
SELECT 1 FROM orders GROUP BY ()
SELECT 1 FROM orders HAVING true
SELECT (SELECT name FROM products p WHERE p.id = o.n), count(*) FROM orders o GROUP BY (SELECT name FROM products p WHERE p.id = o.n)
SELECT n > 1 AND n < 5 AND true FROM orders GROUP BY (n > 1 AND n < 5 AND true)
SELECT count(*), sum(total), avg(n), min(status), max(placed), bool_or(n > 1), array_agg(id), string_agg(status, ',') FROM orders WHERE false
SELECT count(*) FILTER (WHERE status = 'paid'), sum(DISTINCT n), array_agg(n ORDER BY id DESC), string_agg(digits, '-' ORDER BY id), every(n < 7) FROM orders
SELECT percentile_cont(0.9) WITHIN GROUP (ORDER BY total), percentile_disc(ARRAY[0.25, 0.5]) WITHIN GROUP (ORDER BY placed DESC), mode() WITHIN GROUP (ORDER BY status) FROM orders
SELECT stddev(n), variance(total), stddev_pop(total), round(corr(n, total)::numeric, 6), regr_count(n, total), bit_or(n) FROM orders
SELECT jsonb_object_agg(id, status), json_agg(id ORDER BY id) FROM orders
SELECT avg(wait), sum(wait), sum(small), sum(big), avg(big), sum(ratio), max(grade), min(title), max(mood), max(tags) FROM profiles

-- Windows
SELECT id, row_number() OVER w, rank() OVER (ORDER BY n), ntile(3) OVER w, lag(total) OVER w, lead(total, 2, 0) OVER w FROM orders WINDOW w AS (ORDER BY id)
SELECT id, sum(total) OVER (p ORDER BY id ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING EXCLUDE CURRENT ROW) FROM orders WINDOW p AS (PARTITION BY status)
SELECT id, count(*) OVER (ORDER BY placed RANGE BETWEEN '7 days' PRECEDING AND CURRENT ROW), sum(n) OVER (ORDER BY total RANGE 10 PRECEDING), count(*) OVER (ORDER BY n GROUPS BETWEEN 1 PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE TIES), count(*) OVER (ORDER BY n RANGE BETWEEN 1 FOLLOWING AND 2 FOLLOWING) FROM orders
SELECT status, sum(total), sum(sum(total)) OVER (), 100.0 * count(*) / sum(count(*)) OVER (), rank() OVER (ORDER BY count(*) DESC) FROM orders GROUP BY status
SELECT id, first_value(status) OVER w, nth_value(n, 2) OVER w, cume_dist() OVER w, count(*) FILTER (WHERE n > 2) OVER w FROM orders WINDOW w AS (ORDER BY id ROWS UNBOUNDED PRECEDING)
SELECT id FROM orders ORDER BY row_number() OVER (ORDER BY id DESC)
SELECT id, rank() OVER (PARTITION BY (status, n) ORDER BY (total, id) DESC) FROM orders

-- Order, pages and set operations
SELECT id, n FROM orders ORDER BY n DESC NULLS LAST, id
SELECT id AS n, n AS id FROM orders ORDER BY id, n
SELECT status FROM orders ORDER BY n NULLS FIRST, id
(SELECT id FROM orders ORDER BY id LIMIT 3 OFFSET 2)
(SELECT id FROM orders ORDER BY id LIMIT ALL OFFSET NULL)
(SELECT id FROM orders ORDER BY id LIMIT 1 + 1.4)
(SELECT id FROM orders ORDER BY id LIMIT (SELECT count(*) / 5 FROM products))
(SELECT n FROM orders ORDER BY n FETCH FIRST 2 ROWS WITH TIES)
SELECT id FROM orders UNION ALL SELECT id FROM customers ORDER BY id DESC
(SELECT id FROM orders ORDER BY id LIMIT 2) UNION (SELECT id FROM customers ORDER BY id DESC LIMIT 2)
SELECT n FROM orders EXCEPT ALL SELECT n FROM customers INTERSECT ALL SELECT n FROM items
SELECT 1 UNION SELECT 2 INTERSECT SELECT 2 EXCEPT SELECT 3 UNION ALL SELECT 1
SELECT NULL, '2025-01-01', 1 UNION ALL SELECT id, placed, total FROM orders
VALUES (1, 'a'), (2.5, NULL) ORDER BY column1 DESC
SELECT * FROM (VALUES (1, DATE '2025-01-01'), (2, '2025-02-01')) v(k, d) JOIN orders ON id = k
SELECT n AS id FROM orders ORDER BY (status, id) DESC

-- Subqueries and CTEs
SELECT id, (status, n) = (SELECT status, n FROM orders WHERE id = 2), (n, id) < (SELECT 1, 1 WHERE false), (n, id) BETWEEN (2, 10) AND (4, 20) FROM orders
SELECT id FROM orders o WHERE total > (SELECT avg(total) FROM orders WHERE status = o.status)
SELECT id FROM customers WHERE id NOT IN (SELECT customer_id FROM orders)
SELECT id FROM customers c WHERE NOT EXISTS (SELECT FROM orders WHERE customer_id = c.id)
SELECT id FROM orders WHERE (customer_id, n) IN (SELECT id, n FROM customers) OR (id, n) IN ((2, 3), (4, 6))
SELECT id, n > ALL (SELECT n FROM notes WHERE n < 3), n <> ALL (SELECT 2), n = ANY (VALUES (1), (2)), (n, id) > (3, 10), (n, id) <= (3, 10), (n, total) IS NULL, (n, 1) IS DISTINCT FROM (NULL, 1) FROM orders
SELECT ARRAY(SELECT id FROM orders WHERE customer_id = c.id ORDER BY id) FROM customers c
WITH orders AS (SELECT id FROM orders WHERE id < 10), b(x) AS MATERIALIZED (SELECT * FROM orders) SELECT * FROM b, orders, public.orders p WHERE x = orders.id AND x = p.id
WITH unused AS (SELECT 1 / 0) SELECT (WITH t AS (SELECT o.n AS v) SELECT v + 1 FROM t) FROM orders o
WITH RECURSIVE r(i, path) AS (SELECT 1, ARRAY[1] UNION ALL SELECT i + 1, path || i + 1 FROM r WHERE i < 5) SELECT * FROM r
WITH RECURSIVE up AS (SELECT id, n, 'x' AS trail FROM orders WHERE id = 2 UNION SELECT o.id, o.n, trail || o.digits::int FROM up JOIN orders o ON o.id = up.id + 2 AND o.id < 9) SELECT * FROM up WHERE 1 / (n - 7) <= 0
WITH RECURSIVE r AS (SELECT id, total FROM orders WHERE id = 2 UNION ALL SELECT o.id, (r.total + o.total)::numeric(10,2) FROM r JOIN orders o ON o.id = r.id + 2) SELECT * FROM r

-- Numbers
SELECT 7 / 2, -7 / 2, 7 % -2, 7.0 / 2, 1 / 3.0, 2 ^ 3, 2.0 ^ 0.5, 0.10 + 0.20, @ -3, |/ 16, 5 & 3, 1 << 4, - 2 * 3, +2
SELECT round(2.5), round(2.5::float8), round(-2.567, 2), round(7), trunc(2.99), ceiling(2.1), floor(-2.1), mod(7, 3), div(7, 2), sign(-2), power(2, 10), sqrt(2), ln(10.0), log(100), log(2, 8), exp(1), width_bucket(5.5, 0, 10, 4), gcd(12, 18)
SELECT small + small, small * 1000000, big - 1, ratio * small, ratio + 1.5, ratio * ratio, share / 3, coalesce(ratio, 1.5), ratio = 0.5, ratio IN (0.5, 1), big = 9007199254740992 FROM profiles
SELECT '12'::int + '3', 1 + '2', '1.50'::numeric, 1.5::int, 2.5::float8::int, true::int, 1::boolean, 'yes'::boolean, '1e-3'::numeric, 'NaN'::float8, '-Infinity'::float8, NULL::float8, 'NaN'::numeric
SELECT n BETWEEN SYMMETRIC 5 AND 2, n NOT BETWEEN 1 AND 3, (n > 2) IS UNKNOWN, (n > 2) IS NOT TRUE, n IS NOT DISTINCT FROM NULL, n NOT IN (1, NULL), n IN (1) FROM orders
fails SELECT 1 / (n - n) FROM orders
fails SELECT 2147483647 + n FROM orders
fails SELECT status::int FROM orders

-- Text and patterns
SELECT name || ' ' || id || NULL, 1 || 'a', concat(name, NULL, id), concat_ws('-', name, region), format('%s: %L', id, name), length('é'), char_length(name), initcap(name), lpad(id::text, 4, '0'), repeat('ab', 2), reverse(name), md5(name) FROM customers
SELECT substring(name FROM 2 FOR 1), substring(name FROM '[aeiou]+'), substring(name, 2), left(name, -1), right(name, 2), trim(LEADING 'b' FROM name), trim(BOTH 'a' FROM name), overlay(name PLACING 'X' FROM 2), split_part(email, '@', 2), translate(name, 'ae', 'AE'), strpos(name, 'e'), starts_with(name, 'b') FROM customers
SELECT name LIKE 'b%', name NOT ILIKE 'B_A', name LIKE 'b#%' ESCAPE '#', 'a\b' LIKE 'a\b' ESCAPE '', name SIMILAR TO '(b|c)%', name NOT SIMILAR TO '%a', name ~* '^B', name !~ 'n$', name LIKE ANY (ARRAY['a%', 'c%']), name NOT LIKE ALL (ARRAY['a%', 'c%']), name LIKE pattern ESCAPE left(name, 0) FROM customers
SELECT regexp_replace(name, '[aeiou]', '_', 'g'), regexp_match(email, '(\w+)@(\w+)'), (regexp_match(email, '\d+'))[1], regexp_split_to_array(email, '[@.]'), regexp_count(name, 'a'), regexp_like(name, 'A', 'i'), regexp_substr(email, '\d') FROM customers
SELECT regexp_matches(email, '[a-z]+', 'g') FROM customers
SELECT name FROM customers ORDER BY name COLLATE "C" DESC, id
SELECT grade, grade = 'a', grade = 'a  ', grade || '|', length(grade), grade LIKE 'a', grade IN ('b', 'ca'), grade::text, grade = title, coalesce(grade, 'x'), title = 'Ben', 'x'::char(3), 'abc'::char FROM profiles
SELECT '\xff00'::bytea, 'ab'::bytea, encode('ab', 'hex'), length('ab'::bytea)

-- Dates, times and zones
SELECT placed + 1, placed - 1, placed - DATE '2025-01-01', placed - '2025-01-01', placed + INTERVAL '1 month', placed + TIME '10:30', paid_at - placed, paid_at + '1 day', age(paid_at, placed), placed::timestamp, paid_at::date, paid_at::time, date(paid_at), placed::text FROM orders
SELECT extract(year FROM placed), extract(DOW FROM paid_at), extract(epoch FROM paid_at - placed), date_part('Week', placed), extract(isodow FROM placed), date_trunc('week', placed), date_trunc('quarter', paid_at), date_bin('6 hours', paid_at, '2025-01-01') FROM orders
SELECT to_char(placed, 'YYYY-MM Dy'), to_char(paid_at, 'HH24:MI'), to_char(total, 'FM999.00'), to_char(id, '000'), to_date('31/01/2025', 'DD/MM/YYYY'), to_timestamp(1700000000), to_timestamp('2025-01-31 10', 'YYYY-MM-DD HH24'), to_number('1,234.5', '9,999.9') FROM orders
SELECT seen AT TIME ZONE 'Europe/Oslo', seen::date, date_trunc('day', seen, 'Asia/Tokyo'), (seen AT TIME ZONE 'UTC') AT TIME ZONE 'America/New_York', seen > '2025-03-30T12:00:00+02:00', seen > '2025-03-31', seen < '2025-04-01 10:00Z', wait * 2, wait / 3, - wait, justify_hours(wait), wait > '3 days' FROM profiles
SELECT INTERVAL '1 month 2 days 3 hours', INTERVAL '90' DAY, INTERVAL '1' YEAR, INTERVAL '1.5 days', INTERVAL '-1.5 weeks', INTERVAL '1.5 months', INTERVAL '1 day -02:30:15.5', INTERVAL '2 hrs 5 mins ago', INTERVAL 'P1Y2M', INTERVAL '-00:30', '7d'::interval, (3 || ' days')::interval, 3 * INTERVAL '1 day', make_interval(days => 3, hours => 2)
SELECT DATE '2025-6-1', TIMESTAMP '2025-06-01 09:00', TIMESTAMP '2025-06-01T09:00:01.000001+05', DATE 'Jan 5 2020', '20250601'::date, TIME '9:05', TIMESTAMP '2025-06-01 24:00', 'infinity'::date, make_date(2025, 2, 28), make_timestamp(2025, 1, 2, 3, 4, 5.5), '2025-06-01 09:00:01.555'::timestamp(1)
SELECT id FROM orders WHERE placed >= '2025-01-15 13:00' AND placed < current_date - INTERVAL '1 day' AND paid_at < now() AND localtimestamp > paid_at AND current_timestamp > placed
SELECT DISTINCT ON ((u, status)) date_trunc(u, paid_at) FROM orders, (VALUES ('month'), ('day')) v(u) ORDER BY (u, status), id
SELECT (placed, placed + 10) OVERLAPS (DATE '2025-01-10', DATE '2025-01-20') FROM orders

-- Arrays, series and JSON
SELECT tags, tags[1], tags[2:], tags[:1], cardinality(tags), array_length(tags, 1), 'east' = ANY (tags), 'east' <> ALL (tags), tags @> ARRAY['east'], tags && '{ana,ben}', tags || 'x'::text, tags || tags, array_to_string(tags, ',', '?'), array_position(tags, 'west'), array_remove(tags, NULL) FROM profiles
SELECT ARRAY[1, NULL, 3], ARRAY[]::int[], ARRAY[[1, 2], [3, 4]], (ARRAY[[1, 2], [3, 4]])[2][1], '{"a b",NULL}'::text[], '{}'::date[], ARRAY['1', '2']::int[], string_to_array('a,b', ','), ARRAY[1.5, 2]
SELECT id FROM orders WHERE n = ANY ('{1,2}') OR status = ANY (ARRAY['late']) OR id = ANY (ARRAY(SELECT 4)) OR id > ALL ('{40}') OR id = ANY ((SELECT ARRAY[9])::int[])
SELECT unnest(tags) AS tag, count(*) FROM profiles GROUP BY tag
SELECT p.id, t.tag, t.i FROM profiles p LEFT JOIN LATERAL unnest(p.tags) WITH ORDINALITY t(tag, i) ON true
SELECT * FROM unnest(ARRAY[1, 2, 3], ARRAY['a', 'b']) u(n, s), generate_series(1, 2) g, generate_series(0, 1, 0.5)
SELECT d::date, count(o.id) FROM generate_series(DATE '2025-01-01', DATE '2025-01-10', '1 day') d LEFT JOIN orders o ON o.placed = d GROUP BY d
SELECT generate_series(min(placed), max(placed), INTERVAL '1 month') FROM orders
SELECT o.id, g FROM orders o, generate_series(1, o.n) g
SELECT doc -> 'o' ->> 'r', doc #>> '{o,r}', doc #> ARRAY['o'], (doc ->> 'n')::int + 1, (doc -> 'n')::int, doc ? 'k', doc @> '{"n": 2}', doc - 'o', doc || '{"z": 1}', list -> 0, list ->> -1, jsonb_array_length(list), jsonb_typeof(doc -> 'k'), raw -> 'a', jsonb_extract_path_text(doc, 'o', 'r'), doc ?| ARRAY['x', 'n'] FROM profiles
SELECT p.id, e.key, e.value, k FROM profiles p, jsonb_each_text(p.doc) e, jsonb_object_keys(p.doc -> 'o') k
SELECT value, e.value, e FROM profiles, jsonb_array_elements_text(list) e
SELECT json_build_object('id', id, 'at', placed), jsonb_build_array(id, status), to_jsonb(total) FROM orders
SELECT id, doc['k'], doc['o']['r'], list[0], doc @? '$.n ? (@ > 4)', jsonb_path_query_first(doc, '$.o.r'), jsonb_path_query_array(list, '$[*] ? (@ > 1)'), v FROM profiles, jsonb_path_query(doc, '$.*') v
SELECT p.id, r.* FROM profiles p, jsonb_to_record(p.doc) AS r(k int, n numeric(4,1), o jsonb, absent text)
SELECT * FROM json_to_recordset('[{"a": 1, "b": null}, {"a": "2", "b": [1]}]') AS r(a int, b jsonb)
SELECT c.id, m, m[1], u.x, current_timestamp(0) > born FROM customers c, LATERAL regexp_match(c.email, '(\d+)') m, upper(name) u(x)

-- Enums, domains and types that Weir does not know
SELECT * FROM profiles
SELECT mood, mood > 'low', mood IN ('low', 'high'), mood::text || '!', CASE mood WHEN 'fine' THEN 1 END, coalesce(mood, 'low'), 'high'::mood, mood = ANY ('{low,fine}') FROM profiles
SELECT mood FROM profiles ORDER BY mood, id
SELECT share + 1, 5::percent, token, token = 'C81E728D-9D4C-2F63-6F06-7F89CC14862C', ARRAY[token], address, address::text, address = '10.0.0.2' FROM profiles
SELECT (ARRAY['Sun', 'Mon', 'Tue'])[extract(dow FROM placed) + 1], total::money, total::money * 2 + n::money, (total::money / 3)::numeric, enum_range(NULL::mood) FROM orders
SELECT sum(total::money) FROM orders
SELECT daterange(placed, placed + 10) && daterange('2025-01-01', '2025-02-01', '[]'), tsrange(paid_at, NULL) @> placed::timestamp, upper(int4range(1, id + 1) * '[0,5)'), id <@ int4range(3, 9) FROM orders
SELECT to_tsvector('english', status || ' orders') @@ plainto_tsquery('english', 'order paid'), to_tsvector(status) @@ 'late' FROM orders
