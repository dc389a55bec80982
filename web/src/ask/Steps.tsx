import { Check, X } from "lucide-preact";
import type { VNode } from "preact";
import type { Step } from "../types.ts";
import { count, duration } from "../words.ts";

const tools = new Map([
  ["query", "Query"],
  ["find_tables", "Search for tables"],
  ["describe_tables", "Read about tables"],
  ["get_api", "Call an API"],
  ["chart", "Draw a chart"],
]);

function Call({ step, end, live }: { step: Step; end?: Step; live: boolean }): VNode {
  return (
    <li>
      {end && !end.error ? <Check class="good" /> : end || !live ? <X class="bad" /> : <span class="spinner" />}
      <div>
        {tools.get(step.tool ?? "") ?? step.tool}{" "}
        {end?.receipt && (
          <small>
            {count(end.rows ?? 0, "row")} · {duration(end.duration_ms ?? 0)}
          </small>
        )}
        {step.text && <code>{step.text}</code>}
        {end?.error && <p class="bad sentence">{end.error.message}</p>}
      </div>
    </li>
  );
}

/** What the model has done so far, and what it is doing now. */
export function Steps({ steps, live }: { steps: Step[]; live: boolean }): VNode {
  const ends = new Map(steps.filter((step) => step.kind === "result").map((step) => [step.call, step]));
  const waiting = steps.some((step) => step.kind === "call" && !ends.has(step.call));
  return (
    <ol class="steps" aria-label="Steps" aria-live={live ? "polite" : undefined}>
      {steps.map((step, i) =>
        step.kind === "call" ? (
          <Call key={i} step={step} end={ends.get(step.call)} live={live} />
        ) : (
          step.kind === "repair" && (
            <li key={i}>
              <Check class="good" />
              <div>Ask again about figures that no query backs</div>
            </li>
          )
        ),
      )}
      {live && !waiting && (
        <li>
          <span class="spinner" />
          <div class="muted">Thinking</div>
        </li>
      )}
    </ol>
  );
}
