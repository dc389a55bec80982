import { render, type VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { App } from "./App.tsx";
import { getSession, sessionEvents } from "./api.ts";
import { Login } from "./Login.tsx";
import { useAction } from "./load.ts";
import type { Session } from "./types.ts";
import { Loading, Problem } from "./ui/Notice.tsx";
import "./styles/index.css";

function Root(): VNode {
  const [session, setSession] = useState<Session>();
  const { problem, perform } = useAction();
  useEffect(() => {
    const refresh = (): Promise<void> => perform(async () => setSession(await getSession()));
    refresh();
    sessionEvents.addEventListener("stale", refresh);
    // Another tab may have switched caller or logged out.
    addEventListener("focus", refresh);
  }, []);

  if (!session) return <main class="login">{problem ? <Problem problem={problem} /> : <Loading />}</main>;
  if (!session.authenticated) return <Login oidc={session.oidc} onSession={setSession} />;
  return <App key={session.caller?.id} session={session} onSession={setSession} />;
}

render(<Root />, document.body);
