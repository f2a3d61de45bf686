import { useLayoutEffect, useRef } from "preact/hooks";
import { useStore } from "../base/store.ts";
import { activity } from "../server/live.ts";
import { useAnswer } from "../server/use_answer.ts";
import { Loaded } from "./loaded.tsx";

const ESCAPE_CODES = new RegExp(`${String.fromCharCode(27)}\\[[0-9;]*[A-Za-z]`, "g");
const MOST_LINES = 1000;

/** It stays at the end while lines come, unless the reader has scrolled up. */
function Lines({ lines }: { lines: string[] }) {
  const box = useRef<HTMLPreElement>(null);
  const follows = useRef(true);
  useLayoutEffect(() => {
    if (follows.current) box.current?.scrollTo(0, box.current.scrollHeight);
  });
  return (
    <pre
      class="log"
      role="log"
      ref={box}
      onScroll={({ currentTarget: it }) => {
        follows.current = it.scrollHeight - it.scrollTop - it.clientHeight < 24;
      }}
    >
      {lines.length >= MOST_LINES && <span class="faint">{"The last 1,000 lines. croft logs shows all.\n"}</span>}
      {lines.length ? lines.join("\n").replace(ESCAPE_CODES, "") : <span class="faint">Nothing was printed.</span>}
    </pre>
  );
}

/** What an asset's last step printed, or is printing. */
export function Log({ asset, preview }: { asset: string; preview?: boolean }) {
  const running = useStore(activity)
    .runs.flatMap((run) => run.steps)
    .find((step) => step.asset === asset);
  const answer = useAnswer<{ lines: string[] }>(
    "logs",
    { asset, show: preview ? "preview" : null },
    running?.durationMs,
  );
  return <Loaded answer={answer}>{({ lines }) => <Lines lines={lines} />}</Loaded>;
}
