CREATE TYPE "OrderState" AS ENUM ('open', 'completed', 'void');
CREATE TABLE "SalesOrders" ("OrderId" int PRIMARY KEY, "BuyerId" int, "OrderStatus" "OrderState", "NetAmount" numeric(12,2), "CurrencyCode" text,
  "PlacedAt" timestamptz, "IsGift" boolean, "TenantId" int);
CREATE TABLE shop_buyers (buyer_id int PRIMARY KEY, full_name text, joined_on date, credit_score float8, tag_list text[], tax_number text, extra_doc jsonb);
ALTER TABLE "SalesOrders" ADD FOREIGN KEY ("BuyerId") REFERENCES shop_buyers;
CREATE TABLE staff_pay (staff_id int, yearly_pay int);
INSERT INTO staff_pay VALUES (1, 70000);
INSERT INTO shop_buyers VALUES (1, 'Ada Berg', '2024-01-31', 0.5, '{a,b}', 'T1', '{}'), (2, 'Bo 100%_x', '2024-03-01', 2.25, '{}', 'T2', '{}'), (3, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO "SalesOrders"
SELECT i, nullif(i % 4, 0), (enum_range(NULL::"OrderState"))[1 + i % 3], i * 1.25, (ARRAY['EUR', 'USD'])[1 + i % 2],
  timestamptz '2025-01-01 00:00Z' + i * interval '7 hours', nullif(i % 5, 0) = 1, 1 + i / 400
FROM generate_series(1, 500) i;
