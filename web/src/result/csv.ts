import type { Result } from "../types.ts";
import { cellText, isNumber } from "./values.ts";

// Spreadsheets skip leading space, and some take the full-width signs for the plain ones.
const formula = /^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/;
const number = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;

function quoted(text: string): string {
  return `"${formula.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

/** A result as CSV. NULL is an empty field, and text that a spreadsheet would run gets a leading apostrophe. */
export function toCSV({ columns, rows }: Result): string {
  const numeric = columns.map(isNumber);
  const lines = rows.map((row) =>
    row.map((cell, i) => {
      const text = cellText(cell);
      return cell === null || (numeric[i] && number.test(text)) ? text : quoted(text);
    }),
  );
  const header = columns.map((column) => quoted(column.name));
  // The byte order mark makes Excel read UTF-8.
  return `\ufeff${[header, ...lines].map((line) => line.join(",")).join("\r\n")}\r\n`;
}
