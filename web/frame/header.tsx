import { useEffect, useState } from "preact/hooks";
import { go, link } from "../base/address.ts";
import { useStore } from "../base/store.ts";
import { Choice } from "../parts/choice.tsx";
import { Icon } from "../parts/icon.tsx";
import { activity, overview } from "../server/live.ts";
import { Finder } from "./finder.tsx";
import { ThemeButton } from "./theme.tsx";

const SECTIONS: [string, string][] = [
  ["", "Overview"],
  ["graph", "Graph"],
  ["runs", "Runs"],
  ["query", "Query"],
];

const isTyping = (event: Event) =>
  (event.composedPath()[0] as Element).closest?.("input, select, textarea, dialog, [contenteditable]");

/** "/" finds an asset, and "g" with a section's first letter goes there. */
function useShortcuts(find: (open: boolean) => void) {
  useEffect(() => {
    let last = "";
    const onKeyDown = (event: KeyboardEvent) => {
      if (isTyping(event) || event.ctrlKey || event.metaKey || event.altKey) return;
      const section = last === "g" && SECTIONS.find(([, text]) => text[0]?.toLowerCase() === event.key);
      last = section ? "" : event.key;
      if (section) go(link([section[0]]));
      else if (event.key === "/") find(true);
      else return;
      event.preventDefault();
    };
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, [find]);
}

export function Header({ section }: { section: string }) {
  const answer = useStore(overview);
  const { canAct, version } = useStore(activity);
  const [finding, find] = useState(false);
  useShortcuts(find);
  const chosen = section === "assets" ? "" : section === "previews" ? "runs" : section;
  return (
    <header class="top">
      <a class="brand" href="#/">
        <img src="web/icon.svg" alt="" width={18} height={18} />
        <span>{answer?.data.project ?? "croft"}</span>
      </a>
      {answer?.environment && <span class="tag">{answer.environment}</span>}
      {version && !canAct && <span class="tag">read only</span>}
      <Choice label="Views" class="tabs" options={SECTIONS} chosen={chosen} href={(value) => link([value])} />
      <button type="button" class="find" aria-label="Find an asset" onClick={() => find(true)}>
        <Icon name="search" />
        <span>Find an asset</span>
        <kbd>/</kbd>
      </button>
      <ThemeButton />
      {finding && <Finder assets={answer?.data.assets ?? []} onClose={() => find(false)} />}
    </header>
  );
}
