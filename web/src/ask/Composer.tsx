import { ArrowUp, Square } from "lucide-preact";
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ApiError } from "../types.ts";
import { Problem } from "../ui/Notice.tsx";
import { count } from "../words.ts";
import { useWorkspace } from "../workspace.ts";

interface Props {
  followUp: boolean;
  problem?: ApiError;
  /** The text stays in the box until onSent is called. */
  onSend(question: string, onSent: () => void): void;
  /** Set while a question runs. */
  onStop?(): void;
}

export function Composer({ followUp, problem, onSend, onStop }: Props): VNode {
  const { model, questions_left: left } = useWorkspace().session;
  const [text, setText] = useState("");
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    // On a phone this would cover the page with the keyboard.
    if (matchMedia("(pointer: fine)").matches) box.current?.focus({ preventScroll: true });
  }, []);

  function send(event: Event): void {
    event.preventDefault();
    if (text.trim()) onSend(text.trim(), () => setText(""));
  }
  return (
    <form class="composer" onSubmit={send}>
      {problem && <Problem problem={problem} />}
      <div class="card">
        <textarea
          ref={box}
          aria-label="Question"
          placeholder={followUp ? "Ask a follow-up" : "Ask a question about your data"}
          rows={1}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && !event.shiftKey && !event.isComposing && send(event)}
        />
        <button type="button" class="button primary" aria-label={onStop ? "Stop" : "Send"} onClick={onStop ?? send}>
          {onStop ? <Square /> : <ArrowUp />}
        </button>
      </div>
      <small>
        Read-only · {model?.name ?? model?.provider}
        {left !== undefined && ` · ${count(left, "question")} left today`}
      </small>
    </form>
  );
}
