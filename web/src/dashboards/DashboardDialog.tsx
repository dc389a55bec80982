import type { VNode } from "preact";
import { putDashboard } from "../api.ts";
import { go } from "../route.ts";
import type { Dashboard, Saved, Tile } from "../types.ts";
import { FormDialog } from "../ui/FormDialog.tsx";
import { useWorkspace } from "../workspace.ts";
import { DetailFields, readDetails } from "./DetailFields.tsx";

export const shows = (tile: Tile, saved: Saved): boolean => tile.saved === saved.name && tile.owner === saved.owner;

/** Makes a dashboard, or changes the queries and the sharing of one. */
export function DashboardDialog({ board, onClose }: { board?: Dashboard; onClose(): void }): VNode {
  const { library, reloadLibrary } = useWorkspace();
  const saved = library.value?.saved ?? [];
  const placed = (query: Saved): boolean => !!board?.tiles.some((tile) => shows(tile, query));

  async function save(fields: FormData): Promise<void> {
    const chosen = saved.filter((_, i) => fields.has(`query${i}`));
    const dropped = saved.filter((query) => !chosen.includes(query));
    const tiles = [
      ...(board?.tiles ?? []).filter((tile) => !dropped.some((query) => shows(tile, query))),
      ...chosen.filter((query) => !placed(query)).map(({ name, owner }) => ({ saved: name, owner })),
    ];
    const name = board?.name ?? String(fields.get("name")).trim();
    const stored = await putDashboard({ name, tiles, ...readDetails(fields) });
    reloadLibrary();
    go("dashboards", { name, owner: stored.owner });
  }

  function checkName(input: HTMLInputElement): void {
    const taken = library.value?.dashboards.some((other) => other.mine && other.name === input.value.trim());
    input.setCustomValidity(taken ? "You already have a dashboard of this name." : "");
  }

  return (
    <FormDialog title={board ? board.name : "New dashboard"} verb="Save" onSubmit={save} onClose={onClose}>
      {!board && (
        <label class="field">
          Name
          <input
            name="name"
            required
            autofocus
            autocomplete="off"
            maxLength={120}
            pattern=".*\S.*"
            onInput={(event) => checkName(event.currentTarget)}
          />
        </label>
      )}
      <fieldset class="field">
        <legend>Queries</legend>
        <div class="checks">
          {saved.map((query, i) => (
            <label key={`${query.owner}/${query.name}`}>
              <input type="checkbox" name={`query${i}`} defaultChecked={placed(query)} />
              {query.name}
            </label>
          ))}
        </div>
        <small>
          {saved.length === 0
            ? "Save a query in Explore, and it will be offered here."
            : "Others see a tile only if its query is shared with them too."}
        </small>
      </fieldset>
      <DetailFields description={board?.description} share={board?.share} />
    </FormDialog>
  );
}
