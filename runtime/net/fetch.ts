// The `fetch` that asset code and its SDKs see.
import { LIMIT_FETCHED_BYTES } from "../limits.ts";
import { type Call, exchange, nativeFetch, settle, transmit } from "./gateway.ts";
import { Relay } from "./relay.ts";
import type { Work } from "./replay.ts";
import { chunksOf, type Head, type Reply } from "./reply.ts";
import { askedWaitMs, LONGEST_WAIT_MS } from "./waits.ts";
import { causedBy, currentWork } from "./work.ts";

type Target = string | URL | Request;

const WHOLE_READS = ["arrayBuffer", "blob", "bytes", "formData", "json", "text"] as const;
const WHOLE_READ_LIMIT = {
  bytes: LIMIT_FETCHED_BYTES,
  hint: "Read `response.body` piece by piece and yield as you go, or load the URL with `file`.",
};

/** Bounds the methods that read a body whole. Code that reads `body` itself may go on for as long as it likes. */
function bounded(response: Response): Response {
  const { headers } = response;
  const length = headers.has("content-encoding") ? null : headers.get("content-length");
  if (length !== null && Number(length) <= LIMIT_FETCHED_BYTES) return response;

  const read = async (method: (typeof WHOLE_READS)[number]) => {
    if (response.bodyUsed) return Response.prototype[method].call(response); // for its error
    const body = new Blob(await Array.fromAsync(chunksOf(response, WHOLE_READ_LIMIT)));
    return new Response(body, { headers })[method]();
  };
  const clone = () => bounded(Response.prototype.clone.call(response) as Response);
  return Object.assign(response, Object.fromEntries(WHOLE_READS.map((name) => [name, () => read(name)])), { clone });
}

function toNative(head: Head, body: Buffer | ReadableStream | null, askedUrl: string, whole: Promise<Reply>) {
  const { status, statusText, url, headers } = head;
  // Servers do answer 999, which the constructor refuses.
  const response = new Response(body, { status: Math.min(status, 599), statusText, headers });
  // An SDK would sleep through the wait, however long it is.
  if (status >= 400 && (askedWaitMs(head) ?? 0) > LONGEST_WAIT_MS) response.headers.set("x-should-retry", "false");
  const json = () =>
    Response.prototype.json.call(response).catch(async (error: Error) => {
      throw error instanceof SyntaxError ? causedBy(await whole, error) : error;
    });
  return Object.defineProperties(response, {
    status: { value: status },
    url: { value: url },
    redirected: { value: url !== askedUrl },
    json: { value: json, writable: true },
  });
}

async function fetchInTransform(call: Call, work: Work): Promise<Response> {
  const { signal } = call.init;
  signal?.throwIfAborted();
  const relay = new Relay(signal);
  const whole = exchange({ ...call, init: { ...call.init, signal: relay.signal }, work, relay });
  whole.then(
    () => relay.end(),
    (thrown) => relay.end({ thrown }),
  );
  const saved = whole.then((reply) => [reply, reply.body.length ? reply.body : null] as const);
  const [head, body] = await Promise.race([relay.stream, saved]);
  // An SDK that has given up takes whatever it is handed for an empty stream.
  signal?.throwIfAborted();
  return toNative(head, body, call.url, whole);
}

async function guardedFetch(target: Target, init?: BunFetchRequestInit): Promise<Response> {
  const url = target instanceof Request ? target.url : String(target);
  if (/^(data|blob|file):/i.test(url)) return nativeFetch(target as Request, init);
  const work = currentWork();
  const call = await settle(target, init ?? {});
  return work ? fetchInTransform(call, work) : bounded(await transmit(call.url, () => call.init, call.init.signal));
}

export function replaceFetch(): void {
  globalThis.fetch = Object.assign(guardedFetch, { preconnect: nativeFetch.preconnect });
}
