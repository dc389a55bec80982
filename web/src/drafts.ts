// Queries can hold sensitive values, so they are remembered for this tab only, and for one caller.
import { parseExact } from "./result/values.ts";
import type { Draft, Saved, Session } from "./types.ts";

const key = (session: Session, name: string): string => `weir.${name}.${session.caller?.id}`;

function store(name: string, value: object): void {
  try {
    sessionStorage.setItem(name, JSON.stringify(value));
  } catch {
    // Full storage must not stop a query from being written or run.
  }
}

export const keepDraft = (session: Session, draft: Draft): void => store(key(session, "draft"), draft);

export const keptDraft = (session: Session): Draft | null =>
  parseExact(sessionStorage.getItem(key(session, "draft")) ?? "null");

export const recentQueries = (session: Session): (Draft & { at: string })[] =>
  parseExact(sessionStorage.getItem(key(session, "recent")) ?? "[]");

export function rememberQuery(session: Session, draft: Draft): void {
  const others = recentQueries(session).filter((query) => query.text !== draft.text);
  store(key(session, "recent"), [{ ...draft, at: new Date().toISOString() }, ...others].slice(0, 30));
}

export function draftOf(saved: Saved): Draft {
  const { name, sql, query, database, params, description, chart } = saved;
  return { title: name, text: sql ?? JSON.stringify(query, null, 2), database, params, description, chart, saved };
}
