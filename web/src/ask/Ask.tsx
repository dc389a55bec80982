import { MessageSquare, Plus } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { ask, cancelRun, getRuns, sessionEvents } from "../api.ts";
import { questions } from "../demo.ts";
import { useAction, useLoad } from "../load.ts";
import { go, href } from "../route.ts";
import type { Run } from "../types.ts";
import { Empty, Loading, Problem } from "../ui/Notice.tsx";
import { useWorkspace } from "../workspace.ts";
import { Composer } from "./Composer.tsx";
import { Turn } from "./Turn.tsx";

function NoModel({ demo }: { demo: boolean }): VNode {
  const command = `weir serve ${demo ? "--demo " : ""}--model`;
  return (
    <Empty icon={MessageSquare} title="Choose a model to ask in words">
      <p>Weir never picks a model for you, since the model reads your data. Start the server with one, such as:</p>
      <pre>
        {command} claude-code{"\n"}
        {command} anthropic:NAME{"\n"}
        {command} ollama:NAME
      </pre>
      <p>Queries and dashboards work without one.</p>
      <a class="button primary" href={href("explore")}>
        Explore your tables
      </a>
    </Empty>
  );
}

export function Ask({ conversation }: { conversation?: string }): VNode {
  const { session, viewer } = useWorkspace();
  const stored = useLoad(async () => (conversation ? getRuns(conversation) : []), [viewer]);
  // What has happened since the conversation was loaded. It lapses with that load.
  const [since, setSince] = useState<{ base?: Run[]; runs: Run[] }>();
  const runs = (since && since.base === stored.value ? since.runs : stored.value) ?? [];
  const update = (change: (before: Run[]) => Run[]): void =>
    setSince((before) => ({
      base: stored.value,
      runs: change((before && before.base === stored.value ? before.runs : stored.value) ?? []),
    }));
  const { busy, problem, perform } = useAction();
  const running = runs.find((run) => run.status === "running");

  const list = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (runs.length > 1) list.current?.lastElementChild?.scrollIntoView({ block: "start" });
  }, [runs.length, running?.id]);

  function send(question: string, onSent?: () => void): void {
    if (busy || running) return;
    perform(async () => {
      const run = await ask(question, conversation);
      onSent?.();
      sessionEvents.dispatchEvent(new Event("stale")); // the quota has changed
      if (conversation) update((before) => [...before, run]);
      else go("ask", { id: run.conversation });
    });
  }

  const composer = session.model && (
    <Composer
      followUp={!!conversation}
      problem={problem}
      onSend={send}
      onStop={running && (() => perform(() => cancelRun(running.id)))}
    />
  );

  if (!conversation) {
    return (
      <div class="view column welcome">
        {session.model ? (
          <>
            <h1>What would you like to know?</h1>
            <p class="muted">
              Answers come from your live data. Click any figure to see the cell and the query behind it.
            </p>
            {composer}
            <div class="suggestions">
              {(session.demo ? questions : ["What data can I ask about?"]).map((question) => (
                <button key={question} type="button" class="chip" onClick={() => send(question)}>
                  {question}
                </button>
              ))}
            </div>
          </>
        ) : (
          <NoModel demo={!!session.demo} />
        )}
      </div>
    );
  }

  return (
    <div class="view column conversation">
      <nav class="chips" aria-label="Conversation">
        <a class="chip" href={href("ask")}>
          <Plus /> New conversation
        </a>
      </nav>
      {stored.problem && <Problem problem={stored.problem} />}
      <div ref={list} class="turns">
        {stored.loading ? (
          <Loading />
        ) : (
          runs.map((run) => (
            <Turn
              key={run.id}
              run={run}
              onEnd={(ended) => update((before) => before.map((other) => (other.id === ended.id ? ended : other)))}
              onRetry={session.model && !running ? () => send(run.question) : undefined}
            />
          ))
        )}
      </div>
      {stored.value && composer}
    </div>
  );
}
