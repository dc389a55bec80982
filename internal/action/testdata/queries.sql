-- Each line goes from SQL to an action, and must give PostgreSQL's rows.
SELECT * FROM "SalesOrders" WHERE "OrderId" < 5 ORDER BY 1
SELECT "CurrencyCode", count(*), sum("NetAmount") FILTER (WHERE "OrderStatus" = 'completed') FROM "SalesOrders" GROUP BY 1 HAVING count(DISTINCT "BuyerId") > 1 ORDER BY 1
WITH every AS (SELECT "OrderId" AS n FROM "SalesOrders") SELECT count(*), max(n) FROM every
WITH a(x) AS (SELECT 1), b AS (SELECT x + 1 AS x FROM a) SELECT x FROM a UNION ALL SELECT x FROM b ORDER BY x DESC
SELECT full_name, count(o."OrderId") FROM shop_buyers b LEFT JOIN "SalesOrders" o ON o."BuyerId" = b.buyer_id AND o."IsGift" GROUP BY b.buyer_id ORDER BY 1 NULLS FIRST
SELECT a.buyer_id, b.buyer_id FROM shop_buyers a FULL JOIN shop_buyers b ON a.buyer_id = b.buyer_id + 1 ORDER BY 1, 2
SELECT buyer_id FROM shop_buyers a JOIN shop_buyers b USING (buyer_id), staff_pay ORDER BY 1
SELECT "OrderStatus", "IsGift", grouping("IsGift"), count(*) FROM "SalesOrders" GROUP BY ROLLUP (1, 2) ORDER BY 1, 2, 3
SELECT "TenantId", "CurrencyCode", count(*) FROM "SalesOrders" GROUP BY GROUPING SETS ((1), (2), ()) ORDER BY 1, 2
SELECT 1 FROM "SalesOrders" GROUP BY ()
SELECT 'x', 2, count(*) FROM "SalesOrders" GROUP BY 1, 2
SELECT DISTINCT ON ("BuyerId") "BuyerId", "OrderId" FROM "SalesOrders" ORDER BY "BuyerId", "PlacedAt" DESC
SELECT DISTINCT "TenantId" FROM "SalesOrders" ORDER BY 1 LIMIT 1 OFFSET 1
SELECT "OrderId", rank() OVER w, lag("OrderId", 2, 0) OVER w, sum("OrderId") OVER (w ROWS BETWEEN 2 PRECEDING AND CURRENT ROW) FROM "SalesOrders" WHERE "OrderId" <= 9 WINDOW w AS (PARTITION BY "CurrencyCode" ORDER BY "OrderId") ORDER BY 1
SELECT count(*) OVER (ORDER BY "PlacedAt" RANGE BETWEEN interval '1 day' PRECEDING AND UNBOUNDED FOLLOWING) FROM "SalesOrders" ORDER BY "OrderId" LIMIT 6
SELECT "BuyerId" FROM "SalesOrders" INTERSECT SELECT buyer_id FROM shop_buyers EXCEPT ALL SELECT 2 ORDER BY 1
(SELECT "OrderId" FROM "SalesOrders" ORDER BY 1 DESC LIMIT 2) UNION (SELECT "OrderId" FROM "SalesOrders" ORDER BY 1 LIMIT 2) ORDER BY 1
SELECT buyer_id, (SELECT max("OrderId") FROM "SalesOrders" WHERE "BuyerId" = buyer_id) FROM shop_buyers WHERE EXISTS (SELECT FROM "SalesOrders" WHERE "BuyerId" = buyer_id) ORDER BY 1
SELECT count(*) FROM "SalesOrders" WHERE "BuyerId" NOT IN (SELECT buyer_id FROM shop_buyers WHERE full_name IS NULL) AND "OrderId" > ALL (SELECT buyer_id FROM shop_buyers)
SELECT b.buyer_id, l.n FROM shop_buyers b, LATERAL (SELECT "OrderId" AS n FROM "SalesOrders" WHERE "BuyerId" = b.buyer_id ORDER BY 1 LIMIT 2) l ORDER BY 1, 2
SELECT d::date FROM generate_series(timestamp '2025-01-01', '2025-01-03', interval '1 day') d ORDER BY 1
SELECT tag FROM shop_buyers, unnest(tag_list) tag ORDER BY 1
SELECT * FROM (VALUES (1, 'a'), (2.5, NULL)) v(n, t) ORDER BY 1
SELECT full_name ILIKE '%BERG%', full_name LIKE 'Bo 100\%\_%', full_name LIKE 'A_a%', full_name ~ '^B' FROM shop_buyers ORDER BY buyer_id
SELECT count(*) FROM "SalesOrders" WHERE "PlacedAt" >= '2025-01-05' AND "PlacedAt" < '2025-02-01 12:30+02' AND "OrderStatus" IN ('open', 'void') AND "OrderId" BETWEEN 3 AND 90
SELECT date_trunc('month', "PlacedAt"), extract(dow FROM min("PlacedAt")), count(*) FROM "SalesOrders" GROUP BY 1 ORDER BY 1
SELECT joined_on + interval '1 month', joined_on - 1, to_char(joined_on, 'YYYY'), joined_on - date '2024-01-01' FROM shop_buyers ORDER BY buyer_id
SELECT 7 / 2, 7 / 2.0, 7 / 2::float, 7::numeric / 2, -buyer_id, 1.005::numeric(5,2), 'abcdef'::varchar(3), credit_score * 2, 5000000000 + 1 FROM shop_buyers ORDER BY buyer_id
SELECT date_trunc('day', timestamp '2025-01-01'), time '10:00' + interval '1 hour', NULL::int, '5'::text || 1
SELECT CASE "OrderStatus" WHEN 'open' THEN 'o' END, "IsGift" IS NOT TRUE, "IsGift" IS FALSE, "BuyerId" IS DISTINCT FROM 1 FROM "SalesOrders" ORDER BY "OrderId" LIMIT 10
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY "OrderId"), string_agg(DISTINCT "CurrencyCode", ', ' ORDER BY "CurrencyCode") FROM "SalesOrders"
SELECT "OrderId" AS "Größe €", "OrderId" AS "2", "OrderId", "OrderId" FROM "SalesOrders" ORDER BY 1 LIMIT 1
