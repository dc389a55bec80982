// Photographs each view, wide and narrow, light and dark: node test/screenshots.ts FOLDER
import { join } from "node:path";
import { ask, button, launch, rowsOf, serve, show, visit, write } from "./harness.ts";
import { say, startModel, use } from "./model.ts";

const sql = `SELECT date_trunc('month', created_at)::date AS month, metric('revenue') AS revenue
FROM orders
WHERE created_at >= date_trunc('month', now()) - interval '12 months'
  AND created_at < date_trunc('month', now())
GROUP BY 1 ORDER BY 1`;
const dollars = (text) => `$${Math.round(text).toLocaleString("en")}`;

const browser = await launch();
const model = await startModel();
const server = await serve(["--demo", ...model.flags]);
const screens = { wide: { width: 1280, height: 800 }, narrow: { width: 390, height: 800 } };

for (const [size, viewport] of Object.entries(screens)) {
  for (const colorScheme of ["light", "dark"]) {
    const page = await visit({ after() {} }, browser, server, { viewport, colorScheme });
    const shoot = async (name, ready) => {
      await page.locator(ready).last().waitFor();
      await page.waitForTimeout(500);
      await page.screenshot({ path: join(process.argv[2], `${name}-${size}-${colorScheme}.png`) });
    };
    await shoot("welcome", ".composer");

    const amounts = (await rowsOf(page, sql)).map(([, revenue]) => revenue);
    const answer = Promise.withResolvers();
    const chart = { type: "area", title: "Revenue by month", x: "month", y: ["revenue"] };
    model.script(use("query", { sql }), use("chart", chart), answer.promise);
    await ask(page, "How has revenue changed over the last year?");
    await shoot("steps", "text=Draw a chart");
    const [first, last, best] = [amounts[0], amounts.at(-1), Math.max(...amounts)].map(dollars);
    answer.resolve(
      say(
        `Monthly revenue went from ${first} a year ago to ${last} last month. The best month brought in ${best}. This counts **paid and shipped** orders only.`,
      ),
    );
    await shoot("answer", "canvas");
    await page.locator(".figure").first().click();
    await shoot("trace", "dialog td");
    await page.keyboard.press("Escape");
    model.script(say("At this rate:\n\n- next year brings about $310,000\n- **refunds** stay flat"));
    await ask(page, "And next year?");
    await shoot("unverified", ".unverified");

    await show(page, "Explore");
    await shoot("explore", ".explore canvas");
    await button(page, "Save").click();
    await shoot("save", "dialog");
    await page.keyboard.press("Escape");
    if (size === "narrow") await button(page, "Tables and queries").click();
    await button(page, "customers").click();
    await write(page, "SELECT name, emial\nFROM customers");
    await shoot("error", ".cm-lintRange-error");
    await show(page, "Dashboards");
    await shoot("dashboard", ".tile td");
    await show(page, "History");
    await shoot("history", ".row");
    await page.context().clearCookies();
    await page.reload();
    await shoot("login", ".login form");
    await page.close();
  }
}
await Promise.all([browser.close(), server.stop(), model.stop()]);
