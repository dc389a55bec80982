import { CircleAlert, Info, type LucideIcon, TriangleAlert } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import type { ApiError } from "../types.ts";

const icons = { info: Info, warning: TriangleAlert, error: CircleAlert };
type Tone = keyof typeof icons;

export function Notice({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode {
  const Icon = icons[tone];
  return (
    <div class={`notice ${tone}`} role={tone === "error" ? "alert" : "note"}>
      <Icon />
      <div>{children}</div>
    </div>
  );
}

/** An error or a warning of the server's, with what to try. */
export function Problem({ problem, tone = "error" }: { problem: ApiError; tone?: Tone }): VNode {
  return (
    <Notice tone={tone}>
      <p class="sentence">
        {problem.message} <code>{problem.code}</code>
      </p>
      {problem.hint && <p class="sentence hint">{problem.hint}</p>}
    </Notice>
  );
}

/** What stands in for content that is not there yet. */
export function Empty(props: { icon: LucideIcon; title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <span class="empty-icon">
        <props.icon />
      </span>
      <h2>{props.title}</h2>
      {props.children}
    </div>
  );
}

export function Loading(): VNode {
  return (
    <div class="loading" role="status" aria-label="Loading">
      <span class="spinner" />
    </div>
  );
}
