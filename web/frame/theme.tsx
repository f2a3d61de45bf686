import { save, saved } from "../base/saved.ts";
import { Store } from "../base/store.ts";
import { Icon } from "../parts/icon.tsx";

const system = matchMedia("(prefers-color-scheme: dark)");

export const isDark = new Store(system.matches);

export function applyTheme() {
  const theme = saved("theme") || (system.matches ? "dark" : "light");
  document.documentElement.dataset.theme = theme;
  isDark.set(theme === "dark");
}
system.addEventListener("change", applyTheme);

/** Choosing the system's theme goes back to following it. */
function toggle() {
  save("theme", isDark.value !== system.matches ? "" : isDark.value ? "light" : "dark");
  applyTheme();
}

export const ThemeButton = () => (
  <button type="button" class="plain" aria-label="Switch theme" title="Switch theme" onClick={toggle}>
    <Icon name="theme" />
  </button>
);
