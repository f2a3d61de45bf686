// ctx.http: requests with retries, and errors that say what the server said.
import { closeSync, openSync, writeFileSync } from "node:fs";
import type { Http, HttpInit, HttpResponse } from "../croft.d.ts";
import { parseJson, printJson } from "../json.ts";
import { adviceOnStatus, diskProblem, Problem, placeIn } from "../problem.ts";
import { progress } from "../protocol.ts";
import { redact } from "../secrets.ts";
import { sleep } from "../stop.ts";
import { exchange, settle, transmit } from "./gateway.ts";
import type { Reply } from "./responses.ts";
import { LONGEST_RETRY_AFTER_MS, retryAfterMs } from "./throttle.ts";
import { causedBy, currentWork } from "./work.ts";

const INIT_KEYS = ["headers", "query", "retries", "timeoutMs"];
const DEFAULT_RETRIES = 3;
const DEFAULT_TIMEOUT_MS = 30_000;
const FIRST_BACKOFF_MS = 500;
const LONGEST_BACKOFF_MS = 30_000;
const EXCERPT_LENGTH = 300;

const LINK = /<([^>]*)>((?:"[^"]*"|[^,"])*)/g;
const RELATION = /;\s*rel\s*=\s*(?:"([^"]*)"|([^;\s]*))/i;

function decode({ headers, body }: Reply): string {
  const charset = /charset="?([\w-]+)/i.exec(headers.get("content-type") ?? "")?.[1];
  try {
    return new TextDecoder(charset as Bun.Encoding).decode(body);
  } catch {
    return new TextDecoder().decode(body);
  }
}

/** Redacted before it is cut, since half a secret would not be recognised. */
function excerpt(text: string): string {
  const line = redact(text).replace(/\s+/g, " ").trim();
  return line.length > EXCERPT_LENGTH ? `${line.slice(0, EXCERPT_LENGTH)}…` : line;
}

