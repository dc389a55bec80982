import { Compass } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { runQuery, runSaved } from "../api.ts";
import { ParamFields } from "../explore/ParamFields.tsx";
import { useLoad } from "../load.ts";
import { ResultCard } from "../result/ResultCard.tsx";
import type { Draft } from "../types.ts";
import { IconButton } from "../ui/IconButton.tsx";
import { Loading, Notice, Problem } from "../ui/Notice.tsx";
import { useWorkspace } from "../workspace.ts";

// The server limits how much each caller runs at once, so a dashboard's tiles take turns.
const lanes: Promise<unknown>[] = [Promise.resolve(), Promise.resolve(), Promise.resolve()];

function inTurn<T>(work: () => Promise<T>): Promise<T> {
  const result = Promise.resolve(lanes.shift()).then(work);
  lanes.push(result.catch(() => {}));
  return result;
}

interface Props {
  title: string;
  /** Missing if the tile's query was deleted, or is not shared with this viewer. */
  draft?: Draft;
  wide?: boolean;
  /** Changes when the tile is to run again. */
  refreshed: number;
  /** Buttons in place of the usual one. */
  actions?: ComponentChildren;
}

export function TileCard({ title, draft, wide, refreshed, actions }: Props): VNode {
  const { viewer, explore } = useWorkspace();
  const [params, setParams] = useState(draft?.params);
  const { value, problem, loading } = useLoad(
    (signal) =>
      inTurn(
        async () =>
          draft && (draft.saved ? runSaved(draft.saved, params, signal) : runQuery({ ...draft, params }, signal)),
      ),
    [viewer, draft?.text, JSON.stringify(params), refreshed],
  );

  const buttons =
    actions ??
    (draft && <IconButton icon={Compass} label="Open in Explore" onClick={() => explore({ ...draft, params })} />);
  const fields = draft?.params && Object.keys(draft.params).length > 0 && (
    <div class="controls">
      <ParamFields names={Object.keys(draft.params)} defaults={draft.params} values={params} onChange={setParams} />
    </div>
  );
  return (
    <div class={wide ? "tile wide" : "tile"} aria-busy={loading}>
      {value ? (
        <ResultCard title={title} note={draft?.description} result={value} chart={draft?.chart} actions={buttons}>
          {fields}
        </ResultCard>
      ) : (
        <section class="card result" aria-label={title}>
          <header>
            <h2>{title}</h2>
            <div class="actions">{buttons}</div>
          </header>
          {fields}
          {!draft ? (
            <Notice tone="info">This query was deleted, or is not shared with you.</Notice>
          ) : problem ? (
            <Problem problem={problem} />
          ) : (
            <Loading />
          )}
        </section>
      )}
    </div>
  );
}
