import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { getCatalog, listDashboards, listSaved } from "./api.ts";
import { Ask } from "./ask/Ask.tsx";
import { Dashboards } from "./dashboards/Dashboards.tsx";
import { Explore } from "./explore/Explore.tsx";
import { Header, views } from "./Header.tsx";
import { History } from "./History.tsx";
import { useLoad } from "./load.ts";
import { go, useRoute } from "./route.ts";
import type { Draft, Session } from "./types.ts";
import { type Workspace, WorkspaceContext } from "./workspace.ts";

export function App({ session, onSession }: { session: Session; onSession(session: Session): void }): VNode {
  const route = useRoute();
  const [view, title] =
    views.find(([name]) => name === route.view) ?? (session.model ? ["ask", "Ask"] : ["explore", "Explore"]);
  const viewer = JSON.stringify(session.caller);
  const [edits, setEdits] = useState(0);
  const [opened, setOpened] = useState<Draft>();
  const [toast, setToast] = useState<{ message: string }>();
  const main = useRef<HTMLElement>(null);

  // Explore stays mounted once it has been seen, so that a look elsewhere loses no result.
  const explored = useRef(false);
  explored.current ||= view === "explore";

  useEffect(() => {
    document.title = `${title} · Weir`;
  }, [title]);
  useEffect(() => {
    const timer = setTimeout(() => setToast(undefined), 4000);
    return () => clearTimeout(timer);
  }, [toast]);

  const workspace: Workspace = {
    session,
    viewer,
    catalog: useLoad(getCatalog, [viewer]),
    library: useLoad(async () => {
      const [saved, dashboards] = await Promise.all([listSaved(), listDashboards()]);
      return { saved, dashboards };
    }, [viewer, edits, view]),
    reloadLibrary: () => setEdits((n) => n + 1),
    explore(draft) {
      setOpened({ ...draft });
      go("explore");
    },
    announce: (message) => setToast({ message }),
  };

  return (
    <WorkspaceContext.Provider value={workspace}>
      <button type="button" class="skip button" onClick={() => main.current?.focus()}>
        Skip to content
      </button>
      <Header view={view} session={session} onSession={onSession} />
      <main ref={main} tabIndex={-1}>
        {view === "ask" && <Ask key={route.params.get("id")} conversation={route.params.get("id") ?? undefined} />}
        {explored.current && <Explore opened={opened} hidden={view !== "explore"} />}
        {view === "dashboards" && <Dashboards name={route.params.get("name")} owner={route.params.get("owner")} />}
        {view === "history" && <History />}
      </main>
      <div class="toast" role="status">
        {toast?.message}
      </div>
    </WorkspaceContext.Provider>
  );
}
