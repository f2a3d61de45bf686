import { useEffect, useState } from "preact/hooks";
import { useStore } from "../../base/store.ts";
import { activity } from "../../server/live.ts";
import type { RunHead } from "../../server/types.ts";

/** The history and the list of live runs arrive apart, so they may disagree for about this long. */
const LAG_MS = 2000;

/** A run that has no exit, and stays out of the live ones, was killed. */
export function useLiveRun({ runId, exit }: RunHead) {
  const live = useStore(activity).runs.find((run) => run.runId === runId);
  const isMissing = exit === undefined && !live;
  const [wasKilled, setKilled] = useState(false);
  useEffect(() => {
    const timer = isMissing ? setTimeout(() => setKilled(true), LAG_MS) : undefined;
    return () => clearTimeout(timer);
  }, [isMissing]);
  return { live: exit === undefined ? live : undefined, goesOn: exit === undefined && !(isMissing && wasKilled) };
}
