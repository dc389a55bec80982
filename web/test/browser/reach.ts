import assert from "node:assert/strict";
import { test } from "node:test";
import { ask, becomes, button, cells, editor, show } from "../harness.ts";
import { say, use } from "../model.ts";

const focused = (target) => target.evaluate((element) => element.getRootNode().activeElement === element);

async function tabTo(page, target) {
  await target.waitFor();
  for (let presses = 0; !(await focused(target)); presses++) {
    assert.ok(presses < 100, `Tab never reaches ${target}`);
    await page.keyboard.press("Tab");
  }
}

const counting = () => [use("query", { sql: "SELECT count(*) FROM orders" }), say("There are 1,500 orders.")];

export function reachTests(open, model) {
  test("the keyboard alone asks, traces, queries, switches and saves", async (t) => {
    const page = await open(t);
    const { keyboard } = page;
    model.script(...counting());
    await tabTo(page, page.getByRole("textbox", { name: "Question" }));
    await keyboard.type("How many?\n");
    const figure = page.getByRole("button", { name: "1,500" });
    await tabTo(page, figure);
    await keyboard.press("Enter");
    await page.getByRole("dialog").waitFor();
    await keyboard.press("Escape");
    await becomes(() => focused(figure), true);

    await tabTo(page, page.getByRole("link", { name: "Explore" }));
    await keyboard.press("Enter");
    await tabTo(page, editor(page));
    await keyboard.press("ControlOrMeta+A");
    await keyboard.type("SELECT id FROM tenants ");
    await keyboard.press("ControlOrMeta+Enter");
    await becomes(() => cells(page), [["1"]]);
    await tabTo(page, button(page, "Save"));
    await keyboard.press("Enter");
    await page.getByRole("dialog").waitFor();
    await keyboard.type("By keyboard\n");
    await button(page, "By keyboard").waitFor();
    await becomes(() => focused(button(page, "Save")), true);
    await tabTo(page, page.getByRole("combobox", { name: "Tenant" }));
    await keyboard.press("ArrowDown");
    await becomes(() => cells(page), [["2"]]);
  });

  test("no view is wider than a phone", async (t) => {
    const page = await open(t, { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true });
    model.script(...counting());
    await ask(page, "How many orders are there?");
    for (const [view, landmark] of [
      ["", ".figure"],
      ["Explore", "canvas"],
      ["Dashboards", ".tile td"],
      ["History", ".row"],
    ]) {
      if (view) await show(page, view);
      await page.locator(landmark).first().waitFor();
      const widths = () => page.locator("html, main, .top").evaluateAll((all) => all.map((box) => box.scrollWidth));
      await becomes(widths, [360, 360, 360]);
    }
  });

  test("the theme follows the system until one is chosen", async (t) => {
    const page = await open(t, { colorScheme: "dark" });
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    await becomes(background, "rgb(13, 19, 19)");
    await button(page, "Light theme").click();
    await page.reload();
    await becomes(background, "rgb(246, 248, 247)");
  });
}
