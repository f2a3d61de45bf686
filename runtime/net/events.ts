// The streams that LLM APIs answer with: server-sent events, or lines of JSON.

/** The start of an event after which an SDK reads no further: the last one, or an error. */
export const CLOSING_EVENT =
  /^event: ?(error|message_stop|response\.(completed|incomplete|failed))\b|^data: ?\[DONE\]|^(data: ?)?\{\s*"(error"|type": ?"error")|"done": ?true/m;

/** Whether these are all the events of a stream, although its server has not hung up. */
export function hasLastEvent(body: Buffer): boolean {
  const [last = "", rest] = body
    .toString()
    .split(/\r?\n\r?\n/)
    .slice(-2);
  return rest === "" && /^(event: ?(message_stop|response\.completed)|data: ?\[DONE\])$/m.test(last);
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
  const brokenOff = /^event: ?message_start$/m.test(text) && !/^event: ?message_stop$/m.test(text);
  const isError = ({ error, type }: Record<string, unknown>) => error || type === "error" || type === "response.failed";
  return brokenOff || /^event: ?error$/m.test(text) || eventsMatching(text, /error|failed/).some(isError);
}

/** A line that has more than an error is a record, as in the results of a batch job. */
function linesFail(text: string): boolean {
  const [last = {}] = objectsIn(text.slice(text.trimEnd().lastIndexOf("\n") + 1));
  return Boolean(last.error) && Object.keys(last).length === 1;
}

/** Whether a stream reports a failure, which came too late for its status to show it. */
export function failsInside({ headers, body }: { headers: Headers; body: Buffer }): boolean {
  const type = headers.get("content-type") ?? "";
  if (/ndjson|jsonl/i.test(type)) return linesFail(body.toString());
  // SDKs read events whatever the type says.
  const hasEvents = /event-stream/i.test(type) || /^(data|event):/.test(body.toString("latin1", 0, 6));
  return hasEvents && eventsFail(body.toString());
}
