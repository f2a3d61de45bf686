// Which failed requests are tried again and when, and the HTTP_ERROR that says what the server said.
import { adviceOnCertificate, adviceOnStatus, Problem } from "../problem.ts";
import { sleep } from "../stop.ts";
import { excerpt, shownUrl } from "./excerpt.ts";
import { decoderFor, isTransientReply, type Reply } from "./reply.ts";
import { adviceOnLongWait, askedWaitMs, LONGEST_WAIT_MS } from "./waits.ts";

export const DEFAULT_RETRIES = 3;
export const DEFAULT_TIMEOUT_MS = 30_000;
const FIRST_BACKOFF_MS = 500;
const LONGEST_BACKOFF_MS = 30_000;

interface Policy {
  method: string;
  url: string;
  retries: number;
  accepts(status: number): boolean;
}

/** What came of one try: a reply, or why there was none. */
type Outcome = Reply | NodeJS.ErrnoException;

function mayPass(outcome: Outcome, tries: number): boolean {
  if (outcome instanceof Error) return !adviceOnCertificate(outcome) && !/Redirect/.test(String(outcome.code));
  if (outcome.headers.get("x-should-retry") === "false") return false;
  // A server that knows Idempotency-Key answers 409 while it still works on an earlier try.
  return isTransientReply(outcome) || (outcome.status === 409 && tries > 1);
}

/** How long to wait before another try; undefined when one would not help. */
function retryDelayMs(outcome: Outcome, tries: number): number | undefined {
  const backoff = Math.min(FIRST_BACKOFF_MS * 2 ** (tries - 1), LONGEST_BACKOFF_MS) * (1 + Math.random() / 4);
  const delayMs = (outcome instanceof Error ? undefined : askedWaitMs(outcome)) ?? backoff;
  return mayPass(outcome, tries) && delayMs <= LONGEST_WAIT_MS ? delayMs : undefined;
}

function explain(outcome: Outcome): [what: string, hint: string] {
  if (outcome instanceof Error)
    return outcome.name === "TimeoutError"
      ? ["timed out", "Run again later, or raise `timeoutMs` if the server is just slow."]
      : [
          `failed: ${outcome.message}`,
          adviceOnCertificate(outcome) ?? "Check the address and the network, then run again.",
        ];
  const { status, statusText, body } = outcome;
  const said = excerpt(decoderFor(outcome).decode(body));
  const what = `answered ${`${status} ${statusText}`.trim()}${said && `: ${said}`}`;
  const asked = askedWaitMs(outcome) ?? 0;
  return [what, asked > LONGEST_WAIT_MS ? adviceOnLongWait(asked) : adviceOnStatus(status)];
}

/** Calls `attempt` until it gives a status that is accepted, or it is time to give up with HTTP_ERROR. */
export async function withRetries({ method, url, retries, accepts }: Policy, attempt: () => Promise<Reply>) {
  for (let tries = 1; ; tries++) {
    const outcome: Outcome = await attempt().catch((cause: Error) => cause);
    if (outcome instanceof Problem) throw outcome;
    if (!(outcome instanceof Error) && accepts(outcome.status)) return outcome;

    const delayMs = tries <= retries ? retryDelayMs(outcome, tries) : undefined;
    const status = outcome instanceof Error ? undefined : outcome.status;
    const [what, hint] = explain(outcome);
    const message = `${method} ${shownUrl(url)} ${what}`;
    if (delayMs === undefined) {
      const outage = { transient: true, retryAfterMs: outcome instanceof Error ? undefined : askedWaitMs(outcome) };
      const details = { method, url: shownUrl(url), status, tries, ...(mayPass(outcome, tries) && outage) };
      const problem = new Problem("HTTP_ERROR", tries > 1 ? `${message} (${tries} tries)` : message, { hint, details });
      throw Object.assign(problem, { status });
    }
    console.error(`${message}; trying again in ${(delayMs / 1000).toFixed(1)} s`);
    await sleep(delayMs);
  }
}
