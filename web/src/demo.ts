// What the page offers under --demo. The tables are in internal/demo/shop.sql.
import type { Draft } from "./types.ts";

type Example = Draft & { title: string; wide?: boolean };

const monthlyRevenue: Example = {
  title: "Revenue by month",
  description: "The query names no tenant. Switch the shop above, and the same text gives that shop's rows.",
  text: `SELECT date_trunc('month', created_at)::date AS month, currency, metric('revenue') AS revenue
FROM orders
WHERE created_at < date_trunc('month', now())
GROUP BY 1, 2
ORDER BY 1`,
  chart: { type: "area", x: "month", y: ["revenue"] },
};

const bestCustomers: Example = {
  title: "Best customers",
  description: "Switch the role to support, and emails and phone numbers are masked.",
  text: `SELECT c.name, c.email, c.phone, sum(o.total) AS spent
FROM orders o
JOIN customers c ON c.id = o.customer_id
WHERE o.status IN ('paid', 'shipped')
GROUP BY c.id, c.name, c.email, c.phone
ORDER BY spent DESC
LIMIT 8`,
};

const bestSellers: Example = {
  title: "Best sellers in a category",
  description: "It takes a parameter. Try outdoor, office, books or audio.",
  text: `SELECT p.name, sum(i.quantity) AS units
FROM order_items i
JOIN products p ON p.id = i.product_id
WHERE p.category = param('category')
GROUP BY p.name
ORDER BY units DESC`,
  params: { category: "kitchen" },
  chart: { type: "bar", x: "name", y: ["units"] },
};

export const examples: Example[] = [
  monthlyRevenue,
  bestCustomers,
  {
    title: "Margin by category",
    description: "Switch the role to support, and the column cost no longer exists.",
    text: `SELECT p.category, sum(i.quantity * (i.unit_price - p.cost)) AS margin
FROM order_items i
JOIN products p ON p.id = i.product_id
GROUP BY p.category
ORDER BY margin DESC`,
  },
  bestSellers,
  {
    title: "A JSON query",
    description: "It follows a relation, and passes the same checks as SQL.",
    text: `{
  "from": "orders",
  "select": {"region": {"col": "customer.region"}, "orders": {"count": true}},
  "where": {"status": "paid", "customer_id": {"not": null}},
  "groupBy": ["region"],
  "orderBy": {"orders": "desc"}
}`,
  },
  {
    title: "Reach for other tenants",
    description: "Whatever the filter says, only your own shop's rows are there to be counted.",
    text: `SELECT tenant_id, count(*) AS orders
FROM orders
WHERE tenant_id IN (1, 2, 3) OR 1 = 1
GROUP BY tenant_id`,
  },
  {
    title: "Try to change data",
    description: "It is refused before the database sees it.",
    text: "DELETE FROM orders WHERE status = 'cancelled'",
  },
];

export const questions: string[] = [
  "How has revenue changed in the last year?",
  "Which products sell best?",
  "Who are our five best customers?",
  "Which channel has the highest refund rate?",
];

export const overview: { name: string; description: string; tiles: Example[] } = {
  name: "Shop overview",
  description: "Each tile runs afresh for whoever is looking. Switch the shop or the role above.",
  tiles: [
    {
      title: "Last 30 days",
      wide: true,
      text: `SELECT metric('revenue') AS revenue, count(*) AS orders,
  metric('average_order_value') AS average_order, count(DISTINCT customer_id) AS customers
FROM orders
WHERE created_at >= current_date - 30`,
    },
    { ...monthlyRevenue, description: undefined },
    {
      title: "Orders by status",
      text: "SELECT status, count(*) AS orders\nFROM orders\nGROUP BY status\nORDER BY orders DESC",
      chart: { type: "pie", x: "status", y: ["orders"] },
    },
    {
      title: "Orders by region and channel",
      text: `SELECT c.region, o.channel, count(*) AS orders
FROM orders o
JOIN customers c ON c.id = o.customer_id
GROUP BY 1, 2
ORDER BY 1, 2`,
      chart: { type: "bar", x: "region", y: ["orders"], series: "channel" },
    },
    { ...bestSellers, description: undefined },
    { ...bestCustomers, description: undefined, wide: true },
  ],
};
