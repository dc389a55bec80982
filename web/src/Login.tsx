import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { login } from "./api.ts";
import icon from "./icon.svg";
import { useAction } from "./load.ts";
import type { Session } from "./types.ts";
import { Notice, Problem } from "./ui/Notice.tsx";

const failures = new Map([
  ["failed", "The login did not go through. Try again."],
  ["no_role", "Your account has no role here. Ask whoever runs this server for one."],
]);

export function Login({ oidc, onSession }: { oidc: boolean; onSession(session: Session): void }): VNode {
  const [token, setToken] = useState("");
  const { busy, problem, perform } = useAction();
  const failure = failures.get(new URLSearchParams(location.search).get("login") ?? "");
  function submit(event: Event): void {
    event.preventDefault();
    perform(async () => onSession(await login(token.trim())));
  }
  return (
    <main class="login">
      <form class="card form" onSubmit={submit}>
        <img src={icon} alt="" width="44" height="44" />
        <h1>Log in to Weir</h1>
        {failure && <Notice tone="error">{failure}</Notice>}
        {oidc && (
          <a class="button primary" href="/auth/login">
            Continue with single sign-on
          </a>
        )}
        <label class="field">
          Access token
          <input type="password" required value={token} onInput={(event) => setToken(event.currentTarget.value)} />
        </label>
        {problem && <Problem problem={problem} />}
        <button type="submit" class={oidc ? "button" : "button primary"} disabled={busy}>
          Log in
        </button>
        <p class="muted">
          On your own machine, open the link that <code>weir serve</code> printed.
        </p>
      </form>
    </main>
  );
}
