// What ctx.http gives back: a body that is decoded exactly or not at all, and the link to the next page.
import type { HttpResponse } from "../croft.d.ts";
import { type OnRounded, parseJson, parseJsonWatching } from "../json.ts";
import { Problem, placeIn } from "../problem.ts";
import { warn } from "../protocol.ts";
import { excerpt, shownUrl } from "./excerpt.ts";
import { urlInHeader } from "./redirects.ts";
import { decoderFor, type Reply } from "./reply.ts";
import { causedBy } from "./work.ts";

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
const LINK = new RegExp(`<([^>]*)>((?:${QUOTED}|[^,"])*)`, "g");
const PARAMETER = new RegExp(String.raw`;\s*([^\s;=]+)\s*(?:=\s*(${QUOTED}|[^;]*))?`, "g");
const NEXT = /(^|[\s"'])next([\s"']|$)/i;

let warnedOfRounding = false;

function nextLink({ headers, url }: Reply): string | undefined {
  for (const [, target, parameters] of (headers.get("link") ?? "").matchAll(LINK)) {
    const relations = parameters.matchAll(PARAMETER).find(([, name]) => name.toLowerCase() === "rel")?.[2] ?? "";
    if (NEXT.test(relations)) return urlInHeader(target, url)?.href;
  }
  return undefined;
}

function decode(reply: Reply): string {
  const decoder = decoderFor(reply, true);
  try {
    return decoder.decode(reply.body);
  } catch {
    const message = `the response from ${shownUrl(reply.url)} is not valid ${decoder.encoding.toUpperCase()}`;
    const hint = 'Decode its `bytes` with the right encoding, as in new TextDecoder("windows-1252").decode(res.bytes).';
    throw causedBy(reply, new Problem("HTTP_ERROR", message, { hint }));
  }
}

/** Some servers print every double with 17 digits: their 0.10000000000000001 is 0.1. A long decimal is no such case. */
function spellsDouble(source: string, value: number): boolean {
  const digits = source.replace(/[eE].*|\D/g, "").replace(/^0+/, "");
  if (digits.length > 17 || Number(value.toPrecision(15)) !== value) return false;
  return value.toExponential(digits.length - 1).replace(/e.*|\D/g, "") === digits;
}

const warnOfRounding =
  (url: string, caller: Error): OnRounded =>
  (source, value, field) => {
    if (warnedOfRounding || spellsDouble(source, value)) return value;
    warnedOfRounding = true;
    const where = /^\d*$/.test(field) ? "" : ` in \`${excerpt(field)}\``;
    warn({
      code: "PRECISION_LOST",
      message: `json() rounded ${excerpt(source)}${where} to ${value}, in the response from ${shownUrl(url)}`,
      effect: "The code got the nearest number, here and for any others like it.",
      details: { field, value: excerpt(source) },
      ...placeIn(caller.stack),
    });
    return value;
  };

/** `caller` was made where the code asked. */
export function toResponse(reply: Reply, caller: Error): HttpResponse {
  const { status, url, headers } = reply;
  let text: string | undefined;
  let bytes: Uint8Array | undefined;
  const response = {
    status,
    url,
    headers,
    next: nextLink(reply),
    get text() {
      text ??= decode(reply);
      return text;
    },
    json<T>({ exact = false } = {}): T {
      const json = response.text;
      try {
        if (exact) return parseJsonWatching<T>(json, (source) => source);
        return warnedOfRounding ? parseJson<T>(json) : parseJsonWatching<T>(json, warnOfRounding(url, caller));
      } catch {
        const message = `the response from ${shownUrl(url)} is not JSON: ${excerpt(json) || "it is empty"}`;
        throw causedBy(reply, new SyntaxError(message));
      }
    },
  };
  // Not enumerable, so a response that is logged or copied does not carry its body twice.
  const get = () => (bytes ??= new Uint8Array(reply.body));
  return Object.defineProperty(response, "bytes", { get }) as HttpResponse;
}
