// When a request may leave: after any pause that a server asked for, within the rate limit, and under the
// run's cap. Requests that must wait leave in the order they came.
import { Problem } from "../problem.ts";
import { ask, extendTimeout } from "../protocol.ts";
import { sleep, stop, stopReason } from "../stop.ts";
import type { TokenCap } from "./calls.ts";
import { adviceOnLongWait, askedWaitMs, LONGEST_WAIT_MS } from "./waits.ts";

export interface Limits {
  /** At most `count` requests in any span of `periodMs`. */
  rate?: { count: number; periodMs: number };
  /** Croft must grant each request. */
  capped: boolean;
  tokenCap?: TokenCap;
}

const DEFAULT_PAUSE_MS = 500;

export class Throttle {
  private pausedUntil = 0;
  private queue: Promise<unknown> = Promise.resolve();

  /** By origin: a wait that is too long to sit out, and the status that asked for it. */
  private readonly closed = new Map<string, { until: number; status: number }>();

  /** A ring of the times at which the last `rate.count` requests left. */
  private readonly sentAt: number[] = [];
  private sent = 0;

  constructor(readonly limits: Limits) {}

  /** Settles when a request may be sent. Throws croft's reason if it may not, or that of `signal`. */
  admit(url: string, signal?: AbortSignal | null): Promise<void> {
    const admitted = this.queue.then(() => this.acquire(url, signal));
    this.queue = admitted.catch(() => {});
    return admitted;
  }

  /** Whether anything could hold a request back. */
  get mayHoldBack(): boolean {
    return this.limits.rate !== undefined || this.pausedUntil > 0;
  }

  /** Settles when a request would leave at once. */
  async vacancy(): Promise<void> {
    do {
      await this.wait();
      await new Promise(setImmediate); // for requests that are being made to join the queue
      await this.queue;
    } while (this.waitMs() > 0 && !stopReason());
  }

  /** Holds all requests back when the server says that there are too many. */
  observe(url: string, response: Response): void {
    const { status } = response;
    if (status < 400) return;
    const waitMs = askedWaitMs(response) ?? (status === 429 ? DEFAULT_PAUSE_MS : 0);
    const until = performance.now() + waitMs;
    const limited = status === 429 || status === 403;
    if (waitMs > LONGEST_WAIT_MS) {
      if (limited || status === 503) this.closed.set(new URL(url).origin, { until, status });
    } else if (waitMs > 0) {
      extendTimeout(waitMs);
      if (limited) this.pausedUntil = Math.max(this.pausedUntil, until);
    }
  }

  /** Stops the step rather than ask a server that has sent it away, and fail every further row. */
  private stopIfClosed(url: string): void {
    const { origin, host } = new URL(url);
    const { until = 0, status } = this.closed.get(origin) ?? {};
    const waitMs = until - performance.now();
    if (waitMs <= 0) return;
    const message = `${host} answered ${status}, and takes no more requests for now`;
    const details = { status, transient: true, retryAfterMs: Math.ceil(waitMs) };
    stop(new Problem("HTTP_ERROR", message, { hint: adviceOnLongWait(waitMs), details }));
  }

  private waitMs(): number {
    const { rate } = this.limits;
    const freeAt = rate ? (this.sentAt[this.sent % rate.count] ?? -Infinity) + rate.periodMs : 0;
    return Math.max(this.pausedUntil, freeAt) - performance.now();
  }

  private async wait(signal?: AbortSignal | null): Promise<void> {
    for (let ms = this.waitMs(); ms > 0 && !stopReason() && !signal?.aborted; ms = this.waitMs()) {
      extendTimeout(ms);
      await sleep(Math.min(ms, LONGEST_WAIT_MS), signal);
    }
  }

  private async acquire(url: string, signal?: AbortSignal | null): Promise<void> {
    await this.wait(signal);
    signal?.throwIfAborted();
    if (this.closed.size > 0) this.stopIfClosed(url);
    if (this.limits.capped && !stopReason()) await ask({ type: "grant" }).catch((refusal: Problem) => stop(refusal));
    if (stopReason()) throw stopReason();
    if (this.limits.rate) this.sentAt[this.sent++ % this.limits.rate.count] = performance.now();
  }
}
