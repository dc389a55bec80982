import { ArrowLeft, ArrowRight, MoveHorizontal, X } from "lucide-preact";
import type { VNode } from "preact";
import { putDashboard } from "../api.ts";
import { draftOf } from "../drafts.ts";
import { useAction } from "../load.ts";
import type { Dashboard, Tile } from "../types.ts";
import { IconButton } from "../ui/IconButton.tsx";
import { Problem } from "../ui/Notice.tsx";
import { useWorkspace } from "../workspace.ts";
import { shows } from "./DashboardDialog.tsx";
import { TileCard } from "./TileCard.tsx";

/** A stored dashboard's tiles. While arranging, each change is saved as it is made. */
export function Board({
  board,
  arranging,
  refreshed,
}: {
  board: Dashboard;
  arranging: boolean;
  refreshed: number;
}): VNode {
  const { library, reloadLibrary } = useWorkspace();
  const { busy, problem, perform } = useAction();
  const { tiles } = board;

  function change(changed: Tile[]): void {
    if (!busy && !library.loading) perform(() => putDashboard({ ...board, tiles: changed }).then(reloadLibrary));
  }
  function tools(tile: Tile, i: number): VNode {
    const move = (to: number): void => change(tiles.toSpliced(i, 1).toSpliced(Math.max(to, 0), 0, tile));
    const resize = (): void => change(tiles.with(i, { ...tile, wide: !tile.wide }));
    return (
      <>
        <IconButton icon={ArrowLeft} label="Move earlier" onClick={() => move(i - 1)} />
        <IconButton icon={ArrowRight} label="Move later" onClick={() => move(i + 1)} />
        <IconButton icon={MoveHorizontal} label="Full width" pressed={!!tile.wide} onClick={resize} />
        <IconButton icon={X} label="Remove tile" onClick={() => change(tiles.toSpliced(i, 1))} />
      </>
    );
  }

  return (
    <>
      {problem && <Problem problem={problem} />}
      <div class="tiles">
        {tiles.map((tile, i) => {
          const saved = library.value?.saved.find((query) => shows(tile, query));
          const params = { ...saved?.params, ...tile.params };
          return (
            <TileCard
              key={JSON.stringify([tile.owner, tile.saved, tile.title, params])}
              title={tile.title ?? tile.saved}
              draft={saved && { ...draftOf(saved), params }}
              wide={tile.wide}
              refreshed={refreshed}
              actions={arranging ? tools(tile, i) : undefined}
            />
          );
        })}
      </div>
    </>
  );
}
