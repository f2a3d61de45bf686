// When a request may leave: after any pause that a server asked for, within the rate limit, and under the
// run's cap. Requests that must wait leave in the order they came.
import type { Problem } from "../problem.ts";
import { ask, excuse } from "../protocol.ts";
import { sleep, stop, stopReason } from "../stop.ts";

export interface Limits {
  /** At most `count` requests in any span of `periodMs`. */
  rate?: { count: number; periodMs: number };
  /** Croft must grant each request. */
  capped: boolean;
}

export const LONGEST_RETRY_AFTER_MS = 300_000;
const DEFAULT_PAUSE_MS = 500;

/** How long the server asks us to wait, if it does. */
export function retryAfterMs(headers: Headers): number | undefined {
  const text = headers.get("retry-after")?.trim();
  if (!text) return undefined;
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text) * 1000;
  // The oldest form of an HTTP date ends with its year, and is in GMT like the others.
  const date = /[a-z]/i.test(text) ? Date.parse(text.replace(/:\d\d \d{4}$/, "$& GMT")) : Number.NaN;
  return Number.isNaN(date) ? undefined : Math.max(0, date - Date.now());
}

export class Throttle {
  private pausedUntil = 0;
  private queue: Promise<unknown> = Promise.resolve();

  /** A ring of the times at which the last `rate.count` requests left. */
  private readonly sentAt: number[] = [];
  private sent = 0;

  constructor(readonly limits: Limits) {}

  /** Settles when a request may be sent. Throws croft's reason if it may not, or that of `signal`. */
  admit(signal?: AbortSignal | null): Promise<void> {
    const turn = this.queue.then(() => this.takeTurn(signal));
    this.queue = turn.catch(() => {});
    return turn;
  }

  /** Settles when a request would leave at once. Undefined while nothing could hold one back. */
  vacancy(): Promise<void> | undefined {
    return this.limits.rate || this.pausedUntil > 0 ? this.awaitVacancy() : undefined;
  }

  private async awaitVacancy(): Promise<void> {
    do {
      await this.wait();
      await new Promise(setImmediate); // for requests that are being made to join the queue
      await this.queue;
    } while (this.waitMs() > 0 && !stopReason());
  }

  /** Holds all requests back when the server says that there are too many. */
  observe({ status, headers }: Response): void {
    if (status < 400) return;
    const asked = retryAfterMs(headers);
    const waitMs = asked ?? (status === 429 ? DEFAULT_PAUSE_MS : 0);
    if (waitMs === 0 || waitMs > LONGEST_RETRY_AFTER_MS) return;
    excuse(waitMs);
    if (status === 429 || status === 403) this.pausedUntil = Math.max(this.pausedUntil, performance.now() + waitMs);
  }

  private waitMs(): number {
    const { rate } = this.limits;
    const freeAt = rate ? (this.sentAt[this.sent % rate.count] ?? -Infinity) + rate.periodMs : 0;
    return Math.max(this.pausedUntil, freeAt) - performance.now();
  }

  private async wait(signal?: AbortSignal | null): Promise<void> {
    for (let ms = this.waitMs(); ms > 0 && !stopReason() && !signal?.aborted; ms = this.waitMs()) {
      excuse(ms);
      await sleep(Math.min(ms, LONGEST_RETRY_AFTER_MS), signal);
    }
  }

  private async takeTurn(signal?: AbortSignal | null): Promise<void> {
    await this.wait(signal);
    signal?.throwIfAborted();
    if (this.limits.capped && !stopReason()) await ask({ type: "grant" }).catch((refusal: Problem) => stop(refusal));
    if (stopReason()) throw stopReason();
    if (this.limits.rate) this.sentAt[this.sent++ % this.limits.rate.count] = performance.now();
  }
}
