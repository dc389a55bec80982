// Figures are placed by byte offsets into Markdown. Each is swapped for a numbered mark before
// the Markdown is read, and found again in whatever text comes out.
import type { Figure } from "../types.ts";

const marks = /\ue000(\d+)\ue001/;

export function markFigures(text: string, figures: Figure[]): string {
  const bytes = new TextEncoder().encode(text);
  const decoder = new TextDecoder();
  // A mark that the model wrote itself would pass for a traced figure.
  const between = (start: number, end?: number): string =>
    decoder.decode(bytes.subarray(start, end)).replace(/[\ue000\ue001]/g, "\ufffd");
  let marked = "";
  let at = 0;
  for (const [i, figure] of figures.entries()) {
    marked += `${between(at, figure.start)}\ue000${i}\ue001`;
    at = figure.end;
  }
  return marked + between(at);
}

/** Marked text as its plain stretches and its figures, in order. */
export function splitFigures(text: string, figures: Figure[]): (string | Figure)[] {
  return text.split(marks).map((part, i) => (i % 2 ? (figures[Number(part)] ?? "") : part));
}
