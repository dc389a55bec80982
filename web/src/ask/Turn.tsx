import { ChevronRight, RotateCw } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { followRun } from "../api.ts";
import type { ApiError, Run, Step } from "../types.ts";
import { Notice, Problem } from "../ui/Notice.tsx";
import { count, duration } from "../words.ts";
import { Answer } from "./Answer.tsx";
import { ReceiptCard } from "./ReceiptCard.tsx";
import { Steps } from "./Steps.tsx";

const endings: Partial<Record<Run["status"] | NonNullable<Run["withheld"]>, string>> = {
  access_changed: "Your access has changed since this was answered, so the answer is withheld.",
  expired: "This answer has passed its retention period and was removed.",
  canceled: "You stopped this question.",
  interrupted: "The server stopped before this was answered.",
};

interface Props {
  run: Run;
  onEnd(run: Run): void;
  onRetry?(): void;
}

/** One question, with its steps as they happen, and then its answer. */
export function Turn({ run, onEnd, onRetry }: Props): VNode {
  const [steps, setSteps] = useState<Step[]>([]);
  const [lost, setLost] = useState<ApiError>();
  const [open, setOpen] = useState(false);
  const live = run.status === "running";
  useEffect(() => {
    if (live || open) return followRun(run.id, { onSteps: setSteps, onLost: setLost, onEnd: live ? onEnd : () => {} });
  }, [live, open]);

  const { usage, receipts = [] } = run;
  const ending = endings[run.withheld ?? run.status];
  return (
    <article class="turn" aria-label={run.question}>
      <h2>{run.question}</h2>
      {live && !lost && <Steps steps={steps} live />}
      {lost && <Problem problem={lost} />}
      <div aria-live="polite">{run.answer && <Answer run={run} />}</div>
      {ending ? <Notice tone="info">{ending}</Notice> : run.error && <Problem problem={run.error} />}
      {(ending || run.error) && onRetry && (
        <button type="button" class="button" onClick={onRetry}>
          <RotateCw /> Ask again
        </button>
      )}
      {usage && !run.withheld && (
        <details class="work" onToggle={(event) => setOpen(event.currentTarget.open)}>
          <summary>
            <ChevronRight class="chevron" />
            {count(receipts.length, "query", "queries")} · {duration(usage.duration_ms)} ·{" "}
            {count(usage.input_tokens + usage.output_tokens, "token")}
          </summary>
          {open && (
            <div class="stack">
              <Steps steps={steps} live={false} />
              {receipts.map((receipt) => (
                <ReceiptCard key={receipt.id} receipt={receipt} showQuery />
              ))}
            </div>
          )}
        </details>
      )}
    </article>
  );
}
