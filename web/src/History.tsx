import { History as Clock, Compass, MessageSquare } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { deleteConversation, listConversations } from "./api.ts";
import { recentQueries } from "./drafts.ts";
import { useAction, useLoad } from "./load.ts";
import { href } from "./route.ts";
import type { RunStatus } from "./types.ts";
import { DeleteButton } from "./ui/DeleteButton.tsx";
import { Empty, Loading, Problem } from "./ui/Notice.tsx";
import { count, when } from "./words.ts";
import { useWorkspace } from "./workspace.ts";

const statuses: Partial<Record<RunStatus, string>> = {
  running: "Running",
  refused: "Refused",
  cannot_answer: "No answer",
  error: "Failed",
  canceled: "Stopped",
  interrupted: "Interrupted",
};

export function History(): VNode {
  const { session, explore } = useWorkspace();
  const first = useLoad(() => listConversations(), []);
  const [changed, setChanged] = useState<typeof first.value>();
  const older = useAction();
  const { conversations = [], next } = changed ?? first.value ?? {};
  const queries = recentQueries(session);
  const problem = first.problem ?? older.problem;

  async function more(): Promise<void> {
    const page = await listConversations(next);
    setChanged({ conversations: [...conversations, ...page.conversations], next: page.next });
  }
  async function remove(id: string): Promise<void> {
    await deleteConversation(id);
    setChanged({ conversations: conversations.filter((other) => other.id !== id), next });
  }

  return (
    <div class="view column">
      <h1>History</h1>
      {problem && <Problem problem={problem} />}
      {first.loading && <Loading />}
      {first.value && conversations.length + queries.length === 0 && (
        <Empty icon={Clock} title="Nothing here yet">
          <p>Your conversations, and the queries that you run in this tab, are listed here.</p>
        </Empty>
      )}
      {conversations.length > 0 && (
        <section aria-label="Conversations">
          <h2 class="eyebrow">Conversations</h2>
          <ul class="card rows">
            {conversations.map(({ id, title, runs, status, updated_at }) => (
              <li key={id}>
                <a class="row" href={href("ask", { id })}>
                  <MessageSquare />
                  <span>
                    <strong>{title}</strong>
                    <small>
                      {when(updated_at)} · {count(runs, "question")}
                    </small>
                  </span>
                  {statuses[status] && <span class="badge">{statuses[status]}</span>}
                </a>
                <DeleteButton kind="conversation" name={title} onDelete={() => remove(id)} />
              </li>
            ))}
          </ul>
          {next && (
            <button type="button" class="button more" disabled={older.busy} onClick={() => older.perform(more)}>
              Show older
            </button>
          )}
        </section>
      )}
      {!first.loading && queries.length > 0 && (
        <section aria-label="Queries in this tab">
          <h2 class="eyebrow">Queries in this tab</h2>
          <ul class="card rows">
            {queries.map((query) => (
              <li key={query.text}>
                <button type="button" class="row" onClick={() => explore(query)}>
                  <Compass />
                  <span>
                    <code>{query.text}</code>
                    <small>{when(query.at)}</small>
                  </span>
                </button>
              </li>
            ))}
          </ul>
        </section>
      )}
    </div>
  );
}
