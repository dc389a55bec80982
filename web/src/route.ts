// The view lives in the fragment, as in #/ask?id=…, so the server needs no route for it.
import { useLayoutEffect, useState } from "preact/hooks";

export type View = "ask" | "explore" | "dashboards" | "history";

export function href(view: View, params?: Record<string, string>): string {
  return params ? `#/${view}?${new URLSearchParams(params)}` : `#/${view}`;
}

export function go(view: View, params?: Record<string, string>): void {
  location.hash = href(view, params);
}

export function useRoute(): { view: string; params: URLSearchParams } {
  const [hash, setHash] = useState(location.hash);
  useLayoutEffect(() => {
    const update = (): void => setHash(location.hash);
    addEventListener("hashchange", update);
    return () => removeEventListener("hashchange", update);
  }, []);
  const [view = "", params] = hash.slice(2).split("?");
  return { view, params: new URLSearchParams(params) };
}
