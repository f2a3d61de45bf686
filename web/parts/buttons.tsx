// The buttons that change something. With the reading token they are there, and say why they do nothing.
import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { useStore } from "../base/store.ts";
import { preview, run, stop } from "../server/actions.ts";
import { connection } from "../server/client.ts";
import { activity } from "../server/live.ts";
import type { Asset, LiveRun } from "../server/types.ts";
import { Icon } from "./icon.tsx";

interface Props {
  onClick: () => void;
  class?: string;
  disabled?: boolean;
  children: ComponentChildren;
}

export function ActionButton({ disabled, ...props }: Props) {
  const { canAct } = useStore(activity);
  const isOpen = useStore(connection) === "open";
  const title = canAct ? undefined : "This token only reads. To act, open the page with croft ui.";
  return <button type="button" disabled={disabled || !canAct || !isOpen} title={title} {...props} />;
}

export const StopButton = ({ run: { runId, stopping } }: { run: LiveRun }) => (
  <ActionButton disabled={stopping} onClick={() => stop(runId)}>
    <Icon name="stop" />
    {stopping ? "Stopping" : "Stop"}
  </ActionButton>
);

const OTHER_RUNS = [
  ["upstream", "Run with its inputs", "Refresh what it reads first"],
  ["only", "Run only this", "Leave its readers as they are"],
  ["rebuild", "Rebuild", "Make the table anew; asks before any loss"],
] as const;

function RunMenu({ name }: { name: string }) {
  const menu = useRef<HTMLDetailsElement>(null);
  useEffect(() => {
    const close = (event: Event) => {
      const stays =
        event instanceof KeyboardEvent
          ? event.key !== "Escape"
          : menu.current?.firstChild?.contains(event.target as Node);
      if (!stays) menu.current?.removeAttribute("open");
    };
    const control = new AbortController();
    for (const type of ["click", "keydown"]) addEventListener(type, close, { signal: control.signal });
    return () => control.abort();
  }, []);
  return (
    <details class="menu" ref={menu}>
      <summary class="button" aria-label="Other ways to run">
        <Icon name="down" />
      </summary>
      <div>
        {OTHER_RUNS.map(([flag, text, meaning]) => (
          <ActionButton key={flag} onClick={() => run([name], flag)}>
            {text}
            <small>{meaning}</small>
          </ActionButton>
        ))}
      </div>
    </details>
  );
}

export function AssetActions({ asset: { asset: name, kind, file } }: { asset: Asset }) {
  if (!file) return null;
  return (
    <>
      {kind !== "publish" && <ActionButton onClick={() => preview(name)}>Preview</ActionButton>}
      <ActionButton class="primary" onClick={() => run([name])}>
        <Icon name="play" />
        Run
      </ActionButton>
      <RunMenu name={name} />
    </>
  );
}
