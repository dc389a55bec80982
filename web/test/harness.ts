// The real binary, in real Chromium.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

const patience = 60_000;
const scratch = mkdtempSync(join(tmpdir(), "weir-page-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

const binary = process.env.WEIR_BINARY ?? join(scratch, "weir");
if (!process.env.WEIR_BINARY) {
  execFileSync("go", ["build", "-o", binary, "./cmd/weir"], {
    cwd: join(import.meta.dirname, "../.."),
    stdio: "inherit",
  });
}

export function launch() {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    args: ["--disable-gpu", "--disable-quic"],
  });
}

/** Starts weir serve in a new folder that holds these files, with a bare environment. */
export async function serve(flags, files = {}) {
  const cwd = mkdtempSync(join(scratch, "home-"));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
  const child = spawn(binary, ["serve", "--addr", "127.0.0.1:0", ...flags], { cwd, env: { HOME: cwd } });
  process.on("exit", () => child.kill("SIGKILL"));
  let output = "";
  const link = await new Promise((resolve, reject) => {
    const read = (chunk) => {
      output += chunk;
      const found = /(http:\/\/127\.0\.0\.1:\d+\S*)\s/.exec(output);
      if (found) resolve(found[1]);
    };
    child.stdout.on("data", read);
    child.stderr.on("data", read);
    child.on("exit", () => reject(new Error(`weir serve ended:\n${output}`)));
  });
  return { link, stop: () => child.kill("SIGKILL") && once(child, "exit") };
}

/**
 * Opens a server's link in a fresh profile. When the test ends, it fails if a script threw,
 * the content security policy refused anything, or anything was asked of another origin.
 */
export async function visit(t, browser, server, options = {}) {
  const context = await browser.newContext({
    viewport: { width: 1280, height: 860 },
    reducedMotion: "reduce",
    ...options,
  });
  context.setDefaultTimeout(patience);
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => /Content Security Policy/i.test(message.text()) && faults.push(message.text()));
  page.on(
    "request",
    (request) => new URL(request.url()).origin === new URL(server.link).origin || faults.push(request.url()),
  );
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(server.link);
  return page;
}

/** Waits until a reading equals what is expected. */
export async function becomes(read, expected) {
  for (const deadline = Date.now() + patience; ; await sleep(50)) {
    try {
      return assert.deepEqual(await read(), expected);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });
export const region = (scope, name) => scope.getByRole("region", { name, exact: true });
export const editor = (page) => page.getByRole("textbox", { name: "Query" });
export const show = (page, name) => page.getByRole("navigation", { name: "Views" }).getByRole("link", { name }).click();

/** The text of each cell in a table's body. */
export const cells = (scope) =>
  scope.locator("tbody tr").evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));

/** A query's rows as text, from the API, as the page's caller. */
export async function rowsOf(page, sql, params = {}) {
  const { origin } = new URL(page.url());
  const response = await page.request.post(`${origin}/v1/query`, {
    data: { sql, params },
    headers: { Origin: origin },
  });
  assert.ok(response.ok(), await response.text());
  return (await response.json()).rows.map((row) => row.map((cell) => String(cell ?? "NULL")));
}

/** Replaces the editor's text as a person would. Playwright's fill selects behind the editor's back. */
export async function write(page, text) {
  await editor(page).press("ControlOrMeta+A");
  await page.keyboard.insertText(text);
}

export async function run(page, text) {
  await write(page, text);
  await editor(page).press("ControlOrMeta+Enter");
}

export async function ask(page, question) {
  await page.getByRole("textbox", { name: "Question" }).fill(question);
  await page.keyboard.press("Enter");
}

export async function downloaded(page, trigger) {
  const [download] = await Promise.all([page.waitForEvent("download"), trigger.click()]);
  return {
    name: download.suggestedFilename(),
    bytes: Buffer.concat(await (await download.createReadStream()).toArray()),
  };
}

/** Points at the middle of a chart and returns its tooltip's text. */
export async function tooltip(scope) {
  const tip = scope.locator(".chart-tip");
  await becomes(async () => {
    await scope.locator("canvas").first().hover({ force: true });
    return tip.isVisible();
  }, true);
  return tip.textContent();
}
