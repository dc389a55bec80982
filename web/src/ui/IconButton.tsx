import type { LucideIcon } from "lucide-preact";
import type { VNode } from "preact";

interface Props {
  icon: LucideIcon;
  label: string;
  pressed?: boolean;
  onClick(): void;
}

export function IconButton({ icon: Icon, label, pressed, onClick }: Props): VNode {
  return (
    <button type="button" class="icon-button" title={label} aria-label={label} aria-pressed={pressed} onClick={onClick}>
      <Icon />
    </button>
  );
}
