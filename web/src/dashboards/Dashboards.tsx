import { LayoutDashboard, Move, Plus, RefreshCw, Settings2 } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { deleteDashboard } from "../api.ts";
import { overview } from "../demo.ts";
import { go, href } from "../route.ts";
import { DeleteButton } from "../ui/DeleteButton.tsx";
import { IconButton } from "../ui/IconButton.tsx";
import { Empty, Loading, Problem } from "../ui/Notice.tsx";
import { useWorkspace } from "../workspace.ts";
import { Board } from "./Board.tsx";
import { DashboardDialog } from "./DashboardDialog.tsx";
import { TileCard } from "./TileCard.tsx";

export function Dashboards({ name, owner }: { name: string | null; owner: string | null }): VNode {
  const { session, library, reloadLibrary } = useWorkspace();
  const [dialog, setDialog] = useState<"new" | "edit">();
  const [arranging, setArranging] = useState(false);
  const [refreshed, setRefreshed] = useState(0);
  const boards = library.value?.dashboards ?? [];
  const sample = name === null && session.demo ? overview : undefined;
  const board = sample
    ? undefined
    : boards.find((other) => name === null || (other.name === name && other.owner === owner));
  const shown = sample ?? board;

  async function remove(doomed: string): Promise<void> {
    await deleteDashboard(doomed);
    reloadLibrary();
    go("dashboards");
  }

  function content(): VNode {
    if (sample) {
      return (
        <div class="tiles">
          {sample.tiles.map(({ wide, ...draft }) => (
            <TileCard key={draft.title} title={draft.title} draft={draft} wide={wide} refreshed={refreshed} />
          ))}
        </div>
      );
    }
    if (board?.tiles.length) return <Board board={board} arranging={arranging && board.mine} refreshed={refreshed} />;
    if (library.problem) return <Problem problem={library.problem} />;
    if (library.loading) return <Loading />;
    if (name !== null && !board) {
      return (
        <Empty icon={LayoutDashboard} title="No such dashboard">
          <p>It was deleted, or is not shared with your role.</p>
        </Empty>
      );
    }
    return (
      <Empty icon={LayoutDashboard} title={board ? "No tiles yet" : "No dashboards yet"}>
        <p>Save a query and add it to a dashboard. It runs afresh for each viewer, within that viewer's access.</p>
        <a class="button primary" href={href("explore")}>
          Write a query
        </a>
      </Empty>
    );
  }

  return (
    <div class="view">
      <nav class="chips" aria-label="Dashboards">
        {session.demo && (
          <a class="chip" href={href("dashboards")} aria-current={sample && "page"}>
            {overview.name}
          </a>
        )}
        {boards.map((other) => {
          const link = href("dashboards", { name: other.name, owner: other.owner });
          return (
            <a key={link} class="chip" href={link} aria-current={other === board ? "page" : undefined}>
              {other.name} {!other.mine && <small>{other.owner}</small>}
            </a>
          );
        })}
        <button type="button" class="chip" onClick={() => setDialog("new")}>
          <Plus /> New dashboard
        </button>
      </nav>
      {shown && (
        <header class="heading">
          <div>
            <h1>{shown.name}</h1>
            <p class="muted">{shown.description}</p>
          </div>
          <div class="actions">
            <IconButton icon={RefreshCw} label="Refresh" onClick={() => setRefreshed(refreshed + 1)} />
            {board?.mine && (
              <>
                <IconButton
                  icon={Move}
                  label="Arrange tiles"
                  pressed={arranging}
                  onClick={() => setArranging(!arranging)}
                />
                <IconButton icon={Settings2} label="Queries and sharing" onClick={() => setDialog("edit")} />
                <DeleteButton kind="dashboard" name={board.name} onDelete={() => remove(board.name)} />
              </>
            )}
          </div>
        </header>
      )}
      {content()}
      {dialog && <DashboardDialog board={dialog === "edit" ? board : undefined} onClose={() => setDialog(undefined)} />}
    </div>
  );
}