/** A URL as messages show it: without a password. */
const shown = (url: string): string => excerpt(url.replace(/^(\w+:\/\/)[^/?#]*@/, "$1"));

function nextLink({ headers, url }: Reply): string | undefined {
  for (const [, target = "", parameters = ""] of (headers.get("link") ?? "").matchAll(LINK)) {
    const [, quoted, bare] = RELATION.exec(parameters) ?? [];
    if ((quoted ?? bare ?? "").toLowerCase().split(/\s+/).includes("next")) return URL.parse(target, url)?.href;
  }
  return undefined;
}

function toResponse(reply: Reply): HttpResponse {
  const { status, url, headers } = reply;
  const text = decode(reply);
  const json = <T>(): T => {
    try {
      return parseJson<T>(text);
    } catch {
      const message = `the response from ${shown(url)} is not JSON: ${excerpt(text) || "it is empty"}`;
      throw causedBy(reply, new SyntaxError(message));
    }
  };
  return { status, url, headers, text, json, next: nextLink(reply) };
}

/** What came of one try: a reply, or why there was none. */
type Outcome = Reply | Error;

/** How long to wait before another try; undefined when one would not help. */
function retryDelayMs(outcome: Outcome, tries: number): number | undefined {
  const backoff = Math.min(FIRST_BACKOFF_MS * 2 ** (tries - 1), LONGEST_BACKOFF_MS) * (1 + Math.random() / 4);
  if (outcome instanceof Error) return backoff;
  const asked = retryAfterMs(outcome.headers);
  const passing = outcome.status === 429 || outcome.status >= 500 || (outcome.status === 403 && asked !== undefined);
  return passing && (asked ?? 0) <= LONGEST_RETRY_AFTER_MS ? (asked ?? backoff) : undefined;
}

function explain(outcome: Outcome): [what: string, hint: string] {
  if (outcome instanceof Error)
    return outcome.name === "TimeoutError"
      ? ["timed out", "Run again later, or raise `timeoutMs` if the server is just slow."]
      : [`failed: ${outcome.message}`, "Check the address and the network, then run again."];
  const { status, statusText, headers } = outcome;
  const said = excerpt(decode(outcome));
  const what = `answered ${`${status} ${statusText}`.trim()}${said && `: ${said}`}`;
  const asked = retryAfterMs(headers) ?? 0;
  if (asked > LONGEST_RETRY_AFTER_MS)
    return [what, `The server asks for a wait of ${Math.ceil(asked / 60_000)} minutes; run again after that.`];
  return [what, adviceOnStatus(status)];
}

/** Calls `attempt` until it gives a status under 400, or it is time to give up with HTTP_ERROR. */
async function withRetries(method: string, url: string, retries: number, attempt: () => Promise<Reply>) {
  for (let tries = 1; ; tries++) {
    const outcome: Outcome = await attempt().catch((cause: Error) => cause);
    if (outcome instanceof Problem) throw outcome;
    if (!(outcome instanceof Error) && outcome.status < 400) return outcome;

    const delayMs = tries <= retries ? retryDelayMs(outcome, tries) : undefined;
    const status = outcome instanceof Error ? undefined : outcome.status;
    const [what, hint] = explain(outcome);
    const message = `${method} ${shown(url)} ${what}`;
    if (delayMs === undefined) {
      const details = { method, url: shown(url), status, tries };
      const problem = new Problem("HTTP_ERROR", tries > 1 ? `${message} (${tries} tries)` : message, { hint, details });
      throw Object.assign(problem, { status });
    }
    console.error(`${message}; trying again in ${(delayMs / 1000).toFixed(1)} s`);
    await sleep(delayMs);
  }
}

function checkInit(init: HttpInit): void {
  const unknown = Object.keys(init).find((key) => !INIT_KEYS.includes(key));
  if (unknown !== undefined)
    throw new Problem("ASSET_CODE_ERROR", `http has no option \`${unknown}\``, {
      hint: `Its options are ${INIT_KEYS.join(", ")}.`,
      suggest: { word: unknown, candidates: INIT_KEYS },
    });
  const { retries = 0, timeoutMs = 1 } = init;
  if (!Number.isInteger(retries) || retries < 0) throw new TypeError("`retries` must be a whole number from 0");
  if (!Number.isFinite(timeoutMs) || timeoutMs <= 0) throw new TypeError("`timeoutMs` must be a number above 0");
}

function buildUrl(target: string | URL, query: HttpInit["query"]): URL {
  const url = URL.parse(String(target));
  if (!url || !/^https?:$/.test(url.protocol)) throw new TypeError(`${shown(String(target))} is not an http(s) URL`);
  for (const [name, given] of Object.entries(query ?? {})) {
    const values = [given].flat().filter((value) => value !== null && value !== undefined);
    if (values.length) url.searchParams.delete(name);
    for (const value of values) {
      if (typeof value === "object" && !(value instanceof Date))
        throw new TypeError(`the query value \`${name}\` is an object; turn it into text first`);
      url.searchParams.append(name, value instanceof Date ? value.toISOString() : String(value));
    }
  }
  return url;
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
  const { retries = DEFAULT_RETRIES, timeoutMs = DEFAULT_TIMEOUT_MS } = init;
  const call = await settle(buildUrl(target, init.query), buildInit(method, body, init.headers));
  try {
    return toResponse(await withRetries(method, call.url, retries, () => exchange({ ...call, work, timeoutMs })));
  } catch (thrown) {
    if (thrown instanceof Problem && thrown.code === "HTTP_ERROR") Object.assign(thrown.fields, placeIn(called.stack));
    throw thrown;
  }
}

export const http: Http = {
  get: (url, init) => request("GET", url, undefined, init ?? {}),
  post: (url, body, init) => request("POST", url, body, init ?? {}),
};

async function saveBody(response: Response, path: string, onChunk: () => void): Promise<void> {
  const onDisk = <T>(operation: () => T): T => {
    try {
      return operation();
    } catch (cause) {
      throw diskProblem(cause, "save a download");
    }
  };
  const fd = onDisk(() => openSync(path, "w", 0o600));
  try {
    for await (const chunk of response.body ?? []) {
      onDisk(() => writeFileSync(fd, chunk));
      onChunk();
    }
  } finally {
    closeSync(fd);
  }
}

/** Streams a URL into a file, with the retries of get(), and no limit on size or on time while bytes come. */
export async function download(url: string, path: string, headers?: Record<string, string>): Promise<Reply> {
  const target = buildUrl(url, undefined).href;
  return withRetries("GET", target, DEFAULT_RETRIES, async () => {
    const silence = new AbortController();
    let timer: Timer | undefined;
    const listen = () => {
      clearTimeout(timer);
      timer = setTimeout(() => silence.abort(new DOMException("", "TimeoutError")), DEFAULT_TIMEOUT_MS);
    };
    try {
      const response = await transmit(target, () => {
        listen();
        return { headers, signal: silence.signal };
      });
      const onChunk = () => {
        listen();
        progress();
      };
      if (response.ok) await saveBody(response, path, onChunk);
      const body = Buffer.from(response.ok ? new ArrayBuffer(0) : await response.arrayBuffer());
      const { status, statusText } = response;
      return { status, statusText, url: response.url, headers: response.headers, body };
    } finally {
      clearTimeout(timer);
    }
  });
}
