// From a result and a chart's spec to points. Nothing is added up or left out on the way.
import type { Cell, ChartSpec, Column, Result } from "../types.ts";
import { cellText, isMeasure, isMoment, isNumber } from "./values.ts";

export interface Point {
  x: number;
  y: number | null;
  /** The cells as the database gave them. Floats serve only to place the point. */
  label: string;
  exact: string;
}

export interface Plot {
  type: ChartSpec["type"];
  axis: "category" | "time" | "value";
  /** On a category axis, a point's x is an index into these. */
  categories: string[];
  series: { name: string; points: Point[] }[];
}

function label(cell: Cell | undefined, column: Column): string {
  if (cell === null) return "NULL";
  const text = cellText(cell);
  return isMoment(column) ? text.replace(/T00:00:00(Z|[+-][\d:]+)?$/, "") : text;
}

function float(text: string): number | null {
  return text !== "" && Number.isFinite(Number(text)) ? Number(text) : null;
}

/** Places a moment by the time that it shows, so that the viewer's own zone moves nothing. */
function wallClock(text: string): number | null {
  const time = Date.parse(text.length === 10 ? text : text.replace(/(Z|[+-]\d\d(:\d\d)*)?$/, "Z"));
  return Number.isNaN(time) ? null : time;
}

/** The plot of a result, or nothing if the spec names a column that the result lacks. */
export function toPlot({ columns, rows }: Result, spec: ChartSpec): Plot | undefined {
  const place = (name: string): number => columns.findIndex((column) => column.name === name);
  const x = place(spec.x);
  const xColumn = columns[x];
  const split = spec.series ? place(spec.series) : -1;
  const splitColumn = columns[split];
  if (!xColumn || spec.y.length === 0 || spec.y.some((y) => place(y) < 0) || (spec.series && !splitColumn)) return;

  const position = isMoment(xColumn) ? wallClock : float;
  const continuous =
    spec.type !== "bar" &&
    spec.type !== "pie" &&
    (isMoment(xColumn) || isNumber(xColumn)) &&
    rows.every((row) => position(cellText(row[x])) !== null);

  const categories: string[] = [];
  const slots = new Map<string, number[]>(); // a label that repeats within a series gets a further place
  const series = new Map<string, { points: Point[]; seen: Map<string, number> }>();
  for (const row of rows) {
    const text = label(row[x], xColumn);
    for (const y of spec.y) {
      const group = splitColumn && label(row[split], splitColumn);
      const name = group === undefined ? y : spec.y.length > 1 ? `${group}: ${y}` : group;
      const line = series.get(name) ?? { points: [], seen: new Map<string, number>() };
      series.set(name, line);
      let at = continuous ? position(cellText(row[x])) : null;
      if (at === null) {
        const repeat = line.seen.get(text) ?? 0;
        line.seen.set(text, repeat + 1);
        const places = slots.get(text) ?? [];
        slots.set(text, places);
        at = places[repeat] ??= categories.push(text) - 1;
      }
      const exact = cellText(row[place(y)]);
      line.points.push({ x: at, y: float(exact), label: text, exact: exact || "NULL" });
    }
  }

  const lines = [...series].map(([name, { points }]) => ({ name, points: points.sort((a, b) => a.x - b.x) }));
  const whole = lines.length === 1 && lines[0]?.points.every((point) => (point.y ?? 0) >= 0);
  return {
    type: spec.type === "pie" && !whole ? "bar" : spec.type,
    axis: !continuous ? "category" : isMoment(xColumn) ? "time" : "value",
    categories,
    series: lines,
  };
}

/** A chart for a result that has an obvious one: a measure over time, or by a few labels. */
export function suggestChart({ columns, rows }: Result): ChartSpec | undefined {
  const y = columns.findLast(isMeasure);
  const labels = columns.filter((column) => !isMeasure(column));
  const x = labels.find(isMoment) ?? labels[0];
  if (!x || !y || rows.length < 2 || labels.length > 2) return;
  const distinct = (column: Column): number => new Set(rows.map((row) => cellText(row[columns.indexOf(column)]))).size;
  if (!isMoment(x) && distinct(x) > 40) return;

  const spec: ChartSpec = { type: isMoment(x) ? "line" : "bar", x: x.name, y: [y.name] };
  const series = labels.find((column) => column !== x);
  const kinds = series ? distinct(series) : 1;
  const unique = distinct(x) === rows.length;
  // One line through rows of different kinds, such as currencies, would join what does not belong together.
  if (unique && (kinds === 1 || !isMoment(x))) return spec;
  return series && kinds > 1 && kinds <= 8 ? { ...spec, series: series.name } : undefined;
}
