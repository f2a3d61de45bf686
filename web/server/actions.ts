// What a person starts from the page, and the notices that tell how it went.
import { go, link, type Params } from "../base/address.ts";
import { countOf, sentence } from "../base/format.ts";
import { Store } from "../base/store.ts";
import { get, post } from "./client.ts";
import { poll, pollNow } from "./live.ts";
import type { Envelope, Running, Step } from "./types.ts";

const POLL_MS = 150;

export interface Notice {
  text: string;
  hint?: string;
  failed: boolean;
  href?: string;
}

/** It stays until the next action. One of success also goes when the person moves to another view. */
export const notice = new Store<Notice | null>(null);
addEventListener("hashchange", () => notice.value?.failed || notice.set(null));

/** The commands of this tab that have not ended. */
export const pending = new Store<Running[]>([]);

/** The token of the confirmation that is on show. */
export const asking = new Store<string | null>(null);

interface Outcome {
  runId?: string | null;
  steps?: Step[];
}

function showOutcome({ problems, data }: Envelope<Outcome>) {
  const error = problems.find(({ severity }) => severity === "error");
  const built = data.steps?.filter(({ status }) => status === "ok").length;
  const done = built ? `Built ${countOf(built, "asset")}` : built === 0 ? "Everything was up to date" : "Done";
  notice.set({
    text: error ? (error.asset ? `${error.asset}: ${error.message}` : sentence(error.message)) : done,
    hint: error?.hint,
    failed: Boolean(error),
    href: data.runId ? link(["runs", data.runId]) : undefined,
  });
}

const isRunning = (data: object): data is Running => "running" in data;

/** The command's own envelope, once it has ended. */
export async function awaitResult<T extends object>(action: string, signal?: AbortSignal) {
  for (;;) {
    const envelope = await get<T | Running>("result", { action }, signal);
    if (!isRunning(envelope.data)) return envelope as Envelope<T>;
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

async function start(command: "run" | "preview" | "confirm", params: Params) {
  notice.set(null);
  const started = await post<Running>(command, params);
  if (!started.ok) return showOutcome({ ...started, data: {} });
  pending.set([...pending.value, started.data]);
  if (command === "preview") go(link(["previews", started.data.action]));
  pollNow();
  const result = await awaitResult<Outcome>(started.data.action);
  await poll();
  pending.set(pending.value.filter((other) => other !== started.data));
  if (result.confirmation) asking.set(result.confirmation.token);
  else if (command !== "preview") showOutcome(result);
}

async function sendControl(route: string, params: Params) {
  const answer = await post<Outcome>(route, params);
  if (!answer.ok) showOutcome(answer);
  pollNow();
}

export const run = (assets: string[], flag?: "upstream" | "only" | "rebuild") =>
  start("run", { assets: assets.join(" "), ...(flag && { [flag]: "true" }) });

export const preview = (asset: string) => start("preview", { assets: asset });
export const confirm = (token: string) => start("confirm", { token });
export const decline = (token: string) => sendControl("decline", { token });
export const stop = (runId: string) => sendControl("stop", { run: runId });

/** For a command that waits, and so has no run to stop yet. */
export const interrupt = (action: string) => sendControl("interrupt", { action });
