import assert from "node:assert/strict";
import { test } from "node:test";
import { markFigures, splitFigures } from "../src/ask/marks.ts";
import { quoteName } from "../src/explore/names.ts";
import { paramNames, paramValue } from "../src/explore/params.ts";
import { toCSV } from "../src/result/csv.ts";
import { suggestChart, toPlot } from "../src/result/plot.ts";
import { cellText, compareNumbers, digitGroups, parseExact } from "../src/result/values.ts";

const result = (columns, ...rows) => ({
  columns: Object.entries(columns).map(([name, type]) => ({ name, type })),
  rows,
  truncated: false,
});

test("numbers inside JSON cells keep their digits", () => {
  const cell = '{"id":9007199254740993,"price":0.10,"list":[1e400,2]}';
  assert.equal(cellText(parseExact(cell)), cell);
});

test("numbers sort exactly", () => {
  const sorted = [
    "-Infinity",
    "-1.5",
    "-0.5",
    "1e-7",
    "0.25",
    "9007199254740992",
    "9007199254740993",
    "Infinity",
    "NaN",
  ];
  assert.deepEqual(sorted.toReversed().sort(compareNumbers), sorted);
  assert.equal(compareNumbers("1.10", "1.1"), 0);
});

test("digits are grouped, and nothing else is", () => {
  assert.deepEqual(digitGroups("-123456.78901"), ["-123", "456.78901"]);
  assert.deepEqual(digitGroups("1234567"), ["1", "234", "567"]);
  for (const whole of ["2025", "1e+21", "NaN", ""]) assert.deepEqual(digitGroups(whole), [whole]);
});

test("no CSV cell is a formula, and numbers stay numbers", () => {
  const csv = toCSV(
    result(
      { "=name": "text", n: "decimal" },
      ["=1+1", "-2.50"],
      [" @SUM(A1)", "-Infinity"],
      ["-2", null],
      ["\tx", "1"],
      ['a "b",\nc', "12345678901234567890.10"],
      ["", "0"],
    ),
  );
  assert.deepEqual(csv.split("\r\n"), [
    `\ufeff"'=name","n"`,
    `"'=1+1",-2.50`,
    `"' @SUM(A1)","'-Infinity"`,
    `"'-2",`,
    `"'\tx",1`,
    `"a ""b"",\nc",12345678901234567890.10`,
    `"",0`,
    "",
  ]);
});

test("figures are found by byte offset, and a model cannot forge one", () => {
  const text = "Größe 😀 \ue0000\ue001 was €12";
  const figure = { text: "12", start: Buffer.byteLength(text) - 2, end: Buffer.byteLength(text) };
  assert.deepEqual(splitFigures(markFigures(text, [figure]), [figure]), ["Größe 😀 \ufffd0\ufffd was €", figure, ""]);
});

test("a plot keeps every row, and adds none up", () => {
  const rows = result(
    { k: "text", s: "text", n: "decimal" },
    ["a", "x", "1"],
    ["a", "x", "2"],
    ["a", "y", null],
    [null, "y", "3"],
  );
  const plot = toPlot(rows, { type: "bar", x: "k", y: ["n"], series: "s" });
  assert.deepEqual(plot.categories, ["a", "a", "NULL"]);
  const drawn = plot.series.map(({ name, points }) => `${name}: ${points.map(({ x, y }) => `${x}=${y}`)}`);
  assert.deepEqual(drawn, ["x: 0=1,1=2", "y: 0=null,2=3"]);
  assert.equal(toPlot(rows, { type: "bar", x: "gone", y: ["n"] }), undefined);
});

test("moments are placed by the time that they show", () => {
  const rows = result(
    { at: "timestamptz", n: "integer" },
    ["2025-07-01T00:00:00+02:00", 1],
    ["2025-01-01T00:00:00+01:00", 2],
  );
  const { points } = toPlot(rows, { type: "line", x: "at", y: ["n"] }).series[0];
  assert.deepEqual(
    points.map(({ x, label }) => [x, label]),
    [
      [Date.UTC(2025, 0), "2025-01-01"],
      [Date.UTC(2025, 6), "2025-07-01"],
    ],
  );
});

test("a pie with a negative slice becomes bars", () => {
  assert.equal(
    toPlot(result({ k: "text", n: "integer" }, ["a", 3], ["b", -1]), { type: "pie", x: "k", y: ["n"] }).type,
    "bar",
  );
});

test("a chart is suggested only where one is obvious", () => {
  const columns = { currency: "text", day: "date", total: "decimal" };
  const split = result(columns, ["EUR", "2025-01-01", "1"], ["USD", "2025-01-01", "2"]);
  assert.deepEqual(suggestChart(split), { type: "line", x: "day", y: ["total"], series: "currency" });
  const mixed = result(columns, ["EUR", "2025-01-01", "1"], ["USD", "2025-01-02", "2"]);
  assert.deepEqual(suggestChart(mixed), { type: "line", x: "day", y: ["total"], series: "currency" });
  assert.equal(suggestChart(result({ id: "integer", name: "text" }, [1, "a"], [2, "b"])), undefined);
});

test("parameters are found outside strings and comments, and keep their default's type", () => {
  assert.deepEqual(paramNames("SELECT '--', PARAM( 'a' ), param('a') -- param('b')"), ["a"]);
  assert.deepEqual(paramNames('{"where": {"id": {"param": "id"}}}'), ["id"]);
  assert.deepEqual([paramValue("007", undefined), paramValue("7", 1), paramValue('["a"]', "")], ["007", 7, ["a"]]);
});

test("names are quoted where SQL needs it", () => {
  assert.deepEqual(["total", "user", 'A "b"'].map(quoteName), ["total", '"user"', '"A ""b"""']);
});
