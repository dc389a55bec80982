import type { VNode } from "preact";
import { useId, useState } from "preact/hooks";
import { listDashboards, putDashboard, putSaved } from "../api.ts";
import type { Draft, Saved } from "../types.ts";
import { FormDialog } from "../ui/FormDialog.tsx";
import { Notice } from "../ui/Notice.tsx";
import { useWorkspace } from "../workspace.ts";
import { DetailFields, readDetails } from "./DetailFields.tsx";

async function pin(saved: Saved, name: string): Promise<void> {
  const board = (await listDashboards()).find((other) => other.mine && other.name === name) ?? { name, tiles: [] };
  if (board.tiles.some((tile) => tile.saved === saved.name && tile.owner === saved.owner)) return;
  await putDashboard({ ...board, tiles: [...board.tiles, { saved: saved.name, owner: saved.owner }] });
}

interface Props {
  draft: Draft;
  onSaved?(saved: Saved): void;
  onClose(): void;
}

export function SaveDialog({ draft, onSaved, onClose }: Props): VNode {
  const { library, reloadLibrary, announce } = useWorkspace();
  const [name, setName] = useState(draft.title ?? "");
  const boards = useId();
  const own = draft.saved?.mine ? draft.saved : undefined;
  const taken =
    name.trim() !== own?.name && library.value?.saved.some((other) => other.mine && other.name === name.trim());

  async function save(fields: FormData): Promise<void> {
    const { type, x, y, series } = draft.chart ?? {};
    const chart = type && x !== undefined && y ? { type, x, y, series } : undefined;
    const saved = await putSaved(name.trim(), draft, { ...readDetails(fields), chart });
    const board = String(fields.get("dashboard")).trim();
    try {
      if (board) await pin(saved, board);
    } finally {
      reloadLibrary();
      onSaved?.(saved);
    }
    announce(board ? `Saved, and added to “${board}”` : `Saved “${saved.name}”`);
  }

  return (
    <FormDialog title="Save query" verb={taken ? "Replace" : "Save"} onSubmit={save} onClose={onClose}>
      <label class="field">
        Name
        <input
          required
          autofocus
          autocomplete="off"
          maxLength={120}
          pattern=".*\S.*"
          value={name}
          onInput={(event) => setName(event.currentTarget.value)}
        />
      </label>
      {taken && <Notice tone="warning">You already have a query of this name. Saving replaces it.</Notice>}
      <DetailFields description={draft.saved?.description} share={own?.share} />
      <label class="field">
        Add to dashboard
        <input
          name="dashboard"
          list={boards}
          maxLength={120}
          autocomplete="off"
          placeholder="Choose one, or name a new one"
        />
      </label>
      <datalist id={boards}>
        {library.value?.dashboards.map((board) => board.mine && <option key={board.name} value={board.name} />)}
      </datalist>
    </FormDialog>
  );
}
