import { Compass } from "lucide-preact";
import type { VNode } from "preact";
import { Caveats } from "../result/ResultCard.tsx";
import { Table, Value } from "../result/Table.tsx";
import type { Figure, Receipt } from "../types.ts";
import { Dialog } from "../ui/Dialog.tsx";
import { Notice } from "../ui/Notice.tsx";
import { count } from "../words.ts";
import { useWorkspace } from "../workspace.ts";
import { receiptName, standalone } from "./ReceiptCard.tsx";

/** Where a figure came from: its cell, among its rows, under its query. */
export function Trace({ figure, receipt, onClose }: { figure: Figure; receipt?: Receipt; onClose(): void }): VNode {
  const { explore } = useWorkspace();
  if (!receipt) {
    return (
      <Dialog title={`${figure.text} is unverified`} onClose={onClose}>
        <Notice tone="warning">
          No query's result holds this figure. The model may have worked it out itself, or made it up. Ask for a query
          that computes it before you rely on it.
        </Notice>
      </Dialog>
    );
  }

  const { cell } = figure;
  const column = cell && receipt.columns[cell.column];
  const draft = standalone(receipt);
  return (
    <Dialog title={`Where ${figure.text} comes from`} drawer onClose={onClose}>
      {cell && column ? (
        <div class="source">
          <strong>
            <Value cell={receipt.rows[cell.row]?.[cell.column]} column={column} />
          </strong>
          <p>
            Column <code>{column.name}</code>, row {cell.row + 1} of {receiptName(receipt)}
          </p>
        </div>
      ) : (
        <Notice tone="info">
          It is not one cell. It is the number of rows, a value in the query, or part of an API's reply.
        </Notice>
      )}
      <div class="heading">
        <h3 class="eyebrow">{receipt.api ? `Request to ${receipt.api}` : "Query"}</h3>
        {draft && (
          <button type="button" class="button" onClick={() => explore(draft)}>
            <Compass /> Open in Explore
          </button>
        )}
      </div>
      <pre>{receipt.query}</pre>
      <h3 class="eyebrow">{count(receipt.rows.length, "row")}</h3>
      <Caveats result={receipt} />
      <div class="card trace-rows">
        <Table result={receipt} label={receiptName(receipt)} marked={cell} />
      </div>
      {receipt.body !== undefined && <pre>{JSON.stringify(receipt.body, null, 2)}</pre>}
    </Dialog>
  );
}
