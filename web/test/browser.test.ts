// One file, so that the binary is built once and the browser starts once.
import { after, describe } from "node:test";
import { askTests } from "./browser/ask.ts";
import { exploreTests } from "./browser/explore.ts";
import { hostileTests } from "./browser/hostile.ts";
import { reachTests } from "./browser/reach.ts";
import { saveTests, teamConfig } from "./browser/save.ts";
import { launch, serve, visit } from "./harness.ts";
import { startModel } from "./model.ts";

const browser = await launch();
const model = await startModel();
const [plain, asking, team] = await Promise.all([
  serve(["--demo"]),
  serve(["--demo", ...model.flags]),
  serve(["--demo", "--config", "team.yaml"], { "team.yaml": teamConfig }),
]);
after(() => Promise.all([browser.close(), plain.stop(), asking.stop(), team.stop(), model.stop()]));

const on = (server) => (t, options) => visit(t, browser, server, options);

describe("explore, with no model", () => exploreTests(on(plain)));
describe("save", () => saveTests(on(plain), on(team)));
describe("ask", () => askTests(on(asking), model));
describe("hostile text", () => hostileTests(on(asking), model));
describe("keyboard, phone and theme", () => reachTests(on(asking), model));
