import { Bookmark, Compass, PanelLeft, Play, Plus, Square } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { deleteSaved } from "../api.ts";
import { SaveDialog } from "../dashboards/SaveDialog.tsx";
import { examples } from "../demo.ts";
import { draftOf, keepDraft, keptDraft } from "../drafts.ts";
import { ChartPicker } from "../result/ChartPicker.tsx";
import { suggestChart, toPlot } from "../result/plot.ts";
import { ResultCard } from "../result/ResultCard.tsx";
import type { ChartSpec, Draft } from "../types.ts";
import { DeleteButton } from "../ui/DeleteButton.tsx";
import { IconButton } from "../ui/IconButton.tsx";
import { Empty, Loading, Problem } from "../ui/Notice.tsx";
import { Select } from "../ui/Select.tsx";
import { count, duration } from "../words.ts";
import { useWorkspace } from "../workspace.ts";
import type { Handle } from "./codemirror.ts";
import { Editor } from "./Editor.tsx";
import { ParamFields } from "./ParamFields.tsx";
import { paramNames, usedParams } from "./params.ts";
import { Sidebar } from "./Sidebar.tsx";
import { useQuery } from "./useQuery.ts";

const shortcut = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘ Enter" : "Ctrl Enter";

export function Explore({ opened, hidden }: { opened?: Draft; hidden: boolean }): VNode {
  const { session, catalog, reloadLibrary, explore } = useWorkspace();
  const kept = useMemo(() => keptDraft(session), []);
  const start = useMemo(() => opened ?? kept ?? (session.demo && examples[0]) ?? { text: "" }, [opened]);
  const [draft, setDraft] = useState<Draft>(start);
  const [charting, setCharting] = useState(true);
  const [saving, setSaving] = useState(false);
  const [browsing, setBrowsing] = useState(false);
  const editor = useRef<Handle>(null);
  const edit = (change: Partial<Draft>): void => setDraft((before) => ({ ...before, ...change }));

  const databases = session.databases ?? [];
  const complete = (of: Draft): Draft => ({
    ...of,
    database: databases.find((name) => name === of.database) ?? databases[0],
    params: usedParams(of.text, of.params),
  });
  const query = complete(draft);
  const { outcome, loading, problem, stale, run } = useQuery(query);

  useLayoutEffect(() => {
    setDraft(start);
    setCharting(!start.saved || !!start.chart);
    setBrowsing(false);
    // A reload brings the text back, but must not set a costly query going.
    if (opened || session.demo) run(complete(start));
  }, [start]);
  useEffect(() => keepDraft(session, draft), [draft]);

  const visible = useMemo(() => {
    const here = ({ database }: { database?: string }): boolean => !database || database === query.database;
    return catalog.value && { tables: catalog.value.tables.filter(here), metrics: catalog.value.metrics.filter(here) };
  }, [catalog.value, query.database]);
  const result = outcome?.result;
  const chart = useMemo(() => {
    if (!charting || !result) return;
    return draft.chart && toPlot(result, draft.chart) ? draft.chart : suggestChart(result);
  }, [result, draft.chart, charting]);

  function pick(picked: ChartSpec | undefined): void {
    setCharting(!!picked);
    edit({ chart: picked });
  }
  function type(text: string): void {
    // An example's title would misname the query that it is edited into.
    setDraft((before) => {
      if (text === before.text) return before;
      return before.saved ? { ...before, text } : { ...before, text, title: undefined, description: undefined };
    });
  }
  async function remove(name: string): Promise<void> {
    await deleteSaved(name);
    edit({ saved: undefined });
    reloadLibrary();
  }

  const { saved } = draft;
  return (
    <div class={browsing ? "explore browsing" : "explore"} hidden={hidden}>
      <button type="button" class="button browse" aria-expanded={browsing} onClick={() => setBrowsing(!browsing)}>
        <PanelLeft /> Tables and queries
      </button>
      <Sidebar catalog={visible} onInsert={(text) => editor.current?.insert(text)} />
      <div class="view">
        <header class="heading">
          <div>
            <h1>{draft.title ?? "New query"}</h1>
            <p class="muted">{draft.description}</p>
          </div>
          <div class="actions">
            {saved?.mine && <DeleteButton kind="saved query" name={saved.name} onDelete={() => remove(saved.name)} />}
            <IconButton icon={Plus} label="New query" onClick={() => explore({ text: "", database: query.database })} />
          </div>
        </header>
        <section class="card query" aria-label="Query editor">
          <Editor
            start={start}
            catalog={visible}
            error={problem}
            handle={editor}
            onChange={type}
            onRun={() => run(query)}
          />
          <div class="controls">
            {databases.length > 1 && (
              <Select
                label="Database"
                value={query.database ?? ""}
                options={databases}
                onChange={(database) => edit({ database })}
              />
            )}
            <ParamFields
              key={start}
              names={paramNames(draft.text)}
              defaults={start.params}
              values={draft.params}
              onChange={(params, entered) => {
                edit({ params });
                if (entered) run(complete({ ...draft, params }));
              }}
            />
            <div class="actions">
              <button type="button" class="button" disabled={!draft.text.trim()} onClick={() => setSaving(true)}>
                <Bookmark /> Save
              </button>
              <button
                type="button"
                class="button primary run"
                onClick={() => run(loading && !stale ? undefined : query)}
              >
                {loading && !stale ? <Square /> : <Play />}
                {loading && !stale ? "Stop" : "Run"}
                <kbd>{shortcut}</kbd>
              </button>
            </div>
          </div>
        </section>
        {problem && <Problem problem={problem} />}
        {outcome ? (
          <div aria-busy={loading}>
            <ResultCard
              key={outcome}
              title="Result"
              file={draft.title}
              note={`${count(outcome.result.rows.length, "row")} · ${stale ? "from before your edit" : duration(outcome.ms)}`}
              result={outcome.result}
              chart={chart}
              both
            >
              <ChartPicker result={outcome.result} chart={chart} onChange={pick} />
            </ResultCard>
          </div>
        ) : loading ? (
          <Loading />
        ) : (
          !problem && (
            <Empty icon={Compass} title="Run a query">
              <p>
                Write a PostgreSQL SELECT, or preview a table. You see only the rows and columns that your role permits.
              </p>
            </Empty>
          )
        )}
      </div>
      {saving && (
        <SaveDialog
          draft={{ ...query, chart: result ? chart : draft.chart }}
          onSaved={(stored) => setDraft({ ...draftOf(stored), text: draft.text })}
          onClose={() => setSaving(false)}
        />
      )}
    </div>
  );
}
