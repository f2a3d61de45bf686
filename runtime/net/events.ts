// The streams that LLM APIs answer with: server-sent events, or lines of JSON.
import { isTransientStatus } from "../problem.ts";

/** The start of an event after which an SDK reads no further: the last one, or an error. */
export const CLOSING_EVENT =
  /^event: ?(error|message_stop|response\.(completed|incomplete|failed))\b|^data: ?\[DONE\]|"(error": ?[{"]|type": ?"error"|done": ?true)/m;

/** Nothing follows this event, in any API that sends it. */
export const DONE_EVENT = /^data: ?\[DONE\]/m;

/** How a stream of each API is known, and how it says that the answer is complete. */
const DIALECTS = [
  { begins: /^event: ?message_start$/m, ends: /^event: ?message_stop$/m },
  { begins: /"type": ?"response\.created"/, ends: /"type": ?"response\.(completed|incomplete)"/ },
  { begins: /"choices": ?\[.*"delta"/, ends: /^data: ?\[DONE\]|"finish_reason": ?"|"choices": ?\[\].*"usage": ?\{/m },
];
/** How far from a body's end an error is looked for. */
const ERROR_BYTES = 8 << 10;

const LAST_EVENT = /^(event: ?(message_stop|response\.(completed|incomplete))|data: ?\[DONE\])$/m;

/** Whether these are all the events of a stream, although its connection did not end well. */
export function hasLastEvent(body: Buffer): boolean {
  const events = body.toString().split(/\r?\n\r?\n/);
  const unfinished = events.pop() ?? "";
  return !unfinished.includes("data:") && LAST_EVENT.test(events.findLast((event) => event.includes("data:")) ?? "");
}

/** The JSON values of the events whose text matches. */
export function eventsMatching(text: string, pattern: RegExp): Record<string, unknown>[] {
  return (text.match(/(?<=^data:).*/gm) ?? []).flatMap((data) => (pattern.test(data) ? objectsIn(data) : []));
}

/** The object that the text spells, or those in its array. None if it is not JSON. */
export function objectsIn(json: string): Record<string, unknown>[] {
  try {
    return [JSON.parse(json)].flat().filter((value) => typeof value === "object" && value !== null);
  } catch {
    return [];
  }
}

function eventsFail(text: string): boolean {
  const brokenOff = DIALECTS.some(({ begins, ends }) => begins.test(text) && !ends.test(text));
  const isError = ({ error, type }: Record<string, unknown>) => error || type === "error" || type === "response.failed";
  return brokenOff || /^event: ?error$/m.test(text) || eventsMatching(text, /error|failed/).some(isError);
}

/** A line that has more than an error is a record, as in the results of a batch job. */
function linesFail(text: string): boolean {
  const [last = {}] = objectsIn(text.slice(text.trimEnd().lastIndexOf("\n") + 1));
  return Boolean(last.error) && Object.keys(last).length === 1;
}

/** Gemini ends a stream that is an array with such an item, and a gateway that has sent its 200 gives one alone. */
function endsInOutage(body: Buffer): boolean {
  if (!body.includes('"error"', -ERROR_BYTES)) return false;
  const { error, ...rest } = objectsIn(body.toString()).at(-1) ?? {};
  const code = (error as { code?: unknown } | null | undefined)?.code;
  const isOutage = typeof code === "number" && isTransientStatus(code) && code < 600;
  return isOutage && Object.keys(rest).length === 0;
}

/** Whether a stream reports a failure, which came too late for its status to show it. */
export function failsInside({ headers, body }: { headers: Headers; body: Buffer }): boolean {
  const type = headers.get("content-type") ?? "";
  if (/ndjson|jsonl/i.test(type)) return linesFail(body.toString());
  // SDKs read events whatever the type says.
  const hasEvents = /event-stream/i.test(type) || /^(data|event):/.test(body.toString("latin1", 0, 6));
  return hasEvents ? eventsFail(body.toString()) : endsInOutage(body);
}
