// What the server sends, as internal/server/openapi.json and analyst/answer.go describe it.

export type Cell = null | boolean | number | string | object;

export interface Column {
  name: string;
  type: string;
}

export interface ApiError {
  code: string;
  message: string;
  hint?: string;
  line?: number;
  column?: number;
}

export interface Result {
  columns: Column[];
  rows: Cell[][];
  truncated: boolean;
  warnings?: ApiError[];
}

export interface ChartSpec {
  type: "bar" | "line" | "area" | "pie" | "scatter";
  title?: string;
  x: string;
  y: string[];
  series?: string;
}

export interface Session {
  authenticated: boolean;
  oidc: boolean;
  caller?: { id?: string; role?: string; attrs?: Record<string, Cell> };
  organization?: string;
  model?: { provider: string; name?: string };
  databases?: string[];
  roles?: string[];
  questions_left?: number;
  demo?: { roles: string[]; tenants: { id: number; name: string }[] };
}

export interface TableInfo {
  database?: string;
  name: string;
  description?: string;
  columns: (Column & { description?: string; masked?: boolean })[];
}

export interface Catalog {
  tables: TableInfo[];
  metrics: { database?: string; name: string; table?: string; description?: string }[];
}

export type Params = Record<string, Cell>;

export interface Owned {
  name: string;
  owner: string;
  mine: boolean;
  description?: string;
  share?: string[];
}

export interface Saved extends Owned {
  sql?: string;
  query?: object;
  database?: string;
  params?: Params;
  chart?: ChartSpec;
}

export interface Tile {
  saved: string;
  owner?: string;
  title?: string;
  params?: Params;
  wide?: boolean;
}

export interface Dashboard extends Owned {
  tiles: Tile[];
}

export interface Receipt extends Result {
  id: string;
  query: string;
  database?: string;
  api?: string;
  body?: Cell;
  duration_ms: number;
}

export interface CellPlace {
  row: number;
  column: number;
}

export interface Figure {
  text: string;
  /** UTF-8 byte offsets into the answer. */
  start: number;
  end: number;
  source: "cell" | "receipt" | "question" | "unverified";
  receipt?: string;
  cell?: CellPlace;
}

export type RunStatus = "running" | "done" | "refused" | "cannot_answer" | "error" | "canceled" | "interrupted";

export interface Run {
  id: string;
  conversation: string;
  question: string;
  status: RunStatus;
  error?: ApiError;
  withheld?: "expired" | "access_changed";
  answer?: string;
  receipts?: Receipt[];
  charts?: (ChartSpec & { receipt: string })[];
  figures?: Figure[];
  unverified?: string[];
  usage?: { input_tokens: number; output_tokens: number; duration_ms: number };
}

export interface Step {
  kind: "thinking" | "call" | "result" | "repair";
  call?: number;
  tool?: string;
  text?: string;
  receipt?: string;
  rows?: number;
  duration_ms?: number;
  error?: ApiError;
}

export interface ConversationSummary {
  id: string;
  title: string;
  runs: number;
  status: RunStatus;
  updated_at: string;
}

/** A query as the page holds it: SQL or JSON, as text. */
export interface Query {
  text: string;
  database?: string;
  params?: Params;
}

/** A query on its way to the editor or to being saved. */
export interface Draft extends Query {
  title?: string;
  description?: string;
  chart?: ChartSpec;
  /** The saved query that it came from. */
  saved?: Owned;
}
