// How long a server asks its client to wait, in each of the ways that APIs say it.

export const LONGEST_WAIT_MS = 300_000;

/** A reset that seems to have passed shows only that the clocks differ. */
const SHORTEST_RESET_MS = 500;

/** A number of seconds from this up is a time since 1970, and from a thousand times this it is in milliseconds. */
const EPOCH_S = 1e9;

const NUMBER = /^\d+(\.\d+)?$/;
const RESET = /^(x-)?rate-?limit-reset(-requests|-tokens)?$/;
const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

function retryAfterMs(text: string): number | undefined {
  if (NUMBER.test(text)) return Number(text) * 1000;
  // The oldest form of an HTTP date ends with its year, and is in GMT like the others.
  const date = /[a-z]/i.test(text) ? Date.parse(text.replace(/:\d\d \d{4}$/, "$& GMT")) : Number.NaN;
  return Number.isNaN(date) ? undefined : Math.max(0, date - Date.now());
}

/** Also reads a time since 1970, and a span such as "6m0s". */
function resetMs(text: string): number | undefined {
  const number = Number(text);
  if (number >= EPOCH_S) return (number >= EPOCH_S * 1000 ? number : number * 1000) - Date.now();
  if (!/^(\d+(\.\d+)?(ms|s|m|h))+$/.test(text)) return retryAfterMs(text);
  return [...text.matchAll(/([\d.]+)([a-z]+)/g)].reduce((sum, [, count, unit]) => sum + +count * UNIT_MS[unit], 0);
}

/** Servers give the reset of their limits with every response, so it counts only for a limit that is used up. */
function latestResetMs(status: number, headers: Headers): number | undefined {
  const waits = [...headers].flatMap(([name, value]) => {
    if (!RESET.test(name)) return [];
    const remaining = headers.get(name.replace("reset", "remaining"));
    return (remaining === null ? status === 429 : Number(remaining) === 0) ? (resetMs(value) ?? []) : [];
  });
  return waits.length ? Math.max(SHORTEST_RESET_MS, ...waits) : undefined;
}

export function askedWaitMs({ status, headers }: { status: number; headers: Headers }): number | undefined {
  const exact = headers.get("retry-after-ms") ?? "";
  if (NUMBER.test(exact)) return Number(exact);
  const limited = status === 429 || status === 403;
  return retryAfterMs(headers.get("retry-after") ?? "") ?? (limited ? latestResetMs(status, headers) : undefined);
}

export const adviceOnLongWait = (waitMs: number): string =>
  `The server asks for a wait of ${Math.ceil(waitMs / 60_000)} minutes; run again after that.`;
