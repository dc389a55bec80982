import type { ComponentChildren, VNode } from "preact";
import { useAction } from "../load.ts";
import { Dialog } from "./Dialog.tsx";
import { Problem } from "./Notice.tsx";

interface Props {
  title: string;
  verb: string;
  danger?: boolean;
  onSubmit(fields: FormData): Promise<void>;
  onClose(): void;
  children: ComponentChildren;
}

/** A form in a dialog. It closes once its work is done, and stays open to show an error. */
export function FormDialog({ title, verb, danger, onSubmit, onClose, children }: Props): VNode {
  const { busy, problem, perform } = useAction();
  return (
    <Dialog title={title} onClose={onClose}>
      <form
        class="form"
        onSubmit={(event) => {
          event.preventDefault();
          const fields = new FormData(event.currentTarget);
          perform(() => onSubmit(fields).then(onClose));
        }}
      >
        {children}
        {problem && <Problem problem={problem} />}
        <footer>
          <button type="button" class="button" onClick={onClose}>
            Cancel
          </button>
          <button type="submit" class={danger ? "button danger" : "button primary"} disabled={busy}>
            {verb}
          </button>
        </footer>
      </form>
    </Dialog>
  );
}
