import { useEffect, useState } from "preact/hooks";

const system = matchMedia("(prefers-color-scheme: dark)");
const changes = new EventTarget();
const key = "weir.theme";

function isDark(): boolean {
  const chosen = localStorage.getItem(key);
  return chosen ? chosen === "dark" : system.matches;
}

function apply(): void {
  document.documentElement.dataset.theme = isDark() ? "dark" : "light";
  changes.dispatchEvent(new Event("change"));
}

system.addEventListener("change", apply);
apply();

/** Flips the theme. Flipping back to the system's follows the system again. */
export function toggleTheme(): void {
  if (isDark() !== system.matches) localStorage.removeItem(key);
  else localStorage.setItem(key, isDark() ? "light" : "dark");
  apply();
}

export function useDark(): boolean {
  const [dark, setDark] = useState(isDark);
  useEffect(() => {
    const update = (): void => setDark(isDark());
    changes.addEventListener("change", update);
    return () => changes.removeEventListener("change", update);
  }, []);
  return dark;
}
