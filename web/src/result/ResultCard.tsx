import { ChartColumn, Download, ImageDown, Table2 } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { useDark } from "../theme.ts";
import type { ChartSpec, Result } from "../types.ts";
import { IconButton } from "../ui/IconButton.tsx";
import { Notice, Problem } from "../ui/Notice.tsx";
import { count } from "../words.ts";
import { Chart, downloadChart } from "./Chart.tsx";
import { downloadCSV } from "./download.ts";
import { toPlot } from "./plot.ts";
import { Table, Value } from "./Table.tsx";
import { isNumber } from "./values.ts";

/** What a reader must know before trusting a result. */
export function Caveats({ result }: { result: Result }): VNode {
  return (
    <>
      {result.truncated && (
        <Notice tone="warning">Only the first {count(result.rows.length, "row")}: the full result has more.</Notice>
      )}
      {result.warnings?.map((warning) => (
        <Problem key={warning.message} problem={warning} tone="warning" />
      ))}
    </>
  );
}

/** One row of a few numbers, shown large. */
function Totals({ result }: { result: Result }): VNode {
  return (
    <dl class="totals">
      {result.columns.map((column, i) => (
        <div key={i}>
          <dt>{column.name.replaceAll("_", " ")}</dt>
          <dd>
            <Value cell={result.rows[0]?.[i]} column={column} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

const isTotals = ({ columns, rows }: Result): boolean =>
  rows.length === 1 && columns.length <= 6 && columns.every(isNumber);

interface Props {
  title: string;
  note?: string;
  /** What to call a download, if not the title. */
  file?: string;
  result: Result;
  chart?: ChartSpec;
  /** Show the rows under the chart, not behind a switch. */
  both?: boolean;
  actions?: ComponentChildren;
  /** Controls, shown above the chart. */
  children?: ComponentChildren;
}

/** A result as a chart, a table or totals, with its caveats and downloads. */
export function ResultCard({ title, note, file = title, result, chart, both, actions, children }: Props): VNode {
  const dark = useDark();
  const [flipped, setFlipped] = useState(false);
  const plot = useMemo(() => (chart && result.rows.length > 0 ? toPlot(result, chart) : undefined), [result, chart]);
  const drawn = flipped ? undefined : plot;
  const caption = result.truncated ? `${file} (first ${count(result.rows.length, "row")})` : file;
  return (
    <section class="card result" aria-label={title}>
      <header>
        <h2>
          {title} {note && <small>{note}</small>}
        </h2>
        <div class="actions">
          {drawn && (
            <IconButton icon={ImageDown} label="Save as image" onClick={() => downloadChart(drawn, caption, dark)} />
          )}
          {plot && !both && (
            <IconButton
              icon={flipped ? ChartColumn : Table2}
              label={flipped ? "Show chart" : "Show table"}
              onClick={() => setFlipped(!flipped)}
            />
          )}
          <IconButton icon={Download} label="Download CSV" onClick={() => downloadCSV(result, file)} />
          {actions}
        </div>
      </header>
      <Caveats result={result} />
      {children}
      {drawn && <Chart plot={drawn} title={title} />}
      {(both || !drawn) &&
        (!both && isTotals(result) ? <Totals result={result} /> : <Table result={result} label={`Rows of ${title}`} />)}
    </section>
  );
}
