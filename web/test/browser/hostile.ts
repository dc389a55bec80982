import assert from "node:assert/strict";
import { test } from "node:test";
import { ask, becomes, button, cells, downloaded, region, run, show, tooltip } from "../harness.ts";
import { say, use } from "../model.ts";

const markup = '<img src="/planted" onerror="document.title=\'ran\'">';
const sql = `SELECT '${markup.replaceAll("'", "''")}' AS "<u>label</u>", 7 AS "<u>n</u>"`;

// The content security policy is the second wall. It is off here, so that the page alone is tested.
const unguarded = { bypassCSP: true };

async function assertInert(page) {
  assert.equal(await page.locator('img[src*="planted"], a[href*="planted"], u, body script, iframe').count(), 0);
  assert.notEqual(await page.title(), "ran");
}

export function hostileTests(open, model) {
  test("in data, it stays text in the table, the chart and the CSV", async (t) => {
    const page = await open(t, unguarded);
    await show(page, "Explore");
    await run(page, sql);
    await becomes(() => cells(page), [[markup, "7"]]);
    await button(page, "Bar chart").click();
    assert.equal(await tooltip(page), `${markup}<u>n</u>7`);
    await assertInert(page);

    await run(page, `SELECT '=1+1' AS "@a", -5 AS n`);
    await becomes(() => cells(page), [["=1+1", "-5"]]);
    const { bytes } = await downloaded(page, button(page, "Download CSV"));
    assert.equal(bytes.toString(), `\ufeff"'@a","n"\r\n"'=1+1",-5\r\n`);
  });

  test("in a question, an answer and a chart's title, it stays text", async (t) => {
    const page = await open(t, unguarded);
    const lines = [
      markup,
      "<script>document.title='ran'</script>",
      "![picture](/planted)",
      "[link](javascript:planted)",
      "See <u>this</u> and <iframe src=/planted></iframe>",
    ];
    const chart = { type: "bar", title: "<u>title</u>", x: "<u>label</u>", y: ["<u>n</u>"] };
    model.script(
      use("query", { sql }),
      use("chart", chart),
      say(`${lines.join("\n\n")}\n\n| a |\n|---|\n| ${markup} |`),
    );
    await ask(page, markup);
    await region(page, chart.title).locator("canvas").waitFor();
    const shown = await page.locator(".prose").textContent();
    for (const line of lines) assert.ok(shown.includes(line), line);
    assert.deepEqual(await cells(page.locator(".prose")), [[markup]]);
    await page.getByRole("heading", { name: markup }).waitFor();
    await assertInert(page);
  });

  test("an answer that is nested without end is still shown", async (t) => {
    const page = await open(t);
    for (const depth of [500, 20_000]) {
      model.script(say(`${">".repeat(depth)} bottom`));
      await ask(page, "How deep?");
      await page
        .locator(".turn")
        .nth(depth === 500 ? 0 : 1)
        .getByText("bottom")
        .waitFor();
    }
  });
}
