// Every call to the server.
import { parseExact } from "./result/values.ts";
import type {
  ApiError,
  Catalog,
  ChartSpec,
  ConversationSummary,
  Dashboard,
  Owned,
  Params,
  Query,
  Result,
  Run,
  Saved,
  Session,
  Step,
} from "./types.ts";

class Failure extends Error {
  readonly problem: ApiError;
  constructor(problem: ApiError) {
    super(problem.message);
    this.problem = problem;
  }
}

const unreachable: ApiError = {
  code: "unavailable",
  message: "the server did not answer",
  hint: "check that weir serve is running, then try again",
};

export const problemOf = (error: unknown): ApiError =>
  error instanceof Failure ? error.problem : { code: "internal", message: String(error), hint: "reload the page" };

/** Fires "stale" when the session that the page shows may no longer be the server's. */
export const sessionEvents: EventTarget = new EventTarget();

async function call<T>(method: string, path: string, body?: object | string, signal?: AbortSignal): Promise<T> {
  let response: Response;
  let reply: T & { error?: ApiError };
  try {
    response = await fetch(`/v1/${path}`, {
      method,
      signal,
      headers: body ? { "Content-Type": "application/json" } : {},
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    reply = parseExact((await response.text()) || "{}");
  } catch {
    throw new Failure(unreachable);
  }
  if (response.ok) return reply;
  if (response.status === 401 && path !== "session") sessionEvents.dispatchEvent(new Event("stale"));
  throw new Failure(reply.error ?? unreachable);
}

/** A JSON query goes as it was typed, so that its digits and the places of its errors hold. */
function queryBody({ text, database, params }: Query, more: object = {}): object | string {
  const rest = { database, params: params ?? {}, ...more };
  if (!text.trimStart().startsWith("{")) return { sql: text, ...rest };
  try {
    JSON.parse(text);
  } catch (error) {
    throw new Failure({ code: "syntax", message: (error as SyntaxError).message });
  }
  return `{"query":${text},${JSON.stringify(rest).slice(1)}`;
}

const part = encodeURIComponent;

export const getSession = (): Promise<Session> => call("GET", "session");
export const login = (token: string): Promise<Session> => call("POST", "session", { token });
export const logout = (): Promise<void> => call("DELETE", "session");
export const switchDemo = (role: string, tenant: number): Promise<Session> => call("PUT", "demo", { role, tenant });
export const getCatalog = (): Promise<Catalog> => call("GET", "tables");

export const runQuery = async (query: Query, signal: AbortSignal): Promise<Result> =>
  call("POST", "query", queryBody(query), signal);
export const validate = async (query: Query, signal: AbortSignal): Promise<unknown> =>
  call("POST", "validate", queryBody(query), signal);

type Details = Pick<Owned, "description" | "share">;

export const listSaved = async (): Promise<Saved[]> => (await call<{ saved: Saved[] }>("GET", "saved")).saved;
export const putSaved = async (name: string, query: Query, details: Details & { chart?: ChartSpec }): Promise<Saved> =>
  call("PUT", `saved/${part(name)}`, queryBody(query, details));
export const deleteSaved = (name: string): Promise<void> => call("DELETE", `saved/${part(name)}`);
export const runSaved = ({ name, owner }: Owned, params: Params | undefined, signal: AbortSignal): Promise<Result> =>
  call("POST", `saved/${part(name)}/run?owner=${part(owner)}`, { params }, signal);

export const listDashboards = async (): Promise<Dashboard[]> =>
  (await call<{ dashboards: Dashboard[] }>("GET", "dashboards")).dashboards;
export const putDashboard = (board: Details & Pick<Dashboard, "name" | "tiles">): Promise<Dashboard> =>
  call("PUT", `dashboards/${part(board.name)}`, {
    description: board.description,
    share: board.share,
    tiles: board.tiles,
  });
export const deleteDashboard = (name: string): Promise<void> => call("DELETE", `dashboards/${part(name)}`);

export const ask = (question: string, conversation?: string): Promise<Run> =>
  call("POST", "ask", { question, conversation });
export const cancelRun = (id: string): Promise<void> => call("POST", `runs/${part(id)}/cancel`);
export const getRuns = async (conversation: string): Promise<Run[]> =>
  (await call<{ runs: Run[] }>("GET", `conversations/${part(conversation)}`)).runs;
export const listConversations = (cursor = ""): Promise<{ conversations: ConversationSummary[]; next?: string }> =>
  call("GET", `conversations${cursor && `?cursor=${part(cursor)}`}`);
export const deleteConversation = (id: string): Promise<void> => call("DELETE", `conversations/${part(id)}`);

interface Follower {
  onSteps(steps: Step[]): void;
  onEnd(run: Run): void;
  onLost(problem: ApiError): void;
}

/** Follows a run from its first step. The browser resumes a broken stream. It returns the function that stops. */
export function followRun(id: string, { onSteps, onEnd, onLost }: Follower): () => void {
  const source = new EventSource(`/v1/runs/${part(id)}/events`);
  const steps: Step[] = [];
  source.addEventListener("step", (event) => {
    steps.push(parseExact(event.data));
    onSteps([...steps]);
  });
  source.addEventListener("end", (event) => {
    source.close();
    onEnd(parseExact(event.data));
  });
  source.addEventListener("error", () => source.readyState === EventSource.CLOSED && onLost(unreachable));
  return () => source.close();
}
