import { parseExact } from "../result/values.ts";
import type { Cell, Params } from "../types.ts";

/** The parameters that a query's text names, as param('name') or {"param": "name"}. */
export function paramNames(text: string): string[] {
  const found = text.matchAll(/--.*|'[^']*'|\bparam\s*\(\s*'([^']+)'\s*\)|"param"\s*:\s*"([^"]+)"/gi);
  return [...new Set([...found].flatMap(([, sql, json]) => sql ?? json ?? []))];
}

/** The values that the text has a use for. */
export function usedParams(text: string, values: Params = {}): Params {
  const names = paramNames(text);
  return Object.fromEntries(Object.entries(values).filter(([name]) => names.includes(name)));
}

/** What was typed, as a value. It stays text unless it is a JSON list, or the default is not text either. */
export function paramValue(typed: string, byDefault: Cell | undefined): Cell {
  if (!typed.startsWith("[") && typeof (byDefault ?? "") === "string") return typed;
  try {
    return parseExact(typed);
  } catch {
    return typed;
  }
}
