import assert from "node:assert/strict";
import { test } from "node:test";
import { becomes, button, cells, editor, region, rowsOf, run, show, write } from "../harness.ts";

async function save(page, name, { dashboard, share } = {}) {
  await button(page, "Save").click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Name").fill(name);
  if (dashboard) await dialog.getByLabel("Add to dashboard").fill(dashboard);
  if (share) await dialog.getByLabel(share).check();
  await button(dialog, "Save").click();
  await dialog.waitFor({ state: "detached" });
}

export const teamConfig = `
organization: Acme
roles:
  owner: {tenants: {read: true}, products: {read: true}}
  clerk: {tenants: {read: id = caller.tenant}}
auth:
  tokens:
    - {token: owner-token-for-the-page-tests, id: ana, role: owner}
    - {token: clerk-token-for-the-page-tests, id: ben, role: clerk, attrs: {tenant: 2}}
`;

async function logIn(page, token) {
  await page.getByLabel("Access token").fill(token);
  await button(page, "Log in").click();
}

export function saveTests(open, openTeam) {
  test("a shared dashboard shows the next caller their own rows, and nothing else is left behind", async (t) => {
    const page = await openTeam(t);
    await logIn(page, "wrong");
    await page.getByRole("alert").waitFor();
    await logIn(page, "owner-token-for-the-page-tests");
    await run(page, "SELECT id FROM tenants ORDER BY id");
    await becomes(() => cells(page), [["1"], ["2"], ["3"]]);
    await save(page, "Shops", { dashboard: "Team", share: "clerk" });
    await show(page, "Dashboards");
    await button(page, "Queries and sharing").click();
    await page.getByRole("dialog").getByLabel("clerk").check();
    await button(page.getByRole("dialog"), "Save").click();
    await page.getByRole("dialog").waitFor({ state: "detached" });

    await button(page, "Log out").click();
    await logIn(page, "clerk-token-for-the-page-tests");
    await editor(page).getByText("or a JSON query").waitFor();
    await button(page, "tenants").waitFor();
    assert.equal(await button(page, "products").count(), 0);
    await show(page, "Dashboards");
    await region(page, "Shops").locator("dd, td").getByText("2").waitFor();
    assert.equal(await region(page, "Shops").locator("dd, td").count(), 1);
    assert.equal(await button(page, "Delete dashboard").count(), 0);
  });

  test("a query is saved with its parameter and chart, and its tile follows the viewer", async (t) => {
    const page = await open(t);
    const sql = "SELECT channel, count(*) AS orders FROM orders WHERE status = param('status') GROUP BY 1 ORDER BY 1";
    await write(page, sql);
    await page.getByRole("textbox", { name: "status" }).fill("paid");
    await page.keyboard.press("Enter");
    const first = await rowsOf(page, sql, { status: "paid" });
    await becomes(() => cells(page), first);
    await button(page, "Pie chart").click();
    await save(page, "Orders / channel?", { dashboard: "Sales & more" });

    await show(page, "Dashboards");
    await page.reload();
    await page.getByRole("link", { name: "Sales & more" }).click();
    const tile = region(page, "Orders / channel?");
    await tile.getByRole("img", { name: "pie chart" }).waitFor();
    await button(tile, "Show table").click();
    await becomes(() => cells(tile), first);

    await tile.getByRole("textbox", { name: "status" }).fill("shipped");
    await page.keyboard.press("Enter");
    const shipped = await rowsOf(page, sql, { status: "shipped" });
    await becomes(() => cells(tile), shipped);
    await Promise.all([
      page.waitForResponse(/\/run\?/),
      page.getByRole("combobox", { name: "Tenant" }).selectOption("2"),
    ]);
    const other = await rowsOf(page, sql, { status: "shipped" });
    assert.notDeepEqual(other, shipped);
    await becomes(() => cells(tile), other);
  });

  test("tiles are arranged, and nothing is replaced or deleted unasked", async (t) => {
    const page = await open(t);
    for (const [name, sql] of [
      ["First", "SELECT 1 AS one"],
      ["Second", '{"from": "orders", "select": {"n": {"count": true}}}'],
    ]) {
      await button(page, "New query").click();
      await page.getByRole("heading", { name: "Run a query" }).waitFor();
      await run(page, sql);
      await save(page, name, { dashboard: "Pair" });
    }
    await button(page, "Save").click();
    await page.getByRole("dialog").getByLabel("Name").fill("First");
    await button(page, "Replace").waitFor();
    await button(page, "Cancel").click();

    await show(page, "Dashboards");
    await page.getByRole("link", { name: "Pair" }).click();
    await region(page, "Second").getByText("1500").waitFor();
    await button(page, "Arrange tiles").click();
    await button(region(page, "Second"), "Move earlier").click();
    const titles = () => page.locator(".tile").getByRole("heading").allInnerTexts();
    await becomes(titles, ["Second", "First"]);
    await page.reload();
    await becomes(titles, ["Second", "First"]);
    await button(page, "Delete dashboard").click();
    await button(page.getByRole("dialog"), "Delete").click();
    await page.getByRole("link", { name: "Pair" }).waitFor({ state: "detached" });
  });
}
