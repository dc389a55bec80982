import type { Result } from "../types.ts";
import { toCSV } from "./csv.ts";

/** Hands the browser a file, named after a title. */
export function download(url: string, title: string, extension: string): void {
  const words = title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["result"];
  const link = document.createElement("a");
  link.href = url;
  link.download = `${words.join("-")}.${extension}`;
  link.click();
}

/** Saves a result as CSV. A file made from a cut result says so in its name. */
export function downloadCSV(result: Result, title: string): void {
  const url = URL.createObjectURL(new Blob([toCSV(result)], { type: "text/csv" }));
  download(url, result.truncated ? `${title} first ${result.rows.length} rows` : title, "csv");
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
