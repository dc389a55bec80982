-- Stored values at the edges of each type.
CREATE TYPE mood AS ENUM ('sad', 'ok', 'happy');
CREATE TABLE kinds (
  n int PRIMARY KEY, yes bool, small int2, whole int4, big int8, exact numeric(30,9), price numeric(12,2), single float4, wide float8,
  words text, short varchar(20), born date, wall timestamp, instant timestamptz, clock time, span interval, token uuid, blob bytea,
  doc jsonb, feeling mood, list int4[]);
INSERT INTO kinds VALUES
  (1, true, 32767, 2147483647, 9223372036854775807, 123456789012345678901.123456789, 0.10, 0.1, 0.1, 'it''s "a" \ 😀 é', '007', '9999-12-31',
   '2025-06-01 09:00:00.000001', '2025-10-26 00:30:00+00', '23:59:59.999999', '1 month 2 days 03:00', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '\xff00',
   '{"a": [1, null, "x"], "big": 9007199254740993}', 'happy', '{1,NULL,3}'),
  (2, false, -32768, -2147483648, -9223372036854775808, -0.000000001, 0.20, -3.4e38, 1.7976931348623157e308, E'line\nbreak\t', '', '1900-01-01',
   '1969-12-31 23:59:59.5', '2025-10-26 01:30:00+00', '00:00', '-0.5 seconds', '00000000-0000-0000-0000-000000000000', '\x',
   '"text"', 'sad', '{}'),
  (3, true, 0, 0, 9007199254740993, 0, -1250.50, 0, 5e-300, '', 'NULL', '2024-02-29',
   '2038-01-19 03:14:08', '2000-01-01 00:00:00.25+00', '09:00:00.25', '0', 'ffffffff-ffff-ffff-ffff-ffffffffffff', '\x61',
   '[]', 'ok', '{-1}');
INSERT INTO kinds (n) VALUES (4);

-- Arguments. Each type has eight values and three columns, and the first two columns meet in every pair.
CREATE TABLE samples AS
WITH lists AS (SELECT
  '{t,f,t,f,NULL,t,f,t}'::bool[] AS bool,
  '{3,2,0,-1,NULL,1,-7,100}'::int2[] AS int2,
  '{3,2,0,-1,NULL,1,-13,40}'::int4[] AS int4,
  '{5,2,0,-1,NULL,9007199254740993,-4000000000,12}'::int8[] AS int8,
  '{12.3456,2.5,0,-0.5,NULL,1,-1234.565,100}'::numeric[] AS num,
  '{1.5,2,0,-0.25,NULL,1,-2.5,100}'::float4[] AS float4,
  '{0.75,2.5,0,-0.5,NULL,1,-1234.5678,1e6}'::float8[] AS float8,
  ARRAY['hello big world', 'l', '', '  x y ', NULL, 'Éa ñ%_😀', 'LL,o', 'l ']::text[] AS text,
  '{2024-01-31,2024-02-29,2023-12-31,2021-01-03,NULL,1969-07-20,2025-03-30,2000-01-01}'::date[] AS date,
  '{2024-01-31 13:45:10.123456,2024-02-29 00:00,2023-12-31 23:59:59.999999,2021-01-03 12:00,NULL,1969-07-20 20:17:40.5,2025-03-30 02:30,2025-10-26 02:30}'::timestamp[] AS timestamp,
  '{2024-01-31 13:45:10.123456+00,2024-02-29 00:00+00,2023-12-31 23:59:59.999999+00,2021-01-03 12:00+00,NULL,1999-07-20 22:17:40.5+00,2025-03-29 12:00+00,2025-10-26 00:30+00}'::timestamptz[] AS timestamptz,
  '{13:45:10.123456,00:00,23:59:59.999999,12:00,NULL,01:02:03,09:30,00:00:00.5}'::time[] AS time,
  ARRAY['\x616263', '\x00ff', '\x', '\x61', NULL, '\xc3a9', '\x20', '\x5c']::bytea[] AS bytea,
  ARRAY['{"l": 1, "a": {"l": [1, "x"]}}', '[1, "l", null, {"l": 2}]', '{}', '"l"', NULL, '{"l": null, "": "é\"q"}', 'null', '{"l": true}']::jsonb[] AS jsonb),
  places AS (SELECT n, 1 + n % 8 AS a, 1 + n / 8 AS b, 1 + (n + n / 8 * 3) % 8 AS c FROM generate_series(0, 63) n)
SELECT n, bool[a] bool_0, bool[b] bool_1, bool[c] bool_2, int2[a] int2_0, int2[b] int2_1, int2[c] int2_2,
  int4[a] int4_0, int4[b] int4_1, int4[c] int4_2, int8[a] int8_0, int8[b] int8_1, int8[c] int8_2,
  num[a]::numeric(12,4) numeric_0, num[b]::numeric(12,4) numeric_1, num[c]::numeric(12,4) numeric_2,
  float4[a] float4_0, float4[b] float4_1, float4[c] float4_2, float8[a] float8_0, float8[b] float8_1, float8[c] float8_2,
  text[a] text_0, text[b] text_1, text[c] text_2, date[a] date_0, date[b] date_1, date[c] date_2,
  timestamp[a] timestamp_0, timestamp[b] timestamp_1, timestamp[c] timestamp_2,
  timestamptz[a] timestamptz_0, timestamptz[b] timestamptz_1, timestamptz[c] timestamptz_2,
  time[a] time_0, time[b] time_1, time[c] time_2, bytea[a] bytea_0, bytea[b] bytea_1, bytea[c] bytea_2,
  jsonb[a] jsonb_0, jsonb[b] jsonb_1, jsonb[c] jsonb_2
FROM lists, places;

CREATE TABLE teams (id int PRIMARY KEY, name text NOT NULL, parent int);
INSERT INTO teams VALUES (1, 'root', NULL), (2, 'east', 1), (3, 'west', 1), (4, 'empty', 2);
CREATE TABLE people (id int PRIMARY KEY, team int, name text NOT NULL, age int, pay numeric(10,2), hired date);
INSERT INTO people VALUES
  (1, 1, 'ana', 50, 9000.10, '2015-01-31'), (2, 2, 'ben', 30, 800.20, '2020-02-29'), (3, 2, 'cal', 30, 10000.00, '2020-03-02'),
  (4, 2, 'dee', NULL, 800.20, '2020-03-06'), (5, 3, 'eva', 41, NULL, NULL), (6, NULL, 'fay', 25, 95.55, '2024-12-31'), (7, 9, 'gus', 30, -0.05, '2024-12-31');
