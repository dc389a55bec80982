import { useEffect, useMemo, useState } from "preact/hooks";
import { problemOf } from "./api.ts";
import type { ApiError } from "./types.ts";

export interface Loaded<T> {
  /** While loading, the value from before. */
  value?: T;
  problem?: ApiError;
  loading: boolean;
}

/** Calls load whenever an input changes. A call that is overtaken is cancelled, and its reply is dropped. */
export function useLoad<T>(load: (signal: AbortSignal) => Promise<T>, inputs: unknown[]): Loaded<T> {
  const turn = useMemo(() => ({}), inputs);
  const [state, setState] = useState<{ turn?: object; value?: T; problem?: ApiError }>({});
  useEffect(() => {
    const controller = new AbortController();
    load(controller.signal).then(
      (value) => controller.signal.aborted || setState({ turn, value }),
      (error) => controller.signal.aborted || setState({ turn, problem: problemOf(error) }),
    );
    return () => controller.abort();
  }, [turn]);
  const loading = state.turn !== turn;
  return { value: state.value, problem: loading ? undefined : state.problem, loading };
}

export interface Action {
  busy: boolean;
  problem?: ApiError;
  perform(work: () => Promise<unknown>): Promise<void>;
}

/** Tracks something that the user sets off, and keeps its error for showing. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "perform">>({ busy: false });
  async function perform(work: () => Promise<unknown>): Promise<void> {
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, problem: problemOf(error) });
    }
  }
  return { ...state, perform };
}
