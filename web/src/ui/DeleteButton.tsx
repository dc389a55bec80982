import { Trash2 } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { FormDialog } from "./FormDialog.tsx";
import { IconButton } from "./IconButton.tsx";

export function DeleteButton({
  kind,
  name,
  onDelete,
}: {
  kind: string;
  name: string;
  onDelete(): Promise<void>;
}): VNode {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <IconButton icon={Trash2} label={`Delete ${kind}`} onClick={() => setAsking(true)} />
      {asking && (
        <FormDialog
          title={`Delete this ${kind}?`}
          verb="Delete"
          danger
          onSubmit={onDelete}
          onClose={() => setAsking(false)}
        >
          <p>“{name}” will be gone for good.</p>
        </FormDialog>
      )}
    </>
  );
}
