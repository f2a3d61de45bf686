import { useState } from "preact/hooks";
import { address, assetLink, focusLink, go } from "../base/address.ts";
import { Dialog } from "../parts/dialog.tsx";
import { Icon, kindIcon } from "../parts/icon.tsx";
import { Badge, useStates } from "../parts/state.tsx";
import type { Asset } from "../server/types.ts";

const SHOWN = 10;

/** Opens an asset by its name. In the graph, it focuses on that asset. */
export function Finder({ assets, onClose }: { assets: Asset[]; onClose: () => void }) {
  const [text, setText] = useState("");
  const [at, setAt] = useState(0);
  const stateOf = useStates();
  const wanted = text.trim().toLowerCase();
  const found = assets
    .filter(({ asset }) => asset.includes(wanted))
    .sort((a, b) => a.asset.indexOf(wanted) - b.asset.indexOf(wanted) || a.asset.localeCompare(b.asset))
    .slice(0, SHOWN);
  const href = ({ asset }: Asset) => (address.value.path[0] === "graph" ? focusLink(asset) : assetLink(asset));

  function onKeyDown(event: KeyboardEvent) {
    const chosen = found[at];
    if (!chosen || !["ArrowDown", "ArrowUp", "Enter"].includes(event.key)) return;
    event.preventDefault();
    if (event.key !== "Enter") return setAt((at + (event.key === "ArrowDown" ? 1 : found.length - 1)) % found.length);
    go(href(chosen));
    onClose();
  }

  return (
    <Dialog label="Find an asset" class="finder" onClose={onClose}>
      <input
        aria-label="Name"
        placeholder="Find an asset"
        spellcheck={false}
        value={text}
        onKeyDown={onKeyDown}
        onInput={(event) => {
          setText(event.currentTarget.value);
          setAt(0);
        }}
      />
      {found.map((asset, index) => (
        <a key={asset.asset} href={href(asset)} aria-current={index === at} onClick={onClose}>
          <Icon name={kindIcon(asset.kind)} />
          <span>{asset.asset}</span>
          <Badge {...stateOf(asset)} />
        </a>
      ))}
      {!found.length && <p class="soft">No asset has that in its name.</p>}
    </Dialog>
  );
}
