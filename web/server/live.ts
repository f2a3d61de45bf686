// Asks what is going on, and fetches the overview again when that says something has changed.
import { Store } from "../base/store.ts";
import { connection, get } from "./client.ts";
import { token } from "./token.ts";
import type { Activity, Envelope, Overview } from "./types.ts";

const BUSY_MS = 300;
const IDLE_MS = 1000;
/** Assets also go stale and overdue by the clock, and by data files. */
const OVERVIEW_MS = 15_000;

export const activity = new Store<Activity>({ canAct: false, version: "", runs: [], confirmations: [] });
export const overview = new Store<Envelope<Overview> | null>(null);

/** Rises when the project has changed. */
export const changes = new Store(0);

/** The same, but not in the middle of a run: for what takes work to fetch. */
export const settled = new Store(0);

let wake = () => {};
let pollWanted = false;

/** Asks again at once. */
export function pollNow() {
  pollWanted = true;
  wake();
}

let seen: string | undefined;
let unsettled = false;
let overviewAt = Number.NEGATIVE_INFINITY;
let fetching = false;

async function fetchOverview() {
  fetching = true;
  overviewAt = performance.now();
  const envelope = await get<Overview>("overview");
  fetching = false;
  if (connection.value === "open") overview.set(envelope);
}

export async function poll() {
  const first = overview.value || fetching ? null : fetchOverview();
  const { ok, data } = await get<Activity>("activity");
  if (ok && JSON.stringify(data) !== JSON.stringify(activity.value)) activity.set(data);
  const version = ok ? `${data.version} ${data.runs.length}` : connection.value;
  if (seen !== undefined && version !== seen) {
    overviewAt = Number.NEGATIVE_INFINITY;
    unsettled = true;
    changes.set(changes.value + 1);
  }
  seen = version;
  if (unsettled && ok && !data.runs.length) {
    unsettled = false;
    settled.set(settled.value + 1);
  }
  const isOld = performance.now() - overviewAt > OVERVIEW_MS;
  if (isOld && !first && !fetching && connection.value === "open") void fetchOverview();
}

export async function follow() {
  token.listeners.add(pollNow);
  document.addEventListener("visibilitychange", pollNow);
  for (;;) {
    pollWanted = false;
    if (!overview.value || !document.hidden) await poll();
    if (pollWanted) continue;
    await new Promise<void>((resolve) => {
      wake = resolve;
      setTimeout(resolve, activity.value.runs.length ? BUSY_MS : IDLE_MS);
    });
  }
}
