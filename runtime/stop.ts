// Croft's own reason for ending a step. It is remembered here because SDKs, and users' code, catch what a
// request throws and then retry, wrap or swallow it.
import type { Problem } from "./problem.ts";

const controller = new AbortController();
const stopped = new AbortController();
/** Read for every row, for which the signal's own getter is too slow. */
let reason: Problem | undefined;

/** Aborted on a timeout or Ctrl-C. */
export const signal = controller.signal;

export const stopReason = (): Problem | undefined => reason;

/** No further request is sent; those in flight may finish. Returns the first reason given, to be thrown. */
export function stop(problem: Problem): Problem {
  reason ??= problem;
  stopped.abort(reason);
  return reason;
}

/** Stops, and tells the code through `signal`. */
export function abort(problem: Problem): void {
  controller.abort(stop(problem));
}

/** Waits before a request, but no longer than there is a chance that it will be sent. */
export async function sleep(ms: number, own?: AbortSignal | null): Promise<void> {
  const either = own ? AbortSignal.any([own, stopped.signal]) : stopped.signal;
  if (either.aborted) return;
  const { promise, resolve } = Promise.withResolvers<unknown>();
  const timer = setTimeout(resolve, ms);
  either.addEventListener("abort", resolve);
  await promise;
  clearTimeout(timer);
  either.removeEventListener("abort", resolve);
}
