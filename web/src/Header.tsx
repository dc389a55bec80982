import { Compass, History, LayoutDashboard, LogOut, type LucideIcon, MessageSquare, Moon, Sun } from "lucide-preact";
import type { VNode } from "preact";
import { logout, switchDemo } from "./api.ts";
import icon from "./icon.svg";
import { useAction } from "./load.ts";
import { href, type View } from "./route.ts";
import { toggleTheme, useDark } from "./theme.ts";
import type { Session } from "./types.ts";
import { IconButton } from "./ui/IconButton.tsx";
import { Problem } from "./ui/Notice.tsx";

export const views: [View, string, LucideIcon][] = [
  ["ask", "Ask", MessageSquare],
  ["explore", "Explore", Compass],
  ["dashboards", "Dashboards", LayoutDashboard],
  ["history", "History", History],
];

interface Props {
  view: View;
  session: Session;
  onSession(session: Session): void;
}

export function Header({ view, session, onSession }: Props): VNode {
  const dark = useDark();
  const { problem, perform } = useAction();
  const { caller, demo } = session;

  // Both selects are read at once, so that a second change made before the first reply keeps the first.
  function become(form: HTMLFormElement): void {
    const chosen = new FormData(form);
    perform(async () => onSession(await switchDemo(String(chosen.get("role")), Number(chosen.get("tenant")))));
  }
  async function leave(): Promise<void> {
    await logout();
    sessionStorage.clear();
    location.replace("/");
  }

  return (
    <header class="top">
      <a class="brand" href="#/">
        <img src={icon} alt="" width="26" height="26" />
        <span>Weir</span>
      </a>
      <nav aria-label="Views">
        {views.map(([name, label, Icon]) => (
          <a key={name} href={href(name)} aria-current={name === view ? "page" : undefined}>
            <Icon />
            {label}
          </a>
        ))}
      </nav>
      {demo ? (
        <form class="persona" aria-label="Viewing as" onChange={(event) => become(event.currentTarget)}>
          <span>Viewing as</span>
          <select name="role" aria-label="Role">
            {demo.roles.map((role) => (
              <option key={role} selected={role === caller?.role}>
                {role}
              </option>
            ))}
          </select>
          <span>at</span>
          <select name="tenant" aria-label="Tenant">
            {demo.tenants.map(({ id, name }) => (
              <option key={id} value={id} selected={id === Number(caller?.attrs?.tenant)}>
                {name}
              </option>
            ))}
          </select>
        </form>
      ) : (
        <p class="caller">
          <strong>{caller?.id}</strong> {[caller?.role, session.organization].filter(Boolean).join(" at ")}
        </p>
      )}
      <IconButton icon={dark ? Sun : Moon} label={dark ? "Light theme" : "Dark theme"} onClick={toggleTheme} />
      {!demo && <IconButton icon={LogOut} label="Log out" onClick={() => perform(leave)} />}
      {problem && <Problem problem={problem} />}
    </header>
  );
}
