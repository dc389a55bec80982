import type { RefObject, VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useLoad } from "../load.ts";
import type { ApiError, Catalog } from "../types.ts";
import { Problem } from "../ui/Notice.tsx";
import type { Handle } from "./codemirror.ts";

interface Props {
  /** Its text replaces the editor's whenever this is another object. */
  start: { text: string };
  catalog?: Catalog;
  error?: ApiError;
  handle: RefObject<Handle | null>;
  onChange(text: string): void;
  onRun(): void;
}

export function Editor(props: Props): VNode {
  const { start, catalog, error, handle } = props;
  const host = useRef<HTMLDivElement>(null);
  const [editor, setEditor] = useState<Handle>();
  const latest = useRef(props);
  latest.current = props;

  const { value: library, problem } = useLoad(() => import("./codemirror.ts"), []);
  useEffect(() => {
    if (!library || !host.current) return;
    const mounted = library.mount(
      host.current,
      latest.current.start.text,
      (text) => latest.current.onChange(text),
      () => latest.current.onRun(),
    );
    handle.current = mounted;
    setEditor(mounted);
    return mounted.destroy;
  }, [library]);
  useLayoutEffect(() => handle.current?.setText(start.text), [start]);
  useLayoutEffect(() => catalog && editor?.setCatalog(catalog), [editor, catalog]);
  useLayoutEffect(() => editor?.setError(error), [editor, error]);
  return problem ? <Problem problem={problem} /> : <div ref={host} class="editor" />;
}
