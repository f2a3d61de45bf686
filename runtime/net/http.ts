// ctx.http: turns what the code asks for into a request.
import type { Http, HttpInit, HttpResponse } from "../croft.d.ts";
import { printJson } from "../json.ts";
import { Problem, placeIn } from "../problem.ts";
import { shownUrl } from "./excerpt.ts";
import { exchange, noteSelfLink, settle, withIdempotencyKey } from "./gateway.ts";
import { toResponse } from "./http_response.ts";
import { DEFAULT_RETRIES, DEFAULT_TIMEOUT_MS, withRetries } from "./retry.ts";
import { currentWork } from "./work.ts";

const INIT_KEYS = ["headers", "query", "retries", "timeoutMs", "okStatus"];

function checkInit(init: HttpInit): void {
  const unknown = Object.keys(init).find((key) => !INIT_KEYS.includes(key));
  if (unknown !== undefined)
    throw new Problem("ASSET_CODE_ERROR", `http has no option \`${unknown}\``, {
      hint: `Its options are ${INIT_KEYS.join(", ")}.`,
      suggest: { word: unknown, candidates: INIT_KEYS },
    });
  const { retries = 0, timeoutMs = 1, okStatus = [] } = init;
  if (!Number.isInteger(retries) || retries < 0) throw new TypeError("`retries` must be a whole number from 0");
  if (!Number.isFinite(timeoutMs) || timeoutMs <= 0) throw new TypeError("`timeoutMs` must be a number above 0");
  if (!Array.isArray(okStatus) || !okStatus.every(Number.isInteger))
    throw new TypeError("`okStatus` must be a list of statuses, such as [404]");
}

export function parseUrl(target: string | URL): URL {
  const url = URL.parse(String(target));
  if (!url || !/^https?:$/.test(url.protocol)) throw new TypeError(`${shownUrl(String(target))} is not an http(s) URL`);
  return url;
}

function parametersOf(query: HttpInit["query"]): URLSearchParams {
  const parameters = new URLSearchParams();
  for (const [name, given] of Object.entries(query ?? {})) {
    for (const value of [given].flat()) {
      if (value === null || value === undefined) continue;
      if (typeof value === "object" && !(value instanceof Date))
        throw new TypeError(`the query value \`${name}\` is an object; turn it into text first`);
      parameters.append(name, value instanceof Date ? value.toISOString() : String(value));
    }
  }
  return parameters;
}

/** The URL's other parameters keep their spelling, which a signature may cover. */
function addParameters(url: URL, added: URLSearchParams): void {
  const isReplaced = (pair: string) => [...new URLSearchParams(pair).keys()].some((name) => added.has(name));
  const pairs = url.search ? url.search.slice(1).split("&") : [];
  url.search = `?${[...pairs.filter((pair) => !isReplaced(pair)), added].join("&")}`;
}

/** With all parameters encoded in one way, unless that would lose bytes that are not UTF-8. */
function canonical(url: URL): string {
  const search = url.searchParams.toString();
  return search.includes("%EF%BF%BD") ? url.href : Object.assign(new URL(url), { search }).href;
}

function buildInit(method: string, body: unknown, given: HttpInit["headers"]): BunFetchRequestInit {
  const pairs = given instanceof Headers || Array.isArray(given) ? [...given] : Object.entries(given ?? {});
  const headers = new Headers(pairs.filter((pair): pair is [string, string] => (pair[1] ?? null) !== null));
  const raw = [Blob, FormData, URLSearchParams, ArrayBuffer, ReadableStream].some((type) => body instanceof type);
  if (raw || body === undefined || typeof body === "string" || ArrayBuffer.isView(body))
    return { method, headers, body: body as RequestInit["body"] };
  if (!headers.has("content-type")) headers.set("content-type", "application/json");
  return { method, headers, body: printJson(body) };
}

async function request(method: string, target: string | URL, body: unknown, init: HttpInit): Promise<HttpResponse> {
  const called = new Error();
  const work = currentWork();
  checkInit(init);
  const { retries = DEFAULT_RETRIES, timeoutMs = DEFAULT_TIMEOUT_MS, okStatus } = init;
  const url = parseUrl(target);
  const added = parametersOf(init.query);
  if (added.size > 0) addParameters(url, added);
  const canonicalUrl = added.size > 0 ? canonical(url) : undefined;
  const settled = await settle(url, buildInit(method, body, init.headers));
  const call = { ...withIdempotencyKey(settled, crypto.randomUUID()), canonicalUrl, work, timeoutMs, okStatus };
  const accepts = (status: number) => status < 400 || okStatus?.includes(status) === true;
  try {
    const reply = await withRetries({ method, url: call.url, retries, accepts }, () => exchange(call));
    const response = toResponse(reply, called);
    if (response.next === call.url) noteSelfLink(reply);
    return response;
  } catch (thrown) {
    if (thrown instanceof Problem && thrown.code === "HTTP_ERROR") Object.assign(thrown.fields, placeIn(called.stack));
    throw thrown;
  }
}

export const http: Http = {
  get: (url, init) => request("GET", url, undefined, init ?? {}),
  async getBytes(target, init) {
    const { bytes, status, url, headers } = await request("GET", target, undefined, init ?? {});
    const hidden = Object.entries({ bytes, status, url, headers }).map(([name, value]) => [name, { value }]);
    return Object.defineProperties(bytes, Object.fromEntries(hidden)) as Awaited<ReturnType<Http["getBytes"]>>;
  },
  post: (url, body, init) => request("POST", url, body, init ?? {}),
};
