import assert from "node:assert/strict";
import { test } from "node:test";
import { ask, becomes, button, cells, editor, region, rowsOf, show, tooltip } from "../harness.ts";
import { say, use } from "../model.ts";

const sql = "SELECT channel, sum(total) AS sales FROM orders GROUP BY channel ORDER BY sales DESC";
const chart = { type: "bar", title: "Sales by channel", x: "channel", y: ["sales"] };

export function askTests(open, model) {
  test("steps show live, then the answer, its chart, and each figure's cell and query", async (t) => {
    const page = await open(t);
    const rows = await rowsOf(page, sql);
    const rounded = Math.round(rows[1][1]).toLocaleString("en");
    const answer = Promise.withResolvers();
    model.script(
      use("query", { sql: "SELECT chanel FROM orders" }),
      use("query", { sql }),
      use("chart", chart),
      answer.promise,
    );
    await ask(page, "Which channel sells most?");
    const steps = page.getByRole("list", { name: "Steps" });
    await steps.getByText("3 rows").waitFor();
    await steps.getByText('"chanel"').waitFor();

    answer.resolve(say(`Größer 📈: **web** sold **${rows[0][1]}**, and the app ${rounded}.`));
    await page.getByText("2 figures traced").waitFor();
    assert.equal(
      await page.locator(".prose").textContent(),
      `Größer 📈: web sold ${rows[0][1]}, and the app ${rounded}.`,
    );
    assert.equal(await tooltip(region(page, chart.title)), `${rows[1][0]}sales${rows[1][1]}`);

    await page.getByRole("button", { name: rounded }).click();
    const trace = page.getByRole("dialog");
    assert.equal(await trace.locator("td[aria-current]").textContent(), rows[1][1]);
    assert.equal(await trace.locator("pre").textContent(), sql);
    await button(trace, "Open in Explore").click();
    await becomes(() => editor(page).textContent(), sql);
    await becomes(() => cells(page), rows);
  });

  test("a figure that no query backs stands out", async (t) => {
    const page = await open(t);
    model.script(
      use("query", { sql: "SELECT count(*) FROM orders" }),
      say("There are 1,500 orders and 77,123 returns."),
    );
    await ask(page, "How many orders?");
    await page.getByText("Unverified: 77,123").waitFor();
    assert.deepEqual(await page.locator(".figure.unverified").allTextContents(), ["77,123"]);
    assert.deepEqual(await page.locator(".figure").allTextContents(), ["1,500", "77,123"]);
  });

  test("a conversation goes on, is kept in history, and is withheld from another tenant", async (t) => {
    const page = await open(t);
    model.script(use("query", { sql: "SELECT name FROM tenants" }), say("It is Acme Goods."), say("You are welcome."));
    await ask(page, "Which shop is this?");
    await page.getByText("It is Acme Goods.").waitFor();
    await ask(page, "Thanks");
    await page.getByText("You are welcome.").waitFor();

    await show(page, "History");
    await page.reload();
    await page.getByRole("link", { name: /Which shop is this\?.*2 questions/ }).click();
    await page.getByText("It is Acme Goods.").waitFor();
    await page.locator("summary").first().click();
    await becomes(() => cells(page), [["Acme Goods"]]);
    await page.getByRole("combobox", { name: "Tenant" }).selectOption("2");
    await page.getByText("Your access has changed").first().waitFor();
    assert.doesNotMatch(await page.getByRole("main").textContent(), /Acme/);
  });

  test("a running question survives a reload, stops, and is asked again", async (t) => {
    const page = await open(t);
    model.script(new Promise(() => {}));
    await ask(page, "Take your time");
    await page.getByText("Thinking").waitFor();
    await page.reload();
    await button(page, "Stop").click();
    await page.getByText("You stopped this question.").waitFor();
    model.script(say("Here at last."));
    await button(page, "Ask again").click();
    await page.getByText("Here at last.").waitFor();
  });
}
