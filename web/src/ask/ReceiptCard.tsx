import { Bookmark, Compass } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { SaveDialog } from "../dashboards/SaveDialog.tsx";
import { ResultCard } from "../result/ResultCard.tsx";
import type { ChartSpec, Draft, Receipt } from "../types.ts";
import { IconButton } from "../ui/IconButton.tsx";
import { count } from "../words.ts";
import { useWorkspace } from "../workspace.ts";

export const receiptName = (receipt: Receipt): string => receipt.id.replace("result_", "Result ");

/** A receipt's query, if it can run outside its conversation: not an API call, nor one that reads an earlier result. */
export function standalone(receipt: Receipt, chart?: ChartSpec): Draft | undefined {
  if (receipt.api || /\bresult_\d+\b/.test(receipt.query)) return;
  return { text: receipt.query, database: receipt.database, title: chart?.title, chart };
}

export function ReceiptCard({
  receipt,
  chart,
  showQuery,
}: {
  receipt: Receipt;
  chart?: ChartSpec;
  showQuery?: boolean;
}): VNode {
  const { explore } = useWorkspace();
  const [saving, setSaving] = useState(false);
  const draft = standalone(receipt, chart);
  const actions = draft && (
    <>
      <IconButton icon={Bookmark} label="Save query" onClick={() => setSaving(true)} />
      <IconButton icon={Compass} label="Open in Explore" onClick={() => explore(draft)} />
    </>
  );
  return (
    <>
      <ResultCard
        title={chart?.title || receiptName(receipt)}
        note={chart ? undefined : count(receipt.rows.length, "row")}
        result={receipt}
        chart={chart}
        both={showQuery}
        actions={actions}
      >
        {showQuery && <pre>{receipt.query}</pre>}
      </ResultCard>
      {saving && draft && <SaveDialog draft={draft} onClose={() => setSaving(false)} />}
    </>
  );
}
