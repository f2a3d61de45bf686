// The one word and colour for how an asset or a run stands.
import { useMemo } from "preact/hooks";
import { useStore } from "../base/store.ts";
import { activity, overview } from "../server/live.ts";
import type { Asset, RunHead } from "../server/types.ts";

type Tone = "good" | "bad" | "warn" | "ask" | "busy" | "idle";

export interface State {
  word: string;
  tone: Tone;
}

export const RUNNING: State = { word: "running", tone: "busy" };

export const FAILED: State = { word: "failed", tone: "bad" };
export const WAITING: State = { word: "waiting", tone: "ask" };

/** A hold means nothing while schedules are off. */
function assetState(asset: Asset, hasSchedules: boolean): State {
  if (asset.waitingFor) return WAITING;
  if (asset.failure) return FAILED;
  if (asset.status === "no_asset_file") return { word: "no file", tone: "idle" };
  if (asset.overdue) return { word: "overdue", tone: "warn" };
  if (asset.held && hasSchedules) return { word: "held", tone: "warn" };
  if (asset.rows === null) return { word: "never run", tone: "idle" };
  if (asset.stale) return { word: "stale", tone: "warn" };
  if (asset.failedRows) return { word: "failed rows", tone: "warn" };
  return asset.blockedBy.length ? { word: "blocked", tone: "idle" } : { word: "fresh", tone: "good" };
}

/** Tells each asset's state. The function is the same one until a step or a question starts or ends. */
export function useStates() {
  const { runs, confirmations } = useStore(activity);
  const hasSchedules = useStore(overview)?.data.schedules !== "off";
  const askedNames = confirmations.map(({ impact }) => impact.asset).join(" ");
  const runningNames = runs
    .flatMap((run) => (run.preview ? [] : run.steps))
    .flatMap((step) => (step.status === "running" ? step.asset : []))
    .join(" ");
  return useMemo(() => {
    const running = new Set(runningNames.split(" "));
    const asked = new Set(askedNames.split(" "));
    return (asset: Asset) => {
      if (running.has(asset.asset) || asset.status === "running") return RUNNING;
      return asked.has(asset.asset) ? WAITING : assetState(asset, hasSchedules);
    };
  }, [runningNames, askedNames, hasSchedules]);
}

export function runState({ exit }: RunHead, isLive: boolean): State {
  if (exit === undefined) return isLive ? RUNNING : { word: "killed", tone: "bad" };
  if (exit === 0) return { word: "done", tone: "good" };
  if (exit === 5) return { word: "asked", tone: "ask" };
  return exit === 130 ? { word: "stopped", tone: "idle" } : FAILED;
}

export const STEP_STATES = {
  ok: { word: "done", tone: "good" },
  failed: FAILED,
  skipped: { word: "skipped", tone: "idle" },
  waiting: { word: "waiting", tone: "idle" },
  running: RUNNING,
} satisfies Record<string, State>;

export const Badge = ({ word, tone }: State) => <span class={`badge ${tone}`}>{word}</span>;
