import type { Cell, Column } from "../types.ts";

/** A cell's text, with no digit rounded or reformatted. NULL is empty. */
export function cellText(cell: Cell | undefined): string {
  if (cell === null || cell === undefined) return "";
  return typeof cell === "string" ? cell : JSON.stringify(cell);
}

export const isNumber = (column: Column): boolean => ["integer", "decimal", "float"].includes(column.type);

export const isMoment = (column: Column): boolean => ["date", "timestamp", "timestamptz"].includes(column.type);

/** A number that measures something, as opposed to one that names a row or a period. */
export const isMeasure = (column: Column): boolean =>
  isNumber(column) && !/(^|_)(id|year|quarter|month|week|day|hour)$/i.test(column.name);

const plainDecimal = /^(-?\d+)(?:\.(\d+))?$/;

/** Orders two numbers exactly, however many digits they have. NaN is last, as in PostgreSQL. */
export function compareNumbers(a: string, b: string): number {
  const [, wholeA, partA = ""] = plainDecimal.exec(a) ?? [];
  const [, wholeB, partB = ""] = plainDecimal.exec(b) ?? [];
  if (wholeA === undefined || wholeB === undefined) {
    return Number(a === "NaN") - Number(b === "NaN") || Math.sign(Number(a) - Number(b)) || 0;
  }
  const scale = Math.max(partA.length, partB.length);
  return Math.sign(Number(BigInt(wholeA + partA.padEnd(scale, "0")) - BigInt(wholeB + partB.padEnd(scale, "0"))));
}

/** Cuts a long number before each group of thousands. The pieces join to the same text. */
export function digitGroups(text: string): string[] {
  const [, whole, rest] = /^(-?\d{5,60})(\.\d+)?$/.exec(text) ?? [];
  if (whole === undefined) return [text];
  const groups = whole.split(/(?<=\d)(?=(?:\d{3})+$)/);
  return groups.with(-1, `${groups.at(-1)}${rest ?? ""}`);
}

/** Reads JSON, keeping as written each number that a float would change, such as one inside a JSON cell. */
export function parseExact<T>(text: string): T {
  const json = JSON as typeof JSON & { rawJSON(text: string): object };
  return JSON.parse(text, (_key: string, value: unknown, context?: { source?: string }) =>
    typeof value === "number" && context?.source && context.source !== String(value)
      ? json.rawJSON(context.source)
      : value,
  );
}
