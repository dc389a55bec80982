import type { RefObject, VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ApiError, Catalog } from "../types.ts";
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

  useEffect(() => {
    import("./codemirror.ts").then(({ mount }) => {
      if (!host.current) return;
      handle.current = mount(
        host.current,
        (text) => latest.current.onChange(text),
        () => latest.current.onRun(),
      );
      setEditor(handle.current);
    });
    return () => handle.current?.destroy();
  }, []);
  useLayoutEffect(() => editor?.setText(start.text), [editor, start]);
  useLayoutEffect(() => catalog && editor?.setCatalog(catalog), [editor, catalog]);
  useLayoutEffect(() => editor?.setError(error), [editor, error]);
  return <div ref={host} class="editor" />;
}
