import { type Context, createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Loaded } from "./load.ts";
import type { Catalog, Dashboard, Draft, Saved, Session } from "./types.ts";

/** What every view shares. */
export interface Workspace {
  session: Session;
  /** Changes with the caller's role or attributes. Whatever shows data loads again then. */
  viewer: string;
  catalog: Loaded<Catalog>;
  library: Loaded<{ saved: Saved[]; dashboards: Dashboard[] }>;
  reloadLibrary(): void;
  /** Opens a query in Explore and runs it. */
  explore(draft: Draft): void;
  announce(message: string): void;
}

export const WorkspaceContext: Context<Workspace | null> = createContext<Workspace | null>(null);

export function useWorkspace(): Workspace {
  const workspace = useContext(WorkspaceContext);
  if (!workspace) throw new Error("there is no workspace");
  return workspace;
}
