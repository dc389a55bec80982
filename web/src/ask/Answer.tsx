import { ShieldCheck } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Caveats } from "../result/ResultCard.tsx";
import type { Figure, Run } from "../types.ts";
import { Notice } from "../ui/Notice.tsx";
import { count } from "../words.ts";
import { Markdown } from "./Markdown.tsx";
import { ReceiptCard } from "./ReceiptCard.tsx";
import { Trace } from "./Trace.tsx";

export function Answer({ run }: { run: Run }): VNode {
  const { answer = "", receipts = [], charts = [], figures = [], unverified = [] } = run;
  const [traced, setTraced] = useState<Figure>();
  const receipt = (id?: string): (typeof receipts)[number] | undefined => receipts.find((other) => other.id === id);
  const backed = figures.filter((figure) => figure.cell).length;
  // With no chart, the last rows read are most likely the ones asked for.
  const table =
    charts.length === 0 && run.status === "done" ? receipts.slice(-1).find(({ rows }) => rows.length > 1) : undefined;
  // A warning on a result that a figure rests on must not hide among the steps.
  const unshown = receipts.filter(
    ({ id }) =>
      id !== table?.id &&
      !charts.some((chart) => chart.receipt === id) &&
      figures.some((figure) => figure.receipt === id),
  );

  function renderFigure(figure: Figure): VNode {
    if (figure.source === "question") return <>{figure.text}</>;
    const bad = figure.source === "unverified";
    return (
      <button
        type="button"
        class={`figure ${figure.source}`}
        aria-label={`${figure.text}, ${bad ? "unverified" : "show its source"}`}
        aria-haspopup="dialog"
        onClick={() => setTraced(figure)}
      >
        {figure.text}
      </button>
    );
  }

  return (
    <div class="stack">
      {run.status === "refused" && <span class="badge">Refused</span>}
      {run.status === "cannot_answer" && <span class="badge">No answer in your data</span>}
      <Markdown text={answer} figures={figures} renderFigure={renderFigure} />
      {unverified.length > 0 ? (
        <Notice tone="warning">
          <strong>Unverified: {unverified.join("; ")}.</strong> No query's result holds{" "}
          {unverified.length === 1 ? "this figure" : "these figures"}.
        </Notice>
      ) : (
        backed > 0 && (
          <p class="verified">
            <ShieldCheck /> {count(backed, "figure")} traced to a cell
          </p>
        )
      )}
      {unshown.map((source) => (
        <Caveats key={source.id} result={source} />
      ))}
      {charts.map((chart, i) => {
        const source = receipt(chart.receipt);
        return source && <ReceiptCard key={i} receipt={source} chart={chart} />;
      })}
      {table && <ReceiptCard receipt={table} />}
      {traced && <Trace figure={traced} receipt={receipt(traced.receipt)} onClose={() => setTraced(undefined)} />}
    </div>
  );
}
