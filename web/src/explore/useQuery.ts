import { useState } from "preact/hooks";
import { runQuery, validate } from "../api.ts";
import { rememberQuery } from "../drafts.ts";
import { useLoad } from "../load.ts";
import type { ApiError, Draft, Query, Result } from "../types.ts";
import { useWorkspace } from "../workspace.ts";

const typingPause = 500;

const same = (a: Query, b: Query): boolean =>
  a.text === b.text && a.database === b.database && JSON.stringify(a.params) === JSON.stringify(b.params);

interface Running {
  outcome?: { result: Result; ms: number };
  loading: boolean;
  /** What is wrong with the query as it now stands: from running it, or else from checking it. */
  problem?: ApiError;
  /** The query has changed since it ran. */
  stale: boolean;
  run(draft: Draft | undefined): void;
}

/** Checks the query in the editor after each pause, and runs one on request, and again for a new viewer. */
export function useQuery(current: Query): Running {
  const { session, viewer } = useWorkspace();
  const [ran, setRan] = useState<Draft>();
  const outcome = useLoad(
    async (signal) => {
      if (!ran) return;
      const start = performance.now();
      const result = await runQuery(ran, signal);
      rememberQuery(session, ran);
      return { result, ms: performance.now() - start };
    },
    [ran, viewer],
  );
  const stale = !!ran && !same(ran, current);
  const fresh = !!ran && !stale;
  const check = useLoad(
    async (signal) => {
      if (fresh || !current.text.trim()) return;
      await new Promise((resolve) => setTimeout(resolve, typingPause));
      await validate(current, signal);
    },
    [current.text, current.database, JSON.stringify(current.params), viewer, fresh],
  );
  return {
    outcome: ran && outcome.value,
    loading: !!ran && outcome.loading,
    problem: fresh ? outcome.problem : check.problem,
    stale,
    run: (draft) => setRan(draft?.text.trim() ? { ...draft } : undefined),
  };
}
