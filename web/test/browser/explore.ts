import assert from "node:assert/strict";
import { test } from "node:test";
import { examples, overview } from "../../src/demo.ts";
import { becomes, button, cells, downloaded, editor, region, rowsOf, run, show, tooltip, write } from "../harness.ts";

export function exploreTests(open) {
  test("the demo opens on a query, its chart and its rows", async (t) => {
    const page = await open(t);
    const rows = await rowsOf(page, examples[0].text);
    assert.ok(rows.length > 12);
    await becomes(() => cells(page), rows);
    const tip = await tooltip(page);
    assert.ok(
      rows.some(([month, , revenue]) => tip === `${month}revenue${revenue}`),
      tip,
    );
    await show(page, "Ask");
    await page.getByText("weir serve --demo --model claude-code").waitFor();
  });

  test("every example and every tile of the demo works", async (t) => {
    const page = await open(t);
    for (const { title, text } of examples) {
      await button(page, title).click();
      await page.getByRole("heading", { name: title }).waitFor();
      if (text.startsWith("DELETE")) await page.getByRole("alert").getByText("not_read_only").waitFor();
      else await page.locator('[aria-busy="false"] tbody tr').first().waitFor();
    }
    await page.getByRole("combobox", { name: "Role" }).selectOption("support");
    await show(page, "Dashboards");
    for (const { title, chart } of overview.tiles) {
      await region(page, title)
        .locator(chart ? "canvas" : "dd, td")
        .first()
        .waitFor();
    }
  });

  test("switching tenant and role runs the same query again", async (t) => {
    const page = await open(t);
    await run(page, "SELECT tenant_id, email LIKE '***@%' AS masked FROM customers GROUP BY 1, 2");
    await becomes(() => cells(page), [["1", "false"]]);
    await page.getByRole("combobox", { name: "Tenant" }).selectOption("3");
    await becomes(() => cells(page), [["3", "false"]]);
    await button(page, "payments").waitFor();
    await page.getByRole("combobox", { name: "Role" }).selectOption("support");
    await becomes(() => cells(page), [["3", "true"]]);
    await button(page, "payments").waitFor({ state: "detached" });
    await page.reload();
    await becomes(() => cells(page), [["3", "true"]]);
  });

  test("the editor completes names and marks an error in place, without a run", async (t) => {
    const page = await open(t);
    await button(page, "order_items").waitFor();
    await editor(page).press("ControlOrMeta+A");
    await editor(page).pressSequentially("SELECT * FROM order_i");
    const offered = page.locator(".cm-tooltip-autocomplete:not(.cm-tooltip-autocomplete-disabled)");
    await offered.getByRole("option", { name: "order_items" }).waitFor();
    await editor(page).press("Tab");
    await editor(page).pressSequentially(" WHERE unit_p");
    await offered.getByRole("option", { name: "unit_price" }).click();
    assert.equal(await editor(page).textContent(), "SELECT * FROM order_items WHERE unit_price");

    await write(page, "SELECT id,\n '😀', totl FROM orders");
    await becomes(() => page.locator(".cm-lintRange-error").allTextContents(), ["totl"]);
    assert.match(await page.getByRole("alert").textContent(), /unknown_column.*total/);
  });

  test("decimals and big integers are shown, sorted and downloaded exactly", async (t) => {
    const page = await open(t);
    const big = ["9007199254740993", "12345678901234567890.10"];
    const small = ["9007199254740992", "12345678901234567890.09"];
    await run(page, `SELECT ${big[0]} AS n, ${big[1]} AS d UNION ALL SELECT ${small} ORDER BY 1 DESC`);
    await becomes(() => cells(page), [big, small]);
    const { bytes } = await downloaded(page, button(page, "Download CSV"));
    assert.equal(bytes.toString(), `\ufeff"n","d"\r\n${big}\r\n${small}\r\n`);
    await button(page, "d").click();
    await becomes(() => cells(page), [small, big]);
  });

  test("a cut result says so, on the page and in its file's name", async (t) => {
    const page = await open(t);
    await run(page, "SELECT id FROM orders");
    await page.getByText("Only the first 1,000 rows").waitFor();
    await button(page, "Show more rows").click();
    await becomes(() => page.locator("tbody tr").count(), 1000);
    assert.equal((await downloaded(page, button(page, "Download CSV"))).name, "result-first-1000-rows.csv");
  });

  test("each kind of chart is drawn and saved as an image", async (t) => {
    const page = await open(t);
    await run(page, "SELECT status, count(*) AS orders FROM orders GROUP BY status");
    await becomes(() => page.locator("tbody tr").count(), 5);
    const images = new Set();
    for (const kind of ["Bar", "Line", "Area", "Pie", "Scatter"]) {
      await button(page, `${kind} chart`).click();
      await page
        .getByRole("img", { name: `${kind} chart` })
        .locator("canvas")
        .waitFor();
      const { bytes } = await downloaded(page, button(page, "Save as image"));
      assert.deepEqual([bytes.toString("latin1", 1, 4), bytes.readUInt32BE(16)], ["PNG", 1920]);
      images.add(bytes.toString("base64"));
    }
    assert.equal(images.size, 5);
  });
}
